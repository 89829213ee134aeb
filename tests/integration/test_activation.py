"""Starting by the bus and at login, from installed files, and exiting when idle."""

import configparser
import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from support import paths
from support.app import NAME, App
from support.bus import BUS
from support.keyring import Keyring
from support.waiting import until

ACCOUNT = {"push_endpoint": "mqtt://127.0.0.1:9", "username": "alice", "password": "secret"}
SERVICE = f"share/dbus-1/services/{NAME}.service"
UNIT = "share/systemd/user/push-relay.service"
AUTOSTART = f"etc/xdg/autostart/{NAME}.desktop"


@pytest.fixture
def shop(desktop):
    return App(desktop.connect(), "org.example.Shop")


def read_keys(path, group):
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str
    parser.read_string(path.read_text())
    return parser[group]


def daemon_pid(desktop):
    return desktop.bus.call(BUS, "GetConnectionUnixProcessID", "s", NAME)


def make_activatable(desktop, seconds=0):
    """Lets the bus start a daemon that exits after so many idle seconds."""
    desktop.add_service(NAME, paths.DAEMON, f"--exit-when-idle={seconds}")


def wait_for_exit(desktop):
    until(lambda: not desktop.bus.has_owner(NAME))


def test_installed_it_starts_by_the_bus_alone(desktop, prefix, broker, shop):
    shutil.copy(prefix / SERVICE, desktop.services)
    desktop.bus.call(BUS, "ReloadConfig")
    shop.sign_in(**broker.account("alice"))
    shop.subscribe()
    assert Path(f"/proc/{daemon_pid(desktop)}/exe").samefile(prefix / "bin/push-relayd")
    broker.push("users/alice", title="Hi")
    assert shop.take()[0].json["notification"]["title"] == "Hi"


def test_the_three_starters_agree(prefix):
    service = read_keys(prefix / SERVICE, "D-BUS Service")
    unit = read_keys(prefix / UNIT, "Service")
    autostart = read_keys(prefix / AUTOSTART, "Desktop Entry")
    command = [str(prefix / "bin/push-relayd"), "--exit-when-idle"]
    assert shlex.split(service["Exec"]) == shlex.split(unit["ExecStart"]) == command
    assert shlex.split(autostart["Exec"]) == [autostart["TryExec"], "--install"]
    assert autostart["TryExec"] == command[0]
    assert service["Name"] == unit["BusName"] == NAME
    wanted = (prefix / UNIT).parent / "graphical-session.target.wants" / service["SystemdService"]
    assert wanted.samefile(prefix / UNIT)


def test_systemd_and_the_desktop_accept_their_files(desktop, prefix):
    for check in (
        ["systemd-analyze", "--user", "--man=no", "verify", prefix / UNIT],
        ["desktop-file-validate", prefix / AUTOSTART],
    ):
        result = desktop.run(*check)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_the_unit_has_no_option_that_would_hide_the_callers(prefix):
    namespaced = ("Private", "Protect", "ReadOnly", "ReadWrite", "Inaccessible", "Bind", "Proc")
    assert [key for key in read_keys(prefix / UNIT, "Service") if key.startswith(namespaced)] == []


def test_idle_it_exits_cleanly(desktop):
    assert desktop.run(paths.DAEMON, "--exit-when-idle=1").returncode == 0


def test_a_subscription_keeps_it(desktop, broker, shop):
    make_activatable(desktop)
    shop.sign_in(**broker.account("alice"))
    shop.subscribe()
    # It may have answered while leaving the bus, and then takes its name back.
    until(lambda: desktop.bus.has_owner(NAME))
    pid = daemon_pid(desktop)
    broker.drop()
    broker.wait_received("connect", 2)
    assert daemon_pid(desktop) == pid
    shop.unsubscribe()
    wait_for_exit(desktop)
    assert shop.status()["state"] == "idle"


def test_a_waiting_call_keeps_it(desktop, shop):
    make_activatable(desktop)
    shop.sign_in(**ACCOUNT)
    assert shop.receive(timeout=1500) == []
    wait_for_exit(desktop)


def test_a_credential_that_waits_for_the_keyring_keeps_it(desktop, shop):
    keyring = Keyring(desktop).start()
    keyring.lock()
    make_activatable(desktop)
    shop.sign_in(**ACCOUNT)
    keyring.unlock_as_pam()
    until(keyring.items)
    wait_for_exit(desktop)
    assert keyring.secrets() == [ACCOUNT["password"]]


def test_no_call_is_lost_while_it_comes_and_goes(desktop, shop):
    make_activatable(desktop)
    shop.sign_in(**ACCOUNT)
    for round_number in range(8):
        muted = round_number % 2 == 0
        shop.set_muted(muted)
        assert shop.status()["muted"] == muted
    assert "already running" not in desktop.bus_process.log


def test_after_a_crash_the_next_call_starts_it_again(desktop, broker, shop):
    make_activatable(desktop, seconds=60)
    shop.sign_in(**broker.account("alice"))
    shop.subscribe()
    os.kill(daemon_pid(desktop), signal.SIGKILL)
    wait_for_exit(desktop)
    shop.wait_for_state("connected")
