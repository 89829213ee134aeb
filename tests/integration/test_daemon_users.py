"""What is a user's stays that user's."""

import pytest

from support.app import NAME, RELAY
from support.waiting import until

OWN = "users/alice"


@pytest.mark.parametrize(("user", "project"), [("bob", None), ("alice", "blog")])
def test_another_user_inherits_the_own_topic_alone(daemon, broker, join, user, project):
    broker.add_topics(["clinic"])
    broker.add_topics(["clinic"], project="blog")
    app = join("Shop", OWN, "clinic", title="For Alice", muted=True, opened=True)
    app.set_muted(True)
    app.sign_in(**broker.account(user, project=project))
    own = f"users/{user}"
    until(lambda: app.subscriptions()[own]["state"] == "active")
    assert broker.filters == {own: 1}

    for _ in range(2):
        ((topic, options),) = app.subscriptions().items()
        assert (topic, options.get("title"), options["opened"]) == (own, None, True)
        assert (options["muted"], options["notify"], app.status()["muted"]) == (False, True, False)
        daemon.kill()
        daemon.start()


def test_a_change_of_user_is_announced_before_anything_of_the_new_one(broker, join):
    account = broker.account("bob")
    join("Mail", account=account)
    app = join("Shop")
    signals = app.bus.record(NAME)
    app.sign_in(**account)
    assert ("StatusChanged", app.id) in signals


def test_another_url_keeps_everything_and_sets_missed(broker, join):
    broker.add_topics(["news"])
    app = join("Shop", OWN, "news", title="Corner")
    app.set_muted(True)
    account = broker.account()
    assert app.sign_in(**account)["missed"] == 0
    app.sign_in(**account | {"push-endpoint": app.status()["url"] + "/push"})
    status = until(lambda: (status := app.status())["missed"] and status)
    assert status["muted"]
    assert [options["title"] for options in status["subscriptions"].values()] == ["Corner"] * 2


def test_an_ended_session_seals_the_inbox_until_its_user_is_back(
    daemon, broker, join, notifications
):
    app = join()
    broker.push(OWN, title="Results", badge=3)
    notifications.wait_for_visible("Results")
    before = app.receive()
    broker.end_session("alice")
    broker.drop()
    app.wait_for_state("needs-credential")
    notifications.wait_for_visible()

    broker.stop()
    daemon.restart()
    status = app.status()
    assert (app.inbox(), status["pending"], status["badge"]) == ([], 0, 0)
    assert list(status["subscriptions"]) == [OWN]

    broker.start()
    call = app.begin_receive()
    app.sign_in(**broker.account())
    assert call.result() == before


def test_a_refused_jwt_seals_nothing(broker, join, notifications):
    app = join()
    broker.push(OWN, title="Results", badge=3)
    notifications.wait_for_visible("Results")
    app.sign_in(**broker.account(jwt=broker.wrong_jwt("alice")))
    assert app.wait_for_state("needs-credential")["badge"] == 3
    assert len(app.inbox()) == 1


def test_the_status_tells_sessions_apart(broker, app):
    secret = broker.session("alice")
    first = app.sign_in(**broker.account(session=secret))["session-id"]
    assert first
    assert first not in secret
    assert app.sign_in(**broker.account(session=secret))["session-id"] == first
    assert app.sign_in(**broker.account())["session-id"] != first


def test_signals_go_only_to_connections_that_have_called(desktop, daemon, join):
    caller, stranger = desktop.connect(), desktop.connect()
    heard, overheard = caller.record(NAME), stranger.record(NAME)
    caller.call(RELAY, "ListApps")
    app = join()
    until(lambda: ("StateChanged", app.id, "connected") in heard)
    app.sign_out()
    stranger.call(RELAY, "ListApps")
    assert ("StateChanged", app.id, "connected") not in overheard
