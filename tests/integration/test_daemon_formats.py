"""State folders that earlier releases wrote still open, whole.

tests/formats/N is the state folder as the first release with format N left it, without the lock
and the reserve. Those files never change; a new format adds a folder. tests/formats/0.2 is
a state folder and a login keyring that release 0.2 wrote together, with what it said of them.
"""

import base64
import contextlib
import json
import shutil
import sqlite3
import time

import pytest

from support import paths
from support.keyring import Keyring
from support.waiting import until

FORMATS = paths.SOURCE / "tests/formats"
NUMBERED = sorted(folder for folder in FORMATS.iterdir() if folder.name.isdigit())
WAITING = '{"messageId":"waiting","notification":{"body":"Shipped"}}'


@pytest.fixture(params=NUMBERED, ids=lambda folder: folder.name)
def folder(request):
    return request.param


def install(folder, stopped_daemon, broker):
    """As if the folder had been written just now against this broker."""
    shutil.copytree(folder, stopped_daemon.state)
    with contextlib.closing(sqlite3.connect(stopped_daemon.state / "relay.db")) as db, db:
        now = time.time_ns() // 1000
        db.execute("UPDATE inbox SET url = ?", [broker.url])
        for table, column in [("entry", "received"), ("seen", "received"), ("notice", "created")]:
            db.execute(f"UPDATE {table} SET {column} = ?", [now])
        if folder.name != "1":
            db.execute("UPDATE app SET dial_url = ?", [broker.url])
            db.execute("UPDATE app SET endpoint = ? WHERE endpoint != ''", [broker.endpoint])
            db.execute("UPDATE inbox SET last_received = ?1, last_connected = ?1", [now])
    broker.add_topics(["news", "room"])


@pytest.fixture
def shop(folder, stopped_daemon, broker, notifications):
    """The daemon on a format's folder, with sessions that have not ended."""
    install(folder, stopped_daemon, broker)
    for path in stopped_daemon.state.glob("credential-*"):
        path.write_text(broker.session(json.loads(base64.b64decode(path.read_text()))["id"]))
    return stopped_daemon.start().app()


