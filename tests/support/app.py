"""A thin client of the daemon's D-Bus API, acting as one app."""

import contextlib
import json
from typing import NamedTuple

import pytest

from .bus import BusError, vardict
from .waiting import WAIT_TIMEOUT, until

NAME = "org.pushrelay.Relay1"
PATH = "/org/pushrelay/Relay1"
RELAY = (NAME, PATH, NAME)
DIAGNOSTICS = (NAME, PATH, "org.pushrelay.Diagnostics1")


class Message(NamedTuple):
    id: int
    topic: str
    text: str
    qos: int
    received: int
    extra: dict

    @property
    def json(self):
        return json.loads(self.text)


@contextlib.contextmanager
def fails(name, *fragments):
    """Expects org.pushrelay.Error.`name`, with each of `fragments` in its message."""
    __tracebackhide__ = True
    with pytest.raises(BusError) as caught:
        yield caught
    assert caught.value.full_name == f"org.pushrelay.Error.{name}", str(caught.value)
    for fragment in fragments:
        assert fragment in caught.value.message, str(caught.value)


def _keys(options):
    return vardict({key.replace("_", "-"): value for key, value in options.items()})


class App:
    """Keyword arguments are the keys of the a{sv}, with `_` for `-`.

    A `begin_` method returns at once with a Call, whose `result()` is the reply.
    """

    def __init__(self, connection, app_id):
        self.bus = connection
        self.id = app_id

    def begin(self, method, signature="", *arguments):
        """Calls any method; the app id goes before `arguments`."""
        return self.bus.begin(RELAY, method, "s" + signature, self.id, *arguments)

    def call(self, method, signature="", *arguments):
        return self.begin(method, signature, *arguments).result()

    def sign_in(self, **account):
        return self.call("SignIn", "a{sv}", _keys(account))

    def sign_out(self):
        self.call("SignOut")

    def begin_subscribe(self, *topics, **options):
        return self.begin("Subscribe", "asa{sv}", topics, _keys(options))

    def subscribe(self, *topics, **options):
        return self.begin_subscribe(*topics, **options).result()

    def set_subscriptions(self, *topics, **options):
        return self.call("SetSubscriptions", "asa{sv}", topics, _keys(options))

    def unsubscribe(self, *topics):
        self.call("Unsubscribe", "as", topics)

    def begin_receive(self, **options):
        """The reply is a list of plain tuples, each of which fits Message."""
        return self.begin("Receive", "a{sv}", _keys({"timeout": -1} | options))

    def receive(self, **options):
        """One Receive, which waits for a message unless `timeout` says otherwise."""
        return [Message(*entry) for entry in self.begin_receive(**options).result()]

    def take(self, count=1):
        """Waits for exactly `count` messages and acknowledges them."""
        messages = []
        while (missing := count - len(messages)) > 0:
            batch = self.receive(
                limit=min(missing, 4096), acknowledge=True, timeout=WAIT_TIMEOUT * 900
            )
            assert batch, f"{self.id} got {len(messages)} of {count}; status: {self.status()}"
            messages += batch
        return messages

    def take_texts(self, count=1):
        return [message.text for message in self.take(count)]

    def inbox(self):
        """What is waiting now, without acknowledging it."""
        return self.receive(timeout=0, limit=4096)

    def acknowledge(self, *ids):
        self.call("Acknowledge", "at", ids)

    def set_muted(self, muted):
        self.call("SetMuted", "b", muted)

    def set_focused(self, focused):
        self.call("SetFocused", "b", focused)

    def withdraw(self, tag=""):
        self.call("Withdraw", "s", tag)

    def status(self):
        return self.call("GetStatus")

    def subscriptions(self):
        return self.status()["subscriptions"]

    def list_apps(self):
        return self.bus.call(RELAY, "ListApps")

    def wait_for_state(self, state):
        """Returns the status that has `state`."""
        __tracebackhide__ = True
        try:
            return until(lambda: (status := self.status())["state"] == state and status, state)
        except AssertionError as error:
            raise AssertionError(f"{error}; status: {self.status()}") from None
