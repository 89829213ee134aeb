"""Push targets, subscriber rows and EndSession, against the local broker's REST API."""

import pytest

from support.app import fails
from support.waiting import until

OWN = "users/alice"


@pytest.fixture
def account(broker):
    broker.add_joinable_topics(["news", "offers"])
    return broker.rest_account()


@pytest.fixture
def member(app, account):
    app.sign_in(**account)
    until(lambda: app.status()["target"])
    return app


def rows(broker, user="alice"):
    return sorted(topic for target in broker.targets(user) for topic in target.topics)


def state_of(app, topic):
    return app.subscriptions()[topic]["state"]


class TestTarget:
    def test_a_user_with_a_phone_is_reached(self, signals, member, broker, command):
        broker.give_phone("alice")
        member.subscribe()
        sent = command(
            *("send", "--endpoint", broker.endpoint, "--project", "shop"),
            *("--user", "alice", "--title", "Hello"),
            env={"APPWRITE_API_KEY": broker.api_key},
        )
        assert sent.returncode == 0, sent.stderr
        assert member.take()[0].json["notification"]["title"] == "Hello"
        assert [target.id for target in broker.targets("alice")] == [member.status()["target"]]
        until(lambda: ("StatusChanged", member.id) in signals)

    def test_without_a_provider_the_api_is_left_alone(self, app, account, broker):
        del account["provider"]
        app.sign_in(**account)
        app.subscribe()
        with fails("InvalidArgument", "provider"):
            app.subscribe("news", join=True)
        assert broker.calls() == []

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"endpoint": ""}, "endpoint"),
            ({"endpoint": "cloud.example.org"}, "https://"),
            ({"provider": "My provider"}, "not its name"),
            ({"session": "", "username": "a", "password": "b"}, "standard broker"),
        ],
    )
    def test_a_provider_needs_an_endpoint_and_a_session(self, app, account, change, cause):
        with fails("InvalidArgument", cause):
            app.sign_in(**account | change)

    def test_nothing_is_repeated(self, daemon, member, account, broker):
        member.subscribe("news", join=True)
        made = len(broker.calls())
        daemon.restart()
        member.sign_in(**account)
        member.subscribe("news")
        member.subscribe("offers", join=True)
        writes = [call for call in broker.calls()[made:] if call.method != "GET"]
        assert [call.path.split("/")[-2] for call in writes] == ["offers"]

    def test_a_renewed_jwt_keeps_its_target(self, app, account, broker):
        session = account.pop("session")
        app.sign_in(**account, jwt=broker.jwt("alice", session=session))
        target = until(lambda: app.status()["target"])
        assert app.sign_in(**account, jwt=broker.jwt("alice", session=session))["target"] == target

    @pytest.mark.parametrize("newer_server", [True, False])
    def test_a_crash_before_the_reply_makes_no_second(
        self, daemon, app, account, broker, newer_server
    ):
        broker.configure(one_target_per_session=newer_server)
        with broker.fail_rest("hang", after=True):
            app.sign_in(**account)
            until(lambda: broker.targets("alice"))
            daemon.kill()
        daemon.start()
        target = until(lambda: app.status()["target"])
        assert [target.id for target in broker.targets("alice")] == [target]

    def test_an_expired_target_that_lingers_is_not_used(self, member, account, broker):
        broker.configure(one_target_per_session=False)
        (old,) = broker.targets("alice")
        broker.change_target(old, expire=True)
        member.sign_out()
        member.sign_in(**account)
        assert until(lambda: member.status()["target"]) != old.id

    def test_a_deleted_target_is_made_again_when_needed(self, member, broker):
        member.subscribe("news", join=True)
        broker.change_target(broker.targets("alice")[0], remove=True)
        member.subscribe("offers", join=True)
        until(lambda: rows(broker) == ["news", "offers"])

    @pytest.mark.parametrize("fault", [503, 429, "drop", "oversize", "redirect"])
    def test_a_failing_api_holds_up_nothing_else(self, app, account, broker, fault):
        with broker.fail_rest(fault, reset=1):
            app.sign_in(**account)
            app.subscribe()
            payload = broker.push(OWN)
            assert app.take_texts() == [payload]
            with fails("Unreachable", broker.endpoint):
                app.subscribe("news", join=True)
            assert app.status()["target-error"]
        until(lambda: app.status()["target"] and not app.status()["target-error"])
        assert rows(broker) == []


