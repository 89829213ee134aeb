"""libpush-relay's calls, properties and signals, against the real daemon."""

import time

import pytest

from support import paths
from support.app import NAME
from support.bus import BUS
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


def test_mute_and_withdraw(notifications, subscribed, app, broker):
    broker.push(TOPIC, body="one", tag="a")
    broker.push(TOPIC, body="two", tag="b")
    notifications.wait_for(2)
    subscribed.do("withdraw", "a")
    until(lambda: [n.body for n in notifications.visible.values()] == ["two"])
    subscribed.do("withdraw-all")
    until(lambda: not notifications.visible)

    subscribed.do("mute", True)
    assert app.status()["muted"]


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


def test_focus_ends_with_the_client(notifications, desktop, daemon, app, broker):
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    client = LibraryApp(desktop)
    client.do("focus", True)
    client.do("status")
    client.do("unref")
    until(lambda: broker.push(TOPIC, body="seen") and app.take() and notifications.shown)


def test_a_fresh_jwt_is_asked_for_once(client, app, broker):
    client.do("sign-in", **broker.account(jwt=broker.jwt("alice", seconds=4)))
    client.do("subscribe", wait=False)
    assert client.wait_for("expiring") == [str(app.status()["expires"])]


def test_an_app_that_starts_late_is_asked_for_a_jwt(desktop, app, broker):
    app.sign_in(**broker.account(jwt=broker.jwt("alice", seconds=-10)))
    assert LibraryApp(desktop).wait_for("expiring") == [str(app.status()["expires"])]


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


TAKE_THE_NAME = f"gdbus call -e -d {BUS[0]} -o {BUS[1]} -m {BUS[2]}.RequestName {NAME} 0"


@pytest.mark.parametrize("script", ["exit 1", TAKE_THE_NAME], ids=["at-once", "with-its-name"])
def test_a_daemon_that_keeps_dying_is_started_ever_less_often(desktop, script):
    starts = desktop.root / "starts"
    starts.touch()
    desktop.add_service(NAME, "/bin/sh", "-c", f"echo >> {starts}; {script}")

    began = time.monotonic()
    LibraryApp(desktop).listen()
    until(lambda: len(starts.read_text()) >= 4)
    # Two starts come at once, for the status and the messages; the next wait 0.5 s and 1 s.
    assert time.monotonic() - began >= 1.5


def test_a_daemon_that_cannot_start_is_quoted(desktop):
    (desktop.state_home / "push-relay").touch()
    desktop.add_service(NAME, paths.DAEMON, "--exit-when-idle")
    client = LibraryApp(desktop)
    client.wait_for_state("unavailable")
    until(lambda: not desktop.bus.has_owner(NAME))
    assert client.seen("reason")[-1].startswith("Push Relay cannot start.")
    assert client.ask("status").startswith("unavailable: Push Relay cannot start.")
