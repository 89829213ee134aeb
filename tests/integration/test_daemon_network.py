"""A laptop's life and a broker's bad days: each costs a reconnect and nothing else."""

import time

import pytest

from support.app import fails
from support.broker import RATE_LIMITED
from support.waiting import until

OWN = "users/alice"
LOGIND = "org.freedesktop.login1"


def assert_recovers(broker, app):
    """The first connection has been cut, or is about to be."""
    broker.wait_received("connect", 2)
    until(lambda: broker.connections and OWN in broker.connections[-1].filters)
    payload = broker.push(OWN)
    assert app.take_texts() == [payload]


@pytest.mark.parametrize("chosen_by", ["config", "broker"])
def test_a_dead_link_is_found_by_ping(stopped_daemon, broker, chosen_by):
    if chosen_by == "config":
        stopped_daemon.configure(keep_alive=2)
    else:
        broker.configure(server_keep_alive=2)
    broker.open_ledger()
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account())
    app.subscribe()
    broker.wait_received("pingreq")

    broker.go_silent()
    payload = broker.push(OWN)
    assert app.receive(timeout=50_000)[0].text == payload  # Before a ping at the default 60 s.


def test_resume_replaces_the_connection(desktop, stopped_daemon, broker):
    logind = desktop.connect()
    logind.own(LOGIND)
    stopped_daemon.configure(keep_alive=3600)
    broker.open_ledger()
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account())
    app.subscribe()

    manager = ("/org/freedesktop/login1", f"{LOGIND}.Manager")
    logind.emit(*manager, "PrepareForSleep", "b", True)
    broker.go_silent()
    missed = broker.push(OWN)
    logind.emit(*manager, "PrepareForSleep", "b", False)

    assert app.take_texts() == [missed]


@pytest.mark.parametrize(
    ("code", "reason", "shown"),
    [(0x8E, None, "client-id"), (0x8B, "Back at noon", "Back at noon"), (0x89, None, "busy")],
)
def test_a_disconnect_is_explained_and_retried(broker, join, code, reason, shown):
    app = join()
    with broker.hold("connack"):
        broker.disconnect(code, reason)
        assert shown in app.wait_for_state("offline")["reason"]
    assert_recovers(broker, app)


@pytest.mark.parametrize(
    ("fault", "shown"),
    [
        ({"refuse_connect": 0x89}, "busy"),
        ({"refuse_connect": 0x97}, RATE_LIMITED),
        ({"refuse_upgrade": 503}, "503"),
        ({"refuse_upgrade": 401}, "401"),
        ({"refuse_upgrade": 302}, "302"),
        ({"refuse_upgrade": 200}, "200"),
    ],
    ids=["busy", "rate-limit", "http-503", "http-401", "redirect", "portal"],
)
def test_a_broker_that_turns_us_away_is_unreachable_and_retried(app, broker, fault, shown):
    broker.configure(**fault)
    app.sign_in(**broker.account())
    with fails("Unreachable", broker.url, shown):
        app.subscribe()
    assert app.status()["state"] == "idle"

    app.subscribe(wait=False)
    assert shown in app.wait_for_state("offline")["reason"]
    broker.configure(**dict.fromkeys(fault, 0))
    app.wait_for_state("connected")


def test_a_connect_that_is_never_answered_ends_the_call(app, broker):
    app.sign_in(**broker.account())
    with broker.hold("connack"), pytest.raises(Exception, match=r"TimedOut|Unreachable"):
        app.subscribe()
    assert app.subscribe() == [OWN]


def test_calls_hurry_the_next_attempt_but_make_no_tight_loop(app, broker):
    broker.refuse(0x89)
    app.sign_in(**broker.account())
    start = time.monotonic()
    for _ in range(8):  # By the last, the back-off alone would outlast a call.
        with fails("Unreachable"):
            app.subscribe()
    assert broker.count("connect") == 8
    assert time.monotonic() - start > 1


def test_a_broker_that_accepts_and_drops_does_not_reset_the_back_off(app, broker):
    broker.configure(drop_after_connack=True)
    app.sign_in(**broker.account())
    app.subscribe(wait=False)

    # Waits stay under 1 s for as long as the ceiling does not grow.
    def a_long_wait():
        times = [connect.time for connect in broker.received("connect")]
        return times and time.monotonic() - times[-1] > 2

    until(a_long_wait)
    assert broker.count("connect") < 10
    assert app.status()["reason"]


