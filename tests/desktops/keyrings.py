"""KWallet, KeePassXC and a gnome-keyring without a password, as a session starts them."""

import base64
import os
import shutil
import socket
import uuid

from support.bus import BusError
from support.waiting import until

NAME = "org.freedesktop.secrets"
SERVICE = (NAME, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service")
WALLET = "/org/freedesktop/secrets/collection/kdewallet"
PASSWORD = "sesame"


class SecretService:
    def __init__(self, session):
        self.session = session
        self.process = None

    def stop(self):
        self.process.stop()
        until(lambda: not self.session.bus.has_owner(NAME))

    def count_items(self):
        """Push Relay's, as another libsecret program finds them."""
        query = ["secret-tool", "search", "--all", "--unlock"]
        found = self.session.check(*query, "xdg:schema", "org.pushrelay.Credential")
        return found.count("\nlabel = ")


class KWallet(SecretService):
    """Opened at login, as PAM does it."""

    WALLET = ("org.kde.kwalletd6", "/modules/kwalletd6", "org.kde.KWallet")
    # Newer releases have moved the wallets and the Secret Service into a program of their own.
    PROGRAM = "ksecretd" if shutil.which("ksecretd") else "kwalletd6"

    def stop(self):
        """As at logout. SIGTERM alone would lose what it has not saved yet."""
        if self.PROGRAM == "kwalletd6":
            self.session.bus.call(self.WALLET, "closeAllWallets")
        else:
            self.session.bus.call(SERVICE, "Lock", "ao", [WALLET])
        super().stop()

    def start(self):
        (self.session.config_home / "kwalletrc").write_text("[Wallet]\nFirst Use=false\n")
        # The run that makes the wallet does not serve it yet.
        if not (self.session.data_home / "kwalletd/kdewallet.kwl").exists():
            self._open()
            self.stop()
        self._open()

    def _open(self):
        """PAM gives it the key on a pipe, and then the session's environment on a socket."""
        reader, writer = os.pipe()
        os.write(writer, b"k" * 56)
        os.close(writer)
        with os.fdopen(reader), socket.socket(socket.AF_UNIX) as server:
            server.bind("")
            server.listen()
            with socket.socket(socket.AF_UNIX) as environment:
                environment.connect(server.getsockname())
            given = [reader, server.fileno()]
            options = {"env": {"PAM_KWALLET5_LOGIN": "1"}, "pass_fds": given}
            self.process = self.session.launch_service(
                NAME, self.PROGRAM, "--pam-login", *given, **options
            )
        until((self.session.data_home / "kwalletd/kdewallet.kwl").exists)


class KeePassXC(SecretService):
    WINDOW = (
        "org.keepassxc.KeePassXC.MainWindow",
        "/keepassxc",
        "org.keepassxc.KeePassXC.MainWindow",
    )
    SETTINGS = """[General]
SingleInstance=false
UpdateCheckMessageShown=true
OpenPreviousDatabasesOnStartup=false
[GUI]
CheckForUpdates=false
[FdoSecrets]
Enabled=true
ShowNotification=false
ConfirmAccessItem=false
ConfirmDeleteItem=false
"""
    DATABASE = """<KeePassFile>
<Meta><CustomData><Item>
  <Key>FDO_SECRETS_EXPOSED_GROUP</Key><Value>{{{group}}}</Value>
</Item></CustomData><RecycleBinEnabled>False</RecycleBinEnabled></Meta>
<Root><Group><UUID>{encoded}</UUID><Name>Root</Name></Group></Root>
</KeePassFile>"""

    def __init__(self, session):
        super().__init__(session)
        self._database = session.home / "secrets.kdbx"
        (session.folder("home/.config/keepassxc") / "keepassxc.ini").write_text(self.SETTINGS)
        group, source = uuid.UUID(int=1), session.root / "secrets.xml"
        encoded = base64.b64encode(group.bytes).decode()
        source.write_text(self.DATABASE.format(group=group, encoded=encoded))
        command = ["keepassxc-cli", "import", "--set-password", "--decryption-time=100"]
        session.check(*command, source, self._database, input=f"{PASSWORD}\n" * 2)

    def start(self, locked=False):
        self.process = self.session.launch_service(NAME, "keepassxc")
        # SIGTERM can leave it waiting in a dialog.
        self.session.callback(self.process.kill)
        until(lambda: self.session.bus.has_owner(self.WINDOW[0]))
        arguments = [str(self._database), *[PASSWORD] * (not locked)]
        self.session.bus.call(self.WINDOW, "openDatabase", "s" * len(arguments), *arguments)
        self.process.wait_until(lambda: self._locks() == [locked], "it served the database")

    def stop(self):
        """Locking saves the database."""
        self.session.bus.call(self.WINDOW, "lockAllDatabases")
        until(lambda: self._locks() == [True])
        self.process.kill()
        super().stop()

    def _locks(self):
        def get(path, interface, name):
            target = (NAME, path, "org.freedesktop.DBus.Properties")
            interface = f"org.freedesktop.Secret.{interface}"
            return self.session.bus.call(target, "Get", "ss", interface, name)

        try:
            paths = get("/org/freedesktop/secrets", "Service", "Collections")
            return [get(path, "Collection", "Locked") for path in paths]
        except BusError:  # A collection changes its path as it is opened.
            return None

    @property
    def dialog(self):
        """The id of the unlock dialog's window, or an empty string."""
        search = ["xdotool", "search", "--onlyvisible", "--name", "^Unlock Database"]
        return self.session.run(*search).stdout.strip()

    def dismiss(self):
        self._answer(lambda: self.session.press("Escape"))

    def unlock(self):
        self._answer(lambda: self.session.type(PASSWORD))

    def _answer(self, keys):
        self.session.check("xdotool", "windowfocus", "--sync", until(lambda: self.dialog))
        keys()
        until(lambda: not self.dialog)


class PasswordlessGnomeKeyring(SecretService):
    """What automatic login usually leaves people with."""

    def start(self):
        folder = self.session.folder("home/.local/share/keyrings")
        if not (folder / "default").exists():
            (folder / "default").write_text("plain")
            (folder / "plain.keyring").write_text("[keyring]\ndisplay-name=plain\n")
        command = ["gnome-keyring-daemon", "--foreground", "--components=secrets"]
        self.process = self.session.launch_service(NAME, *command)
