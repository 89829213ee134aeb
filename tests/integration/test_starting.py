"""The daemon's command line, its settings, and what keeps it from starting."""

import contextlib
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

from support import paths
from support.app import NAME, App, fails
from support.desktop import Desktop
from support.waiting import until

ACCOUNT = {"push_endpoint": "mqtt://127.0.0.1:9", "username": "alice", "password": "secret"}
NOWHERE = "unix:path=/nonexistent"
NO_BUS = {"DBUS_SESSION_BUS_ADDRESS": NOWHERE}


def test_help_and_version_need_no_bus_and_make_no_state(desktop):
    help_text = desktop.run(paths.DAEMON, "--help", env=NO_BUS)
    version = desktop.run(paths.DAEMON, "--version", env=NO_BUS)
    assert (help_text.returncode, version.returncode) == (0, 0)
    assert re.fullmatch(r"push-relayd \d+\.\d+\.\d+\n", version.stdout)
    assert list(desktop.state_home.iterdir()) == []

    manual = (paths.SOURCE / "docs/man/push-relayd.rst").read_text()
    options = set(re.findall(r"--[a-z-]+", help_text.stdout))
    assert options == set(re.findall(r"``(--[a-z-]+)", manual))


@pytest.mark.parametrize(
    "argument", ["--nonsense", "stray", "--exit-when-idle=soon", "--exit-when-idle=-1"]
)
def test_a_wrong_command_line_exits_2(desktop, argument):
    result = desktop.run(paths.DAEMON, argument)
    assert (result.returncode, result.stdout) == (2, "")
    assert argument.rpartition("=")[2] in result.stderr


def test_only_verbose_tells_each_step_and_neither_tells_a_secret(stopped_daemon, broker):
    account = broker.account("alice")
    logs = []
    for options in ([], ["--verbose"]):
        app = stopped_daemon.start(*options).app()
        process = stopped_daemon.process
        app.sign_in(**account)
        app.subscribe()
        broker.push("users/alice", title="marmalade")
        app.take()
        stopped_daemon.stop()
        logs.append(process.log)
    assert ["Connected to" in log for log in logs] == [False, True]
    assert not re.search(f"marmalade|{re.escape(account['session'])}", stopped_daemon.log)


def test_no_session_bus(desktop):
    result = desktop.run(paths.DAEMON, env=NO_BUS)
    assert result.returncode == 1
    assert "session bus" in result.stderr


def test_it_ends_with_the_bus(desktop):
    process = desktop.spawn(paths.DAEMON, env={"DBUS_SYSTEM_BUS_ADDRESS": NOWHERE})
    process.wait_until(lambda: desktop.bus.has_owner(NAME), "it took its name")
    assert App(desktop.bus, "org.example.Shop").list_apps() == []
    desktop.bus_process.stop()
    assert process.wait() == 0


def test_a_state_folder_that_cannot_be_made_stops_it_with_the_cause(desktop, stopped_daemon):
    stopped_daemon.state.write_text("not a folder")
    result = desktop.run(paths.DAEMON)
    assert result.returncode == 1
    assert result.stderr.startswith(f"push-relayd: {stopped_daemon.state}: ")


@pytest.mark.parametrize("spelling", ["~/my ca.pem", "../../my ca.pem"])
def test_settings_as_people_write_them(desktop, stopped_daemon, make_broker, spelling):
    broker = make_broker(tls=True)
    shutil.copy(broker.ca_file, desktop.home / "my ca.pem")
    stopped_daemon.configure()
    stopped_daemon.config.write_text(f"\ufeff[daemon]\r\n ca-file = {spelling} \r\nkeep-alive=41")
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    assert broker.received("connect")[0].keep_alive == 41


def test_a_caller_learns_of_a_failed_start_and_gets_through_once_it_is_fixed(
    desktop, stopped_daemon
):
    desktop.add_service(NAME, paths.DAEMON, "--exit-when-idle")
    stopped_daemon.state.write_text("not a folder")
    app = stopped_daemon.app()
    for _ in range(2):
        with fails("Unavailable", str(stopped_daemon.state)):
            app.status()
        until(lambda: not desktop.bus.has_owner(NAME))
    stopped_daemon.state.unlink()
    assert app.status() == {"state": "signed-out"}


def test_a_caller_learns_of_a_newer_store(desktop, daemon, app):
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.state / "relay.db")) as database:
        database.execute("PRAGMA user_version = 999")
    desktop.add_service(NAME, paths.DAEMON, "--exit-when-idle")
    with fails("Unavailable", "relay.db", "newer"):
        app.status()


