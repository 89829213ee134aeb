"""The local broker's REST calls."""

import base64
import json
import time
from urllib.parse import unquote, urlsplit

import pytest

from support.broker_clients import PUSH, failure, push

LOGIN = "/v1/account/sessions/email"
CURRENT = "/v1/account/sessions/current"


@pytest.fixture
def log_in(broker, rest):
    def logged_in(**options):
        broker.add_user("alice", "alice@example.org", "pass word", **options)
        answer = rest("POST", LOGIN, {"email": "Alice@example.org", "password": "pass word"})
        assert (answer.status, answer.body["userId"], answer.body["secret"]) == (201, "alice", "")
        name, _, value = answer.headers["Set-Cookie"].partition(";")[0].partition("=")
        assert name == "a_session_shop"
        assert not set(value) & set("=+/")
        return unquote(value)

    return logged_in


@pytest.fixture
def send(broker, rest):
    return lambda **members: push(broker, rest, **{"users": ["alice"]} | members)


def test_a_session_and_its_jwts_last_from_login_to_logout(rest, dial, log_in):
    session = log_in()
    assert json.loads(base64.b64decode(session))["id"] == "alice"
    jwt = rest("POST", "/v1/account/jwts", Session=session).body["jwt"]
    assert rest("GET", "/v1/account", Session=session).body["email"] == "alice@example.org"
    assert rest("GET", "/v1/account", JWT=jwt).body["$id"] == "alice"
    assert [dial().connect(credential).code for credential in (session, jwt)] == [0, 0]

    assert rest("DELETE", CURRENT, Session=session).status == 204
    assert rest("GET", "/v1/account", Session=session).status == 401
    assert failure(rest("GET", "/v1/account", JWT=jwt)) == (401, "general_unauthorized_scope")
    assert [dial().connect(credential).code for credential in (session, jwt)] == [0x87, 0x87]


def test_a_session_that_awaits_a_second_factor_can_only_be_ended(rest, dial, log_in):
    session = log_in(second_factor=True)
    for call in (("GET", "/v1/account"), ("POST", "/v1/account/jwts")):
        assert failure(rest(*call, Session=session)) == (401, "user_more_factors_required")
    assert dial().connect(session).code == 0x87
    assert rest("DELETE", CURRENT, Session=session).status == 204


def test_a_refused_login_says_why(broker, rest):
    good = {"email": "alice@example.org", "password": "right"}
    broker.add_user("alice", **good)
    for change in ({"password": "wrong"}, {"email": "bob@example.org"}):
        assert failure(rest("POST", LOGIN, good | change)) == (401, "user_invalid_credentials")
    assert failure(rest("POST", LOGIN, good, Project="typo")) == (404, "project_not_found")
    assert failure(rest("POST", LOGIN.removeprefix("/v1"), good))[0] == 404
    broker.block_user("alice")
    assert failure(rest("POST", LOGIN, good)) == (403, "user_blocked")


def test_the_envelope_is_written_as_php_would(broker, connect, send):
    client = connect("users/alice", *broker.add_topics(["news"]))
    answer = send(messageId="m1", topics=["news", "news"], title="é/🎉\n", badge=3, tag=None)
    assert (answer.status, answer.body["$id"]) == (201, "m1")

    expected = (
        rb'{"messageId":"m1","notification":{"title":"\u00e9\/\ud83c\udf89\n","badge":3},'
        rb'"priority":"high"}'
    )
    arrived = [(message.topic, message.payload) for message in client.sync()]
    assert arrived == [("users/alice", expected), ("news", expected)]


def test_data_is_passed_on_as_written(broker, rest, connect):
    client = connect("users/alice")
    data = rb'{"id": 12345678901234567890, "price": 1.10, "big": 1e999, "nul": "a\u0000b"}'
    body = b'{"messageId": "m", "data": %s, "users": ["alice"]}' % data
    assert rest("POST", PUSH, body, Key=broker.api_key).status == 201
    assert client.read().payload == b'{"messageId":"m","data":%s,"priority":"high"}' % data


def test_the_longest_body_is_carried(connect, send):
    client = connect("users/alice")
    assert send(body="🎉" * 64230, priority="normal").status == 201
    envelope = json.loads(client.read().payload)
    assert (envelope["notification"], envelope["priority"]) == ({"body": "🎉" * 64230}, "normal")


