"""The npm package's calls beyond the SDK's: targets, buttons, matches and the status."""

# ruff: noqa: F811
import time
from datetime import datetime

from support.node_package import node, start_node  # noqa: F401
from support.notifications import NotificationServer
from support.scripted import rejects
from support.waiting import until

OWN = "users/alice"


def seconds(date):
    return datetime.fromisoformat(date).timestamp()


def test_a_provider_gives_a_target_and_join_outlasts_a_plain_subscribe(start_node, broker):
    broker.add_joinable_topics(["news"])
    node = start_node(provider=broker.details["provider"])
    node.run("await push.subscribe('news', () => {}, { join: true }); push.close()")
    node.run("await push.subscribe('news', record('news'))")
    broker.publish("news", "joined")

    assert node.texts("news") == ["joined"]
    (target,) = broker.targets("alice")
    status = node.eval("await push.getStatus()")
    assert (status["target"], list(target.topics)) == (target.id, ["news"])
    assert status["subscriptions"]["news"]["join"]


def test_set_subscriptions_replaces_all_and_on_message_hears_them(node, broker, app):
    broker.add_topics(["a", "b", "c"])
    node.run("old = await push.subscribe(['a', 'b'], record('old'))")
    with rejects("TopicDenied"):
        node.run("await push.setSubscriptions(['c', 'secret'])")
    assert node.eval("old.topics") == list(app.subscriptions()) == ["a", "b"]

    node.run("push.onMessage(record('any'))")
    assert node.eval("await push.setSubscriptions([Topic.path(['b']), 'c'])") == ["b", "c"]
    assert node.eval("old.topics") == ["b"]
    for topic in "abc":
        broker.publish(topic, topic)
    assert (node.texts("any", 2), node.texts("old")) == (["b", "c"], ["b"])

    node.run("await push.setSubscriptions([])")
    assert app.subscriptions() == {}


def test_the_fallback_cookie_may_be_handed_over_as_it_is(start_node, broker):
    node = start_node(None, session=f'{{"a_session_shop":"{broker.session("bob")}"}}')
    assert node.eval("(await push.signIn()).userId") == "bob"


def test_presses_and_replies_wait_for_a_listener(desktop, node, broker, app):
    notifications = NotificationServer(desktop, ("actions", "body", "inline-reply"))
    node.run("""
        await push.setActions('chat', [
          { id: 'read', label: 'Mark as read' },
          { id: 'answer', label: 'Reply', reply: true, placeholder: 'Message' },
        ]);
        await push.subscribe(record('own'));
    """)
    sent = [broker.push(OWN, {"data": {"room": room}}, title=room, action="chat") for room in "ab"]
    first, second = notifications.wait_for(2)
    notifications.press(first, "Mark as read")
    until(lambda: [m for m in app.inbox() if "action" in m.extra])

    node.run("push.onAction(record('press'))")
    notifications.reply(second, "On my way")
    presses = node.wait_for("press", 2)
    assert [(p["action"], p.get("reply"), p["data"], p["message"]["data"]) for p in presses] == [
        ("read", None, {"room": "a"}, sent[0]),
        ("answer", "On my way", {"room": "b"}, sent[1]),
    ]
    assert node.texts("own") == sent
    until(lambda: app.status()["pending"] == 0)


def test_badge_and_muting_show_in_the_status(node):
    node.run("push.onStatus(record('status')); await push.setBadge(7); await push.muteFor(3599.5)")
    status = until(lambda: (seen := node.seen("status")) and seen[-1]["muted"] and seen[-1])
    assert status["badge"] == 7
    assert abs(seconds(status["mutedUntil"]) - time.time() - 3600) < 300
