"""What libpush-relay keeps up to date by itself: a status, its topics, and the list of apps."""

from support.library import LibraryApp
from support.waiting import until

TOPIC = "users/alice"


def wait_for_apps(client, expected):
    client.process.wait_until(lambda: client.seen("apps")[-1:] == [expected], repr(expected))


def test_status_and_topics_follow_another_process(desktop, app, broker):
    client = LibraryApp(desktop)
    client.wait_for("status")
    assert client.do("live-topics") == ""

    app.sign_in(**broker.account("alice"))
    app.subscribe(TOPIC, *broker.add_topics(["news"]))
    app.subscribe("closed", wait=False)
    client.wait_for_answer(f"closed/denied news/active {TOPIC}/active", "live-topics")
    assert client.do("live", "user-id") == "alice"

    app.unsubscribe("closed", TOPIC)
    client.wait_for_answer("news/active", "live-topics")
    app.subscribe("news", wake=True)
    client.wait_for_answer("news/active/wake", "live-topics")

    broker.publish("news", "one")
    client.wait_for_answer("1", "live", "pending")
    app.take()
    client.do("refresh")
    client.wait_for_answer("0", "live", "pending")


def test_the_list_follows_apps_and_restarts(desktop, stopped_daemon, broker):
    client = LibraryApp(desktop)
    client.do("watch-apps")
    assert client.wait_for("apps")[0].startswith("not-installed: ")
    daemon = stopped_daemon.start()
    wait_for_apps(client, "")

    shop, mail = daemon.app("org.example.Shop"), daemon.app("org.example.Mail/work")
    for each in (shop, mail):
        each.sign_in(**broker.account("alice"))
    shop.subscribe()
    broker.publish(TOPIC, "one")
    both = "org.example.Mail/work=idle,0 org.example.Shop={},1"
    wait_for_apps(client, both.format("connected"))

    daemon.stop()
    wait_for_apps(client, both.format("unavailable"))
    daemon.start()
    wait_for_apps(client, both.format("connected"))

    shop.sign_out()
    wait_for_apps(client, "org.example.Mail/work=idle,0")
    shop.sign_in(**broker.account("bob"))
    wait_for_apps(client, "org.example.Mail/work=idle,0 org.example.Shop=idle,0")
    client.do("unref-apps")
    mail.sign_out()
    client.do("status")


def test_badge_muting_and_target_show_in_the_live_status(desktop, app, broker):
    app.sign_in(**broker.rest_account("alice"))
    client = LibraryApp(desktop)
    until(lambda: client.do("live", "target") != "none")
    changes = len(client.seen("status"))
    client.do("badge", 7)
    client.wait_for("status", changes + 1)
    client.wait_for_answer("7", "live", "badge")

    client.do("mute-for", 3600)
    client.wait_for_answer("TRUE", "live", "muted")
    assert int(client.do("live", "muted-until")) == app.status()["muted-until"]
