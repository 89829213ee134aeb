"""push-relay-settings on a virtual screen, through AT-SPI and the keyboard.

With PUSH_RELAY_PICTURES=FOLDER, the tests keep pictures of what they reach.
"""

import datetime
import os
import re
import time

import pytest

from support import paths
from support.app import NAME
from support.command import NO_LEAK_CHECK
from support.keyring import Keyring
from support.screen_reader import ScreenReader
from support.shop import TOPIC, install_app
from support.waiting import until

APP = "org.pushrelay.Settings"
PROGRAM = paths.BUILD / "tools/settings/push-relay-settings"
MARKUP = "<b>Tom</b> & _Jerry"
END_SESSION = "Also end the session on the server, which signs you out of the app"


class Window(ScreenReader):
    def __init__(self, desktop):
        super().__init__(desktop)
        # LeakSanitizer cannot follow the offsets that fontconfig keeps in place of pointers.
        suppressions = desktop.root / "leaks"
        suppressions.write_text("leak:libfontconfig\n")
        self.env["LSAN_OPTIONS"] = f"suppressions={suppressions}"
        self.process = None

    def open(self, **env):
        self.process = self.desktop.spawn(PROGRAM, env=self.env | env)
        self.id = self.focus_window("Push Relay")

    def open_app(self, name="Corner Shop", **env):
        """Starts the program if need be."""
        if not self.process:
            self.open(**env)
        self.tab_to("list item", name)
        self.press("Return")
        self.find("button", "Stop Messages…")

    def wait_for_row(self, name, *fragments):
        """Waits for a row whose description has all `fragments`."""

        def fits(node):
            return node[1:3] == ("list item", name) and all(
                fragment in node.description for fragment in fragments
            )

        self.wait_for(lambda window: any(map(fits, window.walk())), f"{name}: {fragments}")

    def wait_for_rows(self, list_name, *names):
        def rows(window):
            found = window.find("list", list_name)
            return tuple(row.name for row in found.children) if found else ()

        self.wait_for(lambda window: rows(window) == names, f"{list_name}: {names}")

    def open_details(self):
        self.tab_to("button", "Details")
        self.press("Return")

    def wait_for_focus(self, role, name):
        until(lambda: self.focused()[1:3] == (role, name), f"the focus on {name}")

    def keep_picture(self, name):
        if folder := os.environ.get("PUSH_RELAY_PICTURES"):
            take = ["import", "-pause", "2", "-screen", "-window", self.id, f"{folder}/{name}.png"]
            self.desktop.run(*take, env=self.env)

    def close(self):
        self.focus_window("Push Relay")
        self.press("ctrl+w")
        assert self.process.wait() == 0
        assert "markup" not in self.process.log


@pytest.fixture
def window(desktop):
    return Window(desktop)


@pytest.fixture
def shop(desktop, broker, join):
    install_app(desktop, Icon="package-x-generic")
    broker.add_topics(["offers", "orders"])
    return join("Shop", TOPIC, "offers", "orders", account=broker.rest_account())


@pytest.mark.parametrize("animated", [False, True])
def test_the_list_follows_the_apps(desktop, daemon, broker, join, window, animated):
    if animated:
        window.gtk_settings.unlink()
        # With animations, some runs end with a few KB leaked, from allocations with no stack.
        window.env |= NO_LEAK_CHECK
    window.open()
    window.wait_for_text("No Apps Yet")
    window.wait_for_focus("button", "Check Setup")
    window.keep_picture("empty")

    install_app(desktop, Icon="package-x-generic")
    shop = join()
    window.wait_for_row("Corner Shop", "Receiving messages")
    window.wait_for_focus("list item", "Corner Shop")

    install_app(desktop, "Zoo", Name=MARKUP)
    others = [join("Zoo/work", user="bob"), daemon.app("org.pushrelay.Command")]
    others[1].sign_in(**broker.account())
    window.wait_for_rows("Apps", f"{MARKUP} (work)", "Command Line", "Corner Shop")
    window.wait_for_row("Command Line", "not asking for messages")
    broker.block_user("bob")
    window.wait_for_row(f"{MARKUP} (work)", "Needs you to sign in again")
    shop.set_muted(True)
    window.wait_for_row("Corner Shop", "Muted")
    window.keep_picture("list")

    window.open_app()
    shop.sign_out()
    window.wait_for_rows("Apps", f"{MARKUP} (work)", "Command Line")
    assert window.focused().role == "list item"
    for other in others:
        other.sign_out()
    window.wait_for_text("No Apps Yet")
    window.close()


