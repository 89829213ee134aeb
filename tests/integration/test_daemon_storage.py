"""The delivery promise when the daemon is killed, the disk is full or the database is damaged."""

import contextlib
import os
import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import paths
from support.app import fails
from support.bus import BusError
from support.notifications import REPLY, set_actions
from support.waiting import until

OWN = "users/alice"


def database(daemon):
    (path,) = (p for p, data in files(daemon.state).items() if data.startswith(b"SQLite format"))
    return path


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock")
    return {path: path.read_bytes() for path in found}


class Reader:
    """An app that rides out the daemon's deaths: it reads, notes and then acknowledges."""

    def __init__(self, app):
        self.app = app
        self.entries = {}  # Inbox id → messageId, in the order of arrival.
        self.acknowledged = set()
        self.stopping = threading.Event()

    def run(self):
        while not self.stopping.is_set():
            try:
                self.read_batch()
            except BusError as error:
                if error.name not in ("NoReply", "ServiceUnknown"):
                    raise
                self.stopping.wait(0.005)

    def read_batch(self):
        batch = self.app.receive(timeout=100, limit=64)
        for message in batch:
            message_id = message.json["messageId"]
            assert message.id not in self.acknowledged, "an acknowledged entry came back"
            assert self.entries.setdefault(message.id, message_id) == message_id, "an id was reused"
        self.app.acknowledge(*(message.id for message in batch))
        self.acknowledged.update(message.id for message in batch)


def test_kills_in_a_stream_lose_repeat_and_reorder_nothing(daemon, broker, join):
    kills = int(os.environ.get("PUSH_RELAY_KILLS", "20"))
    chance = random.Random(int(os.environ.get("PUSH_RELAY_SEED", "1")))
    broker.configure(replay_depth=1_000_000)
    broker.open_ledger()
    reader = Reader(join())
    sent, in_flight = [], 0

    with ThreadPoolExecutor() as pool:
        reading = pool.submit(reader.run)
        try:
            for _ in range(kills):
                # A reader that fell behind without end would overflow the inbox.
                until(lambda: reading.done() or len(sent) - len(reader.entries) < 5000)
                if chance.random() < 0.8:  # Otherwise it dies while connecting.
                    reader.app.wait_for_state("connected")
                sent.extend(broker.burst(OWN, chance.randint(1, 400)))
                time.sleep(0.03 * chance.random() ** 3)  # The moment of the kill.
                in_flight += broker.unacknowledged > 0
                daemon.kill()
                broker.advance_clock(1)  # Keeps the restarts under its CONNECTs a minute.
                daemon.start()
            sent.extend(broker.burst(OWN, 1))
            until(lambda: reading.done() or sent[-1] in list(reader.entries.values()))
        finally:
            reader.stopping.set()
        reading.result()

    assert list(reader.entries.values()) == sent
    assert list(reader.entries) == sorted(reader.entries)
    print(f"{kills} kills, {in_flight} with PUBACKs outstanding, {len(sent)} messages")


def test_an_acknowledged_message_is_on_disk(daemon, broker, join):
    app = join()
    ids = broker.burst(OWN, 100)
    broker.wait_acknowledged()
    daemon.kill()
    broker.stop()
    daemon.start()
    assert [m.json["messageId"] for m in app.inbox()] == ids


def fill_inbox(broker, app):
    """Returns the ids of 48 MB of entries."""
    broker.burst(OWN, 60, size=800_000)
    broker.wait_acknowledged()
    first = app.receive(limit=1)[0].id
    return list(range(first, first + 60))


def test_other_calls_are_served_during_a_large_acknowledge(broker, join):
    app = join(notify=False)
    *ids, last = fill_inbox(broker, app)

    acknowledging = app.begin("Acknowledge", "at", ids)
    assert app.status()["pending"] > 1
    acknowledging.result()
    assert [message.id for message in app.inbox()] == [last]


