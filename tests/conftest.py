"""The fixtures that the integration tests share."""

import contextlib
import functools

import pytest

pytest.register_assert_rewrite("support")

from support import install, paths
from support.broker import Broker
from support.broker_clients import connect, dial, rest  # noqa: F401
from support.command import DEFAULT_APP
from support.daemon import Daemon
from support.desktop import Desktop
from support.mosquitto import Mosquitto
from support.notifications import NotificationServer


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "prefix" in item.fixturenames:
            item.add_marker("installed")


@pytest.fixture
def desktop():
    with Desktop() as private:
        yield private


@pytest.fixture
def stopped_daemon(desktop):
    """The daemon before its first start, for a test that prepares something."""
    with contextlib.closing(Daemon(desktop)) as relay:
        yield relay


@pytest.fixture
def daemon(stopped_daemon):
    return stopped_daemon.start()


@pytest.fixture
def app(daemon):
    """A client for org.example.Shop, not signed in. `daemon.app(ID)` gives more."""
    return daemon.app()


@pytest.fixture
def signals(stopped_daemon):
    """The daemon's signals so far, as (name, *arguments)."""
    return stopped_daemon.record_signals()


@pytest.fixture
def notifications(desktop):
    return NotificationServer(desktop)


@pytest.fixture
def command(desktop):
    """Runs `push-relay` with the given arguments, as `Desktop.run` does."""
    return functools.partial(desktop.run, paths.COMMAND)


@pytest.fixture
def own(daemon):
    """A client for the command's own app, not signed in."""
    return daemon.app(DEFAULT_APP)


@pytest.fixture
def make_broker(desktop):
    """Starts a local broker with Broker's options, such as `tls=True`."""
    return lambda **options: desktop.enter_context(Broker(paths.BROKER, env=desktop.env, **options))


@pytest.fixture
def broker(make_broker):
    return make_broker()


@pytest.fixture
def join(daemon, broker):
    """Returns org.example.NAME, signed in with a new session and subscribed to `topics`."""

    def joined(name="Shop", *topics, user="alice", account=None, **options):
        client = daemon.app(f"org.example.{name}")
        client.sign_in(**account or broker.account(user))
        client.subscribe(*topics, **options)
        return client

    return joined


@pytest.fixture
def mosquitto(desktop):
    return Mosquitto(desktop)


@pytest.fixture(scope="session")
def prefix(testrun_uid):
    """Where `meson install` has put the project. Tests share it, so they only read it."""
    return install.install(testrun_uid)
