"""Where GNOME Shell and Plasma differ from a plain server. tests/desktops runs the real ones."""

import contextlib
import shutil
import sqlite3

import pytest

from support import paths
from support.bus import BUS
from support.notifications import NAME, READ, REPLY, GnomeLikeServer, PlasmaLikeServer, set_actions
from support.shop import TOPIC, ImageServer, install_app, run_app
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
    for shown in plasma.wait_for(3):
        plasma.time_out(shown)
    ann = plasma.visible[1]
    assert "default" in ann.actions
    plasma.click(ann)
    assert shop.take_texts() == [payload]
    shop.withdraw("bob")
    plasma.wait_for_visible("Cem")
    shop.sign_out()
    plasma.wait_for_visible()


def test_plasma_pops_up_a_tag_of_unknown_age_again(daemon, broker, plasma, join):
    shop = join()
    broker.push(TOPIC, title="Packed", tag="order")
    plasma.time_out(plasma.wait_for()[0])
    daemon.restart()
    shop.wait_for_state("connected")
    broker.push(TOPIC, title="Shipped", tag="order")
    plasma.wait_for_visible("Shipped")
    assert plasma.popups == ["Packed", "Shipped"]


def test_plasma_keeps_a_popup_that_takes_a_reply_until_it_times_out(broker, plasma, join):
    set_actions(join(), "", READ, REPLY)
    broker.push(TOPIC, title="One", tag="bob")
    plasma.wait_for()
    broker.push(TOPIC, title="Two", tag="bob")
    one, two = plasma.wait_for(2)
    assert two.id == one.id

    plasma.time_out(two)
    in_history = plasma.wait_for(3)[2]
    assert (in_history.id, in_history.actions) == (two.id, two.actions)
    assert in_history.hints["resident"]
    broker.push(TOPIC, title="Three", tag="bob")
    plasma.wait_for_visible("Three")
    assert plasma.popups == ["One", "Three"]


def test_a_reply_on_plasma_reaches_the_next_run(daemon, broker, plasma, join):
    shop = join(inbox=False)
    set_actions(shop, "", REPLY)
    broker.push(TOPIC, title="Lunch?")
    plasma.wait_for()
    daemon.restart()
    plasma.reply(plasma.wait_for(2)[1], "Yes")
    assert shop.take()[0].extra["reply"] == "Yes"
    plasma.wait_for_visible()
    assert plasma.popups == ["Lunch?"]


def test_a_twin_on_plasma_is_shown_in_the_end(daemon, broker, plasma, join):
    join()
    broker.publish(TOPIC, "Twin", "Twin", "Other")
    assert sorted(shown.body for shown in plasma.wait_for(3)) == ["Other", "Twin", "Twin"]
    assert "Cannot show" not in daemon.log
