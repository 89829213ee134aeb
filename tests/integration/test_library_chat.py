"""The chat example on a virtual screen, against the real daemon and the local broker.

With PUSH_RELAY_PICTURE=FILE, the first test keeps a picture of the window.
"""

import importlib.util
import os
import re
import subprocess
import time

import pytest

from support import paths
from support.notifications import NotificationServer
from support.waiting import until

APP = "org.pushrelay.ExampleChat"
FOLDER = paths.SOURCE / "client-lib/examples/chat"
PROGRAM = paths.BUILD / "client-lib/examples/chat/example-chat"
# GTK keeps memory until the exit, and is the sanitizer's only finding here.
GTK = {"GSK_RENDERER": "cairo", "GTK_A11Y": "none", "ASAN_OPTIONS": "detect_leaks=0"}

spec = importlib.util.spec_from_file_location("chat_server", FOLDER / "server.py")
server = importlib.util.module_from_spec(spec)
spec.loader.exec_module(server)


@pytest.fixture
def screen(desktop):
    """The environment of a program that has a display."""
    options = ["-displayfd", "1", "-screen", "0", "640x420x24", "-nolisten", "tcp", "-noreset"]
    xvfb = desktop.spawn("Xvfb", *options, stderr=subprocess.DEVNULL)
    return GTK | {"DISPLAY": ":" + xvfb.wait_for_log(r"(\d+)\n")[1]}


def find_window(desktop, screen, room):
    search = ["xdotool", "search", "--onlyvisible", "--name", f"^Chat: {room}$"]
    return until(lambda: desktop.run(*search, env=screen).stdout, f"the room {room}").strip()


class Stage:
    """The example, installed, with its server."""

    def __init__(self, desktop, screen, daemon, broker):
        self.desktop, self.screen, self.app = desktop, screen, daemon.app(APP)
        self.notifications = NotificationServer(desktop, ["actions", "body", "inline-reply"])
        broker.add_topics(server.ROOMS)
        self.chat = server.Chat(broker.details)
        self.socket = desktop.root / "chat"
        self.serve()
        variables = screen | {"CHAT_SOCKET": self.socket}
        self.command = ["/usr/bin/env", *(f"{k}={v}" for k, v in variables.items()), PROGRAM]
        desktop.add_service(APP, *self.command, "--gapplication-service")

    def serve(self):
        self.server = self.desktop.enter_context(server.serve(self.chat, self.socket))
        self.desktop.callback(self.server.shutdown)

    def open(self):
        self.desktop.spawn(*self.command)
        find_window(self.desktop, self.screen, "general")
        until(
            lambda: (
                [each["state"] for each in self.app.status().get("subscriptions", {}).values()]
                == ["active"] * 3
            )
        )

    def close(self):
        target = (APP, "/" + APP.replace(".", "/"), "org.freedesktop.Application")
        self.desktop.bus.begin(target, "ActivateAction", "sava{sv}", "quit", [], {})
        until(lambda: not self.desktop.bus.has_owner(APP))

    def xdotool(self, *arguments):
        self.desktop.run("xdotool", *arguments, env=self.screen).check_returncode()

    def say(self, room, text):
        """Returns the notification."""
        self.chat.say(room, "Ada", text)
        return until(lambda: next((n for n in self.notifications.shown if n.body == text), None))

    def posts(self):
        return [(e["room"], e["text"]) for e in self.chat.events if e.get("from") == server.USER]

    def wait_for_badge(self, count):
        until(lambda: self.app.status()["badge"] == count, f"a badge of {count}")


@pytest.fixture
def stage(desktop, screen, daemon, broker):
    stage = Stage(desktop, screen, daemon, broker)
    stage.open()
    return stage


def test_ids_begin_with_the_time():
    before = int(time.time())
    made = server.unique_id()
    assert re.fullmatch("[0-9a-f]{20}", made)
    assert before <= int(made[:8], 16) <= time.time()


def test_a_click_opens_its_room_which_is_then_silent(desktop, screen, stage):
    stage.close()
    stage.say("lunch", "Noodles at noon?")
    design = stage.say("design", "The <b>new</b> icons & the logo are ready.")
    stage.wait_for_badge(2)

    stage.notifications.click(design)
    stage.xdotool("windowfocus", "--sync", find_window(desktop, screen, "design"))
    until(lambda: stage.chat.unread == {"general": 0, "design": 0, "lunch": 1})
    stage.xdotool("type", "They look good!")
    stage.xdotool("key", "Return")
    until(lambda: stage.posts() == [("design", "They look good!")])

    stage.chat.say("design", "Grace", "Thank you. Shall we ship them today?")
    stage.say("general", "Good morning!")
    until(lambda: stage.chat.unread == {"general": 1, "design": 0, "lunch": 1})
    stage.wait_for_badge(2)
    assert [n.summary for n in stage.notifications.shown] == [
        f"Ada in {room}" for room in ("lunch", "design", "general")
    ]
    if picture := os.environ.get("PUSH_RELAY_PICTURE"):
        desktop.run("import", "-window", "root", picture, env=screen)


def test_reply_and_mark_as_read_while_it_is_closed(desktop, screen, stage):
    stage.close()
    lunch, design = stage.say("lunch", "Noodles?"), stage.say("design", "Blue?")
    stage.wait_for_badge(2)

    stage.notifications.reply(lunch, "Yes & <soon>, 100% 🍜")
    until(lambda: stage.posts() == [("lunch", "Yes & <soon>, 100% 🍜")])
    stage.wait_for_badge(1)
    stage.notifications.press(design, "Mark as read")
    stage.wait_for_badge(0)

    until(lambda: stage.app.inbox() == [])
    assert not desktop.run(
        "xdotool", "search", "--onlyvisible", "--name", "^Chat", env=screen
    ).stdout
    until(lambda: not desktop.bus.has_owner(APP), "it exited by itself")


def test_reading_on_another_device_closes_the_notification(stage):
    stage.close()
    stage.say("lunch", "Noodles?")
    stage.chat.mark_read("lunch")
    until(lambda: not stage.notifications.visible)
    stage.wait_for_badge(0)


def test_closing_the_window_ends_the_app_but_not_its_notifications(desktop, screen, stage):
    stage.xdotool("windowfocus", "--sync", find_window(desktop, screen, "general"))
    stage.xdotool("mousemove", "613", "27", "click", "1")
    until(lambda: not desktop.bus.has_owner(APP))
    assert stage.say("general", "Still there?").summary == "Ada in general"


def test_it_fetches_again_after_missing_messages(stage, daemon, monkeypatch):
    fetched, get_state = [], stage.chat.state
    monkeypatch.setattr(
        stage.chat, "state", lambda: fetched.append(len(stage.chat.events)) or get_state()
    )
    daemon.stop()
    for number in range(8):
        stage.chat.say("lunch", "Ada", str(number))
    daemon.start()
    until(lambda: fetched == [8])


def test_one_command_runs_it_and_leaves_nothing_behind(desktop, screen, notifications):
    run = desktop.spawn(FOLDER / "run", "--built", paths.BUILD, env=screen)
    find_window(desktop, screen, "general")
    until(lambda: desktop.run(paths.COMMAND, "status", "--app", APP).returncode == 0)
    run.terminate()
    assert run.wait() == 0, run.log
    until(
        lambda: not desktop.bus.has_owner(APP) and not desktop.bus.has_owner("org.pushrelay.Relay1")
    )
    assert [
        path for path in desktop.home.rglob("*") if APP in path.name or path.name == "push-relay"
    ] == []
    assert list((desktop.root / "tmp").iterdir()) == []
