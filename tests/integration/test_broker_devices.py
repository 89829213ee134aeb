"""The local broker's per-device dialect."""

import base64
import hmac
import json
import struct
import time

import pytest

from support.mqtt_client import publication, text


def server_jwt(key, **changes):
    """Signed here, so that the broker's HS256 is checked against another's."""

    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"iss": "appwrite", "sub": "one", "scope": "server", "exp": int(time.time()) + 600}
    parts = ({"alg": "HS256", "typ": "JWT"}, claims | changes)
    signed = b".".join(encode(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encode(hmac.digest(key.encode(), signed, "sha256"))).decode()


@pytest.fixture
def publisher(broker, connect):
    jwt = server_jwt(broker.server_key)
    return lambda: connect(credential=jwt, username="server", url=broker.mqtt_endpoint)


@pytest.fixture
def device(broker):
    return broker.device()


@pytest.fixture
def subscriber(connect, device):
    return lambda: connect(device.topic, credential=device.password, username=device.username)


@pytest.mark.parametrize(
    "changes", [{"key": "wrong"}, {"iss": "me"}, {"sub": "two"}, {"scope": "device"}, {"exp": 1}]
)
def test_each_claim_of_the_servers_jwt_is_checked(broker, dial, changes):
    jwt = server_jwt(**{"key": broker.server_key} | changes)
    assert dial(broker.mqtt_endpoint).connect(jwt, username="server").code == 0x87


def test_a_device_opens_only_its_own_topic(broker, dial, device, subscriber):
    other = broker.device()
    client = subscriber()
    assert client.subscribe(other.topic, "appwrite/push/#", f"users/{device.token}") == [0x80] * 3
    client.send(publication(device.topic, b"from a device"))
    assert client.sync() == []
    assert dial().connect(device.token, username="device").code == 0x87
    assert dial().connect(device.password, username="server").code == 0x87
    assert dial().connect(broker.jwt(device.token), username="device").code == 0x87


def test_each_publish_gets_its_own_answer(broker, device, subscriber, publisher):
    client, server = subscriber(), publisher()
    broker.reject_token("banned", 0x97, "Too many")
    large = b"x" * 100_000
    server.send(publication(device.topic, large, 1, b"\x03" + text("application/json")))
    for number, topic in enumerate(["appwrite/push/unknown", "appwrite/push/banned", "news"], 2):
        server.send(publication(topic, b"", number))

    answers = [(a.packet_id, a.code, a.properties.get("reason")) for a in server.sync()]
    assert answers == [(1, 0, None), (2, 0x10, None), (3, 0x97, "Too many"), (4, 0x87, None)]
    (message,) = client.sync()
    assert (message.payload, message.properties) == (large, {"content_type": "application/json"})


def test_an_absent_device_gets_what_has_not_expired(broker, device, subscriber, publisher):
    subscriber().close()
    broker.wait_for(lambda: not broker.connections)
    server = publisher()
    for payload, seconds in ((b"brief", 10), (b"lasting", 1000)):
        server.send(publication(device.topic, payload, 1, struct.pack("!BI", 2, seconds)))
        assert server.read().code == 0x10
    broker.advance_clock(10)
    assert [message.payload for message in subscriber().replayed] == [b"lasting"]


def test_the_receive_maximum_is_announced_and_enforced(broker, dial, device):
    broker.configure(receive_maximum=3)
    server = dial(broker.mqtt_endpoint)
    connack = server.connect(server_jwt(broker.server_key), username="server")
    assert connack.properties == {"receive_maximum": 3}

    held = broker.hold("puback")
    server.send(b"".join(publication(device.topic, b"", number) for number in (1, 2, 3)))
    held.wait(3)
    held.release(2, reverse=True)
    assert [answer.packet_id for answer in server.sync()] == [3, 2]
    assert (broker.most_in_flight, broker.violations) == (3, [])

    server.send(b"".join(publication(device.topic, b"", number) for number in (4, 5, 6)))
    assert [found.code for found in server.read_to_end()] == [0x93]
    assert broker.violations == ["over the Receive Maximum"]