def test_without_a_daemon_it_says_so_until_one_comes(stopped_daemon, window):
    window.open()
    window.wait_for_text("Push Relay Is Not Running")
    window.keep_picture("no-daemon")
    window.click("Try Again")
    window.find("dialog", "Could Not Start Push Relay")
    window.click("Close")
    stopped_daemon.start()
    window.wait_for_text("No Apps Yet")
    assert not window.read().find("button", "Try Again")


def test_an_apps_page_shows_its_inbox_and_takes_nothing(broker, shop, window):
    window.open_app()
    assert not window.read().find("list", "Apps")
    window.wait_for_row("Last Message", "None yet")
    window.wait_for_text("Nothing is waiting for the app.")

    broker.push("orders", title="Your order has shipped", body="It arrives on Thursday.")
    window.wait_for_row("Your order has shipped", "It arrives on Thursday.")
    window.wait_for_row("Last Message", ":")
    window.keep_picture("app")

    broker.push(TOPIC, title=MARKUP, body=f"{MARKUP}\nbye")
    broker.publish("offers", "ä" * 20000)
    broker.publish("orders", b"\xff\x00")
    broker.push(TOPIC, {"data": {"n": 1}})
    window.wait_for_row(MARKUP, f"{MARKUP} bye")
    window.wait_for_row("offers", "ä" * 300 + "…")
    window.wait_for_row("orders", "Data for the app")
    window.wait_for_row("Messages to You", "Data for the app")
    window.wait_for_text(MARKUP, "5 messages are kept until the app takes them.")

    assert not window.read().find("list item", "Server")
    window.open_details()
    window.wait_for_row("Server", broker.url)
    window.wait_for_row("User", "alice")

    window.press("Escape")
    window.wait_for_focus("list item", "Corner Shop")
    shop.take(4)
    window.open_app()
    window.wait_for_rows("Waiting Messages", "Messages to You")
    window.close()
    assert len(shop.inbox()) == 1


def test_long_lists_come_in_parts(desktop, broker, join, window):
    install_app(desktop)
    topics = broker.add_topics(f"topic-{number:02}" for number in range(21))
    join("Shop", *topics)
    window.open_app()
    window.wait_for_rows("Topics", *topics[:20])
    window.click("Show More")
    window.wait_for_rows("Topics", *topics)

    titles = [str(number) for number in range(22)]
    for title in titles:
        broker.push(topics[0], title=title)
    window.wait_for_text("22 messages are kept until the app takes them.")
    titles.reverse()
    window.wait_for_rows("Waiting Messages", *titles[:20])
    window.click("Show More")
    window.wait_for_rows("Waiting Messages", *titles)
    assert not window.read().find("button", "Show More")


def test_a_message_can_be_read_whole(desktop, broker, shop, window):
    title, body = "Z" + "\u030a\u0323" * 40 + "algo", "A long story. " * 200 + "\nThe end."
    broker.push(TOPIC, title="First", body="Before it")
    broker.push(TOPIC, title=title, body=body)
    broker.push(TOPIC, title="Last", body="After it")
    window.open_app()
    window.wait_for_rows("Waiting Messages", "Last", title, "First")
    window.tab_to("list item", title)
    window.keep_picture("accents")
    window.press("Return")
    text = (*window.find("text box", "Message").address, "org.a11y.atspi.Text")
    assert desktop.bus.call(text, "GetText", "ii", 0, -1) == f"{title}\n\n{body}"
    window.keep_picture("message")


@pytest.mark.parametrize(
    ("clock", "pattern"), [("12h", r"\d?\d:\d\d [AP]M"), ("24h", r"\d\d:\d\d")]
)
def test_times_follow_the_desktops_clock(desktop, broker, shop, window, clock, pattern):
    settings = desktop.folder("home/.config/glib-2.0/settings") / "keyfile"
    settings.write_text(f"[org/gnome/desktop/interface]\nclock-format='{clock}'\n")
    broker.push(TOPIC, title="Hello")
    window.open_app(XDG_CURRENT_DESKTOP="ubuntu:GNOME", GSETTINGS_BACKEND="keyfile")
    window.wait_for_row("Last Message", ":")
    assert re.search(f"(^|, ){pattern}$", window.find("list item", "Last Message").description)


