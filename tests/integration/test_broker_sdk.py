"""The local broker, as Appwrite's released Web and Node.js SDKs find it."""

import json
import subprocess

import pytest

from support import npm
from support.broker import UNAUTHORIZED


class SdkError(Exception):
    pass


class Sdk:
    """The commands of support/sdk/driver.js."""

    def __init__(self, desktop, broker):
        env = npm.environment()
        if broker.ca_file:
            env["NODE_EXTRA_CA_CERTS"] = str(broker.ca_file)
        self._node = desktop.spawn("node", npm.SDK / "driver.js", env=env, stdin=subprocess.PIPE)
        self._key = broker.api_key
        self.call("use", broker.details)

    def _printed(self, *keys):
        lines = self._node.log.split("\n")[:-1]
        records = [json.loads(line) for line in lines if line.startswith('{"')]
        return [record for record in records if record.keys() & keys]

    def call(self, *command):
        done = len(self._printed("result", "error"))
        self._node.stdin.write(json.dumps(command).encode() + b"\n")
        self._node.stdin.flush()
        (answer,) = self._node.wait_until(
            lambda: self._printed("result", "error")[done:], f"the end of {command[0]}"
        )
        if "error" in answer:
            raise SdkError(answer["error"])
        return answer["result"]

    def send(self, **message):
        return self.call("send", self._key, message)

    def invoke(self, credential, name, **parameters):
        return self.call("invoke", credential, *name.split("."), parameters or None)

    def messages(self, count):
        """All that has arrived, once that is `count` or more, as (topic, envelope)."""
        self._node.wait_until(lambda: len(self._printed("message")) >= count, f"{count} messages")
        found = [record["message"] for record in self._printed("message")]
        return [(message["topic"], json.loads(message["data"])) for message in found]


@pytest.fixture
def sdk(desktop, broker):
    return Sdk(desktop, broker)


@pytest.mark.parametrize(("tls", "kind"), [(False, "jwt"), (True, "session")])
def test_live_delivery(desktop, make_broker, tls, kind):
    broker = make_broker(tls=tls)
    sdk = Sdk(desktop, broker)
    broker.add_topics(["news"])
    sdk.call("signIn", {kind: getattr(broker, kind)("alice")})
    sdk.call("subscribe")
    sdk.call("subscribe", "news")

    sent = sdk.send(users=["alice"], topics=["news"], title="Grüße 🎉", body="b", data={"n": 19.99})

    envelope = {
        "messageId": sent["$id"],
        "notification": {"title": "Grüße 🎉", "body": "b"},
        "data": {"n": 19.99},
        "priority": "high",
    }
    assert sdk.messages(2) == [("users/alice", envelope), ("news", envelope)]
    broker.wait_acknowledged()
    assert broker.violations == []


def test_the_newest_five_are_replayed_after_a_drop(sdk, broker):
    sdk.call("signIn", {"jwt": broker.jwt("alice")})
    sdk.call("subscribe")
    sdk.send(users=["alice"], title="before")
    broker.wait_received("puback")

    with broker.hold("connack"):
        broker.drop()
        for number in range(7):
            sdk.send(users=["alice"], title=str(number))

    titles = [envelope["notification"]["title"] for _, envelope in sdk.messages(6)]
    # The SDK and MQTT.js under it each subscribe again, so a second replay may follow.
    assert titles[:6] == ["before", "2", "3", "4", "5", "6"]


def test_a_refused_jwt_comes_with_its_reason(sdk, broker):
    sdk.call("signIn", {"jwt": broker.wrong_jwt("alice")})
    with pytest.raises(SdkError, match=UNAUTHORIZED):
        sdk.call("subscribe")


def test_a_denied_topic_fails_only_its_own_call(sdk, broker):
    broker.add_topics(["staff"], users=["bob"])
    sdk.call("signIn", {"jwt": broker.jwt("alice")})
    sdk.call("subscribe")
    with pytest.raises(SdkError, match="Subscribe error"):
        sdk.call("subscribe", "staff")

    sdk.send(topics=["staff"], title="secret")
    sdk.send(users=["alice"], title="yours")
    assert [topic for topic, _ in sdk.messages(1)] == ["users/alice"]


def test_a_wrong_api_key_is_refused_with_a_message(sdk):
    with pytest.raises(SdkError, match=UNAUTHORIZED):
        sdk.call("send", "wrong", {"users": ["alice"]})


def test_a_login_by_the_sdks_gives_a_jwt_that_subscribes(sdk, broker):
    broker.add_user("alice", "alice@example.org", "secret")
    login = sdk.call("logIn", broker.api_key, "alice@example.org", "secret")
    assert login["user"] == "alice"
    sdk.call("signIn", {"jwt": login["jwt"]})
    sdk.call("subscribe")
    assert broker.filters == {"users/alice": 1}


def test_the_sdks_make_and_remove_a_target_and_a_subscriber(sdk, broker):
    broker.add_joinable_topics(["news"])
    broker.give_phone("alice")
    user, server = {"session": broker.session("alice")}, {"key": broker.api_key}
    desk = {"targetId": "unique()", "identifier": "desk", "providerId": "appwrite"}
    target = sdk.invoke(user, "Account.createPushTarget", **desk)["$id"]
    sdk.invoke(user, "Account.updatePushTarget", targetId=target, identifier="laptop")
    assert sdk.invoke(user, "Account.get")["targets"][-1]["identifier"] == "laptop"
    row = {"topicId": "news", "subscriberId": "row"}
    assert sdk.invoke(user, "Messaging.createSubscriber", **row, targetId=target)["$id"] == "row"
    sdk.call("signIn", user)
    sdk.call("subscribe")
    sdk.call("subscribe", "news")

    sent = sdk.send(users=["alice"], topics=["news"], title="Hello")["$id"]
    assert [topic for topic, _ in sdk.messages(2)] == ["users/alice", "news"]
    assert sdk.invoke(server, "Messaging.getMessage", messageId=sent)["status"] == "sent"

    sdk.invoke(user, "Messaging.deleteSubscriber", **row)
    assert broker.targets()[0].topics == {}
    sdk.invoke(server, "Messaging.createSubscriber", **row, targetId=target)
    sdk.invoke(user, "Account.deletePushTarget", targetId=target)
    assert (broker.targets(), broker.violations) == ([], [])


def test_the_sdks_sign_in_with_tokens_and_a_second_factor(sdk, broker):
    broker.add_user("alice", "alice@example.org", "secret", second_factor=True)
    server = {"key": broker.api_key}
    sdk.invoke(server, "Account.createEmailToken", userId="unique()", email="alice@example.org")
    secrets = [
        broker.take_code(),
        sdk.invoke(server, "Users.createToken", userId="alice")["secret"],
    ]
    for secret in secrets:
        session = sdk.invoke(server, "Account.createSession", userId="alice", secret=secret)
        user = {"session": session["secret"]}
        assert sdk.invoke(user, "Account.listMFAFactors")["totp"]
        challenge = sdk.invoke(user, "Account.createMFAChallenge", factor="totp")["$id"]
        sdk.invoke(user, "Account.updateMFAChallenge", challengeId=challenge, otp="123456")
        assert sdk.invoke(user, "Account.get")["$id"] == "alice"
        sdk.invoke(user, "Account.deleteSession", sessionId="current")
        with pytest.raises(SdkError, match="guests"):
            sdk.invoke(user, "Account.get")
