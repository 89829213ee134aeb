"""What keeps notifications away or takes them back, the badge, and the status keys of both."""

import time

from gi.repository import GLib

from support.app import NAME, PATH, fails
from support.bus import BUS
from support.notifications import match
from support.shop import TOPIC, install_app
from support.startable import Startable
from support.waiting import until

LAUNCHER_ENTRY = "com.canonical.Unity.LauncherEntry"
PERMISSION_STORE = "org.freedesktop.impl.portal.PermissionStore"
LOOKUP = f"""<interface name="{PERMISSION_STORE}">
  <method name="Lookup">
    <arg type="s"/><arg type="s"/><arg type="a{{sas}}" direction="out"/>
    <arg type="v" direction="out"/>
  </method>
</interface>"""


def test_what_a_caller_shows_is_quiet_until_it_leaves(desktop, daemon, broker, notifications, join):
    broker.add_topics(["general", "dev"])
    shop, window = join("Shop", TOPIC, "general", "dev"), daemon.app()
    window.call("SetVisible", "a{sv}", match(topics=["dev"]))
    window.call("SetVisible", "a{sv}", match(topics=["general"], tags=["t" * 200]))
    broker.push("general", {"messageId": "m1"}, title="Seen")
    broker.push("dev", {"messageId": "m1"}, title="Seen on another topic")
    broker.push(TOPIC, title="Seen too", tag="t" * 200)
    broker.push("dev", title="Elsewhere")
    shop.take(4)

    name = window.bus.gio.get_unique_name()
    window.bus.close()
    until(lambda: not desktop.bus.call(BUS, "NameHasOwner", "s", name))
    shop.status()
    broker.push("general", title="Closed")
    assert [shown.summary for shown in notifications.wait_for(2)] == ["Elsewhere", "Closed"]


def test_a_match_withdraws_what_fits_across_a_restart(daemon, broker, notifications, join):
    broker.add_topics(["dev"])
    shop = join("Shop", TOPIC, "dev")
    broker.push("dev", title="Room")
    broker.push(TOPIC, {"messageId": "m7"}, title="Named")
    broker.push(TOPIC, title="Tagged", tag="t")
    broker.push(TOPIC, title="Stays")
    notifications.wait_for(4)
    daemon.restart()
    with fails("LimitExceeded", "tags", "2000"):
        shop.call("WithdrawMatching", "a{sv}", match(topics=[TOPIC], tags=["a"] * 2001))
    with fails("InvalidArgument", "topic"):
        shop.call("WithdrawMatching", "a{sv}", match(topic=[TOPIC]))
    for lists in [{}, {"tags": [""]}, {"topics": ["dev"], "tags": ["t"], "message_ids": ["m7"]}]:
        shop.call("WithdrawMatching", "a{sv}", match(**lists))
    notifications.wait_for_visible("Stays")


def test_a_silent_message_withdraws_its_tag_even_when_muted(broker, notifications, join):
    shop, _mail = join(silent_withdraws=True), join("Mail")
    broker.push(TOPIC, title="Hello", tag="bob")
    notifications.wait_for(2)
    shop.set_muted(True)
    shop.subscribe(notify=False)
    broker.push(TOPIC, tag="bob")
    [left] = notifications.wait_for_visible("Hello")
    assert left.hints["desktop-entry"] == "org.example.Mail"


def test_a_muted_topic_stays_quiet_when_the_app_subscribes_again(
    daemon, broker, notifications, join, command
):
    broker.add_topics(["offers"])
    shop = join("Shop", TOPIC, "offers")
    shop.subscribe("offers", muted=True)
    daemon.restart()
    shop.subscribe(TOPIC, "offers", notify=True)
    broker.push("offers", title="Muted")
    broker.push(TOPIC, title="Shown")
    shop.take(2)

    command("subscribe", "--app", shop.id, "--notify", "offers").check_returncode()
    broker.push("offers", title="Unmuted")
    assert [shown.summary for shown in notifications.wait_for(2)] == ["Shown", "Unmuted"]


def test_muting_drops_what_waits_and_each_way_replaces_the_other(
    daemon, broker, notifications, join, signals
):
    shop = join()
    notifications.refusing = True
    broker.publish(TOPIC, *["Waiting"] * 40)
    shop.take(40)
    shop.call("MuteFor", "u", 3600)
    until(lambda: ("StatusChanged", shop.id) in signals)
    daemon.kill()
    daemon.start()
    assert shop.status()["muted"]
    assert abs(shop.status()["muted-until"] - time.time() - 3600) < 300

    shop.set_muted(True)
    assert (shop.status()["muted"], shop.status()["muted-until"]) == (True, 0)
    shop.call("MuteFor", "u", 0)
    notifications.refusing = False
    shop.wait_for_state("connected")
    broker.push(TOPIC, title="Loud")
    assert [shown.summary for shown in notifications.wait_for()] == ["Loud"]


