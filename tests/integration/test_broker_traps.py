"""The local broker has the limits and traps of Appwrite's."""

import contextlib

import pytest

from support.broker import RATE_LIMITED, UNAUTHORIZED
from support.mqtt_client import packet, publication, subscription

OWN = "users/alice"
WEEK = 7 * 24 * 60 * 60


def payloads(packets):
    return [found.payload.decode() for found in packets]


def ending(client):
    """The code and Reason String of the one packet before the connection's end."""
    (last,) = client.read_to_end()
    return last.kind, last.code, last.properties.get("reason")


# Connecting


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("endpoint", ["push_endpoint", "mqtt_endpoint"])
def test_each_transport_carries_a_large_message(make_broker, dial, endpoint, tls):
    broker = make_broker(tls=tls)
    client = dial(getattr(broker, endpoint), broker.ca_file)
    connack = client.connect(broker.session("alice"))
    assert (connack.code, connack.session_present) == (0, False)
    assert connack.properties == {"method": "appwrite-session"}
    assert client.subscribe(OWN) == [1]

    broker.publish(OWN, "x" * 700_000)
    message = client.read()
    assert (message.topic, message.properties, message.payload) == (OWN, {}, b"x" * 700_000)
    broker.disconnect(0x8B, "Bye")
    assert ending(client) == ("disconnect", 0x8B, "Bye")


BAD_CREDENTIALS = {
    "forged JWT": lambda broker: broker.wrong_jwt("alice"),
    "unsigned JWT": lambda broker: broker.jwt("alice").rpartition(".")[0] + ".",
    "expired JWT": lambda broker: broker.jwt("alice", seconds=-1),
    "JWT of another project": lambda broker: broker.jwt("alice", project="other"),
    "session of another project": lambda broker: broker.session("alice", project="other"),
    "altered session": lambda broker: broker.session("alice")[:-8] + "AAAAAAAA",
    "session with a NUL after it": lambda broker: broker.session("alice") + "\0x",
    "device password": lambda broker: broker.device().password,
    "nothing": lambda broker: "",
}


@pytest.mark.parametrize("kind", BAD_CREDENTIALS)
def test_a_bad_credential_is_refused(broker, dial, kind):
    client = dial()
    client.send_connect(BAD_CREDENTIALS[kind](broker))
    assert ending(client) == ("connack", 0x87, UNAUTHORIZED)


def test_the_129th_connect_in_a_minute_is_refused(broker, dial, connect):
    jwt = broker.jwt("alice")
    for _ in range(128):
        connect(credential=jwt).close()
    assert broker.violations == []

    refusal = dial().connect(jwt)
    assert (refusal.code, refusal.properties["reason"]) == (0x97, RATE_LIMITED)
    assert broker.violations == ["over 128 CONNECTs a minute"]
    connect(credential=broker.jwt("bob"))
    broker.advance_clock(60)
    connect(credential=jwt)


def test_two_connections_with_one_client_id_stay_and_share_a_cursor(broker, connect):
    broker.open_ledger()
    first = connect(OWN, client_id="a")
    connect(OWN, client_id="b")
    assert broker.violations == []
    second = connect(OWN, client_id="a")
    assert broker.violations == ["two connections with one client id share a cursor"]

    broker.publish(OWN, "both")
    assert payloads(second.sync()) == ["both"]
    first.acknowledge(*first.sync())
    first.sync()
    assert connect(OWN, client_id="a").replayed == []


def test_a_client_that_misses_its_keep_alive_is_closed_without_a_disconnect(connect):
    assert connect(keep_alive=1).read_to_end() == []


def test_a_blocked_user_is_disconnected_at_once(broker, dial, connect):
    client = connect()
    broker.block_user("alice")
    assert ending(client) == ("disconnect", 0x87, UNAUTHORIZED)
    assert dial().connect(broker.session("alice")).code == 0x87
    broker.block_user("alice", False)
    connect()


# Re-authentication and expiry


def test_auth_renews_the_credential(broker, connect):
    client = connect(OWN)
    answer = client.reauthenticate(broker.session("alice"))
    assert (answer.kind, answer.code) == ("auth", 0)
    broker.advance_clock(3600)
    broker.publish(OWN, "still here")
    assert payloads(client.sync()) == ["still here"]


@pytest.mark.parametrize(
    ("user", "issued_for", "named"),
    [("bob", "shop", "shop"), ("alice", "other", "other"), ("alice", "shop", None)],
)
def test_auth_needs_the_same_user_and_project(broker, connect, user, issued_for, named):
    answer = connect().reauthenticate(broker.jwt(user, project=issued_for), named)
    assert (answer.kind, answer.code) == ("disconnect", 0x87)


@pytest.mark.parametrize("kind", ["jwt", "session"])
def test_an_expired_credential_shows_only_with_the_next_message(broker, connect, kind):
    broker.open_ledger()
    client = connect(OWN, credential=getattr(broker, kind)("alice"))
    broker.advance_clock(900)
    broker.expire_session("alice")
    assert client.sync() == []
    assert client.subscribe(OWN) == [0x80]

    broker.publish(OWN, "late")
    assert ending(client) == ("disconnect", 0x87, UNAUTHORIZED)
    assert payloads(connect(OWN).replayed) == ["late"]


