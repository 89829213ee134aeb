"""--install and --uninstall, and a daemon whose program is replaced or removed."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from support import paths
from support.app import NAME, PATH, App
from support.bus import BUS
from support.versions import VERSION, copy_daemon
from support.waiting import until

NEWER, OLDER = "9.0.0", "0.0.1"
COPY = ".local/share/push-relay/push-relayd"
SERVICE = f".local/share/dbus-1/services/{NAME}.service"
UNIT = ".local/share/systemd/user/push-relay.service"
LINK = ".local/share/systemd/user/graphical-session.target.wants/push-relay.service"
AUTOSTART = f".config/autostart/{NAME}.desktop"


class Machine:
    """A desktop whose bus, like a real one, knows the user's services and then the system's."""

    def __init__(self, desktop):
        self.desktop = desktop
        self.home = desktop.home
        self.system_services = desktop.folder("usr/share/dbus-1/services")
        config = desktop.root / "bus.conf"
        added = f"</servicedir><servicedir>{self.system_services}</servicedir>"
        config.write_text(config.read_text().replace("</servicedir>", added))
        desktop.bus.call(BUS, "ReloadConfig")
        self.env = {"XDG_DATA_DIRS": str(desktop.root / "usr/share")}
        desktop.bus.call(BUS, "UpdateActivationEnvironment", "a{ss}", self.env)

    def run(self, option, version=VERSION, **env):
        program = copy_daemon(self.desktop.folder(f"app-{version}"), version)
        return self.desktop.run(program, option, env=self.env | env)

    def install(self, version=VERSION, **env):
        result = self.run("--install", version, **env)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")

    def install_package(self, version=VERSION):
        program = copy_daemon(self.desktop.folder("usr/bin"), version)
        service = f"[D-BUS Service]\nName={NAME}\nExec={program} --exit-when-idle\n"
        (self.system_services / f"{NAME}.service").write_text(service)
        self.desktop.bus.call(BUS, "ReloadConfig")
        return program

    def files(self):
        """What is in the home folder, beside the state."""
        found = (path for path in self.home.rglob("*") if not path.is_dir())
        names = {str(path.relative_to(self.home)) for path in found}
        return {name for name in names if not name.startswith(".local/state/")}

    def version(self):
        target = (NAME, PATH, "org.freedesktop.DBus.Properties")
        return self.desktop.bus.call(target, "Get", "ss", NAME, "Version")

    def pid(self):
        return self.desktop.bus.call(BUS, "GetConnectionUnixProcessID", "s", NAME)

    def program(self):
        return Path(f"/proc/{self.pid()}/exe").readlink()

    def is_running(self):
        return self.desktop.bus.has_owner(NAME)

    def join(self, broker):
        """Returns an app that has one unread message."""
        app = App(self.desktop.connect(), "org.example.Shop")
        app.sign_in(**broker.account("alice"))
        app.subscribe()
        broker.push("users/alice", title="Before")
        broker.wait_acknowledged()
        return app


@pytest.fixture
def machine(desktop):
    return Machine(desktop)


def assert_nothing_lost(app, broker):
    app.wait_for_state("connected")
    broker.push("users/alice", title="After")
    assert [entry.json["notification"]["title"] for entry in app.take(2)] == ["Before", "After"]


def test_it_writes_the_packages_files_and_the_bus_starts_the_copy(machine):
    machine.install(APPDIR="/tmp/.mount_chat")
    assert machine.files() == {COPY, SERVICE, UNIT, LINK, AUTOSTART}
    assert (machine.home / LINK).samefile(machine.home / UNIT)
    for name in (SERVICE, UNIT, AUTOSTART):
        template = (paths.SOURCE / f"data/{Path(name).name}.in").read_text()
        expected = template.replace("@DAEMON@", str(machine.home / COPY))
        assert (machine.home / name).read_text() == expected
    until(lambda: machine.version() and machine.program() == machine.home / COPY)
    assert b"APPDIR" not in Path(f"/proc/{machine.pid()}/environ").read_bytes()


@pytest.mark.parametrize("version", [VERSION, OLDER])
def test_one_that_is_no_newer_changes_nothing(machine, broker, version):
    machine.install()
    machine.join(broker)
    before = machine.pid(), [(machine.home / name).stat().st_ino for name in (COPY, SERVICE)]
    machine.install(version)
    assert (machine.pid(), [(machine.home / n).stat().st_ino for n in (COPY, SERVICE)]) == before


def test_a_newer_one_takes_over_with_nothing_lost(machine, broker):
    machine.install()
    app = machine.join(broker)
    machine.install(NEWER)
    assert machine.version() == NEWER
    assert_nothing_lost(app, broker)


def test_of_apps_that_start_together_the_newest_wins(machine, desktop):
    programs = [copy_daemon(desktop.folder(v), v) for v in (OLDER, NEWER, VERSION, "0.0.2")]
    processes = [desktop.spawn(program, "--install", env=machine.env) for program in programs]
    assert [process.wait() for process in processes] == [0] * len(programs)
    assert machine.version() == NEWER


def test_a_newer_copy_that_cannot_start_is_not_replaced(machine, desktop):
    (desktop.state_home / "push-relay").write_text("not a folder")
    assert machine.run("--install", NEWER).returncode == 1
    result = machine.run("--install")
    assert result.returncode == 1
    assert re.match(r"push-relayd: Push Relay cannot start\. .*state/push-relay", result.stderr)
    assert NEWER in desktop.run(machine.home / COPY, "--version").stdout


def test_a_copy_that_no_longer_runs_is_written_again(machine):
    machine.install()
    (machine.home / COPY).unlink()
    (machine.home / COPY).write_text("damaged")
    machine.install()
    assert (machine.home / COPY).read_bytes() == paths.DAEMON.read_bytes()


@pytest.mark.parametrize("version", [VERSION, NEWER])
def test_a_system_daemon_as_new_is_used_as_it_is(machine, broker, version):
    program = machine.install_package(version)
    machine.install()
    machine.join(broker)
    assert (machine.files(), machine.program()) == (set(), program)


def test_an_older_system_daemon_is_replaced_while_it_runs(machine, broker):
    machine.install_package(OLDER)
    app = machine.join(broker)
    machine.install()
    assert machine.program() == machine.home / COPY
    assert_nothing_lost(app, broker)


def test_the_copy_goes_when_the_system_has_caught_up(machine, broker):
    machine.install()
    app = machine.join(broker)
    program = machine.install_package()
    machine.install(OLDER)
    assert machine.files() == set()
    broker.wait_received("connect", 2)
    assert_nothing_lost(app, broker)
    assert machine.program() == program


def test_a_copy_that_starts_beside_a_system_daemon_as_new_runs_that(machine, desktop):
    machine.install()
    os.kill(machine.pid(), signal.SIGTERM)
    until(lambda: not machine.is_running())
    program = machine.install_package()
    process = desktop.spawn(machine.home / COPY, env=machine.env)
    process.wait_until(machine.is_running, "it took the name")
    assert (machine.pid(), machine.program(), machine.files()) == (process.pid, program, set())


def test_the_users_data_folder_among_the_systems_is_not_the_system(machine, desktop):
    for _ in range(2):
        machine.install(XDG_DATA_DIRS=f"{desktop.data_home}/")
        assert COPY in machine.files()


@pytest.mark.parametrize("line", ["Hidden=true", "X-GNOME-Autostart-enabled=false"])
def test_an_autostart_that_was_turned_off_stays_off(machine, line):
    machine.install()
    autostart = machine.home / AUTOSTART
    autostart.write_text(text := f"{autostart.read_text()}{line}\n")
    machine.install(NEWER)
    assert machine.run("--uninstall").returncode == 0
    assert autostart.read_text() == text


def test_a_path_may_have_spaces_and_accents(machine, desktop):
    data_home = desktop.root / "Zoë Smith"
    data_home.symlink_to(desktop.data_home)
    machine.install(XDG_DATA_HOME=str(data_home))
    assert str(data_home) in (machine.home / UNIT).read_text()
    for check in (
        ["systemd-analyze", "--user", "--man=no", "verify", machine.home / UNIT],
        ["desktop-file-validate", machine.home / AUTOSTART],
    ):
        result = desktop.run(*check)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")


@pytest.mark.parametrize("name", ['a"b', "a'b", "a$b", "a%h", "a\\b", "a\nb", "a\udcffb"])
def test_a_path_that_cannot_be_quoted_is_refused(machine, name):
    result = machine.run("--install", XDG_DATA_HOME=str(machine.home / name))
    assert (result.returncode, machine.files()) == (1, set())
    assert "XDG_DATA_HOME" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="it mounts a file system")
def test_a_folder_from_which_nothing_runs_is_left_empty(machine, desktop):
    script = 'mount -t tmpfs -o noexec data "$1"; "$2" --install; echo $?; find "$1" -type f'
    unshare = ["unshare", "--mount", "sh", "-c", script, "sh"]
    result = desktop.run(*unshare, desktop.data_home, paths.DAEMON, env=machine.env)
    assert (result.stdout, machine.files()) == ("1\n", set())
    assert "Permission denied" in result.stderr


def test_an_older_daemon_that_the_bus_goes_on_starting_is_a_failure(machine, desktop):
    machine.install_package(OLDER)
    result = machine.run("--install", XDG_DATA_HOME=str(desktop.folder("unknown-to-the-bus")))
    assert result.returncode == 1
    assert OLDER in result.stderr


def test_uninstall_stops_it_and_leaves_only_the_state(machine, desktop, broker):
    machine.install()
    app = machine.join(broker)
    for _ in range(2):
        result = desktop.run(shutil.which(machine.home / COPY) or paths.DAEMON, "--uninstall")
        assert (result.returncode, result.stderr) == (0, "")
        assert (machine.files(), machine.is_running()) == (set(), False)
    assert NAME not in desktop.bus.call(BUS, "ListActivatableNames")
    machine.install()
    assert_nothing_lost(app, broker)


def test_uninstall_needs_no_bus(machine):
    machine.install()
    result = machine.run("--uninstall", DBUS_SESSION_BUS_ADDRESS="disabled:")
    assert (result.returncode, machine.files()) == (0, set())


def test_a_daemon_whose_program_is_replaced_hands_over_by_itself(machine, broker):
    machine.install_package()
    app = machine.join(broker)
    machine.install_package(NEWER)
    broker.wait_received("connect", 2)
    assert machine.version() == NEWER
    assert_nothing_lost(app, broker)


def test_it_stays_until_the_new_program_can_run(machine, desktop, broker):
    program = machine.install_package()
    app = machine.join(broker)
    former, tried = machine.pid(), desktop.root / "tried"
    program.unlink()
    program.write_text(f"#!/bin/sh\n: >{tried}; exit 127\n")
    program.chmod(0o755)
    until(tried.exists)
    assert (app.status()["state"], machine.pid()) == ("connected", former)
    machine.install_package(NEWER)
    broker.wait_received("connect", 2)
    assert machine.version() == NEWER


def test_a_daemon_whose_program_is_removed_exits(machine, desktop, broker):
    program = copy_daemon(desktop.folder("bin"), VERSION)
    process = desktop.spawn(program, "--exit-when-idle=600")
    process.wait_until(machine.is_running, "it took the name")
    machine.join(broker)
    program.unlink()
    assert process.wait() == 0
