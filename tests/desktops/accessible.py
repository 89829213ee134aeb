"""Reads what programs have on screen, through AT-SPI."""

import contextlib
from typing import NamedTuple

from support.bus import BusError, Connection

LAUNCHER = ("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus")
ROOT = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
ACCESSIBLE = "org.a11y.atspi.Accessible"
SHOWING, FOCUSED = 1 << 25, 1 << 12


class Widget(NamedTuple):
    role: str
    name: str
    description: str
    box: tuple
    focused: bool
    children: list

    @property
    def middle(self):
        x, y, width, height = self.box
        return x + width / 2, y + height / 2

    def all(self, role=None, name=None):
        """This widget and those inside it that fit."""
        fits = role in (None, self.role) and name in (None, self.name)
        return [self] * fits + [found for c in self.children for found in c.all(role, name)]


class Accessibility:
    """Programs that the session starts after this can be read."""

    def __init__(self, session):
        launcher = ["/usr/libexec/at-spi-bus-launcher", "--launch-immediately"]
        session.launch_service(LAUNCHER[0], *launcher)
        address = session.bus.call(LAUNCHER, "GetAddress")
        session.env |= {"AT_SPI_BUS_ADDRESS": address, "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1"}
        self._bus = session.enter_context(contextlib.closing(Connection(address)))

    def windows(self):
        """All that are shown. A widget that goes while it is read starts the reading again."""
        for _ in range(20):
            with contextlib.suppress(BusError):
                return [window for app in self._children(ROOT) for window in self._read_all(app)]
        raise AssertionError("the accessibility bus gives nothing but errors")

    def _children(self, node):
        return self._bus.call((*node, ACCESSIBLE), "GetChildren")

    def _read_all(self, parent):
        return [widget for node in self._children(parent) if (widget := self._read(node))]

    def _read(self, node):
        state = self._bus.call((*node, ACCESSIBLE), "GetState")[0]
        if not state & SHOWING:
            return None
        properties = (*node, "org.freedesktop.DBus.Properties")
        return Widget(
            self._bus.call((*node, ACCESSIBLE), "GetRoleName"),
            self._bus.call(properties, "Get", "ss", ACCESSIBLE, "Name"),
            self._bus.call(properties, "Get", "ss", ACCESSIBLE, "Description"),
            self._bus.call((*node, "org.a11y.atspi.Component"), "GetExtents", "u", 0),
            bool(state & FOCUSED),
            self._read_all(node),
        )
