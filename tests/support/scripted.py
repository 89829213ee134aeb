"""A program in another language that a test drives with lines of JSON."""

import contextlib
import itertools
import json
import subprocess
import threading

import pytest


class ScriptError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.message = error.get("code"), error["message"]


@contextlib.contextmanager
def rejects(code, *fragments):
    """Expects an error with that code, and each of `fragments` in its message."""
    __tracebackhide__ = True
    with pytest.raises(ScriptError) as caught:
        yield
    assert caught.value.code == code, caught.value.message
    for fragment in fragments:
        assert fragment in caught.value.message


class Scripted:
    """Sends {id, …}, and reads {id, result}, {id, error} and {event, value}."""

    def __init__(self, desktop, *argv, env=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = desktop.spawn(*argv, env=env, encoding="utf-8", **pipes)
        self.history = []  # (event, value), oldest first
        self._answers = {}
        self._ids = itertools.count()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            record = json.loads(line)
            if "event" in record:
                self.history.append((record["event"], record["value"]))
            else:
                self._answers[record["id"]] = record

    def send(self, **request):
        """Returns a function that waits for the result."""
        number = next(self._ids)
        print(json.dumps({"id": number, **request}), file=self.process.stdin, flush=True)

        def result():
            answer = self.process.wait_until(lambda: self._answers.get(number), str(request))
            if "error" in answer:
                raise ScriptError(answer["error"])
            return answer["result"]

        return result

    def seen(self, event):
        return [value for name, value in self.history if name == event]

    def wait_for(self, event, count=1):
        """Returns `seen` once it has at least `count` values."""
        self.process.wait_until(lambda: len(self.seen(event)) >= count, f"{count} of {event}")
        return self.seen(event)

    def finish(self):
        """Ends its input, after which it must exit by itself, having complained of nothing."""
        self.process.stdin.close()
        assert (self.process.wait(), self.process.log) == (0, "")
        self._reader.join()
