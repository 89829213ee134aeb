"""What tools/demo runs once the programs are built.

The daemon always gets a bus and a home of its own, so that it cannot meet the user's daemon, state
or keyring. The demo is the notification server on that bus, and passes the notification on to the
desktop where there is one.
"""

import contextlib
import json
import os
import queue
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from gi.repository import Gio, GLib

WAIT_TIMEOUT = 90  # seconds; only a failure takes this long
RELAY = "org.pushrelay.Relay1"
NOTIFICATIONS = "org.freedesktop.Notifications"
SHOP, BADGE = "org.example.Shop", "org.example.Badge"
TITLE, BODY = "Your order has shipped", "This push came through Push Relay."

# Even if the demo is killed outright.
END_WITH_US = ("setpriv", "--pdeathsig", "TERM")

# No service folders, so that nothing installed on this machine can be activated. It must name an
# address, which the command line then replaces.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:tmpdir=/tmp</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow own="*"/> <allow send_destination="*"/> <allow receive_sender="*"/>
  </policy>
</busconfig>
"""

FILES = {
    "bus.conf": BUS_CONFIG,
    ".config/push-relay/config.ini": "[daemon]\ncredential-store=file\n",
    f".local/share/applications/{SHOP}.desktop": (
        "[Desktop Entry]\nType=Application\nName=Demo Shop\nIcon=mail-unread\nExec=true\n"
    ),
}

SERVER_INTERFACE = f"""<node><interface name="{NOTIFICATIONS}">
  <method name="Notify">
    <arg type="s"/> <arg type="u"/> <arg type="s"/> <arg type="s"/> <arg type="s"/>
    <arg type="as"/> <arg type="a{{sv}}"/> <arg type="i"/> <arg type="u" direction="out"/>
  </method>
  <method name="GetCapabilities"> <arg type="as" direction="out"/> </method>
  <method name="GetServerInformation">{'<arg type="s" direction="out"/>' * 4}</method>