def read_schema(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        return version, set(db.execute("SELECT name, sql FROM sqlite_schema"))


def test_the_format_that_is_written_has_a_fixture(daemon):
    daemon.stop()
    version, schema = read_schema(daemon.state / "relay.db")
    assert sorted(int(folder.name) for folder in NUMBERED) == list(range(1, version + 1))
    assert read_schema(FORMATS / f"{version}/relay.db") == (version, schema)


def test_apps_keep_their_settings(shop, stopped_daemon):
    assert shop.list_apps()[-2:] == ["org.example.Mail/work", "org.example.Shop"]
    mail = stopped_daemon.app("org.example.Mail/work").status()
    assert (mail["user-id"], mail["client-id"], mail["muted"]) == ("carol", "kiosk-7", True)
    until(lambda: all(each["state"] == "active" for each in shop.subscriptions().values()))
    usual = {"state": "active", "qos": 1, "notify": True, "retry": True, "inbox": True}
    usual |= {"wake": False, "opened": False, "join": False, "silent-withdraws": False}
    usual |= {"muted": False}
    assert shop.subscriptions() == {
        "users/alice": usual | {"title": "Orders", "opened": True},
        "news": usual | {"notify": False, "retry": False, "wake": True, "qos": 0},
    }


def test_the_stored_credential_is_used(stopped_daemon, folder, broker):
    install(folder, stopped_daemon, broker)
    stopped_daemon.start()
    broker.wait_received("connect")
    connect = broker.received("connect")[0]
    assert (connect.method, connect.project) == ("appwrite-session", "shop")
    assert connect.credential in [path.read_text() for path in folder.glob("credential-*")]


def test_inboxes_and_seen_ids_are_whole(shop, broker):
    text, binary = shop.take(2)
    assert (text.id, text.topic, text.text, text.qos) == (3, "users/alice", WAITING, 1)
    assert bytes(binary.extra["payload"]) == b"\xff\x00"

    shop.sign_in(**broker.account("alice"))
    shop.subscribe()
    broker.publish("users/alice", '{"messageId":"read"}', WAITING, "new")
    (new,) = shop.take()
    assert new.text == "new"
    assert new.id > binary.id

    shop.sign_in(**broker.account("bob"))
    assert shop.take_texts() == ["for bob"]


def test_a_waiting_notification_is_shown_and_can_be_clicked(shop, notifications):
    shop.take(2)
    shown = until(lambda: notifications.shown)[0]
    assert (shown.summary, shown.body) == ("Orders", "Shipped")
    notifications.click(shown)
    (opened,) = shop.take()
    assert (opened.text, opened.extra) == (WAITING, {"opened": True})


@pytest.mark.parametrize("folder", NUMBERED[1:], ids=lambda folder: folder.name)
def test_what_format_2_added_is_whole(shop, stopped_daemon, broker, notifications):
    chat, forum = (stopped_daemon.app(f"org.example.{name}") for name in ("Chat", "Forum"))
    status = chat.status()
    assert (status["provider"], status["badge"]) == ("appwrite", 7)
    room = status["subscriptions"]["room"]
    assert (room["join"], room["silent-withdraws"]) == (True, True)
    assert chat.take_texts() == forum.take_texts() == ["for both"]

    chat.sign_in(**broker.account("dora"))
    chat.subscribe()
    broker.push("users/dora", title="Hello")
    shown = until(lambda: [each for each in notifications.shown if each.summary == "Hello"])
    assert "Answer" in shown[0].actions


@pytest.mark.parametrize("folder", NUMBERED[2:], ids=lambda folder: folder.name)
def test_an_inbox_on_a_later_shelf_is_whole(shop, stopped_daemon, broker):
    atlas = stopped_daemon.app("org.example.Atlas")
    assert atlas.take_texts() == ['{"messageId":"shelved"}']
    atlas.subscribe()
    broker.publish("users/erin", '{"messageId":"shelved"}', "new")
    assert atlas.take_texts() == ["new"]
    atlas.sign_in(**broker.account("user0"))
    assert atlas.take_texts() == ["on a shelf of its own"]


@pytest.mark.parametrize("place", ["where it was written", "elsewhere"])
def test_what_release_0_2_stored_opens_whole(desktop, stopped_daemon, broker, place):
    release = FORMATS / "0.2"
    install(release / "state", stopped_daemon, broker)
    shutil.copytree(release / "keyrings", Keyring(desktop).folder)
    Keyring(desktop).start()
    stopped_daemon.configure(credential_store="file")
    # Client ids depend on the machine and on the folder's path.
    mounts = 'mount --bind "$0" /etc/machine-id && mount --bind "$XDG_STATE_HOME" /mnt'
    script = f'{mounts} && XDG_STATE_HOME=/mnt exec "$@"'
    wrapper = ["unshare", "--mount", "sh", "-c", script, release / "machine-id"]
    if place == "elsewhere":
        wrapper = []
    elif desktop.run(*wrapper, "true").returncode != 0:
        pytest.skip("mounting takes root")

    with broker.hold("connack"):  # This broker would refuse those sessions.
        stopped_daemon.start(wrapper=wrapper)
        broker.wait_received("connect", 2)
        used = {connect.credential for connect in broker.received("connect")}
        for name, stored in json.loads((release / "apps.json").read_text()).items():
            app = stopped_daemon.app(name)
            status = app.status()
            assert stored["session"] in used
            assert status["credential-store"] == stored["credential-store"]
            assert (status["client-id"] == stored["client-id"]) == bool(wrapper)
            assert sorted(status["subscriptions"]) == stored["topics"]
            assert [message.text for message in app.inbox()] == stored["inbox"]


def test_a_damaged_file_of_an_older_format_is_salvaged(stopped_daemon, broker, folder):
    install(folder, stopped_daemon, broker)
    path = stopped_daemon.state / "relay.db"
    with contextlib.closing(sqlite3.connect(path)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'seen'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(512))

    with broker.hold("connack"):
        shop = stopped_daemon.start().app()
        assert "damaged" in stopped_daemon.log
        assert (shop.status()["missed"] > 0, shop.inbox()[0].text) == (True, WAITING)
        assert sorted(shop.subscriptions()) == ["news", "users/alice"]


def read_files(folder):
    return {
        path.name: path.read_bytes()
        for path in folder.iterdir()
        if path.name not in ("lock", "origin")
    }


@pytest.mark.parametrize("obstacle", ["a table in the way", "no room"])
def test_a_failed_migration_changes_nothing(desktop, stopped_daemon, obstacle):
    state = shutil.copytree(FORMATS / "1", stopped_daemon.state)
    wrapper = ["prlimit", "--fsize=20000"] if obstacle == "no room" else []
    if obstacle == "a table in the way":
        with contextlib.closing(sqlite3.connect(state / "relay.db")) as db:
            db.execute("CREATE TABLE leftover (x)")
    before = read_files(state)

    result = desktop.run(*wrapper, paths.DAEMON)

    assert result.returncode == 1
    assert "relay.db: It could not be upgraded from format 1" in result.stderr
    assert read_files(state) == before


def test_text_that_format_1_left_in_free_pages_is_cleared(stopped_daemon):
    state = shutil.copytree(FORMATS / "1", stopped_daemon.state)
    with contextlib.closing(sqlite3.connect(state / "relay.db", isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = FAST")
        db.execute("UPDATE state SET trial = ?", [b"marmalade" * 50_000])
        db.execute("UPDATE state SET trial = NULL")
        db.execute("DELETE FROM subscription")  # So it dials no broker.
    assert b"marmalade" in read_files(state)["relay.db"]

    stopped_daemon.start()
    assert not any(b"marmalade" in data for data in read_files(state).values())


def test_format_1_is_not_rewritten_without_room(desktop, stopped_daemon):
    state = shutil.copytree(FORMATS / "1", desktop.folder("old") / "push-relay")
    with contextlib.closing(sqlite3.connect(state / "relay.db")) as db, db:
        db.execute("INSERT INTO entry VALUES (2, 1, 0, 0, 0, 1, 't', '', '', zeroblob(5 << 20))")
        db.execute("DELETE FROM subscription")  # So it dials no broker.
    script = 'mount -t tmpfs -o size=12m tmpfs "$1" && cp -a "$0" "$1" && shift && exec "$@"'
    wrapper = ["unshare", "--mount", "sh", "-c", script, state, desktop.state_home]
    if desktop.run(*wrapper, "true").returncode != 0:
        pytest.skip("mounting a small disk takes root")

    assert stopped_daemon.start(wrapper=wrapper).app().list_apps()
    assert "no room to rewrite" in stopped_daemon.log
