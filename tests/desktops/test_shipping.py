"""An app that carries the daemon in its npm package, on a Debian 13 with none of our packages."""

import json
import shutil
from pathlib import Path

import pytest
from logins import check

from support.versions import VERSION, copy_daemon
from support.waiting import until

APP = Path("/results/app")
OWN = "users/alice"
NEWER = "9.0.0"


def unpack(person, name, version=None):
    """Puts the app into the person's home, as a download would, and returns its script."""
    folder = shutil.copytree(APP, person.home / name, symlinks=True)
    if version:
        [daemon] = folder.glob("node_modules/push-relay/bin/*/push-relayd")
        copy_daemon(daemon.parent, version, source=daemon)
    check("chown", "--recursive", f"{person.name}:", folder)
    return folder / "shipped-app.mjs"


def sources(person):
    """The names under which GNOME Shell lists its notifications."""
    shell = ("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell")
    script = "Main.messageTray.getSources().map(source => source.title)"
    return json.loads(person.call(*shell, "Eval", "s", script)[1])


def our_files(person):
    names = (str(path.relative_to(person.home)) for path in person.home.rglob("*"))
    return {name for name in names if "relay" in name.lower() and not name.startswith("Team Chat")}


@pytest.mark.parametrize("bus", ["dbus-daemon"])
def test_an_app_brings_the_daemon_and_a_newer_app_takes_over(person, broker, bus):
    assert shutil.which("push-relayd") is None
    person.log_in("gnome")
    heard = person.home / "heard"
    script = unpack(person, "Team Chat 1")
    entry = f'[Desktop Entry]\nType=Application\nName=Team Chat\nExec=node "{script}"\n'
    person.write(".local/share/applications/team-chat.desktop", entry)
    account = {"pushEndpoint": broker.url, "project": broker.project}
    person.write("account", json.dumps(account | {"session": broker.session("alice")}))

    assert person.check("node", script, "account") == ""
    assert person.daemon_version() == VERSION
    main = person.systemctl("show", "--value", "--property=MainPID", "push-relay.service")
    assert person.processes("push-relayd") == [main]

    broker.push(OWN, {"data": {"room": "lunch"}}, title="Soup?")
    person.wait_for_notification("Soup?")
    assert "Team Chat" in sources(person)
    person.click("Soup?")
    until(lambda: heard.exists() and not person.processes("node"), "the app that the click starts")
    assert heard.read_text().splitlines() == ["click lunch", "Soup?"]

    broker.push(OWN, title="Before")
    person.wait_for_notification("Before")
    assert person.check("node", unpack(person, "Team Chat 2", NEWER)) == ""
    assert person.daemon_version() == NEWER
    broker.push(OWN, title="After")
    person.wait_for_notification("After")
    # The older app goes on with the newer daemon.
    assert person.check("node", script) == ""
    assert person.daemon_version() == NEWER
    assert heard.read_text().splitlines()[2:] == ["Before", "After"]

    person.check(person.home / ".local/share/push-relay/push-relayd", "--uninstall")
    until(lambda: not person.processes("push-relayd"))
    left = our_files(person)
    assert left
    assert {name for name in left if not name.startswith(".local/state/push-relay")} == set()
    assert person.daemon_version() is None
