"""The packages in a Debian 13 that has booted: systemd, from the installation to the logout."""

import re
import shutil
from pathlib import Path

import pytest
from logins import NOTIFICATIONS, check

from support.app import NAME, PATH
from support.versions import VERSION, copy_daemon
from support.waiting import until

PACKAGES = Path("/packages")
RELEASED = Path("/releases/250fa71")
DAEMON = Path("/usr/bin/push-relayd")
UNIT = "push-relay.service"
SHOP = "org.example.Shop"
BUSES = ["dbus-daemon", "dbus-broker"]


def install(folder):
    """The README's line."""
    options = ["--yes", "--reinstall", "--allow-downgrades"]
    check("apt-get", "install", *options, *folder.glob("push-relay_*.deb"))


@pytest.fixture(autouse=True)
def installed():
    if not DAEMON.exists() or check(DAEMON, "--version") != f"push-relayd {VERSION}":
        install(PACKAGES)


def subscribe(person, broker, *options, app=()):
    where = ["--push-endpoint", broker.url, "--project", broker.project]
    person.write("session", broker.session("alice"))
    person.check("push-relay", "login", *app, *where, "--session-file", "session")
    person.check("push-relay", "subscribe", *app, *options)


def subscribe_shop(person, broker):
    """An app that has only a desktop file, and runs until it is ended."""
    entry = "[Desktop Entry]\nType=Application\nName=Shop\nExec=sleep infinity\n"
    person.write(f".local/share/applications/{SHOP}.desktop", entry)
    subscribe(person, broker, app=["--app", SHOP])


def push(broker, title):
    until(lambda: "users/alice" in broker.filters)
    broker.push("users/alice", title=title)
    broker.wait_acknowledged()


def unit(person, key):
    return person.systemctl("show", "--value", "--property", key, UNIT)


def assert_runs_in_its_unit(person):
    until(lambda: person.processes("push-relayd") == [unit(person, "MainPID")])


def environment_of(process):
    try:
        return (process / "environ").read_text().split("\0") if process else []
    except (FileNotFoundError, ProcessLookupError):
        return []


def read_titles(person, count):
    return re.findall("Before|During|After", person.check("push-relay", "listen", "--count", count))


@pytest.mark.parametrize("bus", BUSES)
@pytest.mark.parametrize("name", ["gnome", "xfce"])
def test_a_new_account_from_its_first_login_to_its_second(person, broker, name, bus):
    state = person.home / ".local/state/push-relay"
    person.log_in(name)
    assert bus in person.systemctl("show", "--property=ExecStart", "dbus.service")

    # The login costs someone without an app next to nothing.
    until(lambda: state.exists() and unit(person, "ActiveState") == "inactive")
    assert sum(path.stat().st_size for path in state.rglob("*")) < 500_000
    start, end = (int(unit(person, f"Active{way}TimestampMonotonic")) for way in ("Enter", "Exit"))
    assert end - start < 60e6, "it stayed for the whole idle time"

    subscribe_shop(person, broker)
    assert_runs_in_its_unit(person)
    push(broker, "Before")
    person.click("Before")
    until(lambda: person.processes("sleep"), "the app that the click starts")
    # gnome-keyring has no collection on the bus until the second login.
    assert "credential is in a private file" in person.check("push-relay", "doctor")
    assert list(state.glob("credential-*"))
    push(broker, "Unread")
    person.wait_for_notification("Unread")

    person.log_out()
    until(lambda: not person.processes("push-relayd") and not person.processes("sleep"))
    broker.push("users/alice", title="While away")

    person.log_in(name)
    person.wait_for_notification("While away")
    assert_runs_in_its_unit(person)
    assert bool(person.processes("dunst")) == (name == "xfce")
    if name == "gnome":
        person.click("Unread")
        until(lambda: person.processes("sleep"), "the app that the click starts")
    until(lambda: not list(state.glob("credential-*")), "the credential's move to the keyring")
    assert "credential is in the keyring" in person.check("push-relay", "doctor")

    before = person.owner_of(NAME)
    person.systemctl("restart", UNIT)
    assert person.owner_of(NAME) not in (None, before)


@pytest.mark.parametrize(("name", "bus"), [("gnome", "dbus-broker"), ("xfce", "dbus-daemon")])
def test_a_daemon_from_before_the_login_and_after_the_logout(person, broker, name, bus):
    person.linger()
    subscribe_shop(person, broker)
    push(broker, "No display")

    person.log_in(name)
    # dbus-daemon would hold this call for two minutes after a start of dunst that failed.
    person.check("notify-send", "Another program")
    person.wait_for_notification("Another program")
    person.wait_for_notification("No display")
    desktop = f"XDG_CURRENT_DESKTOP={name.upper()}"
    until(lambda: desktop in environment_of(person.owner_of(NAME)))
    server = (person.owner_of(NOTIFICATIONS) / "comm").read_text()
    assert (server == "dunst\n") == (name == "xfce")

    if name == "gnome":
        for key, value in {"host": "proxy.example.org", "port": 3128}.items():
            person.check("gsettings", "set", "org.gnome.system.proxy.https", key, value)
        person.check("gsettings", "set", "org.gnome.system.proxy", "mode", "manual")
        ask = (NAME, PATH, "org.pushrelay.Diagnostics1", "GetProxy", "s", "wss://example.org")
        until(lambda: "proxy.example.org:3128" in str(person.call(*ask)))
        person.click("No display")
        until(lambda: person.processes("sleep"), "the app that the click starts")

    daemon = person.owner_of(NAME)
    person.log_out()
    if name == "gnome":
        # Its logout ends its apps, and restarts the bus.
        until(lambda: not person.processes("sleep") and not daemon.exists())
    push(broker, "Logged out")
    assert_runs_in_its_unit(person)

    person.log_in(name)
    person.check("notify-send", "Once more")
    person.wait_for_notification("Logged out")


