"""People who log in and out of a tree that has booted, through LightDM, PAM and logind.

    def test_it(person):                 # a new account, from conftest.py
        person.log_in("xfce")
        person.check("notify-send", "Hello")
        person.wait_for_notification("Hello")

The tests run as root in that tree. On XFCE the notification server is dunst, which the bus starts
when a program asks for it. It is installed for GNOME too, where it must never run.
"""

import functools
import itertools
import json
import pwd
import re
import shutil
import subprocess
from pathlib import Path

from support.app import NAME, PATH
from support.bus import BUS
from support.process import Process
from support.waiting import WAIT_TIMEOUT, until

RESULTS = Path("/results")
PASSWORD = "correct horse"
REQUEST = Path("/run/greeter/request")
NOTIFICATIONS = "org.freedesktop.Notifications"
GNOME_LIST = "Main.messageTray.getSources().flatMap(source => source.notifications)"
SESSIONS = {"gnome": "gnome-xorg", "xfce": "xfce"}
LOG_OUT = {
    "gnome": ("gnome-session-quit", "--logout", "--no-prompt", "--force"),
    "xfce": ("xfce4-session-logout", "--logout", "--fast"),
}

FILES = {
    "/etc/lightdm/lightdm.conf": """
[LightDM]
logind-check-graphical=false
lock-memory=false
[Seat:*]
xserver-command=/usr/local/bin/xserver
greeter-session=tests
""",
    "/usr/share/xgreeters/tests.desktop": f"""
[Desktop Entry]
Exec={Path(__file__).with_name("greeter")}
""",
    # There is no virtual terminal. LightDM gives the display first, and then among others -auth.
    "/usr/local/bin/xserver": r"""#!/bin/bash
[[ $* =~ -auth\ ([^ ]+) ]]
exec Xvfb "$1" -auth "${BASH_REMATCH[1]}" -screen 0 1024x768x24 -nolisten tcp
""",
    "/etc/security/pam_env.conf": "XDG_VTNR OVERRIDE=0\nLIBGL_ALWAYS_SOFTWARE DEFAULT=1\n",
    # By default the user's services stay for 10 s after the last logout.
    "/etc/systemd/logind.conf.d/tests.conf": "[Login]\nUserStopDelaySec=1\n",
    "/etc/systemd/user/org.gnome.Shell@x11.service.d/tests.conf": """
[Service]
ExecStart=
ExecStart=/usr/bin/gnome-shell --unsafe-mode
""",
    "/usr/share/glib-2.0/schemas/zz-tests.gschema.override": """
[org.gnome.shell]
welcome-dialog-last-shown-version='999'
[org.gnome.desktop.interface]
enable-animations=false
""",
    "/etc/xdg/dunst/dunstrc": "[record]\ntimeout=0\nscript=/usr/local/bin/record\n",
    "/usr/local/bin/record": '#!/bin/sh\necho "$DUNST_SUMMARY" >>"$XDG_RUNTIME_DIR/shown"\n',
}
# Other notification servers, and programs that only take time.
UNWANTED = (
    "usr/share/dbus-1/services/*.Notifications.service",
    "etc/xdg/autostart/xfce4-notifyd.desktop",
    "etc/xdg/autostart/localsearch*",
    "etc/systemd/user/*/drkonqi*",
    "etc/systemd/user/*/localsearch*",
)

_numbers = itertools.count(1)


def check(*argv, **options):
    """Runs a program that must succeed, and returns its output."""
    __tracebackhide__ = True
    result = run(*argv, **options)
    assert result.returncode == 0, f"{argv}: {result.stdout}"
    return result.stdout.strip()


