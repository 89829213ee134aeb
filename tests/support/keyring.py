"""A real gnome-keyring on a private desktop."""

import base64
import socket
import struct

from gi.repository import GLib

from .waiting import until

NAME = "org.freedesktop.secrets"
ROOT = "/org/freedesktop/secrets"
SERVICE = (NAME, ROOT, "org.freedesktop.Secret.Service")
# gnome-keyring's way to unlock with a password and without a prompt.
INTERNAL = (NAME, ROOT, "org.gnome.keyring.InternalUnsupportedGuiltRiddenInterface")
LOGIN = f"{ROOT}/collection/login"
PROGRAM = ("gnome-keyring-daemon", "--foreground", "--components=secrets")
PASSWORD = "sesame"


def decode(stored):
    """The secret in an item's value."""
    prefix, _, encoded = bytes(stored).partition(b":")
    assert prefix == b"push-relay-base64url"
    return base64.urlsafe_b64decode(encoded + b"==").decode()


class Keyring:
    def __init__(self, desktop):
        self.desktop = desktop
        self.bus = desktop.bus
        self.folder = desktop.data_home / "keyrings"
        self.process = None

    def start(self, unlocked=True):
        """The first unlocked start creates the login keyring."""
        password = self.desktop.root / "keyring-password"
        password.write_text(PASSWORD)
        with password.open() as stdin:
            # It inherits Python's ignoring of SIGXFSZ, for `writes_failing`.
            options = {"stdin": stdin, "restore_signals": False}
            self.process = self.desktop.spawn(*PROGRAM, *["--unlock"] * unlocked, **options)
        self.process.wait_until(lambda: self.bus.has_owner(NAME), "it took its name")
        return self

    def start_without_password(self):
        """As with automatic login. gnome-keyring then keeps the secrets in a key file."""
        self.folder.mkdir(exist_ok=True)
        if not (file := self.folder / "login.keyring").exists():
            file.write_text("[keyring]\ndisplay-name=Login\n")
        return self.start(unlocked=False)

    def stop(self):
        self.process.stop()
        until(lambda: not self.bus.has_owner(NAME))

    def make_activatable(self):
        self.desktop.add_service(NAME, "/usr/bin/env", *PROGRAM)

    def lock(self):
        self.bus.call(SERVICE, "Lock", "ao", [LOGIN])

    def unlock(self):
        password = (self._session(), b"", PASSWORD.encode(), "text/plain")
        self.bus.call(INTERNAL, "UnlockWithMasterPassword", "o(oayays)", LOGIN, password)

    def unlock_as_pam(self):
        """Through the control socket, as the lock screen does. No signal tells of it."""
        unlock, password = 1, PASSWORD.encode()
        request = struct.pack(">III", 12 + len(password), unlock, len(password)) + password
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.desktop.runtime_dir / "keyring/control"))
            control.sendall(b"\0" + request)
            assert control.recv(8) == struct.pack(">II", 8, 0)

    def items(self):
        """The paths of Push Relay's items, locked or not."""
        query = {"xdg:schema": "org.pushrelay.Credential"}
        unlocked, locked = self.bus.call(SERVICE, "SearchItems", "a{ss}", query)
        return unlocked + locked

    def secrets(self):
        """The secrets of those that are unlocked, sorted."""
        found = self.bus.call(SERVICE, "GetSecrets", "aoo", self.items(), self._session())
        return sorted(decode(secret[2]) for secret in found.values())

    def read(self, item, name):
        target = (NAME, item, "org.freedesktop.DBus.Properties")
        return self.bus.call(target, "Get", "ss", "org.freedesktop.Secret.Item", name)

    def delete(self, item):
        self.bus.call((NAME, item, "org.freedesktop.Secret.Item"), "Delete")

    def store_plain(self, item, secret):
        """Gives an item its secret as release 0.1 stored it."""
        value = (self._session(), b"", secret.encode(), "text/plain")
        self.bus.call((NAME, item, "org.freedesktop.Secret.Item"), "SetSecret", "(oayays)", value)

    def _session(self):
        return self.bus.call(SERVICE, "OpenSession", "sv", "plain", GLib.Variant("s", ""))[1]