def test_an_upgrade_from_the_last_release_while_it_runs(person, broker):
    if not any(RELEASED.iterdir()):
        pytest.skip(f"this copy's history lacks the released version, {RELEASED.name}")
    # That release cannot use the keyring of an account's first session.
    person.log_in("xfce")
    person.log_out()
    until(lambda: not person.runtime_dir.exists())
    shutil.rmtree(person.home / ".local/state/push-relay", ignore_errors=True)
    install(RELEASED)
    person.log_in("xfce")
    until(lambda: person.owner_of(NAME))
    assert unit(person, "MainPID") == "0", "that release runs outside its unit here"
    subscribe(person, broker, "--inbox")
    push(broker, "Before")
    assert person.daemon_version() == "0.2.0"

    install(PACKAGES)
    broker.push("users/alice", title="During")
    until(lambda: person.daemon_version() == VERSION)
    assert_runs_in_its_unit(person)
    person.wait_for_notification("During")
    push(broker, "After")
    assert read_titles(person, 3) == ["Before", "During", "After"]
    assert len({connect.client_id for connect in broker.received("connect")}) == 1


@pytest.mark.parametrize("bus", BUSES)
def test_a_later_upgrade_hands_over_and_a_removal_ends_it(person, broker, bus):
    person.linger()
    subscribe(person, broker, "--inbox")
    push(broker, "Before")
    copy_daemon(DAEMON.parent, "9.0.0", source=DAEMON)
    broker.wait_received("connect", 2)
    assert person.daemon_version() == "9.0.0"
    assert_runs_in_its_unit(person)
    push(broker, "After")
    assert read_titles(person, 2) == ["Before", "After"]

    check("apt-get", "remove", "--yes", "push-relay")
    until(lambda: not person.processes("push-relayd"))
    assert person.daemon_version() is None


@pytest.mark.parametrize("bus", BUSES)
def test_a_users_copy_runs_in_its_unit_until_the_package_is_as_new(person, broker, bus):
    person.linger()
    subscribe(person, broker, "--inbox")
    push(broker, "Before")
    copy = person.home / ".local/share/push-relay/push-relayd"
    person.check(copy_daemon(person.home, "9.0.0", source=DAEMON), "--install")
    assert (person.owner_of(NAME) / "exe").readlink() == copy
    assert_runs_in_its_unit(person)

    copy_daemon(DAEMON.parent, "9.0.0", source=DAEMON)
    for _ in range(2):
        person.systemctl("restart", UNIT)
        assert (person.owner_of(NAME) / "exe").readlink() == DAEMON
    assert not copy.exists()
    assert read_titles(person, 1) == ["Before"]


@pytest.mark.parametrize("bus", BUSES)
def test_a_failed_start_is_a_failure_and_is_tried_again_at_each_call(person, bus):
    person.linger()
    person.write(".local/state/push-relay", "not a folder")
    for _ in range(8):
        result = person.run("push-relay", "status")
        assert result.returncode != 0
        assert ".local/state/push-relay" in result.stdout
        until(lambda: unit(person, "ActiveState") == "failed")
        assert unit(person, "Result") == "exit-code"
    (person.home / ".local/state/push-relay").unlink()
    person.check("push-relay", "status")


@pytest.mark.parametrize("bus", BUSES)
def test_the_manuals_ways_to_read_each_step_and_to_switch_it_off(person, broker, bus):
    person.linger()
    subscribe(person, broker)
    listener = person.spawn("push-relay", "listen")
    push(broker, "Before")
    listener.wait_for_log("Before")
    # It may search the keys of an encrypted home.
    assert unit(person, "KeyringMode") == "inherit"

    person.systemctl("mask", "--runtime", "--now", UNIT)
    verbose = person.spawn("push-relayd", "--verbose")
    push(broker, "During")
    listener.wait_for_log("During")
    verbose.wait_for_log("Connected to")
    assert verbose.stop() == 0
    person.systemctl("unmask", "--runtime", UNIT)
    person.systemctl("start", UNIT)
    push(broker, "After")
    listener.wait_for_log("After")
    assert_runs_in_its_unit(person)

    person.systemctl("mask", "--now", UNIT)
    assert person.run("push-relayd", "--install").returncode == 1
    assert person.run("push-relay", "status").returncode != 0
    assert person.processes("push-relayd") == []


def test_the_journal_has_the_app_and_the_event_as_fields(person, broker):
    person.linger()
    verbose = f"[Service]\nExecStart=\nExecStart={DAEMON} --verbose\n"
    person.write(f".config/systemd/user/{UNIT}.d/verbose.conf", verbose)
    person.systemctl("daemon-reload")
    subscribe_shop(person, broker)
    push(broker, "Secret title")
    fields = [f"PUSH_RELAY_APP={SHOP}", "PUSH_RELAY_EVENT=fate"]
    until(lambda: "users/alice" in person.run("journalctl", "--user", *fields).stdout)
    assert "Secret title" not in person.check("journalctl", "--user", "--output=verbose")
