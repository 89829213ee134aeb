"""The local broker's targets, subscribers and message status: who gets a push, and who does not."""

import json

import pytest

from support.broker_clients import PUSH, failure, push

OWN = "users/alice"
TARGETS = "/v1/account/targets/push"
NOBODY = ("failed", ["No valid recipients found."])


@pytest.fixture
def session(broker):
    return broker.session("alice")


@pytest.fixture
def add_target(rest, session):
    def added(target="desk", identifier=None, provider="appwrite", **credential):
        body = {"targetId": target, "identifier": identifier or target, "providerId": provider}
        return rest("POST", TARGETS, body, **credential or {"Session": session})

    return added


@pytest.fixture
def enrol(rest, session):
    def enrolled(topic, target="desk", row="row"):
        body = {"subscriberId": row, "targetId": target}
        return rest("POST", f"/v1/messaging/topics/{topic}/subscribers", body, Session=session)

    return enrolled


@pytest.fixture
def outcome(broker, rest):
    """Sends a push, and returns its status with the number of recipients or the errors."""

    def sent(**members):
        answer = push(broker, rest, **members)
        assert (answer.status, answer.body["status"]) == (201, "processing")
        body = rest("GET", f"/v1/messaging/messages/{answer.body['$id']}", Key=broker.api_key).body
        return body["status"], body["deliveryErrors"] or body["deliveredTotal"]

    return sent


def topics(client):
    return [message.topic for message in client.sync()]


def test_a_phone_takes_the_push_until_there_is_a_desktop_target(
    broker, connect, add_target, outcome
):
    client = connect(OWN)
    assert (outcome(users=["alice"]), topics(client)) == (("sent", 1), [OWN])
    broker.give_phone("alice")
    assert (outcome(users=["alice"]), topics(client)) == (("sent", 1), [])
    add_target()
    assert (outcome(users=["alice"]), topics(client)) == (("sent", 2), [OWN])
    broker.change_target("desk", expire=True)
    assert (outcome(users=["alice"]), topics(client)) == (("sent", 1), [])
    broker.give_phone("alice", remove=True)
    assert (outcome(users=["alice"]), topics(client)) == (("sent", 1), [OWN])


def test_the_phone_flag_is_for_the_ready_user(make_broker):
    (phone,) = make_broker(arguments=["--phone"]).targets(provider=None)
    assert (phone.user, phone.provider) == ("demo", "fcm")


def test_a_push_to_a_target_arrives_once_on_its_owners_topic(connect, add_target, outcome):
    client = connect(OWN)
    add_target()
    add_target("mistyped", provider="apwrite")
    assert (outcome(targets=["desk"], users=["alice"])[0], topics(client)) == ("sent", [OWN])
    assert (outcome(targets=["mistyped"])[0], topics(client)) == ("sent", [])
    assert outcome(targets=["unknown"]) == NOBODY


def test_without_a_provider_nothing_is_sent(broker, connect, outcome):
    client = connect(OWN)
    broker.set_provider(enabled=False)
    assert outcome(users=["alice"]) == ("failed", ["No enabled provider found."])
    assert topics(client) == []


def test_a_provider_bounds_the_qos_and_the_replay(broker, connect, outcome):
    broker.open_ledger()
    client = connect(OWN)
    broker.set_provider(qos=0)
    outcome(users=["alice"])
    assert [message.qos for message in client.sync()] == [0]
    broker.set_provider(expiry=60)
    outcome(users=["alice"])
    assert len(connect(OWN).replayed) == 1
    broker.advance_clock(60)
    assert connect(OWN).replayed == []


