"""The contestants, each on a private desktop with a broker of its own."""

import base64
import json
import resource
import select
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import node_package, npm, paths
from support.daemon import Daemon
from support.desktop import Desktop
from support.notifications import NotificationServer
from support.waiting import WAIT_TIMEOUT, until

from .usage import JointUsage, Usage

NODE = Path(__file__).with_name("node")
APP = paths.BUILD / "tests/bench/app"
OWN_TOPIC = "users/ada"

# The tests' settings that would make the daemon lighter or slower than it is on a real desktop.
UNREAL = ("G_SLICE", "GIO_USE_NETWORK_MONITOR", "GIO_USE_PROXY_RESOLVER")


def make_jwt(user):
    claims = base64.urlsafe_b64encode(json.dumps({"userId": user}).encode()).decode()
    return f"e30.{claims.rstrip('=')}.c2ln"


def read_line(process):
    """The next line of JSON from a process whose output is an unbuffered pipe."""
    readable, _, _ = select.select([process.stdout], [], [], WAIT_TIMEOUT)
    line = process.stdout.readline() if readable else b""
    assert line, f"no answer from {process.args}:\n{process.log}"
    return json.loads(line)


class Burst(NamedTuple):
    """`start` is in monotonic microseconds, and the rest in seconds."""

    start: int
    received: float
    done: float  # at the app, and acknowledged all the way
    cpu: float


class Stage(Desktop):
    """A desktop for measuring."""

    def __enter__(self):
        for name in UNREAL:
            del self.env[name]
        self.env |= npm.environment(NODE)
        return super().__enter__()

    def talk_to(self, *argv, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        return self.spawn(*argv, **pipes, **options)

    @staticmethod
    def _finish(_name, process):
        process.close()


class Side(Stage):
    """After `listen`, `usage` is that of the process which holds the connection."""

    def __enter__(self):
        super().__enter__()
        key, self.ca_file = self.root / "key.pem", self.root / "certificate.pem"
        self.run(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-subj", "/O=Bench", "-addext", "subjectAltName=IP:127.0.0.1"),
            *("-keyout", key, "-out", self.ca_file),
        ).check_returncode()
        self._broker = self.talk_to("node", NODE / "broker.js", key, self.ca_file)
        self.url = f"wss://127.0.0.1:{read_line(self._broker)}"
        self.topics = [OWN_TOPIC]
        return self

    def broker(self, *command):
        self._broker.stdin.write(json.dumps(command).encode() + b"\n")
        return read_line(self._broker)

    def start_node_app(self, package, count, env):
        env = env | {"JWT": make_jwt("ada")}
        self.receiver = self.talk_to("node", NODE / "sdk-app.js", package, self.url, count, env=env)
        read_line(self.receiver)

    def burst(self, count, random_ids=False):
        """`count` is the one that was given to `listen`."""
        self.broker("prepare", count, self.topics, random_ids)
        cpu = self.usage.cpu_seconds()
        sender = self.broker("fire")
        app = read_line(self.receiver)
        return Burst(
            start=sender["sent"],
            received=(app["received"] - sender["sent"]) / 1e6,
            done=(max(app["done"], sender["acknowledged"]) - sender["sent"]) / 1e6,
            cpu=self.usage.cpu_seconds() - cpu,
        )


class Sdk(Side):
    def listen(self, count=1):
        """Starts one more app, which reports after each `count` messages."""
        self.start_node_app("appwrite", count, {"NODE_EXTRA_CA_CERTS": str(self.ca_file)})
        self.usage = Usage(self.receiver.pid)


class Relay(Side):
    def __enter__(self):
        super().__enter__()
        # The temporary folder may be in memory, where a commit costs nothing.
        state = self.enter_context(tempfile.TemporaryDirectory(prefix="state-", dir=paths.BUILD))
        self.env["XDG_STATE_HOME"] = state
        self.daemon = Daemon(self)
        self.daemon.configure(ca_file=self.ca_file, credential_store="file")
        self.start_daemon()
        self.apps = []
        return self

    def start_daemon(self):
        self.usage = Usage(self.daemon.start().process.pid)

    def stop_daemon(self):
        """Returns the CPU time of its whole life."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.daemon.stop()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def sign_in(self, app, user="ada", **options):
        app.sign_in(push_endpoint=self.url, project="bench", jwt=make_jwt(user), **options)

    def make_target(self, app):
        self.sign_in(app, endpoint=self.url.replace("wss", "https") + "/v1", provider="desktop")
        until(lambda: app.status()["target"])

    def use_https(self):
        """Has the daemon make a push target and show an image, for the app that listens."""
        app, server = self.apps[0], NotificationServer(self)
        self.make_target(app)
        app.subscribe(notify=True)
        self.broker("prepareImage", OWN_TOPIC)
        self.broker("fire")
        read_line(self.receiver)
        assert "image-path" in server.wait_for()[0].hints

    def listen(self, count=1, topics=0, backlog=0):
        """Likewise. It may hold that many named topics, and that many messages in its inbox."""
        app = self.daemon.app(f"org.example.App{len(self.apps)}")
        named = [f"topic-{number:04}" for number in range(topics)]
        self.apps.append(app)
        self.sign_in(app)
        self.topics = app.subscribe(*named, notify=False)
        if backlog:
            self.broker("prepare", backlog, self.topics, False)
            self.broker("fire")
        self.receiver = self.start_receiver(app, count, backlog)
        read_line(self.receiver)

    def start_receiver(self, app, count, backlog):
        return self.talk_to(APP, "receive", app.id, count, backlog)


class Library(Relay):
    def start_receiver(self, app, count, _backlog):
        return self.talk_to(APP, "library", app.id, count)


class NodePackage(Relay):
    """The SDK's app on our npm package. `usage` is that of the app and the daemon together."""

    def listen(self, count=1):
        self.start_node_app("push-relay", count, node_package.environment())
        self.usage = JointUsage(self.usage, Usage(self.receiver.pid))
