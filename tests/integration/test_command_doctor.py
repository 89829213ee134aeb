"""push-relay doctor."""

import re
import select
import socket
import socketserver
import threading

import pytest
from gi.repository import GLib

from support import notifications as notification_server
from support.command import is_in_own_network, succeeds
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


def failed_step(result):
    """The step of the connection, where the server is the one failure."""
    assert failures(result) == ["Server"]
    return re.search(r"^✗ Server: .*\n  (.*?): ", result.stdout, re.M)[1]


def test_all_is_well(command, stopped_daemon, make_broker, notifications):
    broker = make_broker(tls=True)
    stopped_daemon.configure(ca_file=broker.ca_file)
    stopped_daemon.start()
    for name in "org.example.Chat", "org.example.Shop":
        stopped_daemon.app(name).sign_in(**broker.account("alice"))
        stopped_daemon.app(name).subscribe()
    output = succeeds(command("doctor"))
    assert "✓ Notifications: The desktop shows them  recorder" in output
    lines = output.partition("\n\n")[2].splitlines()
    receiving = "Receiving messages  User alice, whose credential is in a private file."
    assert [line for line in lines if line[0] not in "! "] == [
        broker.url,
        "✓ Server: It can be reached  DNS, TCP, TLS, WebSocket upgrade",
        f"✓ org.example.Chat: {receiving}",
        f"✓ org.example.Shop: {receiving}",
    ]


