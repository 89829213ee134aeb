"""Uses a window as a blind person does: reads it through AT-SPI, and works it with the keyboard.

It speaks AT-SPI's D-Bus interfaces itself, since libatspi keeps to one bus for a whole process.
"""

import contextlib
import subprocess
from typing import NamedTuple

from .bus import BusError
from .waiting import until

ACCESSIBLE = "org.a11y.atspi.Accessible"
PROPERTIES = "org.freedesktop.DBus.Properties"
REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
WINDOW_COORDINATES = 1
# Bits of AtspiStateType.
STATES = {"checked": 4, "focusable": 11, "focused": 12, "sensitive": 24}
LAYOUT = {"group", "generic", "widget", "scroll bar"}
LEAVES = {"label", "image", "switch", "checkbox", "menu item", "scroll bar"}


class Node(NamedTuple):
    address: tuple
    role: str
    name: str
    description: str
    states: set
    children: list

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, role, name):
        return next((n for n in self.walk() if (n.role, n.name) == (role, name)), None)

    @property
    def texts(self):
        return [node.name for node in self.walk() if node.role == "label" and node.name]


class ScreenReader:
    """A virtual screen. Programs that are started with `env` show on it, and can be read."""

    def __init__(self, desktop):
        self.desktop = desktop
        self._roles = {}
        options = ["-displayfd", "1", "-screen", "0", "800x1000x24", "-nolisten", "tcp", "-noreset"]
        xvfb = desktop.spawn("Xvfb", *options, stderr=subprocess.DEVNULL)
        self.env = {
            "DISPLAY": ":" + xvfb.wait_for_log(r"(\d+)\n")[1],
            "AT_SPI_BUS_ADDRESS": desktop.address,
            "GSK_RENDERER": "cairo",
            "GDK_DEBUG": "gl-disable",
        }
        self.gtk_settings = desktop.folder("home/.config/gtk-4.0") / "settings.ini"
        self.gtk_settings.write_text("[Settings]\ngtk-enable-animations=false\n")
        registry = desktop.spawn("/usr/libexec/at-spi2-registryd", env=self.env)
        registry.wait_until(lambda: desktop.bus.has_owner(REGISTRY[0]), "it took its name")

    def _read(self, address):
        """Asks for as little as will do, since tests read the whole window again and again."""
        bus, target = self.desktop.bus, (*address, ACCESSIBLE)
        if address not in self._roles:
            self._roles[address] = bus.call(target, "GetRoleName")
        role, name, description, bits = self._roles[address], "", "", 0

        def get(key):
            return bus.call((*address, PROPERTIES), "Get", "ss", ACCESSIBLE, key)

        if role not in LAYOUT:
            name = get("Name")
        if role not in LAYOUT | {"label"}:
            description, bits = get("Description"), bus.call(target, "GetState")[0]
        states = {state for state, bit in STATES.items() if bits >> bit & 1}
        children = [] if role in LEAVES else bus.call(target, "GetChildren")
        return Node(address, role, name, description, states, [self._read(c) for c in children])

    def wait_for(self, condition, what):
        """Returns the first true value of `condition(window)`, for the newest window."""
        __tracebackhide__ = True
        seen = []

        def check():
            # A widget may go while it is being read.
            with contextlib.suppress(BusError):
                for app in self.desktop.bus.call((*REGISTRY, ACCESSIBLE), "GetChildren"):
                    for window in self.desktop.bus.call((*app, ACCESSIBLE), "GetChildren")[-1:]:
                        seen[:] = [self._read(window)]
                        return condition(seen[0])
            return None

        try:
            return until(check, what)
        except AssertionError as error:
            nodes = [node[1:5] for window in seen for node in window.walk() if node.name]
            raise AssertionError("\n".join(map(str, [error, *nodes]))) from None

    def read(self):
        return self.wait_for(lambda window: window, "a window")

    def measure_width(self):
        target = (*self.read().children[0].address, "org.a11y.atspi.Component")
        return self.desktop.bus.call(target, "GetExtents", "u", WINDOW_COORDINATES)[2]

    def find(self, role, name):
        return self.wait_for(lambda window: window.find(role, name), f"the {role} {name!r}")

    def wait_for_text(self, *texts):
        self.wait_for(lambda window: set(texts) <= set(window.texts), f"the texts {texts}")

    def click(self, name, role="button"):
        """Does the widget's default action, as a screen reader's own commands do."""
        target = (*self.find(role, name).address, "org.a11y.atspi.Action")
        assert self.desktop.bus.call(target, "DoAction", "i", 0)

    def focused(self, after=None):
        """The node that has the focus, once that is not the node `after`."""

        def find(window):
            nodes = (node for node in window.walk() if "focused" in node.states)
            return next((n for n in nodes if not after or n.address != after.address), None)

        return self.wait_for(find, "the focus")

    def xdotool(self, *arguments):
        return self.desktop.run("xdotool", *arguments, env=self.env).stdout.strip()

    def focus_window(self, title):
        """Does a window manager's job, and returns the window's id."""
        search = ["search", "--onlyvisible", "--name", f"^{title}$"]
        window = until(lambda: self.xdotool(*search), f"the window {title}").split()[-1]
        self.xdotool("windowfocus", "--sync", window)
        return window

    def press(self, *keys):
        self.xdotool("key", *keys)

    def tab_to(self, role, name):
        self.find(role, name)
        node, passed = self.focused(), set()
        while (node.role, node.name) != (role, name):
            assert node.address not in passed, f"Tab never reaches the {role} {name!r}"
            passed.add(node.address)
            self.press("Tab")
            node = self.focused(after=node)
