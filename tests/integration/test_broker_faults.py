"""The local broker's faults on demand, and what it tells a test."""

import pytest

from support.mqtt_client import packet, subscription

OWN = "users/alice"


def test_a_held_connack_comes_when_released(broker, dial):
    client, gone = dial(), dial()
    with broker.hold("connack") as held:
        gone.send_connect(broker.jwt("bob"))
        client.send_connect(broker.jwt("alice"))
        held.wait(2)
        gone.close()
        broker.wait_for(lambda: len(broker.all_connections) == 1)
        assert broker.connections == []
    assert client.read().code == 0
    assert [connection.user for connection in broker.connections] == ["alice"]


def test_a_held_suback_holds_nothing_else(broker, connect):
    client = connect()
    with broker.hold("suback"):
        client.send(subscription(OWN))
        assert client.sync() == []
        assert broker.filters == {}
    assert client.read().kind == "suback"


def test_connects_and_upgrades_can_be_refused(broker, dial, connect):
    broker.refuse(0x89)
    assert dial().connect(broker.jwt("alice")).code == 0x89
    for status in (200, 302, 503):
        broker.configure(refuse_upgrade=status)
        assert dial().status == status
    broker.configure(refuse_upgrade=False, refuse_connect=0, drop_after_connack=True)
    assert connect().read_to_end() == []
    broker.configure(drop_before_connack=True)
    with pytest.raises(EOFError):
        connect()
    assert broker.count("upgrade") == 6


@pytest.mark.parametrize("endpoint", ["push_endpoint", "mqtt_endpoint"])
def test_one_connection_can_be_dropped(broker, connect, endpoint):
    first, second = (connect(client_id=name, url=getattr(broker, endpoint)) for name in "ab")
    broker.drop(broker.connections[0])
    assert first.read_to_end() == []
    assert second.sync() == []


def test_a_silent_connection_says_nothing(broker, connect):
    broker.open_ledger()
    client = connect(OWN)
    broker.go_silent()
    client.send(packet(0xC0))
    broker.publish(OWN, "missed")
    assert [message.payload for message in connect(OWN).replayed] == [b"missed"]
    broker.disconnect(0x8B)
    assert client.read_to_end() == []


def test_raw_bytes_cut_frames_and_announced_limits(broker, dial):
    broker.configure(frame_size=1, server_keep_alive=70, maximum_packet_size=999)
    client = dial()
    properties = client.connect(broker.jwt("alice")).properties
    assert (properties["server_keep_alive"], properties["maximum_packet_size"]) == (70, 999)
    broker.send_raw(b"\xd0\0")
    assert client.read().kind == "pingresp"
    assert set(client.frame_sizes) == {1}


def test_a_restart_keeps_ports_credentials_and_cursors(broker, dial, connect):
    broker.open_ledger()
    jwt = broker.jwt("alice")
    client = connect(OWN, credential=jwt)
    broker.stop()
    assert client.read_to_end() == []
    for url in (broker.url, broker.mqtt_endpoint):
        with pytest.raises(ConnectionRefusedError):
            dial(url)

    broker.publish(OWN, "meanwhile")
    broker.start()
    for url in (broker.url, broker.mqtt_endpoint):
        assert connect(OWN, credential=jwt, url=url).replayed[0].payload == b"meanwhile"


def test_received_packets_are_described(broker, connect):
    jwt = broker.jwt("alice")
    connect(OWN, credential=jwt, client_id="dé\x1f", keep_alive=60)
    (hello,) = broker.received("connect")
    assert (hello.client_id, hello.keep_alive, hello.clean_start) == ("dé\x1f", 60, False)
    assert (hello.method, hello.credential, hello.project) == ("appwrite-jwt", jwt, "shop")
    assert (hello.username, hello.session_expiry) == (None, None)
    assert broker.received("subscribe")[0].filters == {OWN: 1}


@pytest.mark.parametrize(
    ("command", "arguments", "named"),
    [
        ("explode", {}, "no such command"),
        ("jwt", {}, "`user`"),
        ("jwt", {"user": "a/b"}, "`user`"),
        ("jwt", {"user": "alice", "second": 1}, "`second`"),
        ("hold", {"answer": "connect"}, "connack"),
        ("topics", {"add": ["a", "#"]}, "`add`"),
        ("topics", {"add": [None]}, "`add`"),
        ("configure", {"replay_depth": -1}, "`replay-depth`"),
        ("configure", {"refuse_upgrade": 101}, "`refuse-upgrade`"),
        ("burst", {"topic": "a", "count": 10**6, "size": 10**6}, "`count`"),
        ("device", {"token": "a/b"}, "`token`"),
    ],
)
def test_a_bad_command_names_its_cause(broker, command, arguments, named):
    with pytest.raises(ValueError, match=named):
        broker.control(command, **arguments)