def test_one_account_in_trouble_leaves_another_alone(make_broker, broker, join):
    failing = make_broker()
    stranded, app = join("Mail", account=failing.account()), join("Shop")
    failing.stop()
    assert failing.url in stranded.wait_for_state("offline")["reason"]
    payload = broker.push(OWN)
    assert app.take_texts() == [payload]
    assert stranded.inbox() == []


MALFORMED, PROTOCOL_ERROR, ALIAS_INVALID, TOO_LARGE = 0x81, 0x82, 0x94, 0x95
BAD_BYTES = {
    "reserved packet type": (b"\x00\x00", MALFORMED),
    "flags on PINGRESP": (b"\xd1\x00", MALFORMED),
    "five length bytes": (b"\x30\x80\x80\x80\x80\x01", MALFORMED),
    "QoS 3": (b"\x36\x06\x00\x01t\x00\x01\x00", MALFORMED),
    "topic longer than its packet": (b"\x30\x04\x00\x09t\x00", MALFORMED),
    "topic not UTF-8": (b"\x30\x04\x00\x01\xff\x00", MALFORMED),
    "unknown property": (b"\x30\x06\x00\x01t\x02\x7f\x00", MALFORMED),
    "repeated property": (b"\x30\x08\x00\x01t\x04\x01\x00\x01\x00", PROTOCOL_ERROR),
    "second CONNACK": (b"\x20\x03\x00\x00\x00", PROTOCOL_ERROR),
    "PINGREQ from a server": (b"\xc0\x00", PROTOCOL_ERROR),
    "empty topic": (b"\x30\x03\x00\x00\x00", PROTOCOL_ERROR),
    "SUBACK for nothing": (b"\x90\x04\x12\x34\x00\x01", PROTOCOL_ERROR),
    "AUTH that was not asked for": (b"\xf0\x00", PROTOCOL_ERROR),
    "topic alias never allowed": (b"\x30\x07\x00\x01t\x03\x23\x00\x01", ALIAS_INVALID),
    "256 MiB declared": (b"\x30\xff\xff\xff\x7f", TOO_LARGE),
    "one byte over 1 MiB": (b"\x30\xfd\xff\x3f", TOO_LARGE),
    "a SUBACK of one byte over 1 MiB": (b"\x90\xfd\xff\x3f", TOO_LARGE),
}


@pytest.mark.parametrize("name", BAD_BYTES)
def test_bad_bytes_cost_a_disconnect_with_the_right_code(broker, join, name):
    data, code = BAD_BYTES[name]
    app = join()
    with broker.hold("connack"):
        broker.send_raw(data)
        assert [packet.reason_code for packet in broker.wait_received("disconnect")] == [code]
        assert app.wait_for_state("offline")["reason"]
    assert_recovers(broker, app)


@pytest.mark.parametrize("answer", [b"\x90\x05%b\x00\x01\x01", b"\xb0\x04%b\x00\x00"])
def test_an_answer_that_does_not_fit_the_subscribe_is_a_protocol_error(app, broker, answer):
    app.sign_in(**broker.account())
    with broker.hold("suback"):
        call = app.begin_subscribe()
        (request,) = broker.wait_received("subscribe")
        broker.send_raw(answer % request.packet_id.to_bytes(2, "big"))
        assert broker.wait_received("disconnect")[0].reason_code == PROTOCOL_ERROR
    assert call.result() == [OWN]


def test_a_packet_of_exactly_1_mib_is_taken(broker, join):
    app = join()
    payload = "x" * (2**20 - len(OWN) - 9)  # Header 4, topic length 2, packet id 2, properties 1.
    broker.publish(OWN, payload)
    assert app.take_texts() == [payload]


def test_a_good_message_just_before_bad_bytes_is_kept(broker, join):
    app = join()
    broker.send_raw(b"\x30\x12\x00\x0busers/alice\x00good" + b"\x00\x00")
    assert app.take_texts() == ["good"]


def test_half_a_packet_does_not_reach_the_next_connection(broker, join):
    app = join()
    broker.send_raw(b"\x30\x40\x00\x0busers/")
    broker.drop()
    assert_recovers(broker, app)
    assert broker.count("connect") == 2
