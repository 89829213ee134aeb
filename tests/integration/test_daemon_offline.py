"""The status tells a machine without a network from a server that is down."""

import os
import subprocess
import sys

from support.waiting import WAIT_TIMEOUT, until

INSIDE = "PUSH_RELAY_IN_OWN_NETWORK"


def ip(command):
    subprocess.run(["/usr/sbin/ip", *command.split()], check=True)


def test_in_a_network_of_its_own():
    inner = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    result = subprocess.run(
        ["unshare", "--map-root-user", "--net", *inner, "-k", "default_route"],
        env=os.environ | {INSIDE: "1"},
        capture_output=True,
        text=True,
        timeout=3 * WAIT_TIMEOUT,
        check=False,
    )
    assert "1 passed" in result.stdout, result.stdout + result.stderr


if INSIDE in os.environ:

    def test_the_machine_is_offline_until_it_has_a_default_route(stopped_daemon, signals):
        ip("link set lo up")
        app = stopped_daemon.start(env={"GIO_USE_NETWORK_MONITOR": "netlink"}).app()
        status = app.sign_in(push_endpoint="mqtt://127.0.0.1:9", username="a", password="b")
        assert not status["machine-offline"]
        app.subscribe("news", wait=False)
        assert app.wait_for_state("offline")["machine-offline"]

        signals.clear()
        ip("route add default dev lo")
        until(lambda: ("StatusChanged", app.id) in signals)
        status = app.status()
        assert (status["state"], status["machine-offline"]) == ("offline", False)