def test_a_topic_needs_a_subscriber_row(broker, rest, connect, session, add_target, enrol, outcome):
    broker.add_joinable_topics(["news"])
    client = connect()
    assert (client.subscribe("news"), outcome(topics=["news"])) == ([0x80], NOBODY)
    add_target()
    assert enrol("news").status == 201
    assert broker.targets("alice")[0].topics == {"news": "row"}
    assert client.subscribe("news") == [1]
    assert (outcome(topics=["news"]), topics(client)) == (("sent", 1), ["news"])

    row = "/v1/messaging/topics/news/subscribers/row"
    assert failure(rest("DELETE", row, JWT=broker.jwt("bob"))) == (404, "subscriber_not_found")
    assert rest("DELETE", row, Session=session).status == 204
    assert failure(rest("DELETE", row, Session=session)) == (404, "subscriber_not_found")
    assert (outcome(topics=["news"]), client.subscribe("news")) == (NOBODY, [0x80])


def test_a_refused_subscriber_names_its_cause(broker, add_target, enrol):
    broker.add_joinable_topics(["news", "sport"])
    broker.add_topics(["staff"], users=["bob"])
    add_target()
    enrol("news")
    assert failure(enrol("nothing")) == (404, "topic_not_found")
    assert failure(enrol("staff")) == (401, "user_unauthorized")
    assert failure(enrol("sport", "nothing")) == (404, "user_target_not_found")
    assert failure(enrol("news", row="other")) == (409, "subscriber_already_exists")
    assert failure(enrol("sport")) == (409, "subscriber_already_exists")


def test_ids_and_identifiers_are_unique_in_the_project(broker, add_target):
    add_target()
    bob = {"JWT": broker.jwt("bob")}
    assert failure(add_target("desk", "other", **bob)) == (409, "user_target_already_exists")
    assert failure(add_target("other", "desk", **bob)) == (409, "user_target_already_exists")
    assert add_target("other", "x" * 256, **bob).status == 400
    assert failure(add_target("other", Session="none")) == (401, "general_unauthorized_scope")


def test_a_session_has_one_target_for_each_provider(broker, session, add_target):
    add_target()
    answer = add_target("second")
    assert (answer.status, answer.body["$id"], answer.body["identifier"]) == (201, "desk", "second")
    broker.configure(one_target_per_session=False)
    assert add_target("third").body["$id"] == "third"


def test_an_ended_session_takes_its_targets_and_an_expired_one_does_not(
    broker, rest, session, add_target
):
    other = broker.session("alice")
    add_target()
    add_target("lingering", Session=other)
    broker.expire_session("alice", other)
    assert failure(rest("GET", "/v1/account", Session=other)) == (401, "general_unauthorized_scope")
    listed = rest("GET", "/v1/account", Session=session).body["targets"]
    assert [target["$id"] for target in listed] == ["desk", "lingering"]
    broker.end_session("alice")
    assert [target.id for target in broker.targets()] == ["lingering"]


def test_a_key_has_only_its_scopes(broker, rest):
    body = {"messageId": "m", "users": ["alice"]}
    writer, reader = broker.key("messages.write"), broker.key("messages.read")
    assert failure(rest("POST", PUSH, body, Key=reader)) == (401, "general_unauthorized_scope")
    assert rest("POST", PUSH, body, Key=writer).status == 201
    refusal = rest("GET", "/v1/messaging/messages/m", Key=writer)
    assert failure(refusal) == (401, "general_unauthorized_scope")
    assert "messages.read" in refusal.body["message"]
    assert failure(rest("GET", "/v1/messaging/messages/n", Key=reader))[1] == "message_not_found"

    broker.configure(processing_reads=2)
    reads = [rest("GET", "/v1/messaging/messages/m", Key=reader).body["status"] for _ in range(3)]
    assert reads == ["processing", "processing", "sent"]


def test_the_channel_id_is_carried(connect, outcome):
    client = connect(OWN)
    outcome(users=["alice"], channelId="orders")
    assert json.loads(client.read().payload)["notification"] == {"channelId": "orders"}


def test_a_target_made_with_a_jwt_outlasts_the_session(broker, session, add_target):
    add_target("by-session")
    add_target("by-jwt", JWT=broker.jwt("alice", session=session))
    broker.end_session("alice", session)
    assert [target.id for target in broker.targets("alice")] == ["by-jwt"]
