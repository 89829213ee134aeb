"""A notification server that records what it is asked to show."""

import itertools
from typing import NamedTuple

from gi.repository import GLib

from .bus import BUS, on_callback_thread
from .waiting import until

NAME = "org.freedesktop.Notifications"
PATH = "/org/freedesktop/Notifications"


def _method(name, takes=(), gives=()):
    arguments = [f'<arg type="{t}" direction="in"/>' for t in takes]
    arguments += [f'<arg type="{t}" direction="out"/>' for t in gives]
    return f'<method name="{name}">{"".join(arguments)}</method>'


INTERFACE = f"""<interface name="{NAME}">
  {_method("Notify", ["s", "u", "s", "s", "s", "as", "a{sv}", "i"], ["u"])}
  {_method("CloseNotification", ["u"])}
  {_method("GetCapabilities", gives=["as"])}
  {_method("GetServerInformation", gives=["s", "s", "s", "s"])}
</interface>"""

DISMISSED, CLOSED_BY_CALL = 2, 3


class Notification(NamedTuple):
    id: int
    app_name: str
    replaces: int
    icon: str
    summary: str
    body: str
    actions: list
    hints: dict
    timeout: int


class NotificationServer:
    """`shown` has every accepted Notify, `visible` those on screen by id, `closed` the ids of
    CloseNotification, and `calls` the name of every method called, whatever came of it.

    While `refusing`, Notify fails. Between `hang()` and `resume()`, nothing is answered.
    """

    def __init__(self, desktop, capabilities=("actions", "body", "body-markup")):
        self.capabilities = list(capabilities)
        self.refusing = False
        self.shown, self.closed, self.calls = [], [], []
        self.visible = {}
        self._held = None
        self._ids = itertools.count(1)
        self._bus = desktop.connect()
        self._bus.export(PATH, INTERFACE, self._receive)
        self._bus.own(NAME)

    def wait_for(self, count=1):
        """Returns `shown` once it has at least `count` entries."""
        until(lambda: len(self.shown) >= count, f"{count} notifications")
        return list(self.shown)

    def click(self, notification, token=None, action="default"):
        if token:
            self._bus.emit(PATH, NAME, "ActivationToken", "us", notification.id, token)
        self._bus.emit(PATH, NAME, "ActionInvoked", "us", notification.id, action)
        self.dismiss(notification)

    def dismiss(self, notification):
        self._remove(notification.id, DISMISSED)

    def hang(self):
        self._held = []

    def resume(self):
        def answer_all():
            held, self._held = self._held, None
            for call in held:
                self._answer(*call)

        on_callback_thread(answer_all)

    def stop(self):
        """Leaves the bus. A new NotificationServer stands for a restarted one."""
        self._bus.call(BUS, "ReleaseName", "s", NAME)
        self._bus.close()

    def _remove(self, number, reason):
        if self.visible.pop(number, None):
            self._bus.emit(PATH, NAME, "NotificationClosed", "uu", number, reason)

    def _receive(self, method, arguments, invocation):
        if self._held is None:
            self._answer(method, arguments, invocation)
        else:
            self._held.append((method, arguments, invocation))
        self.calls.append(method)

    def _answer(self, method, arguments, invocation):
        if method == "GetCapabilities":
            invocation.return_value(GLib.Variant("(as)", [self.capabilities]))
        elif method == "GetServerInformation":
            invocation.return_value(GLib.Variant("(ssss)", ["recorder", "tests", "1", "1.2"]))
        elif method == "CloseNotification":
            self._remove(arguments[0], CLOSED_BY_CALL)
            self.closed.append(arguments[0])
            invocation.return_value(None)
        elif self.refusing:
            invocation.return_dbus_error("org.freedesktop.DBus.Error.Failed", "Not now")
        else:
            replaces = arguments[1]
            number = replaces if replaces in self.visible else next(self._ids)
            self.visible[number] = Notification(number, *arguments)
            self.shown.append(self.visible[number])
            invocation.return_value(GLib.Variant("(u)", [number]))
