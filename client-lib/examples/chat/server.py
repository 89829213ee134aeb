"""Stands in for the chat's backend: it keeps the history, and pushes each event through Appwrite.

It has one user and no login, so it listens on a Unix socket in a private folder.
"""

import http.server
import json
import secrets
import socketserver
import threading
import time
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

ROOMS = ["general", "design", "lunch"]
USER = "You"


def unique_id() -> str:
    """Like Appwrite's `ID.unique()`, it begins with the time. The daemon can then tell which of two
    rooms' messages has the newer badge, in whatever order they arrive."""
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    return f"{seconds:08x}{microseconds:05x}{secrets.randbits(28):07x}"


class Chat:
    """`broker` is what `push-relay-broker --json` prints."""

    def __init__(self, broker: dict[str, Any]) -> None:
        self.broker = broker
        self.events: list[dict[str, Any]] = []
        self.unread = dict.fromkeys(ROOMS, 0)
        self.keys: set[str] = set()
        self.lock = threading.Lock()

    def state(self) -> dict[str, Any]:
        login = {key: self.broker[key] for key in ("endpoint", "push-endpoint", "project")}
        login["session"] = Path(self.broker["session-file"]).read_text()
        with self.lock:
            return {"login": login, "rooms": ROOMS, "events": list(self.events)}

    def say(self, room: str, sender: str, text: str) -> None:
        """Someone else writes. The tag keeps it to one notification for each room."""
        with self.lock:
            self.unread[room] += 1
            shown = {"title": f"{sender} in {room}", "body": text, "action": "chat"}
            self.push(room, {"from": sender, "text": text}, shown)

    def post(self, room: str, key: str, text: str) -> None:
        with self.lock:
            if key not in self.keys:
                self.keys.add(key)
                self.unread[room] = 0
                self.push(room, {"from": USER, "text": text}, {})

    def mark_read(self, room: str) -> None:
        with self.lock:
            self.unread[room] = 0
            self.push(room, {}, {})

    def push(self, room: str, fields: dict[str, str], shown: dict[str, str]) -> None:
        """Without title and body, the tag closes the room's notification on every device."""
        event = {"number": len(self.events) + 1, "room": room, "unread": self.unread[room]}
        self.events.append(event | fields)
        message = {
            "messageId": unique_id(),
            "topics": [room],
            "data": event | fields,
            "tag": room,
            "badge": sum(self.unread.values()),
        }
        request = urllib.request.Request(
            f"{self.broker['endpoint']}/messaging/messages/push",
            json.dumps(message | shown).encode(),
            {
                "Content-Type": "application/json",
                "X-Appwrite-Project": self.broker["project"],
                "X-Appwrite-Key": Path(self.broker["api-key-file"]).read_text().strip(),
            },
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


def serve(chat: Chat, socket: Path) -> socketserver.UnixStreamServer:
    """Serves on a thread of its own, until `shutdown()`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(chat.state())

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            form = dict(urllib.parse.parse_qsl(body))
            try:
                if self.path == "/read":
                    chat.mark_read(form["room"])
                else:
                    chat.post(form["room"], form["key"], form["text"])
            except OSError:
                self.send_error(502, "The push could not be sent")
            else:
                self.answer({})

        def answer(self, value: dict[str, Any]) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = socketserver.ThreadingUnixStreamServer(str(socket), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