</interface></node>"""

# Without "actions": nobody would be left to answer a click.
SERVER_REPLIES = {
    "Notify": GLib.Variant("(u)", [1]),
    "GetCapabilities": GLib.Variant("(as)", [["body"]]),
    "GetServerInformation": GLib.Variant("(ssss)", ["demo", "Push Relay", "1", "1.2"]),
}


class DemoError(Exception):
    pass


def connect(address: str) -> Gio.DBusConnection:
    flags = Gio.DBusConnectionFlags
    return Gio.DBusConnection.new_for_address_sync(
        address, flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION
    )


def object_path(name: str) -> str:
    return "/" + name.replace(".", "/")


class Stage(contextlib.ExitStack):
    """A temporary home and the programs running in it. Leaving the context removes them all."""

    def __init__(self, build: Path) -> None:
        super().__init__()
        self.build = build
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="push-relay-demo-")))
        self.env = {
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(self.home),
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
            "GIO_USE_PROXY_RESOLVER": "dummy",
            "GIO_USE_VFS": "local",
            "GSETTINGS_BACKEND": "memory",
        }
        for name, content in FILES.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(content)

    def start(self, *argv: str | Path) -> subprocess.Popen[str]:
        """In a session of its own, so that Ctrl+C leaves the order of the ending to us."""
        with (self.home / "log").open("a") as log:
            process = subprocess.Popen(
                [*END_WITH_US, *argv],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def start_and_read(self, *argv: str | Path) -> str:
        """Returns the line that the program prints when it is ready."""
        output = self.start(*argv).stdout
        if output is None or not (line := output.readline()):
            raise DemoError(f"{argv[0]} did not start")
        return line.strip()

    def run(self, *argv: str | Path) -> str:
        return subprocess.run(
            [*END_WITH_US, *argv],
            env=self.env,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            timeout=WAIT_TIMEOUT,
            check=True,
        ).stdout

    def command(self, *arguments: str) -> str:
        print(f"   $ push-relay {shlex.join(arguments)}")
        return self.run(self.build / "tools/cli/push-relay", *arguments)


def call(
    bus: Gio.DBusConnection, name: str, method: str, arguments: GLib.Variant, start: bool = False
) -> Any:
    """Calls INTERFACE.METHOD on the object that is named after `name`."""
    interface, _, member = method.rpartition(".")
    flags = Gio.DBusCallFlags.NONE if start else Gio.DBusCallFlags.NO_AUTO_START
    reply = bus.call_sync(name, object_path(name), interface, member, arguments, None, flags, -1)
    return reply.unpack()[0]


def serve_notifications(bus: Gio.DBusConnection) -> queue.Queue[GLib.Variant]:
    """Returns the queue that gets the arguments of each Notify."""
    posted: queue.Queue[GLib.Variant] = queue.Queue()

    def answer(*incoming: Any) -> None:
        method, arguments, invocation = incoming[-3:]
        invocation.return_value(SERVER_REPLIES[method])
        if method == "Notify":
            posted.put(arguments)

    interface = Gio.DBusNodeInfo.new_for_xml(SERVER_INTERFACE).interfaces[0]
    bus.register_object(object_path(NOTIFICATIONS), interface, answer)
    # Not a GLib.MainLoop, which would take over Ctrl+C.
    context = GLib.MainContext.default()

    def dispatch() -> None:
        while True:
            context.iteration(True)

    threading.Thread(target=dispatch, daemon=True).start()
    request = GLib.Variant("(su)", [NOTIFICATIONS, 0])
    call(bus, "org.freedesktop.DBus", "org.freedesktop.DBus.RequestName", request)
    return posted


def show_on_desktop(notification: GLib.Variant) -> bool:
    # Not Gio.bus_get_sync(), which may launch a bus and leave it running.
    address = os.environ.get("DBUS_SESSION_BUS_ADDRESS")
    address = address or f"unix:path={GLib.get_user_runtime_dir()}/bus"
    has_screen = bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
    try:
        call(connect(address), NOTIFICATIONS, f"{NOTIFICATIONS}.Notify", notification, has_screen)
    except GLib.Error:
        return False
    return True


def start_services(stage: Stage) -> tuple[dict[str, str], Gio.DBusConnection]:
    """Returns what the broker says of itself, and a connection to the private bus."""
    print("\n1. Start a local Appwrite Push broker, and the daemon on a private bus.")
    program = stage.build / "tools/broker/push-relay-broker"
    options = ["--json", "--port=0", "--mqtt-port=0", "--state-dir=broker"]
    broker: dict[str, str] = json.loads(stage.start_and_read(program, *options))
    print(f"   The broker is at {broker['push-endpoint']}")

    listen = f"--address=unix:path={Gio.dbus_address_escape_value(str(stage.home / 'bus'))}"
    address = stage.start_and_read(
        "dbus-daemon", "--config-file=bus.conf", listen, "--print-address"
    )
    stage.env["DBUS_SESSION_BUS_ADDRESS"] = address
    stage.start(stage.build / "daemon/push-relayd")
    stage.run("gdbus", "wait", "--session", RELAY)
    return broker, connect(address)


def subscribe(stage: Stage, broker: dict[str, str], bus: Gio.DBusConnection) -> None:
    print("\n2. Two apps sign in as one user and subscribe. One wants notifications.")
    account = ["--push-endpoint", broker["push-endpoint"], "--project", broker["project"]]
    for app, option in ((SHOP, "--notify"), (BADGE, "--no-notify")):
        stage.command("login", "--app", app, *account, "--session-file", "broker/session")
        stage.command("subscribe", "--app", app, option)

    wanted = GLib.Variant("(ss)", [RELAY, "Connections"])
    connections = call(bus, RELAY, "org.freedesktop.DBus.Properties.Get", wanted)
    print(f"   Connections to the broker: {connections}")
    if connections != 1:
        raise DemoError("the apps do not share one connection")


def send_and_receive(stage: Stage, broker: dict[str, str]) -> None:
    print("\n3. A server sends a push.")
    project = ["--endpoint", broker["endpoint"], "--project", broker["project"]]
    message = ["--user", broker["user"], "--title", TITLE, "--body", BODY]
    stage.command("send", *project, "--key-file", "broker/api-key", *message)

    print("\n4. It arrives at both apps.")
    for app in (SHOP, BADGE):
        received = stage.command("listen", "--app", app, "--count", "1")
        print(f"   {received.strip()}")
        if TITLE not in received:
            raise DemoError(f"{app} received something else")


def show(posted: queue.Queue[GLib.Variant]) -> None:
    try:
        notification = posted.get(timeout=WAIT_TIMEOUT)
    except queue.Empty:
        raise DemoError("the daemon posted no notification") from None
    app_name, _, _, summary, body, *_ = notification.unpack()
    if show_on_desktop(notification):
        print("\n5. The notification is on your desktop:")
    else:
        print("\n5. There is no desktop here, so this is the notification from the private bus:")
    print(f"   | {app_name}\n   | {summary}\n   | {body}")
    if summary != TITLE:
        raise DemoError("that is not the push that was sent")


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))

    with Stage(Path(sys.argv[1]).resolve()) as stage:
        try:
            broker, bus = start_services(stage)
            posted = serve_notifications(bus)
            subscribe(stage, broker, bus)
            send_and_receive(stage, broker)
            show(posted)
        except (DemoError, GLib.Error, OSError, subprocess.SubprocessError) as error:
            log = (stage.home / "log").read_text(errors="replace")
            print(f"{log}\nThe demo failed: {error}", file=sys.stderr)
            return 1
    print("\nThe push arrived. Nothing is left running, and your own settings were not touched.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
