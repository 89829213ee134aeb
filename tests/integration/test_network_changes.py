"""Real changes of addresses and routes, in a network namespace that has only the test in it."""

import os
import subprocess
import sys

from support.waiting import WAIT_TIMEOUT

INSIDE = "PUSH_RELAY_IN_OWN_NETWORK"


def ip(command):
    subprocess.run(["/usr/sbin/ip", *command.split()], check=True)


def test_in_a_network_of_its_own():
    inner = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    result = subprocess.run(
        ["unshare", "--map-root-user", "--net", *inner, "-k", "route"],
        env=os.environ | {INSIDE: "1"},
        capture_output=True,
        text=True,
        timeout=3 * WAIT_TIMEOUT,
        check=False,
    )
    assert "1 passed" in result.stdout, result.stdout + result.stderr


if INSIDE in os.environ:

    def test_a_new_route_finds_the_link_that_it_has_killed(stopped_daemon, make_broker):
        ip("link set lo up")
        broker = make_broker()
        broker.open_ledger()
        stopped_daemon.configure(keep_alive=3600)
        app = stopped_daemon.start().app()
        app.sign_in(**broker.account())
        app.subscribe()
        broker.wait_received("subscribe", 2)  # Appwrite is asked twice.

        broker.go_silent()
        missed = broker.push("users/alice")
        ip("route add 192.0.2.0/24 dev lo")
        assert app.take_texts() == [missed]
