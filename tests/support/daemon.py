"""The real push-relayd on a private desktop."""

import signal

from . import paths
from .app import NAME, PATH, RELAY, App
from .process import assert_no_fault_report
from .waiting import until


class Daemon:
    """Fails the test if the daemon crashes, reports a fault or does not exit 0 on SIGTERM."""

    def __init__(self, desktop):
        self.desktop = desktop
        self.state = desktop.state_home / "push-relay"
        self.config = desktop.config_home / "push-relay/config.ini"
        self.process = None
        self._runs = []
        self._is_recorded = False

    def configure(self, **keys):
        """Writes config.ini for the next start; `keep_alive=1` gives `keep-alive=1`."""
        lines = [f"{key.replace('_', '-')}={value}\n" for key, value in keys.items()]
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text("[daemon]\n" + "".join(lines))

    def start(self, *arguments, wrapper=(), **options):
        """Returns once it serves. `wrapper` is a command that executes it; options as `spawn`."""
        assert self.process is None, "the daemon is running already"
        process = self.desktop.spawn(*wrapper, paths.DAEMON, *arguments, **options)
        self._runs.append(process)
        process.wait_until(lambda: self.desktop.bus.has_owner(NAME), "it took its name")
        self.process = process
        if self._is_recorded:
            self._ask_for_signals()
        return self

    def stop(self):
        self._end(signal.SIGTERM, expected_status=0)

    def kill(self):
        self._end(signal.SIGKILL, expected_status=-signal.SIGKILL)

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        if self.process:
            self.stop()

    @property
    def log(self):
        """The output of all its runs in this test."""
        return "".join(process.log for process in self._runs)

    def app(self, app_id="org.example.Shop"):
        """Returns a client with a bus connection of its own."""
        return App(self.desktop.connect(), app_id)

    def record_signals(self):
        """Returns a list that gains the signals of this run and of later ones."""
        signals = self.desktop.bus.record(NAME)
        self._is_recorded = True
        if self.process:
            self._ask_for_signals()
        return signals

    def _ask_for_signals(self):
        self.desktop.bus.call(RELAY, "ListApps")

    def properties(self):
        target = (NAME, PATH, "org.freedesktop.DBus.Properties")
        return self.desktop.bus.call(target, "GetAll", "s", NAME)

    def _end(self, signal_number, expected_status):
        process, self.process = self.process, None
        assert process.poll() is None, f"the daemon died ({process.returncode}):\n{process.log}"
        process.send_signal(signal_number)
        status = process.wait()
        assert_no_fault_report("the daemon", process.log)
        assert status == expected_status, f"the daemon exited {status}:\n{process.log}"
        until(lambda: not self.desktop.bus.has_owner(NAME))
