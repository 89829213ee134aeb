"""Real changes of addresses and routes, in a network namespace that has only the test in it."""

import subprocess

from support.command import is_in_own_network
from support.waiting import until


def ip(command):
    subprocess.run(["/usr/sbin/ip", *command.split()], check=True)


def test_a_new_route_finds_the_link_that_it_has_killed(request, stopped_daemon, make_broker):
    if not is_in_own_network(request):
        return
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


def test_the_machine_is_offline_until_it_has_a_default_route(request, stopped_daemon, signals):
    if not is_in_own_network(request):
        return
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
