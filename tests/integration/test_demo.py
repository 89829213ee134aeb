"""tools/demo, with and without a desktop."""

import signal
from pathlib import Path

import pytest

from support import paths
from support.waiting import until

DEMO = paths.SOURCE / "tools/demo"
TITLE = "Your order has shipped"


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def running_in(folder):
    """The processes whose working directory is, or was, under `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder):
                found.append(link.parent)
        except OSError:
            continue  # It has ended, or is another user's.
    return found


@pytest.fixture
def temporary(desktop):
    return Path(desktop.env["TMPDIR"])


@pytest.fixture
def build_with(desktop):
    """A build folder whose `push-relay` is a script that runs first, before the real one."""

    def built(script):
        folder = desktop.folder("build")
        (folder / "tools/cli").mkdir(parents=True)
        (folder / "daemon").symlink_to(paths.DAEMON.parent)
        (folder / "tools/broker").symlink_to(paths.BROKER.parent)
        command = folder / "tools/cli/push-relay"
        command.write_text(f'#!/bin/sh\n{script}\nexec "{paths.COMMAND}" "$@"\n')
        command.chmod(0o755)
        return folder

    return built


@pytest.mark.parametrize("bus", ["none", "without a notification server"])
def test_without_a_desktop_the_notification_is_printed(desktop, temporary, bus):
    no_bus = {"DBUS_SESSION_BUS_ADDRESS": "", "XDG_RUNTIME_DIR": str(desktop.folder("empty"))}
    result = desktop.run(DEMO, "--built", paths.BUILD, env=no_bus if bus == "none" else {})

    assert (result.returncode, result.stderr) == (0, "")
    assert "Connections to the broker: 1" in result.stdout
    arrivals, notification = result.stdout.split("\n4. ")[1].split("\n5. ")
    assert arrivals.count(TITLE) == 2
    assert "no desktop" in notification
    assert f"| Demo Shop\n   | {TITLE}" in notification
    assert (running_in(temporary), list(temporary.iterdir()), files(desktop.home)) == ([], [], {})


def test_on_a_desktop_it_shows_there_and_spares_the_users_daemon(
    desktop, daemon, signals, notifications
):
    before = files(desktop.home)
    result = desktop.run(DEMO, "--built", paths.BUILD)

    assert result.returncode == 0, result.stderr
    assert "on your desktop" in result.stdout
    assert [(n.app_name, n.summary, n.actions) for n in notifications.shown] == [
        ("Demo Shop", TITLE, [])
    ]
    assert (signals, files(desktop.home)) == ([], before)


def test_it_fails_unless_the_push_arrives(desktop, temporary, build_with):
    result = desktop.run(DEMO, "--built", build_with('[ "$1" != listen ] || exit 0'))
    assert (result.returncode, "The demo failed" in result.stderr) == (1, True)
    assert (running_in(temporary), list(temporary.iterdir())) == ([], [])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_demo_leaves_nothing(desktop, temporary, build_with, ending):
    # Without its push, the demo waits in `listen`.
    demo = desktop.spawn(DEMO, "--built", build_with('[ "$1" != send ] || exit 0'))
    demo.wait_for_log("push-relay listen")
    assert len(running_in(temporary)) >= 3
    demo.send_signal(ending)

    assert demo.wait() == 128 + ending
    until(lambda: not running_in(temporary))
    assert list(temporary.iterdir()) == []
