"""Every client gives each entry once, to its own user, and has it deleted only once handled."""

# ruff: noqa: F811
import json
import signal
import time

import pytest

from support.app import NAME
from support.bus import BUS
from support.clients import client, start_client  # noqa: F401
from support.notifications import READ, NotificationServer, set_actions
from support.scripted import rejects
from support.waiting import until

OWN = "users/alice"


@pytest.fixture
def shop(join):
    """The app as D-Bus shows it, with alice signed in and subscribed."""
    return join(opened=True)


@pytest.fixture
def store(shop, broker):
    """Sends texts, and returns when they are in the inbox and the broker will not repeat them."""

    def send(*texts):
        broker.publish(OWN, *texts)
        until(lambda: set(texts) <= set(waiting(shop)))
        broker.wait_acknowledged()

    return send


@pytest.fixture
def press(shop, broker, notifications):
    """Presses a button, and returns when that is in the inbox."""
    set_actions(shop, "", READ)
    shop.subscribe(inbox=False)

    def do():
        count = len(notifications.shown) + 1
        broker.push(OWN, title="Hello")
        notifications.press(notifications.wait_for(count)[-1], READ["label"])
        until(lambda: not notifications.visible)

    return do


def waiting(app):
    return [message.text for message in app.inbox()]


def ids(texts):
    return [json.loads(text)["messageId"] for text in texts]


def test_the_backlog_comes_first_and_closing_keeps_the_subscription(client, shop, store, broker):
    store("1", "2")
    client.listen()
    broker.publish(OWN, "3")
    assert client.wait_for("message", 3) == ["1", "2", "3"]
    until(lambda: waiting(shop) == [])
    client.close()
    assert list(shop.subscriptions()) == [OWN]


def test_a_burst_comes_once_and_in_order(client, shop, broker):
    sent = broker.burst(OWN, 1500)
    client.listen()
    sent += broker.burst(OWN, 1500)
    client.wait_for("message", 3000)
    until(lambda: shop.status()["pending"] == 0)
    assert ids(client.heard("message")) == sent


def test_a_message_is_acknowledged_only_after_its_handler(client, shop, store):
    store("one")
    client.listen(stalls=True)
    client.wait_for("message")
    client.call("flush")
    assert waiting(shop) == ["one"]
    client.release()
    client.call("flush")
    assert waiting(shop) == []


