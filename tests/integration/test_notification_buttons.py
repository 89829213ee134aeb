"""Buttons and typed replies, also while the app is closed."""

import pytest

from support.app import fails
from support.notifications import READ, REPLY, set_actions
from support.shop import TOPIC, run_app, wait_until_recorded
from support.startable import Startable
from support.waiting import until


def test_the_action_picks_the_buttons_until_sign_out(daemon, broker, notifications, join):
    shop = join()
    set_actions(shop, "chat", READ, REPLY)
    set_actions(shop, "", {"id": "default", "label": "Later"})
    daemon.kill()
    daemon.start()
    shop.wait_for_state("connected")
    broker.push(TOPIC, title="One", action="chat")
    broker.push(TOPIC, title="Two", action="unknown")
    notifications.wait_for(2)
    shop.sign_out()
    join()
    broker.push(TOPIC, title="Three", action="chat")
    buttons = [list(shown.buttons) for shown in notifications.wait_for(3)]
    assert buttons == [["Mark as read", "Reply"], ["Later"], []]


def test_bad_buttons_are_refused_and_change_nothing(broker, notifications, join):
    shop = join()
    set_actions(shop, "", READ | {"label": "é" * 64})
    for error, fragment, buttons in [
        ("InvalidArgument", "label", [{"id": "a"}]),
        ("InvalidArgument", "id", [READ | {"id": ""}]),
        ("InvalidArgument", "icon", [READ | {"icon": "a"}]),
        ("InvalidArgument", "present", [READ | {"present": "yes"}]),
        ("InvalidArgument", "read", [READ, READ]),
        ("InvalidArgument", "reply", [REPLY, REPLY | {"id": "b"}]),
        ("LimitExceeded", "64", [REPLY | {"placeholder": "a" * 65}]),
        ("LimitExceeded", "3", [READ | {"id": name} for name in "abcd"]),
    ]:
        with fails(error, fragment):
            set_actions(shop, "", *buttons)
    for number in range(31):
        set_actions(shop, str(number), READ)
    with fails("LimitExceeded", "32"):
        set_actions(shop, "chat", READ)
    set_actions(shop, "0", REPLY)
    set_actions(shop, "chat")

    broker.push(TOPIC, title="Hello", action="chat")
    assert list(notifications.wait_for()[0].buttons) == ["é" * 64]


def test_a_press_starts_the_app_and_stays_if_that_fails(desktop, broker, notifications, join):
    closed = Startable(desktop, "Shop")
    shop = join(inbox=False)
    set_actions(shop, "", READ)
    payload = broker.push(TOPIC, title="Hello")
    [shown] = notifications.wait_for()
    set_actions(shop, "", {"id": "other", "label": "Other"})
    notifications.press(shown, "Mark as read")
    until(lambda: closed.starts and notifications.closed == [shown.id])
    [entry] = shop.inbox()
    assert (entry.text, entry.extra["action"]) == (payload, "read")
    assert not entry.extra.get("opened")


@pytest.mark.parametrize("capabilities", [["actions"], ["actions", "inline-reply"]])
def test_reply_presents_the_app_if_no_text_was_asked_for(
    desktop, broker, notifications, join, capabilities
):
    notifications.capabilities = capabilities
    activations = run_app(desktop)
    shop = join(inbox=False)
    set_actions(shop, "", REPLY)
    broker.push(TOPIC, title="Lunch?")
    notifications.press(notifications.wait_for()[0], "Reply", "token-1")
    assert until(lambda: activations)[0]["activation-token"] == "token-1"
    [entry] = shop.inbox()
    assert (entry.extra["action"], entry.extra.get("reply")) == ("reply", None)


def test_a_typed_reply_is_on_disk_when_the_notification_closes(daemon, broker, notifications, join):
    notifications.capabilities.append("inline-reply")
    shop = join(inbox=False)
    set_actions(shop, "", READ, REPLY)
    broker.push(TOPIC, title="Lunch?")
    [shown] = notifications.wait_for()
    assert shown.hints["x-kde-reply-placeholder-text"] == "Your answer"
    notifications.reply(shown, "Ja, <b>gern</b> 🍜")
    until(lambda: notifications.closed)
    daemon.kill()
    daemon.start()
    [entry] = shop.take()
    assert (entry.extra["action"], entry.extra["reply"]) == ("reply", "Ja, <b>gern</b> 🍜")


def test_a_press_counts_after_a_restart(daemon, broker, notifications, join):
    shop = join(inbox=False)
    set_actions(shop, "", READ)
    payload = broker.push(TOPIC, title="Hello")
    [shown] = notifications.wait_for()
    wait_until_recorded(broker, notifications, join)
    daemon.restart()
    shop.wait_for_state("connected")
    notifications.press(shown, "Mark as read")
    assert shop.take_texts() == [payload]
