"""libpush-relay gives each message once, and has it deleted only when the app has dealt with it."""

import itertools
import signal

import pytest

from support.library import LibraryApp
from support.notifications import READ, set_actions
from support.waiting import until

TOPIC = "users/alice"


@pytest.fixture
def client(desktop, app, broker):
    """Alice's app, subscribed, without a handler so far."""
    app.sign_in(**broker.account("alice"))
    app.subscribe(opened=True)
    return LibraryApp(desktop)


@pytest.fixture
def store(app, broker):
    """Sends texts, and returns when they are in the inbox."""

    def send(*texts, topic=TOPIC):
        broker.publish(topic, *texts)
        until(lambda: set(texts) <= set(waiting(app)))

    return send


def waiting(app):
    return [message.text for message in app.inbox()]


def test_a_message_is_acknowledged_only_after_its_handler(client, app, store):
    store("one")
    client.listen(pause=True).wait_for("message")
    client.do("flush")
    assert waiting(app) == ["one"]
    client.do("return")
    client.do("flush")
    assert waiting(app) == []


def test_messages_without_a_handler_wait_for_one(client, app, broker, store):
    app.subscribe(*broker.add_topics(["news"]))
    store("early")
    client.listen("message::news")
    broker.publish("news", "headline")
    assert client.wait_for("message") == ["headline"]
    client.do("flush")
    assert waiting(app) == ["early"]

    assert client.listen().wait_for("message", 2) == ["headline", "early"]


def test_a_click_has_its_own_signal(notifications, client, app, broker):
    client.listen()
    broker.push(TOPIC, body="shipped")
    client.wait_for("message")
    notifications.click(notifications.wait_for()[0])
    until(lambda: [message.extra for message in app.inbox()] == [{"opened": True}])

    assert client.listen("opened").wait_for("opened") == ["shipped"]
    assert client.seen("message") == ["shipped"]


def test_stopping_leaves_the_rest_of_the_batch(client, app, store):
    store("one", "two", "three")
    client.listen(pause=True).wait_for("message")
    client.do("stop")
    client.do("return")
    client.do("flush")
    assert waiting(app) == ["two", "three"]

    client.do("start")
    assert client.wait_for("message", 3) == ["one", "two", "three"]


def test_starting_and_stopping_leaves_no_pile_of_calls(client, broker):
    client.listen()
    for _ in range(300):
        client.do("stop")
        client.do("start")
    broker.publish(TOPIC, "one")
    assert client.wait_for("message") == ["one"]
    assert client.seen("failed") == []


@pytest.mark.parametrize("last_words", [["quit"], ["unref", "quit"]])
def test_an_app_that_quits_in_its_handler_has_acknowledged(client, app, daemon, store, last_words):
    store("one")
    client.listen(pause=True).wait_for("message")
    # The daemon gets to the acknowledgement only when its sender has left the bus.
    daemon.process.send_signal(signal.SIGSTOP)
    for word in last_words:
        client.do(word)
    client.close()
    daemon.process.send_signal(signal.SIGCONT)
    until(lambda: waiting(app) == [])


def test_a_handler_that_runs_the_main_loop_is_not_entered_again(client, store):
    store("one", "two")
    client.listen(pause=True).wait_for("message")
    for word in ("iterate", "start", "iterate", "iterate"):
        client.do(word)
    assert client.seen("message") == ["one"]
    client.do("return")
    assert client.wait_for("message", 2) == ["one", "two"]


def hold_first(client):
    client.listen(pause=True).wait_for("message")
    client.do("hold")
    client.do("return")


def test_a_held_message_stays_until_it_is_acknowledged(client, app, daemon, broker, store):
    store("held")
    broker.wait_acknowledged()  # Without a messageId, a replay would be a second message.
    hold_first(client)
    daemon.restart()
    app.wait_for_state("connected")
    broker.publish(TOPIC, "next")
    assert client.wait_for("message", 2) == ["held", "next"]
    client.do("flush")
    assert waiting(app) == ["held"]

    client.do("acknowledge", 0)
    client.do("acknowledge", 0)
    client.do("flush")
    assert waiting(app) == []