def run(*argv, input="", **options):
    streams = {"input": input, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    argv = [str(argument) for argument in argv]
    return subprocess.run(argv, text=True, timeout=WAIT_TIMEOUT, check=False, **streams, **options)


@functools.cache
def start_display_manager():
    for name, text in FILES.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
    for pattern in UNWANTED:
        for path in Path("/").glob(pattern):
            if not path.name.startswith("org.gnome."):
                path.unlink()
    REQUEST.parent.mkdir()
    shutil.chown(REQUEST.parent, "lightdm")
    check("glib-compile-schemas", "/usr/share/glib-2.0/schemas")
    check("systemctl", "restart", "systemd-logind")
    check("systemctl", "start", "lightdm")


class Person:
    """A new account without privileges, whose bus is "dbus-daemon" or "dbus-broker"."""

    def __init__(self, bus="dbus-daemon"):
        start_display_manager()
        self.name = f"person{next(_numbers)}"
        self.desktop = self._display = None
        self._spawned = []
        check("useradd", "--create-home", "--shell", "/bin/bash", self.name)
        check("chpasswd", input=f"{self.name}:{PASSWORD}")
        entry = pwd.getpwnam(self.name)
        self.uid, self.home = entry.pw_uid, Path(entry.pw_dir)
        self.runtime_dir = Path(f"/run/user/{self.uid}")
        verb = {"dbus-daemon": "disable", "dbus-broker": "enable"}[bus]
        check("systemctl", "--global", verb, "dbus-broker")

    def _options(self, env=None):
        base = {
            "HOME": str(self.home),
            "USER": self.name,
            "LANG": "C.UTF-8",
            "PATH": "/usr/local/bin:/usr/bin",
            "XDG_RUNTIME_DIR": str(self.runtime_dir),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.runtime_dir}/bus",
        }
        if self.desktop:
            base |= {"DISPLAY": self._display, "XDG_CURRENT_DESKTOP": self.desktop.upper()}
        identity = {"user": self.name, "group": self.name, "extra_groups": []}
        return {"env": base | (env or {}), "cwd": self.home, **identity}

    def run(self, *argv, env=None, **options):
        """Returns the CompletedProcess. Its `stdout` has the standard error too."""
        return run(*argv, **self._options(env) | options)

    def check(self, *argv, env=None, **options):
        __tracebackhide__ = True
        return check(*argv, **self._options(env) | options)

    def spawn(self, *argv, env=None, **options):
        log = RESULTS / f"{self.name}-{len(self._spawned) + 1}-{Path(argv[0]).name}.log"
        self._spawned.append(Process(argv, log, **self._options(env) | options))
        return self._spawned[-1]

    def write(self, name, text):
        self.check("sh", "-c", 'mkdir -p "$(dirname "$0")" && cat >"$0"', name, input=text)

    def call(self, *arguments):
        """Returns the values of the reply to `busctl call`, or None if the call fails."""
        result = self.run("busctl", "--user", "--json=short", "call", *arguments)
        return json.loads(result.stdout)["data"] if result.returncode == 0 else None

    def daemon_version(self):
        """None if the daemon neither runs nor can be started."""
        properties = (NAME, PATH, "org.freedesktop.DBus.Properties")
        reply = self.call(*properties, "Get", "ss", NAME, "Version")
        return reply and reply[0]["data"]

    def owner_of(self, name):
        """The folder in /proc of the process that has this name on the bus, or None."""
        reply = self.call(*BUS, "GetConnectionUnixProcessID", "s", name)
        return reply and Path(f"/proc/{reply[0]}")

    def processes(self, name):
        return run("pgrep", "--uid", self.uid, "--exact", name).stdout.split()

    def systemctl(self, *arguments):
        return self.check("systemctl", "--user", *arguments)

    def linger(self):
        """Starts the user's systemd without a desktop, as ssh does too, and keeps it."""
        check("loginctl", "enable-linger", self.name)
        check("systemctl", "start", f"user@{self.uid}")

    def log_in(self, desktop):
        """Returns once "gnome" or "xfce" has run its autostart."""
        started = self.home / "started"
        started.unlink(missing_ok=True)
        entry = f"[Desktop Entry]\nType=Application\nName=Started\nExec=touch {started}\n"
        self.write(".config/autostart/zz-started.desktop", entry)
        new = REQUEST.with_suffix(".new")
        new.write_text(json.dumps([self.name, PASSWORD, SESSIONS[desktop]]))
        new.rename(REQUEST)
        until(started.exists, f"the login into {desktop}")
        self._display = re.search("^DISPLAY=(.*)", self.systemctl("show-environment"), re.M)[1]
        self.desktop = desktop
        if desktop == "gnome":
            until(lambda: self._in_shell("Main.layoutManager._startingUp") is False)

    def _has_desktop(self):
        rows = json.loads(check("loginctl", "list-sessions", "--json=short"))
        ours = [row["session"] for row in rows if row["uid"] == self.uid and row["seat"]]
        states = [run("loginctl", "show-session", "-P", "State", id).stdout for id in ours]
        return any(state.strip() in ("opening", "online", "active") for state in states)

    def log_out(self):
        # A session that is still starting refuses.
        until(lambda: self.run(*LOG_OUT[self.desktop]).returncode == 0 or not self._has_desktop())
        until(lambda: not self._has_desktop(), "the logout")
        self.desktop = None

    def _in_shell(self, script):
        shell = ("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell")
        reply = self.call(*shell, "Eval", "s", script)
        return json.loads(reply[1]) if reply and reply[0] else None

    def notifications(self):
        """The titles that GNOME Shell lists, or that dunst has shown since systemd started."""
        if self.desktop == "gnome":
            return self._in_shell(f"{GNOME_LIST}.map(n => n.title)") or []
        record = self.runtime_dir / "shown"
        return record.read_text().splitlines() if record.exists() else []

    def wait_for_notification(self, title):
        until(lambda: title in self.notifications(), f"the notification {title}")

    def click(self, title):
        """Invokes its default action. With dunst it must be the only one on the screen."""
        self.wait_for_notification(title)
        if self.desktop == "gnome":
            self._in_shell(f"{GNOME_LIST}.find(n => n.title == {json.dumps(title)}).activate(); 0")
        else:
            until(lambda: self.check("dunstctl", "count", "displayed") == "1")
            self.check("dunstctl", "action", "0")

    def close(self):
        """Ends all that the account runs, and keeps its journal."""
        for process in self._spawned:
            process.close()
        check("loginctl", "disable-linger", self.name)
        if self.desktop:
            check("systemctl", "restart", "lightdm")
        run("systemctl", "kill", "--signal=KILL", f"user-{self.uid}.slice")
        check("systemctl", "stop", f"user-{self.uid}.slice")
        journal = run("journalctl", "--output=short-precise", f"_UID={self.uid}").stdout
        (RESULTS / f"{self.name}.log").write_text(journal)
        print("\n".join(line for line in journal.splitlines() if "relay" in line.lower()))
