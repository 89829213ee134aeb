"""An app on each of the three clients, behind one set of methods, for test_clients*.py.

Keys have their names of the D-Bus interface, with `_` or `-`. A failure is a ScriptError whose
code is the daemon's name for it. `listen` takes "message", "click" or "press", and `heard` then
gives a message's text, a click's topic, or a press's button and reply.
"""

import configparser
import functools
import re
from datetime import datetime

import pytest

from . import paths
from .dart_package import DartApp, camel, needs_dart
from .library import LibraryApp
from .node_package import NodeApp
from .scripted import ScriptError

APP = "org.example.Shop"
KEYS = configparser.ConfigParser(interpolation=None)
KEYS.read(paths.SOURCE / "dbus/keys.ini", "utf-8")


def table(owner):
    """The rows of dbus/keys.ini for a class, by their keys."""
    rows = {name.split(":")[1]: KEYS[name] for name in KEYS if name.startswith(f"{owner}:")}
    return {row.get("key", name): row for name, row in rows.items()}


def error_name(code):
    return camel(f"-{code}")


class Adapter:
    """The names that a client has for keys, where those are not the keys in camel case."""

    renamed = ()

    def name(self, key):
        return dict(self.renamed).get(key, camel(key))

    def named(self, values):
        return {self.name(key.replace("_", "-")): value for key, value in values.items()}

    def wait_for(self, kind, count=1):
        self.process.wait_until(lambda: len(self.heard(kind)) >= count, f"{count} × {kind}")
        return self.heard(kind)

    @property
    def process(self):
        return self.app.process


class C(Adapter):
    renamed = (("notify", "notifications"),)

    def __init__(self, desktop, app_id=APP):
        self.app = LibraryApp(desktop, app_id)

    def name(self, key):
        return dict(self.renamed).get(key, key)

    def _do(self, *words, **values):
        lists = {k: ",".join(v) if isinstance(v, list) else v for k, v in values.items()}
        answer = self.app.ask(*words, **self.named(lists))
        if found := re.match(r"([a-z-]+): (.*)", answer):
            raise ScriptError({"code": error_name(found[1]), "message": found[2]})

    def begin_sign_in(self, **account):
        self._do("begin-sign-in", **account)

    def sign_in(self, **account):
        self._do("sign-in", **account)

    def set_subscriptions(self, *topics, **options):
        self._do("set-subscriptions", *topics, **options)

    def unsubscribe(self, *topics):
        self._do("unsubscribe-list", *topics)

    def set_actions(self, category, *buttons):
        words = [",".join(f"{key}={value}" for key, value in each.items()) for each in buttons]
        self._do("actions", category, *words)

    def set_visible(self, **match):
        self._do("visible", **match)

    def withdraw_matching(self, **match):
        self._do("withdraw-matching", **match)

    def call(self, method, *arguments):
        """One of the calls whose arguments are plain values."""
        verbs = {"set_focused": "focus", "set_muted": "mute", "set_badge": "badge"}
        self._do(verbs.get(method, method.replace("_", "-")), *arguments)

    def listen(self, kind="message", fails=False, stalls=False):
        if stalls:
            self._do("hold-all")
        signal = {"click": "opened", "press": "pressed"}.get(kind, kind)
        self._do("connect", signal, *["declines"] * fails)
        self._do("start")

    def heard(self, kind):
        if kind == "press":
            presses = (line.split(" ", 1) for line in self.app.seen("button"))
            return [(button, None if reply == "-" else reply) for button, reply in presses]
        return self.app.seen({"message": "text", "click": "clicked"}[kind])

    def release(self):
        self._do("release")

    def troubles(self):
        """What the client has reported of its own accord."""
        return self.app.seen("failed")

    def wait_until_drained(self):
        self.app.wait_for("drained")

    def status(self):
        """Returns it and the options of its first topic, both by the client's own names."""
        before = {kind: len(self.app.seen(kind)) for kind in ("key", "option")}
        self._do("keys")
        return [
            {name: self._parse(value) for name, _, value in (line.partition("=") for line in lines)}
            for lines in (self.app.seen(kind)[count:] for kind, count in before.items())
        ]

    @staticmethod
    def _parse(text):
        known = {"TRUE": True, "FALSE": False, "none": ""}
        return known.get(text, int(text) if re.fullmatch(r"0|[1-9]\d{0,18}", text) else text)

    @staticmethod
    def seconds(value, unit):
        return value / unit

    def close(self):
        """Lets go of the client. The process stays."""
        self._do("unref")

    def kill(self):
        self.app.kill()


