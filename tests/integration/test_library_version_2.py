"""libpush-relay's calls for version 2 of the interface, and what they say on an older daemon."""

import time

import pytest

from support.library import LibraryApp
from support.waiting import until

TOPIC = "users/alice"


@pytest.fixture
def client(desktop, app, broker):
    app.sign_in(**broker.account("alice"))
    app.subscribe(TOPIC, *broker.add_topics(["news"]))
    client = LibraryApp(desktop)
    client.wait_for_state("connected")
    return client


def bodies(notifications):
    return sorted(each.body for each in notifications.visible.values())


def test_set_subscriptions(client, app, broker):
    broker.add_topics(["sport"])
    assert client.do("set-subscriptions", "sport", silent_withdraws=True) == "sport"
    assert {
        topic: options["silent-withdraws"] for topic, options in app.subscriptions().items()
    } == {"sport": True}
    assert client.do("set-subscriptions") == ""
    assert app.subscriptions() == {}


def test_a_provider_a_join_and_the_end_of_the_session(desktop, daemon, broker):
    account = broker.rest_account("alice")
    client = LibraryApp(desktop)
    client.do("sign-in", **account)
    client.do("subscribe", *broker.add_joinable_topics(["news"]), join=True)
    until(lambda: client.do("live", "target") != "none")

    client.do("end-session")
    client.wait_for_state("signed-out")
    client.do("sign-in", **account)
    assert client.ask("subscribe").startswith("not-authorized: ")


def test_an_invalid_argument_is_not_blamed_on_the_version(client):
    assert client.do("interface-version") == "3"
    answer = client.ask("subscribe", "news", join=True)
    assert answer.startswith("invalid-argument: ")
    assert "provider" in answer


def test_a_press_has_its_own_signal(notifications, client, app, broker):
    client.do("actions", "chat", "id=read,label=Mark as read", "id=later,label=Later")
    client.listen()
    broker.push(TOPIC, body="hello", action="chat")
    [shown] = notifications.wait_for()
    notifications.press(shown, "Later")
    until(lambda: [entry.extra for entry in app.inbox()] == [{"action": "later"}])

    assert client.listen("pressed").wait_for("button") == ["later -"]
    assert (client.seen("pressed"), client.seen("message")) == (["hello"], ["hello"])
    until(lambda: app.inbox() == [])


def test_bad_buttons(client):
    assert client.ask("actions", "", "id=a").startswith("invalid-argument: ")
    assert "UTF-8" in client.ask("actions", "", "id=a,label=A", "id=b,label=\udcff")
    assert "UTF-8" in client.ask("actions", "\udcff")
    client.do("actions", "")


def test_what_is_visible_survives_a_restart_and_ends_with_the_client(
    notifications, client, daemon, app, broker
):
    client.do("visible", topics="news")
    daemon.stop()
    client.wait_for_state("unavailable")
    daemon.start()
    client.wait_for_state("connected")
    broker.push("news", body="on screen")
    broker.push(TOPIC, body="elsewhere")
    assert [each.body for each in notifications.wait_for()] == ["elsewhere"]

    app.take(2)
    client.do("unref")
    until(
        lambda: broker.push("news", body="seen") and app.take() and "seen" in bodies(notifications)
    )


def test_withdraw_matching(notifications, client, broker):
    broker.push("news", body="by topic")
    broker.push(TOPIC, body="by tag", tag="b")
    broker.push(TOPIC, {"messageId": "m"}, body="by id")
    broker.push(TOPIC, body="stays")
    notifications.wait_for(4)
    client.do("withdraw-matching")
    client.do("withdraw-matching", topics="news", tags="a,b", message_ids="m")
    until(lambda: bodies(notifications) == ["stays"])


def test_badge_and_timed_mute_show_in_the_live_status(client):
    changes = len(client.seen("status"))
    client.do("badge", 7)
    client.wait_for("status", changes + 1)
    client.wait_for_answer("7", "live", "badge")

    client.do("mute-for", 3600)
    client.wait_for_answer("TRUE", "live", "muted")
    assert int(client.do("live", "muted-until")) == pytest.approx(time.time() + 3600, abs=600)


def test_the_daemon_names_its_proxy(client, broker):
    assert client.do("proxy", broker.url) == ""
