"""A D-Bus connection for tests. Its callbacks run on one thread, so that a test may block."""

import functools
import threading
from concurrent.futures import Future

from gi.repository import Gio, GLib

from .waiting import WAIT_TIMEOUT

BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")


class BusError(Exception):
    """An error reply. `name` is the last part of its D-Bus name, such as "NotSignedIn"."""

    def __init__(self, error):
        self.full_name = Gio.DBusError.get_remote_error(error) or error.domain
        self.name = self.full_name.rpartition(".")[2]
        self.message = error.message.removeprefix(f"GDBus.Error:{self.full_name}: ")
        super().__init__(f"{self.full_name}: {self.message}")


class Call(Future):
    """A call that has been sent. `result()` waits for its reply, or raises BusError."""

    def result(self, timeout=WAIT_TIMEOUT):
        return super().result(timeout)


@functools.cache
def _callback_context():
    context = GLib.MainContext()

    def run():
        context.push_thread_default()
        while True:
            context.iteration(True)

    threading.Thread(target=run, daemon=True).start()
    return context


def on_callback_thread(function, *arguments):
    """Runs `function` where GIO will then dispatch the callbacks that it registers."""
    outcome = Call()

    def run():
        try:
            outcome.set_result(function(*arguments))
        except Exception as error:
            outcome.set_exception(error)
        return GLib.SOURCE_REMOVE

    _callback_context().invoke_full(GLib.PRIORITY_DEFAULT, run)
    return outcome.result()


def vardict(values):
    """Wraps the values of an a{sv}. Pass a GLib.Variant for any type that is not listed here."""
    types = {bool: "b", int: "x", str: "s"}
    return {
        key: value if isinstance(value, GLib.Variant) else GLib.Variant(types[type(value)], value)
        for key, value in values.items()
    }


class Connection:
    """One peer on the bus. Messages leave in the order of the calls."""

    def __init__(self, address):
        flags = Gio.DBusConnectionFlags
        self.gio = Gio.DBusConnection.new_for_address_sync(
            address, flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION
        )

    def begin(self, target, method, signature="", *arguments):
        """Sends a call to `target`, a (name, path, interface), and returns its Call."""
        call = Call()

        def finish(connection, result):
            try:
                values = connection.call_finish(result).unpack()
                call.set_result(values[0] if len(values) == 1 else values or None)
            except GLib.Error as error:
                call.set_exception(BusError(error))

        body = GLib.Variant(f"({signature})", arguments)
        flags = Gio.DBusCallFlags.NONE
        on_callback_thread(
            self.gio.call, *target, method, body, None, flags, GLib.MAXINT, None, finish
        )
        return call

    def call(self, target, method, signature="", *arguments):
        return self.begin(target, method, signature, *arguments).result()

    def has_owner(self, name):
        return self.call(BUS, "NameHasOwner", "s", name)

    def own(self, name):
        assert self.call(BUS, "RequestName", "su", name, 0) == 1, f"{name} has another owner"

    def export(self, path, interface_xml, handle):
        """Serves an interface with `handle(method, arguments, invocation)`."""
        interface = Gio.DBusNodeInfo.new_for_xml(f"<node>{interface_xml}</node>").interfaces[0]

        def dispatch(_connection, _sender, _path, _interface, method, arguments, invocation):
            handle(method, arguments.unpack(), invocation)

        on_callback_thread(self.gio.register_object, path, interface, dispatch)

    def emit(self, path, interface, name, signature, *arguments):
        body = GLib.Variant(f"({signature})", arguments)
        self.gio.emit_signal(None, path, interface, name, body)
        self.gio.flush_sync()

    def record(self, interface):
        """Returns a list that gains (name, *arguments) for each signal of `interface`."""
        seen = []

        def add(_connection, _sender, _path, _interface, name, arguments):
            seen.append((name, *arguments.unpack()))

        flags = Gio.DBusSignalFlags.NONE
        on_callback_thread(self.gio.signal_subscribe, None, interface, None, None, None, flags, add)
        self.call(BUS, "GetId")  # The bus has the match rule once it has answered a later call.
        return seen

    def close(self):
        """Leaves the bus, as a process does when it ends."""
        if not self.gio.is_closed():
            self.gio.close_sync()