@pytest.mark.parametrize("sent", [True, False], ids=["dies-unread", "finds-no-daemon"])
def test_an_acknowledgement_lost_in_a_restart(client, app, daemon, broker, store, sent):
    store("one", "two")
    broker.wait_acknowledged()
    client.listen(pause=True).wait_for("message")
    if sent:
        daemon.process.send_signal(signal.SIGSTOP)
    else:
        daemon.kill()
    client.do("return")
    client.wait_for("message", 2)
    client.do("iterate")  # Its answer shows that the handlers' turn is over.
    if sent:
        daemon.kill()

    daemon.start()
    app.wait_for_state("connected")
    broker.publish(TOPIC, "three")
    assert client.wait_for("message", 3) == ["one", "two", "three"]
    until(lambda: waiting(app) == [])


def test_restarts_in_a_backlog_lose_and_repeat_nothing(client, app, daemon, broker):
    ids = broker.burst(TOPIC, 3000)
    until(lambda: app.status()["pending"] == 3000)
    client.listen(pause=True)
    for handled, next_pause in itertools.pairwise([1, 1024, 1500, 3000, 0]):
        client.wait_for("message", handled)
        daemon.kill()
        client.do("pause-at", next_pause)
        client.do("return")
        daemon.start()
    until(lambda: app.status()["pending"] == 0)
    assert client.seen("message") == ids


def test_signing_out_in_a_handler_ends_the_batch(client, broker, store):
    store("one", "two")
    client.listen(pause=True).wait_for("message")
    client.do("sign-out")
    client.do("return")
    client.do("sign-in", **broker.account("bob"))
    client.do("subscribe")
    broker.publish("users/bob", "for bob")
    assert client.wait_for("message", 2) == ["one", "for bob"]


@pytest.mark.parametrize("case", ["reconnecting", "connected", "unsubscribed"])
def test_returning_to_an_account_shows_its_older_inbox(desktop, daemon, app, broker, store, case):
    alice = broker.account("alice")
    # With another app holding alice's connection open, the return does not change the state.
    for each in [app] if case == "reconnecting" else [app, daemon.app("org.example.Other")]:
        each.sign_in(**alice)
        each.subscribe()
    store("for alice")
    broker.wait_acknowledged()

    app.sign_in(**broker.account("bob"))
    app.subscribe()
    store("for bob", topic="users/bob")
    if case == "unsubscribed":
        app.unsubscribe()
    client = LibraryApp(desktop).listen()
    client.wait_for("message")

    app.sign_in(**alice)
    assert client.wait_for("message", 2) == ["for bob", "for alice"]


@pytest.mark.parametrize("topic", ["state", "notify", "app", "news"])
def test_a_topic_whose_name_is_a_quark_is_delivered(client, app, broker, topic):
    app.subscribe(*broker.add_topics([topic]))
    client.do("connect", "opened::news")
    client.listen()
    broker.publish(topic, "heard")
    assert client.wait_for("message") == ["heard"]


def test_drained_comes_once_after_the_backlog(client, app, broker):
    ids = broker.burst(TOPIC, 600)
    until(lambda: app.status()["pending"] == 600)
    client.listen().wait_for("drained")
    assert client.seen("message") == ids

    app.subscribe(*broker.add_topics(["news"]))
    broker.publish("news", "later")
    client.wait_for("message", 601)
    assert len(client.seen("drained")) == 1


def test_peeking_takes_only_what_is_acknowledged(client, app, store):
    store(*"abcde")
    assert client.do("peek", 2) == "ab|cd|e|"
    assert client.do("peek", 0, "c") == "abcde|"
    client.do("flush")
    assert waiting(app) == list("abde")


@pytest.mark.parametrize("ending", ["runs-on", "exits"])
def test_acknowledgements_that_wait_for_an_earlier_one_are_sent(client, app, daemon, store, ending):
    store("one", "two")
    client.listen(pause=True).wait_for("message")
    for words in (["hold"], ["pause-at", 2], ["return"], ["hold"], ["return"]):
        client.do(*words)
    daemon.process.send_signal(signal.SIGSTOP)
    client.do("acknowledge", 0)
    client.do("acknowledge", 1)
    if ending == "exits":
        client.close()
    daemon.process.send_signal(signal.SIGCONT)
    until(lambda: waiting(app) == [])


def test_a_press_reaches_a_handler_that_is_connected_while_receiving(
    notifications, client, app, broker
):
    set_actions(app, "", READ)
    client.listen()
    broker.push(TOPIC, body="hello")
    client.wait_for("message")
    client.do("connect", "pressed")
    notifications.press(notifications.wait_for()[0], READ["label"])
    assert (client.wait_for("pressed"), client.seen("message")) == (["hello"], ["hello"])
