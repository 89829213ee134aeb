"""A private desktop with a screen, on which other projects' programs run."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support.bus import BUS
from support.desktop import Desktop
from support.process import Process
from support.waiting import until

RESULTS = Path(os.environ["PUSH_RELAY_RESULTS"])
WIDTH, HEIGHT = 1280, 900

SYSTEM_BUS_CONFIG = """<busconfig>
  <listen>unix:path={socket}</listen>
  <policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>
"""


class Session(Desktop):
    """Its logs and a trace of its bus stay in RESULTS, under `name`."""

    def __init__(self, name):
        super().__init__()
        self.results = RESULTS / re.sub(r"\W+", "-", name).strip("-")
        self.results.mkdir(exist_ok=True)
        # The real settings are needed, and other projects' warnings are not ours to fail on.
        del self.env["GSETTINGS_BACKEND"], self.env["G_DEBUG"]
        self.env |= {
            "USER": "tester",
            "XDG_CONFIG_DIRS": "/etc/xdg",
            "XDG_DATA_DIRS": f"{self.data_home}/flatpak/exports/share:/usr/share",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.runtime_dir}/system-bus",
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "QT_QUICK_BACKEND": "software",
        }
        (self.data_home / "applications").mkdir()
        self.callback(shutil.copytree, self.folder("logs"), self.results / "logs")

    def __enter__(self):
        config = self.root / "system-bus.conf"
        config.write_text(SYSTEM_BUS_CONFIG.format(socket=self.runtime_dir / "system-bus"))
        self.launch("dbus-daemon", "--config-file", config, "--print-address").wait_for_log("guid=")
        screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp", "-noreset"]
        xvfb = self.launch("Xvfb", "-displayfd", "1", *screen, stderr=subprocess.DEVNULL)
        self.env["DISPLAY"] = ":" + xvfb.wait_for_log(r"(\d+)\n")[1]
        super().__enter__()
        self.trace = self.launch("dbus-monitor", "--session")
        self.trace.wait_for_log("NameLost")
        return self

    def launch(self, *argv, env=None, **options):
        """Like `spawn`, for a program whose criticals do not fail the test."""
        number = len(list(self.results.glob("*.log"))) + 1
        log_path = self.results / f"{number}-{Path(argv[0]).name}.log"
        process = Process(argv, log_path, cwd=self.home, env=self.env | (env or {}), **options)
        self.callback(process.close)
        return process

    def launch_service(self, name, *argv, **options):
        process = self.launch(*argv, **options)
        process.wait_until(lambda: self.bus.has_owner(name), f"it took the name {name}")
        return process

    def allow_services(self, *names):
        """Lets the bus start these of the system's services. It can start no others."""
        for name in names:
            source = Path(f"/usr/share/dbus-1/services/{name}.service")
            # Its output would go to the bus's log, which is searched for our own faults.
            text = re.sub("(?m)^Exec=(.*)", r"Exec=/bin/sh -c 'exec \1 2>&-'", source.read_text())
            (self.services / source.name).write_text(text)
        self.bus.call(BUS, "ReloadConfig")

    def check(self, *argv, **options):
        """Runs a program that must succeed, and returns its output."""
        __tracebackhide__ = True
        result = self.run(*argv, **options)
        assert result.returncode == 0, f"{argv}: {result.stdout}{result.stderr}"
        return result.stdout

    def point_at(self, x, y):
        self.check("xdotool", "mousemove", round(x), round(y))

    def click_at(self, x, y, button=1):
        self.check("xdotool", "mousemove", round(x), round(y), "click", button)

    def type(self, text):
        """Types a line and presses Enter."""
        self.check("xdotool", "type", "--", text)
        self.press("Return")

    def press(self, key):
        self.check("xdotool", "key", key)

    def screenshot(self, name, *options):
        self.check("import", "-window", "root", *options, self.results / f"{name}.png")


def at_rest(measure):
    """Waits until `measure` gives the same true value three times running, as animations end."""
    __tracebackhide__ = True
    values = []

    def is_steady():
        values.append(measure())
        return len(values) >= 3 and values[-3] == values[-2] == values[-1] and values[-1]

    return until(is_steady, "something on screen to appear and stop moving")
