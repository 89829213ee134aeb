"""The npm package keeps each user's messages to that user, and loses none to a failing callback."""

# ruff: noqa: F811

import pytest

from support.node_package import NodeApp, node, start_node  # noqa: F401
from support.notifications import NotificationServer, set_actions
from support.scripted import rejects
from support.waiting import until

ALICE, BOB = "users/alice", "users/bob"
LISTEN = """
    push.onMessage(record('any'));
    push.onNotificationOpened(record('any'));
    push.onAction(record('any'));
    push.onDrained(record('drained'));
"""
# Notes the delays of the presses' retries, and shortens them.
HURRY = """
    const real = setTimeout;
    delays = [];
    setTimeout = (callback, delay) =>
      real(callback, callback.name === 'retry' ? (delays.push(delay), 1) : delay);
"""


def pending(app):
    return app.status()["pending"]


@pytest.fixture
def left_by_alice(desktop, join, broker):
    """The app, with a message of alice's, a click, another message and a typed reply."""
    notifications = NotificationServer(desktop, ("actions", "body", "inline-reply"))
    desktop.connect().own("org.example.Shop")
    app = join(opened=True)
    set_actions(app, "", {"id": "answer", "label": "Reply", "reply": True})
    for title in "one", "two":
        broker.push(ALICE, title=title)
    first, second = notifications.wait_for(2)
    notifications.click(first)
    notifications.reply(second, "secret")
    until(lambda: pending(app) == 4)
    return app


def test_the_next_user_gets_nothing_of_the_former_by_listening_first(
    start_node, left_by_alice, broker
):
    node = start_node("bob")
    assert node.run(f"{LISTEN}; return push.getInitialNotification()") is None
    node.wait_for("drained")
    assert left_by_alice.status()["user-id"] == "bob"

    node.run("await push.setSubscriptions([own])", own=BOB)
    broker.publish(BOB, "for bob")
    assert node.texts("any") == ["for bob"]

    node.run("client.setSession(alice); await push.signIn()", alice=broker.session("alice"))
    assert [entry["topic"] for entry in node.wait_for("any", 5)] == [BOB, *[ALICE] * 4]


@pytest.mark.parametrize("form", ["session", "cookie", "fallback", "jwt"])
def test_the_same_user_reads_without_signing_in(start_node, left_by_alice, broker, form):
    session = broker.session("alice")
    credential = {
        "session": {"session": f" {session}\n"},
        "cookie": {"session": f"a=b; a_session_shop={session.replace('=', '%3D')}; Path=/"},
        "fallback": {"session": f'{{\n  "a_session_shop": "{session}"\n}}'},
        "jwt": {"jwt": broker.jwt("alice")},
    }[form]
    before = left_by_alice.status()["session-id"]
    node = start_node(None, **credential)
    node.run(LISTEN)
    node.wait_for("drained")
    assert (len(node.seen("any")), pending(left_by_alice)) == (4, 0)
    assert left_by_alice.status()["session-id"] == before


def test_a_client_without_a_credential_reads_nothing_until_it_has_subscribed(
    start_node, left_by_alice, broker
):
    node = start_node(None)
    assert node.run(f"{LISTEN}; return push.getInitialNotification()") is None
    node.wait_for("drained")
    assert (node.seen("any"), pending(left_by_alice)) == ([], 4)

    node.run("client.setSession(own); await push.signIn()", own=broker.session("alice"))
    node.wait_for("any", 4)


def test_a_credential_that_names_nobody_is_reported_and_reads_nothing(start_node, left_by_alice):
    node = start_node(None, session="nonsense")
    node.run(LISTEN)
    node.wait_for("drained")
    assert [error["code"] for error in node.seen("error")] == ["InvalidArgument"]
    assert (node.seen("any"), pending(left_by_alice)) == ([], 4)


@pytest.mark.parametrize(
    "change", ["push.signIn({ session: bob })", "client.setSession(bob)", "push.signOut()"]
)
def test_what_was_read_is_not_handed_out_once_the_user_changes(node, left_by_alice, broker, change):
    node.run(
        f"push.onMessage(() => void {change}); {LISTEN}; push.onStatus(record('status'))",
        bob=broker.session("bob"),
    )
    until(lambda: any(status["userId"] != "alice" for status in node.seen("status")))
    node.wait_for("drained")
    assert node.seen("any") == []


def test_a_user_whom_another_process_signs_in_is_neither_read_nor_thrown_out(node, broker, app):
    broker.add_topics(["news"])
    node.run(f"await push.subscribe('news', () => {{}}); {LISTEN}; push.onStatus(record('status'))")
    node.wait_for("drained")
    app.sign_in(**broker.account("bob"))
    app.subscribe()
    broker.publish(BOB, "for bob")
    until(lambda: pending(app) == 1 and node.seen("status")[-1]["userId"] == "bob")
    node.run("await push.getInitialNotification(); await push.flush()")
    assert (node.seen("any"), pending(app), list(app.subscriptions())) == ([], 1, [BOB])

    app.sign_in(**broker.account("alice"))
    until(lambda: "news" in broker.filters)
    broker.publish("news", "for alice")
    assert node.texts("any") == ["for alice"]


