"""What the tests of notifications share: an installed app, and a web server with its images."""

import contextlib
import http.server
import ssl
import threading

from .waiting import WAIT_TIMEOUT, until

TOPIC = "users/alice"

APPLICATION = """<interface name="org.freedesktop.Application">
  <method name="Activate"><arg type="a{sv}" direction="in"/></method>
</interface>"""


def install_app(desktop, name="Shop", **keys):
    """Writes the desktop file of org.example.NAME and returns its path."""
    keys = {"Type": "Application", "Name": "Corner Shop", "Exec": "true"} | keys
    path = desktop.data_home / f"applications/org.example.{name}.desktop"
    path.parent.mkdir(exist_ok=True)
    path.write_text("[Desktop Entry]\n" + "".join(f"{k}={v}\n" for k, v in keys.items()))
    return path


def run_app(desktop, name="Shop"):
    """Serves org.example.NAME, and returns a list that gains the data of each Activate."""
    activations = []

    def activate(_method, arguments, invocation):
        activations.append(arguments[0])
        invocation.return_value(None)

    bus = desktop.connect()
    bus.export(f"/org/example/{name.replace('-', '_')}", APPLICATION, activate)
    bus.own(f"org.example.{name}")
    return activations


def wait_until_recorded(broker, notifications, join):
    """Has org.example.Other show something. What was shown before it is then in the store."""
    join("Other", user="other")
    broker.push("users/other", title="Other")
    until(lambda: notifications.shown[-1].summary == "Other")


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/slow":
            self.server.released.wait(WAIT_TIMEOUT)
        target = self.path.partition("/to/")[2]
        with contextlib.suppress(OSError):
            self.send_response(302 if target else 404 if self.path == "/gone" else 200)
            self.send_header(*(("Location", target) if target else ("Content-Type", "image/png")))
            self.send_header("Content-Length", str(len(self.server.image)))
            self.end_headers()
            self.wfile.write(self.server.image)

    def log_message(self, *_):
        pass


class ImageServer(http.server.ThreadingHTTPServer):
    """Gives `image` for any path but /gone, /to/URL (a redirect) and /slow (until `released`).

    `tls` is the pair of a certificate's file and its key's.
    """

    def __init__(self, desktop, image=b"never decoded", tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.image, self.requests, self.released = image, [], threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        for end in (self.server_close, self.shutdown, self.released.set):
            desktop.callback(end)
