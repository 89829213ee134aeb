"""push-relay doctor."""

import re

import pytest
from gi.repository import GLib

from support import notifications as notification_server
from support.command import succeeds
from support.keyring import Keyring
from support.waiting import until


PROPERTIES = """<interface name="org.freedesktop.DBus.Properties"><method name="Get">
  <arg type="s" direction="in"/><arg type="s" direction="in"/><arg type="v" direction="out"/>
</method></interface>"""


@pytest.fixture
def healthy(app, broker, notifications):
    app.sign_in(**broker.account("alice"))
    app.subscribe()


def failures(result):
    """The checks that failed, by name."""
    assert result.returncode == 1, result.stdout
    lines = result.stdout.splitlines()
    return [line[2:].partition(":")[0] for line in lines if line.startswith("✗")]


def test_all_is_well(command, stopped_daemon, make_broker, notifications):
    broker = make_broker(tls=True)
    stopped_daemon.configure(ca_file=broker.ca_file)
    stopped_daemon.start()
    for name in "org.example.Chat", "org.example.Shop":
        stopped_daemon.app(name).sign_in(**broker.account("alice"))
        stopped_daemon.app(name).subscribe()
    output = succeeds(command("doctor"))
    assert "✓ Notification server: recorder" in output
    lines = output.partition("\n\n")[2].splitlines()
    assert [line for line in lines if line[0] not in "! "] == [
        broker.url,
        "✓ DNS",
        "✓ TCP",
        "✓ TLS",
        "✓ WebSocket upgrade",
        "✓ org.example.Chat: Connected as alice.",
        "✓ org.example.Shop: Connected as alice.",
    ]


def test_no_bus(command, desktop):
    result = command("doctor", env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={desktop.root}/none"})
    assert failures(result) == ["Session bus"]
    assert "dbus-run-session" in result.stdout


def test_no_daemon_and_no_notification_server(command):
    assert failures(command("doctor")) == ["Daemon", "Notification server"]


def test_a_bad_setting(command, daemon, healthy):
    daemon.configure(keep_alive="often")
    result = command("doctor")
    assert failures(result) == ["Settings"]
    assert "keep-alive" in result.stdout


def test_an_unknown_setting_is_a_warning(command, daemon, healthy):
    daemon.configure(keepalive="30")
    assert re.search(r"^! Settings: .*keepalive", succeeds(command("doctor")), re.M)


def test_a_missing_keyring_fails_only_where_it_is_demanded(command, daemon, notifications):
    assert "! Keyring" in succeeds(command("doctor"))
    daemon.configure(credential_store="keyring")
    assert failures(command("doctor")) == ["Keyring"]


def test_a_keyring_open_and_locked(command, desktop, daemon, notifications):
    keyring = Keyring(desktop).start()
    assert "✓ Keyring\n" in succeeds(command("doctor"))
    keyring.lock()
    assert "! Keyring: It is locked" in succeeds(command("doctor"))


def test_a_self_signed_certificate(command, daemon, app, make_broker, notifications):
    broker = make_broker(tls=True)
    app.sign_in(**broker.account("alice"))
    app.subscribe(wait=False)
    app.wait_for_state("offline")
    result = command("doctor")
    assert failures(result) == ["TLS", app.id]
    assert result.stdout.count("ca-file") == 1
    assert "--push-endpoint" not in result.stdout

    daemon.configure(ca_file=broker.ca_file)
    app.wait_for_state("connected")
    succeeds(command("doctor"))


def test_a_host_that_does_not_exist(command, app, broker, notifications):
    host = "x" * 64 + ".invalid"  # Too long a label to be sent to any name server.
    app.sign_in(endpoint=f"https://{host}/v1", project="shop", session=broker.session("alice"))
    result = command("doctor")
    assert failures(result) == ["DNS"]
    assert f"--push-endpoint wss://{host}:8084" in result.stdout


@pytest.mark.parametrize("url", ["wss://{}", "ws://{}:9000/v1", "wss://push.{}", "mqtts://push.{}"])
def test_no_push_endpoint_is_advised_to_someone_who_gave_one(
    command, app, broker, notifications, url
):
    app.sign_in(**broker.account("alice") | {"push-endpoint": url.format("x" * 64 + ".invalid")})
    result = command("doctor")
    assert failures(result) == ["DNS"]
    assert "8084" not in result.stdout


def test_a_closed_port(command, app, broker, notifications):
    app.sign_in(**broker.account("alice"))
    broker.stop()
    assert failures(command("doctor")) == ["TCP"]


def test_a_web_server_in_place_of_the_broker(command, app, broker, notifications):
    app.sign_in(**broker.account("alice"))
    broker.configure(refuse_upgrade=404)
    result = command("doctor")
    assert failures(result) == ["WebSocket upgrade"]
    assert "404" in result.stdout


def test_a_refused_sign_in(command, app, broker, healthy):
    broker.block_user("alice")
    app.wait_for_state("needs-credential")
    result = command("doctor")
    assert failures(result) == [app.id]
    assert f"“push-relay login --app {app.id}”" in result.stdout


def test_a_denied_topic_and_a_muted_app(command, app, healthy):
    app.subscribe("gone", wait=False)
    app.set_muted(True)
    until(lambda: app.status()["subscriptions"]["gone"]["state"] == "denied")
    result = command("doctor")
    assert failures(result) == [app.id]
    assert "denies gone" in result.stdout
    assert "muted" in result.stdout


def test_an_unknown_app(command, healthy):
    assert failures(command("doctor", "--app=org.example.Nobody")) == ["org.example.Nobody"]


def test_an_app_that_cannot_be_woken(command, desktop, app, healthy):
    assert "cannot start it" not in succeeds(command("doctor"))
    app.subscribe(wake=True)
    assert f"{app.id}.service" in succeeds(command("doctor"))
    desktop.add_service(app.id, "/bin/true")
    assert "cannot start it" not in succeeds(command("doctor"))


def serve_notifications(desktop, name, interface, flag, value):
    """A server that has only its name and one boolean property."""
    path, bus = "/org/freedesktop/Notifications", desktop.connect()

    def inform(method, arguments, invocation):
        invocation.return_value(GLib.Variant("(ssss)", [name, "", "", ""]))

    def get(method, arguments, invocation):
        assert tuple(arguments) == (interface, flag)
        invocation.return_value(GLib.Variant("(v)", [GLib.Variant("b", value)]))

    bus.export(path, notification_server.INTERFACE, inform)
    bus.export(path, PROPERTIES, get)
    bus.own(notification_server.NAME)


@pytest.mark.parametrize("on", [False, True])
@pytest.mark.parametrize(
    ("server", "cure"),
    [
        (("Plasma", "org.freedesktop.Notifications", "Inhibited"), "system tray"),
        (("dunst", "org.dunstproject.cmd0", "paused"), "dunstctl set-paused false"),
        (("gnome-shell", "", ""), "top bar"),
    ],
    ids=["Plasma", "dunst", "GNOME"],
)
def test_do_not_disturb(command, desktop, daemon, server, cure, on):
    serve_notifications(desktop, *server, on)
    (desktop.folder("home/.config/glib-2.0/settings") / "keyfile").write_text(
        f"[org/gnome/desktop/notifications]\nshow-banners={str(not on).lower()}\n"
    )
    output = succeeds(command("doctor", env={"GSETTINGS_BACKEND": "keyfile"}))
    assert ("! Do Not Disturb" in output, cure in output) == (on, on)
