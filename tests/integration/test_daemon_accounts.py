"""Concurrent calls, changes of credential and account, proof and expiry on a shared connection."""

import time

import pytest

from support.app import fails
from support.broker import UNAUTHORIZED
from support.startable import Startable
from support.waiting import until

OWN = "users/alice"


def with_jwt(broker, user="alice", **options):
    return broker.account(jwt=broker.jwt(user, **options))


def forged(broker, user="alice"):
    return broker.account(jwt=broker.wrong_jwt(user))


def assert_receives(broker, *apps, topic=OWN):
    payload = broker.push(topic)
    assert [app.take_texts() for app in apps] == [[payload]] * len(apps)


class TestConcurrentCalls:
    def test_calls_during_a_pending_connect_share_it_and_send_nothing_early(self, daemon, broker):
        account = broker.account()
        apps = [daemon.app(f"org.example.App{n}") for n in range(4)]
        topics = broker.add_topics("abcd")
        calls = []
        with broker.hold("connack") as held:
            for app, topic in zip(apps, topics, strict=True):
                app.sign_in(**account)
                calls.append(app.begin_subscribe(topic))
                held.wait()
                assert app.status()["state"] == "connecting"
            assert not any(call.done() for call in calls)
            assert (broker.count("subscribe"), daemon.properties()["Connections"]) == (0, 0)

        assert [call.result() for call in calls] == [[topic] for topic in topics]
        assert (broker.count("connect"), broker.violations) == (1, [])

    def test_a_failed_connect_wipes_no_subscription(self, broker, join):
        broker.open_ledger()
        broker.add_topics(["news"])
        shop, mail = join("Shop"), join("Mail")
        broker.stop()
        mail.wait_for_state("offline")
        with fails("Unreachable", broker.url):
            mail.subscribe("news")
        assert list(shop.subscriptions()) == list(mail.subscriptions()) == [OWN]

        broker.start()
        assert_receives(broker, shop, mail)
        assert broker.filters == {OWN: 1}

    def test_a_refusal_fails_only_the_holder_of_that_credential(self, daemon, broker):
        bad, good = daemon.app("org.example.Bad"), daemon.app("org.example.Good")
        bad.sign_in(**forged(broker))
        good.sign_in(**broker.account())
        with broker.hold("connack") as held:
            refused = bad.begin_subscribe()
            held.wait()
            accepted = good.begin_subscribe()
            good.status()
        with fails("NotAuthorized", UNAUTHORIZED):
            refused.result()
        assert accepted.result() == [OWN]


