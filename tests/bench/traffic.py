"""Bursts, single messages, and how the costs grow."""

import math
import os
import tempfile
import time
from functools import partial
from statistics import median

from support import paths
from support.waiting import until

from .plan import Row, compare
from .sides import APP, Library, NodePackage, Relay, Sdk

FLAT = 1.1  # the ratio up to which memory counts as not growing
PAUSE = 0.005  # seconds between single messages
PAGE = 4096


def measure_bursts(kind, count, rounds=1, random_ids=False, **options):
    with kind() as side:
        side.listen(count, **options)
        bursts = [side.burst(count, random_ids) for _ in range(rounds)]
        return {
            "time": sum(burst.done for burst in bursts) / rounds,
            "cpu": sum(burst.cpu for burst in bursts) / rounds,
            "peak": side.usage.peak_resident_mb(),
        }


def burst(plan):
    """A burst: time, CPU time and peak memory"""
    measure = partial(measure_bursts, count=plan.burst)
    ours, theirs, scattered, library, node = plan.medians(
        partial(measure, Relay),
        partial(measure, Sdk),
        partial(measure, Relay, random_ids=True),
        partial(measure, Library),
        partial(measure, NodePackage),
    )
    work = f"Burst of {plan.burst:,}"
    yield compare(f"{work}: time", "s", ours["time"], theirs["time"], at_most=0.35)
    yield compare(f"{work}: CPU time", "s", ours["cpu"], theirs["cpu"], at_most=0.28)
    yield compare(f"{work}: peak memory", "MB", ours["peak"], theirs["peak"], at_most=0.17)
    yield compare(f"{work}, random ids: time", "s", scattered["time"], theirs["time"], 0.55)
    yield compare(f"{work}, library: time", "s", library["time"], theirs["time"], 0.35)
    yield compare(f"{work}, Node package: time", "s", node["time"], theirs["time"])
    yield compare(f"{work}, Node package: CPU time with daemon", "s", node["cpu"], theirs["cpu"])


def measure_disk(count):
    """The least that a synchronous commit can cost where the daemon keeps its state."""
    times = []
    with tempfile.TemporaryFile(dir=paths.BUILD, buffering=0) as file:
        file.write(bytes(count * PAGE))
        os.fsync(file.fileno())
        for number in range(count):
            time.sleep(PAUSE)
            start = time.perf_counter()
            os.pwrite(file.fileno(), b"x" * PAGE, number * PAGE)
            os.fdatasync(file.fileno())
            times.append(time.perf_counter() - start)
    return {"ms": median(times) * 1000}


def measure_bus(count):
    """Half of a small call's round trip, which is what a reply takes from the daemon to an app."""
    with Relay() as side:
        probe = side.spawn(APP, "status", "org.example.Unknown")
        until(lambda: probe.log.count("\n") > count)
        return {"ms": median(int(line.split()[1]) for line in probe.log.split("\n")[:-1]) / 2000}


def latency(plan):
    """One message at a time"""

    def measure(kind):
        with kind() as side:
            side.listen()
            times = []
            for _ in range(plan.single_messages):
                time.sleep(PAUSE)
                times.append(side.burst(1).received)
            return {"ms": median(times) * 1000}

    ours, theirs, node, disk, bus = plan.medians(
        *(partial(measure, kind) for kind in (Relay, Sdk, NodePackage)),
        partial(measure_disk, plan.single_messages),
        partial(measure_bus, plan.single_messages),
    )
    yield compare("One message, broker to app", "ms", ours["ms"], theirs["ms"], at_most=1.9)
    yield compare("One message, Node package", "ms", node["ms"], theirs["ms"])
    yield Row("One way over the bus", f"{bus['ms']:.3g} ms")
    yield Row("One page written and flushed to this disk", f"{disk['ms']:.3g} ms")


def status(plan):
    """GetStatus during a burst"""

    def measure():
        with Relay() as side:
            side.listen(plan.burst)
            probe = side.spawn(APP, "status", side.apps[0].id)
            probe.wait_for_log(r"\d+ \d+\n")
            result = side.burst(plan.burst)
            end = result.start + result.done * 1e6

            def calls():
                return [tuple(map(int, line.split())) for line in probe.log.split("\n")[:-1]]

            until(lambda: calls()[-1][0] > end)
            times = sorted(took for at, took in calls() if result.start < at + took and at < end)
            return {"ms": times[math.ceil(len(times) * 0.99) - 1] / 1000}

    slow = plan.medians(measure)[0]["ms"]
    work = "GetStatus in a burst, 99th percentile"
    yield Row(work, f"{slow:.3g} ms", target="under 50 ms", met=slow < 50)


def growth(plan):
    """Ten times the messages, topics or inbox depth, against Push Relay's own smaller case"""
    measure = partial(measure_bursts, Relay, plan.burst)
    for what, option, small in [
        ("bursts", "rounds", 1),
        ("topics", "topics", 200),
        ("in the inbox", "backlog", plan.burst // 10),
    ]:
        more, less = plan.medians(*(partial(measure, **{option: n}) for n in (10 * small, small)))
        work = f"{10 * small:,} {what} against {small:,}"
        each = [figures["time"] / plan.burst * 1e6 for figures in (more, less)]
        yield compare(f"{work}: time a message", "µs", *each, at_most=1.5)
        yield compare(f"{work}: peak memory", "MB", more["peak"], less["peak"], at_most=FLAT)


def topics(plan):
    """Ten times as many one-topic calls"""

    def measure(count):
        with Relay() as side:
            side.listen()
            app, times = side.apps[0], {}
            subscribe = partial(app.subscribe, wait=False)
            for verb, call in [
                ("add", subscribe),
                ("repeat", subscribe),
                ("drop", app.unsubscribe),
            ]:
                start = side.usage.cpu_seconds()
                for number in range(count - 1):  # The own topic is the last of 2,000.
                    call(f"topic-{number}")
                times[verb] = side.usage.cpu_seconds() - start
            return times

    more, less = plan.medians(partial(measure, 2000), partial(measure, 200))
    for verb in more:
        work = f"2,000 calls that {verb} a topic against 200: CPU time"
        yield compare(work, "s", more[verb], less[verb], at_most=12)


def soak(plan):
    """Many messages and reconnects, against the same daemon after a fifth as many"""

    def work(side, tenths):
        app = side.apps[0]
        for _ in range(tenths):
            # The back-off and the pacing of one user's CONNECTs would stretch this over hours, so
            # each reconnect is a change of user.
            for number in range(1, plan.reconnects // 10):
                side.sign_in(app, f"user-{number}")
                app.subscribe()
            side.sign_in(app)
            app.subscribe()
            side.burst(plan.burst)
        time.sleep(plan.settle)
        return side.usage.private_dirty_mb(), side.usage.descriptors(), side.usage.threads()

    with Relay() as side:
        side.listen(plan.burst)
        before = work(side, 2)
        after = work(side, 10)

    title = f"After {10 * plan.burst:,} messages and {plan.reconnects:,} reconnects"
    yield compare(f"{title}: memory", "MB", after[0], before[0], at_most=FLAT)
    for name, now, then in zip(("descriptors", "threads"), after[1:], before[1:], strict=True):
        yield Row(f"{title}: {name}", str(now), str(then), target="no more", met=now <= then)
