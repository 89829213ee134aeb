"""Notifications on GNOME Shell."""

import re
import subprocess

import pytest
from chat import TOPIC, install_chat
from gnome import BANNER, DISPLAY_SERVERS, VERSION, Gnome
from session import Session

from support import paths
from support.app import App
from support.waiting import until


@pytest.fixture(scope="module", params=DISPLAY_SERVERS)
def display_server(request):
    return request.param


@pytest.fixture(scope="module")
def desktop(display_server):
    with Session(display_server) as session:
        install_chat(session)
        yield session


@pytest.fixture(scope="module")
def shell(desktop, display_server):
    return Gnome(desktop, display_server)


def push_and_see(chat, shell, *titles):
    """Leaves them unread in the list, each tagged with its title. Returns the payloads."""
    payloads = [chat.push(title, body="Hello", tag=title) for title in titles]
    shell.wait_for_titles(*titles)
    shell.see_all()
    return payloads


def test_the_shell_is_48_or_later():
    assert VERSION >= 48


def test_a_notification_is_the_apps_own_and_a_click_starts_the_app(chat, shell):
    [payload] = push_and_see(chat, shell, "Bob")
    assert shell.eval("listed()[0].source.title") == "Chat"
    shell.click_in_list("Bob")
    entry = chat.wait_for_entry()
    assert (entry["payload"], entry["opened"]) == (payload, True)
    chat.wait_until_presented()
    shell.wait_for_titles()


def test_the_app_gets_the_shells_activation_token(desktop, chat, shell):
    push_and_see(chat, shell, "Bob")
    start = len(desktop.trace.log)
    shell.click_in_list("Bob")
    given = r'member=ActivationToken\s+uint32 \d+\s+string "([^"]+)"'
    passed_on = r'member=Activate\s[^"]+"activation-token"\s+variant\s+string "\1"'
    until(lambda: re.search(f"(?s){given}.*{passed_on}", desktop.trace.log[start:]))
    chat.wait_until_presented()


def test_markup_stays_text(chat, shell):
    body = "<b>Tea</b> & <a href='x'>biscuits</a>"
    chat.push("<i>Bob</i>", body=body, critical=True)
    shell.middle_of(f"withText({body!r}, {BANNER})")
    shell.middle_of(f"withText('<i>Bob</i>', {BANNER})")


def test_a_button_reaches_the_closed_app(desktop, chat, shell):
    chat.set_buttons()
    # A critical banner does not time out, however slow the machine is.
    body = "Lunch at one? I found a place by the river."
    payload = chat.push("Bob in #general", body=body, action="message", critical=True)
    shell.expand_banner("Bob in #general")
    shell.middle_of(f"withText('Reply', {BANNER})")
    x, y, width, height = map(round, shell.eval(f"boxOf({BANNER}._banner)"))
    crop = f"{width + 48}x{y + height + 20}+{x - 24}+0"
    desktop.screenshot("notification", "-crop", crop, "+repage", "-depth", "8", "-strip")

    assert not chat.is_running
    shell.press_on_banner("Bob in #general", "Mark as read")
    entry = chat.wait_for_entry()
    assert (entry["payload"], entry["action"]) == (payload, "read")
    shell.wait_for_titles()
    assert chat.events == [entry]


def test_reply_presents_the_app_since_the_shell_has_no_text_field(chat, shell):
    chat.set_buttons()
    chat.push("Bob", body="Lunch?", action="message", critical=True)
    shell.press_on_banner("Bob", "Reply")
    entry = chat.wait_for_entry()
    assert (entry["action"], entry.get("reply")) == ("reply", None)
    chat.wait_until_presented()


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_unread_ones_outlive_the_daemon_without_new_banners(daemon, chat, shell, end):
    payloads = push_and_see(chat, shell, "Ann", "Bob", "Cem")
    shell.dismiss("Cem")
    # Its answer comes after the daemon has heard of the dismissal and stored it.
    chat.push("Dee", tag="Dee")
    shell.wait_for_titles("Ann", "Bob", "Dee")
    shell.see_all()
    chat.withdraw("Dee")
    shell.wait_for_titles("Ann", "Bob")
    banners = shell.banners

    getattr(daemon, end)()
    daemon.start()
    chat.wait_for_state("connected")
    chat.push("Eve")
    shell.wait_for_titles("Ann", "Bob", "Eve")
    until(lambda: "Eve" in shell.banners)
    assert shell.banners == [*banners, "Eve"]

    shell.click_in_list("Ann")
    assert chat.wait_for_entry()["payload"] == payloads[0]
    shell.wait_for_titles("Bob", "Eve")