def test_an_image_is_served_to_whoever_has_its_url(broker, rest, connect, send):
    client = connect("users/alice")
    send(image="pictures:cat")
    url = urlsplit(json.loads(client.read().payload)["notification"]["image"])
    assert url.port == broker.port
    assert rest("GET", f"{url.path}?{url.query}").status == 404

    (broker.folder / "storage/pictures").mkdir(parents=True)
    (broker.folder / "storage/pictures/cat").write_bytes(b"\x89PNG")
    assert rest("GET", f"{url.path}?{url.query}").body == b"\x89PNG"
    assert rest("GET", url.path).status == 401
    assert rest("GET", f"{url.path.replace('cat', 'dog')}?{url.query}").status == 401


@pytest.mark.parametrize(
    ("members", "named"),
    [
        ({"users": []}, "no recipients"),
        ({"users": "alice"}, "`users`"),
        ({"topics": ["users/bob"]}, "`topics`"),
        ({"messageId": None}, "`messageId`"),
        ({"messageId": "-"}, "`messageId`"),
        ({"title": "x" * 257}, "`title`"),
        ({"body": "x" * 64231}, "`body`"),
        ({"badge": "3"}, "`badge`"),
        ({"data": "text"}, "`data`"),
        ({"priority": "urgent"}, "`priority`"),
        ({"image": "..:api-key"}, "`image`"),
        ({"draft": True}, "`draft`"),
    ],
)
def test_a_bad_push_names_its_cause_and_sends_nothing(connect, send, members, named):
    client = connect("users/alice")
    answer = send(**members)
    assert answer.status == 400
    assert named in answer.body["message"]
    assert client.sync() == []


def test_sending_needs_the_api_key_and_json_of_a_bounded_size(broker, rest):
    body = {"messageId": "unique()", "users": ["alice"]}
    assert rest("POST", PUSH, body).status == 401
    assert rest("POST", PUSH, body, Key=broker.server_key).status == 401
    for data in (b"[]", b"{", b"\xff", b"[" * 200_000):
        assert rest("POST", PUSH, data, Key=broker.api_key).status == 400
    assert rest("POST", PUSH, b" " * 5_000_000, Key=broker.api_key).status == 413


def test_only_pages_on_this_machine_may_read_answers(rest):
    def allowed(origin):
        answer = rest("OPTIONS", LOGIN, headers={"Origin": origin})
        return answer.headers["Access-Control-Allow-Origin"]

    for origin in ("http://localhost:5173", "null", "file://", "app://chat"):
        assert allowed(origin) == origin
    for origin in ("http://localhost.example.org", "HTTPS://example.org", "nonsense"):
        assert allowed(origin) is None


def test_ids_begin_with_the_time(send):
    before = int(time.time())
    ids = [send().body["$id"] for _ in range(3)]
    assert ids == sorted(ids)
    assert all(len(id_) == 20 and before <= int(id_[:8], 16) <= time.time() for id_ in ids)


def test_an_image_needs_the_scope_for_files(broker, rest):
    body = {"messageId": "unique()", "users": ["alice"], "image": "photos:cat"}
    refused = rest("POST", PUSH, body, Key=broker.key("messages.write"))
    assert failure(refused) == (401, "general_unauthorized_scope")
    assert rest("POST", PUSH, body, Key=broker.key("messages.write", "files.read")).status == 201


def test_a_browser_may_keep_its_session_in_fallback_cookies(broker, rest):
    login = {"email": "alice@example.org", "password": "right"}
    broker.add_user("alice", **login)
    cookies = {"X-Fallback-Cookies": rest("POST", LOGIN, login).headers["X-Fallback-Cookies"]}
    assert rest("GET", "/v1/account", headers=cookies).body["$id"] == "alice"


def test_the_control_api_is_not_on_the_port(broker, rest):
    assert rest("POST", "/jwt", {"user": "alice"}, Key=broker.api_key).status == 404


@pytest.mark.parametrize("path", ["/v1/health/version", "/v1/nothing"])
def test_a_client_is_told_not_to_reuse_its_connection(rest, path):
    assert rest("GET", path).headers["Connection"] == "close"


def test_an_upgrade_does_not_also_say_close(rest):
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Protocol": "mqtt"}
    assert rest("GET", "/v1", headers=headers).headers.get_all("Connection") == ["Upgrade"]
