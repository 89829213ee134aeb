"""Receive and Acknowledge, and the signals and waking that tell an app to call them."""

import time

import pytest
from gi.repository import GLib

from support.app import fails
from support.startable import Startable
from support.waiting import until

OWN = "users/alice"


@pytest.fixture
def filled(broker, join):
    """An app with the texts "a" to "e" in its inbox."""
    app = join()
    broker.publish(OWN, *"abcde")
    broker.wait_acknowledged()
    return app


def texts(messages):
    return "".join(message.text for message in messages)


def leave(desktop, app):
    name = app.bus.gio.get_unique_name()
    app.status()  # Its earlier calls have arrived.
    app.bus.close()
    until(lambda: not desktop.bus.has_owner(name))


def test_reading_changes_nothing(filled):
    first = filled.receive()
    assert texts(first) == "abcde"
    assert filled.receive() == first
    assert filled.status()["pending"] == 5


def test_after_and_limit_page_through_the_inbox(filled):
    page = filled.receive(limit=2)
    rest = filled.receive(after=page[-1].id)
    assert (texts(page), texts(rest)) == ("ab", "cde")
    assert filled.receive(after=rest[-1].id, timeout=0) == []
    assert filled.receive(after=GLib.Variant("t", 2**64 - 1), timeout=0) == []


def test_acknowledge_on_receive_takes_only_what_is_returned(filled):
    first = filled.receive(limit=1)
    assert texts(filled.receive(after=first[0].id, limit=2, acknowledge=True)) == "bc"
    assert texts(filled.inbox()) == "ade"


def test_acknowledged_entries_are_gone_for_good(daemon, filled):
    _, b, _, d, _ = filled.receive()
    daemon.app().acknowledge(d.id, b.id, b.id, 0, 2**64 - 1)
    assert filled.status()["pending"] == 3
    daemon.kill()
    daemon.start()
    assert texts(filled.inbox()) == "ace"


def test_an_app_cannot_acknowledge_for_another(filled, join):
    join("Mail").acknowledge(*(message.id for message in filled.receive()))
    assert texts(filled.inbox()) == "abcde"


def test_ids_are_not_used_again_after_a_crash_with_an_empty_inbox(daemon, broker, filled):
    last = filled.take(5)[-1]
    daemon.kill()
    daemon.start()
    broker.publish(OWN, "f")
    assert filled.take()[0].id > last.id


def test_any_integer_type_will_do(filled):
    for kind in "ynqiuxt":
        assert texts(filled.receive(limit=GLib.Variant(kind, 2))) == "ab"


@pytest.mark.parametrize(
    "option",
    [{"limit": 0}, {"limit": 4097}, {"timeout": -2}, {"after": -1}, {"limit": "1"}, {"ack": True}],
    ids=str,
)
def test_a_bad_option_is_named_and_consumes_nothing(filled, option):
    with fails("InvalidArgument", *option):
        filled.receive(acknowledge=True, **option)
    assert texts(filled.inbox()) == "abcde"


def test_a_wait_that_runs_out_gives_an_empty_list(join):
    app = join()
    start = time.monotonic()
    assert app.receive(timeout=200) == []
    assert time.monotonic() - start >= 0.2


@pytest.mark.parametrize("timeout", [2**63 - 1, GLib.Variant("t", 2**63 // 1000 + 1)], ids=str)
def test_a_huge_time_out_does_not_wrap_around(broker, join, timeout):
    app = join()
    call = app.begin_receive(timeout=timeout)
    app.status()
    broker.publish(OWN, "a")
    assert len(call.result()) == 1


def test_a_reply_holds_2048_entries_by_default(broker, join):
    app = join()
    broker.burst(OWN, 2100)
    broker.wait_acknowledged()
    assert len(app.receive()) == 2048


def test_a_reply_holds_about_4_mib(broker, join):
    app = join()
    broker.burst(OWN, 12, size=512 * 1024)
    broker.wait_acknowledged()
    assert 7 <= len(app.receive()) <= 9


def test_every_waiting_call_gets_the_entry(daemon, broker, join):
    app = join()
    readers = [app, daemon.app(), daemon.app()]
    calls = []
    for reader in readers:
        calls.append(reader.begin_receive(acknowledge=True))
        reader.status()  # The call before it has arrived.
    broker.publish(OWN, "a")
    assert [[entry[2] for entry in call.result()] for call in calls] == [["a"]] * 3


def test_a_reader_that_has_left_consumes_nothing(desktop, daemon, broker, join):
    app = join()
    gone = daemon.app()
    gone.begin_receive(acknowledge=True)
    leave(desktop, gone)
    app.status()

    broker.publish(OWN, "a")
    broker.wait_acknowledged()
    assert texts(app.inbox()) == "a"


def test_messages_available_is_only_for_an_app_that_is_not_waiting(daemon, broker, join, signals):
    waiting, away = join("Waiting"), join("Away")
    call = waiting.begin_receive()
    waiting.status()
    broker.publish(OWN, "a")
    call.result()
    broker.wait_acknowledged()
    daemon.properties()  # Signals sent before its reply have been recorded.
    assert [s for s in signals if s[0] == "MessagesAvailable"] == [("MessagesAvailable", away.id)]


def test_signals_follow_an_app_and_give_nothing_away(daemon, broker, join, signals):
    app = join()
    broker.push(OWN, title="Private")
    app.take()
    daemon.properties()
    changes = signals.count(("SubscriptionsChanged", app.id))
    assert changes >= 1
    app.unsubscribe()
    until(lambda: signals.count(("SubscriptionsChanged", app.id)) > changes)
    app.sign_out()
    until(lambda: ("StateChanged", app.id, "signed-out") in signals)

    states = [signal[2] for signal in signals if signal[0] == "StateChanged"]
    assert states == ["idle", "connecting", "connected", "idle", "signed-out"]
    assert not any(word in str(signals) for word in ("alice", "127.0.0.1", "Private"))


def test_a_change_of_connections_is_announced(desktop, join):
    changes = desktop.bus.record("org.freedesktop.DBus.Properties")
    join().sign_out()
    until(lambda: [change[2] for change in changes] == [{"Connections": 1}, {"Connections": 0}])


def test_wake_starts_only_a_closed_app_that_asked_for_it(desktop, broker, join):
    programs = {name: Startable(desktop, name) for name in ("Quiet", "Waiting", "Mail")}
    join("Quiet")
    waiting = join("Waiting", wake=True)
    waiting.begin_receive()
    waiting.status()
    join("Mail/work", wake=True)

    broker.push(OWN)

    until(lambda: programs["Mail"].starts)
    assert (programs["Quiet"].starts, programs["Waiting"].starts) == (0, 0)


def test_a_stream_of_messages_wakes_at_most_once_in_10_s(desktop, broker, join):
    program = Startable(desktop, "Shop")
    join(wake=True)
    start = time.monotonic()
    for _ in range(20):
        broker.push(OWN)
        broker.wait_acknowledged()
        until(lambda: program.starts)
    assert program.starts <= 1 + (time.monotonic() - start) // 10


def test_an_app_that_cannot_be_started_keeps_its_message(broker, join):
    app = join(wake=True)
    broker.publish(OWN, "a")
    broker.wait_acknowledged()
    assert texts(app.inbox()) == "a"


def test_a_reply_that_acknowledges_is_half_as_large(broker, join):
    app = join(notify=False)
    broker.burst("users/alice", 6, size=900_000)
    until(lambda: app.status()["pending"] == 6)
    assert [len(app.receive(acknowledge=taken)) for taken in (False, True, False)] == [4, 2, 4]
