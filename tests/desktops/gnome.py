"""GNOME Shell on the session's screen. Eval reads what it shows; the pointer does the rest."""

import json
import subprocess

from session import HEIGHT, WIDTH, at_rest

from support.waiting import until

SHELL = ("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell")
# As a Wayland compositor, the shell runs in a window that fills the screen. From GNOME 49 on it
# can do neither that nor X11, and runs without a screen.
FLAGS = {
    "x11": ["--x11"],
    "wayland": ["--wayland", "--nested", "--no-x11"],
    "headless": ["--headless", "--no-x11", f"--virtual-monitor={WIDTH}x{HEIGHT}"],
}
VERSION = int(subprocess.check_output(["gnome-shell", "--version"]).split()[-1].split(b".")[0])
DISPLAY_SERVERS = ["x11", "wayland"] if VERSION < 49 else ["headless"]
SETTINGS = [
    ("org.gnome.shell", "welcome-dialog-last-shown-version", "'999'"),
    ("org.gnome.desktop.interface", "enable-animations", "false"),
    ("org.gnome.desktop.session", "idle-delay", "0"),
    ("org.gnome.desktop.search-providers", "disable-external", "true"),
]

HELPERS = """
globalThis.banners = [];
const show = Main.messageTray._showNotification;
Main.messageTray._showNotification = function () {
    show.call(this);
    banners.push(this._notification.title);
};
globalThis.listed = () => Main.messageTray.getSources().flatMap(source => source.notifications);
globalThis.visible = actor => actor.mapped ? [actor, ...actor.get_children().flatMap(visible)] : [];
globalThis.boxOf = actor => actor && [...actor.get_transformed_position(),
                                      ...actor.get_transformed_size()];
globalThis.withText = (text, root) => visible(root).find(actor => actor.text === text);
true
"""
VIRTUAL_POINTER = """
globalThis.pointer = global.stage.context.get_backend().get_default_seat().create_virtual_device(0);
true
"""
BANNER = "Main.messageTray"
LIST = "Main.panel.statusArea.dateMenu.menu"


class Gnome:
    def __init__(self, session, display_server):
        self.session = session
        session.env |= {
            "XDG_CURRENT_DESKTOP": "GNOME",
            "XDG_SESSION_TYPE": "x11" if display_server == "x11" else "wayland",
            "MUTTER_DEBUG_DUMMY_MODE_SPECS": f"{WIDTH}x{HEIGHT}",
        }
        session.allow_services("ca.desrt.dconf", "org.gnome.Shell.Notifications")
        for setting in SETTINGS:
            session.check("gsettings", "set", *setting)
        self._flags = FLAGS[display_server]
        self._is_headless = display_server == "headless"
        self._start()

    def _start(self):
        session = self.session
        shell = session.launch_service(SHELL[0], "gnome-shell", *self._flags, "--unsafe-mode")
        self._process = shell
        shell.wait_for_log("GNOME Shell started")
        shell.wait_until(
            lambda: session.bus.has_owner("org.freedesktop.Notifications"), "it served"
        )
        self.eval("Main.overview.hide();" + HELPERS)
        until(lambda: self.eval("!Main.overview.visible"))
        if self._is_headless:
            self.eval(VIRTUAL_POINTER)
            until(lambda: self.point_at(5, 500) or self.eval("global.get_pointer()[1] === 500"))

    def restart(self):
        """As after a crash: the shell's notification service stays on the bus."""
        self._process.kill()
        until(lambda: not self.session.bus.has_owner(SHELL[0]))
        self._start()

    def eval(self, script):
        __tracebackhide__ = True
        succeeded, result = self.session.bus.call(SHELL, "Eval", "s", script)
        assert succeeded, result
        return json.loads(result or "null")

    @property
    def titles(self):
        """Of the notifications in the list, sorted."""
        return sorted(self.eval("listed().map(notification => notification.title)"))

    @property
    def banners(self):
        """The titles of all banners so far."""
        return self.eval("banners")

    def wait_for_titles(self, *titles):
        __tracebackhide__ = True
        try:
            until(lambda: self.titles == sorted(titles))
        except AssertionError:
            raise AssertionError(f"the list has {self.titles}, not {sorted(titles)}") from None

    def middle_of(self, actor):
        x, y, width, height = at_rest(lambda: self.eval(f"boxOf({actor})"))
        return x + width / 2, y + height / 2

    def point_at(self, x, y):
        if self._is_headless:
            self.eval(f"pointer.notify_absolute_motion(0, {x}, {y})")
        else:
            self.session.point_at(x, y)

    def click(self, actor):
        if self._is_headless:
            self.point_at(*self.middle_of(actor))
            self.eval("pointer.notify_button(0, 1, 1); pointer.notify_button(0, 1, 0)")
        else:
            self.session.click_at(*self.middle_of(actor))

    def open_list(self):
        self.click("Main.panel.statusArea.dateMenu")
        until(lambda: self.eval(f"{LIST}.isOpen"))

    def close_list(self):
        self.eval(f"{LIST}.close()")

    def see_all(self):
        """Opens and closes the list, which ends the banners that are shown or queued."""
        self.open_list()
        self.close_list()
        until(lambda: self.eval(f"!{BANNER}._banner && !{BANNER}._notificationQueue.length"))

    def _find_in_list(self, title):
        """An app's notifications lie in a stack, which the first click spreads out."""
        self.open_list()
        group = f"visible({LIST}.actor).find(actor => actor._notificationToMessage)"
        if len(self.titles) > 1:
            self.click(group)
            until(lambda: self.eval(f"{group}.expanded"))
        return f"visible({LIST}.actor).find(a => a.notification?.title === {json.dumps(title)})"

    def click_in_list(self, title):
        self.click(self._find_in_list(title) + "?.titleLabel")

    def press_in_list(self, title, label):
        self.click(self._find_in_list(title) + "?._header.expandButton")
        self.click(f"withText({json.dumps(label)}, {LIST}.actor)")

    def dismiss(self, title):
        self.click(self._find_in_list(title) + "?._header.closeButton")
        until(lambda: title not in self.titles)
        self.close_list()

    def expand_banner(self, title):
        """A banner shows its buttons, and stays, while the pointer is on it."""
        x, y = self.middle_of(f"withText({json.dumps(title)}, {BANNER})")
        self.point_at(x + 1, y)
        self.point_at(x, y)
        until(lambda: self.eval(f"{BANNER}._banner.expanded"))

    def press_on_banner(self, title, label):
        self.expand_banner(title)
        self.click(f"withText({json.dumps(label)}, {BANNER})")

    def reset(self):
        self.point_at(5, 500)
        self.eval(f"{LIST}.close(); listed().forEach(notification => notification.destroy())")
        until(lambda: self.eval(f"!{BANNER}._banner"))
        self.eval("banners.length = 0")
