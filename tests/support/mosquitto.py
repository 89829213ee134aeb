"""Real Mosquitto on loopback, with a WebSocket and a TCP listener."""

import getpass
import os
import shutil
import socket

# Without `socket_domain`, Mosquitto 2.0.11 binds its WebSocket listener to every interface.
CONFIG = """user {user}
log_type all
{security}
{extra}
listener {port} 127.0.0.1
{tcp_security}
listener {ws_port} 127.0.0.1
protocol websockets
socket_domain ipv4
{ws_security}
"""


def free_port():
    """A loopback port on which nothing listens now."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Mosquitto:
    """`users` maps names to passwords; `extra` is more lines of mosquitto.conf.

    With `open_tcp`, the TCP listener lets anybody in.
    """

    def __init__(self, desktop, users=None, extra="", open_tcp=False):
        self.users = users or {"device": "device-password", "sender": "sender-password"}
        self._desktop = desktop
        self._folder = desktop.folder("mosquitto")
        passwords = self._folder / "passwords"
        passwords.touch(0o600)
        passwords.write_text("".join(f"{name}:{word}\n" for name, word in self.users.items()))
        desktop.run("mosquitto_passwd", "-U", passwords).check_returncode()
        self._extra = extra
        guarded = f"allow_anonymous false\npassword_file {passwords}"
        self._security = {
            "security": "per_listener_settings true" if open_tcp else guarded,
            "tcp_security": "allow_anonymous true" if open_tcp else "",
            "ws_security": guarded if open_tcp else "",
        }
        # Mosquitto cannot choose its ports, and another test may take one before it binds.
        for attempts_left in reversed(range(3)):
            self.port, self.ws_port = free_port(), free_port()
            try:
                self.start()
                break
            except AssertionError:
                if not attempts_left:
                    raise
        self.mqtt_url = f"mqtt://127.0.0.1:{self.port}"
        self.ws_url = f"ws://127.0.0.1:{self.ws_port}"

    def start(self):
        config = self._folder / "mosquitto.conf"
        config.write_text(
            CONFIG.format(
                user=getpass.getuser(),
                extra=self._extra,
                port=self.port,
                ws_port=self.ws_port,
                **self._security,
            )
        )
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        self.process = self._desktop.spawn(program or "mosquitto", "-c", config)
        self.process.wait_for_log(r"mosquitto version \S+ running")

    def stop(self):
        self.process.stop()

    def account(self, user="device", url=None):
        """The keys for `App.sign_in`; over WebSocket unless `url` says otherwise."""
        return {"push_endpoint": url or self.ws_url, "username": user, "password": self.users[user]}

    def publish(self, topic, payload, *options, qos=1, user="sender"):
        """Publishes text or bytes with mosquitto_pub, to which `options` are passed."""
        file = self._folder / "payload"
        file.write_bytes(payload.encode() if isinstance(payload, str) else payload)
        result = self._desktop.run(
            *("mosquitto_pub", "-V", "5", "-h", "127.0.0.1", "-p", self.port, "-q", qos),
            *("-u", user, "-P", self.users[user], "-t", topic),
            *(("-f", file) if payload else ("-n",)),
            *options,
        )
        assert result.returncode == 0, result.stderr
