"""Joining topics and signing out, at the usual size and at ten times it."""

import time
from functools import partial

from support.app import App

from .plan import Row, compare
from .sides import Relay

REQUEST_MS = 50
WATCH = 2  # seconds in which a later start may write
INBOX = 1_000


def measure_join(count):
    topics = [f"topic-{number:04}" for number in range(count)]
    with Relay() as side:
        app = side.daemon.app()
        side.broker("delay", REQUEST_MS)
        side.make_target(app)
        start = time.monotonic()
        app.subscribe(*topics, join=True)
        took = time.monotonic() - start

        side.daemon.stop()
        before = side.broker("status")["writes"]
        side.start_daemon()
        side.make_target(app)
        # Waiting would take a minute, since the first run has used up the minute's SUBSCRIBEs.
        app.subscribe(*topics, join=True, wait=False)
        time.sleep(WATCH)
        return {"time": took, "writes": side.broker("status")["writes"] - before}


def join(plan):
    """Joining many topics, with 50 ms a request over TLS"""
    few = plan.joins // 10
    more, less = plan.medians(partial(measure_join, plan.joins), partial(measure_join, few))
    yield Row(f"Joining {few:,} topics", f"{less['time']:.3g} s")
    work = f"Joining {plan.joins:,} topics"
    yield Row(work, f"{more['time']:.3g} s", target="at most 15 s", met=more["time"] <= 15)
    writes = more["writes"]
    yield Row(f"{work}: writes at a later start", f"{writes:g}", target="none", met=writes == 0)


def measure_sign_out(count):
    with Relay() as side:
        # The apps are closed, and one program speaks for them, as the settings window does.
        bus = side.connect()
        apps = [App(bus, f"org.example.App{number}") for number in range(count)]
        for app in apps:
            side.sign_in(app)
            topics = app.subscribe(notify=False)
        side.broker("prepare", INBOX, topics, False)
        side.broker("fire")
        assert apps[-1].status()["pending"] == INBOX

        start = side.usage.cpu_seconds()
        for app in apps:
            app.sign_out()
        # A daemon that stops finishes whatever erasure it has put off.
        return {"cpu": side.stop_daemon() - start}


def signout(plan):
    """Signing out many apps that each hold 1,000 messages"""
    few = plan.apps // 10
    more, less = plan.medians(partial(measure_sign_out, plan.apps), partial(measure_sign_out, few))
    work = f"Signing out {plan.apps} apps against {few}: CPU time"
    yield compare(work, "s", more["cpu"], less["cpu"], at_most=12)
