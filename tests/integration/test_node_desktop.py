"""The npm package and the desktop: notifications, clicks, focus, muting and the app's bus name."""

# ruff: noqa: F811

import pytest

from support.bus import vardict
from support.node_package import node, start_node  # noqa: F401
from support.waiting import until

OWN = "users/alice"
SHOP = "org.example.Shop"
APPLICATION = (SHOP, "/org/example/Shop", "org.freedesktop.Application")


def test_the_defaults_are_the_sdks_whatever_an_earlier_run_chose(node, join, broker):
    app = join("Shop", OWN, *broker.add_topics(["news"]), title="Old", retry=False, wake=True)
    app.subscribe(notify=False, inbox=False)
    node.run("await push.subscribe(() => {}); await push.subscribe('news', () => {})")

    topics = node.eval("(await push.getStatus()).subscriptions")
    common = {"state": "active", "qos": 1, "title": "", "retry": True, "inbox": True, "wake": True}
    common |= {"join": False, "silentWithdraws": False, "opened": True, "muted": False}
    assert topics == {OWN: common | {"background": True}, "news": common | {"background": False}}


def test_the_options_of_callbacks_that_share_a_topic_are_merged(node, broker, app):
    def options():
        return [app.subscriptions()[OWN].get(key) for key in ("notify", "title", "retry")]

    node.run("""
        loud = await push.subscribe(() => {}, { title: 'Shop' });
        quiet = await push.subscribe(() => {}, { background: false, retry: false, title: 'Mine' });
    """)
    assert options() == [True, "Shop", True]
    node.run("loud.unsubscribe()")
    until(lambda: options() == [False, None, False])
    node.run("quiet.update({ background: true, title: undefined })")
    until(lambda: options() == [True, "Mine", False])


def test_a_click_raises_the_running_app_and_reaches_its_listener(node, broker, notifications, app):
    assert node.eval("await push.ownBusName(record('activate'))") is True
    node.run("push.onNotificationOpened(record('opened')); await push.subscribe(record('own'))")
    broker.push(OWN, {"data": {"order": "42"}}, title="Shipped")
    broker.push(OWN, {"data": []}, title="Empty")
    for notification in notifications.wait_for(2):
        notifications.click(notification, token="token-1")

    assert node.wait_for("opened", 2) == [
        {"topic": OWN, "data": {"order": "42"}},
        {"topic": OWN, "data": {}},
    ]
    assert node.wait_for("activate")[0] == {"token": "token-1"}
    assert len(node.seen("own")) == 2
    until(lambda: app.status()["pending"] == 0)


@pytest.fixture
def clicked_while_closed(desktop, join, broker, notifications):
    app = join(opened=True)
    desktop.connect().own(SHOP)
    broker.push(OWN, {"data": {"order": "42"}}, title="Shipped")
    notifications.click(notifications.wait_for()[0])
    until(lambda: app.status()["pending"] == 2)
    return {"topic": OWN, "data": {"order": "42"}}


@pytest.mark.parametrize(
    "before",
    [
        "",
        "push.onNotificationOpened(record('opened'))",
        """await new Promise((resolve) => push.subscribe(resolve));
           await push.flush();
           await push.subscribe(() => {});
           await push.getStatus()""",
    ],
    ids=["first", "beside-a-listener", "after-subscribing"],
)
def test_the_click_that_started_the_app_is_given_once(node, clicked_while_closed, before):
    assert node.run(f"{before}; return push.getInitialNotification()") == clicked_while_closed
    assert node.eval("await push.getInitialNotification()") is None
    assert node.seen("opened") == []


def test_a_listener_gets_that_click_if_nothing_asks_for_it(node, clicked_while_closed):
    node.run("push.onNotificationOpened(record('opened'))")
    assert node.wait_for("opened") == [clicked_while_closed]
    assert node.eval("await push.getInitialNotification()") is None


def test_a_click_that_nothing_heard_is_not_kept_for_the_next_run(node, broker, notifications, app):
    node.run("await push.ownBusName(record('activate')); await push.subscribe(record('own'))")
    for count in 1, 2:
        broker.push(OWN, title="Shipped")
        node.wait_for("own", count)
    notifications.click(notifications.wait_for()[0])
    node.wait_for("activate")
    until(lambda: app.status()["pending"] == 0)


def test_a_second_copy_activates_the_first(start_node, desktop):
    first, second = start_node(), start_node(app=f"{SHOP}/work")
    assert first.eval("await push.ownBusName(record('activate'))") is True
    second.run("process.env.XDG_ACTIVATION_TOKEN = 'token-2'")
    assert second.eval("await push.ownBusName(record('activate'))") is False
    second.finish()

    desktop.bus.call(APPLICATION, "Open", "asa{sv}", ["shop://cart"], {})
    platform = vardict({"desktop-startup-id": "token-3"})
    desktop.bus.call(APPLICATION, "ActivateAction", "sava{sv}", "new", [], platform)
    assert first.wait_for("activate", 3) == [
        {"token": "token-2"},
        {"uris": ["shop://cart"]},
        {"token": "token-3", "action": "new"},
    ]
    first.run("push.close()")
    first.finish()


def test_a_name_that_the_bus_refuses_is_an_error(start_node):
    node = start_node(app="org.freedesktop.DBus")
    assert node.eval("await push.ownBusName(() => {}).catch((e) => e.code)") == "AccessDenied"
    node.finish()


def test_muting_signs_in_by_itself_but_not_after_signing_out(node, app):
    node.run("await push.setMuted(true)")
    assert app.status()["muted"]
    node.run("await push.subscribe(() => {}); await push.signOut()")
    assert node.eval("await push.setMuted(true).catch((error) => error.code)") == "NotSignedIn"
    node.run("await push.withdrawAll(); await push.unsubscribe('news')")
    assert app.status() == {"state": "signed-out"}
    node.finish()