def test_a_second_session_learns_of_the_first_and_takes_over_when_that_ends(daemon, app, broker):
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    with Desktop() as other:
        state = f"XDG_STATE_HOME={daemon.state.parent}"
        other.add_service(NAME, "/usr/bin/env", state, paths.DAEMON, "--exit-when-idle")
        second = App(other.bus, "org.example.Shop")
        with fails("Unavailable", "Another session", str(daemon.state)):
            second.status()
        result = other.run(paths.COMMAND, "status")
        assert result.returncode != 0
        assert "Another session" in result.stderr
        assert app.status()["state"] == "connected"

        daemon.stop()
        broker.wait_received("connect", 2)
        until(lambda: other.run(paths.COMMAND, "status").returncode == 0)
        second.wait_for_state("connected")


def test_a_daemon_that_waits_for_the_state_folder_can_be_stopped(daemon):
    with Desktop() as other:
        process = other.spawn(paths.DAEMON, env={"XDG_STATE_HOME": str(daemon.state.parent)})
        process.wait_for_log("Another session")
        process.terminate()
        assert process.wait() == 0


def test_a_start_that_nobody_uses_ends_soon(desktop):
    # The usual idle time would be longer than this.
    assert desktop.run(paths.DAEMON, "--exit-when-idle", timeout=59).returncode == 0


def test_a_bad_setting_gives_its_default_and_a_notification(stopped_daemon, notifications, broker):
    stopped_daemon.configure(keep_alive="30s")
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    assert broker.received("connect")[0].keep_alive == 60
    broker.push("users/alice", title="Later")
    notice, later = notifications.wait_for(2)
    assert "keep-alive" in notice.body
    assert later.summary == "Later"


@pytest.mark.parametrize(
    ("given", "used"),
    [({}, "glibc.malloc.tcache_count=2:glibc.malloc.tcache_max=128"), ({"GLIBC_TUNABLES": ""}, "")],
)
def test_it_limits_mallocs_caches_unless_told_otherwise(stopped_daemon, given, used):
    process = Path(f"/proc/{stopped_daemon.start(env=given).process.pid}")
    # Some releases of glibc overwrite the colon.
    assert f"GLIBC_TUNABLES={used}:" in (process / "environ").read_text().replace("\0", ":")
    assert (process / "comm").read_text() == "push-relayd\n"


def test_an_unknown_key_is_a_warning_once(stopped_daemon, broker):
    stopped_daemon.configure(keepalive=5, keep_alive=41)
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    assert broker.received("connect")[0].keep_alive == 41
    assert len(re.findall("WARNING.*“keepalive” is unknown", stopped_daemon.log)) == 1


def test_a_second_daemon_on_the_bus_is_refused(desktop, daemon, app):
    app.sign_in(**ACCOUNT)
    result = desktop.run(paths.DAEMON, env={"XDG_STATE_HOME": str(desktop.folder("other"))})
    assert result.returncode == 1
    assert "already running" in result.stderr
    assert app.status()["state"] == "idle"


def test_a_start_at_login_after_a_start_by_the_bus_is_no_failure(desktop, daemon):
    result = desktop.run(paths.DAEMON, "--exit-when-idle")
    assert (result.returncode, result.stderr) == (0, "")


def test_the_install_id_stays_with_its_folder_and_machine(desktop, stopped_daemon, broker):
    def client_id(**options):
        status = stopped_daemon.start(**options).app().sign_in(**ACCOUNT)
        stopped_daemon.stop()
        return status["client-id"]

    first = client_id()
    assert re.fullmatch("alice-[0-9a-f]{12}", first)
    for database in stopped_daemon.state.glob("*.db"):
        database.write_text("damaged" * 1000)
    assert client_id() == first
    assert list(stopped_daemon.state.glob("*.damaged-*"))

    copy = desktop.folder("copy")
    shutil.copytree(stopped_daemon.state, copy / "push-relay")
    assert client_id(env={"XDG_STATE_HOME": str(copy)}) != first

    # A daemon in a user namespace cannot identify its callers, so the broker is asked instead.
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    stopped_daemon.stop()
    machine_id = desktop.folder("machine") / "machine-id"
    machine_id.write_text("0123456789abcdef0123456789abcdef\n")
    elsewhere = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", machine_id.parent, "/etc"]
    desktop.spawn(*elsewhere, paths.DAEMON)
    broker.wait_received("connect", 2)
    here, other = (connect.client_id for connect in broker.received("connect"))
    assert here == first
    assert other != first
    assert other.removeprefix("alice-") not in machine_id.read_text()
