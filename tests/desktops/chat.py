"""An installed chat app that is closed until a notification starts it."""

import json
from pathlib import Path

from support.app import App
from support.bus import vardict
from support.shop import install_app
from support.waiting import until

APP_ID = "org.example.Chat"
TOPIC = "users/alice"
BUTTONS = [
    {"id": "reply", "label": "Reply", "reply": True, "placeholder": "Answer"},
    {"id": "read", "label": "Mark as read"},
]
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" width="64" height="64">
<path fill="#3584e4"
  d="M4 2h8a3 3 0 0 1 3 3v4a3 3 0 0 1-3 3H8l-4 3v-3a3 3 0 0 1-3-3V5a3 3 0 0 1 3-3"/>
</svg>"""


def install_chat(session):
    """Comes before the shell's start, so that the shell knows the app from the first."""
    program = Path(__file__).with_name("chat-app")
    icon = session.folder("home/.local/share/icons/hicolor/scalable/apps") / f"{APP_ID}.svg"
    icon.write_text(ICON)
    install_app(session, "Chat", Name="Chat", Icon=APP_ID, DBusActivatable="true")
    session.add_service(APP_ID, program, APP_ID, session.root / "chat-events")


class Chat(App):
    """The app, signed in and closed. Its messages give notifications and no inbox entries."""

    def __init__(self, session, broker):
        super().__init__(session.connect(), APP_ID)
        self._broker = broker
        self._events = session.root / "chat-events"
        self._events.write_text("")
        self.sign_in(**broker.account("alice"))
        self.subscribe(inbox=False, opened=True)

    def push(self, title, **notification):
        return self._broker.push(TOPIC, title=title, **notification)

    def push_at_once(self, titles):
        """Each is tagged with its title."""
        envelopes = ({"notification": {"title": title, "tag": title}} for title in titles)
        self._broker.publish(TOPIC, *map(json.dumps, envelopes))

    def set_buttons(self):
        self.call("SetActions", "saa{sv}", "message", [vardict(button) for button in BUTTONS])

    @property
    def is_running(self):
        return self.bus.has_owner(APP_ID)

    @property
    def events(self):
        return [json.loads(line) for line in self._events.read_text().split("\n")[:-1]]

    @property
    def payloads(self):
        return [event["payload"] for event in self.events if "payload" in event]

    def wait_for_entry(self):
        """Returns the first inbox entry that the started app has got."""
        return until(lambda: [event for event in self.events if "payload" in event])[0]

    def wait_until_presented(self):
        until(lambda: {"presented": True} in self.events)

    def close(self):
        if self.is_running:
            target = (APP_ID, "/org/example/Chat", "org.freedesktop.Application")
            self.bus.begin(target, "ActivateAction", "sava{sv}", "quit", [], {})
            until(lambda: not self.is_running)