def test_live_subscriptions_are_made_again_for_the_next_user(node, join, broker):
    app = join("Shop", *broker.add_topics(["stored"]))
    broker.add_topics(["news"])
    broker.add_topics(["private"], users=["alice"])
    node.run("""
        await push.subscribe(() => {}, { title: 'Shop' });
        await push.subscribe('news', record('news'), { muted: true, background: true });
        await push.subscribe('private', () => {});
    """)
    node.run("client.setSession(bob); await push.signIn()", bob=broker.session("bob"))

    (error,) = node.wait_for("error")
    assert (error["code"], "private" in error["message"]) == ("TopicDenied", True)
    until(lambda: set(broker.filters) == {BOB, "news"})
    topics = app.subscriptions()
    assert set(topics) == {BOB, "news", "private"}
    assert (topics[BOB]["title"], topics["news"]["notify"]) == ("Shop", True)
    broker.publish("news", "for bob")
    assert node.texts("news") == ["for bob"]


@pytest.mark.parametrize(
    "credential",
    [
        "session: ''",
        "session: ' '",
        "session: undefined",
        "jwt: null",
        "jwt: '', session: 'x'",
        "username: '', password: 'x'",
        "password: 'x'",
    ],
)
def test_an_empty_credential_is_an_error(desktop, join, credential):
    join()
    node, key = NodeApp(desktop), credential.partition(":")[0]
    with rejects("InvalidArgument", f'"{key}"'):
        node.run(f"new Push(undefined, {{ app: 'org.example.Shop', {credential} }})")
    with rejects("InvalidArgument", f'"{key}"'):
        node.run(
            f"await new Push(undefined, {{ app: 'org.example.Shop' }}).signIn({{ {credential} }})"
        )


def test_the_session_is_preferred_to_a_jwt_of_the_same_user(node, broker):
    node.run("client.setJWT(jwt); await push.subscribe(() => {})", jwt=broker.jwt("alice"))
    assert [c.credential for c in broker.connections] == [node.eval("client.config.session")]


def test_only_the_own_topic_notifies_by_default_in_set_subscriptions(node, broker, app):
    def notifying(options):
        node.run(f"await push.setSubscriptions([own, 'news'], {options})", own=ALICE)
        return {topic: values["notify"] for topic, values in app.subscriptions().items()}

    broker.add_topics(["news"])
    with rejects("TopicDenied"):
        node.run("await push.setSubscriptions([own, 'news', 'secret'])", own=ALICE)
    assert app.subscriptions() == {}
    assert notifying("{}") == {ALICE: True, "news": False}
    assert notifying("{ background: false }") == {ALICE: False, "news": False}
    assert notifying("{}") == {ALICE: True, "news": False}
    assert notifying("{ background: true }") == {ALICE: True, "news": True}


def test_muting_a_topic_is_said_once_and_left_to_the_user(node, app):
    node.run("own = await push.subscribe(() => {}, { muted: true })")
    assert node.eval("(await push.getStatus()).subscriptions[topic].muted", topic=ALICE)
    app.subscribe(muted=False, notify=True)
    node.run("own.update({ title: 'Shop' })")
    until(lambda: app.subscriptions()[ALICE].get("title"))
    assert not app.subscriptions()[ALICE]["muted"]


@pytest.mark.parametrize("fail", ["throw new Error('offline')", "return Promise.reject('offline')"])
def test_failing_callbacks_keep_all_but_the_click(start_node, left_by_alice, fail):
    first = start_node()
    first.run(f"""{HURRY}
        const fail = (name) => (value) => {{ record(name)(value); {fail} }};
        push.onMessage(fail('message'));
        push.onNotificationOpened(fail('click'));
        push.onAction(fail('press'));
    """)
    first.wait_for("error", 9)
    assert first.eval("delays") == [1000, 2000, 4000, 8000, 16000]
    first.run("push.close()")
    first.finish()
    assert [len(first.seen(kind)) for kind in ("message", "click", "press")] == [2, 1, 6]

    second = start_node()
    second.run(LISTEN)
    second.wait_for("drained")
    assert [entry.get("reply") for entry in second.seen("any")] == [None, None, "secret"]
    assert pending(left_by_alice) == 0


def test_a_press_that_works_at_last_is_acknowledged(node, left_by_alice):
    node.run(f"""{HURRY}
        push.onAction(() => {{ if (delays.length < 2) throw new Error('offline'); }});
    """)
    until(lambda: pending(left_by_alice) == 3)
    assert node.eval("delays") == [1000, 2000]


def test_a_press_goes_to_one_process_that_can_handle_it(start_node, left_by_alice):
    deaf, busy, spare = start_node(), start_node(), start_node()
    deaf.run("push.onNotificationOpened(() => {}); push.onDrained(record('drained'))")
    deaf.wait_for("drained")
    busy.run("push.onAction((press) => new Promise(() => record('press')(press)))")
    busy.wait_for("press")
    spare.run("push.onAction(record('press')); push.onDrained(record('drained'))")
    spare.wait_for("drained")

    busy.run("push.onMessage(record('message'))")
    busy.wait_for("message", 2)
    until(lambda: pending(left_by_alice) == 1)
    assert spare.seen("press") == []
    busy.process.kill()
    assert [press["reply"] for press in spare.wait_for("press")] == ["secret"]


def test_drained_waits_for_subscribe_and_for_the_callbacks(node, left_by_alice):
    node.run("""
        const gate = new Promise((resolve) => (release = resolve));
        push.onNotificationOpened(() => {});
        push.onAction(() => {});
        push.onDrained(() => process.exit(0));
        await push.subscribe((message) => (record('own')(message), gate));
    """)
    node.wait_for("own", 2)
    node.run("await push.getStatus()")
    node.begin("release()")
    assert (node.process.wait(), pending(left_by_alice)) == (0, 0)