def test_a_large_acknowledge_ends_well_when_the_app_signs_out(broker, join):
    app = join(notify=False)
    acknowledging = app.begin("Acknowledge", "at", fill_inbox(broker, app))
    app.sign_out()
    acknowledging.result()
    assert app.list_apps() == []


@contextlib.contextmanager
def disk_filled(daemon):
    ballast = Path(f"/proc/{daemon.process.pid}/root{daemon.desktop.state_home}/ballast")
    with pytest.raises(OSError, match="No space left"):
        ballast.write_bytes(bytes(25 << 20))
    yield
    ballast.unlink()


@pytest.fixture(params=["full", "failing"])
def bad_disk(request, desktop, stopped_daemon):
    """Starts the daemon. Within `bad_disk`, it cannot write."""
    if request.param == "failing":
        return stopped_daemon.start().process.writes_failing()
    mount = 'mount -t tmpfs -o size=24m tmpfs "$XDG_STATE_HOME" && exec "$@"'
    on_small_disk = ["unshare", "--mount", "sh", "-c", mount, "sh"]
    if desktop.run(*on_small_disk, "true").returncode != 0:
        pytest.skip("mounting a small disk takes root")
    return disk_filled(stopped_daemon.start(wrapper=on_small_disk))


def test_what_cannot_be_stored_is_not_acknowledged_and_comes_later(
    bad_disk, stopped_daemon, broker
):
    app = stopped_daemon.app()
    app.sign_in(**broker.account())
    app.subscribe()
    kept = broker.push(OWN)
    broker.wait_acknowledged()

    with bad_disk:
        ids = broker.burst(OWN, 4, size=100_000)
        assert app.wait_for_state("offline")["reason"]
        until(lambda: not broker.connections)
        assert broker.count("puback") == 1
        assert [m.text for m in app.inbox()] == [kept]

    assert [m.json["messageId"] for m in app.take(5)[1:]] == ids
    assert app.status()["dropped"] == 0


@pytest.mark.parametrize("bad_disk", ["failing"], indirect=True)
def test_a_call_that_cannot_be_stored_fails_and_changes_nothing(bad_disk, stopped_daemon, broker):
    broker.add_topics(["news"])
    app, newcomer = stopped_daemon.app(), stopped_daemon.app("org.example.Mail")
    app.sign_in(**broker.account())
    app.subscribe()
    broker.push(OWN)
    (message,) = app.receive()
    facts = ("user-id", "muted", "pending")
    before = [app.status()[key] for key in facts]

    with bad_disk:
        for call in [
            lambda: newcomer.sign_in(**broker.account()),
            lambda: app.sign_in(**broker.account("bob")),
            lambda: app.subscribe("news"),
            lambda: app.subscribe("news", wait=False),
            app.unsubscribe,
            lambda: app.set_muted(True),
            lambda: app.acknowledge(message.id),
            lambda: app.receive(acknowledge=True),
            app.sign_out,
        ]:
            with fails("StorageFailed"):
                call()

    assert app.list_apps() == [app.id]
    assert [app.status()[key] for key in facts] == before
    assert list(app.subscriptions()) == [OWN]
    assert app.take() == [message]


@pytest.mark.parametrize("bad_disk", ["full"], indirect=True)
@pytest.mark.parametrize(("count", "size"), [(6000, 800), (5, 900_000)])
def test_deleting_works_on_a_full_disk(bad_disk, stopped_daemon, broker, count, size):
    broker.add_topics(["news"])
    shop, mail = stopped_daemon.app(), stopped_daemon.app("org.example.Mail")
    for app, topic in ((shop, OWN), (mail, "news")):
        app.sign_in(**broker.account())
        app.subscribe(topic, notify=False)
    broker.burst(OWN, count, size=size)
    broker.push("news", body="marmalade")
    broker.wait_acknowledged()

    with bad_disk:
        mail.sign_out()
        state = Path(f"/proc/{stopped_daemon.process.pid}/root{stopped_daemon.state}")
        assert not any(b"marmalade" in data for data in files(state).values())

        ids = [message.id for message in shop.inbox()]
        shop.acknowledge(*ids[::2])
        assert shop.status()["pending"] == count - len(ids[::2])
        assert shop.receive(acknowledge=True)
        shop.sign_out()
        assert not any(b"users/alice" in data for data in files(state).values())