class TestChangeOfCredential:
    def test_a_new_jwt_goes_by_auth(self, broker, join):
        app = join(account=with_jwt(broker), retry=False)
        renewed = with_jwt(broker)
        assert app.sign_in(**renewed)["state"] == "connected"
        app.subscribe()

        (auth,) = broker.received("auth")
        assert (auth.reason_code, auth.credential, auth.project) == (0x19, renewed["jwt"], "shop")
        assert_receives(broker, app)
        assert (broker.count("connect"), broker.count("subscribe")) == (1, 1)

    def test_a_session_can_follow_a_jwt(self, broker, join):
        app = join(account=with_jwt(broker))
        account = broker.account()
        app.sign_in(**account)
        app.subscribe()
        assert [c.credential for c in broker.connections] == [account["session"]]

    def test_the_same_credential_again_costs_nothing(self, broker, join):
        account = broker.account()
        assert_receives(broker, join(account=account, retry=False))
        assert_receives(broker, join(account=account))
        assert [broker.count(kind) for kind in ("connect", "auth", "subscribe")] == [1, 0, 1]

    def test_the_last_of_several_quick_changes_wins(self, broker, join):
        app = join(account=with_jwt(broker))
        with broker.hold("auth") as held:
            app.sign_in(**forged(broker))
            held.wait()
            app.sign_in(**with_jwt(broker))
            app.sign_in(**(last := with_jwt(broker)))
        app.subscribe()
        assert [c.credential for c in broker.connections] == [last["jwt"]]

    def test_an_auth_that_is_never_answered_leads_to_a_reconnect(self, broker, join):
        app = join(account=with_jwt(broker))
        renewed = with_jwt(broker)
        with broker.hold("auth"):
            app.sign_in(**renewed)
            assert broker.wait_received("connect", 2)[1].credential == renewed["jwt"]
        assert_receives(broker, app)

    def test_a_topic_denied_because_the_jwt_expired_is_not_called_denied(self, broker, join):
        broker.add_topics(["news"])
        app = join(account=with_jwt(broker))
        broker.advance_clock(1000)
        with fails("NotAuthorized"):
            app.subscribe("news")

    def test_switch_to_a_refused_jwt(self, broker, join):
        app = join(account=with_jwt(broker))
        waiting = broker.push(OWN)
        broker.wait_acknowledged()

        app.sign_in(**forged(broker))
        with fails("NotAuthorized", UNAUTHORIZED):
            app.subscribe()

        status = app.status()
        assert (status["state"], list(status["subscriptions"])) == ("needs-credential", [OWN])
        assert UNAUTHORIZED in status["reason"]
        assert app.take_texts() == [waiting]
        until(lambda: not broker.all_connections)

    @pytest.mark.parametrize("user", ["alice", "bob"])
    @pytest.mark.parametrize("awaited", ["connack", "suback"])
    def test_pending_switch_to_a_refused_jwt(self, app, broker, awaited, user):
        broker.add_topics(["first", "second"])
        app.sign_in(**with_jwt(broker))
        with broker.hold(awaited) as held:
            first = app.begin_subscribe("first")
            held.wait()
            app.sign_in(**forged(broker, user))
            second = app.begin_subscribe("second")
            app.status()
        for call in (first, second):
            with fails("NotAuthorized", UNAUTHORIZED):
                call.result()
        assert app.subscriptions() == {}

    def test_the_refusal_of_a_superseded_attempt_harms_nobody(self, app, broker):
        app.sign_in(**forged(broker))
        with broker.hold("connack") as held:
            call = app.begin_subscribe()
            held.wait()
            app.sign_in(**with_jwt(broker))
        assert call.result() == [OWN]
        assert_receives(broker, app)

    def test_a_refused_credential_is_tried_again_only_after_a_sign_in(self, broker, join):
        broker.open_ledger()
        account = broker.account()
        app = join(account=account)
        broker.block_user("alice")
        app.wait_for_state("needs-credential")
        broker.block_user("alice", False)
        attempts = broker.count("connect")
        with fails("NotAuthorized"):
            app.subscribe()
        assert broker.count("connect") == attempts

        app.sign_in(**account)
        assert_receives(broker, app)

    def test_disconnect_not_authorized_is_no_refusal(self, broker, join, signals):
        app = join(retry=False)
        broker.disconnect(0x87)
        broker.wait_received("subscribe", 2)
        assert_receives(broker, app)
        assert ("StateChanged", app.id, "needs-credential") not in signals


