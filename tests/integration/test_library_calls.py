"""libpush-relay's calls, properties and signals, against the real daemon."""

import pytest

from support import paths
from support.app import NAME, PATH
from support.library import DRIVER, LibraryApp
from support.waiting import until

TOPIC = "users/alice"


@pytest.fixture
def client(desktop, daemon):
    return LibraryApp(desktop)


@pytest.fixture
def subscribed(client, broker):
    client.do("sign-in", **broker.account("alice"))
    client.do("subscribe")
    client.wait_for_state("connected")
    return client


def test_state_follows_the_app(client, broker):
    client.wait_for_state("signed-out")
    client.do("sign-in", **broker.account("alice"))
    client.wait_for_state("idle")
    assert client.do("subscribe") == TOPIC
    client.wait_for_state("connected")
    client.wait_for("subscriptions")
    assert client.do("status") == "connected alice"

    broker.stop()
    client.wait_for_state("offline")
    until(lambda: client.seen("reason")[-1] != "-")

    client.do("sign-out")
    client.wait_for_state("signed-out")


def test_a_handle_updates_only_what_is_set_and_drops(subscribed, app, broker):
    broker.add_topics(["news", "sport"])
    assert subscribed.do("subscribe", "news", "sport", title="Desk", wake=True) == "news sport"
    subscribed.do("update", notifications=False)
    for topic in ("news", "sport"):
        options = app.status()["subscriptions"][topic]
        assert (options["title"], options["wake"], options["notify"]) == ("Desk", True, False)

    subscribed.do("drop")
    assert list(app.status()["subscriptions"]) == [TOPIC]


def test_a_handle_on_the_own_topic_follows_the_user(subscribed, app, broker):
    subscribed.do("sign-in", **broker.account("bob"))
    subscribed.do("update", opened=True)
    assert app.status()["subscriptions"]["users/bob"]["opened"]
    subscribed.do("drop")
    assert app.status()["subscriptions"] == {}


def test_a_subscription_outlives_its_process(subscribed, desktop, app):
    subscribed.close()
    assert list(app.status()["subscriptions"]) == [TOPIC]
    LibraryApp(desktop).do("unsubscribe", TOPIC)
    assert app.status()["subscriptions"] == {}


def test_errors_have_the_shared_domain_and_plain_messages(client, broker):
    assert client.ask("subscribe").startswith("not-signed-in: ")
    client.do("sign-in", **broker.account("alice"))
    denied = client.ask("subscribe", "nowhere")
    assert denied.startswith("topic-denied: ")
    assert "nowhere" in denied
    assert "GDBus" not in denied

    client.do("sign-in", **broker.account(jwt=broker.wrong_jwt("alice")))
    assert client.ask("subscribe").startswith("not-authorized: ")
    client.wait_for_state("needs-credential")


@pytest.mark.parametrize(
    "words",
    [
        ("subscribe", "\udcff"),
        ("subscribe", "title=\udcff"),
        ("unsubscribe", "\udcff"),
        ("withdraw", "\udcff"),
        ("sign-in", "jwt=\udcff"),
    ],
    ids=ascii,
)
def test_text_that_is_not_utf8_is_an_error(desktop, words):
    answer = LibraryApp(desktop).ask(*words)
    assert answer.startswith("invalid-argument: ")
    assert "UTF-8" in answer


def test_cancelling_ends_the_wait(client, broker):
    client.do("sign-in", **broker.account("alice"))
    with broker.hold("suback") as held:
        client.do("begin-subscribe")
        held.wait()
        client.do("cancel")
        assert client.wait_for("subscribed") == ["g-io-error-quark: 19"]


def test_a_call_is_made_again_when_the_daemon_dies_under_it(client, desktop, daemon, broker):
    client.do("sign-in", **broker.account("alice"))
    desktop.add_service(NAME, paths.DAEMON)
    with broker.hold("suback") as held:
        client.do("begin-subscribe")
        held.wait()
        daemon.process.kill()
        daemon.process = None
        broker.wait_received("connect", 2)
    assert client.wait_for("subscribed") == [TOPIC]


def test_apps_and_version(subscribed, daemon, broker):
    daemon.app("org.example.Other/work").sign_in(**broker.account("bob"))
    assert sorted(subscribed.do("apps").split()) == ["org.example.Other/work", "org.example.Shop"]
    assert subscribed.do("version") == daemon.properties()["Version"]
    assert subscribed.do("interface-version") == str(daemon.properties()["InterfaceVersion"])