def test_no_bus(command, desktop):
    result = command("doctor", env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={desktop.root}/none"})
    assert failures(result) == ["Service"]
    assert "dbus-run-session" in result.stdout


def test_a_missing_daemon_is_the_one_finding(command):
    assert failures(command("doctor")) == ["Service"]


def test_no_notification_server(command, daemon):
    assert failures(command("doctor")) == ["Notifications"]


def test_it_starts_no_notification_server(command, desktop, daemon):
    desktop.add_service(notification_server.NAME, "/bin/touch", desktop.home / "started")
    assert "! Notifications" in succeeds(command("doctor"))
    assert not (desktop.home / "started").exists()


def test_a_bad_setting(command, daemon, healthy):
    daemon.configure(keep_alive="often")
    result = command("doctor")
    assert failures(result) == ["Settings"]
    assert "keep-alive" in result.stdout


def test_an_unknown_setting_is_a_warning(command, daemon, healthy):
    daemon.configure(keepalive="30")
    assert re.search(r"^! Settings: .*\n.*keepalive", succeeds(command("doctor")), re.M)


def test_a_missing_keyring_fails_only_where_it_is_demanded(command, daemon, notifications):
    assert "! Keyring" in succeeds(command("doctor"))
    daemon.configure(credential_store="keyring")
    assert failures(command("doctor")) == ["Keyring"]


def test_a_keyring_open_and_locked(command, desktop, daemon, notifications):
    keyring = Keyring(desktop).start()
    assert "✓ Keyring" in succeeds(command("doctor"))
    keyring.lock()
    assert "! Keyring: It is locked" in succeeds(command("doctor"))


def test_the_keyring_gets_no_tick_for_a_credential_in_a_file(command, desktop, healthy):
    Keyring(desktop).start(unlocked=False)
    output = succeeds(command("doctor"))
    assert ("✓ Keyring" in output, "credential is in a private file" in output) == (False, True)


def test_a_credential_that_waits_in_a_file_for_the_keyring(
    command, desktop, daemon, notifications, join
):
    daemon.configure(credential_store="file")
    join()
    Keyring(desktop).start().lock()
    daemon.configure(credential_store="auto")
    assert "! Keyring: Some sign-ins are still in private files" in succeeds(command("doctor"))


def test_an_offline_computer_is_the_one_finding(command, request):
    if not is_in_own_network(request):
        return
    daemon = request.getfixturevalue("stopped_daemon")
    daemon.start(env={"GIO_USE_NETWORK_MONITOR": "netlink"})
    broker = request.getfixturevalue("broker")
    request.getfixturevalue("notifications")
    for n in range(3):
        app = daemon.app(f"org.example.App{n}")
        app.sign_in(**broker.account("alice") | {"push-endpoint": f"ws://192.0.2.{n + 1}"})
        app.subscribe(wait=False)
        app.wait_for_state("offline")
    assert failures(command("doctor")) == ["Network"]
    assert "This computer is offline" in succeeds(command("status"))


def test_a_self_signed_certificate(command, daemon, app, make_broker, notifications):
    broker = make_broker(tls=True)
    app.sign_in(**broker.account("alice"))
    app.subscribe(wait=False)
    app.wait_for_state("offline")
    result = command("doctor")
    assert failed_step(result) == "TLS"
    assert result.stdout.count("ca-file") == 1
    assert "--push-endpoint" not in result.stdout

    daemon.configure(ca_file=broker.ca_file)
    app.wait_for_state("connected")
    succeeds(command("doctor"))


def test_a_host_that_does_not_exist(command, app, broker, notifications):
    host = "x" * 64 + ".invalid"  # Too long a label to be sent to any name server.
    app.sign_in(endpoint=f"https://{host}/v1", project="shop", session=broker.session("alice"))
    result = command("doctor")
    assert failed_step(result) == "DNS"
    assert f"--push-endpoint wss://{host}:8084" in result.stdout


@pytest.mark.parametrize("url", ["wss://{}", "ws://{}:9000/v1", "wss://push.{}", "mqtts://push.{}"])
def test_no_push_endpoint_is_advised_to_someone_who_gave_one(
    command, app, broker, notifications, url
):
    app.sign_in(**broker.account("alice") | {"push-endpoint": url.format("x" * 64 + ".invalid")})
    result = command("doctor")
    assert failed_step(result) == "DNS"
    assert "8084" not in result.stdout


def test_a_closed_port(command, app, broker, notifications):
    app.sign_in(**broker.account("alice"))
    broker.stop()
    assert failed_step(command("doctor")) == "TCP"


def test_a_web_server_in_place_of_the_broker(command, app, broker, notifications):
    app.sign_in(**broker.account("alice"))
    broker.configure(refuse_upgrade=404)
    result = command("doctor")
    assert failed_step(result) == "WebSocket upgrade"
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
    assert "Muted" in result.stdout


def test_an_unknown_app(command, healthy):
    assert failures(command("doctor", "--app=org.example.Nobody")) == ["org.example.Nobody"]


def test_an_app_that_cannot_be_woken(command, desktop, app, healthy):
    assert "nothing can start it" not in succeeds(command("doctor"))
    app.subscribe(wake=True)
    assert f"{app.id}.service" in succeeds(command("doctor"))
    desktop.add_service(app.id, "/bin/true")
    assert "nothing can start it" not in succeeds(command("doctor"))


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
    assert ("! Notifications: Do Not Disturb" in output, cure in output) == (on, on)


def switch_off_in_gnome(desktop, off):
    (desktop.folder("home/.config/glib-2.0/settings") / "keyfile").write_text(
        f"[org/gnome/desktop/notifications/application/{off.lower().replace('.', '-')}]\n"
        "enable=false\n"
    )


def switch_off_in_plasma(desktop, off):
    (desktop.config_home / "plasmanotifyrc").write_text(
        "[Applications][org.example.Shop]\nSeen=true\n\n" * (off != "org.example.Shop")
        + f"[Applications][{off}]\nSeen=true\nShowPopups=false\n"
    )


@pytest.mark.parametrize(
    ("server", "switch_off"),
    [
        (("gnome-shell", "", ""), switch_off_in_gnome),
        (("Plasma", "org.freedesktop.Notifications", "Inhibited"), switch_off_in_plasma),
    ],
    ids=["GNOME", "Plasma"],
)
def test_the_desktops_own_switch_for_an_app(command, desktop, join, server, switch_off):
    serve_notifications(desktop, *server, False)
    apps = [join("Chat").id, join("Shop").id]
    for off in apps:
        switch_off(desktop, off)
        output = succeeds(command("doctor", env={"GSETTINGS_BACKEND": "keyfile"}))
        assert re.findall(r"^! (.*): .* off in the desktop", output, re.M) == [off]


def test_a_permission_that_the_portals_keep(command, desktop, notifications, join):
    name, bus = "org.freedesktop.impl.portal.PermissionStore", desktop.connect()
    interface = f"""<interface name="{name}"><method name="GetPermission">
      {'<arg type="s" direction="in"/>' * 3}<arg type="as" direction="out"/>
    </method></interface>"""

    def get(method, arguments, invocation):
        denied = tuple(arguments) == ("notifications", "notification", "org.example.Chat")
        invocation.return_value(GLib.Variant("(as)", [["no" if denied else "yes"]]))

    chat, _ = join("Chat"), join("Shop")
    bus.export("/" + name.replace(".", "/"), interface, get)
    bus.own(name)
    output = succeeds(command("doctor"))
    assert re.findall(r"^! (.*): .* off in the desktop", output, re.M) == [chat.id]


def test_an_app_whose_topics_are_all_silenced(command, app, broker, healthy):
    app.subscribe(*broker.add_topics(["news"]), notify=False)
    assert "silenced" not in succeeds(command("doctor"))
    app.subscribe(notify=False)
    assert f"! {app.id}: All its topics are silenced" in succeeds(command("doctor"))


def test_an_app_that_its_buttons_cannot_start(command, desktop, app, healthy):
    entry = desktop.folder("home/.local/share/applications") / f"{app.id}.desktop"
    assert re.search(f"cannot start it\n.*{app.id}.desktop", succeeds(command("doctor")))
    entry.write_text("[Desktop Entry]\nType=Application\nName=Shop\nExec=/no/such/shop\n")
    assert re.search("cannot start it\n.*/no/such/shop", succeeds(command("doctor")))
    entry.write_text("[Desktop Entry]\nType=Application\nName=Shop\nExec=true\n")
    assert "cannot start it" not in succeeds(command("doctor"))


def test_an_app_with_a_service_file_alone(command, desktop, app, healthy):
    desktop.add_service(app.id, "/bin/true")
    assert "neither its name nor its icon" in succeeds(command("doctor"))


def test_an_uninstalled_app_is_named_with_the_way_to_remove_it(
    command, desktop, app, broker, notifications
):
    entry = desktop.folder("home/.local/share/applications") / f"{app.id}.desktop"
    entry.write_text("[Desktop Entry]\nType=Application\nName=Corner Shop\nExec=true\n")
    until(lambda: app.sign_in(**broker.account("alice"))["name"])
    app.subscribe()
    broker.push("users/alice", title="Hi")
    app.take()
    status = succeeds(command("status"))
    assert f"  Corner Shop, signed in as alice at {broker.url}\n  Last message: 20" in status

    entry.unlink()
    until(lambda: app.status()["uninstalled"])
    assert f"“push-relay logout --app {app.id}”" in succeeds(command("doctor"))


def test_a_locked_keyring_is_the_one_cause(command, desktop, broker, notifications, request):
    keyring = Keyring(desktop).start()
    daemon = request.getfixturevalue("daemon")
    app = daemon.app()
    app.sign_in(**broker.account("alice"))
    app.subscribe()
    until(lambda: app.status()["credential-store"] == "keyring")
    daemon.stop()
    keyring.lock()
    daemon.start()
    until(lambda: app.status()["keyring-locked"])

    result = command("doctor")
    assert failures(result) == ["Keyring"]
    [cure] = re.findall("→ .*", result.stdout)
    assert "Unlock it" in cure


def test_a_sign_in_that_is_only_in_memory(command, desktop, broker, notifications, request):
    Keyring(desktop).start().lock()
    request.getfixturevalue("daemon")
    login = ["login", "--push-endpoint", broker.url, "--project=shop", "--session-file=-"]
    result = command(*login, input=broker.session("alice"))
    assert (result.returncode, "only in memory" in result.stderr) == (0, True)
    assert "only until you log out" in command("doctor").stdout


@pytest.fixture
def proxy(broker):
    """The environment for a proxy that leads every CONNECT to the broker."""

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", broker.port)) as upstream:
                other = {self.request: upstream, upstream: self.request}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://user:hunter2@127.0.0.1:{server.server_address[1]}"
        yield {"GIO_USE_PROXY_RESOLVER": "libproxy", "http_proxy": url}
        server.shutdown()


def behind_proxy(broker):
    return broker.account("alice") | {"push-endpoint": f"ws://{'x' * 64}.invalid/v1"}


def test_the_shell_has_a_proxy_and_the_daemon_has_none(command, app, broker, notifications, proxy):
    app.sign_in(**behind_proxy(broker))
    app.subscribe(wait=False)
    app.wait_for_state("offline")
    result = command("doctor", env=proxy)
    assert failures(result) == ["Proxy"]
    assert "the daemon uses none" in result.stdout
    assert "environment.d" in result.stdout
    assert not re.search("DNS|TCP|hunter2", result.stdout)


def test_the_daemon_has_a_proxy(command, stopped_daemon, broker, notifications, proxy):
    app = stopped_daemon.start(env=proxy).app()
    app.sign_in(**behind_proxy(broker))
    app.subscribe()
    assert "reached  Proxy http://127.0.0.1:" in succeeds(command("doctor", env=proxy))
    assert "The daemon uses http://127.0.0.1:" in succeeds(command("doctor"))
