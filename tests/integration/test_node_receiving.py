"""What the npm package does with the inbox: backlog, acknowledgement, restarts and accounts."""

# ruff: noqa: F811

import time

import pytest

from support.node_package import NodeApp, node, start_node  # noqa: F401
from support.scripted import rejects
from support.waiting import until

OWN = "users/alice"


def pending(app):
    return app.status()["pending"]


def test_close_keeps_background_delivery_and_the_next_run_gets_it_first(start_node, broker, app):
    first = start_node()
    first.run("await push.subscribe(record('own')); push.close()")
    first.finish()
    before = time.time()
    broker.publish(OWN, "1", "2")
    until(lambda: pending(app) == 2)

    second = start_node()
    second.run("await push.subscribe(record('own'))")
    broker.publish(OWN, "3")
    assert second.texts("own", 3) == ["1", "2", "3"]
    assert before - 0.001 <= second.seen("own")[0]["received"] / 1000 <= time.time()
    until(lambda: pending(app) == 0)


@pytest.mark.parametrize(
    "end", ["subscription.unsubscribe(); push.close()", "push.close(); subscription.unsubscribe()"]
)
def test_unsubscribing_ends_background_delivery(node, app, end):
    node.run(f"subscription = await push.subscribe(() => {{}}); {end}")
    node.finish()
    assert app.subscriptions() == {}


def test_a_message_is_acknowledged_when_its_callback_has_succeeded(node, broker, app):
    node.run("""
        const gate = new Promise((resolve) => (release = resolve));
        await push.subscribe((message) => {
          record('own')(message);
          if (message.data === 'bad') throw new Error('bad');
          if (message.data === 'slow') return gate;
        });
    """)
    broker.publish(OWN, "slow", "bad", "quick")
    node.wait_for("own", 3)
    node.run("await push.flush()")
    assert [message.text for message in app.inbox()] == ["slow", "bad"]

    node.run("push.close(); release()")
    node.finish()
    assert pending(app) == 1


def test_closing_in_a_callback_leaves_the_rest_of_the_batch(node, join, broker):
    app = join()
    broker.publish(OWN, "1", "2", "3")
    until(lambda: pending(app) == 3)
    node.run("await push.subscribe(() => push.close())")
    node.finish()
    assert [message.text for message in app.inbox()] == ["2", "3"]


