"""What the notification server is asked to show, whatever state it is in."""

import contextlib
import shutil
import sqlite3
import time

import pytest
from gi.repository import GLib

from support import paths
from support.notifications import NAME, REPLY, NotificationServer, set_actions
from support.shop import TOPIC, install_app, run_app, wait_until_recorded
from support.waiting import until

TEXT = "R&D: <b>it's</b> < 5"
PROPERTIES = """<interface name="org.freedesktop.DBus.Properties">
  <method name="GetAll"><arg type="s"/><arg type="a{sv}" direction="out"/></method>
</interface>"""


def summaries(server, count):
    return [shown.summary for shown in server.wait_for(count)]


def test_it_looks_like_the_apps_own(desktop, broker, notifications, join):
    install_app(desktop, Icon="corner-shop")
    join("Shop/work")
    broker.push(TOPIC, body="No title", icon="/tmp/icon.png")
    broker.push(TOPIC, title="Fire", icon="dialog-warning", critical=True)
    plain, critical = notifications.wait_for(2)
    assert (plain.app_name, plain.summary, plain.icon) == ("Corner Shop",) * 2 + ("corner-shop",)
    assert plain.hints["desktop-entry"] == "org.example.Shop"
    assert (plain.hints["urgency"], critical.hints["urgency"]) == (1, 2)
    assert critical.icon == "dialog-warning"


@pytest.mark.parametrize(
    ("capabilities", "summary", "body"),
    [
        (["body", "body-markup"], TEXT, "R&amp;D: &lt;b&gt;it's&lt;/b&gt; &lt; 5"),
        (["body"], TEXT, TEXT),
        ([], f"{TEXT}: {TEXT}", ""),
    ],
)
def test_text_stays_text(desktop, broker, join, capabilities, summary, body):
    server = NotificationServer(desktop, capabilities)
    join()
    broker.push(TOPIC, title=TEXT, body=TEXT)
    [shown] = server.wait_for()
    assert (shown.summary, shown.body) == (summary, body)


def test_sound_and_click_are_offered_where_the_server_has_them(broker, notifications, join):
    join()
    for count, capabilities in enumerate([["body"], ["body", "sound", "actions"]], 1):
        notifications.capabilities = capabilities
        broker.push(TOPIC, title="Ring", sound="bell")
        notifications.wait_for(count)
    offered = [(shown.hints.get("sound-name"), shown.actions) for shown in notifications.shown]
    assert offered == [(None, []), ("bell", ["default", "Open"])]


def test_broken_text_never_reaches_libnotify(broker, notifications, join):
    join()
    broker.publish(TOPIC, r'{"notification":{"title":"\ud83dx","body":"a\u0000b"}}', b"\xff\xfe")
    broker.push(TOPIC, title="Last")
    until(lambda: "Last" in summaries(notifications, 1))


def test_tags_replace_and_withdraw_within_an_app_across_a_restart(
    daemon, broker, notifications, join
):
    shop, _mail = join(), join("Mail")
    broker.push(TOPIC, title="Packed", tag="order")
    broker.push(TOPIC, title="Sale")
    notifications.wait_for(4)
    wait_until_recorded(broker, notifications, join)
    daemon.restart()
    shop.wait_for_state("connected")
    broker.push(TOPIC, title="Shipped", tag="order")

    def on_screen():
        visible = [n for n in list(notifications.visible.values()) if n.summary != "Other"]
        return sorted(f"{n.app_name.rpartition('.')[2]} {n.summary}" for n in visible)

    until(lambda: on_screen() == ["Mail Sale", "Mail Shipped", "Shop Sale", "Shop Shipped"])
    shop.withdraw("order")
    until(lambda: on_screen() == ["Mail Sale", "Mail Shipped", "Shop Sale"])
    shop.sign_out()
    until(lambda: on_screen() == ["Mail Sale", "Mail Shipped"])


def test_a_backlog_waits_for_a_late_server_across_a_crash(desktop, daemon, broker, join):
    join(inbox=False)
    broker.publish(TOPIC, *(f"Message {n}" for n in range(300)))
    broker.wait_acknowledged()
    daemon.kill()
    daemon.start()
    server = NotificationServer(desktop)

    def counted():
        bodies = [shown.body for shown in list(server.visible.values())]
        return sum(int(body.split()[0]) if "more" in body else 1 for body in bodies)

    until(lambda: counted() == 300)
    assert [shown.body for shown in server.shown[:5]] == [f"Message {n}" for n in range(5)]


