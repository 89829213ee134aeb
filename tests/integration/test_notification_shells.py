"""Where real servers differ from a plain one. tests/desktops runs GNOME, Plasma and Cinnamon."""

import contextlib
import shutil
import sqlite3

import pytest

from support import paths
from support.bus import BUS
from support.notifications import (
    NAME,
    READ,
    REPLY,
    CinnamonLikeServer,
    GnomeLikeServer,
    NotificationServer,
    PlasmaLikeServer,
    set_actions,
)
from support.shop import TOPIC, ImageServer, install_app, run_app, wait_until_recorded
from support.waiting import until


@pytest.fixture
def gnome(desktop):
    install_app(desktop)
    run_app(desktop)
    return GnomeLikeServer(desktop)


@pytest.fixture
def plasma(desktop):
    install_app(desktop)
    run_app(desktop)
    return PlasmaLikeServer(desktop)


def test_gnome_gets_the_unread_ones_back_without_banners(desktop, daemon, broker, gnome, join):
    web = ImageServer(desktop)
    shop = join(opened=True, inbox=False)
    set_actions(shop, "", READ)
    payload = broker.push(TOPIC, title="Ann", image=f"{web.url}/ann", critical=True)
    [ann] = gnome.wait_for()
    broker.push(TOPIC, title="Bob")
    gnome.dismiss(gnome.wait_for(2)[1])
    set_actions(shop, "")
    broker.push(TOPIC, title="Cem", sound="bell")
    gnome.wait_for(3)

    for count in (5, 7):
        daemon.restart()
        back = gnome.wait_for(count)[-2:]
        assert gnome.wait_for_visible("Ann", "Cem") == back
    assert gnome.popups == ["Ann", "Bob", "Cem"]
    assert (back[0].actions, back[0].hints["image-path"]) == (ann.actions, ann.hints["image-path"])
    assert "sound-name" not in back[1].hints
    assert len(web.requests) == 1
    gnome.click(back[0])
    assert shop.take_texts() == [payload]


@pytest.mark.parametrize("end", ["logout", "restart of the shell"])
def test_gnome_gets_the_unread_ones_back_in_a_new_shell(desktop, daemon, broker, gnome, join, end):
    shop = join(opened=True, inbox=False)
    broker.push(TOPIC, title="Withdrawn", tag="read")
    payload = broker.push(TOPIC, title="Unread")
    gnome.wait_for(2)
    shop.withdraw("read")
    gnome.wait_for_visible("Unread")
    if end == "logout":
        daemon.stop()
        gnome.stop()
        daemon.start()
        gnome = GnomeLikeServer(desktop)
    else:
        gnome.restart_shell()
    [back] = gnome.wait_for_visible("Unread")
    assert (back.hints["urgency"], back.replaces) == (0, 0)
    gnome.click(back)
    assert shop.take_texts() == [payload]


@pytest.mark.parametrize("action", ["default", "button-read"])
def test_an_action_that_gnome_repeats_counts_once(broker, gnome, join, action):
    shop = join(opened=True, inbox=False)
    set_actions(shop, "", READ)
    for count in (1, 2, 3):
        payload = broker.push(TOPIC, title=str(count), tag="bob")
        gnome.wait_for(count)
    last = broker.push(TOPIC, title="Last")
    *_, third, other = gnome.wait_for(4)
    gnome.click(third, action=action)
    gnome.click(other)
    assert shop.take_texts(2) == [payload, last]


def test_gnome_gets_the_count_back(daemon, broker, gnome, join):
    join()
    broker.publish(TOPIC, *"abcdefgh")

    def bodies():
        return sorted(shown.body for shown in list(gnome.visible.values()))

    expected = until(lambda: bodies()[:1] == ["3 more notifications"] and bodies())
    daemon.stop()
    until(lambda: not gnome.visible)
    daemon.start()
    until(lambda: bodies() == expected)


def test_gnome_gets_format_1s_back_from_the_inbox(desktop, stopped_daemon, broker, gnome):
    server = desktop.bus.gio.get_guid() + desktop.bus.call(BUS, "GetNameOwner", "s", NAME)
    shutil.copytree(paths.SOURCE / "tests/formats/1", stopped_daemon.state)
    with contextlib.closing(sqlite3.connect(stopped_daemon.state / "relay.db")) as db, db:
        db.execute("UPDATE inbox SET url = ?", [broker.url])
        db.execute("UPDATE entry SET received = received + 1 WHERE id != 3")
        db.execute("UPDATE notice SET server = ?, server_id = 7, payload = NULL", [server])
    # This broker would refuse the stored session, which ends the app's notifications.
    with broker.hold("connack"):
        stopped_daemon.start()
        assert (gnome.wait_for()[0].body, gnome.popups) == ("Shipped", [])


def test_gnome_keeps_those_of_an_app_without_a_desktop_file(daemon, broker, gnome, join):
    script, _shop = join("Script"), join()
    broker.push(TOPIC, title="Sale")
    gnome.wait_for(2)
    daemon.restart()
    assert gnome.wait_for(3)[2].app_name == "Corner Shop"
    script.withdraw()
    gnome.wait_for_visible("Sale")
    assert len(gnome.shown) == 3