def test_a_button_works_in_the_list_after_a_restart(daemon, chat, shell):
    chat.set_buttons()
    payload = chat.push("Bob", body="Lunch?", action="message")
    shell.wait_for_titles("Bob")
    daemon.stop()
    shell.wait_for_titles()
    daemon.start()
    shell.wait_for_titles("Bob")
    shell.press_in_list("Bob", "Mark as read")
    entry = chat.wait_for_entry()
    assert (entry["payload"], entry["action"]) == (payload, "read")


def test_a_tag_replaces_and_withdraws_after_a_restart(daemon, chat, shell):
    push_and_see(chat, shell, "Ann", "Bob")
    daemon.restart()
    chat.wait_for_state("connected")
    chat.push("Ann again", tag="Ann")
    shell.wait_for_titles("Ann again", "Bob")
    chat.withdraw("Bob")
    shell.wait_for_titles("Ann again")


def test_an_idle_daemon_stays_for_as_long_as_one_is_unread(daemon, chat, shell):
    push_and_see(chat, shell, "Ann")
    chat.unsubscribe(TOPIC)
    daemon.stop()
    shell.wait_for_titles()
    daemon.start("--exit-when-idle=1")
    shell.wait_for_titles("Ann")
    with pytest.raises(subprocess.TimeoutExpired):
        daemon.process.wait(timeout=3)

    shell.dismiss("Ann")
    assert daemon.process.wait() == 0
    daemon.process = None
    daemon.start()


def test_a_flood_on_one_tag_ends_with_its_last_text(chat, shell):
    for step in range(1, 15):
        chat.push(f"step {step} of 14", tag="progress")
    shell.wait_for_titles("step 14 of 14")


def test_a_floods_summary_has_the_newest_title(chat, shell):
    names = ["Ann", "Bob", "Cem", "Dee", "Eve", "Fay", "Gus", "Hal"]
    chat.push_at_once(names)
    shell.wait_for_titles(*names[:5], "Hal")
    chat.withdraw("Hal")
    shell.wait_for_titles(*names[:5], "Gus")
    chat.withdraw("Fay")
    chat.withdraw("Gus")
    shell.wait_for_titles(*names[:5])


def test_the_icon_is_not_drawn_twice(chat, shell):
    chat.push("Bob", icon="ic_stat_notify")
    shell.wait_for_titles("Bob")
    assert shell.eval("[!!listed()[0].source.icon, !!listed()[0].gicon]") == [True, False]


def test_one_click_after_replacements_counts_once(chat, shell):
    for title in ("One", "Two", "Three"):
        payload = chat.push(title, tag="bob")
        shell.wait_for_titles(title)
    last = chat.push("Last")
    shell.wait_for_titles("Three", "Last")
    shell.see_all()
    for title in ("Three", "Last"):
        shell.close_list()
        shell.click_in_list(title)
        until(lambda title=title: title not in shell.titles)
    until(lambda: last in chat.payloads)
    assert chat.payloads == [payload, last]


def test_an_app_that_cannot_be_started_can_be_signed_out(desktop, broker, chat, shell):
    gone = App(desktop.connect(), "org.example.Gone")
    gone.sign_in(**broker.account("bob"))
    gone.subscribe()
    broker.push("users/bob", title="Sale")
    shell.wait_for_titles("Sale")
    shell.click_in_list("Sale")
    shell.wait_for_titles("Cannot start org.example.Gone")
    shell.close_list()
    shell.press_in_list("Cannot start org.example.Gone", "Sign Out")
    gone.wait_for_state("signed-out")


def test_unread_ones_outlive_the_shell_without_new_banners(chat, shell):
    payloads = push_and_see(chat, shell, "Ann", "Bob")
    shell.restart()
    shell.wait_for_titles("Ann", "Bob")
    chat.push("Cem")
    until(lambda: shell.banners)
    assert shell.banners == ["Cem"]
    shell.click_in_list("Ann")
    assert chat.wait_for_entry()["payload"] == payloads[0]


def test_doctor_warns_of_do_not_disturb(desktop, chat):
    key = ("org.gnome.desktop.notifications", "show-banners")
    assert "Do Not Disturb" not in desktop.run(paths.COMMAND, "doctor").stdout
    desktop.check("gsettings", "set", *key, "false")
    try:
        assert "Do Not Disturb" in desktop.run(paths.COMMAND, "doctor").stdout
    finally:
        desktop.check("gsettings", "reset", *key)


def test_doctor_sees_the_apps_switch(desktop, chat):
    path = "/org/gnome/desktop/notifications/application/org-example-chat/"
    key = (f"org.gnome.desktop.notifications.application:{path}", "enable")
    assert "off in the desktop" not in desktop.run(paths.COMMAND, "doctor").stdout
    desktop.check("gsettings", "set", *key, "false")
    try:
        assert "off in the desktop" in desktop.run(paths.COMMAND, "doctor").stdout
    finally:
        desktop.check("gsettings", "reset", *key)
