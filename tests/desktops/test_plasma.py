"""Notifications and badges on Plasma."""

import json
import platform
import re

import pytest
from chat import APP_ID, TOPIC, install_chat
from plasma import Plasma
from session import Session

from support import paths
from support.waiting import until


@pytest.fixture(scope="module")
def desktop():
    with Session("plasma") as session:
        install_chat(session)
        yield session


@pytest.fixture(scope="module")
def shell(desktop):
    return Plasma(desktop)


def push_into_history(chat, shell, *titles, **notification):
    """Each is tagged with its title. Returns the payloads."""
    payloads = [chat.push(title, body="Hello", tag=title, **notification) for title in titles]
    shell.wait_for_popup(titles[-1])
    shell.let_popups_time_out()
    return payloads


def has_accepted_a_notification(trace):
    calls = re.findall(r"sender=(\S+) .* serial=(\d+) .* member=Notify$", trace, re.MULTILINE)
    answers = re.findall(r"method return .* destination=(\S+) .* reply_serial=(\d+)", trace)
    return not set(calls).isdisjoint(answers)


def test_a_typed_reply_reaches_the_closed_app(desktop, chat, shell):
    chat.set_buttons()
    # A critical popup does not time out, however slow the machine is.
    payload = chat.push("Bob", body="Lunch at one?", action="message", critical=True)
    shell.wait_for_popup("Bob")
    assert not chat.is_running
    text = "Yes & <b>gladly</b>, $HOME"
    shell.begin_reply("Answer")
    desktop.type(text)
    entry = chat.wait_for_entry()
    assert (entry["payload"], entry["action"], entry["reply"]) == (payload, "reply", text)
    until(lambda: not shell.popups)
    shell.wait_for_history()
    assert chat.events == [entry]


def test_a_new_message_keeps_a_half_typed_reply(desktop, chat, shell):
    chat.set_buttons()
    chat.push("Bob", body="Lunch?", action="message", tag="room", critical=True)
    shell.begin_reply("Answer")
    desktop.check("xdotool", "type", "Yes, ")
    payload = chat.push("Bob again", body="At one?", action="message", tag="room", critical=True)
    shell.wait_for_popup("Bob again")
    desktop.type("at one")
    entry = chat.wait_for_entry()
    assert (entry["payload"], entry["reply"]) == (payload, "Yes, at one")


def test_each_message_of_a_chat_pops_up(chat, shell):
    chat.set_buttons()
    for title in ("One", "Two"):
        chat.push(title, body="Hello", action="message", tag="room")
        shell.wait_for_popup(title)
        shell.let_popups_time_out()
    chat.withdraw("room")
    shell.wait_for_history()


def test_a_half_typed_reply_outlasts_a_new_popup(desktop, chat, shell):
    chat.set_buttons()
    payload = chat.push("Bob", body="Lunch?", action="message", tag="room", critical=True)
    shell.begin_reply("Answer")
    desktop.check("xdotool", "type", "Yes, ")
    # Once a popup has timed out, the first is too old to be replaced in place.
    chat.push("Clock")
    shell.wait_for_popup("Clock")
    until(lambda: "Clock" not in shell.popups)
    chat.push("Bob again", body="At one?", action="message", tag="room")
    shell.wait_for_popup("Bob again")
    desktop.type("at one")
    entry = chat.wait_for_entry()
    assert (entry["payload"], entry["reply"]) == (payload, "Yes, at one")


def test_a_reply_field_goes_with_the_daemon_and_works_when_it_is_back(desktop, daemon, chat, shell):
    chat.set_buttons()
    payload = chat.push("Bob", body="Lunch?", action="message", critical=True)
    until(lambda: shell.find("push button", "Reply"))
    daemon.stop()
    until(lambda: not shell.find("push button", "Reply"))

    start = len(desktop.trace.log)
    daemon.start()
    until(lambda: has_accepted_a_notification(desktop.trace.log[start:]))
    with shell.popup_or_history("Bob"):
        shell.begin_reply("Answer")
        desktop.type("Yes")
        entry = chat.wait_for_entry()
    assert (entry["payload"], entry["reply"]) == (payload, "Yes")


def test_a_click_on_a_popup_starts_the_app(chat, shell):
    payload = chat.push("Bob", body="Hello", critical=True)
    shell.click("heading", "Bob")
    assert chat.wait_for_entry()["payload"] == payload
    chat.wait_until_presented()
    until(lambda: not shell.popups)