class TestJoin:
    def test_the_row_comes_first_and_goes_with_the_topic(self, member, broker):
        member.subscribe("news", OWN, join=True)
        payload = broker.push("news")
        assert member.take_texts() == [payload]
        assert (rows(broker), broker.count("auth")) == (["news"], 0)
        member.unsubscribe("news")
        until(lambda: rows(broker) == [])

    def test_only_a_call_makes_a_removed_row_again(self, daemon, member, broker):
        member.subscribe("news", join=True)
        broker.change_target(broker.targets("alice")[0], leave="news")
        daemon.restart()
        until(lambda: state_of(member, "news") == "denied")
        member.subscribe("news", join=True)
        assert (rows(broker), state_of(member, "news")) == (["news"], "active")

    @pytest.mark.parametrize(
        ("topic", "cause"), [("staff", "roles"), ("missing", "no topic"), ("../x", "no topic")]
    )
    def test_a_refusal_names_its_cause_and_leaves_nothing(self, member, broker, topic, cause):
        broker.add_topics(["staff"], users=["bob"])
        with fails("TopicDenied", topic, cause):
            member.subscribe("news", topic, join=True)
        assert member.subscriptions() == {}
        until(lambda: rows(broker) == [])

        member.subscribe(topic, join=True, wait=False)
        until(lambda: state_of(member, topic) == "denied")

    def test_a_dead_session_is_not_authorized(self, member, broker):
        broker.expire_session("alice")
        with fails("NotAuthorized"):
            member.subscribe("news", join=True)

    def test_a_new_session_asks_the_broker_again_once_it_has_its_row(self, member, broker):
        member.subscribe("news", join=True)
        broker.end_session("alice")
        with broker.fail_rest("hang", path="/subscribers"):
            asked = broker.count("auth")
            member.sign_in(**broker.rest_account())
            broker.wait_received("auth", asked + 1)  # Which follows the denial.
            assert state_of(member, "news") == "pending"
        until(lambda: state_of(member, "news") == "active")
        assert rows(broker) == ["news"]

    def test_the_old_session_keeps_a_row_until_the_new_one_has_its_own(self, member, broker):
        member.subscribe("news", "offers", join=True)
        (old,) = broker.targets("alice")
        with broker.fail_rest(503, method="POST", path="/news/"):
            member.sign_in(**broker.rest_account())
            until(lambda: list(broker.targets("alice")[0].topics) == ["news"])
            assert broker.calls("DELETE", "/news/") == []
        until(lambda: [t.id == old.id for t in broker.targets("alice") if t.topics] == [False])
        assert rows(broker) == ["news", "offers"]

    def test_a_made_row_is_asked_for_again_only_once_its_topic_is_denied(self, member, broker):
        member.subscribe("news", join=True, retry=False)
        broker.change_target(broker.targets("alice")[0], leave="news")
        member.subscribe("news", join=True)
        assert (len(broker.calls("POST", "/subscribers")), broker.count("subscribe")) == (1, 1)
        broker.drop()
        until(lambda: state_of(member, "news") == "denied")
        member.subscribe("news", join=True)
        payload = broker.push("news")
        assert member.take_texts() == [payload]

    def test_a_row_that_keeps_failing_holds_up_no_other(self, member, broker):
        with broker.fail_rest(500, path="/offers/"):
            member.subscribe("offers", join=True, wait=False)
            for _ in range(2):
                until(lambda: member.status()["target-error"])
                member.subscribe("news", join=True)

    def test_apps_on_one_session_share_a_row(self, member, account, broker, join):
        member.subscribe("news", "offers", join=True)
        mail = join("Mail", "news", account=account, join=True)
        member.unsubscribe("news", "offers")
        until(lambda: "offers" not in rows(broker))
        assert rows(broker) == ["news"]
        mail.subscribe("news", join=False)
        until(lambda: rows(broker) == [])

    def test_leaving_outlasts_an_outage_and_a_crash(self, daemon, member, broker):
        member.subscribe("news", join=True)
        with broker.fail_rest(503):
            member.unsubscribe("news")
            daemon.kill()
        daemon.start()
        until(lambda: rows(broker) == [])

    def test_the_next_user_is_not_enrolled(self, daemon, member, broker):
        member.subscribe("news", join=True)
        member.sign_in(**broker.rest_account("bob"))
        daemon.restart()
        until(lambda: member.status()["target"])
        assert (member.subscriptions(), rows(broker, "bob")) == ({}, [])


class TestEndSession:
    @pytest.mark.parametrize("kind", ["session", "jwt"])
    def test_it_ends_the_session_and_signs_out(self, app, account, broker, kind):
        if kind == "jwt":
            account["jwt"] = broker.jwt("alice", session=account.pop("session"))
        app.sign_in(**account)
        app.subscribe("news", join=True)
        app.call("EndSession")
        assert (app.status()["state"], broker.targets("alice")) == ("signed-out", [])

    def test_a_session_that_is_gone_counts_as_ended(self, member, broker):
        broker.end_session("alice")
        member.call("EndSession")
        assert member.list_apps() == []

    def test_a_blocked_user_counts_as_ended(self, member, broker):
        broker.block_user("alice")
        member.call("EndSession")
        assert member.list_apps() == []

    def test_a_target_is_made_again_if_its_session_could_not_be_ended(self, app, account, broker):
        account["jwt"] = broker.jwt("alice", session=account.pop("session"))
        app.sign_in(**account)
        app.subscribe("news", join=True)
        with broker.fail_rest(503, path="/sessions/"), fails("Unreachable", "503"):
            app.call("EndSession")
        until(lambda: app.status()["missed"] and rows(broker) == ["news"])

    def test_a_failure_changes_nothing(self, member, broker):
        with broker.fail_rest(503), fails("Unreachable", "503"):
            member.call("EndSession")
        assert member.status()["state"] == "idle"

    def test_an_expired_jwt_proves_nothing(self, app, account, broker):
        account["jwt"] = broker.jwt("alice", session=account.pop("session"), seconds=-5)
        app.sign_in(**account)
        with fails("NotAuthorized", "expired"):
            app.call("EndSession")

    def test_a_jwt_that_names_no_session_cannot_end_one(self, app, account, broker):
        del account["session"]
        app.sign_in(**account, jwt=broker.jwt("alice"))
        with broker.fail_rest(404, type="user_session_not_found"), fails("NotAuthorized"):
            app.call("EndSession")

    def test_a_later_sign_in_is_not_signed_out(self, member, broker):
        with broker.fail_rest("hang", method="DELETE"):
            call = member.begin("EndSession")
            broker.wait_calls("DELETE")
            member.sign_in(**broker.rest_account("bob"))
            with fails("Cancelled"):
                call.result()
        assert member.status()["user-id"] == "bob"

    @pytest.mark.parametrize("endpoint", [{}, {"endpoint": "not a URL"}])
    def test_it_needs_an_endpoint(self, app, broker, endpoint):
        app.sign_in(**broker.account() | endpoint)
        with fails("InvalidArgument", "endpoint"):
            app.call("EndSession")
