"""Fixtures that also suit tests which share one `desktop`, as those with a shell do."""

import contextlib
import os
import shutil

import pytest
from chat import Chat
from logins import Person

from support import paths
from support.broker import Broker
from support.daemon import Daemon

# Only tests/desktops/run provides what these tests need.
collect_ignore_glob = [] if "PUSH_RELAY_RESULTS" in os.environ else ["*"]


@pytest.fixture
def broker(desktop):
    with Broker(paths.BROKER, env=desktop.env) as started:
        yield started


@pytest.fixture
def stopped_daemon(desktop):
    with contextlib.closing(Daemon(desktop)) as relay:
        shutil.rmtree(relay.state, ignore_errors=True)
        relay.config.unlink(missing_ok=True)
        yield relay
        print(relay.log)


@pytest.fixture
def chat(desktop, shell, broker, daemon, request):
    """The app, beside a shell that shows nothing yet. The test's last screen is kept."""
    shell.reset()
    with contextlib.closing(Chat(desktop, broker)) as app:
        yield app
        desktop.screenshot(request.node.name)
        app.sign_out()


@pytest.fixture
def bus():
    """The program that is `person`'s session bus. A test may have "dbus-broker" as a parameter."""
    return "dbus-daemon"


@pytest.fixture
def person(bus):
    """A new account, in a tree that has booted."""
    with contextlib.closing(Person(bus)) as account:
        yield account