@pytest.mark.parametrize(
    ("label", "key", "value"), [("Open", "opened", True), ("Mark as read", "action", "read")]
)
def test_the_history_has_working_buttons(chat, shell, label, key, value):
    chat.set_buttons()
    [payload] = push_into_history(chat, shell, "Bob", action="message")
    with shell.history():
        shell.press(label)
        entry = chat.wait_for_entry()
    assert (entry["payload"], entry[key]) == (payload, value)
    shell.wait_for_history()


def test_a_tag_replaces_in_the_history_and_pops_up_again(chat, shell):
    push_into_history(chat, shell, "Ann", "Bob")
    chat.push("Ann again", tag="Ann")
    shell.wait_for_popup("Ann again")
    shell.wait_for_history("Ann again", "Bob")


def test_withdraw_and_sign_out_clear_the_history(chat, shell):
    push_into_history(chat, shell, "Ann", "Bob")
    shell.wait_for_history("Ann", "Bob")
    chat.withdraw("Ann")
    shell.wait_for_history("Bob")
    chat.sign_out()
    shell.wait_for_history()


def test_the_history_still_works_after_a_restart(daemon, chat, shell):
    payloads = push_into_history(chat, shell, "Ann", "Bob")
    daemon.restart()
    chat.withdraw("Ann")
    shell.wait_for_history("Bob")
    with shell.history():
        shell.press("Open")
        assert chat.wait_for_entry()["payload"] == payloads[1]


def test_a_floods_summary_has_the_newest_title(chat, shell):
    chat.push_at_once(["Ann", "Bob", "Cem", "Dee", "Eve", "Fay", "Gus"])
    shell.wait_for_popup("Gus")


@pytest.mark.skipif(
    "VERSION_ID" in platform.freedesktop_os_release(), reason="too slow for all but Debian testing"
)
def test_buttons_outlast_three_minutes_of_do_not_disturb(desktop, chat, shell):
    chat.set_buttons()
    shell.toggle_do_not_disturb()
    try:
        until(lambda: shell.is_inhibited)
        start = len(desktop.trace.log)
        payload = chat.push("Bob", body="Hello", action="message")
        until(lambda: "NotificationClosed" in desktop.trace.log[start:], timeout=300)
        with shell.history():
            shell.press("Mark as read")
            assert chat.wait_for_entry()["payload"] == payload
    finally:
        shell.toggle_do_not_disturb()


def test_a_refused_twin_holds_up_no_other(desktop, broker, chat, shell):
    start = len(desktop.trace.log)
    envelopes = [
        {"messageId": str(number), "notification": {"title": title, "critical": True}}
        for number, title in enumerate(["Twin", "Twin", "Other"])
    ]
    broker.publish(TOPIC, *map(json.dumps, envelopes))
    shell.wait_for_popup("Other")
    # Counted in calls, since time says little on a busy machine: no retry went before it.
    before_other = desktop.trace.log[start:].partition('string "Other"')[0]
    assert before_other.count('string "Twin"') <= 2


def test_the_launcher_shows_the_badge(chat, shell):
    chat.call("SetBadge", "u", 3)
    until(lambda: shell.badge == "3")
    chat.push("Bob", badge=7)
    until(lambda: shell.badge == "7")
    chat.call("SetBadge", "u", 0)
    until(lambda: shell.badge == "")


def test_doctor_warns_of_do_not_disturb(desktop, chat, shell):
    def doctor_warns():
        return "Do Not Disturb" in desktop.run(paths.COMMAND, "doctor").stdout

    assert not doctor_warns()
    shell.toggle_do_not_disturb()
    try:
        until(doctor_warns)
    finally:
        shell.toggle_do_not_disturb()
    until(lambda: not doctor_warns())


def test_doctor_sees_the_apps_switch(desktop, chat):
    key = ["kwriteconfig6", "--file=plasmanotifyrc", "--group=Applications", f"--group={APP_ID}"]
    assert "off in the desktop" not in desktop.run(paths.COMMAND, "doctor").stdout
    desktop.check(*key, "--key=ShowPopups", "false")
    try:
        assert "off in the desktop" in desktop.run(paths.COMMAND, "doctor").stdout
    finally:
        desktop.check(*key, "--key=ShowPopups", "--delete")