def test_a_message_in_hand_comes_again_after_a_crash(client, start_client, store):
    store("keep")
    client.listen(stalls=True)
    client.wait_for("message")
    client.kill()

    second = start_client()
    second.listen()
    assert second.wait_for("message") == ["keep"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_of_the_daemon_loses_and_repeats_nothing(client, shop, daemon, broker, end):
    client.listen(stalls=True)
    first = broker.push(OWN, title="1")
    client.wait_for("message")
    broker.wait_acknowledged()
    getattr(daemon, end)()
    client.release()
    second = broker.push(OWN, title="2")
    daemon.start()
    until(lambda: len(client.heard("message")) >= 2 and waiting(shop) == [])
    assert client.heard("message") == [first, second]


TAKE_THE_NAME = f"gdbus call -e -d {BUS[0]} -o {BUS[1]} -m {BUS[2]}.RequestName {NAME} 0"


@pytest.mark.parametrize("script", ["exit 1", TAKE_THE_NAME], ids=["at-once", "with-its-name"])
def test_a_daemon_that_keeps_dying_is_started_ever_less_often(desktop, start_client, script):
    starts = desktop.root / "starts"
    starts.touch()
    desktop.add_service(NAME, "/bin/sh", "-c", f"echo >> {starts}; {script}")

    began = time.monotonic()
    start_client().listen()
    until(lambda: len(starts.read_text()) >= 4)
    # Two starts come at once, for the status and the messages; the next wait 0.5 s and 1 s.
    assert time.monotonic() - began >= 1.5


def test_drained_follows_the_backlog(client, shop, broker):
    sent = broker.burst(OWN, 1500)
    until(lambda: shop.status()["pending"] == 1500)
    client.listen()
    client.wait_until_drained()
    assert ids(client.heard("message")) == sent


def test_an_app_that_is_signed_out_is_drained(client):
    client.listen()
    client.wait_until_drained()
    assert client.heard("message") == []


def test_a_handler_that_fails_keeps_its_message_for_the_next_start(
    client, start_client, shop, store, daemon, broker
):
    store("one", "two")
    client.listen(fails=True)
    client.wait_for("message", 2)
    daemon.restart()
    shop.wait_for_state("connected")
    broker.publish(OWN, "three")
    assert client.wait_for("message", 3) == ["one", "two", "three"]
    client.call("flush")
    client.close()

    second = start_client()
    second.listen()
    assert second.wait_for("message", 3) == ["one", "two", "three"]
    until(lambda: waiting(shop) == [])


def test_a_press_that_fails_is_offered_again_ever_less_often(client, start_client, shop, press):
    press()
    began = time.monotonic()
    client.listen("press", fails=True)
    assert client.wait_for("press", 3)[:3] == [("read", None)] * 3
    assert time.monotonic() - began >= 1 + 2
    client.close()

    second = start_client()
    second.listen("press")
    assert second.wait_for("press") == [("read", None)]
    until(lambda: waiting(shop) == [])


@pytest.mark.parametrize("fails", [False, True], ids=["handled", "failed"])
def test_a_click_comes_once(desktop, client, shop, broker, notifications, fails):
    desktop.connect().own(shop.id)
    client.listen()
    client.listen("click", fails=fails)
    broker.push(OWN, title="Shipped")
    client.wait_for("message")
    notifications.click(notifications.wait_for()[0])
    client.wait_for("click")
    until(lambda: waiting(shop) == [])
    assert (client.heard("click"), len(client.heard("message"))) == ([OWN], 1)


def test_presses_and_replies_wait_for_a_handler(desktop, client, shop, broker):
    notifications = NotificationServer(desktop, ("actions", "body", "inline-reply"))
    reply = {"id": "answer", "label": "Reply", "reply": True, "placeholder": "Message"}
    client.set_actions("chat", READ, reply)
    client.listen()
    sent = [broker.push(OWN, title=room, action="chat") for room in "ab"]
    first, second = notifications.wait_for(2)
    notifications.press(first, READ["label"])
    until(lambda: [entry.extra for entry in shop.inbox()] == [{"action": "read"}])

    client.listen("press")
    client.wait_for("press")
    notifications.reply(second, "On my way")
    assert client.wait_for("press", 2) == [("read", None), ("answer", "On my way")]
    until(lambda: waiting(shop) == [])
    assert client.heard("message") == sent


def test_a_press_goes_to_one_process_that_has_a_handler(start_client, shop, press):
    deaf, first, second = start_client(), start_client(), start_client()
    deaf.listen()
    deaf.wait_until_drained()
    press()
    first.listen("press", stalls=True)
    first.wait_for("press")
    second.listen("press")
    second.wait_until_drained()
    assert second.heard("press") == []

    first.kill()
    assert second.wait_for("press") == [("read", None)]


def test_a_handler_works_across_sign_outs(client, broker):
    client.listen()
    for count, user in enumerate(["alice", "bob"], 1):
        client.sign_in(**broker.account(user))
        client.set_subscriptions(f"users/{user}")
        broker.publish(f"users/{user}", user)
        client.wait_for("message", count)
        client.call("sign_out")
    client.call("flush")
    assert (client.heard("message"), client.troubles()) == (["alice", "bob"], [])


def test_nothing_of_the_last_user_comes_while_a_sign_in_is_under_way(client, daemon, store, broker):
    store("for alice")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        client.listen()
        client.begin_sign_in(**broker.account("bob"))
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    client.set_subscriptions("users/bob")
    broker.publish("users/bob", "for bob")
    assert client.wait_for("message") == ["for bob"]

    client.sign_in(**broker.account("alice"))
    assert client.wait_for("message", 2) == ["for bob", "for alice"]


@pytest.mark.parametrize("fault", [{"session": ""}, {"push-endpoint": "ftp://nowhere"}], ids=str)
def test_nor_after_a_sign_in_has_failed(client, shop, store, broker, fault):
    store("for alice")
    with rejects("InvalidArgument"):
        client.sign_in(**broker.account("bob") | fault)
    client.listen()
    for _ in range(5):
        client.status()
    client.sign_in(**broker.account("bob"))
    client.set_subscriptions("users/bob")
    broker.publish("users/bob", "for bob")
    assert client.wait_for("message") == ["for bob"]


def test_a_failed_sign_in_of_the_same_user_holds_nothing_up(client, shop, broker):
    client.listen()
    with rejects("InvalidArgument"):
        client.sign_in(**broker.account("alice") | {"push-endpoint": "ftp://nowhere"})
    broker.publish(OWN, "still heard")
    assert client.wait_for("message") == ["still heard"]
