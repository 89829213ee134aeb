"""Each case runs against the Push class of Appwrite's Web SDK, and against the npm package's."""

import pytest

from support.node_package import NodeApp
from support.scripted import ScriptError
from support.waiting import until

OWN = "users/alice"


@pytest.fixture(params=["appwrite", "push-relay"])
def node(request, desktop, broker):
    if request.param == "push-relay":
        request.getfixturevalue("daemon")
    return NodeApp(desktop, request.param).make_push(broker)


def test_the_own_topic_delivers_text_and_bytes(node, broker):
    node.run("await push.subscribe(record('own'))")
    assert broker.filters == {OWN: 1}

    payloads = ["Grüße 🎉".encode(), b"\xff\x00a", "\ufeffmarked".encode(), b""]
    broker.publish(OWN, *payloads)

    texts = ["Grüße 🎉", "\ufffd\0a", "marked", ""]
    fields = [[m["topic"], m["data"], m["payload"], m["qos"]] for m in node.wait_for("own", 4)]
    assert fields == [[OWN, t, p.hex(), 1] for t, p in zip(texts, payloads, strict=True)]
    assert node.eval("push.client === client")
    assert node.eval("await push.getInitialNotification()") is None


def test_topics_are_strings_builders_or_lists_of_both(node, broker):
    broker.add_topics(["news", "sport", "tv"])
    node.run("""
        await push.subscribe(['news', Topic.path(['sport'])], record('list'));
        await push.subscribe(Topic.path(['users']).path(['alice']), record('built'));
        await push.subscribe('tv', record('string'));
        (await push.subscribe([], record('none'))).unsubscribe();
    """)
    for topic in "news", "sport", OWN, "tv":
        broker.publish(topic, topic)

    assert node.texts("string") == ["tv"]
    assert node.texts("list", 2) == ["news", "sport"]
    assert node.texts("built") == [OWN]
    assert node.seen("none") == []


def test_callbacks_share_a_topic_until_the_last_unsubscribes(node, broker):
    broker.add_topics(["news"])
    node.run("""
        await push.subscribe('news', () => {});
        first = await push.subscribe(record('first'), { retry: true });
        second = await push.subscribe(record('second'), { retry: false });
    """)
    broker.publish(OWN, "both")
    assert node.texts("second") == node.texts("first") == ["both"]
    assert broker.filters[OWN] == 1

    node.run("first.unsubscribe(); first.unsubscribe()")
    broker.publish(OWN, "one")
    assert node.texts("second", 2) == ["both", "one"]
    assert node.texts("first") == ["both"]

    node.run("second.unsubscribe()")
    until(lambda: broker.filters == {"news": 1})


def test_retry_chooses_the_qos_and_update_changes_it(node, broker):
    node.run("subscription = await push.subscribe(record('own'), { retry: false })")
    assert broker.filters == {OWN: 0}
    broker.publish(OWN, "once")
    assert node.wait_for("own")[0]["qos"] == 0

    assert node.eval("subscription.update({ retry: true })") is None
    until(lambda: broker.filters == {OWN: 1})


def test_another_users_jwt_is_preferred_to_the_session(node, broker):
    node.run("client.setJWT(jwt); await push.subscribe(() => {})", jwt=broker.jwt("bob"))
    assert broker.filters == {"users/bob": 1}


def test_the_fallback_cookie_and_the_client_id_are_used(node, broker):
    node.make_push(broker, user=None)
    node.run(
        """
        const cookies = JSON.stringify({ a_session_other: 'x', a_session_shop: session });
        window = { localStorage: { getItem: (key) => ({ cookieFallback: cookies })[key] } };
        client.setPushClientId('till-7');
        await push.subscribe(() => {});
        """,
        session=broker.session("carol"),
    )
    assert [(c.user, c.client_id) for c in broker.connections] == [("carol", "till-7")]


def test_the_next_subscribe_takes_up_a_new_credential(node, broker):
    broker.add_topics(["news"])
    node.run("await push.subscribe(record('own'))")
    jwt = broker.jwt("alice")
    node.run("client.setSession('').setJWT(jwt); await push.subscribe('news', () => {})", jwt=jwt)

    until(lambda: [c.credential for c in broker.connections] == [jwt] and OWN in broker.filters)
    broker.publish(OWN, "still")
    assert node.texts("own") == ["still"]


