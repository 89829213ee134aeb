"""Plasma on the session's screen, read through AT-SPI and driven with pointer and keyboard."""

import contextlib
from pathlib import Path

from accessible import Accessibility
from chat import APP_ID
from session import at_rest

from support.notifications import NAME, PATH
from support.waiting import until

SHELL = ("org.kde.plasmashell", "/PlasmaShell", "org.kde.PlasmaShell")
EMPTY_SPOT = (300, 300)
ENVIRONMENT = {
    "XDG_CURRENT_DESKTOP": "KDE",
    "XDG_SESSION_TYPE": "x11",
    "XDG_MENU_PREFIX": "plasma-",
    "KDE_FULL_SESSION": "true",
    "KDE_SESSION_VERSION": "6",
}
SETTINGS = {
    "kdeglobals": "[KDE]\nAnimationDurationFactor=0\n",
    "kwinrc": "[Compositing]\nEnabled=false\n",
    "plasmarc": "[PlasmaToolTips]\nDelay=-1\n",
}
# In the default panel, the bell comes and goes with the notifications.
PANEL = f"""
panels().forEach(panel => panel.remove());
const panel = new Panel();
panel.location = "bottom";
panel.height = 44;
panel.floating = false;
const tasks = panel.addWidget("org.kde.plasma.icontasks");
tasks.currentConfigGroup = ["General"];
tasks.writeConfig("launchers", ["applications:{APP_ID}.desktop"]);
panel.addWidget("org.kde.plasma.notifications");
"""


class Plasma:
    def __init__(self, session):
        self.session = session
        session.env |= ENVIRONMENT
        for name, text in SETTINGS.items():
            (session.config_home / name).write_text(text)
        self._screen = Accessibility(session)
        [activities] = Path("/usr/lib").glob("*/libexec/kactivitymanagerd")
        session.launch_service("org.kde.ActivityManager", activities)
        session.launch_service("org.kde.KWin", "kwin_x11")
        session.launch_service(NAME, "plasmashell")
        until(lambda: self.find("push button", "Application Launcher"))
        session.bus.call(SHELL, "evaluateScript", "s", PANEL)

    def find(self, role=None, name=None):
        return [found for window in self._screen.windows() for found in window.all(role, name)]

    def click(self, role, name, button=1):
        places = at_rest(lambda: [widget.middle for widget in self.find(role, name)])
        self.session.click_at(*places[0], button)

    def press(self, label):
        """In the history, newer versions show their own word in place of our "Open"."""
        labels = [label, "View"] if label == "Open" else [label]
        shown = until(lambda: [name for name in labels if self.find("push button", name)])
        self.click("push button", shown[0])

    def toggle_do_not_disturb(self):
        self.click("push button", "Notifications", button=2)

    @property
    def is_inhibited(self):
        properties = (NAME, PATH, "org.freedesktop.DBus.Properties")
        return self.session.bus.call(properties, "Get", "ss", NAME, "Inhibited")

    @property
    def popups(self):
        return sorted(popup.name for popup in self.find("notification"))

    @property
    def badge(self):
        """The number on the app's launcher, or an empty string."""
        [launcher] = self.find("push button", "Chat")
        return "".join(label.name for label in launcher.all("label"))

    def wait_for_popup(self, title):
        until(lambda: title in self.popups, f"a popup with the title {title}")

    def let_popups_time_out(self):
        self.session.point_at(*EMPTY_SPOT)
        until(lambda: not self.popups)

    def begin_reply(self, placeholder):
        self.click("push button", "Reply")
        until(lambda: any(field.focused for field in self.find("text", placeholder)))

    @contextlib.contextmanager
    def history(self):
        """Opens it, and gives a function that returns its titles. It holds back popups."""
        self.click("push button", "Notifications")
        until(self._history_pages)
        yield lambda: sorted(
            entry.name
            for page in self._history_pages()
            for entry in page.all("filler")
            if entry.name
        )
        self._close_history()

    def popup_or_history(self, title):
        """From Plasma 6.4 on, a popup moves to the history when its poster leaves."""
        return contextlib.nullcontext() if title in self.popups else self.history()

    def wait_for_history(self, *titles):
        __tracebackhide__ = True
        with self.history() as listed:
            try:
                until(lambda: listed() == sorted(titles))
            except AssertionError:
                raise AssertionError(f"the history has {listed()}, not {sorted(titles)}") from None

    def reset(self):
        self._close_history()
        with self.history() as listed:
            if listed():
                self.click("push button", "Clear All Notifications")
                until(lambda: not listed())

    def _history_pages(self):
        return [window for window in self._screen.windows() if window.all(name="Do not disturb")]

    def _close_history(self):
        # A click on the bell would open it again, if it had just closed by itself.
        self.session.click_at(*EMPTY_SPOT)
        until(lambda: not self._history_pages())
