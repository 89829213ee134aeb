"""Waiting for a condition, which is the only way in which a test waits."""

import inspect
import time

# Long enough for a sanitizer build on an overloaded machine. Only a failing test waits this long.
WAIT_TIMEOUT = 90


def until(condition, what=None, timeout=WAIT_TIMEOUT):
    """Polls `condition` and returns its first true value."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            what = what or inspect.getsource(condition).strip()
            raise AssertionError(f"gave up after {timeout} s of waiting for: {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