class TestChangeOfAccount:
    def test_the_own_topic_follows_and_the_inbox_waits(self, broker, join):
        broker.add_topics(["news"])
        app = join("Shop", OWN, "news")
        for_alice = broker.push(OWN)
        broker.wait_acknowledged()

        assert app.sign_in(**broker.account("bob"))["pending"] == 0
        until(lambda: broker.filters == {"users/bob": 1})
        assert [c.user for c in broker.all_connections] == ["bob"]
        assert_receives(broker, app, topic="users/bob")

        app.sign_in(**broker.account("alice"))
        assert app.take_texts() == [for_alice]

    def test_another_project_gets_another_connection(self, broker, join):
        app = join()
        app.sign_in(**broker.account(project="blog"))
        app.subscribe()
        until(lambda: [c.project for c in broker.all_connections] == ["blog"])
        broker.push(OWN)
        payload = broker.push(OWN, project="blog")
        assert app.take_texts() == [payload]

    @pytest.mark.parametrize("awaited", ["connack", "suback"])
    def test_a_waiting_call_follows_the_new_user(self, app, broker, awaited):
        app.sign_in(**broker.account("alice"))
        with broker.hold(awaited) as held:
            call = app.begin_subscribe()
            held.wait()
            app.sign_in(**broker.account("bob"))
        assert call.result() == ["users/bob"]
        until(lambda: [c.filters for c in broker.all_connections] == [{"users/bob": 1}])

    def test_a_mere_claim_to_return_does_not_open_the_old_inbox(self, broker, join):
        app = join()
        broker.push(OWN)
        broker.wait_acknowledged()
        app.sign_in(**broker.account("bob"))
        app.sign_in(**forged(broker))
        assert app.inbox() == []
        app.wait_for_state("needs-credential")
        assert app.inbox() == []

    def test_two_installations_of_one_user_both_receive(self, daemon, broker, join):
        broker.open_ledger()
        first = join()
        daemon.stop()
        laptop = daemon.state.rename(daemon.state.with_name("laptop"))
        daemon.start()
        assert_receives(broker, join())
        broker.wait_acknowledged()

        daemon.stop()
        daemon.state.rename(daemon.state.with_name("desk"))
        laptop.rename(daemon.state)
        daemon.start()
        assert first.take()[0].topic == OWN  # The other one's PUBACK did not move its cursor.

    def test_each_client_id_has_its_own_connection(self, daemon, broker, join):
        apps = [join(n, account=broker.account() | {"client-id": n}) for n in ("One", "Two")]
        assert [c.client_id for c in broker.connections] == ["One", "Two"]
        assert daemon.properties()["Connections"] == 2
        assert_receives(broker, *apps)


class TestProof:
    def test_a_second_sign_in_is_proven_aside_and_then_shares(self, broker, join):
        shop = join("Shop")
        (shared,) = broker.connections
        mail = join("Mail")

        assert broker.received("connect")[1].client_id != shared.client_id
        until(lambda: [c.id for c in broker.all_connections] == [shared.id])
        assert {packet.connection for packet in broker.received("subscribe")} == {shared.id}
        assert_receives(broker, shop, mail)

    def test_a_claim_gets_nothing_and_disturbs_nobody(self, daemon, broker, join):
        broker.add_topics(["news"])
        owner = join()
        (before,) = broker.connections
        claimant = daemon.app("org.example.Claimant")
        claimant.sign_in(**forged(broker))
        with broker.hold("connack") as held:
            claimant.subscribe(OWN, "news", wait=False)
            held.wait()
            assert_receives(broker, owner)
            assert claimant.status()["state"] == "connecting"

        claimant.wait_for_state("needs-credential")
        assert_receives(broker, owner)
        broker.wait_acknowledged()
        assert broker.connections == [before]

        claimant.sign_in(**broker.account())
        claimant.subscribe()
        assert claimant.inbox() == []

    def test_a_password_under_the_users_name_is_no_proof(self, daemon, broker, join):
        owner = join()
        device = broker.device()
        claimant = daemon.app("org.example.Claimant")
        claimant.sign_in(**broker.account(username="alice", password=device.password))
        with fails("TopicDenied", OWN):
            claimant.subscribe(OWN)
        assert_receives(broker, owner)
        assert claimant.inbox() == []

    def test_a_proof_that_cannot_be_had_disturbs_nobody(self, daemon, broker, join):
        owner = join()
        newcomer = daemon.app("org.example.Mail")
        newcomer.sign_in(**broker.account())
        broker.refuse(0x89)
        with fails("Unreachable", "busy"):
            newcomer.subscribe()
        newcomer.subscribe(wait=False)
        assert_receives(broker, owner)
        assert newcomer.inbox() == []

        broker.refuse(0)
        newcomer.wait_for_state("connected")
        assert_receives(broker, owner, newcomer)

    def test_a_wildcard_that_is_merely_asked_for_catches_nothing(self, broker, join):
        broker.add_topics(["news"])
        owner, curious = join("Shop"), join("Curious", "news")
        with broker.hold("suback") as held:
            curious.subscribe("#", wait=False)
            held.wait()
            assert_receives(broker, owner)
        assert curious.inbox() == []

    def test_a_lapsed_app_rides_on_another_even_after_a_restart(self, daemon, broker, join):
        lapsed, carrier = join("Lapsed"), join("Carrier")
        lapsed.sign_in(**forged(broker))
        lapsed.wait_for_state("needs-credential")
        assert_receives(broker, lapsed, carrier)
        daemon.restart()
        assert_receives(broker, lapsed, carrier)

        carrier.sign_out()
        until(lambda: not broker.all_connections)

    def test_the_connection_leaves_the_credential_of_an_app_that_signs_out(self, broker, join):
        account = broker.account()
        first, second = join("First"), join("Second", account=account)
        first.sign_out()
        until(lambda: [c.credential for c in broker.connections] == [account["session"]])
        assert_receives(broker, second)


