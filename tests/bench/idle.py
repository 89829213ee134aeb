"""What it costs while nothing happens."""

import contextlib
import itertools
import time
from statistics import median

from .plan import Row, compare
from .sides import NodePackage, Relay, Sdk

SAMPLE = 0.1  # seconds between two looks for wake-ups
APPS = 20


def count_wake_ups(sides, seconds):
    """For each side: the samples with a wake-up away from any keep-alive, and the keep-alives."""
    start = time.monotonic()
    sleeps = [side.usage.sleeps() for side in sides]
    moments = [[] for _ in sides]
    while time.monotonic() < start + seconds:
        time.sleep(SAMPLE)
        for index, side in enumerate(sides):
            before, sleeps[index] = sleeps[index], side.usage.sleeps()
            if before != sleeps[index]:
                moments[index].append(time.monotonic())

    for side, woken in zip(sides, moments, strict=True):
        pings = [ping / 1e6 for ping in side.broker("status")["pings"]]
        stray = [when for when in woken if all(abs(when - ping) > 3 * SAMPLE for ping in pings)]
        yield len(stray), sum(ping > start for ping in pings)


def idle(plan):
    """Memory and wake-ups while connected"""
    with contextlib.ExitStack() as stack:
        kinds = (Relay, Relay, NodePackage, Sdk)
        groups = [[stack.enter_context(kind()) for _ in range(plan.runs)] for kind in kinds]
        ours, after_https, _, theirs = groups
        for side in itertools.chain(*groups):
            side.listen()
        for side in after_https:
            side.use_https()
        time.sleep(plan.settle)
        (stray, pings), (their_stray, _) = count_wake_ups([ours[0], theirs[0]], plan.watch)
        plain, used, node, sdk = (
            median(side.usage.private_dirty_mb() for side in group) for group in groups
        )

    yield compare("Idle: private dirty memory", "MB", plain, sdk, at_most=0.14)
    yield compare("Idle: the same after an image and a REST call", "MB", used, sdk, at_most=0.10)
    yield compare("Idle: the Node package's app and the daemon", "MB", node, sdk)
    work = f"Idle: wake-ups in {plan.watch:g} s beside the keep-alives ({pings})"
    yield Row(work, str(stray), str(their_stray), target="none", met=stray == 0)


def apps(plan):
    """Twenty idle apps on one account"""
    with Relay() as one, Relay() as many, Sdk() as sdk:
        one.listen()
        processes = []
        for _ in range(APPS):
            many.listen()
            sdk.listen()
            processes.append(sdk.usage)
        time.sleep(plan.settle)
        ours, theirs = (side.broker("status")["connections"] for side in (many, sdk))
        memory = many.usage.private_dirty_mb()
        more = memory - one.usage.private_dirty_mb()
        their_memory = sum(usage.private_dirty_mb() for usage in processes)

    yield Row(f"{APPS} apps: connections", str(ours), str(theirs), target="one", met=ours == 1)
    yield compare(f"{APPS} apps: private dirty memory", "MB", memory, their_memory)
    yield Row(
        f"{APPS} apps: more than one app", f"{more:.2f} MB", target="under 1 MB", met=more < 1
    )
