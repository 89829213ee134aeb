"""Notification servers that record what they are asked to show: a plain one, and three that have
the habits of GNOME Shell, Plasma and Cinnamon, each in its most demanding version."""

import collections
import itertools
import time
from typing import NamedTuple

from gi.repository import Gio, GLib

from .bus import BUS, on_callback_thread, vardict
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

EXPIRED, DISMISSED, CLOSED_BY_CALL = 1, 2, 3

READ = {"id": "read", "label": "Mark as read"}
REPLY = {"id": "reply", "label": "Reply", "reply": True, "placeholder": "Your answer"}


def set_actions(app, category, *buttons):
    app.call("SetActions", "saa{sv}", category, [vardict(button) for button in buttons])


def match(**lists):
    """The argument of SetVisible and WithdrawMatching; `message_ids` gives `message-ids`."""
    return {key.replace("_", "-"): GLib.Variant("as", value) for key, value in lists.items()}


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

    @property
    def buttons(self):
        """Label → key, for every action but the click."""
        pairs = zip(self.actions[::2], self.actions[1::2], strict=True)
        return {label: key for key, label in pairs if key != "default"}


class NotificationServer:
    """`shown` has every accepted Notify, `visible` those on screen by id, `closed` the ids of
    CloseNotification, and `calls` the name of every method called, whatever came of it.

    While `refusing`, Notify fails. Between `hang()` and `resume()`, nothing is answered.
    """

    information = ("recorder", "tests", "1", "1.2")
    default_capabilities = "actions body body-markup"

    def __init__(self, desktop, capabilities=None):
        given = self.default_capabilities.split() if capabilities is None else capabilities
        self.capabilities = list(given)
        self.refusing = False
        self.shown, self.closed, self.calls = [], [], []
        self.visible = {}
        self._posters = {}
        self._posts = collections.Counter()
        self._held = self._hang_at = None
        self._ids = itertools.count(1)
        self._bus = desktop.connect()
        self._bus.export(PATH, INTERFACE, self._receive)
        self._bus.own(NAME)

    def wait_for(self, count=1):
        """Returns `shown` once it has at least `count` entries."""
        until(lambda: len(self.shown) >= count, f"{count} notifications")
        return list(self.shown)

    def wait_for_visible(self, *summaries):
        """Returns what is on screen, once that has exactly these summaries in any order."""

        def current():
            visible = list(self.visible.values())
            return sorted(n.summary for n in visible) == sorted(summaries) and [visible]

        return until(current, f"{summaries} on screen")[0]

    def click(self, notification, token=None, action="default"):
        if token:
            self._emit("ActivationToken", "us", notification.id, token)
        self._emit("ActionInvoked", "us", notification.id, action)
        self._after_action(notification)

    def press(self, notification, label, token=None):
        self.click(notification, token, notification.buttons[label])

    def reply(self, notification, text):
        assert "inline-reply" in notification.actions
        self._emit("NotificationReplied", "us", notification.id, text)
        self._after_action(notification)

    def dismiss(self, notification):
        self._remove(notification.id, DISMISSED)

    def hang(self, at=None):
        """With `at`, from the next call of that method on."""
        self._held, self._hang_at = (None, at) if at else ([], None)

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

    def _is_for_poster_alone(self, signal):
        return signal == "NotificationReplied"

    def _emit(self, signal, signature, number, value):
        destination = self._posters[number] if self._is_for_poster_alone(signal) else None
        body = GLib.Variant(f"({signature})", (number, value))
        self._bus.gio.emit_signal(destination, PATH, NAME, signal, body)
        self._bus.gio.flush_sync()

    def _after_action(self, notification):
        if not notification.hints.get("resident"):
            self.dismiss(notification)

    def _remove(self, number, reason):
        if self.visible.pop(number, None):
            self._emit("NotificationClosed", "uu", number, reason)

    def _receive(self, method, arguments, invocation):
        if method == self._hang_at:
            self.hang()
        if self._held is None:
            self._answer(method, arguments, invocation)
        else:
            self._held.append((method, arguments, invocation))
        self.calls.append(method)

    def _answer(self, method, arguments, invocation):
        if method == "GetCapabilities":
            invocation.return_value(GLib.Variant("(as)", [self.capabilities]))
        elif method == "GetServerInformation":
            invocation.return_value(GLib.Variant("(ssss)", self.information))
        elif method == "CloseNotification":
            self._remove(arguments[0], CLOSED_BY_CALL)
            self.closed.append(arguments[0])
            invocation.return_value(None)
        elif self.refusing:
            invocation.return_dbus_error("org.freedesktop.DBus.Error.Failed", "Not now")
        else:
            self._notify(Notification(arguments[1], *arguments), invocation)

    def _notify(self, asked, invocation):
        if asked.id not in self.visible:
            asked = asked._replace(id=next(self._ids))
        self._posters[asked.id] = invocation.get_sender()
        self._posts[asked.id] += 1
        self._show(asked)
        self.shown.append(asked)
        invocation.return_value(GLib.Variant("(u)", [asked.id]))

    def _show(self, notification):
        self.visible[notification.id] = notification