# Subscribing


def test_only_the_own_topic_and_subscribed_topics_are_granted(broker, connect):
    broker.add_topics(["news"])
    broker.add_topics(["ticker"], qos=0)
    broker.add_topics(["staff"], users=["bob"])
    broker.add_topics(["foreign"], project="other")
    client = connect()
    assert client.subscribe(OWN, "news", "ticker", qos=2) == [1, 1, 0]
    assert client.subscribe("news", qos=0) == [0]
    denied = ["users/bob", "users/+", "#", "unknown", "staff", "foreign"]
    assert client.subscribe(*denied) == [0x80] * len(denied)
    broker.configure(denial_code=0x87)
    assert client.subscribe("unknown") == [0x87]
    assert broker.filters == {OWN: 1, "news": 0, "ticker": 0}


def test_a_removed_topic_just_goes_quiet(broker, connect):
    client = connect(*broker.add_topics(["news"]))
    broker.remove_topic("news")
    broker.publish("news", "unseen")
    assert client.sync() == []
    assert client.subscribe("news") == [0x80]


def test_subscriptions_end_with_unsubscribe_or_the_connection(broker, connect):
    connect(OWN).close()
    client = connect(*broker.add_topics(["news"]))
    client.send(packet(0xA2, b"\0\1\0\0\4news\0\5never"))
    answer = client.read()
    assert (answer.kind, answer.payload) == ("unsuback", b"\0\0")
    broker.publish("news", "unseen")
    broker.publish(OWN, "unseen")
    assert client.sync() == []


def test_the_33rd_subscribe_in_a_minute_disconnects(broker, connect):
    client = connect()
    for _ in range(32):
        client.subscribe(OWN)
    broker.advance_clock(60)
    client.send(subscription(OWN) * 33)
    *granted, last = client.read_to_end()
    assert (len(granted), last.kind, last.code) == (32, "disconnect", 0x96)
    assert broker.violations == ["over 32 SUBSCRIBEs a minute"]


def test_subscribes_can_be_counted_for_a_user_across_connections(broker, connect):
    broker.configure(subscribes_per_user=True)
    for number in range(32):
        connect(OWN, client_id=str(number)).close()
    connect("users/bob", credential=broker.jwt("bob"))
    client = connect()
    client.send(subscription(OWN))
    assert ending(client) == ("disconnect", 0x96, RATE_LIMITED)


@pytest.mark.parametrize(("settings", "cap"), [({}, 100), ({"max_filters": 7}, 7)])
def test_too_many_filters_in_a_packet_disconnect(broker, connect, settings, cap):
    broker.configure(**settings)
    topics = broker.add_topics(f"t{number}" for number in range(cap))
    client = connect(*topics)
    client.send(subscription(OWN, *topics))
    assert ending(client) == ("disconnect", 0x97, None)
    assert broker.violations == [f"over {cap} filters in a SUBSCRIBE"]


@pytest.mark.parametrize("topic", ["42", "0", "-7"])
def test_a_filter_that_is_an_integer_closes_the_socket_without_an_answer(broker, connect, topic):
    client = connect(*broker.add_topics(["007", "4.2", "9" * 20]))
    client.send(subscription(OWN, topic))
    assert client.read_to_end() == []


# What a client may send


def test_part_of_a_packet_may_not_follow_a_whole_one_in_a_message(broker, connect):
    whole = subscription(OWN)
    over_tcp, client = connect(url=broker.mqtt_endpoint, client_id="tcp"), connect()
    over_tcp.send(packet(0xC0) + whole[:5])
    assert over_tcp.read().kind == "pingresp"
    client.send(whole[:5])
    client.send(whole[5:])
    assert (client.read().kind, broker.violations) == ("suback", [])

    client.send(packet(0xC0) + whole[:5])
    assert [found.code for found in client.read_to_end()] == [0, 0x81]
    assert broker.violations == ["part of a packet after a whole one in a WebSocket message"]


def test_a_fragmented_message_that_never_ends_is_cut_off(broker, connect):
    client = connect()
    client.send(b"\xc0", final=False)
    client.send(b"\0", opcode=0)
    assert client.read().kind == "pingresp"
    with contextlib.suppress(ConnectionError):
        for number in range(100):
            client.send(bytes(10_000), opcode=0 if number else 2, final=False)
    assert client.read_to_end() == []
    assert broker.violations == ["a WebSocket message over 64,000 bytes"]


@pytest.mark.parametrize("tls", [False, True])
def test_many_messages_in_a_row_are_not_one_large_one(make_broker, dial, tls):
    broker = make_broker(tls=tls)
    client = dial(broker.url, broker.ca_file)
    client.connect(broker.jwt("alice"))
    for _ in range(60):
        client.send(publication(OWN, bytes(50_000)))
    assert (client.sync(), broker.violations) == ([], [])


