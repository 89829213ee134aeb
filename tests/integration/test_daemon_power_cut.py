"""The delivery promise when every write that was not flushed is lost."""

import random
import shutil

import pytest

from support import paths
from support.bus import BusError, vardict
from support.waiting import until

OWN = "users/alice"
PRELOAD = paths.BUILD / "tests/unit/store/libpower-cut.so"


class Machine:
    """Runs the daemon with tests/unit/store/power-cut.c, which keeps what it flushed in `disk`."""

    def __init__(self, daemon, broker):
        self.daemon, self.broker = daemon, broker
        self.disk = daemon.desktop.folder("disk")

    def start(self):
        sanitizer = self.daemon.desktop.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        env = {"LD_PRELOAD": str(PRELOAD), "POWER_CUT_DISK": str(self.disk)}
        self.broker.advance_clock(1)  # Keeps the restarts under its CONNECTs a minute.
        self.daemon.start(env=env | {"ASAN_OPTIONS": sanitizer})

    def hold_flushes(self):
        (self.disk / "hold").touch()

    def wait_until_flushing(self):
        until((self.disk / "holding").exists)

    def kill_daemon(self):
        self.daemon.kill()
        for name in ("hold", "holding"):
            (self.disk / name).unlink(missing_ok=True)

    def cut_power(self):
        self.kill_daemon()
        for name in ("relay.db", "relay.db-wal"):
            shutil.copy(self.disk / name, self.daemon.state)


@pytest.fixture
def machine(stopped_daemon, broker):
    assert PRELOAD.exists(), "build all targets first"
    machine = Machine(stopped_daemon, broker)
    machine.start()
    return machine


@pytest.fixture
def shop(machine, broker):
    """It has had one message, so that ids are reserved."""
    app = machine.daemon.app()
    app.sign_in(**broker.account())
    app.subscribe(notify=False)
    broker.push(OWN)
    app.take()
    broker.wait_acknowledged()
    return app


def begin_waiting(app, **options):
    call = app.begin_receive(**options)
    app.status()  # Calls are handled in order.
    return call


def test_an_entry_handed_out_before_the_flush_comes_again_with_a_new_id(machine, shop, broker):
    waiting = begin_waiting(shop)
    machine.hold_flushes()
    payload = broker.push(OWN)
    ((early_id, _, text, *_),) = waiting.result()
    machine.wait_until_flushing()
    assert (text, broker.unacknowledged) == (payload, 1)

    machine.cut_power()
    machine.start()

    (again,) = shop.receive(after=early_id)
    assert again.text == payload
    assert shop.inbox() == [again]


def test_an_acknowledging_receive_waits_for_the_flush(machine, shop, broker):
    waiting = begin_waiting(shop, acknowledge=True)
    machine.hold_flushes()
    payload = broker.push(OWN)
    machine.wait_until_flushing()

    machine.cut_power()
    with pytest.raises(BusError) as caught:
        waiting.result()
    assert caught.value.name == "NoReply"
    machine.start()
    assert shop.take_texts() == [payload]


def test_the_repeat_of_an_unflushed_message_is_flushed_before_its_puback(machine, shop, broker):
    machine.hold_flushes()
    payload = broker.push(OWN)
    machine.wait_until_flushing()
    machine.kill_daemon()
    pubacks = broker.count("puback")
    machine.start()
    broker.wait_received("puback", pubacks + 1)

    machine.cut_power()
    broker.stop()
    machine.start()
    assert [message.text for message in shop.inbox()] == [payload]


def test_a_message_whose_flush_failed_is_not_acknowledged(machine, shop, broker):
    (machine.disk / "fail").touch()
    pubacks = broker.count("puback")
    payload = broker.push(OWN)
    shop.wait_for_state("offline")
    assert broker.count("puback") == pubacks

    (machine.disk / "fail").unlink()
    broker.wait_received("puback", pubacks + 1)
    machine.cut_power()
    broker.stop()
    machine.start()
    assert [message.text for message in shop.inbox()] == [payload]


def test_cuts_in_a_stream_lose_nothing_and_reuse_no_id(machine, shop, broker):
    chance = random.Random(1)
    broker.configure(replay_depth=1_000_000)
    sent, handed_out, done = [], {}, []

    def read(**options):
        messages = shop.receive(**options)
        for message in messages:
            message_id = message.json["messageId"]
            assert handed_out.setdefault(message.id, message_id) == message_id
        return messages

    for _ in range(8):
        shop.wait_for_state("connected")
        sent += broker.burst(OWN, chance.randint(1, 600))
        messages = read(limit=chance.randint(1, 300))
        if chance.random() < 0.5:
            shop.acknowledge(*(message.id for message in messages))
            done += messages
        machine.cut_power()
        machine.start()

    while len(done) < len(sent):
        done += read(acknowledge=True)
    assert [message.json["messageId"] for message in done] == sent


def test_a_crash_in_a_change_of_user_passes_on_no_muting(machine, shop, broker):
    shop.set_muted(True)
    shop.call("SetBadge", "u", 3)
    account = vardict(broker.account("bob"))
    machine.hold_flushes()
    shop.begin("SignIn", "a{sv}", account)
    machine.wait_until_flushing()

    machine.kill_daemon()
    machine.start()

    status = shop.status()
    assert (status["user-id"], status["muted"], status["badge"]) == ("bob", False, 0)
