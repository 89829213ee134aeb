"""The Dart package as a whole: its example, its calls' errors, and the isolate that it runs in."""

# ruff: noqa: F811
import signal

from support import dart_package, paths
from support.dart_package import DartApp, dart, needs_dart, start_dart  # noqa: F401
from support.scripted import rejects
from support.waiting import until

pytestmark = needs_dart
OWN = "users/alice"
SHOP = "org.example.Shop"


def test_the_example_runs_and_is_the_one_in_the_manual(desktop, daemon, broker):
    example = desktop.spawn(
        *dart_package.command("example/listen.dart"),
        *(broker.endpoint, broker.project, broker.url),
        env=dart_package.environment() | {"APPWRITE_SESSION": broker.session("alice")},
    )
    example.wait_for_log("listening to users/alice")
    broker.publish(OWN, "Hello")
    example.wait_for_log("users/alice Hello")

    source = (dart_package.SOURCE / "example/listen.dart").read_text()
    assert source in (paths.SOURCE / "docs/dart.md").read_text()


def test_the_check_is_true_with_a_daemon_and_holds_nothing(desktop, daemon):
    dart = DartApp(desktop)
    assert (dart.isAvailable(), dart.isAvailable(version=99)) == (True, False)
    dart.finish()


def test_without_the_daemon_the_check_is_false_and_calls_say_why(desktop):
    dart = DartApp(desktop)
    assert dart.isAvailable() is False
    dart.open(app=SHOP)
    dart.listen(stream="errors")
    dart.listen(stream="messages")
    with rejects("notInstalled"):
        dart.status()
    assert dart.wait_for("errors")[0]["code"] == "notInstalled"
    dart.close()
    dart.finish()


def test_without_a_bus_the_check_is_false(desktop):
    dart = DartApp(desktop, env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={desktop.root}/none"})
    assert dart.isAvailable() is False
    with rejects("unavailable", "session bus"):
        dart.open(app=SHOP)
    dart.finish()


def test_without_the_library_the_check_is_false(desktop, daemon):
    # A file that cannot be loaded also hides a copy that this machine may have installed.
    (desktop.folder("lib") / dart_package.LIBRARY.name).write_text("Not a library. " * 100)
    dart = DartApp(desktop, env={"LD_LIBRARY_PATH": str(desktop.folder("lib"))})
    assert dart.isAvailable() is False
    with rejects("notInstalled", "libpush-relay"):
        dart.open(app=SHOP)
    dart.finish()


def test_the_isolate_runs_on_while_the_bus_the_daemon_or_the_broker_hangs(desktop, daemon, broker):
    dart = DartApp(desktop)
    for process, name, values in (
        (desktop.bus_process, "open", {"app": SHOP}),
        (daemon.process, "signIn", broker.account("alice")),
        (broker.process, "subscribeToUser", {}),
    ):
        process.send_signal(signal.SIGSTOP)
        try:
            result = dart.begin(name, **values)
            for _ in range(3):
                dart.ping()
        finally:
            process.send_signal(signal.SIGCONT)
        result()


def test_close_cancels_a_waiting_call_and_refuses_later_ones(dart, broker):
    with broker.hold("suback") as held:
        subscribed = dart.begin("subscribeToUser")
        held.wait()
        dart.close()
        with rejects("cancelled"):
            subscribed()
        dart.close()
        with rejects("StateError", "closed"):
            dart.status()
        dart.finish()


def test_an_isolate_that_is_killed_with_a_client_open_harms_no_other(dart, broker):
    dart.subscribeToUser()
    for _ in range(20):
        dart.killIsolate(app=SHOP)
    broker.publish(OWN, "after")
    assert dart.first()["text"] == "after"
    dart.close()
    dart.finish()


def test_failures_have_their_codes(dart, broker):
    for code, name, values in (
        ("invalidArgument", "open", {"app": "shop"}),
        ("invalidArgument", "subscribe", {"topics": ["a\0b"]}),
        ("invalidArgument", "setBadge", {"count": -1}),
        ("limitExceeded", "subscribe", {"topics": ["x" * 2000]}),
        ("topicDenied", "subscribe", {"topics": ["secret"]}),
    ):
        with rejects(code):
            dart.begin(name, **values)()
    dart.signIn(**broker.account(jwt=broker.wrong_jwt("bob")))
    with rejects("notAuthorized"):
        dart.subscribeToUser()
    dart.signOut()
    with rejects("notSignedIn"):
        dart.subscribeToUser()
    dart.close()
    dart.finish()


def test_options_reach_the_daemon_and_an_empty_list_means_no_topic(start_dart, broker):
    dart = start_dart(broker.account("alice") | {"clientId": "till-7"})
    options = {
        "notifications": False,
        "title": "News",
        "retry": False,
        "inbox": False,
        "wake": True,
    }
    dart.subscribe(topics=[])
    dart.subscribe(topics=broker.add_topics(["news"]), **options)
    status = dart.status()
    rest = {"state": "active", "qos": 0, "clicks": True, "join": False, "silentWithdraws": False}
    assert status["subscriptions"] == {"news": options | rest}
    assert (status["state"], status["url"], status["clientId"]) == (
        "connected",
        broker.url,
        "till-7",
    )

    dart.subscribeToUser()
    dart.unsubscribe(topics=[])
    dart.unsubscribe(topics=["news"])
    assert list(dart.status()["subscriptions"]) == [OWN]
    dart.unsubscribeFromUser()
    assert dart.status()["state"] == "idle"


def test_focus_muting_clicks_and_withdrawing(desktop, dart, broker, notifications):
    desktop.connect().own(SHOP)
    dart.subscribeToUser()
    for name, key in ("setFocused", "focused"), ("setMuted", "muted"):
        dart.begin(name, **{key: True})()
        dart.status()
        broker.push(OWN, title="hidden")
        dart.first()
        dart.begin(name, **{key: False})()
    for tag in "abc":
        broker.push(OWN, {"data": {"tag": tag}}, title=tag, tag=tag)
    shown = notifications.wait_for(3)
    assert [notification.summary for notification in shown] == ["a", "b", "c"]

    notifications.click(shown[2])
    dart.listen(stream="clicks")
    assert dart.wait_for("clicks")[0]["data"] == {"tag": "c"}
    dart.withdraw(tag="")
    dart.withdraw(tag="a")
    assert until(lambda: list(notifications.visible) == [shown[1].id])
    dart.withdrawAll()
    until(lambda: not notifications.visible)
