"""The fates of messages, in Trace and in the log."""

import pytest

from support.app import DIAGNOSTICS, fails
from support.bus import BusError

OWN = "users/alice"
ON_ARRIVAL = {"stored", "no-inbox", "repeat", "too-large", "not-stored", "unwanted"}


def begin_trace(connection, app="", after=0):
    return connection.begin(DIAGNOSTICS, "Trace", "st", app, after)


def arrivals(call):
    return [fate[1:] for fate in call.result()[0] if fate[4] in ON_ARRIVAL]


def push(broker, *message_ids):
    for message_id in message_ids:
        broker.push(OWN, {"messageId": message_id, "notification": {"title": "Marmalade"}})
    broker.wait_acknowledged()


def test_each_app_has_its_own_fate(broker, join):
    shop, mail = join("Shop"), join("Mail", inbox=False)
    push(broker, "a", "a")
    assert arrivals(begin_trace(shop.bus, shop.id)) == [
        (shop.id, OWN, "a", "stored"),
        (shop.id, OWN, "a", "repeat"),
    ]
    everything = begin_trace(shop.bus)
    assert (mail.id, OWN, "a", "no-inbox") in arrivals(everything)
    assert "Marmalade" not in str(everything.result())


def test_a_call_waits_for_later_fates(broker, join):
    shop = join(notify=False)
    push(broker, "a")
    call = begin_trace(shop.bus, after=begin_trace(shop.bus).result()[1])
    shop.status()
    assert not call.done()
    push(broker, "b")
    assert arrivals(call) == [(shop.id, OWN, "b", "stored")]


def test_the_last_200_messages_are_kept(broker, join):
    shop = join(notify=False)
    broker.burst(OWN, 250)
    message_ids = [message.json["messageId"] for message in shop.take(250)]
    assert [fate[2] for fate in arrivals(begin_trace(shop.bus))] == message_ids[50:]


def test_a_long_id_is_cut(broker, join):
    shop = join()
    push(broker, "a" + "ü" * 1000)
    assert arrivals(begin_trace(shop.bus))[0][2].rstrip("\ufffd") == "a" + "ü" * 127


def test_fates_go_with_their_user(broker, join):
    shop, mail = join("Shop", notify=False), join("Mail", notify=False)
    push(broker, "a")
    shop.sign_in(**broker.account("bob"))
    mail.sign_out()
    assert begin_trace(shop.bus).result()[0] == []


def test_a_bad_app_id_is_refused(app):
    with fails("InvalidArgument"):
        begin_trace(app.bus, "a b").result()


def test_a_waiting_call_ends_with_the_daemon(daemon, app):
    call = begin_trace(app.bus, after=begin_trace(app.bus).result()[1])
    app.status()
    daemon.stop()
    with pytest.raises(BusError, match="NoReply"):
        call.result()


def test_verbose_logs_fates_as_text_and_no_frames(stopped_daemon, broker):
    app = stopped_daemon.start("--verbose").app()
    app.sign_in(**broker.account())
    app.subscribe()
    push(broker, "a\x1b[2J\nb")
    stopped_daemon.stop()
    assert f"a\\033[2J\\nb” on {OWN} for {app.id}: stored" in stopped_daemon.log
    for unwanted in ("libsoup", "Marmalade", "\x1b"):
        assert unwanted not in stopped_daemon.log
