"""A program on a pseudo-terminal, as a person would run it."""

import os
import select
import termios

from .waiting import until


class Terminal:
    """`screen` is all that was shown so far, echo included. `env` adds to the desktop's."""

    def __init__(self, desktop, *argv, env=None):
        self._master, self._slave = os.openpty()
        desktop.callback(os.close, self._master)
        desktop.callback(os.close, self._slave)
        self._shown = b""
        # The program leads a session, so opening the terminal by name makes it the controlling
        # one, and Ctrl-C a signal, which tests run in the background would pass on as ignored.
        attach = 'exec env --default-signal=INT "$@" <>"$0" >&0 2>&0'
        self.process = desktop.spawn(
            *("sh", "-c", attach, os.ttyname(self._slave), *argv),
            env={"TERM": "xterm"} | (env or {}),
        )

    @property
    def screen(self):
        while select.select([self._master], [], [], 0)[0]:
            self._shown += os.read(self._master, 65536)
        return self._shown.decode(errors="replace")

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def turn_echo_on(self):
        """As a shell does when a program is stopped."""
        modes = termios.tcgetattr(self._slave)
        modes[3] |= termios.ECHO
        termios.tcsetattr(self._slave, termios.TCSANOW, modes)

    def expect(self, text):
        try:
            until(lambda: text in self.screen, repr(text))
        except AssertionError as error:
            raise AssertionError(f"{error}; the screen: {self.screen!r}") from None

    def type(self, keys):
        os.write(self._master, keys.encode(errors="surrogateescape"))

    def answer(self, prompt, text):
        self.expect(prompt)
        self.type(text + "\n")

    def wait(self):
        """Returns the exit status."""
        self.process.wait_until(
            lambda: self.screen is not None and self.process.poll() is not None, "its end"
        )
        return self.process.returncode