class TestExpiry:
    @staticmethod
    def short_lived(broker, seconds):
        """The broker's clock is then set back, so that a slow machine still signs in in time."""
        account = with_jwt(broker, seconds=seconds)
        broker.advance_clock(-3600)
        return account

    def test_an_app_is_warned_once_and_woken(self, desktop, daemon, broker, join, signals):
        program = Startable(desktop, "Shop")
        app = join(account=self.short_lived(broker, 10) | {"wake-for-credential": True})
        expires = app.status()["expires"]
        until(lambda: program.starts and time.time() > expires)
        assert_receives(broker, app)
        daemon.properties()
        warnings = [signal for signal in signals if signal[0] == "CredentialExpiring"]
        assert warnings == [("CredentialExpiring", app.id, expires)]

    def test_a_refusal_wakes_only_an_app_that_asked(self, desktop, broker, join):
        asked, other = Startable(desktop, "Asked"), Startable(desktop, "Other")
        apps = [
            join("Other"),
            join("Asked", account=broker.account() | {"wake-for-credential": True}),
        ]
        broker.block_user("alice")
        for app in apps:
            app.wait_for_state("needs-credential")
        until(lambda: asked.starts)
        assert other.starts == 0

    def test_expiry_shows_although_no_message_comes(self, broker, join):
        app = join(account=self.short_lived(broker, 3))
        broker.advance_clock(3600)
        assert app.wait_for_state("needs-credential")["reason"]

    def test_the_message_that_revealed_the_expiry_comes_after_renewal(self, broker, join):
        broker.open_ledger()
        app = join(account=with_jwt(broker))
        broker.advance_clock(1000)
        payload = broker.push(OWN)
        app.wait_for_state("needs-credential")
        app.sign_in(**with_jwt(broker))
        assert app.take_texts() == [payload]

    def test_the_connection_moves_to_a_credential_that_lasts(self, broker, join):
        lasting = broker.account()
        brief = join("Brief", account=self.short_lived(broker, 3))
        other = join("Lasting", account=lasting)
        broker.advance_clock(3600)
        brief.wait_for_state("needs-credential")
        until(lambda: [c.credential for c in broker.connections] == [lasting["session"]])
        assert_receives(broker, brief, other)

    def test_a_local_clock_that_is_ahead_locks_nobody_out(self, broker, join):
        broker.advance_clock(-86400)
        start = time.monotonic()
        app = join(account=with_jwt(broker))
        assert app.status()["expires"] < time.time()
        for _ in range(20):
            assert_receives(broker, app)
        checks = broker.count("connect") + broker.count("auth")
        assert checks <= 2 + (time.monotonic() - start) // 60
