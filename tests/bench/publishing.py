"""`push-relay publish` beside MQTT.js, through Mosquitto."""

import getpass
import json
import os
import shutil
import time

from support import paths
from support.mosquitto import free_port

from .plan import Row, compare
from .sides import NODE, Stage
from .usage import Usage

# The tests' Mosquitto logs each packet, and takes no JWT for a password.
CONFIG = """user {user}
allow_anonymous true
max_inflight_messages 256
set_tcp_nodelay true
listener {port} 127.0.0.1
"""
MESSAGE = {"title": "Your order has shipped", "body": "x" * 140}
BOUND = 0.8  # the broker's share of our time from which it is the limit


def start_mosquitto(stage):
    port, config = free_port(), stage.root / "mosquitto.conf"
    config.write_text(CONFIG.format(user=getpass.getuser(), port=port))
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    process = stage.spawn(program, "-c", config)
    process.wait_for_log("running")
    return f"mqtt://127.0.0.1:{port}", Usage(process.pid)


def publish(plan):
    """Publishing to many tokens: our whole command, against MQTT.js once Node.js has started"""
    with Stage() as stage:
        url, broker = start_mosquitto(stage)
        tokens, key = stage.root / "tokens", stage.root / "key"
        tokens.write_text("".join(f"device-{number:032}\n" for number in range(plan.tokens)))
        key.touch(0o600)
        key.write_text("k" * 32)

        def run(*argv):
            result = stage.run(*argv)
            assert result.returncode == 0, result.stderr
            return result.stdout

        def measure_ours():
            start, cpu = time.monotonic(), broker.cpu_seconds()
            run(
                *(paths.COMMAND, "publish", "--endpoint", url, "--key-file", key),
                *("--tokens-file", tokens, *(f"--{name}={text}" for name, text in MESSAGE.items())),
            )
            took = time.monotonic() - start
            return {"ms": took * 1000, "broker": (broker.cpu_seconds() - cpu) / took}

        def measure_theirs():
            payload = json.dumps({"messageId": "0" * 20, "notification": MESSAGE})
            return {"ms": float(run("node", NODE / "publish.js", url, tokens, payload)) * 1000}

        ours, theirs = plan.medians(measure_ours, measure_theirs)

    row = compare(f"Publish to {plan.tokens:,} tokens", "ms", ours["ms"], theirs["ms"], 1 / 2)
    target = f"{row.target}, or bound by the broker"
    yield Row(row.work, row.ours, row.other, row.ratio, target, row.met or ours["broker"] >= BOUND)
    yield Row("Publish: the broker is busy for", f"{ours['broker']:.0%} of it")
