"""Subscribe and Unsubscribe: their options, their packets, and what a failure undoes.

Tests that count SUBSCRIBEs pass `retry=False`, since a grant of QoS 1 is asked for a second time.
"""

import pytest

from support.app import fails
from support.waiting import until

OWN = "users/alice"
DEFAULTS = {"notify": True, "retry": True, "inbox": True, "wake": False, "opened": False}
DEFAULTS |= {"join": False, "silent-withdraws": False, "muted": False}


@pytest.fixture
def alice(app, broker):
    broker.add_topics(["orders", "news", "offers"])
    app.sign_in(**broker.account())
    return app


def test_the_own_topic_is_the_same_named_or_not(alice, broker):
    assert alice.subscribe(retry=False) == alice.subscribe(OWN) == [OWN]
    assert list(alice.subscriptions()) == [OWN]
    assert broker.count("subscribe") == 1
    alice.unsubscribe(OWN)
    assert alice.subscriptions() == {}


def test_a_topic_is_held_once(alice, broker):
    assert set(alice.subscribe("orders", "orders", "news", retry=False)) == {"orders", "news"}
    alice.subscribe("orders")
    broker.publish("orders", "first", "second")
    assert alice.take_texts(2) == ["first", "second"]
    assert [sorted(p.filters) for p in broker.received("subscribe")] == [["news", "orders"]]


def test_calling_again_changes_only_the_options_given(alice):
    alice.subscribe("orders")
    assert alice.subscriptions()["orders"].items() >= (DEFAULTS | {"qos": 1}).items()

    alice.subscribe("orders", title="Orders", notify=False)
    alice.subscribe("orders", opened=True)
    alice.subscribe("orders")

    changed = {"title": "Orders", "notify": False, "opened": True, "state": "active", "qos": 1}
    assert alice.subscriptions() == {"orders": DEFAULTS | changed}


def test_concurrent_calls_each_change_their_own_option(alice, broker):
    with broker.hold("suback") as held:
        calls = [alice.begin_subscribe(notify=False), alice.begin_subscribe(title="Orders")]
        held.wait()
    assert [call.result() for call in calls] == [[OWN], [OWN]]
    assert alice.subscriptions()[OWN].items() >= {"notify": False, "title": "Orders"}.items()


def test_without_inbox_there_is_only_a_notification(alice, broker, notifications):
    alice.subscribe(inbox=False)
    broker.push(OWN, title="Hello")
    assert notifications.wait_for()[0].summary == "Hello"
    broker.wait_acknowledged()
    assert alice.inbox() == []


def test_the_connection_holds_the_highest_qos_wanted(alice, broker, join):
    alice.subscribe("news", retry=False)
    assert broker.filters == {"news": 0}
    reader = join("Reader", "news")
    assert broker.filters == {"news": 1}
    alice.subscribe("news")
    assert broker.filters == {"news": 1}

    reader.unsubscribe("news")
    until(lambda: broker.filters == {"news": 0})


def test_a_lower_grant_is_a_grant(alice, broker):
    broker.add_topics(["ticker"], qos=0)
    alice.subscribe("ticker")
    alice.subscribe("ticker")
    assert alice.subscriptions()["ticker"].items() >= {"state": "active", "qos": 0}.items()
    assert broker.count("subscribe") == 1


@pytest.mark.parametrize("code", [0x80, 0x87])
def test_one_denied_topic_undoes_that_call_alone(alice, broker, code):
    broker.configure(denial_code=code)
    alice.subscribe("orders", title="Orders")
    before = alice.status()

    with fails("TopicDenied", "users/bob", "news/#", "wildcard"):
        alice.subscribe("orders", "news", "users/bob", "news/#", title="Changed")

    assert alice.status() == before
    until(lambda: broker.filters == {"orders": 1})


def test_a_failing_call_leaves_what_another_call_asked_for(alice, broker):
    with broker.hold("connack") as held:
        failing, good = alice.begin_subscribe("news", "unknown"), alice.begin_subscribe("news")
        held.wait()
    with fails("TopicDenied", "unknown"):
        failing.result()
    assert good.result() == ["news"]
    assert list(alice.subscriptions()) == ["news"]


def test_a_denied_topic_can_be_asked_for_again(alice, broker):
    alice.subscribe()
    with fails("TopicDenied"):
        alice.subscribe("club")
    broker.add_topics(["club"])
    assert alice.subscribe("club") == ["club"]