@pytest.mark.parametrize("endpoint", ["push_endpoint", "mqtt_endpoint"])
def test_a_packet_may_have_64000_bytes_and_no_more(broker, connect, endpoint):
    client = connect(url=getattr(broker, endpoint))
    largest, too_large = subscription("x" * 63990), subscription("x" * 63991)
    assert len(largest) == 64000
    client.send(largest)
    assert client.read().kind == "suback"
    client.send(too_large[:100])
    client.send(too_large[100:])
    assert client.read_to_end() == []
    assert broker.violations == ["a packet over 64,000 bytes"]


def test_a_websocket_message_of_many_small_packets_has_the_same_limit(broker, connect):
    client = connect()
    client.send(packet(0xC0) * 32001)
    assert client.read_to_end() == []
    assert broker.violations == ["a WebSocket message over 64,000 bytes"]


def test_a_clients_publish_is_ignored(connect):
    client = connect(OWN)
    client.send(publication(OWN, b"from a client"))
    assert client.sync() == []


def test_protocol_errors_end_the_connection(broker, dial, connect):
    assert dial(protocol="chat").status == 400
    early, talkative, twice, malformed = dial(), dial(), connect(client_id="a"), connect()
    early.send(subscription(OWN))
    assert ending(early) == ("connack", 0x82, None)
    talkative.send(b"hello", opcode=1)
    assert talkative.read_to_end() == []
    twice.send_connect(broker.jwt("alice"))
    assert ending(twice) == ("disconnect", 0x82, None)
    malformed.send(b"\xc1\0")
    assert ending(malformed) == ("disconnect", 0x81, None)
    assert len(broker.violations) == 5


# Replay


def test_nothing_is_replayed_before_a_users_first_push(broker, connect):
    topics = [OWN, *broker.add_topics(["news"])]
    connect(*topics).close()
    for topic in topics:
        broker.publish(topic, f"first on {topic}")
    assert payloads(connect(*topics).replayed) == ["first on news"]
    assert broker.losses == [f"1 on {OWN}: there is no cursor before a user's first push"]
    broker.publish(OWN, "second")
    assert payloads(connect(OWN).replayed) == ["second"]


def test_a_push_during_a_subscribe_waits_for_the_next_subscribe(broker, connect):
    broker.open_ledger()
    client = connect()
    with broker.hold("suback", replay_first=True) as held:
        client.send(subscription(OWN))
        held.wait()
        broker.publish(OWN, "during")
    assert client.read().kind == "suback"
    assert broker.losses == [f"1 on {OWN}: sent while its SUBSCRIBE was being handled"]
    broker.publish(OWN, "after")
    client.acknowledge(*client.sync())
    client.subscribe(OWN)
    assert payloads(client.replayed) == ["during", "after"]


def test_the_newest_five_are_replayed_before_the_suback_with_dup(broker, connect):
    broker.open_ledger()
    connect(OWN).close()
    broker.publish(OWN, *"1234567")
    replayed = connect(OWN).replayed
    assert payloads(replayed) == list("34567")
    assert all(message.dup for message in replayed)
    assert broker.losses == [f"2 on {OWN}: older than the replay depth"]


def test_the_cursor_moves_on_an_unbroken_run_of_pubacks(broker, connect):
    broker.open_ledger()
    client = connect(OWN)
    broker.publish(OWN, *"1234")
    one, two, _, four = client.sync()
    client.acknowledge(two, one, four)
    client.subscribe(OWN)
    assert payloads(client.replayed) == ["3", "4"]
    client.acknowledge(*client.replayed)
    client.sync()
    assert connect(OWN).replayed == []


def test_cursors_belong_to_a_client_id_and_clean_start_wipes_them(broker, connect):
    broker.open_ledger()
    connect(OWN, client_id="").close()
    broker.publish(OWN, "missed")
    assert connect(OWN, client_id="new").replayed == []
    assert payloads(connect(OWN, client_id="").replayed) == ["missed"]
    assert connect(OWN, client_id="", clean_start=True).replayed == []


def test_nothing_is_replayed_at_qos_0_or_after_a_week(broker, connect):
    broker.open_ledger()
    connect(OWN).close()
    broker.publish(OWN, "old")
    broker.advance_clock(WEEK)
    broker.publish(OWN, "new")
    client = connect()
    assert (client.subscribe(OWN, qos=0), client.replayed) == ([0], [])
    assert payloads(connect(OWN).replayed) == ["new"]


def test_a_burst_waits_for_packet_ids_and_keeps_its_order(broker, connect):
    client = connect(OWN, url=broker.mqtt_endpoint)
    ids = broker.burst(OWN, 65537, size=100)
    messages = client.sync()
    assert len({message.packet_id for message in messages}) == len(messages) == 65535
    assert broker.unacknowledged == 65537

    client.acknowledge(messages[7], messages[3])
    rest = client.sync()
    assert [message.packet_id for message in rest] == [8, 4]
    assert [payload.split('"')[3] for payload in payloads(messages + rest)] == ids
    assert {len(message.payload) for message in messages} == {100}
