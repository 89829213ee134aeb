"""The Dart package as a whole: its example, its calls' errors, and the isolate that it runs in."""

# ruff: noqa: F811
import shutil
import signal
import urllib.parse
from pathlib import Path

import pytest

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


def test_an_isolate_that_is_killed_with_a_client_open_harms_no_other(dart, broker, notifications):
    dart.subscribeToUser()
    for _ in range(20):
        dart.killIsolate(app=SHOP)
    broker.publish(OWN, "after")
    assert dart.first()["text"] == "after"
    # Each had the focus, and this topic on screen.
    until(lambda: broker.push(OWN, title="shown") and dart.first() and notifications.shown)
    dart.close()
    dart.finish()


def test_values_that_c_cannot_take_are_refused(dart):
    for code, name, values in (
        ("invalidArgument", "open", {"app": ".shop"}),
        ("invalidArgument", "subscribe", {"topics": ["a\0b"]}),
        ("invalidArgument", "setBadge", {"count": -1}),
    ):
        with rejects(code):
            dart.begin(name, **values)()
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
    assert list(status["subscriptions"]) == ["news"]
    assert status["subscriptions"]["news"].items() >= (options | rest).items()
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


def test_a_compiled_app_finds_the_library_that_it_carries(desktop, daemon, broker):
    bundle = desktop.folder("bundle")
    program = dart_package.compile_executable("example/listen.dart", bundle / "shop")
    (bundle / "lib").mkdir()
    shutil.copy(dart_package.LIBRARY, bundle / "lib")
    env = dart_package.environment() | {"APPWRITE_SESSION": broker.session("alice")}
    env["LD_LIBRARY_PATH"] = ""

    example = desktop.spawn(program, broker.endpoint, broker.project, broker.url, env=env)
    example.wait_for_log("listening to users/alice")
    assert f"{bundle}/lib/" in Path(f"/proc/{example.pid}/maps").read_text()
    broker.publish(OWN, "Hello")
    example.wait_for_log("users/alice Hello")


@pytest.mark.parametrize(
    ("has", "user", "expires"),
    [
        ({"cookie": "bob"}, "bob", False),
        ({"session": "bob"}, "bob", False),
        ({"jWT": "bob"}, "bob", True),
        ({"cookie": "bob", "jWT": "bob"}, "bob", False),
        ({"cookie": "bob", "jwt": "carol"}, "carol", True),
    ],
    ids=str,
)
def test_an_account_comes_from_the_sdks_client(dart, app, broker, has, user, expires):
    config = {"project": broker.project, "endpointPush": broker.url, "pushClientId": "till-7"}
    cookies = {"a_session_other": broker.session("dave")}
    for key, whose in has.items():
        if key == "cookie":
            cookies[f"a_session_{broker.project}"] = urllib.parse.quote(broker.session(whose))
        else:
            config[key] = broker.session(whose) if key == "session" else broker.jwt(whose)
    provider = broker.details["provider"]
    where = {"endpoint": broker.endpoint, "provider": provider}
    dart.signInFromClient(**where, config=config, cookies=cookies, settled=len(has) > 1)

    status = app.status()
    assert (status["user-id"], bool(status["expires"])) == (user, expires)
    assert status.items() >= (where | {"url": broker.url, "client-id": "till-7"}).items()


def test_an_sdk_client_that_is_logged_out_gives_no_account(dart, broker):
    config = {"project": broker.project, "session": ""}
    with rejects("notSignedIn", "Log the user in"):
        dart.signInFromClient(endpoint=broker.endpoint, config=config, cookies={})


def test_an_app_can_fake_the_classes(desktop):
    status = DartApp(desktop).fake()
    assert (status["state"], status["badge"]) == ("needsCredential", 3)