def test_what_a_failing_call_received_meanwhile_stays(alice, broker):
    alice.subscribe("news")
    alice.unsubscribe("news")
    until(lambda: not broker.all_connections)
    replayed = broker.push("news")

    with fails("TopicDenied"):
        alice.subscribe("news", "unknown")
    assert [m.text for m in alice.inbox()] == [replayed]


def test_a_stored_topic_that_is_denied_later_is_asked_for_at_each_connect(alice, broker):
    def states():
        return {topic: held["state"] for topic, held in alice.subscriptions().items()}

    alice.subscribe("orders", "news")
    broker.remove_topic("news")
    broker.drop()
    until(lambda: states() == {"orders": "active", "news": "denied"})
    assert alice.status()["state"] == "connected"

    broker.add_topics(["news"])
    broker.drop()
    until(lambda: states() == {"orders": "active", "news": "active"})


def test_without_wait_a_subscription_is_stored_while_offline(daemon, alice, broker):
    broker.stop()
    assert alice.subscribe(wait=False) == [OWN]
    assert alice.wait_for_state("offline")["subscriptions"][OWN]["state"] == "pending"
    daemon.restart()
    broker.start()
    until(lambda: alice.subscriptions()[OWN]["state"] == "active")


def test_without_wait_a_subscription_is_stored_although_refused(app, broker):
    app.sign_in(**broker.account(jwt=broker.wrong_jwt("alice")))
    with fails("NotAuthorized"):
        app.subscribe()
    assert app.subscribe(wait=False) == [OWN]

    app.sign_in(**broker.account())
    until(lambda: broker.filters == {OWN: 1})


def test_a_waiting_call_is_not_stored(daemon, alice, broker):
    with broker.hold("suback") as held:
        alice.begin_subscribe("news")
        held.wait()
        daemon.kill()
    daemon.start()
    assert (alice.status()["state"], alice.subscriptions()) == ("idle", {})


def test_a_call_goes_on_when_its_connection_is_lost_after_connack(alice, broker):
    with broker.hold("suback") as held:
        call = alice.begin_subscribe()
        held.wait()
        broker.drop()
    assert call.result() == [OWN]


def test_a_call_that_the_broker_never_answers_times_out(alice, broker):
    with broker.hold("suback"), fails("TimedOut"):
        alice.subscribe()
    assert alice.subscriptions() == {}
    until(lambda: not broker.all_connections)


def test_unsubscribe_cancels_only_the_calls_on_that_topic(alice, broker):
    with broker.hold("suback") as held:
        cancelled, kept = alice.begin_subscribe("news", "offers"), alice.begin_subscribe("orders")
        held.wait()
        alice.unsubscribe("news")
        with fails("Cancelled"):
            cancelled.result()
    assert kept.result() == ["orders"]
    until(lambda: broker.filters == {"orders": 1})


def test_subscribing_while_the_unsubscribe_is_unanswered(alice, broker):
    alice.subscribe("orders", "news", retry=False)
    with broker.hold("unsuback") as held:
        alice.unsubscribe("news")
        held.wait()
        call = alice.begin_subscribe("news")
        alice.status()
    call.result()
    assert broker.count("subscribe") == 2


def test_unsubscribe_keeps_the_inbox_and_the_other_apps(alice, broker, join):
    alice.subscribe("news")
    reader = join("Reader", "news")
    first = broker.push("news")
    reader.take()

    alice.unsubscribe("news", "never-held")
    second = broker.push("news")

    assert reader.take_texts() == [second]
    assert [m.text for m in alice.inbox()] == [first]
    assert alice.status()["state"] == "idle"


def test_the_connection_closes_after_the_last_subscription(daemon, alice, broker):
    alice.subscribe(OWN, "news")
    alice.unsubscribe()
    until(lambda: broker.filters == {"news": 1})
    alice.unsubscribe("news")
    until(lambda: not broker.all_connections)
    assert daemon.properties()["Connections"] == 0


@pytest.mark.parametrize("topic", ["", "a/#/b", "a#", "a/b+"])
def test_a_bad_topic_fails_the_whole_call(alice, broker, topic):
    with fails("InvalidArgument", topic):
        alice.subscribe("news", topic, wait=False)
    assert alice.subscriptions() == {}


@pytest.mark.parametrize("option", [{"background": True}, {"notify": 1}, {"title": False}], ids=str)
def test_a_bad_option_is_named(alice, option):
    with fails("InvalidArgument", *option):
        alice.subscribe(**option)
