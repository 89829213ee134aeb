"""An app that uses libpush-relay, and does as a test tells it."""

import subprocess

from . import paths
from .waiting import until

DRIVER = paths.BUILD / "tests/support/library-driver"


class LibraryApp:
    """The commands are those of library-driver.c; keyword arguments become properties."""

    def __init__(self, desktop, app_id="org.example.Shop", wrapper=()):
        self.process = desktop.spawn(*wrapper, DRIVER, app_id, stdin=subprocess.PIPE, bufsize=0)
        self.killed = False
        desktop.callback(self.close)

    def seen(self, kind):
        """What followed `kind` on each line so far: message, opened, state, failed, …"""
        lines = self.process.log.split("\n")[:-1]
        return [line.partition(" ")[2] for line in lines if line.startswith(f"{kind} ")]

    def wait_for(self, kind, count=1):
        self.process.wait_until(lambda: len(self.seen(kind)) >= count, f"{count} × {kind}")
        return self.seen(kind)

    def wait_for_state(self, state):
        self.process.wait_until(lambda: self.seen("state")[-1:] == [state], state)

    def ask(self, *words, **properties):
        """Returns the answer: "ok", a value, or "error-code: message"."""
        before = len(self.seen("answer"))
        pairs = [f"{name.replace('_', '-')}={value}" for name, value in properties.items()]
        line = "\t".join([*map(str, words), *pairs]) + "\n"
        self.process.stdin.write(line.encode(errors="surrogateescape"))
        return self.wait_for("answer", before + 1)[before]

    def do(self, *words, **properties):
        answer = self.ask(*words, **properties)
        assert ": " not in answer, answer
        return answer

    def wait_for_answer(self, expected, *words):
        until(lambda: self.ask(*words) == expected, f"{words} to give {expected!r}")

    def listen(self, signal="message", pause=False):
        """With `pause`, the first handler obeys commands until it is told to `return`."""
        if pause:
            self.do("pause-at", 1)
        self.do("connect", signal)
        self.do("start")
        return self

    def kill(self):
        self.killed = True
        self.process.kill()

    def close(self):
        """Quits the main loop. The exit must be clean, which under a sanitizer means no leak."""
        self.process.stdin.close()
        assert self.process.wait() == 0 or self.killed, self.process.log
        assert "-WARNING **" not in self.process.log
