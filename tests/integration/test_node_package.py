"""The npm package as a whole: its tarball, its example, and systems where it cannot work."""

# ruff: noqa: F811

import json
import shutil
import signal
import tarfile

import pytest
from gi.repository import GLib

from support import node_package, paths
from support.app import NAME
from support.bus import BUS, vardict
from support.node_package import NodeApp, node, start_node  # noqa: F401
from support.scripted import rejects
from support.waiting import until

PATH = "/org/pushrelay/Relay1"


def test_the_tarball_installs_elsewhere_and_runs_the_example(desktop, daemon, broker):
    tarball, folder = node_package.build(), desktop.folder("app")
    with tarfile.open(tarball) as archive:
        names = {name.removeprefix("package/") for name in archive.getnames()}
    assert {"dist/index.js", "dist/index.d.ts"} <= names
    daemon_path = f"bin/{desktop.run('node', '-p', 'process.arch').stdout.strip()}/push-relayd"
    others = {name for name in names if not name.startswith("dist/")}
    assert others == {"package.json", "README.md", daemon_path}

    node_package.install(folder)
    carried = folder / "node_modules/push-relay" / daemon_path
    version = json.loads((node_package.SOURCE / "package.json").read_text())["version"]
    assert desktop.run(carried, "--version").stdout.split()[-1] == version
    assert b".symtab" not in carried.read_bytes()
    assert not list(folder.rglob("*.node"))
    (folder / "node_modules/appwrite").symlink_to(node_package.FOLDER / "modules/appwrite")
    shutil.copy(node_package.SOURCE / "examples/listen.mjs", folder)

    example = desktop.spawn(
        *("node", "listen.mjs", broker.endpoint, broker.project, broker.url),
        env={"APPWRITE_SESSION": broker.session("alice")},
        cwd=folder,
    )
    example.wait_for_log("listening")
    broker.publish("users/alice", "Hello")
    example.wait_for_log("users/alice Hello")
    example.send_signal(signal.SIGINT)
    assert example.wait() == 0
    assert daemon.app().status()["pending"] == 0


def test_its_declarations_compile_on_their_own(desktop):
    node_package.build()
    (desktop.home / "node_modules").symlink_to(node_package.FOLDER / "modules")
    (desktop.home / "app.mts").write_text("""
        import { Push, type Status } from 'push-relay';
        export const status: Status = await new Push(undefined, { app: 'a.b' }).getStatus();
    """)
    tsc = node_package.FOLDER / "package/node_modules/.bin/tsc"
    options = ("--strict", "--noEmit", "--module", "node16", "--lib", "es2022")
    result = desktop.run(tsc, *options, "app.mts")
    assert (result.returncode, result.stdout) == (0, "")


def test_it_is_available_with_a_daemon_on_linux_only(node):
    assert node.eval("[await Push.isAvailable(), await Push.isAvailable(99)]") == [True, False]
    node.run("Object.defineProperty(process, 'platform', { value: 'darwin' })")
    assert node.eval("await require('push-relay').isAvailable()") is False
    node.finish()


@pytest.mark.parametrize(
    ("address", "advice"),
    [(None, "installed"), ("unix:path={}/none", "session bus"), ("nonsense", "session bus")],
    ids=["no-daemon", "no-bus", "bad-address"],
)
def test_without_a_daemon_the_check_is_false_and_calls_say_why(desktop, broker, address, advice):
    env = address and {"DBUS_SESSION_BUS_ADDRESS": address.format(desktop.root)}
    node = NodeApp(desktop, env=env).make_push(broker)
    assert node.eval("await Push.isAvailable()") is False
    with rejects("Unavailable", advice):
        node.run("await push.subscribe(() => {})")
    assert node.eval("await push.getInitialNotification()") is None
    node.finish()


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_a_call_outlives_the_daemon_that_it_was_sent_to(desktop, node, daemon, broker, end):
    desktop.add_service(NAME, paths.DAEMON)
    with broker.hold("suback") as held:
        subscribed = node.begin("await push.subscribe(record('own'))")
        held.wait()
        process, daemon.process = daemon.process, None
        process.send_signal(end)
        process.wait()
    subscribed()
    broker.publish("users/alice", "hello")
    assert node.texts("own") == ["hello"]
    assert node.seen("error") == []


def test_losing_the_bus_fails_the_waiting_call(desktop, broker):
    desktop.connect().own(NAME)
    node = NodeApp(desktop).make_push(broker)
    node.run("push.onMessage(() => {}); await push.getStatus().catch(() => {})")
    desktop.bus_process.send_signal(signal.SIGSTOP)
    node.run("status = push.getStatus().catch((error) => error.code)")
    desktop.bus_process.kill()
    assert node.eval("await status") == "Unavailable"
    node.run("push.close()")
    node.finish()


@pytest.mark.parametrize(
    ("code", "fragment"),
    [
        ("new Push(client)", "org.example.Shop"),
        ("new Push(client, { app: 'my shop' })", "org.example.Shop"),
        ("await push.subscribe('news')", "callback"),
        ("await push.subscribe('a\\0b', () => {})", "null byte"),
        ("await push.subscribe('news', () => {}, { retry: 'yes' })", "retry"),
        ("await push.signIn({ sesion: 'typo' })", "sesion"),
        ("await push.signIn(); await push.setVisible({ topic: ['news'] })", "topic"),
        ("await new Push(client, { app: 'chat' }).ownBusName(() => {})", "org.example.Shop"),
        ("await push.setBadge(-1)", "range"),
    ],
)
def test_a_mistake_is_named_and_harms_nothing(node, code, fragment):
    with rejects("InvalidArgument", fragment):
        node.run(code)
    node.run("await push.subscribe(() => {}); push.close()")
    node.finish()


def test_only_the_daemons_signals_count_and_only_for_this_app(desktop):
    relay, stranger, callers = desktop.connect(), desktop.connect(), []

    def answer(_method, _arguments, invocation):
        callers.append(invocation.get_sender())
        invocation.return_value(GLib.Variant("(a{sv})", [vardict({"state": "idle"})]))

    def expiring(peer, app, expires):
        body = GLib.Variant("(sx)", (app, expires))
        peer.gio.emit_signal(callers[0], PATH, NAME, "CredentialExpiring", body)
        peer.call(BUS, "GetId")

    arguments = '<arg type="s"/><arg type="a{sv}" direction="out"/>'
    method = f'<method name="GetStatus">{arguments}</method>'
    relay.export(PATH, f'<interface name="{NAME}">{method}</interface>', answer)
    relay.own(NAME)
    node = NodeApp(desktop)
    node.run("new Push(undefined, { app: 'a.b' }).onCredentialExpiring(record('expiring'))")
    until(lambda: callers, "a first call")

    expiring(stranger, "a.b", 1)
    expiring(relay, "a.c", 2)
    expiring(relay, "a.b", 3)
    assert node.wait_for("expiring") == ["1970-01-01T00:00:03.000Z"]