def test_a_row_leads_to_the_desktops_own_settings(desktop, shop, window):
    program, opened = desktop.folder("bin") / "systemsettings", desktop.root / "opened"
    program.write_text(f'#!/bin/sh\necho "$@" > {opened}.new; mv {opened}.new {opened}\n')
    program.chmod(0o755)
    window.open_app(XDG_CURRENT_DESKTOP="KDE", PATH=f"{program.parent}:{desktop.env['PATH']}")
    window.tab_to("list item", "Desktop Notification Settings")
    window.press("Return")
    until(opened.exists)
    assert opened.read_text() == "kcm_notifications\n"


def test_it_says_when_messages_may_have_been_missed(broker, shop, window):
    window.open_app()
    broker.open_ledger()
    broker.wait_acknowledged()
    broker.stop()
    for number in range(6):
        broker.push(TOPIC, title=str(number))
    broker.start()
    window.wait_for(lambda w: any("may be missing" in text for text in w.texts), "the warning")
    window.find("button", "Open the App")
    window.keep_picture("missed")


def mute(window, shop, choice):
    """Returns when it ends."""
    window.tab_to("button", "Mute")
    window.press("space")
    window.tab_to("menu item", choice)
    window.press("Return")
    window.wait_for_row("Notifications", "Muted until ")
    return shop.status()["muted-until"]


def test_muting(shop, window):
    window.open_app()
    before = time.time()
    assert before + 3599 <= mute(window, shop, "For an Hour") <= time.time() + 3601
    assert "checked" not in window.find("switch", "Notifications").states
    assert "sensitive" not in window.find("switch", "offers").states
    window.keep_picture("muted")

    window.tab_to("switch", "Notifications")
    window.press("space")
    until(lambda: not shop.status()["muted"])
    window.wait_for(lambda w: "sensitive" in w.find("switch", "offers").states, "the topics")
    window.press("space")
    until(lambda: shop.status()["muted"])
    assert shop.status()["muted-until"] == 0


@pytest.mark.parametrize(("hour", "days"), [(1, 0), (6, 1), (21, 1)])
def test_tomorrow_is_the_morning_after_sleeping(shop, window, hour, days):
    offset = (hour - datetime.datetime.now(datetime.UTC).hour + 12) % 24 - 12
    zone = datetime.timezone(datetime.timedelta(hours=offset))
    morning = datetime.datetime.now(zone).replace(hour=8, minute=0, second=0)
    window.open_app(TZ=f"TEST{-offset:+}")
    late = mute(window, shop, "Until Tomorrow") - (morning.timestamp() + days * 86400)
    assert -2 <= late < 90


def test_a_topics_switch_changes_only_its_notifications_even_offline(broker, shop, window):
    shop.subscribe("offers", title="sales", wake=True)
    window.open_app()
    window.wait_for_rows("Topics", "Messages to You", "orders", "sales")
    broker.stop()
    window.wait_for_row("Cannot reach its server", "keeps trying")
    window.keep_picture("offline")
    before = shop.subscriptions()

    window.tab_to("switch", "sales")
    window.press("space")
    until(lambda: not shop.subscriptions()["offers"]["notify"])
    shop.subscribe("offers", notify=True, wait=False)  # As the app does at its next start.
    muted = before["offers"] | {"notify": False, "muted": True}
    assert shop.subscriptions() == before | {"offers": muted}
    window.press("space")
    until(lambda: shop.subscriptions() == before)

    shop.subscribe("offers", notify=False, wait=False)
    window.wait_for(lambda w: "checked" not in w.find("switch", "sales").states, "it to be off")

    window.tab_to("button", "Check Setup")
    window.press("Return")
    window.wait_for_row("Server", "Problem")
    window.keep_picture("check-unreachable")
    window.press("alt+Left")
    window.wait_for_focus("button", "Check Setup")


