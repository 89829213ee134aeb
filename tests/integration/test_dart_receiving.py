"""The Dart package's streams: backlog, acknowledgement, restarts and accounts."""

# ruff: noqa: F811
import time

import pytest

from support.dart_package import DartApp, dart, needs_dart, start_dart  # noqa: F401
from support.notifications import READ
from support.scripted import rejects
from support.waiting import until

pytestmark = needs_dart
OWN = "users/alice"


@pytest.fixture
def backlog(join, broker):
    """The app, with three messages waiting."""
    app = join()
    broker.publish(OWN, "1", "2", "3")
    until(lambda: app.status()["pending"] == 3)
    return app


def waiting(app):
    return [message.text for message in app.inbox()]


def test_a_message_has_its_bytes_and_its_envelope(dart, broker):
    before = time.time()
    assert dart.subscribeToUser() == OWN
    dart.listen(stream="messages")
    envelope = {"messageId": "m1", "data": {"order": 42}}
    broker.push(OWN, envelope, title="Grüße 🎉", body="On its way", tag="order")
    broker.publish(OWN, b"\xff\x00a", b"", '{"data":[],"notification":{"title":7}}', "[" * 100_000)

    push, binary, empty, odd, deep = dart.wait_for("messages", 5)
    fields = [push[key] for key in ("topic", "qos", "messageId", "data", "title", "body", "tag")]
    assert fields == [OWN, 1, "m1", {"order": 42}, "Grüße 🎉", "On its way", "order"]
    assert before <= push["received"] <= time.time()
    assert (binary["payload"], binary["text"]) == ([255, 0, 97], "\ufffd\0a")
    for message in binary, empty, odd, deep:
        assert (message["data"], message["title"]) == ({}, None)


def test_a_standard_broker_gives_properties(start_dart, mosquitto):
    dart = start_dart(mosquitto.account())
    dart.subscribe(topics=["home/#"])
    properties = ("-D", "publish", "content-type", "text/plain")
    mosquitto.publish("home/door", "open", *properties, "-D", "publish", "user-property", "a", "b")
    message = dart.first()
    assert (message["contentType"], message["userProperties"]) == ("text/plain", [["a", "b"]])


def test_the_backlog_comes_first_and_close_keeps_the_subscription(backlog, dart, broker):
    dart.listen(stream="messages")
    broker.publish(OWN, "4")
    assert dart.texts(4) == ["1", "2", "3", "4"]
    dart.close()
    dart.finish()
    assert dart.seen("done") == ["messages"]
    assert (waiting(backlog), list(backlog.subscriptions())) == ([], [OWN])


def test_await_for_acknowledges_when_its_body_has_ended(backlog, dart):
    dart.loop()
    assert dart.texts() == ["1"]
    dart.flush()
    assert waiting(backlog) == ["1", "2", "3"]
    dart.release()
    assert dart.texts(3) == ["1", "2", "3"]
    until(lambda: waiting(backlog) == [])


def test_closing_leaves_the_message_that_was_being_handled(backlog, dart):
    dart.loop()
    dart.texts()
    dart.close()
    dart.release()
    dart.finish()
    assert waiting(backlog) == ["1", "2", "3"]


def test_a_listener_that_closes_gets_no_more(backlog, dart):
    dart.listen(stream="messages", closing=True)
    dart.finish()
    assert (dart.texts(), waiting(backlog)) == (["1"], ["2", "3"])


def test_listeners_take_turns_and_lose_nothing(backlog, dart):
    assert [dart.first()["text"], dart.first()["text"]] == ["1", "2"]
    dart.listen(stream="messages")
    dart.listen(stream="messages")
    assert dart.texts() == ["3"]
    assert "asBroadcastStream" in dart.wait_for("streamError")[0]["message"]


def test_a_burst_behind_a_slow_listener_comes_whole_and_in_order(join, dart, broker):
    app = join(notify=False)
    sent = broker.burst(OWN, 3000, size=100)
    until(lambda: app.status()["pending"] == 3000)
    dart.loop()
    dart.texts()
    dart.release()
    until(lambda: app.status()["pending"] == 0)
    assert [message["messageId"] for message in dart.wait_for("messages", 3000)] == sent