def test_a_topic_waits_in_the_inbox_until_it_has_a_callback(node, join, broker):
    app = join("Shop", *broker.add_topics(["news"]))
    broker.publish("news", "early")
    node.run("await push.subscribe((m) => new Promise(() => record('own')(m)))")
    broker.publish(OWN, "unsettled")
    node.wait_for("own")
    assert pending(app) == 2

    node.run("await push.subscribe('news', record('news'))")
    broker.publish("news", "late")
    assert node.texts("news", 2) == ["early", "late"]
    assert node.texts("own") == ["unsettled"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_of_the_daemon_is_invisible(node, daemon, broker, app, end):
    node.run("""
        const gate = new Promise((resolve) => (release = resolve));
        push.onClose(record('close')).onOpen(record('open'));
        await push.subscribe((message) => (record('own')(message), gate));
    """)
    first = broker.push(OWN, title="1")
    node.wait_for("own")
    broker.wait_acknowledged()
    getattr(daemon, end)()
    node.run("release()")
    second = broker.push(OWN, title="2")
    daemon.start()

    until(lambda: len(node.seen("own")) >= 2 and pending(app) == 0)
    assert node.texts("own") == [first, second]
    assert [name for name, _ in node.history] == ["open", "own", "own"]


def test_a_burst_comes_in_order_and_is_acknowledged_in_batches(node, join, broker):
    app = join(notify=False)
    sent = broker.burst(OWN, 6000)
    until(lambda: pending(app) == 6000)
    node.run("""
        const { MessageBus } = require(require.resolve('@jellybrick/dbus-next', {
          paths: [require.resolve('push-relay')],
        }));
        const { call } = MessageBus.prototype;
        calls = 0;
        MessageBus.prototype.call = function (message) {
          calls++;
          return call.call(this, message);
        };

        ids = [];
        gate = {};
        gate.promise = new Promise((resolve) => (gate.resolve = resolve));
        await push.subscribe(({ data }) => (ids.push(JSON.parse(data).messageId), gate.promise));
    """)
    until(lambda: node.eval("ids.length") >= 4096)
    assert node.eval("await push.getStatus(), ids.length") == 4096, "reading pauses"

    node.run("gate.resolve()")
    until(lambda: pending(app) == 0)
    assert node.eval("ids") == sent
    assert node.eval("calls") < 60


def test_the_own_topic_follows_a_new_user_and_the_old_inbox_waits(node, broker, app):
    node.run("await push.subscribe(() => {}); push.close()")
    broker.publish(OWN, "for alice")
    until(lambda: pending(app) == 1)

    node.run(
        "client.setSession(bob); subscription = await push.subscribe(record('own'))",
        bob=broker.session("bob"),
    )
    broker.publish("users/bob", "for bob")
    assert node.texts("own") == ["for bob"]

    node.run("client.setSession(alice); await push.signIn()", alice=broker.session("alice"))
    assert node.texts("own", 2) == ["for bob", "for alice"]
    assert node.eval("subscription.topics") == [OWN]


def test_subscribe_signs_in_again_after_another_program_has(node, broker, app):
    node.run("push.onStatus(record('status')); await push.subscribe(() => {})")
    app.sign_in(**broker.account("bob"))
    until(lambda: node.seen("status")[-1]["userId"] == "bob")
    assert node.eval("(await push.subscribe(() => {})).topics") == [OWN]


def test_a_daemon_that_stays_away_is_reported_once(node, daemon, broker):
    node.run("""
        await push.subscribe(record('own'));
        const real = setTimeout;
        setTimeout = (callback, delay) => real(callback, delay < 90_000 ? delay / 100 : delay);
    """)
    daemon.stop()
    node.wait_for("error")
    daemon.start()
    daemon.app().subscribe()
    broker.push(OWN, title="back")
    node.wait_for("own")
    assert [error["code"] for error in node.seen("error")] == ["Unavailable"]


def test_a_client_that_has_logged_out_gets_nothing_of_the_stored_sign_in(start_node, join):
    join()
    with rejects("NotSignedIn", "setSession"):
        start_node(None).run("await push.subscribe(() => {})")


def test_without_a_client_the_stored_sign_in_is_used(desktop, join, broker):
    node = NodeApp(desktop)
    join("Other")
    with rejects("NotSignedIn"):
        node.run("await new Push(undefined, { app: 'org.example.Shop' }).subscribe(() => {})")
    node.run("await new Push(undefined, { app: 'org.example.Other' }).subscribe(record('own'))")
    broker.publish(OWN, "hello")
    assert node.texts("own") == ["hello"]


def test_options_and_cookies_give_the_credential(start_node, broker):
    node = start_node("alice", session=broker.session("bob"))
    assert node.eval("(await push.signIn()).userId") == "bob"
    assert node.eval("(await push.signIn({ jwt })).userId", jwt=broker.jwt("carol")) == "carol"

    node.make_push(broker, None)
    cookie = f"a_session_shop_legacy=x; a_session_shop={broker.session('dave')}; theme=dark"
    assert (
        node.eval("client.setCookie(cookie), (await push.signIn()).userId", cookie=cookie) == "dave"
    )


def test_wait_false_starts_offline_with_the_backlog(node, join, broker):
    app = join()
    broker.publish(OWN, "stored")
    until(lambda: pending(app) == 1)
    broker.stop()
    app.wait_for_state("offline")

    with rejects("Unreachable", broker.url):
        node.run("await push.subscribe(record('failed'))")
    node.run("await push.subscribe(record('own'), { wait: false })")
    assert node.texts("own") == ["stored"]
    assert node.seen("failed") == []


def test_close_does_not_wait_for_the_broker(node, broker):
    with broker.hold("suback") as held:
        subscribed = node.begin("await push.subscribe(() => {})")
        held.wait()
        node.run("push.close()")
        with rejects("Cancelled"):
            subscribed()
        node.finish()


def test_a_topic_is_unsubscribed_even_if_a_failing_call_shared_it(node, broker, app):
    broker.add_topics(["news"])
    node.run("await push.subscribe(() => {}); news = await push.subscribe('news', () => {})")
    with broker.hold("suback") as held:
        failing = node.begin("await push.subscribe(['news', 'secret'], () => {})")
        held.wait()
        node.run("news.unsubscribe()")
    with rejects("TopicDenied", "secret"):
        failing()
    until(lambda: list(app.subscriptions()) == [OWN])


def test_an_expiring_jwt_is_renewed_through_the_client(start_node, broker):
    node = start_node(None)
    short, long = broker.jwt("alice", seconds=59), broker.jwt("alice")
    node.run("client.setJWT(short); await push.subscribe(() => {}); push.close()", short=short)
    node.run(
        """push.onCredentialExpiring(async (expires) => {
          record('expiring')(expires);
          client.setJWT(await new Promise((resolve) => setImmediate(resolve, long)));
        })""",
        long=long,
    )
    until(lambda: [c.credential for c in broker.connections] == [long])
    assert len(node.seen("expiring")) == 1


def test_a_jwt_that_the_app_has_renewed_is_passed_on_in_time(node, broker):
    node.run("await push.subscribe(() => {}); client.setSession('')")
    short, long = broker.jwt("alice", seconds=16), broker.jwt("alice")
    node.run(
        "client.setJWT(short); await push.signIn(); client.setJWT(long)", short=short, long=long
    )
    until(lambda: [c.credential for c in broker.connections] == [long])


def test_wildcards_and_properties_on_a_standard_broker(desktop, daemon, mosquitto):
    node = NodeApp(desktop)
    node.run(
        """
        push = new Push(undefined, { app: 'org.example.Home', pushEndpoint, username, password });
        await push.subscribe('home/+/door', record('doors'));
        await push.subscribe('home/#', record('all'));
        """,
        pushEndpoint=mosquitto.ws_url,
        username="device",
        password=mosquitto.users["device"],
    )
    with rejects("InvalidArgument"):
        node.run("await push.subscribe(() => {})")
    properties = ("-D", "publish", "content-type", "text/plain")
    properties += ("-D", "publish", "user-property", "floor", "2")
    for topic in "home", "home/hall/door/lock", "home/hall/door":
        mosquitto.publish(topic, topic, *properties)

    assert node.texts("all", 3)[:3] == ["home", "home/hall/door/lock", "home/hall/door"]
    door = node.wait_for("doors")[0]
    assert (door["topic"], door["contentType"]) == ("home/hall/door", "text/plain")
    assert door["userProperties"] == [["floor", "2"]]