@pytest.mark.parametrize(
    ("session", "is_started"),
    [
        ({}, False),
        ({"DISPLAY": ":99", "XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}, False),
        ({"DISPLAY": ":99", "XDG_CURRENT_DESKTOP": "i3"}, True),
    ],
)
def test_a_server_is_started_only_where_none_will_come(
    desktop, stopped_daemon, broker, session, is_started
):
    started = desktop.root / "started"
    desktop.add_service(NAME, "/bin/sh", "-c", f"touch {started}; exit 1")
    desktop.env |= session
    shop = stopped_daemon.start("--verbose").app()
    shop.sign_in(**broker.account())
    shop.subscribe()
    broker.push(TOPIC, title="Early")
    until(lambda: "no-server" in stopped_daemon.log)
    if is_started:
        until(started.exists)
    assert NotificationServer(desktop).wait_for()[0].summary == "Early"
    assert started.exists() == is_started


def test_one_that_is_answered_late_takes_a_reply(broker, notifications, join):
    notifications.capabilities.append("inline-reply")
    shop = join(inbox=False)
    set_actions(shop, "", REPLY)
    notifications.hang(at="Notify")
    broker.push(TOPIC, title="Lunch?")
    until(lambda: "Notify" in notifications.calls)
    # libnotify gives up after 25 seconds.
    until(lambda: notifications.calls[-1] != "Notify")
    notifications.resume()
    notifications.reply(notifications.wait_for()[0], "Yes")
    assert shop.take()[0].extra["reply"] == "Yes"
    assert notifications.calls.count("Notify") == 1


def test_a_snaps_terminal_does_not_divert_it_to_the_portal(
    desktop, stopped_daemon, broker, notifications
):
    def get_all(_method, _arguments, invocation):
        invocation.return_value(GLib.Variant("(a{sv})", [{"version": GLib.Variant("u", 1)}]))

    portal = desktop.connect()
    portal.export("/org/freedesktop/portal/desktop", PROPERTIES, get_all)
    portal.own("org.freedesktop.portal.Desktop")
    # libnotify takes this as it takes a snap's cgroup.
    desktop.env["NOTIFY_FORCE_PORTAL"] = "1"
    shop = stopped_daemon.start().app()
    shop.sign_in(**broker.account())
    shop.subscribe()
    broker.push(TOPIC, title="Sale")
    notifications.wait_for_visible("Sale")


def test_two_profiles_are_told_apart(broker, notifications, join):
    join(), join("Shop/work")
    broker.push(TOPIC, title="Sale")
    notifications.wait_for_visible("Sale", "Sale (work)")


def test_another_account_withdraws_the_shown_and_the_waiting(broker, notifications, join):
    shop = join()
    broker.push(TOPIC, title="Shown")
    notifications.wait_for()
    notifications.refusing = True
    broker.push(TOPIC, title="Waiting")
    until(lambda: notifications.calls.count("Notify") > 1)
    shop.sign_in(**broker.account("bob"))
    shop.subscribe()
    notifications.refusing = False
    broker.push("users/bob", title="For Bob")
    until(lambda: [n.summary for n in list(notifications.visible.values())] == ["For Bob"])


def test_a_hung_server_delays_nothing_and_loses_nothing(daemon, broker, notifications, join):
    shop = join()
    notifications.hang()
    broker.push(TOPIC, title="One")
    until(lambda: notifications.calls)
    broker.push(TOPIC, title="Two")
    shop.take(2)
    daemon.restart()
    # Had anything waited for the server, its call would have timed out.
    assert "Cannot show" not in daemon.log
    notifications.resume()
    assert summaries(notifications, 2) == ["One", "Two"]


def test_a_restarted_server_gets_none_of_the_old_ids(desktop, broker, notifications, join):
    run_app(desktop)
    shop = join(opened=True)
    broker.push(TOPIC, title="Old", tag="order")
    [old] = notifications.wait_for()
    notifications.stop()

    server = NotificationServer(desktop)
    payload = broker.push(TOPIC, title="New")
    broker.push(TOPIC, title="Same tag", tag="order")
    new, same_tag = server.wait_for(2)
    assert (new.id, same_tag.replaces) == (old.id, 0)

    shop.take(3)
    server.click(new)
    assert shop.take_texts() == [payload]
    shop.withdraw()
    until(lambda: server.closed == [new.id, same_tag.id])
    assert shop.inbox() == []


def test_format_1s_waiting_count_and_sign_in_alert_are_shown(stopped_daemon, broker, notifications):
    shutil.copytree(paths.SOURCE / "tests/formats/1", stopped_daemon.state)
    with contextlib.closing(sqlite3.connect(stopped_daemon.state / "relay.db")) as db, db:
        db.execute("UPDATE inbox SET url = ?", [broker.url])
        db.executemany(
            "INSERT INTO notice (inbox, created, tag, count, server, server_id)"
            " VALUES (2, 0, CAST (? AS TEXT), ?, ?, ?)",
            [
                (b"\xffmore", 7, "a former server", 9),
                (b"\xffmore", 4, None, 0),
                (b"\xffsign-in", 0, None, 0),
            ],
        )
        db.execute("UPDATE notice SET created = ?", [time.time_ns() // 1000])
    name = "org.example.Shop"
    # This broker would refuse the stored session, which ends the app's notifications.
    with broker.hold("connack"):
        stopped_daemon.start()
        notifications.wait_for_visible("Orders", f"Sign in to {name} again", name)
        until(lambda: notifications.shown[-1].body == "4 more notifications")