def test_the_badge_is_summed_and_announced_again(desktop, daemon, broker, join):
    updates = desktop.bus.record(LAUNCHER_ENTRY)

    def wait_for_badge(count):
        entry = {"count": count, "count-visible": count > 0}
        until(lambda: updates[-1:] == [("Update", "application://org.example.Shop.desktop", entry)])
        updates.clear()

    home, work = join(), join("Shop/work", notify=False)
    home.set_muted(True)
    broker.push(TOPIC, badge=3)
    wait_for_badge(3)
    work.call("SetBadge", "u", 4)
    wait_for_badge(7)
    daemon.kill()
    daemon.start()
    wait_for_badge(7)
    assert (home.status()["badge"], work.status()["badge"]) == (3, 4)
    desktop.connect().own("com.canonical.Unity")
    wait_for_badge(7)
    work.sign_out()
    wait_for_badge(3)
    home.sign_in(**broker.account("bob"))
    wait_for_badge(0)


def test_an_uninstalled_app_is_silent_until_it_is_back(
    desktop, broker, notifications, join, signals
):
    file = install_app(desktop)
    shop, script = join(), join("Script")
    assert (shop.status()["name"], script.status()["name"]) == ("Corner Shop", "")
    file.unlink()
    broker.push(TOPIC, title="Sale")
    until(lambda: ("StatusChanged", shop.id) in signals)
    assert (shop.status()["uninstalled"], script.status()["uninstalled"]) == (True, False)
    assert len(shop.take()) == 1

    install_app(desktop)
    broker.push(TOPIC, title="Back")
    shown = sorted((n.summary, n.app_name) for n in notifications.wait_for(3))
    assert shown == [("Back", "Corner Shop"), ("Back", script.id), ("Sale", script.id)]
    assert not shop.status()["uninstalled"]


def test_a_sign_in_ends_being_uninstalled(desktop, daemon, broker, notifications, join):
    file = install_app(desktop)
    shop = join()
    file.unlink()
    daemon.restart()
    assert (shop.status()["uninstalled"], shop.status()["name"]) == (True, "Corner Shop")
    shop.sign_in(**broker.account())
    broker.push(TOPIC, title="Sale")
    notifications.wait_for()
    assert not shop.status()["uninstalled"]


def test_a_no_in_the_permission_store_holds_until_it_changes(desktop, broker, notifications, join):
    answers = {
        ("notifications", "notification"): {"org.example.Game": ["no"]},
        ("background", "background"): {"org.example.Chat": ["no"], "org.example.Game": ["yes"]},
    }
    asked = []

    def look_up(_method, key, invocation):
        entry = (answers[tuple(key)], GLib.Variant("y", 0))
        invocation.return_value(GLib.Variant("(a{sas}v)", entry))
        asked.append(key)

    store = desktop.connect()
    store.export("/org/freedesktop/impl/portal/PermissionStore", LOOKUP, look_up)
    store.own(PERMISSION_STORE)
    closed_game, closed_chat = Startable(desktop, "Game"), Startable(desktop, "Chat")
    game, _chat = join("Game", wake=True), join("Chat", wake=True)
    broker.push(TOPIC, title="First")
    until(lambda: len(asked) == 4 and closed_game.starts)
    assert len(game.inbox()) == 1

    answers["notifications", "notification"] = {}
    broker.push(TOPIC, title="Second")
    notifications.wait_for_visible("First", "Second", "Second")
    assert closed_chat.starts == 0


def test_the_trace_says_why_a_message_was_not_shown(desktop, broker, notifications, join):
    broker.add_topics(["quiet"])
    shop = join()
    shop.subscribe("quiet", notify=False)
    diagnostics = (NAME, PATH, "org.pushrelay.Diagnostics1")

    def assert_fate(fate, topic=TOPIC, **notification):
        broker.push(topic, {"messageId": fate}, **notification)

        def trace():
            return desktop.bus.call(diagnostics, "Trace", "st", shop.id, 0)[0]

        until(lambda: any(list(row).count(fate) == 2 for row in trace()), fate)

    assert_fate("shown", title="A")
    assert_fate("nothing-to-read")
    assert_fate("notify-off", "quiet", title="A")
    shop.call("SetVisible", "a{sv}", match(tags=["t"]))
    assert_fate("visible", title="A", tag="t")
    broker.publish(TOPIC, *"bcde")
    assert_fate("counted", title="A")
    shop.call("SetFocused", "b", True)
    assert_fate("focused", title="A")
    shop.set_muted(True)
    assert_fate("muted", title="A")
