"""The daemon's limits, at and just past each, and its care for the broker's."""

import pytest

from support.app import fails
from support.waiting import until


def names(count, prefix="t", length=0):
    return [f"{prefix}{n}-".ljust(length, "x") for n in range(count)]


@pytest.fixture
def offline(app, broker):
    """Signed in to a broker that is down, so that only the daemon has a say."""
    app.sign_in(**broker.account())
    broker.stop()
    return app


def test_256_apps(app, broker):
    account = broker.account()
    for number in range(256):
        app.id = f"org.example.Shop/{number}"
        app.sign_in(**account)
    app.sign_in(**account)  # An app that is known may still renew.

    app.id = "org.example.Late"
    with fails("LimitExceeded", "256"):
        app.sign_in(**account)
    assert len(app.list_apps()) == 256


def test_2000_topics_an_app(offline):
    with fails("LimitExceeded"):
        offline.subscribe(*names(2001), wait=False)
    offline.subscribe(*names(2000), wait=False)
    offline.subscribe(*names(2000), wait=False, notify=False)
    with fails("LimitExceeded"):
        offline.subscribe("one-more", wait=False)
    assert len(offline.subscriptions()) == 2000


def test_waiting_calls_count_towards_the_topics(app, broker):
    app.sign_in(**broker.account())
    with broker.hold("connack"):
        app.begin_subscribe(*names(1500, "a"))
        with fails("LimitExceeded"):
            app.subscribe(*names(1500, "b"))


def test_256_kib_of_topic_names_an_account(daemon, broker):
    shop, mail = daemon.app(), daemon.app("org.example.Mail")
    shop.sign_in(**broker.account())
    mail.sign_in(**broker.account())
    broker.stop()
    shop.subscribe(*names(128, "a", 1024), wait=False)
    mail.subscribe(*names(128, "b", 1024), wait=False)
    with fails("LimitExceeded"):
        mail.subscribe("c", wait=False)

    shop.unsubscribe(*names(1, "a", 1024))
    assert mail.subscribe("c", wait=False) == ["c"]


def test_a_change_of_account_cannot_overfill_the_new_one(daemon, broker):
    shop, mail = daemon.app(), daemon.app("org.example.Mail")
    account = broker.account()
    shop.sign_in(**account)
    mail.sign_in(**account, client_id="apart")
    broker.stop()
    shop.subscribe(*names(200, "a", 1024), wait=False)
    mail.subscribe(*names(200, "b", 1024), wait=False)
    with fails("LimitExceeded"):
        mail.sign_in(**account)
    assert mail.status()["client-id"] == "apart"


def test_1024_bytes_a_topic_or_title(offline):
    longest = "é" * 512
    offline.subscribe(longest, title=longest, wait=False)
    with fails("LimitExceeded"):
        offline.subscribe(longest + "x", wait=False)
    with fails("LimitExceeded"):
        offline.subscribe(longest, title=longest + "x", wait=False)
    assert offline.subscriptions()[longest]["title"] == longest


def test_16_kib_a_credential(app, broker):
    account = {"push_endpoint": broker.url, "username": "till"}
    app.sign_in(**account, password="p" * 16384)
    with fails("LimitExceeded"):
        app.sign_in(**account, password="p" * 16385)
    for kind in ("jwt", "session"):
        with fails("LimitExceeded"):
            app.sign_in(**broker.account(**{kind: "e" * 16385}))


@pytest.mark.parametrize("key", ["project", "client-id", "push-endpoint"])
def test_a_value_too_long_for_a_packet_is_refused(app, broker, key):
    account = broker.account()
    with pytest.raises(Exception, match=r"LimitExceeded|InvalidArgument"):
        app.sign_in(**account | {key: account.get(key, "") + "x" * 70_000})


@pytest.mark.parametrize("method", ["begin_subscribe", "begin_receive"])
def test_256_waiting_calls_of_a_method(app, broker, method):
    app.sign_in(**broker.account())
    with broker.hold("connack"):
        *waiting, refused = [getattr(app, method)() for _ in range(257)]
        with fails("LimitExceeded"):
            refused.result()
        assert app.inbox() == []  # A call that does not wait is not counted.
    app.subscribe(wait=False)
    until(lambda: broker.filters)
    broker.push("users/alice")
    assert all(call.result() for call in waiting)


def test_2000_long_topics_in_one_call_trip_no_limit_of_the_broker(broker, join):
    topics = broker.add_topics(names(2000, length=128))
    app = join("Shop", *topics)
    assert len(broker.filters) == 2000

    app.unsubscribe(*topics[1:])
    until(lambda: len(broker.filters) == 1)
    assert (broker.violations, broker.count("connect")) == ([], 1)


def test_60_topics_one_after_another_trip_no_limit_of_the_broker(broker, join):
    app = join()
    for topic in broker.add_topics(names(60)):
        app.subscribe(topic, wait=False)
    until(lambda: len(broker.filters) == 61)
    assert (broker.violations, broker.count("connect")) == ([], 1)


def test_an_app_that_keeps_signing_in_and_out_trips_no_limit_of_the_broker(app, broker):
    account = broker.account()
    for _ in range(300):
        app.sign_out()
        app.sign_in(**account)
        app.subscribe(wait=False)
    app.wait_for_state("connected")
    assert broker.violations == []
    assert broker.count("connect") < 128
