"""Starts push-relay-broker on free loopback ports and drives it through its control socket.

    with Broker(program) as broker:
        account = broker.account("alice")            # the keys of SignIn
        with broker.hold("suback") as held:
            ...                                      # start a Subscribe
            held.wait()                              # its SUBSCRIBE has arrived
        payload = broker.push("users/alice", title="Hello")
        broker.wait_acknowledged()
        assert broker.violations == []

Every call returns once the broker has acted on it. Any user id exists; a project exists once
something was issued or added for it.
"""

import base64
import contextlib
import json
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from .broker_process import BrokerProcess
from .waiting import until

PROVIDER = "appwrite"
UNAUTHORIZED = "The current user is not authorized to perform the requested action."
RATE_LIMITED = (
    "Rate limit for the current endpoint has been exceeded. Please try again after some time."
)


@dataclass(frozen=True)
class Connection:
    """An open connection, as it was when asked for."""

    id: int
    transport: str  # "websocket" or "tcp"
    accepted: bool  # False until its CONNECT is answered
    silent: bool
    client_id: str | None
    project: str | None
    user: str | None  # the user id, "server", or a device token
    credential: str | None  # the one accepted last, by CONNECT or AUTH
    filters: dict[str, int]  # topic → granted QoS
    unacknowledged: int


@dataclass(frozen=True)
class Device:
    """A device of the per-device dialect. The password opens `topic` and nothing else."""

    token: str
    username: str
    password: str
    topic: str


class Hold:
    """Requests that the broker has read but not yet handled. Leaving a `with` releases them."""

    def __init__(self, broker, answer):
        self._broker = broker
        self._answer = answer

    @property
    def count(self):
        return self._broker.control("status")["held"][self._answer]

    def wait(self, count=1):
        self._broker.wait_for(lambda: self.count >= count, f"{count} held {self._answer}")

    def release(self, count=None, reverse=False):
        """Ends the hold; with `count`, answers only that many and goes on holding."""
        self._broker.control("release", answer=self._answer, count=count, reverse=reverse)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()


