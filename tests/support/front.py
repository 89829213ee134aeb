"""What stands between a desktop and its broker: a real nginx, and an HTTP proxy."""

import contextlib
import signal
import socket
import socketserver
import threading

from .mosquitto import free_port
from .waiting import until

NGINX_CONFIG = """daemon off; master_process off; pid nginx.pid; error_log stderr info;
events {{}}
http {{
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
  uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{
    listen 127.0.0.1:{port} {ssl};
    {tls}
    location /push/ {{
      proxy_pass http://127.0.0.1:{upstream}/v1;
      proxy_http_version 1.1;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
      proxy_read_timeout {idle_seconds}s;
    }}
    location /no-upgrade/ {{ proxy_pass http://127.0.0.1:{upstream}/v1; }}
    location /v1/ {{ proxy_pass http://127.0.0.1:{upstream}; }}
    location / {{ return 404; }}
  }}
}}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def make_certificate(desktop, name, *, host="IP:127.0.0.1", days=1):
    """Returns a PEM file with a self-signed certificate and its key."""
    key, request, file = (desktop.root / f"{name}.{kind}" for kind in ("key", "csr", "pem"))
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", key]
    names = ["-subj", f"/O={name}", "-addext", f"subjectAltName={host}"]
    desktop.run("openssl", "req", "-new", *curve, *names, "-out", request).check_returncode()
    sign = ["-req", "-in", request, "-key", key, "-copy_extensions", "copy", "-days", days]
    file.write_text(desktop.run("openssl", "x509", *sign).stdout + key.read_text())
    return file


class Nginx:
    """Serves a broker's WebSocket at /push/. TLS sessions can be resumed across a restart."""

    def __init__(self, desktop, broker):
        self.desktop = desktop
        self.upstream = broker.port
        self.port = free_port()
        self.folder = desktop.folder("nginx")
        self.process = None
        (self.folder / "ticket.key").write_bytes(bytes(range(80)))

    def start(self, certificate=None, idle_seconds=60):
        """Restarts it if it runs, which cuts its connections."""
        if self.process:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait()
        tls = (
            f"ssl_certificate {certificate}; ssl_certificate_key {certificate};"
            "ssl_session_ticket_key ticket.key; ssl_protocols TLSv1.2 TLSv1.3;"
        )
        config = NGINX_CONFIG.format(
            port=self.port,
            upstream=self.upstream,
            idle_seconds=idle_seconds,
            ssl="ssl" if certificate else "",
            tls=tls if certificate else "",
        )
        (self.folder / "nginx.conf").write_text(config)
        command = ["/usr/sbin/nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"]
        self.process = self.desktop.spawn(*command)
        until(lambda: is_listening(self.port))
        self.url = f"{'wss' if certificate else 'ws'}://127.0.0.1:{self.port}"
        return self


def _copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        target = self.rfile.readline().decode().split()[1]
        while self.rfile.readline().strip():
            continue
        self.server.targets.append(target)
        self.wfile.write(f"HTTP/1.1 {self.server.status} X\r\n\r\n".encode())
        if self.server.status == 200:
            port = int(target.rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                threading.Thread(target=_copy, args=(self.request, upstream), daemon=True).start()
                _copy(upstream, self.request)


class Proxy(socketserver.ThreadingTCPServer):
    """Answers each CONNECT with `status`. For it, every host is this machine."""

    daemon_threads = True

    def __init__(self, desktop):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.status = 200
        self.targets = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        desktop.callback(self.server_close)
        desktop.callback(self.shutdown)
