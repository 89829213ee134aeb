"""SetSubscriptions: exactly these topics, or no change."""

import contextlib

import pytest

from support.app import fails
from support.waiting import until

OWN = "users/alice"


@pytest.fixture
def alice(broker, join):
    return join("Shop", *broker.add_topics("abcd")[:2], OWN, title="Kept")


def test_the_others_are_dropped_and_options_kept(daemon, alice, broker):
    assert alice.set_subscriptions("b", "c") == ["b", "c"]
    until(lambda: set(broker.filters) == {"b", "c"})
    daemon.restart()
    titles = {topic: options.get("title") for topic, options in alice.subscriptions().items()}
    assert titles == {"b": "Kept", "c": None}


def test_a_denial_changes_nothing(alice):
    with fails("TopicDenied", "missing"):
        alice.set_subscriptions("c", "missing")
    assert list(alice.subscriptions()) == ["a", "b", OWN]


def test_an_empty_list_means_none_even_offline(alice, broker):
    broker.stop()
    assert alice.set_subscriptions() == []
    assert alice.status()["state"] == "idle"


def test_only_the_new_set_counts_against_the_limit(alice):
    topics = [f"room-{number}" for number in range(2001)]
    alice.set_subscriptions(*topics[:2000], wait=False)
    alice.set_subscriptions(*topics[1:], wait=False)
    with fails("LimitExceeded"):
        alice.set_subscriptions(*topics, wait=False)
    assert sorted(alice.subscriptions()) == sorted(topics[1:])


def test_a_call_that_waits_on_a_dropped_topic_is_cancelled(alice, broker):
    with broker.hold("suback"):
        dropped, kept = alice.begin_subscribe("c"), alice.begin_subscribe("d")
        alice.set_subscriptions("a", "d", wait=False)
        with fails("Cancelled", "c"):
            dropped.result()
    assert kept.result() == ["d"]


@pytest.mark.parametrize(("topic", "kept"), [("d", ["d"]), ("missing", ["a", "b", "c", OWN])])
def test_an_earlier_call_shares_its_outcome(alice, broker, topic, kept):
    with broker.hold("suback"):
        earlier = alice.begin_subscribe("c")
        alice.begin("SetSubscriptions", "asa{sv}", [topic], {})
        alice.status()
    with fails("Cancelled") if "c" not in kept else contextlib.nullcontext():
        earlier.result()
    assert list(alice.subscriptions()) == kept


def test_a_later_call_that_overtakes_it_is_not_undone(alice, broker):
    with broker.hold("suback"):
        call = alice.begin("SetSubscriptions", "asa{sv}", ["c"], {})
        alice.subscribe("d", wait=False)
    call.result()
    assert list(alice.subscriptions()) == ["c", "d"]
