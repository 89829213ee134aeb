"""A program that a test runs in the background, with its output in a file."""

import contextlib
import os
import re
import resource
import signal
import subprocess

from .waiting import WAIT_TIMEOUT, until

FAULT_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|: runtime error: |-CRITICAL \*\*")


def assert_no_fault_report(name, output):
    __tracebackhide__ = True
    assert not FAULT_REPORT.search(output), f"{name} reported a fault:\n{output[-20000:]}"


class Process(subprocess.Popen):
    """A Popen whose standard output and error go to `log`, unless they are redirected."""

    def __init__(self, argv, log_path, **options):
        self.log_path = log_path
        with log_path.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            super().__init__([str(a) for a in argv], start_new_session=True, **streams | options)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_until(self, condition, what):
        """Like `until`, but fails as soon as the program has ended."""

        def check():
            ended = self.poll() is not None
            value = condition()
            assert value or not ended, f"exit {self.returncode} before {what}:\n{self.log}"
            return value

        return until(check, what)

    def wait_for_log(self, pattern):
        """Returns the match of a regular expression, once the output has one."""
        return self.wait_until(lambda: re.search(pattern, self.log), f"output like {pattern!r}")

    @contextlib.contextmanager
    def writes_failing(self, past=0):
        """Meanwhile no file of it can grow `past` that size. It must be ignoring SIGXFSZ."""
        unlimited = resource.RLIM_INFINITY
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (past, unlimited))
        yield
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))

    def wait(self, timeout=WAIT_TIMEOUT):
        return super().wait(timeout)

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.terminate()
        return self.wait()

    def close(self):
        """Ends the program and whatever it started."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.stop()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