@pytest.mark.parametrize("call", ["subscribe(() => {})", "subscribe('news', () => {})"])
def test_without_a_credential_subscribe_rejects_and_reports_once(node, broker, call):
    node.make_push(broker, user=None)
    with pytest.raises(ScriptError, match=r"JWT") as caught:
        node.run(f"await push.{call}")
    assert [error["message"] for error in node.seen("error")] == [caught.value.message]


def test_a_refused_credential_gives_the_brokers_words(node, broker):
    node.run("client.setSession('').setJWT(jwt)", jwt=broker.wrong_jwt("alice"))
    with pytest.raises(ScriptError, match="not authorized to perform"):
        node.run("await push.subscribe(() => {})")
    assert len(node.seen("error")) == 1

    node.run("client.setJWT(jwt); await push.subscribe(() => {})", jwt=broker.jwt("alice"))
    assert broker.filters == {OWN: 1}


def test_a_denied_topic_fails_the_whole_call_and_no_other(node, broker):
    broker.add_topics(["news"])
    node.run("await push.subscribe(record('own'))")
    with pytest.raises(ScriptError):
        node.run("await push.subscribe([own, 'news', 'secret'], record('denied'))", own=OWN)

    until(lambda: broker.filters == {OWN: 1})
    broker.publish(OWN, "1", "2")
    assert node.texts("own", 2) == ["1", "2"]
    assert node.seen("denied") == []


def test_a_failing_callback_is_reported_and_delivery_goes_on(node, broker):
    node.run("""
        await push.subscribe(({ data }) => {
          if (data === 'throw') throw new Error('thrown');
          return data === 'reject' ? Promise.reject('rejected') : record('fine')(data);
        });
    """)
    broker.publish(OWN, "throw", "reject", "good")
    assert node.wait_for("fine") == ["good"]
    assert [error["message"] for error in node.wait_for("error", 2)] == ["thrown", "rejected"]


def test_a_slow_callback_delays_the_next_callback_but_not_the_next_message(node, broker):
    node.run("""
        const gate = new Promise((resolve) => (release = resolve));
        await push.subscribe(({ data }) => (data === 'slow' ? gate : undefined));
        await push.subscribe(record('second'));
    """)
    broker.publish(OWN, "slow", "quick")
    assert node.texts("second") == ["quick"]
    node.run("release()")
    assert node.texts("second", 2) == ["quick", "slow"]


def test_open_and_close_follow_the_connection(node, broker):
    assert node.eval("push.onOpen(record('open')).onClose(record('close')) === push")
    node.run("await push.subscribe(record('own'))")
    assert node.history == [("open", None)]

    broker.drop()
    node.wait_for("open", 2)
    until(lambda: OWN in broker.filters)
    broker.publish(OWN, "again")
    assert node.texts("own") == ["again"]

    node.run("push.close()")
    node.wait_for("close", 2)
    assert [name for name, _ in node.history if name in ("open", "close")] == ["open", "close"] * 2


def test_a_blocked_user_is_reported(node, broker):
    node.run("await push.subscribe(() => {})")
    broker.block_user("alice")
    until(lambda: any("not authorized" in error["message"] for error in node.seen("error")))


def test_close_drops_the_callbacks_and_subscribe_works_again(node, broker):
    node.run("""
        await push.subscribe(record('old'));
        push.close();
        push.close();
        await push.subscribe(record('new'));
    """)
    broker.publish(OWN, "hello")
    assert node.texts("new") == ["hello"]
    assert node.seen("old") == []


def test_close_rejects_a_subscribe_that_is_connecting(node):
    with pytest.raises(ScriptError, match="closed"):
        node.run("const done = push.subscribe(() => {}); push.close(); await done")
    node.finish()


@pytest.mark.parametrize("end", ["push.close()", "subscription.unsubscribe()"])
def test_the_process_can_exit_afterwards(node, end):
    node.run("push.onNotificationOpened(() => {})()")
    node.run(f"subscription = await push.subscribe(() => {{}}); {end}")
    node.finish()
