"""The Debian packages, installed by the README's line into a throw-away minimal system."""

import contextlib
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support import paths
from support.versions import VERSION
from support.waiting import until

CACHE = Path(os.environ["PUSH_RELAY_TEST_CACHE"])
# tests/desktops/run has built both. The first release was one package.
PACKAGES = paths.SOURCE / "build-desktops/build-package"
RELEASED = CACHE / "releases/be3a5c5"
# From /packages, which has the folder that the line names.
INSTALL = re.search(
    r"tools/package && sudo (apt install \S+)", (paths.SOURCE / "README.md").read_text()
)[1]
RUN_TIME = {
    "gir1.2-pushrelay-1.0",
    "libpush-relay-common",
    "libpush-relay1",
    "push-relay",
    "push-relay-broker",
    "push-relay-settings",
}


class System:
    """A root shell in a copy of the base tree. It shares loopback with the tests."""

    def __init__(self):
        downloads = CACHE / "downloads"
        downloads.mkdir(exist_ok=True)
        command = [paths.SOURCE / "tests/desktops/tree", "enter", "base", "--online"]
        command += ["--read", f"{PACKAGES}:/packages/build-package"]
        command += ["--read", f"{RELEASED}:/released", "--read", f"{paths.SOURCE}:/source"]
        command += ["--write", f"{downloads}:/var/cache/apt/archives", "bash"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._shell = subprocess.Popen(command, text=True, **pipes)
        settings = 'APT::Get::Assume-Yes "true"; APT::Keep-Downloaded-Packages "true";'
        self.root(f"echo '{settings}' >/etc/apt/apt.conf.d/91tests")
        self.root("apt-get update -q || apt-get update -q")

    def root(self, script):
        """Runs a script that must succeed, and returns its output."""
        __tracebackhide__ = True
        command = f"timeout 900 bash -e -c {shlex.quote(script)} </dev/null 2>&1"
        print(
            f"cd /packages; {command}; printf '\\nstatus: %s\\n' $?",
            file=self._shell.stdin,
            flush=True,
        )
        output = ""
        while not (line := self._shell.stdout.readline()).startswith("status: "):
            assert line, f"the shell has ended:\n{output}"
            output += line
        assert line == "status: 0\n", f"{script}\n{output[-5000:]}"
        return output.strip()

    def user(self, script):
        __tracebackhide__ = True
        env = "env HOME=/home/tester DBUS_SESSION_BUS_ADDRESS=unix:path=/home/tester/bus"
        become = "setpriv --reuid tester --regid tester --clear-groups"
        return self.root(f"{become} {env} bash -e -c {shlex.quote('cd; ' + script)}")

    def start_session(self):
        self.root("install -d -o tester /home/tester")
        self.user("dbus-daemon --session --fork --address $DBUS_SESSION_BUS_ADDRESS")

    def log_in(self, broker):
        self.user(f"echo {broker.session('alice')} >session")
        where = f"--push-endpoint {broker.url} --project {broker.project}"
        self.user(f"push-relay login {where} --session-file session")

    def installed(self):
        listed = self.root("dpkg-query -W -f '${db:Status-Status} ${Package} ${Version}\\n'")
        return dict(re.findall(r"^installed (\S+) (\S+)", listed, re.M))

    def close(self):
        self._shell.communicate()


@pytest.fixture(scope="module")
def fresh():
    with contextlib.closing(System()) as system:
        # As a person's apt would, which takes recommended packages too.
        system.plan = system.root(f"{INSTALL} --simulate --install-recommends")
        system.root(INSTALL)
        system.start_session()
        yield system


def ours(system):
    return {
        name: version
        for name, version in system.installed().items()
        if re.search("push-?relay", name)
    }


def test_the_line_installs_all_but_development_files(fresh):
    assert ours(fresh) == dict.fromkeys(RUN_TIME, VERSION)
    planned = re.findall(r"^Inst (\S+)", fresh.plan, re.M)
    assert set(planned) >= RUN_TIME
    assert [name for name in planned if name.endswith("-dev")] == []


def test_lintian_misses_only_the_licence():
    options = ["--fail-on", "error,warning", "--suppress-tags", "no-copyright-file"]
    subprocess.run(["lintian", *options, *PACKAGES.glob(f"*_{VERSION}_*.deb")], check=True)


def test_the_dependencies_suffice_and_the_bus_starts_the_daemon(fresh, broker):
    assert "not found" not in fresh.root("ldd /usr/bin/push-relay* /usr/lib/*/libpush-relay.so.1")
    for program in ("push-relay-broker", "push-relay-settings"):
        assert VERSION in fresh.user(f"{program} --version")
    fresh.log_in(broker)
    fresh.user("push-relay subscribe")
    broker.push("users/alice", title="Installed")
    assert "Installed" in fresh.user("push-relay listen --count 1")
    fresh.user("push-relay logout")


def test_python_finds_the_library(fresh):
    fresh.root("apt-get install python3-gi")
    program = "from gi.repository import PushRelay; print(PushRelay.Client.new('a.b').get_app())"
    assert fresh.user(f'python3 -W ignore -c "{program}"') == "a.b"


def test_the_development_package_builds_an_app(fresh, broker):
    fresh.root("apt-get install gcc libc6-dev ./build-package/libpush-relay-dev_*.deb")
    flags = "$(pkg-config --cflags --libs push-relay-1)"
    fresh.root(f"gcc -o /home/tester/shop /source/data/flatpak/sandboxed-shop.c {flags}")
    fresh.user(f"echo {broker.session('alice')} >session; ./shop {broker.url} shop session")
    assert "org.example.Shop" in fresh.user("push-relay status")


def test_an_upgrade_keeps_the_sign_in_and_the_inbox(broker):
    if not any(RELEASED.iterdir()):
        pytest.skip(f"this copy's history lacks the released version, {RELEASED.name}")
    with contextlib.closing(System()) as system:
        system.root("apt-get install /released/*.deb")
        system.start_session()
        system.log_in(broker)
        system.user("push-relay subscribe --inbox")
        broker.push("users/alice", title="Before")
        broker.wait_acknowledged()

        system.root(INSTALL)
        assert ours(system) == dict.fromkeys(RUN_TIME, VERSION)
        assert system.root("dpkg --audit; dpkg --verify " + " ".join(RUN_TIME)) == ""
        # Without systemd, the package cannot reach the former daemon. NEWS gives this step.
        system.user("push-relayd --install")
        until(lambda: "connected" in system.user("push-relay status"))
        broker.push("users/alice", title="After")
        assert re.findall("Before|After", system.user("push-relay listen --count 2")) == [
            "Before",
            "After",
        ]

        system.root("apt-get purge " + " ".join(RUN_TIME))
        assert system.root("find /etc /usr -iname '*push*relay*'") == ""