def test_what_was_read_for_one_user_is_not_given_to_the_next(backlog, dart, broker):
    assert dart.first()["text"] == "1"
    dart.signIn(**broker.account("alice"))
    assert dart.first()["text"] == "2"
    dart.signIn(**broker.account("bob"))
    dart.subscribeToUser()
    broker.publish("users/bob", "for bob")
    assert dart.first()["text"] == "for bob"
    dart.signIn(**broker.account("alice"))
    assert dart.first()["text"] == "3"


@pytest.mark.parametrize("session", ["", "a\0b"], ids=ascii)
def test_nor_is_it_when_the_sign_in_fails(backlog, dart, broker, session):
    dart.first()
    with rejects("invalidArgument"):
        dart.signIn(**broker.account(session=session))
    broker.publish(OWN, "4")
    until(lambda: "4" in waiting(backlog))
    dart.listen(stream="messages")
    for _ in range(5):
        dart.status()
    dart.signIn(**broker.account("bob"))
    dart.subscribeToUser()
    broker.publish("users/bob", "for bob")
    assert dart.texts() == ["for bob"]


def test_callbacks_run_in_turn_and_drained_waits_for_them(backlog, dart):
    dart.on(stream="messages", stalls=True)
    drained = dart.begin("drained")
    dart.texts()
    with rejects("StateError", "callback"):
        dart.on(stream="messages")
    dart.flush()
    assert dart.texts() == ["1"]
    dart.release()
    drained()
    assert dart.texts() == ["1", "2", "3"]


def test_a_callback_that_is_taken_off_finishes_its_message_and_gets_no_more(backlog, dart):
    dart.on(stream="messages", stalls=True)
    dart.texts()
    dart.off(stream="messages")
    dart.release()
    until(lambda: waiting(backlog) == ["2", "3"])
    assert (dart.first()["text"], dart.texts()) == ("2", ["1"])


def test_a_callback_that_fails_is_reported_even_if_nothing_listens(backlog, dart, broker):
    dart.on(stream="messages", fails=True)
    dart.process.wait_for_log("The app is offline")
    dart.listen(stream="errors")
    broker.publish(OWN, "4")
    assert dart.wait_for("errors")[0]["code"] == "callbackFailed"


def test_clicks_and_presses_have_their_streams_and_messages(desktop, dart, broker, notifications):
    desktop.connect().own("org.example.Shop")
    dart.setButtons(buttons=[READ])
    dart.subscribeToUser()
    for tag in "ab":
        broker.push(OWN, {"data": {"tag": tag}}, title=tag)
    first, second = notifications.wait_for(2)
    notifications.click(first)
    notifications.press(second, READ["label"])
    dart.listen(stream="clicks")
    dart.listen(stream="presses")
    assert dart.wait_for("clicks")[0]["data"] == {"tag": "a"}
    assert dart.wait_for("presses")[0]["message"]["title"] == "b"


def test_signing_out_discards_what_was_read(backlog, dart, broker):
    dart.first()
    dart.signOut()
    assert dart.status()["state"] == "signedOut"
    dart.signIn(**broker.account("alice"))
    dart.subscribeToUser()
    broker.publish(OWN, "new")
    assert dart.first()["text"] == "new"


def test_statuses_follow_the_daemon(dart, broker):
    dart.subscribeToUser()
    dart.listen(stream="statuses")
    assert dart.wait_for("statuses")[0]["userId"] == "alice"
    dart.setBadge(count=7)
    until(lambda: dart.seen("statuses")[-1]["badge"] == 7)
    broker.stop()
    until(lambda: dart.seen("statuses")[-1]["state"] == "offline")


def test_an_app_that_starts_near_its_jwts_end_is_told(desktop, app, broker):
    status = app.sign_in(**broker.account(jwt=broker.jwt("alice", seconds=30)))
    dart = DartApp(desktop)
    dart.open(app=app.id)
    dart.status()
    dart.listen(stream="credentialExpiring")
    assert dart.wait_for("credentialExpiring")[0] == status["expires"]