def test_a_change_that_fails_is_reported_and_taken_back(daemon, shop, window):
    window.open_app()
    window.wait_for_text("Nothing is waiting for the app.")
    daemon.stop()
    window.find("list item", "Not receiving messages")
    for switch in ("offers", "Notifications"):
        window.click(switch, "switch")
        window.find("dialog", "Could Not Change Notifications")
        window.click("Close")
        assert "checked" in window.find("switch", switch).states


def test_a_stopped_daemon_can_be_started(desktop, daemon, shop, window):
    window.open_app()
    window.wait_for_text("Nothing is waiting for the app.")
    daemon.stop()
    window.wait_for_text("Push Relay is not running\nNo messages arrive until it is started.")
    desktop.add_service(NAME, paths.DAEMON)
    window.keep_picture("stopped")
    assert not desktop.bus.has_owner(NAME)
    window.click("Try Again")
    window.find("list item", "Receiving messages")
    assert not window.read().find("button", "Try Again")


def test_a_computer_without_a_network_gets_one_banner(daemon, join, shop, window):
    join("Zoo", user="bob")
    daemon.stop()
    alone = ("unshare", "--map-current-user", "--net")
    daemon.start(wrapper=alone, env={"GIO_USE_NETWORK_MONITOR": "netlink"})
    window.open()
    window.wait_for_text("This computer is offline\nMessages arrive again when it is back online.")
    window.wait_for(
        lambda w: [row.description for row in w.find("list", "Apps").children] == ["", ""],
        "rows that leave the problem to the banner",
    )
    window.keep_picture("no-network")
    window.click("Try Again")
    window.find("dialog", "Still Offline")


def test_a_refused_sign_in_offers_to_open_the_app(desktop, broker, shop, window):
    opened = desktop.root / "opened"
    install_app(desktop, Exec=f"touch {opened}")
    window.open_app()
    broker.block_user("alice")
    window.wait_for_row("Needs you to sign in again", "Open the app and sign in.")
    window.keep_picture("refused")
    window.click("Open the App")
    until(opened.exists)


def test_the_command_has_no_app_to_open(daemon, broker, window):
    command = daemon.app("org.pushrelay.Command")
    command.sign_in(**broker.account())
    command.subscribe()
    broker.block_user("alice")
    window.open_app("Command Line")
    window.wait_for_row("Needs you to sign in again", "push-relay login")
    assert not window.read().find("button", "Open the App")


def test_a_denied_topic_is_marked(broker, shop, window):
    shop.subscribe("secret", wait=False)
    window.open_app()
    window.find("list item", "Some topics are refused")
    window.wait_for_row("secret", "Refused by the server")


def test_a_locked_keyring_is_not_taken_for_a_lost_sign_in(desktop, stopped_daemon, broker, window):
    keyring = Keyring(desktop).start()
    shop = stopped_daemon.start().app()
    shop.sign_in(**broker.account())
    shop.subscribe()
    stopped_daemon.stop()
    keyring.lock()
    stopped_daemon.start()
    window.open_app(shop.id)
    window.wait_for_row("Waiting for the keyring", "Unlock the keyring")


def ask_to_stop(window):
    window.click("Stop Messages…")
    return window.find("dialog", "Stop Messages for Corner Shop?")


def test_an_uninstalled_app_is_marked_and_can_be_removed(desktop, join, window):
    file = install_app(desktop)
    shop = join()
    file.unlink()
    window.open_app()
    window.wait_for_row("No longer installed", "until it is signed out")
    window.keep_picture("uninstalled")
    # It gave no endpoint, so there is no server to ask.
    assert not ask_to_stop(window).find("checkbox", END_SESSION)
    window.click("Stop Messages")
    window.wait_for_text("No Apps Yet")
    assert shop.list_apps() == []


def test_removing_asks_first_and_leaves_the_session(broker, shop, window):
    window.open_app()
    ask_to_stop(window)
    window.focus_window("Stop .*")
    window.keep_picture("remove")
    window.press("Escape")
    window.find("button", "Stop Messages…")
    assert shop.status()["state"] == "connected"

    ask_to_stop(window)
    window.click("Stop Messages")
    window.wait_for_text("No Apps Yet")
    assert shop.list_apps() == []
    assert broker.calls("DELETE", "sessions") == []