@pytest.mark.parametrize("bad_disk", ["full"], indirect=True)
def test_the_largest_subscriptions_are_erased_from_a_full_disk(bad_disk, stopped_daemon, broker):
    app, other = stopped_daemon.app(), stopped_daemon.app("org.example.Mail")
    for client in (app, other):
        client.sign_in(**broker.account())
    for first in range(0, 2000, 200):
        app.subscribe(*(f"t{n}" for n in range(first, first + 200)), title="t" * 1024, wait=False)
    other.sign_out()  # This empties the log, whose room would help.

    with bad_disk:
        app.sign_out()
    assert app.list_apps() == []


@pytest.mark.parametrize("bad_disk", ["full"], indirect=True)
@pytest.mark.parametrize("size", [10, 900_000])
def test_typed_replies_are_stored_on_a_full_disk(
    bad_disk, stopped_daemon, broker, notifications, size
):
    notifications.capabilities.append("inline-reply")
    app, other = stopped_daemon.app(), stopped_daemon.app("org.example.Mail")
    for client in (app, other):
        client.sign_in(**broker.account())
    app.subscribe(inbox=False)
    set_actions(app, "", REPLY)
    replies = [f"{number}" * 5000 for number in range(4)]
    for number in range(len(replies)):
        broker.push(OWN, {"data": {"text": "x" * size}}, title=f"Question {number}")
    shown = notifications.wait_for(len(replies))
    other.sign_out()  # This empties the log, whose room would help.

    with bad_disk:
        for notification, reply in zip(shown, replies, strict=True):
            notifications.reply(notification, reply)
        assert [entry.extra["reply"] for entry in app.take(len(replies))] == replies
        app.sign_out()


def test_a_sign_out_that_cannot_erase_says_so_and_can_be_repeated(stopped_daemon, broker):
    daemon = stopped_daemon.start()
    app, other = daemon.app(), daemon.app("org.example.Mail")
    for client in (app, other):
        client.sign_in(**broker.account())
    app.subscribe(notify=False)
    broker.publish(OWN, "marmalade" * 100_000)
    broker.wait_acknowledged()
    other.sign_out()  # This empties the log, so that a small commit fits.

    with daemon.process.writes_failing(past=300_000), fails("StorageFailed"):
        app.sign_out()
    assert app.list_apps() == []

    app.sign_out()
    assert not any(b"marmalade" in data for data in files(daemon.state).values())


def test_a_daemon_that_starts_unable_to_write_serves_what_it_has(daemon, broker, join):
    app = join()
    kept = broker.push(OWN)
    broker.wait_acknowledged()
    daemon.kill()
    later = broker.push(OWN)

    daemon.start(wrapper=["prlimit", "--fsize=0:unlimited"])
    with daemon.process.writes_failing():
        assert app.wait_for_state("offline")["reason"]
        assert [m.text for m in app.inbox()] == [kept]
    assert app.take_texts(2) == [kept, later]