class _Shell(NotificationServer):
    """`visible` is the shell's list or history, and `popups` has the summary of each popup."""

    def __init__(self, desktop):
        self.popups = []
        self._applications = desktop.data_home / "applications"
        super().__init__(desktop)
        subscription = (BUS[0], BUS[2], "NameOwnerChanged", None, None, Gio.DBusSignalFlags.NONE)
        on_callback_thread(self._bus.gio.signal_subscribe, *subscription, self._on_owner_changed)
        self._bus.call(BUS, "GetId")

    def _on_owner_changed(self, *signal):
        name, _, owner = signal[-1].unpack()
        for shown in list(self.visible.values()):
            if self._posters[shown.id] == name and not owner:
                self._poster_left(shown)

    def _poster_left(self, notification):
        raise NotImplementedError


class GnomeLikeServer(_Shell):
    """As in GNOME 46 to 48.4, an action is reported once for each time that its id was posted."""

    information = ("gnome-shell", "GNOME", "48.4", "1.2")
    default_capabilities = "actions body body-markup icon-static persistence sound"

    def __init__(self, desktop):
        self._shell = desktop.connect()
        self._shell.own("org.gnome.Shell")
        super().__init__(desktop)

    def stop(self):
        self._shell.call(BUS, "ReleaseName", "s", "org.gnome.Shell")
        super().stop()

    def restart_shell(self):
        """The program that owns the server's name stays."""
        self.visible.clear()
        self._ids = itertools.count(1)
        self._shell.call(BUS, "ReleaseName", "s", "org.gnome.Shell")
        self._shell.own("org.gnome.Shell")

    def _after_action(self, notification):
        for _ in range(1, self._posts[notification.id]):
            self._emit("ActionInvoked", "us", notification.id, self._last_action)
        super()._after_action(notification)

    def click(self, notification, token=None, action="default"):
        self._last_action = action
        super().click(notification, token, action)

    def _poster_left(self, notification):
        if (self._applications / f"{notification.hints['desktop-entry']}.desktop").exists():
            del self.visible[notification.id]

    def _is_for_poster_alone(self, signal):
        return True

    def _show(self, notification):
        if notification.hints["urgency"] > 0:
            self.popups.append(notification.summary)
        super()._show(notification)


class PlasmaLikeServer(_Shell):
    """As from Plasma 6.4 on, the end of a popup is not reported, and actions go with the poster."""

    information = ("Plasma", "KDE", "6.4.0", "1.2")
    default_capabilities = "actions body body-markup icon-static inline-reply persistence"

    def __init__(self, desktop):
        self._last = (None, 0)
        super().__init__(desktop)

    def let_three_minutes_pass(self):
        """For notifications that had no popup of their own, as during Do Not Disturb."""
        for shown in list(self.visible.values()):
            if shown.timeout != 0:
                self._poster_left(shown)

    def _poster_left(self, notification):
        self.visible[notification.id] = notification._replace(actions=[])
        self._emit("NotificationClosed", "uu", notification.id, EXPIRED)

    def _notify(self, asked, invocation):
        text = (asked.app_name, asked.summary, asked.body, asked.actions)
        if text == self._last[0] and time.monotonic() - self._last[1] < 1:
            invocation.return_dbus_error(f"{NAME}.Error.ExcessNotificationGeneration", "Too many")
        else:
            self._last = (text, time.monotonic())
            super()._notify(asked, invocation)

    def _show(self, notification):
        if notification.id not in self.visible:
            self.popups.append(notification.summary)
        super()._show(notification)


class CinnamonLikeServer(NotificationServer):
    """A click ends all of the poster's notifications that are not resident."""

    information = ("cinnamon", "Linux Mint", "6.6", "1.2")

    def _after_action(self, notification):
        for shown in list(self.visible.values()):
            super()._after_action(shown)