def test_the_daemon_stays_for_unread_ones_on_gnome(stopped_daemon, broker, gnome):
    shop = stopped_daemon.start().app()
    shop.sign_in(**broker.account())
    shop.subscribe()
    broker.push(TOPIC, title="Sale")
    gnome.wait_for()
    shop.unsubscribe(TOPIC)
    stopped_daemon.stop()

    process = stopped_daemon.start("--exit-when-idle=0").process
    restored = gnome.wait_for(2)[1]
    assert shop.status()["state"] == "idle"
    gnome.dismiss(restored)
    assert process.wait() == 0
    stopped_daemon.process = None


def test_plasmas_history_can_be_clicked_and_withdrawn(broker, plasma, join):
    shop = join(opened=True, inbox=False)
    payload = broker.push(TOPIC, title="Ann")
    broker.push(TOPIC, title="Bob", tag="bob")
    broker.push(TOPIC, title="Cem")
    ann = plasma.wait_for(3)[0]
    assert ann.hints["resident"]
    plasma.click(ann)
    assert shop.take_texts() == [payload]
    shop.withdraw("bob")
    plasma.wait_for_visible("Cem")
    shop.sign_out()
    plasma.wait_for_visible()


def test_plasma_pops_up_a_tag_of_unknown_age_again(daemon, broker, plasma, join):
    shop = join()
    broker.push(TOPIC, title="Packed", tag="order")
    plasma.wait_for()
    daemon.restart()
    shop.wait_for_state("connected")
    broker.push(TOPIC, title="Shipped", tag="order")
    plasma.wait_for_visible("Shipped")
    assert plasma.popups == ["Packed", "Shipped"]


def test_plasmas_history_gets_its_actions_back_after_a_restart(daemon, broker, plasma, join):
    shop = join(opened=True, inbox=False)
    payload = broker.push(TOPIC, title="Ann")
    plasma.wait_for()
    daemon.restart()
    plasma.click(plasma.wait_for(2)[1])
    assert shop.take_texts() == [payload]
    assert plasma.popups == ["Ann"]


def test_plasma_keeps_the_buttons_of_one_that_had_no_popup(broker, plasma, join):
    shop = join(inbox=False)
    set_actions(shop, "", READ)
    broker.push(TOPIC, title="Ann")
    plasma.wait_for()
    plasma.let_three_minutes_pass()
    plasma.wait_for(2)
    plasma.let_three_minutes_pass()
    plasma.press(plasma.wait_for_visible("Ann")[0], "Mark as read")
    assert shop.take()[0].extra["action"] == "read"
    assert plasma.popups == ["Ann"]


def test_a_stopped_daemon_leaves_no_reply_field(daemon, broker, plasma, join):
    set_actions(join(), "", REPLY)
    broker.push(TOPIC, title="Lunch?")
    plasma.wait_for()
    daemon.stop()
    assert "inline-reply" not in plasma.shown[-1].actions or not plasma.visible
    daemon.start()
    until(lambda: "inline-reply" in plasma.wait_for_visible("Lunch?")[0].actions)


def test_a_reply_on_plasma_reaches_the_next_run(daemon, broker, plasma, join):
    shop = join(inbox=False)
    set_actions(shop, "", REPLY)
    broker.push(TOPIC, title="Lunch?")
    plasma.wait_for()
    wait_until_recorded(broker, plasma, join)
    daemon.kill()
    daemon.start()
    [restored] = until(lambda: [shown for shown in plasma.shown[1:] if shown.summary == "Lunch?"])
    plasma.reply(restored, "Yes")
    assert shop.take()[0].extra["reply"] == "Yes"
    until(lambda: restored.id not in plasma.visible)
    assert plasma.popups.count("Lunch?") == 1


def test_a_twin_on_plasma_is_shown_in_the_end(daemon, broker, plasma, join):
    join()
    broker.publish(TOPIC, "Twin", "Twin", "Other")
    assert sorted(shown.body for shown in plasma.wait_for(3)) == ["Other", "Twin", "Twin"]
    assert "Cannot show" not in daemon.log


def test_a_click_on_cinnamon_leaves_the_other_apps_notifications(desktop, broker, join):
    cinnamon = CinnamonLikeServer(desktop)
    run_app(desktop)
    join(), join("Mail", user="bob")
    broker.push(TOPIC, title="Sale")
    [sale] = cinnamon.wait_for()
    broker.push("users/bob", title="Letter")
    cinnamon.wait_for(2)
    cinnamon.click(sale)
    cinnamon.wait_for_visible("Letter")


def start_server_called(desktop, name, capabilities):
    server = NotificationServer(desktop, capabilities)
    server.information = (name, "tests", "1", "1.2")
    return server


def test_reply_is_a_button_on_swaync(desktop, broker, join):
    server = start_server_called(desktop, "SwayNotificationCenter", ["actions", "inline-reply"])
    set_actions(join(), "", REPLY)
    broker.push(TOPIC, title="Lunch?")
    assert server.wait_for()[0].buttons == {"Reply": "button-reply"}


def test_cosmic_gets_neither_entities_nor_tags(desktop, broker, join):
    server = start_server_called(desktop, "cosmic-notifications", ["body", "body-markup"])
    join()
    broker.push(TOPIC, body="R&D <b>")
    assert server.wait_for()[0].body == "R&D \N{FULLWIDTH LESS-THAN SIGN}b>"
