"""The local broker's REST faults on demand, and its journal of calls."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.broker_clients import failure

TARGETS = "/v1/account/targets/push"
BODY = {"targetId": "desk", "identifier": "desk", "providerId": "appwrite"}


@pytest.fixture
def add_target(broker, rest):
    return lambda: rest("POST", TARGETS, BODY, JWT=broker.jwt("alice"))


def test_a_status_hits_only_the_chosen_calls(broker, rest, add_target):
    broker.fail_rest(502, path="/targets", method="POST", count=1)
    broker.fail_rest(429, path="/targets", reset=30, count=1)
    assert rest("GET", "/v1/health/version").status == 200
    assert failure(add_target()) == (502, "general_server_error")
    before = int(time.time())
    limited = add_target()
    assert failure(limited) == (429, "general_rate_limit_exceeded")
    assert before + 30 <= int(limited.headers["X-RateLimit-Reset"]) <= time.time() + 30
    assert add_target().status == 201

    calls = broker.calls("POST", "/targets")
    assert [call.status for call in calls] == [502, 429, 201]
    assert (calls[0].body, calls[0].project, calls[0].session) == (BODY, "shop", None)


def test_an_outage_spares_mqtt(broker, connect, add_target):
    with broker.fail_rest("drop"):
        with pytest.raises(ConnectionError):
            add_target()
        connect("users/alice")
    assert add_target().status == 201


def test_a_call_can_take_effect_and_lose_its_answer(broker, add_target):
    with broker.fail_rest(500, after=True):
        assert failure(add_target())[0] == 500
    assert add_target().status == 409


@pytest.mark.parametrize("after", [False, True])
def test_a_call_hangs_until_restored(broker, add_target, after):
    with ThreadPoolExecutor() as pool, broker.fail_rest("hang", after=after):
        answer = pool.submit(add_target)
        assert broker.wait_calls()[0].status is None
        assert len(broker.targets()) == after
    assert answer.result().status == 201


@pytest.mark.parametrize("restore", [False, True])
def test_stopping_cuts_a_call_that_hangs(broker, add_target, restore):
    broker.fail_rest("hang")
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(add_target)
        broker.wait_calls()
        broker.stop()
    assert isinstance(answer.exception(), ConnectionError)
    if restore:
        broker.restore_rest()
    assert broker.targets() == []


def test_a_reply_can_be_oversized_or_a_redirect(broker, add_target):
    broker.fail_rest("oversize", count=1)
    broker.fail_rest("redirect")
    assert int(add_target().headers["Content-Length"]) == 32 * 1024 * 1024
    moved = add_target()
    assert (moved.status, moved.headers["Location"].endswith("/elsewhere")) == (307, True)
