"""Notifications on Cinnamon. Eval reads what it shows; the pointer does the rest."""

import json

import pytest
from chat import install_chat
from session import Session, at_rest

from support.app import App
from support.waiting import until

SHELL = ("org.Cinnamon", "/org/Cinnamon", "org.Cinnamon")
ALL = "Main.notificationDaemon._sources.flatMap(source => source.notifications)"
POPUP = "Main.messageTray._notification"


class Cinnamon:
    def __init__(self, session):
        self.session = session
        session.env |= {"XDG_CURRENT_DESKTOP": "X-Cinnamon", "XDG_SESSION_TYPE": "x11"}
        session.allow_services("ca.desrt.dconf")
        session.check("gsettings", "set", "org.cinnamon", "startup-animation", "false")
        shell = session.launch_service("org.freedesktop.Notifications", "cinnamon", "--x11")
        shell.wait_for_log("Cinnamon took")

    def eval(self, script):
        __tracebackhide__ = True
        succeeded, result = self.session.bus.call(SHELL, "Eval", "s", script)
        assert succeeded, result
        return json.loads(result or "null")

    def wait_for_titles(self, *titles):
        until(lambda: sorted(self.eval(f"{ALL}.map(one => one.title)")) == sorted(titles), titles)

    def click_popup(self, title):
        label = f"{POPUP}._titleLabel"
        box = f"[...{label}.get_transformed_position(), ...{label}.get_transformed_size()]"
        script = f"{POPUP}?.title === {json.dumps(title)} && {box}"
        x, y, width, height = at_rest(lambda: self.eval(script))
        self.session.point_at(x + width / 2, y + height / 2)
        until(lambda: self.eval(f"{POPUP}.actor.hover"))
        # The shell misses a release that comes at once.
        self.session.check("xdotool", "mousedown", 1)
        until(lambda: self.eval(f"{POPUP}.actor.pressed"))
        self.session.check("xdotool", "mouseup", 1)

    def reset(self):
        self.session.point_at(5, 500)
        self.eval(f"{ALL}.forEach(notification => notification.destroy())")


@pytest.fixture(scope="module")
def desktop():
    with Session("cinnamon") as session:
        install_chat(session)
        yield session


@pytest.fixture(scope="module")
def shell(desktop):
    return Cinnamon(desktop)


def test_a_click_starts_the_app_and_leaves_another_apps_notification(desktop, broker, chat, shell):
    mail = App(desktop.connect(), "org.example.Mail")
    mail.sign_in(**broker.account("bob"))
    mail.subscribe()
    broker.push("users/bob", title="Letter")
    shell.wait_for_titles("Letter")
    # A critical popup does not time out, however slow the machine is.
    payload = chat.push("Bob", body="Hello", critical=True)
    shell.click_popup("Bob")
    assert chat.wait_for_entry()["payload"] == payload
    chat.wait_until_presented()
    shell.wait_for_titles("Letter")
    mail.sign_out()
    shell.wait_for_titles()


def test_a_tag_replaces_and_withdraws(chat, shell):
    chat.push("Ann", tag="ann")
    chat.push("Bob", tag="bob")
    shell.wait_for_titles("Ann", "Bob")
    chat.push("Ann again", tag="ann")
    chat.withdraw("bob")
    shell.wait_for_titles("Ann again")