def unique_id():
    """As Appwrite's ID.unique(): 20 hexadecimal digits, which begin with the time."""
    seconds, micros = divmod(time.time_ns() // 1000, 1_000_000)
    return f"{seconds:08x}{micros:05x}{secrets.token_hex(4)[:7]}"


def _base64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


class Broker(BrokerProcess):
    """A running broker, with a method for each control command."""

    # Credentials

    def jwt(self, user, *, seconds=900, session=None, project=None):
        """Each is unlike any other. Negative `seconds` give one that has expired.

        Given a `session`, it has that session's id as `sessionId`, and ends with it.
        """
        options = {"seconds": seconds, "session": session, "project": project}
        return self.control("jwt", user=user, **options)["jwt"]

    def wrong_jwt(self, user, **options):
        """Well formed, but the signature is not this broker's."""
        signed = self.jwt(user, **options).rpartition(".")[0]
        return f"{signed}.{secrets.token_urlsafe(32)}"

    def session(self, user, *, project=None):
        return self.control("session", user=user, project=project)["session"]

    def account(self, user="alice", *, project=None, **credential):
        """SignIn's keys as plain strings, with a new session unless given `jwt` or `session`."""
        credential = credential or {"session": self.session(user, project=project)}
        return {"push-endpoint": self.url, "project": project or self.project, **credential}

    def rest_account(self, user="alice", **options):
        """`account`, with the `endpoint` and `provider` that a push target needs."""
        return self.account(user, **options) | {"endpoint": self.endpoint, "provider": PROVIDER}

    def end_session(self, user, session=None, *, project=None):
        """Ends one or all of the user's: disconnects with 0x87, and deletes targets and rows."""
        self.control("end-session", user=user, session=session, project=project)

    def expire_session(self, user, session=None, *, project=None):
        """Lets one or all of the user's run out: connections stay open, and targets linger."""
        self.control("expire-session", user=user, session=session, project=project)

    def add_user(self, user, email, password, **options):
        """Lets a user log in by REST.

        With `second_factor=True` (TOTP) or `factors` (of "totp", "phone", "email" and
        "recoveryCode"), a session is pending until a challenge is answered with `otp` ("123456").
        """
        self.control("user", user=user, email=email, password=password, **options)

    def token(self, user, *, project=None):
        """The secret of a custom token."""
        return self.control("token", user=user, project=project)["secret"]

    def take_code(self):
        """Waits for the code that the broker "mails", and returns it."""
        path = Path(self.details["code-file"])
        self.wait_for(path.exists, "a mailed code")
        code = path.read_text().strip()
        path.unlink()
        return code

    def set_oauth_user(self, user, *, project=None):
        """Whom OAuth2 signs in ("demo"). With None, the browser is sent to `failure`."""
        self.control("oauth", user=user, project=project)

    def key(self, *scopes):
        """An API key with only these scopes, such as "messages.write". `api_key` has all."""
        return self.control("key", scopes=scopes)["key"]

    def block_user(self, user, blocked=True, *, project=None):
        """Disconnects the user with 0x87 and refuses all their credentials."""
        self.control("block", user=user, blocked=blocked, project=project)

    def device(self, token=None):
        return Device(**self.control("device", token=token))

    def reject_token(self, token, code=0x87, reason=None):
        """Answers each PUBLISH for this device token with that reason code; 0 ends it."""
        self.control("reject", token=token, code=code, reason=reason)

    # Providers and targets

    def set_provider(self, provider=PROVIDER, **options):
        """Adds or replaces an Appwrite provider: `enabled`, `qos`, `expiry`, `project`."""
        self.control("provider", id=provider, **options)

    def give_phone(self, user, *, remove=False, project=None):
        """A target on the provider "fcm". A push by REST then needs one on PROVIDER too."""
        self.control("phone", user=user, remove=remove, project=project)

    def targets(self, user=None, *, provider=PROVIDER, project=None):
        """The push targets on a provider, or on all for None, oldest first.

        Each has id, user, provider, identifier, session_id, expired, and its subscriber rows as
        `topics` (topic → subscriber id).
        """
        found = map(_record, self.control("targets", project=project)["targets"])
        return [t for t in found if user in {None, t.user} and provider in {None, t.provider}]

    def change_target(self, target, **change):
        """As an administrator would: `leave="topic"`, `expire=True` or `remove=True`."""
        self.control("target", id=getattr(target, "id", target), **change)

    # Topics and messages

    def add_joinable_topics(self, topics, **options):
        """Topics as Appwrite has them: anybody may join, and a SUBSCRIBE needs the row."""
        return self.add_topics(topics, users=[], joinable=True, **options)

    def add_topics(self, topics, *, qos=1, users=None, joinable=False, project=None):
        """Open to `users`, or to everybody, without a row. Others may join only if `joinable`.

        Returns the topics as a list.
        """
        topics = list(topics)
        self.control("topics", add=topics, qos=qos, users=users, joinable=joinable, project=project)
        return topics

    def remove_topic(self, topic, *, project=None):
        """Its subscribers just stop receiving it; their next SUBSCRIBE is denied."""
        self.control("topics", remove=[topic], project=project)

    def push(self, topic, envelope=None, *, project=None, **notification):
        """Sends an envelope as PHP writes it, with a new messageId unless it has one.

        Keywords (title, body, tag, …) go into its `notification`. Returns the payload.
        """
        whole = {"messageId": unique_id(), "priority": "high", **(envelope or {})}
        if notification:
            whole["notification"] = {**whole.get("notification", {}), **notification}
        payload = json.dumps(whole, separators=(",", ":"))
        self.publish(topic, payload, project=project)
        return payload

    def open_ledger(self, user="alice", *, project=None):
        """Sends a user's first push, which nobody gets if it comes before they subscribe.

        Until then their own topic has no cursor, so nothing on it is replayed.
        """
        self.push(f"users/{user}", project=project)

    def publish(self, topic, *payloads, project=None):
        """Sends each payload (str or bytes) as it is, back to back."""
        self.control("publish", topic=topic, base64=list(map(_base64, payloads)), project=project)

    def burst(self, topic, count, *, size=250, project=None):
        """Sends data-only envelopes of `size` bytes, all encoded before the first is written.

        Number n, from 0, has {"data": {"n": n}}. Returns their messageIds, in order.
        """
        prefix = self.control("burst", topic=topic, count=count, size=size, project=project)
        return [f"{prefix['prefix']}{n:08d}" for n in range(count)]

    def configure(self, **settings):
        """Changes settings; 0 or False turns a fault off again.

        replay_depth         messages replayed per topic (5)
        receive_maximum      announced to per-device publishers (256)
        server_keep_alive    announced in each CONNACK
        maximum_packet_size  likewise
        frame_size           cuts the output into WebSocket messages of this many bytes,
                             whatever the packets' bounds (default: a message for each packet)
        denial_code          for a denied filter (0x80)
        refuse_connect       a CONNACK reason code for every CONNECT
        refuse_upgrade       an HTTP status in place of the upgrade; 3xx redirects, 200 is a portal
        drop_after_connack   accepts each connection, then cuts it
        drop_before_connack  cuts it in place of the CONNACK, as on a database fault
        max_filters          in a SUBSCRIBE (100)
        subscribes_per_user  counts the 32 a minute over all of a user's connections
        processing_reads     how often a message's status reads "processing" first
        one_target_per_session  a session's second target replaces its first's identifier (True)
        """
        for name, value in settings.items():
            is_switch = name.startswith("drop_") or "_per_" in name
            settings[name] = bool(value) if is_switch else int(value)
        self.control("configure", **settings)

    def advance_clock(self, seconds):
        """Moves the broker's time: for JWTs, the limits per minute and the ledger's 7 days."""
        self.control("clock", advance=seconds)

    # Faults. `connection` is a Connection or its id; without one, all that are open now.

    def hold(self, answer, *, replay_first=False):
        """Holds back each "connack", "suback", "unsuback", "auth", "puback" or "pingresp".

        With `replay_first`, a held SUBSCRIBE is half handled: a push made before its release is
        neither replayed nor delivered, until the next SUBSCRIBE.
        """
        self.control("hold", answer=answer, replay_first=replay_first)
        return Hold(self, answer)

    def refuse(self, code):
        """Answers every CONNECT with this reason code, until `refuse(0)`."""
        self.configure(refuse_connect=code)

    def drop(self, connection=None):
        """Cuts the socket without a DISCONNECT."""
        self._fault("drop", connection)

    def disconnect(self, code, reason=None, connection=None):
        self._fault("disconnect", connection, code=code, reason=reason)

    def go_silent(self, connection=None):
        """Like a dead network: stays open, but nothing is read or sent. New connections work."""
        self._fault("silence", connection)

    def send_raw(self, data, connection=None):
        """Puts bytes into the MQTT stream."""
        self._fault("raw", connection, base64=_base64(data))

    def stop(self):
        """Cuts all connections and refuses new ones. Ports, keys, ledgers and cursors stay."""
        self.control("stop")

    def start(self):
        """Listens again after `stop`, on the same ports."""
        self.control("start")

    def fail_rest(self, how, **options):
        """Fails REST calls until `restore_rest`, or the end of a `with`. MQTT goes on working.

        how    an HTTP status (429 has X-RateLimit-Reset, `reset` seconds from now; `type` sets the
               error's type), "drop" (an outage), "hang", "oversize" (32 MiB) or "redirect" (307)
        path   only calls whose path contains this; `method` likewise
        count  only that many calls
        after  True: the call takes effect, and only its answer is lost or late
        """
        kind = {"kind": "status", "status": how} if isinstance(how, int) else {"kind": how}
        self.control("rest-fault", **kind, **options)
        restoring = contextlib.ExitStack()
        restoring.callback(self.restore_rest)
        return restoring

    def restore_rest(self):
        """Ends all REST faults. Calls that hang are handled now."""
        self.control("rest-restore")

    def _fault(self, command, connection, **arguments):
        self.control(command, connection=getattr(connection, "id", connection), **arguments)

    # Inspection

    @property
    def all_connections(self):
        """Every open connection, oldest first."""
        return [Connection(**_python_keys(c)) for c in self.control("connections")["connections"]]

    @property
    def connections(self):
        """Those that are accepted and not silent."""
        return [c for c in self.all_connections if c.accepted and not c.silent]

    @property
    def filters(self):
        """Topic → granted QoS, over all of `connections`."""
        return {topic: qos for c in self.connections for topic, qos in c.filters.items()}

    @property
    def unacknowledged(self):
        """QoS 1 messages that `connections` still owe a PUBACK for."""
        return self.control("status")["unacknowledged"]

    @property
    def violations(self):
        """The limits that clients have tripped and the protocol errors that they made, in words."""
        return self.control("status")["violations"]

    @property
    def losses(self):
        """What clients have missed through no fault of theirs, as "COUNT on TOPIC: CAUSE"."""
        return self.control("status")["losses"]

    @property
    def most_in_flight(self):
        """The most PUBLISH packets that a publisher has had unanswered at once."""
        return self.control("status")["most-in-flight"]

    def count(self, kind):
        """How many packets of a kind have arrived; for "upgrade", WebSocket handshakes."""
        return self.control("status")["received"][kind]

    def received(self, kind):
        """The newest 10,000 packets of a kind, oldest first, held ones too.

        Each has `connection` (the id), `time` (monotonic seconds), `size`, and by kind:

        connect      client_id, clean_start, keep_alive, session_expiry, maximum_packet_size,
                     username, method, credential (or password), project
        auth         reason_code, method, credential, project
        subscribe    packet_id, filters (topic → QoS)
        unsubscribe  packet_id, filters (a list)
        publish      packet_id, topic, qos, payload (text), content_type, expiry
        puback       packet_id, reason_code
        disconnect   reason_code
        pingreq
        """
        packets = self.control("received", kind=kind)["packets"]
        return list(map(_record, packets))

    def calls(self, method=None, path=""):
        """The REST calls that have arrived, oldest first; with `path`, those that contain it.

        Each has method, path, text and body (the request's, as written and parsed), status (None
        while unanswered), time, and the headers project, session, jwt, key and origin.
        """
        found = map(_record, self.control("calls")["calls"])
        calls = [call for call in found if method in {None, call.method} and path in call.path]
        for call in calls:
            call.body = None
            with contextlib.suppress(ValueError):
                call.body = json.loads(call.text)
        return calls

    def wait_calls(self, method=None, path="", count=1):
        """Waits until `calls` has `count` in all, and returns it."""
        self.wait_for(lambda: len(self.calls(method, path)) >= count, f"{count} {method} {path}")
        return self.calls(method, path)

    def wait_for(self, condition, what=None):
        """Returns the first true value of `condition()`."""
        return until(condition, what)

    def wait_received(self, kind, count=1):
        """Waits until `count` packets of a kind have arrived in all, and returns `received`."""
        self.wait_for(lambda: self.count(kind) >= count, f"{count} {kind}")
        return self.received(kind)

    def wait_acknowledged(self):
        self.wait_for(lambda: self.unacknowledged == 0, "every PUBACK")


def _python_keys(record):
    return {key.replace("-", "_"): value for key, value in record.items()}


def _record(members):
    return SimpleNamespace(**_python_keys(members))