class Node(Adapter):
    renamed = (("notify", "background"),)

    def __init__(self, desktop, app_id=APP):
        self.app = NodeApp(desktop)
        self.app.run(
            """
            push = new Push(undefined, { app }).onError(record('error'));
            gate = new Promise((resolve) => (release = resolve));
            """,
            app=app_id,
        )

    def call(self, method, *arguments):
        self.app.run(f"await push.{camel(method)}(...values)", values=arguments)

    def begin_sign_in(self, **account):
        self.app.run("push.signIn(account).catch(record('error'))", account=self.named(account))

    def sign_in(self, **account):
        self.call("sign_in", self.named(account))

    def set_subscriptions(self, *topics, **options):
        self.call("set_subscriptions", topics, self.named(options))

    def unsubscribe(self, *topics):
        self.call("unsubscribe", topics)

    def set_actions(self, category, *buttons):
        self.call("set_actions", category, buttons)

    def set_visible(self, **match):
        self.call("set_visible", self.named(match) or None)

    def withdraw_matching(self, **match):
        self.call("withdraw", self.named(match))

    def listen(self, kind="message", fails=False, stalls=False):
        method = {"message": "onMessage", "click": "onNotificationOpened", "press": "onAction"}
        self.app.run(
            """
            push[method](async (entry) => {
              record(kind)(entry);
              if (stalls) await gate;
              if (fails) throw new Error('The app is offline.');
            });
            """,
            method=method[kind],
            kind=kind,
            fails=fails,
            stalls=stalls,
        )

    def heard(self, kind):
        entries = self.app.seen(kind)
        if kind == "press":
            return [(press["action"], press.get("reply")) for press in entries]
        return [entry["data" if kind == "message" else "topic"] for entry in entries]

    def release(self):
        self.app.run("release()")

    def troubles(self):
        return self.app.seen("error")

    def wait_until_drained(self):
        self.app.run("await new Promise((resolve) => push.onDrained(resolve))")

    def status(self):
        status = self.app.eval("await push.getStatus()")
        return status, next(iter(status["subscriptions"].values()), {})

    @staticmethod
    def seconds(value, unit):
        return datetime.fromisoformat(value).timestamp() if value else 0

    def close(self):
        self.call("close")

    def kill(self):
        self.process.kill()


class Dart(Adapter):
    renamed = (("notify", "notifications"), ("opened", "clicks"))
    streams = (("message", "messages"), ("click", "clicks"), ("press", "presses"))

    def __init__(self, desktop, app_id=APP):
        self.app = DartApp(desktop)
        self._do("open", app=app_id)
        self._do("listen", stream="errors")

    def _do(self, command, /, **values):
        try:
            return self.app.begin(command, **self.named(values))()
        except ScriptError as error:
            error.code = error_name(error.code)
            raise

    def call(self, method, *arguments):
        names = {"set_focused": "focused", "set_muted": "muted", "set_badge": "count"}
        names |= {"mute_for": "seconds", "withdraw": "tag"}
        self._do(camel(method), **{names[method]: arguments[0]} if arguments else {})

    def begin_sign_in(self, **account):
        self.app.begin("signIn", **self.named(account))
        self._do("ping")

    def sign_in(self, **account):
        self._do("signIn", **account)

    def set_subscriptions(self, *topics, **options):
        self._do("setSubscriptions", topics=topics, **options)

    def unsubscribe(self, *topics):
        self._do("unsubscribe", topics=topics)

    def set_actions(self, category, *buttons):
        self._do("setButtons", category=category, buttons=buttons)

    def set_visible(self, **match):
        self._do("setVisible", **match)

    def withdraw_matching(self, **match):
        self._do("withdrawMatching", **match)

    def listen(self, kind="message", fails=False, stalls=False):
        self._do("on", stream=dict(self.streams)[kind], fails=fails, stalls=stalls)

    def heard(self, kind):
        entries = self.app.seen(dict(self.streams)[kind])
        if kind == "press":
            return [(press["button"], press["reply"]) for press in entries]
        return [entry["text" if kind == "message" else "topic"] for entry in entries]

    def release(self):
        self._do("release")

    def troubles(self):
        return self.app.seen("errors")

    def wait_until_drained(self):
        self._do("drained")

    def status(self):
        status = self._do("status")
        return status, next(iter(status["subscriptions"].values()), {})

    @staticmethod
    def seconds(value, unit):
        return value or 0

    def close(self):
        self._do("close")

    def kill(self):
        self.process.kill()


@pytest.fixture(params=[C, Node, pytest.param(Dart, marks=needs_dart)], ids=["c", "node", "dart"])
def start_client(request, desktop):
    """Starts an app on each client in turn. It has not signed in."""
    return functools.partial(request.param, desktop)


@pytest.fixture
def client(start_client, daemon):
    return start_client()
