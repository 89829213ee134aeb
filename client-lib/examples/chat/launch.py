"""Builds the chat example, and runs it on your desktop against a local broker until Ctrl+C.

It uses your Push Relay daemon if you have one, and else the built one with a temporary state. The
app's desktop file, its D-Bus service file and its sign-in are removed at the end.
"""

import argparse
import contextlib
import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import server

SOURCE = Path(__file__).resolve().parents[3]
APP = "org.pushrelay.ExampleChat"
RELAY = "org.pushrelay.Relay1"
BUS = "org.freedesktop.DBus"
CHATTER_SECONDS = 12
CHATTER = [
    ("general", "Ada", "Good morning! Close this window and I will still reach you."),
    ("design", "Grace", "The new icons are ready. What do you think?"),
    ("lunch", "Alan", "Noodles at noon?"),
    ("design", "Grace", "I made the blue a little darker."),
    ("general", "Ada", "You can answer me from the notification."),
]


def call(name: str, method: str, *arguments: str) -> str:
    """Returns the reply, or nothing if the call fails."""
    target = ["--dest", name, "--object-path", "/" + name.replace(".", "/")]
    command = ["gdbus", "call", "--session", *target, "--method", method, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def start(
    stack: contextlib.ExitStack, *argv: str | Path, env: dict[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """In a session of its own, so that Ctrl+C does not end it before the app has signed out."""
    process = subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, start_new_session=True)
    stack.enter_context(process)
    stack.callback(process.terminate)
    return process


def ensure_daemon(stack: contextlib.ExitStack, build: Path, folder: Path) -> None:
    if call(RELAY, f"{RELAY}.ListApps"):
        return
    (folder / "push-relay").mkdir(mode=0o700)
    (folder / "push-relay/config.ini").write_text("[daemon]\ncredential-store=file\n")
    homes = dict.fromkeys(["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"], str(folder))
    start(stack, build / "daemon/push-relayd", env=os.environ | homes)
    subprocess.run(["gdbus", "wait", "--session", "--timeout=60", RELAY], check=True)


def install(stack: contextlib.ExitStack, command: list[str]) -> None:
    """The two files through which the desktop names the app, and starts it when it is closed."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    line = shlex.join(command)
    files = {
        data / f"applications/{APP}.desktop": (
            "[Desktop Entry]\nType=Application\nName=Example Chat\nIcon=mail-unread\n"
            f"DBusActivatable=true\nExec={line}\n"
        ),
        data / f"dbus-1/services/{APP}.service": (
            f"[D-BUS Service]\nName={APP}\nExec={line} --gapplication-service\n"
        ),
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        stack.callback(path.unlink)
    call(BUS, f"{BUS}.ReloadConfig")


def quit_app() -> None:
    if "true" in call(BUS, f"{BUS}.NameHasOwner", APP):
        call(APP, "org.freedesktop.Application.ActivateAction", "quit", "[]", "{}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--built", metavar="FOLDER", type=Path, help="use this build as it is")
    built = parser.parse_args().built
    build = (built or SOURCE / "build-chat").resolve()
    app = build / "client-lib/examples/chat/example-chat"

    if not os.environ.get("DISPLAY") and not os.environ.get("WAYLAND_DISPLAY"):
        sys.exit("The chat needs a graphical session. tools/demo works without one.")
    if not built:
        setup = [str(SOURCE / "tools/setup"), "--build", str(build), "demo", "extras"]
        setup += ["-Dtests=false", "-Dbuildtype=plain", "-Dauto_features=disabled"]
        if subprocess.run(setup, check=False).returncode != 0:
            sys.exit(1)
    if not app.exists():
        sys.exit(f"{app} is not built. It needs GTK 4's development files.")
    if not call(BUS, f"{BUS}.GetId"):
        sys.exit("The chat needs a D-Bus session bus, and gdbus.")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="example-chat-")))
        options = ["--json", "--port=0", "--mqtt-port=0", f"--state-dir={folder}/broker"]
        options += [f"--topic={room}" for room in server.ROOMS]
        ready = start(stack, build / "tools/broker/push-relay-broker", *options).stdout
        if ready is None or not (details := ready.readline()):
            sys.exit("The local broker did not start.")
        chat = server.Chat(json.loads(details))
        stack.callback(server.serve(chat, folder / "socket").shutdown)

        ensure_daemon(stack, build, folder)
        command = ["/usr/bin/env", f"CHAT_SOCKET={folder}/socket", str(app)]
        install(stack, command)
        stack.callback(call, RELAY, f"{RELAY}.SignOut", APP)
        stack.callback(quit_app)
        chat.say(*CHATTER[0])
        start(stack, *command)

        print(f"Someone writes every {CHATTER_SECONDS} seconds, also when the window is closed.")
        print("Ctrl+C ends it all.", flush=True)
        for message in itertools.cycle(CHATTER[1:]):
            time.sleep(CHATTER_SECONDS)
            chat.say(*message)


if __name__ == "__main__":
    main()