def test_focus_survives_a_restart_and_a_sign_in(notifications, client, daemon, app, broker):
    def push_unseen(body):
        client.wait_for_state("connected")
        client.do("status")  # The daemon has the focus once it has answered a later call.
        broker.push(TOPIC, body=body)
        app.take()

    client.do("focus", True)
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    push_unseen("after the sign-in")

    daemon.stop()
    client.wait_for_state("unavailable")
    daemon.start()
    push_unseen("after the restart")

    client.do("focus", False)
    client.do("status")
    broker.push(TOPIC, body="in the background")
    assert [n.body for n in notifications.wait_for()] == ["in the background"]


def test_set_subscriptions_gives_the_topics(subscribed, broker):
    assert subscribed.do("set-subscriptions", *broker.add_topics(["sport"])) == "sport"
    assert subscribed.do("set-subscriptions") == ""


def test_null_is_the_own_topic_but_no_tag(notifications, subscribed, app, broker):
    for title in "ab":
        broker.push(TOPIC, title=title, tag=title)
    notifications.wait_for(2)
    subscribed.do("withdraw")
    subscribed.do("withdraw", "a")
    notifications.wait_for_visible("b")
    subscribed.do("unsubscribe")
    assert app.subscriptions() == {}


def test_bad_buttons(subscribed):
    assert subscribed.ask("actions", "", "id=a").startswith("invalid-argument: ")
    assert "UTF-8" in subscribed.ask("actions", "", "id=a,label=A", "id=b,label=\udcff")
    assert "UTF-8" in subscribed.ask("actions", "\udcff")
    subscribed.do("actions", "")


def test_the_daemon_names_its_proxy(client, broker):
    assert client.do("proxy", broker.url) == ""


def test_trace_gives_fates_and_then_waits_for_later_ones(subscribed, app, broker):
    app.subscribe(notify=False)
    position = subscribed.do("trace", 0).split()[-1].rstrip(")")
    broker.push(TOPIC, {"messageId": "m1"}, title="Secret")
    assert f"'{app.id}', '{TOPIC}', 'm1', 'stored')" in subscribed.do("trace", position)


def test_a_method_that_the_daemon_lacks_is_not_supported(desktop):
    connection = desktop.connect()
    connection.export(PATH, f'<interface name="{NAME}"/>', None)
    connection.own(NAME)
    assert LibraryApp(desktop).ask("badge", 1).startswith("not-supported: ")


def test_a_fresh_jwt_is_asked_for_once(client, app, broker):
    client.do("sign-in", **broker.account(jwt=broker.jwt("alice", seconds=4)))
    client.do("subscribe", wait=False)
    assert client.wait_for("expiring") == [str(app.status()["expires"])]


def test_an_app_that_starts_late_is_asked_for_a_jwt(desktop, app, broker):
    app.sign_in(**broker.account(jwt=broker.jwt("alice", seconds=-10)))
    client = LibraryApp(desktop)
    client.wait_for("expiring")
    client.do("status")
    assert client.seen("expiring") == [str(app.status()["expires"])]


def test_a_jwt_with_time_left_is_not_asked_for(desktop, app, broker):
    app.sign_in(**broker.account(jwt=broker.jwt("alice")))
    client = LibraryApp(desktop)
    client.wait_for_state("idle")
    client.do("status")
    assert client.seen("expiring") == []


def test_without_a_bus(desktop):
    result = desktop.run(
        DRIVER, "org.example.Shop", env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={desktop.root}/no"}
    )
    assert result.stdout.startswith("failed unavailable: Push Relay needs a D-Bus session bus")


def test_without_a_daemon(desktop, stopped_daemon, broker):
    client = LibraryApp(desktop).listen()
    assert client.ask("status").startswith("not-installed: Push Relay is not installed")
    client.wait_for_state("unavailable")
    client.wait_for("failed")

    stopped_daemon.start()
    client.do("sign-in", **broker.account("alice"))
    client.do("subscribe")
    broker.publish(TOPIC, "at last")
    assert client.wait_for("message") == ["at last"]
    assert [failure.partition(":")[0] for failure in client.seen("failed")] == ["not-installed"]


def test_a_daemon_that_cannot_start_is_quoted(desktop):
    (desktop.state_home / "push-relay").touch()
    desktop.add_service(NAME, paths.DAEMON, "--exit-when-idle")
    client = LibraryApp(desktop)
    client.wait_for_state("unavailable")
    until(lambda: not desktop.bus.has_owner(NAME))
    assert client.seen("reason")[-1].startswith("Push Relay cannot start.")
    assert client.ask("status").startswith("unavailable: Push Relay cannot start.")
