"""The Dart package's calls that need version 2 of the daemon's interface."""

# ruff: noqa: F811
import time

from support.dart_package import dart, needs_dart, start_dart  # noqa: F401
from support.notifications import NotificationServer
from support.waiting import until

pytestmark = needs_dart
OWN = "users/alice"


def test_joining_replacing_and_ending_the_session(start_dart, broker):
    dart = start_dart(broker.rest_account("alice"))
    dart.subscribeToUser()
    dart.setSubscriptions(topics=broker.add_joinable_topics(["news"]), join=True)
    (target,) = broker.targets("alice")
    status = dart.status()
    assert (status["target"], status["targetError"]) == (target.id, "")
    assert list(status["subscriptions"]) == list(target.topics) == ["news"]

    dart.endSession()
    assert (dart.status()["state"], broker.targets("alice")) == ("signedOut", [])


def test_the_status_has_each_key_of_the_daemons(start_dart, broker, app):
    account = broker.rest_account("alice")
    status = start_dart(account).status()
    assert {key.lower() for key in status} == {key.replace("-", "") for key in app.status()}
    assert (status["endpoint"], status["provider"]) == (broker.endpoint, account["provider"])


def test_presses_and_replies(desktop, dart, broker):
    notifications = NotificationServer(desktop, ("actions", "body", "inline-reply"))
    reply = {"id": "answer", "label": "Reply", "reply": True, "placeholder": "Message"}
    dart.setButtons(buttons=[{"id": "read", "label": "Mark as read"}, reply], category="chat")
    dart.subscribeToUser()
    for room in "ab":
        broker.push(OWN, title=room, action="chat")
    first, second = notifications.wait_for(2)
    notifications.press(first, "Mark as read")
    dart.listen(stream="presses")
    dart.wait_for("presses")
    notifications.reply(second, "On my way")

    presses = [
        (p["button"], p["reply"], p["message"]["title"]) for p in dart.wait_for("presses", 2)
    ]
    assert presses == [("read", None, "a"), ("answer", "On my way", "b")]


def test_matches_hide_and_withdraw(dart, broker, notifications):
    dart.subscribeToUser(silentWithdraws=True)
    dart.setVisible(messageIds=["seen"], topics=["news"])
    broker.push(OWN, {"messageId": "seen"}, title="hidden")
    dart.first()
    dart.setVisible()
    for tag in "abc":
        broker.push(OWN, title=tag, tag=tag)
    assert [n.summary for n in notifications.wait_for(3)] == ["a", "b", "c"]

    dart.withdrawMatching(tags=["a"])
    broker.push(OWN, tag="b")
    until(lambda: [n.summary for n in notifications.visible.values()] == ["c"])


def test_badge_muting_and_missed_messages_show_in_the_status(dart, broker):
    dart.listen(stream="statuses")
    dart.setBadge(count=7)
    dart.muteFor(seconds=3600)
    dart.subscribeToUser()
    broker.push(OWN, title="first")
    dart.first()
    broker.wait_acknowledged()
    before = time.time()
    broker.stop()
    broker.burst(OWN, 8)
    broker.start()

    until(lambda: dart.seen("statuses")[-1]["missed"])
    status = dart.status()
    assert (status["badge"], status["muted"]) == (7, True)
    assert abs(status["mutedUntil"] - before - 3600) < 300
    for key in "missed", "lastReceived":
        assert before <= status[key] <= time.time()
