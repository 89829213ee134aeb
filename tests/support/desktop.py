"""A private desktop: its own home, XDG folders and bus, and the programs running on it."""

import contextlib
import itertools
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from .bus import BUS, Connection
from .process import Process, assert_no_fault_report
from .waiting import WAIT_TIMEOUT

# No standard service folders, so that nothing installed on this machine can be activated.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <auth>EXTERNAL</auth>
  <servicedir>{services}</servicedir>
  <policy context="default">
    <allow own="*"/>
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
  </policy>
  <limit name="auth_timeout">240000</limit>
  <limit name="service_start_timeout">240000</limit>
  <limit name="max_message_size">1000000000</limit>
  <limit name="max_replies_per_connection">50000</limit>
</busconfig>
"""

INHERITED = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS")
FIXED = {
    "LANG": "C.UTF-8",
    "G_DEBUG": "fatal-criticals",
    "G_SLICE": "always-malloc",  # Or LeakSanitizer sees nothing of GLib before 2.76.
    "GIO_USE_NETWORK_MONITOR": "base",
    "GIO_USE_PROXY_RESOLVER": "dummy",
    "GIO_USE_VFS": "local",
    "GSETTINGS_BACKEND": "memory",
}


class Desktop(contextlib.ExitStack):
    """Programs started here get `env` and nothing else; leaving the context ends them all."""

    def __init__(self):
        super().__init__()
        # Not under pytest's own folder, whose path can be too long for a socket's address.
        self.root = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="push-relay-")))
        self.home = self.folder("home")
        self.config_home = self.folder("home/.config")
        self.data_home = self.folder("home/.local/share")
        self.state_home = self.folder("home/.local/state")
        self.cache_home = self.folder("home/.cache")
        self.runtime_dir = self.folder("run")
        self.services = self.folder("home/.local/share/dbus-1/services")
        self.address = f"unix:path={self.runtime_dir}/bus"
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ} | FIXED
        self.env |= {
            "HOME": str(self.home),
            "TMPDIR": str(self.folder("tmp")),
            "XDG_CONFIG_HOME": str(self.config_home),
            "XDG_CONFIG_DIRS": str(self.folder("etc")),
            "XDG_DATA_HOME": str(self.data_home),
            "XDG_STATE_HOME": str(self.state_home),
            "XDG_CACHE_HOME": str(self.cache_home),
            "XDG_RUNTIME_DIR": str(self.runtime_dir),
            "DBUS_SESSION_BUS_ADDRESS": self.address,
            "DBUS_SYSTEM_BUS_ADDRESS": self.address,
        }
        self._numbers = itertools.count(1)

    def __enter__(self):
        config = self.root / "bus.conf"
        config.write_text(
            BUS_CONFIG.format(socket=self.runtime_dir / "bus", services=self.services)
        )
        self.bus_process = self.spawn("dbus-daemon", "--config-file", config, "--print-address")
        self.bus_process.wait_for_log("guid=")
        self.bus = self.connect()
        return self

    def folder(self, name):
        path = self.root / name
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path

    def connect(self):
        """Returns a new peer on the bus."""
        return self.enter_context(contextlib.closing(Connection(self.address)))

    def spawn(self, *argv, env=None, **options):
        """Starts a Process. `env` adds to the desktop's; the options are Popen's."""
        name = f"{next(self._numbers)}-{Path(argv[0]).name}"
        log_path = self.folder("logs") / name
        options = {"cwd": self.home, "env": self.env | (env or {})} | options
        process = Process(argv, log_path, **options)
        self.callback(self._finish, name, process)
        return process

    def run(self, *argv, env=None, input="", **options):
        """Runs a program to its end and returns the CompletedProcess, with its output as text."""
        options = {
            "cwd": self.home,
            "env": self.env | (env or {}),
            "input": None if "stdin" in options else input,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
            "errors": "surrogateescape",
            "timeout": WAIT_TIMEOUT,
        } | options
        result = subprocess.run([str(a) for a in argv], check=False, **options)
        assert_no_fault_report(argv[0], result.stderr or "")
        return result

    def add_service(self, name, *argv):
        """Lets the bus start `argv` for `name`."""
        command = shlex.join(str(a) for a in argv)
        service = f"[D-BUS Service]\nName={name}\nExec={command}\n"
        (self.services / f"{name}.service").write_text(service)
        self.bus.call(BUS, "ReloadConfig")

    @staticmethod
    def _finish(name, process):
        process.close()
        if log := process.log:
            print(f"--- {name}\n{log[-8000:]}")  # pytest shows it when the test has failed.
        assert_no_fault_report(name, log)