def test_removing_with_the_session_waits_for_the_server(broker, shop, window):
    def remove():
        ask_to_stop(window)
        window.focus_window("Stop .*")
        window.tab_to("checkbox", END_SESSION)
        window.press("space", "alt+s")

    until(broker.targets)
    window.open_app()
    with broker.fail_rest(503):
        remove()
        window.find("dialog", "Could Not End the Session")
        window.keep_picture("not-ended")
        window.click("Close")
    assert shop.list_apps() == [shop.id]

    remove()
    window.wait_for_text("No Apps Yet")
    assert shop.list_apps() == []
    assert broker.targets() == []


def test_the_check_and_the_sample(desktop, broker, notifications, shop, window):
    install_app(desktop, Name=MARKUP)
    until(lambda: shop.status()["target"])
    window.open()
    window.tab_to("list item", "Check Setup")
    window.press("Return")
    window.wait_for_row("Server", "Passed")
    window.wait_for_row(MARKUP, "Passed", "Receiving messages")
    window.wait_for_row("Keyring", "Warning")
    window.wait_for_focus("list item", "1 warning")
    assert not any("WebSocket" in text or str(broker.port) in text for text in window.read().texts)
    window.keep_picture("check")
    window.open_details()
    window.find("list", "Details")
    window.keep_picture("check-details")

    window.click("Show")
    [shown] = notifications.wait_for()
    assert (shown.summary, shown.hints["desktop-entry"]) == ("Sample Notification", APP)

    notifications.stop()
    window.click("Check Again")
    window.wait_for_row("Notifications", "Problem", "Start a notification server")
    window.find("list item", "1 problem found")
    window.click("Show")
    window.find("dialog", "Could Not Show a Notification")


def test_every_page_fits_a_narrow_window_and_names_its_controls(desktop, broker, join, window):
    def check(picture):
        window.xdotool("windowsize", window.id, "500", "720")
        until(lambda: window.measure_width() > 400)
        # GTK keeps the content at its least width, whatever the window gets.
        window.xdotool("windowsize", window.id, "360", "720")
        until(lambda: window.measure_width() <= 360)
        window.keep_picture(picture)
        for node in window.read().walk():
            if "focusable" in node.states and node.role != "list":
                assert node.name, node
                assert not node.name.startswith(("_", "Gtk", "Adw")), node

    name, topic = "Donaudampfschifffahrtsgesellschaft" * 3, "t" * 36
    install_app(desktop, Name=name)
    join("Shop", *broker.add_topics([topic]), user="u" * 36)
    broker.push(topic, title="W" * 200, body="A long story. " * 50)
    window.open(ADW_DEBUG_COLOR_SCHEME="prefer-dark")
    window.find("list item", name)
    check("narrow-list")
    window.open_app(name)
    window.find("list item", "W" * 200)
    check("narrow-app")
    window.press("Escape")
    window.find("list", "Apps")
    window.press("alt+c")
    window.wait_for_row("Server", "Passed")
    check("narrow-check")
    window.close()


def test_a_click_on_our_own_notification_opens_it(desktop, daemon, broker, notifications, window):
    entry = desktop.folder("home/.local/share/applications") / f"{APP}.desktop"
    entry.write_text(PROGRAM.with_name(entry.name).read_text())
    desktop.env["PATH"] += f":{PROGRAM.parent}"
    daemon.restart()
    variables = [f"{name}={value}" for name, value in window.env.items()]
    desktop.add_service(APP, "/usr/bin/env", *variables, PROGRAM, "--gapplication-service")
    command = daemon.app("org.pushrelay.Command")
    command.sign_in(**broker.account())
    command.subscribe()

    broker.push(TOPIC, title="Hello")
    notifications.click(notifications.wait_for()[0])
    window.wait_for_row("Command Line", "Receiving messages")

    assert desktop.run(PROGRAM, env=window.env).returncode == 0
    assert len(window.xdotool("search", "--onlyvisible", "--name", "^Push Relay$").split()) == 1
    window.focus_window("Push Relay")
    window.press("ctrl+q")
    until(lambda: not desktop.bus.has_owner(APP))
