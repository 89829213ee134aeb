"""A message's way from the local broker to the apps: transports, payloads, routing and repeats."""

import json
import time

import pytest

from support.app import fails
from support.waiting import until

OWN = "users/alice"


@pytest.mark.parametrize("scheme", ["ws", "wss", "mqtt", "mqtts"])
def test_each_transport_carries_a_push(stopped_daemon, make_broker, notifications, scheme):
    broker = make_broker(tls=scheme in ("wss", "mqtts"))
    url = broker.url if scheme.startswith("ws") else broker.mqtt_endpoint
    assert url.startswith(f"{scheme}://")
    stopped_daemon.configure(**{"ca_file": broker.ca_file} if broker.ca_file else {})
    app = stopped_daemon.start().app()
    app.sign_in(**broker.account("alice") | {"push-endpoint": url})
    assert app.subscribe() == [OWN]

    before = time.time_ns() // 1000
    payload = broker.push(OWN, title="Shipped", body="It is on its way")
    (message,) = app.take()

    assert (message.topic, message.text, message.qos, message.extra) == (OWN, payload, 1, {})
    assert before <= message.received <= time.time_ns() // 1000
    (shown,) = notifications.wait_for()
    assert (shown.summary, shown.body) == ("Shipped", "It is on its way")
    broker.wait_acknowledged()
    assert broker.violations == []


@pytest.mark.parametrize("endpoint", ["push_endpoint", "mqtt_endpoint"])
def test_no_credential_goes_to_an_untrusted_certificate(stopped_daemon, make_broker, endpoint):
    trusted, stranger = make_broker(tls=True), make_broker(tls=True)
    stopped_daemon.configure(ca_file=trusted.ca_file)
    app = stopped_daemon.start().app()
    url = getattr(stranger, endpoint)
    app.sign_in(**stranger.account() | {"push-endpoint": url})

    with fails("Unreachable", url, "certificate"):
        app.subscribe()
    assert stranger.count("connect") == 0


@pytest.mark.parametrize("kind", ["jwt", "session"])
def test_connect_is_what_appwrite_expects(broker, join, kind):
    credential = getattr(broker, kind)("alice")
    app = join(account=broker.account(**{kind: credential}))

    (connect,) = broker.received("connect")
    assert (connect.method, connect.credential) == (f"appwrite-{kind}", credential)
    assert (connect.project, connect.client_id) == ("shop", app.status()["client-id"])
    assert (connect.keep_alive, connect.maximum_packet_size) == (60, 1 << 20)
    assert not connect.clean_start
    assert not connect.session_expiry
    assert not connect.username


def test_text_arrives_byte_for_byte(broker, join):
    app = join()
    payloads = [
        '{ "data": {"price": 19.99, "big": 123456789012345678901234567890} }\r\n',
        '{"notification":{"title":"\\ud83d\\ude00 \\ud83dx \\u0000"}}',
        "\ufeffGrüße 🎉 \uffff",
        "'; DROP TABLE inbox; -- %s%n",
        "[" * 200_000,
        '{"messageId": "cut off',
        "[]",
        "null",
        "",
    ]
    broker.publish(OWN, *payloads)
    messages = app.take(len(payloads))
    assert [m.text for m in messages] == payloads
    assert all(m.extra == {} for m in messages)


def test_bytes_that_are_not_text_arrive_in_extra(broker, join):
    app = join()
    payloads = [b"\xff\xfe", b"nul\0inside", b"\0", b"\xed\xa0\x80", b"cut \xe2\x82"]
    broker.publish(OWN, *payloads)
    assert [(m.text, bytes(m.extra["payload"])) for m in app.take(5)] == [("", p) for p in payloads]


def test_the_largest_message_arrives(broker, join):
    app = join()
    payload = broker.push(OWN, title="😀" * 256, body="😀" * 64_230)
    assert app.take_texts() == [payload]


@pytest.mark.parametrize("frame_size", [1, 7, 1000])
def test_packets_need_not_line_up_with_frames(broker, join, frame_size):
    broker.configure(frame_size=frame_size)
    app = join()
    ids = broker.burst(OWN, 20)
    assert [m.json["messageId"] for m in app.take(20)] == ids


def test_a_burst_arrives_whole_and_in_order(broker, join):
    app = join()
    ids = broker.burst(OWN, 5000)
    assert [m.json["messageId"] for m in app.take(5000)] == ids
    broker.wait_acknowledged()
    assert broker.count("connect") == 1