DAMAGE = {
    "not a database": lambda data: b"This is not a database.\n" * 400,
    "cut short": lambda data: data[: len(data) // 2],
    "pages overwritten": lambda data: data[:4096] + b"\xa5" * (len(data) - 4096),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_database_is_set_aside_each_time(daemon, broker, join, kind):
    join()
    daemon.stop()
    path, wrecks = database(daemon), []
    for _ in range(2):
        wrecks.append(DAMAGE[kind](path.read_bytes()))
        path.write_bytes(wrecks[-1])
        daemon.start()
        app = join()
        payload = broker.push(OWN)
        assert app.take_texts() == [payload]
        daemon.stop()

    aside = [name for name, data in files(daemon.state).items() if data in wrecks]
    assert len(aside) == 2
    assert all(name.name in daemon.log for name in aside)


@pytest.mark.parametrize("damage", ["a sector", "the end"])
def test_a_damaged_inbox_costs_no_sign_in_and_few_messages(daemon, broker, join, damage):
    app = join(notify=False, title="Orders")
    ids = broker.burst(OWN, 300, size=400)
    broker.wait_acknowledged()
    daemon.stop()
    data = bytearray(database(daemon).read_bytes())
    page = data.index(f'"{ids[150]}"'.encode()) // 4096 * 4096
    if damage == "a sector":
        data[page : page + 512] = bytes(512)
    else:
        del data[-8192:]
    database(daemon).write_bytes(data)

    daemon.start()
    status = app.wait_for_state("connected")
    assert (status["missed"] > 0, status["subscriptions"][OWN]["title"]) == (True, "Orders")
    assert 270 < status["pending"] < 300
    kept = [message.json["messageId"] for message in app.take(status["pending"])]
    assert kept == [each for each in ids if each in kept]


def test_without_room_for_the_messages_the_sign_in_is_still_salvaged(daemon, broker, join):
    app = join(notify=False)
    broker.burst(OWN, 20, size=100_000)
    broker.wait_acknowledged()
    daemon.stop()
    path = database(daemon)
    path.write_bytes(path.read_bytes()[:-8192])

    daemon.start(wrapper=["prlimit", "--fsize=1000000"])
    status = app.wait_for_state("connected")
    assert (status["pending"], status["missed"] > 0) == (0, True)


def test_only_a_sign_in_takes_room_for_the_reserve(daemon, app, broker):
    def measure():
        return sum(len(data) for data in files(daemon.state).values())

    assert measure() < 1 << 20
    app.sign_in(**broker.account())
    assert measure() > 6 << 20
    app.sign_out()
    daemon.restart()
    assert measure() < 1 << 20


@pytest.mark.parametrize("loss", ["emptied", "removed"])
def test_no_id_is_used_again_after_the_database_is_lost(daemon, broker, join, loss):
    app = join()
    broker.push(OWN)
    (before,) = app.take()
    daemon.stop()
    path = database(daemon)
    if loss == "emptied":
        path.write_bytes(b"")
    else:
        path.unlink()

    daemon.start()
    app = join()
    broker.push(OWN)
    assert app.take()[0].id > before.id
    assert ("damaged" in daemon.log) == (loss == "emptied")


def test_a_database_of_a_newer_release_is_refused_untouched(desktop, daemon, join):
    join()
    daemon.stop()
    with contextlib.closing(sqlite3.connect(database(daemon))) as newer:
        newer.execute("PRAGMA user_version = 1000")
    before = files(daemon.state)

    result = desktop.run(paths.DAEMON)

    assert result.returncode == 1
    assert "newer" in result.stderr
    assert files(daemon.state) == before


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_sign_out_leaves_no_byte_of_the_app(desktop, daemon, broker, notifications, join, ending):
    broker.add_topics(["private-topic"])
    former, current = broker.account("carol"), broker.rest_account("dorothy")
    join("Bystander")
    app = join("Diary", "private-topic", account=former, title="private-title")
    set_actions(app, "private-category", {"id": "private-id", "label": "private-label"})
    for account in (former, current):
        app.sign_in(**account)
        app.subscribe()
        app.subscribe("private-topic", title="private-title")
        for size in (1, 10_000):
            broker.push("private-topic", {"messageId": f"private-{size}"}, body="private-" * size)
        broker.wait_acknowledged()
        app.take()
    app.subscribe("private-topic", join=True)
    app.call("SetBadge", "u", 3)
    for number in range(40):  # Some are shown, some wait, and some are only counted.
        broker.push("private-topic", body="private-body", tag=f"private-{number}")
    broker.wait_acknowledged()
    notifications.wait_for()
    target = app.status()["target"]

    app.sign_out()
    getattr(daemon, ending)()

    traces = ["private-", "Diary", "carol", "dorothy", former["session"], current["session"]]
    traces.append(target)
    for path, data in files(desktop.home).items():
        assert [trace for trace in traces if trace.encode() in data] == [], path
