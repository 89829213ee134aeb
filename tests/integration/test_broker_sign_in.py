"""The local broker's ways of signing in, beside the password, and of ending a session."""

import base64
import json
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from support.broker_clients import failure

LOGIN = {"email": "alice@example.org", "password": "right"}
CHALLENGES = "/v1/account/mfa/challenges"
INVALID = (401, "user_invalid_token")


def session_of(answer):
    assert answer.status == 201, answer.body
    return json.loads(answer.headers["X-Fallback-Cookies"])["a_session_shop"]


@pytest.fixture
def redeem(rest):
    return lambda user, secret: rest(
        "POST", "/v1/account/sessions/token", {"userId": user, "secret": secret}
    )


@pytest.fixture
def browse(rest):
    def browsed(success="http://localhost:5000/in?state=a%20b"):
        query = {"project": "shop", "success": success, "failure": "http://localhost:5000/out"}
        return rest("GET", f"/v1/account/tokens/oauth2/github?{urlencode(query)}", Project=None)

    return browsed


@pytest.mark.parametrize(("email", "known"), [("alice@example.org", True), ("new@a.org", False)])
def test_an_email_code_signs_in_once_and_signs_up_a_stranger(broker, rest, redeem, email, known):
    broker.add_user("alice", **LOGIN)
    token = rest("POST", "/v1/account/tokens/email", {"userId": "unique()", "email": email}).body
    user, code = token["userId"], broker.take_code()
    assert (user == "alice", token["secret"], code.isdigit(), len(code)) == (known, "", True, 6)
    assert failure(redeem(user, "wrong")) == INVALID
    assert rest("GET", "/v1/account", Session=session_of(redeem(user, code))).body["email"] == email
    assert failure(redeem(user, code)) == INVALID


def test_a_custom_token_is_one_users_and_runs_out(broker, rest, redeem):
    assert rest("POST", "/v1/users/alice/tokens").status == 401
    secret = rest("POST", "/v1/users/alice/tokens", Key=broker.api_key).body["secret"]
    late = broker.token("alice")
    assert failure(redeem("demo", secret)) == INVALID
    assert redeem("alice", secret).body["userId"] == "alice"
    broker.advance_clock(900)
    assert failure(redeem("alice", late)) == INVALID


def test_oauth_redirects_to_success_with_a_token(broker, browse, redeem):
    first, second = (urlsplit(browse().headers["Location"]) for _ in range(2))
    query = parse_qs(first.query)
    assert (first.netloc, first.path, query["state"]) == ("localhost:5000", "/in", ["a b"])
    assert redeem(query["userId"][0], query["secret"][0]).body["userId"] == "demo"
    broker.advance_clock(60)
    assert failure(redeem("demo", parse_qs(second.query)["secret"][0])) == INVALID


def test_oauth_redirects_to_failure_and_only_to_localhost(broker, browse):
    assert (browse("http://localhost.example.org/").status, browse("in").status) == (400, 400)
    broker.set_oauth_user(None)
    location = urlsplit(browse().headers["Location"])
    assert location.path == "/out"
    assert "access_denied" in json.loads(parse_qs(location.query)["error"][0])["message"]


def test_a_second_factor_makes_the_same_session_work(broker, rest, dial):
    broker.add_user("alice", **LOGIN, factors=["email", "recoveryCode"], otp="424242")
    session = session_of(rest("POST", "/v1/account/sessions/email", LOGIN))
    factors = rest("GET", "/v1/account/mfa/factors", Session=session).body
    assert factors == {"totp": False, "phone": False, "email": True, "recoveryCode": True}
    assert rest("POST", CHALLENGES, {"factor": "totp"}, Session=session).status == 400
    challenge = rest("POST", CHALLENGES, {"factor": "email"}, Session=session).body["$id"]

    def answer(otp):
        return rest("PUT", CHALLENGES, {"challengeId": challenge, "otp": otp}, Session=session)

    assert failure(answer("123456")) == INVALID
    assert dial().connect(session).code == 0x87
    assert answer(broker.take_code()).status == 200
    assert dial().connect(session).code == 0


@pytest.mark.parametrize(("factor", "status"), [("recoveryCode", 200), ("recoverycode", 401)])
def test_a_recovery_code_counts_under_one_spelling(broker, rest, factor, status):
    broker.add_user("alice", **LOGIN, factors=["recoveryCode"])
    session = session_of(rest("POST", "/v1/account/sessions/email", LOGIN))
    challenge = rest("POST", CHALLENGES, {"factor": factor}, Session=session).body["$id"]
    answer = {"challengeId": challenge, "otp": "123456"}
    assert rest("PUT", CHALLENGES, answer, Session=session).status == status


def test_a_jwt_ends_its_session_by_id_which_disconnects_at_once(broker, rest, connect):
    session = broker.session("alice")
    jwt = broker.jwt("alice", session=session)
    claims = json.loads(base64.urlsafe_b64decode(jwt.split(".")[1] + "=="))
    path = f"/v1/account/sessions/{claims['sessionId']}"
    clients = [connect(credential=session, client_id="a"), connect(credential=jwt, client_id="b")]
    other = connect()
    missing = (404, "user_session_not_found")
    assert failure(rest("DELETE", "/v1/account/sessions/current", JWT=jwt)) == missing
    assert failure(rest("DELETE", path, JWT=broker.jwt("bob"))) == missing
    expired = broker.jwt("alice", session=session, seconds=-1)
    assert failure(rest("DELETE", path, JWT=expired)) == (401, "user_jwt_invalid")

    assert rest("DELETE", path, JWT=jwt).status == 204
    assert [[last.code for last in client.read_to_end()] for client in clients] == [[0x87]] * 2
    assert other.sync() == []


def test_the_11th_login_ends_the_oldest(broker, rest):
    broker.add_user("alice", **LOGIN)
    sessions = [session_of(rest("POST", "/v1/account/sessions/email", LOGIN)) for _ in range(11)]
    assert [rest("GET", "/v1/account", Session=s).status for s in sessions] == [401] + [200] * 10