def test_apps_share_a_connection_and_get_only_their_topics(daemon, broker, join):
    broker.add_topics(["orders", "news"])
    account = broker.account()
    shop = join("Shop", "orders", "news", account=account)
    reader = join("Reader", "news", account=account)

    order, news = broker.push("orders"), broker.push("news")

    assert shop.take_texts(2) == [order, news]
    assert reader.take_texts() == [news]
    assert broker.count("connect") == 1
    assert daemon.properties()["Connections"] == 1


def test_profiles_are_separate_apps(daemon, broker, join):
    work, home = join("Mail/work", user="alice"), join("Mail/home-2_a.b", user="bob")
    to_alice, to_bob = broker.push(OWN), broker.push("users/bob")
    assert (work.take_texts(), home.take_texts()) == ([to_alice], [to_bob])
    assert daemon.app("org.example.Mail").status() == {"state": "signed-out"}


def test_a_repeat_is_acknowledged_and_dropped_even_after_a_crash(daemon, broker, join):
    app = join()
    payload = broker.push(OWN)
    broker.publish(OWN, payload, payload)
    assert app.take_texts() == [payload]
    broker.wait_acknowledged()
    daemon.kill()
    daemon.start()
    app.subscribe()

    broker.publish(OWN, payload, "next")

    assert app.take_texts() == ["next"]
    broker.wait_acknowledged()


def test_one_message_on_two_topics_enters_once_for_each(broker, join):
    broker.add_topics(["orders"])
    app = join("Shop", OWN, "orders")
    broker.publish("orders", broker.push(OWN))
    assert [m.topic for m in app.take(2)] == [OWN, "orders"]


def test_one_user_cannot_use_up_a_message_id_of_another(broker, join):
    broker.add_topics(["news"])
    alice, bob = join("Shop", "news"), join("Mail", "news", user="bob")
    payload = broker.push("news")
    assert alice.take_texts() == bob.take_texts() == [payload]


@pytest.mark.parametrize("message_id", ["", 7, None, ["a"]])
def test_only_a_non_empty_string_identifies_a_repeat(broker, join, message_id):
    app = join()
    payload = json.dumps({"messageId": message_id, "data": {"messageId": "nested"}})
    broker.publish(OWN, payload, payload)
    assert app.take_texts(2) == [payload, payload]


def test_ids_that_differ_only_after_a_nul_are_not_repeats(broker, join):
    app = join()
    payloads = [json.dumps({"messageId": f"a\0{n}"}) for n in range(2)]
    broker.publish(OWN, *payloads, "last")
    assert app.take_texts(2) == payloads


def test_a_message_that_nobody_wants_is_acknowledged_and_dropped(broker, join):
    app = join()
    broker.send_raw(b"\x32\x0b\x00\x05other\x12\x34\x00x")  # PUBLISH, QoS 1, packet id 0x1234
    assert [p.packet_id for p in broker.wait_received("puback")] == [0x1234]
    assert app.inbox() == []


def test_what_was_sent_meanwhile_is_replayed_after_a_lost_connection(broker, join):
    broker.open_ledger()
    broker.add_topics(["orders"])
    app = join("Shop", OWN, "orders")
    broker.stop()
    app.wait_for_state("offline")
    missed = {broker.push(OWN), broker.push("orders")}
    broker.start()

    assert set(app.take_texts(2)) == missed
    app.wait_for_state("connected")
    assert broker.filters == {OWN: 1, "orders": 1}


def test_a_restarted_daemon_resumes_while_the_app_is_closed(daemon, broker, join, notifications):
    broker.open_ledger()
    join().bus.close()
    daemon.stop()
    payload = broker.push(OWN, title="While you were out")
    daemon.start()

    assert notifications.wait_for()[0].summary == "While you were out"
    assert daemon.app().take_texts() == [payload]


def test_a_closed_app_gets_more_than_the_broker_would_replay(daemon, broker, join):
    join().bus.close()
    ids = broker.burst(OWN, 50)
    broker.wait_acknowledged()
    assert [m.json["messageId"] for m in daemon.app().inbox()] == ids


def test_an_app_that_never_reads_starves_nobody(broker, join):
    reader, sleeper = join("Reader"), join("Sleeper")
    for _ in range(3):
        ids = broker.burst(OWN, 1000)
        assert [m.json["messageId"] for m in reader.take(1000)] == ids
    until(lambda: broker.unacknowledged == 0)
    assert (reader.status()["pending"], sleeper.status()["pending"]) == (0, 3000)
