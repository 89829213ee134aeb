"""What the calls of every client do."""

# ruff: noqa: F811
import time

import pytest

from support.clients import client, start_client  # noqa: F401
from support.scripted import rejects
from support.waiting import until

OWN = "users/alice"
MICROSECONDS = 1_000_000


@pytest.fixture
def subscribed(client, broker):
    client.sign_in(**broker.account("alice"))
    client.set_subscriptions(OWN, *broker.add_topics(["news"]), notify=True)
    return client


def summaries(notifications, last):
    """Of all that were shown, once `last` is among them."""
    until(lambda: last in [each.summary for each in notifications.shown], last)
    return [each.summary for each in notifications.shown]


def test_failures_have_the_daemons_codes_and_words(client, broker):
    with rejects("NotSignedIn"):
        client.set_subscriptions(OWN)
    client.sign_in(**broker.account("alice"))
    with rejects("TopicDenied", "secret"):
        client.set_subscriptions("secret")
    with rejects("LimitExceeded"):
        client.set_subscriptions("x" * 2000)
    with rejects("InvalidArgument", "provider"):
        client.set_subscriptions("news", join=True)
    client.sign_in(**broker.account(jwt=broker.wrong_jwt("bob")))
    with rejects("NotAuthorized"):
        client.set_subscriptions("users/bob")


def test_any_desktop_files_id_is_an_app(start_client, daemon, broker):
    start_client("team-chat/work").sign_in(**broker.account("alice"))
    assert daemon.app().list_apps() == ["team-chat/work"]


def test_setting_subscriptions_replaces_all_or_none(subscribed, app, broker):
    with rejects("TopicDenied"):
        subscribed.set_subscriptions("news", "secret")
    assert sorted(app.subscriptions()) == ["news", OWN]
    subscribed.set_subscriptions(*broker.add_topics(["sport"]))
    assert list(app.subscriptions()) == ["sport"]
    subscribed.set_subscriptions()
    assert app.subscriptions() == {}


def test_an_empty_list_unsubscribes_nothing(subscribed, app):
    subscribed.unsubscribe()
    subscribed.unsubscribe("news")
    assert list(app.subscriptions()) == [OWN]


def test_joining_and_ending_the_session(client, app, broker):
    account = broker.rest_account("alice")
    client.sign_in(**account)
    client.set_subscriptions(*broker.add_joinable_topics(["news"]), join=True)
    (target,) = broker.targets("alice")
    assert (client.status()[0]["target"], list(target.topics)) == (target.id, ["news"])

    with broker.fail_rest(503), rejects("Unreachable"):
        client.call("end_session")
    assert list(app.subscriptions()) == ["news"]
    client.call("end_session")
    assert (app.status(), broker.targets("alice")) == ({"state": "signed-out"}, [])
    client.sign_in(**account)
    with rejects("NotAuthorized"):
        client.set_subscriptions(OWN)


def test_withdrawing_takes_what_is_named_and_empty_means_none(subscribed, broker, notifications):
    broker.push("news", title="by topic")
    broker.push(OWN, title="by match", tag="b")
    broker.push(OWN, {"messageId": "m"}, title="by id")
    broker.push(OWN, title="by tag", tag="c")
    broker.push(OWN, title="stays")
    notifications.wait_for(5)

    subscribed.call("withdraw", "")
    subscribed.withdraw_matching()
    subscribed.call("withdraw", "c")
    notifications.wait_for_visible("by topic", "by match", "by id", "stays")
    subscribed.withdraw_matching(topics=["news"], tags=["a", "b"], message_ids=["m"])
    notifications.wait_for_visible("stays")
    subscribed.call("withdraw_all")
    until(lambda: not notifications.visible)


@pytest.mark.parametrize("way", ["focus", "visible"])
def test_silence_outlasts_a_restart_and_ends_with_the_client(
    subscribed, daemon, app, broker, notifications, way
):
    if way == "focus":
        subscribed.call("set_focused", True)
    else:
        subscribed.set_visible(topics=[OWN])
    for title in "hidden", "also hidden":
        # The daemon has what the client sends by itself once it has answered later calls.
        for _ in range(3):
            subscribed.status()
        app.wait_for_state("connected")
        broker.push(OWN, title=title)
        app.take()
        broker.wait_acknowledged()
        if title == "hidden":
            daemon.restart()

    subscribed.close()
    until(lambda: broker.push(OWN, title="shown") and app.take() and notifications.shown)
    assert set(summaries(notifications, "shown")) == {"shown"}


def test_silence_can_be_taken_back(subscribed, app, broker, notifications):
    subscribed.set_visible(message_ids=["seen"], topics=["news"])
    broker.push(OWN, {"messageId": "seen"}, title="hidden")
    broker.push("news", title="hidden")
    broker.push(OWN, title="elsewhere")
    app.take(3)
    subscribed.set_visible()
    for method in "set_focused", "set_muted":
        subscribed.call(method, True)
        subscribed.status()
        broker.push(OWN, title="hidden")
        app.take()
        assert summaries(notifications, "elsewhere") == ["elsewhere"]
        subscribed.call(method, False)
    subscribed.status()
    broker.push("news", title="shown")
    assert summaries(notifications, "shown") == ["elsewhere", "shown"]


def test_badge_muting_and_missed_messages_show_in_the_status(subscribed, app, broker):
    def seconds(key, unit=MICROSECONDS):
        return subscribed.seconds(subscribed.status()[0][subscribed.name(key)], unit)

    subscribed.call("set_badge", 7)
    subscribed.call("mute_for", 3600)
    broker.push(OWN, title="first")
    app.take()
    broker.wait_acknowledged()
    assert seconds("missed") == 0

    before = time.time() - 0.001
    broker.stop()
    broker.burst(OWN, 8)
    broker.start()
    until(lambda: app.status()["missed"])
    status, _ = subscribed.status()
    assert (status["badge"], status["muted"]) == (7, True)
    assert seconds("muted-until", unit=1) == app.status()["muted-until"]
    assert seconds("muted-until", unit=1) == pytest.approx(before + 3600, abs=300)
    for key in "missed", "last-received":
        assert before <= seconds(key) <= time.time()
