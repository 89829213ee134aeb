"""The daemon among the traps of Appwrite's broker."""

import json
import urllib.parse

import pytest

from support.app import fails
from support.waiting import until

OWN = "users/alice"


def test_101_topics_of_two_apps_survive_a_reconnect(broker, join):
    topics = broker.add_topics([f"room-{number}" for number in range(100)])
    shop = join("Shop")
    join("Chat", *topics)
    (first,) = broker.connections
    broker.drop()

    until(lambda: [c.id != first.id for c in broker.connections] == [True])
    until(lambda: len(broker.filters) == 101)
    again = [packet for packet in broker.received("subscribe") if packet.connection != first.id]
    assert OWN in again[0].filters
    payload = broker.push(OWN)
    assert (shop.take_texts(), broker.violations) == ([payload], [])


def test_a_lower_limit_on_filters_is_found(broker, join):
    broker.configure(max_filters=7, subscribes_per_user=True)
    topics = broker.add_topics([f"room-{number}" for number in range(30)])
    join("Chat", *topics)
    assert len(broker.filters) == 30


def test_a_websocket_message_holds_whole_packets(broker, join):
    join("Chat", *broker.add_topics([f"{number:f>1000}" for number in range(90)]))
    assert broker.violations == []


def test_a_push_during_the_subscribe_arrives(app, broker):
    broker.open_ledger()
    app.sign_in(**broker.account())
    with broker.hold("suback", replay_first=True) as held:
        call = app.begin_subscribe()
        held.wait()
        payload = broker.push(OWN)
    call.result()
    assert app.take_texts() == [payload]


def test_two_spellings_of_a_broker_keep_their_own_cursors(daemon, broker, join):
    broker.open_ledger()
    shop = join("Shop")
    mail = join("Mail", account=broker.account() | {"push_endpoint": broker.url + "/other"})
    ids = [app.status()["client-id"] for app in (shop, mail)]
    assert len(set(ids)) == 2

    daemon.stop()
    payloads = [broker.push(OWN) for _ in range(4)]
    daemon.start()
    assert shop.take_texts(4) == mail.take_texts(4) == payloads

    shop.sign_out()
    daemon.restart()
    assert (mail.status()["client-id"], broker.violations) == (ids[1], [])


def test_a_session_that_ran_out_is_not_authorized(broker, join):
    app = join()
    broker.expire_session("alice")
    with fails("NotAuthorized"):
        app.subscribe(*broker.add_topics(["news"]))
    assert app.status()["state"] == "needs-credential"


def test_a_full_replay_is_reported_as_missed(daemon, broker, join, signals):
    broker.open_ledger()
    app = join()
    daemon.stop()
    payloads = [broker.push(OWN) for _ in range(12)]
    # The listener must have called this run before there is anything to signal.
    with broker.hold("connack"):
        daemon.start()

    messages = app.take(5)
    assert [message.text for message in messages] == payloads[-5:]
    until(lambda: ("StatusChanged", app.id) in signals)
    daemon.restart()
    status = app.status()
    assert status["missed"] >= messages[0].received
    assert status["last-received"] == messages[-1].received


def test_a_message_over_1_mib_is_skipped_and_reported(daemon, broker, join):
    broker.open_ledger()
    app = join()
    daemon.stop()
    broker.publish(OWN, "x" * 2**21)
    payload = broker.push(OWN)
    daemon.start()

    assert app.take_texts() == [payload]
    broker.wait_acknowledged()
    assert app.status()["missed"] > 0
    assert broker.count("connect") == 2


@pytest.mark.parametrize(
    "form",
    [
        "theme=dark; a_session_shop_legacy=x; a_session_shop={encoded}",
        "a_session_shop={encoded}; path=/; httponly\n",
        '{{"a_session_shop": {quoted}}}',
    ],
)
def test_the_session_may_be_given_as_the_sdks_keep_it(app, broker, form):
    session = broker.session("alice")
    text = form.format(encoded=urllib.parse.quote(session, safe=""), quoted=json.dumps(session))
    app.sign_in(**broker.account(session=text))
    app.subscribe()
    assert [connection.credential for connection in broker.connections] == [session]


def test_an_empty_session_is_told_where_the_real_one_is(app, broker):
    with fails("InvalidArgument", "a_session_shop"):
        app.sign_in(**broker.account() | {"session": ""})


def test_a_topic_that_the_broker_hangs_up_on_costs_no_other(app, broker):
    broker.add_topics(["news", "42"], users=["alice"])
    app.sign_in(**broker.account("alice"))
    app.subscribe("news", "42", "users/alice", wait=False)
    wanted = {"news": "active", "42": "denied", "users/alice": "active"}
    until(lambda: {topic: held["state"] for topic, held in app.subscriptions().items()} == wanted)
    payload = broker.push("news")
    assert app.take_texts() == [payload]
