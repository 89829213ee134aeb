"""A click presents the app, starts it if need be, and tells it which message."""

import pytest
from gi.repository import GLib

from support.notifications import READ, set_actions
from support.shop import TOPIC, install_app, run_app, wait_until_recorded
from support.waiting import until

MANAGER = """<interface name="org.freedesktop.systemd1.Manager">
  <method name="StartTransientUnit">
    <arg type="s"/><arg type="s"/><arg type="a(sv)"/><arg type="a(sa(sv))"/>
    <arg type="o" direction="out"/>
  </method>
</interface>"""


@pytest.fixture
def launched(desktop):
    """Installs a closed app, and returns a function that gives the tokens of its start."""
    record = desktop.root / "launched"
    record.touch()
    script = desktop.root / "shop.sh"
    script.write_text(
        f'echo "$XDG_ACTIVATION_TOKEN $DESKTOP_STARTUP_ID $#$GLIBC_TUNABLES" >>{record}'
    )
    install_app(desktop, Exec=f"sh {script} %U")
    return record.read_text


def test_a_running_app_gets_the_token_and_the_message(desktop, broker, notifications, join):
    activations = run_app(desktop, "Corner-Shop")
    shop = join("Corner-Shop/work", opened=True)
    payload = broker.push(TOPIC, {"data": {"id": 7}}, title="Sale")
    shop.take()
    notifications.click(notifications.wait_for()[0], "token-1")
    until(lambda: activations)
    assert activations == [{"activation-token": "token-1", "desktop-startup-id": "token-1"}]
    [entry] = shop.inbox()
    assert (entry.topic, entry.text, entry.extra["opened"]) == (TOPIC, payload, True)


def test_a_token_serves_one_click_and_no_entry_comes_unasked(desktop, broker, notifications, join):
    activations = run_app(desktop)
    shop = join()
    broker.publish(TOPIC, "One", "Two", "Three")
    shop.take(3)
    one, two, three = notifications.wait_for(3)
    notifications.click(one, "token-1", action="not ours")
    notifications.click(two)
    notifications.click(three, "token-3")
    until(lambda: len(activations) >= 2)
    assert [data.get("activation-token") for data in activations] == [None, "token-3"]
    assert shop.inbox() == []


def test_a_click_counts_after_a_restart(desktop, daemon, broker, notifications, join):
    run_app(desktop)
    shop = join(opened=True)
    payload = broker.push(TOPIC, title="Sale")
    shop.take()
    [shown] = notifications.wait_for()
    wait_until_recorded(broker, notifications, join)
    daemon.restart()
    shop.wait_for_state("connected")
    notifications.click(shown)
    assert shop.take_texts() == [payload]


def test_a_closed_app_starts_from_its_desktop_file(launched, broker, notifications, join):
    join()
    broker.push(TOPIC, title="Sale", action="never-passed-on")
    notifications.click(notifications.wait_for()[0], "token-1")
    assert until(launched) == "token-1 token-1 0\n"


def test_under_systemd_the_app_is_a_unit_of_its_own(
    desktop, launched, stopped_daemon, broker, notifications
):
    units = []

    def start_unit(_method, arguments, invocation):
        units.append((arguments[0], dict(arguments[2])))
        invocation.return_value(GLib.Variant("(o)", ["/job"]))

    systemd = desktop.connect()
    systemd.export("/org/freedesktop/systemd1", MANAGER, start_unit)
    systemd.own("org.freedesktop.systemd1")
    shop = stopped_daemon.start(wrapper=["sh", "-c", 'SYSTEMD_EXEC_PID=$$ exec "$0"']).app()
    shop.sign_in(**broker.account())
    shop.subscribe()
    broker.push(TOPIC, title="Sale")
    notifications.click(notifications.wait_for()[0], "token-1")

    [(name, unit)] = until(lambda: units)
    assert name.startswith("app-org.example.Shop@")
    assert unit["ExitType"] == "cgroup"
    assert unit["PartOf"] == ["graphical-session.target"]
    [(program, argv, flags)] = unit["ExecStartEx"]
    assert flags == ["no-env-expand"]
    environment = dict(setting.split("=") for setting in unit["Environment"])
    desktop.run(program, *argv[1:], env=environment).check_returncode()
    assert until(launched) == "token-1 token-1 0\n"


def test_the_entry_goes_if_the_app_cannot_be_started(daemon, broker, notifications, join):
    shop = join(opened=True, inbox=False)
    broker.push(TOPIC, title="Sale")
    notifications.click(notifications.wait_for()[0])
    until(lambda: "Cannot start" in daemon.log)
    until(lambda: shop.inbox() == [])


def test_an_app_that_cannot_be_started_can_be_signed_out(desktop, broker, notifications, join):
    install_app(desktop, Exec="/not/there")
    shop = join()
    broker.push(TOPIC, title="Sale")
    notifications.click(notifications.wait_for()[0])
    [notice] = notifications.wait_for_visible("Cannot start Corner Shop")
    notifications.press(notice, "Sign Out")
    shop.wait_for_state("signed-out")
    notifications.wait_for_visible()


def test_a_press_starts_an_app_by_the_file_with_its_window_class(
    desktop, daemon, broker, notifications
):
    record = desktop.root / "started"
    install_app(desktop, Exec=f"touch {record}", StartupWMClass="team-chat")
    chat = daemon.app()
    chat.id = "team-chat"
    chat.sign_in(**broker.account())
    chat.subscribe(inbox=False, wake=True)
    set_actions(chat, "", READ)
    broker.push(TOPIC, title="Hello")
    [shown] = notifications.wait_for()
    assert (shown.hints["desktop-entry"], record.exists()) == ("org.example.Shop", False)
    notifications.press(shown, "Mark as read")
    until(record.exists)
    assert chat.take()[0].extra["action"] == "read"


def test_the_commands_own_open_the_settings_or_nothing(desktop, daemon, broker, notifications):
    command = daemon.app("org.pushrelay.Command")
    command.sign_in(**broker.account())
    command.subscribe()
    broker.push(TOPIC, title="Without")
    assert notifications.wait_for()[0].actions == []

    record = desktop.root / "opened"
    settings = install_app(desktop, Exec=f"touch {record}")
    settings.rename(settings.with_name("org.pushrelay.Settings.desktop"))
    broker.push(TOPIC, title="With")
    shown = notifications.wait_for(2)[1]
    assert shown.actions == ["default", "Open"]
    notifications.click(shown)
    until(record.exists)


def test_the_call_to_sign_in_opens_the_app(desktop, broker, notifications, join):
    install_app(desktop)
    # A session that is refused this soon would count as a logout.
    shop = join(opened=True, account=broker.account(jwt=broker.jwt("alice")))
    broker.block_user("alice")
    [shown] = notifications.wait_for()
    assert (shown.summary, shown.app_name) == ("Sign in to Corner Shop again", "Corner Shop")
    activations = run_app(desktop)
    notifications.click(shown)
    until(lambda: activations)
    assert shop.inbox() == []
