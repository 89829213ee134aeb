"""The library as a developer gets it: its files, its bindings and its examples."""

import json
import re
import shlex
import subprocess

import pytest

from support import install, paths
from support.waiting import WAIT_TIMEOUT, until

LIBRARY = paths.SOURCE / "client-lib"
EXAMPLES = LIBRARY / "examples"
TOPIC = "users/alice"

C = r"""
#include <push-relay.h>

#if !PUSH_RELAY_CHECK_VERSION(0, 2, 0) || PUSH_RELAY_CHECK_VERSION(99, 0, 0)
#error
#endif

int main (void) {
  g_print ("%s %d.%d.%d\n", push_relay_get_version (), PUSH_RELAY_MAJOR_VERSION,
           PUSH_RELAY_MINOR_VERSION, PUSH_RELAY_MICRO_VERSION);
}
"""

PYTHON = """
import gi
gi.require_version("PushRelay", "1.0")
from gi.repository import PushRelay

client = PushRelay.Client.new("org.example.Shop")
client.set_actions_sync("chat", [PushRelay.Button(id="reply", label="Reply", reply=True)])
client.set_visible_sync(PushRelay.Match(topics=["news"]))
print(*(message.props.title for message in client.peek_sync(0, 0)))
print(*(topic.props.name for topic in client.query_status_sync().props.subscriptions))
"""

RAISING = """
import gi
gi.require_version("PushRelay", "1.0")
from gi.repository import GLib, PushRelay

def handle(client, message, suffix):
    print(message.props.text + suffix)
    if message.props.text == "bad":
        raise OSError("offline")

def never(client, message):
    print("disconnected, and called")

loop = GLib.MainLoop()
client = PushRelay.Client.new("org.example.Shop")
client.connect("message", never)
client.disconnect_by_func(never)
client.CONNECT, handle, "!")
client.connect("drained", lambda client: loop.quit())
client.unsubscribe_sync([])
client.start_receiving()
loop.run()
client.flush_sync()
"""

VALA = """
async void main () {
  try {
    var client = new PushRelay.Client ("org.example.Vala");
    client.message["news"].connect ((message) => print ("%s\\n", message.get_title ()));
    client.pressed.connect ((message) => print ("%s %s\\n", message.button, message.reply));
    client.status_changed.connect (() => assert (client.status.badge == 0));
    client.set_visible.begin (new PushRelay.Match () { topics = {"news"} }, null);
    client.set_actions.begin ("chat", {new PushRelay.Button ("a", "A") { reply = true }}, null);
    yield client.subscribe ({"news"}, new PushRelay.Options () { wake = true }, null);
  } catch (PushRelay.Error.NOT_SIGNED_IN error) {
    print ("Signed out\\n");
  } catch (Error error) {
    print ("%s\\n", error.message);
  }
}
"""


@pytest.fixture
def installed(prefix):
    return install.environment(prefix)


@pytest.fixture
def run(desktop, installed):
    """Runs a program that must succeed, and returns its output."""

    def run(*argv, **options):
        result = desktop.run(*argv, env=installed, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def endpoint(broker):
    """The push URL that follows from it has the host push.localhost."""
    return f"http://localhost:{broker.port}/v1"


@pytest.mark.installed
def test_exactly_the_declared_functions_are_exported(prefix, run):
    library = prefix / "lib/libpush-relay.so"
    headers = "".join(path.read_text() for path in (prefix / "include/push-relay-1").iterdir())
    declared = set(re.findall(r"\b(push_relay_\w+) \(", headers))
    exported = set(run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split())

    assert {name.partition("@@")[0] for name in exported if name[0].islower()} == declared
    assert "[libpush-relay.so.1]" in run("readelf", "--dynamic", library)


@pytest.mark.installed
def test_a_c_program_builds_with_pkg_config(desktop, run):
    (desktop.home / "app.c").write_text(C)
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "push-relay-1"))
    run("cc", "-Wall", "-Werror", "app.c", "-o", "app", *flags)
    assert (
        run(desktop.home / "app").split()
        == 2 * run("pkg-config", "--modversion", "push-relay-1").split()
    )


@pytest.mark.installed
def test_the_library_alone_needs_only_glib_and_json_glib(desktop):
    build = desktop.root / "build"
    options = ["-Ddaemon=false", "-Dtools=false", "-Dtests=false", "-Dauto_features=disabled"]
    result = desktop.run("meson", "setup", "--buildtype=plain", *options, build, paths.SOURCE)
    assert result.returncode == 0, result.stdout

    def read(name):
        return json.loads((build / f"meson-info/intro-{name}.json").read_text())

    assert {each["name"] for each in read("dependencies")} <= {
        "glib-2.0",
        "gio-2.0",
        "gio-unix-2.0",
        "json-glib-1.0",
    }
    assert [each["name"] for each in read("targets") if each["type"] == "executable"] == []
    result = desktop.run("ninja", "-C", build, timeout=10 * WAIT_TIMEOUT)
    assert result.returncode == 0, result.stdout
    assert (build / "client-lib/libpush-relay.so.1").exists()


@pytest.mark.installed
def test_the_python_example(desktop, daemon, broker, installed):
    example = desktop.spawn(
        EXAMPLES / "listen.py",
        endpoint(broker),
        broker.project,
        env=installed,
        stdin=subprocess.PIPE,
    )
    example.stdin.write(broker.session("alice").encode() + b"\n")
    example.stdin.close()
    example.wait_until(lambda: TOPIC in broker.filters, "it subscribed")

    broker.push(TOPIC, {"data": {"price": 19.99}}, title="Grüße")
    example.wait_for_log("\n")
    assert example.log == "'Grüße' {\"price\":19.99}\n"
    listener = daemon.app("org.example.Listen")
    until(lambda: listener.status()["pending"] == 0)


@pytest.mark.installed
def test_lists_and_properties_in_python(join, broker, run):
    app = join()
    broker.push(TOPIC, title="Shipped")
    until(app.inbox)
    assert run("/usr/bin/python3", "-c", PYTHON) == f"Shipped\n{TOPIC}\n"


@pytest.mark.installed
@pytest.mark.parametrize("connect", ['connect("message"', f'connect_after("message::{TOPIC}"'])
def test_a_python_handler_that_raises_keeps_its_message(desktop, join, broker, installed, connect):
    app = join()
    broker.publish(TOPIC, "bad", "good")
    until(lambda: len(app.inbox()) == 2)
    script = RAISING.replace("CONNECT", connect)
    result = desktop.run("/usr/bin/python3", "-B", "-c", script, env=installed)

    assert (result.stdout, result.stderr.splitlines()[-1]) == ("bad!\ngood!\n", "OSError: offline")
    assert [message.text for message in app.inbox()] == ["bad"]
    assert list(app.subscriptions()) == [TOPIC]


@pytest.mark.installed
def test_the_vala_binding(desktop, daemon, run):
    (desktop.home / "app.vala").write_text(VALA)
    run("valac", "--quiet", "--pkg", "push-relay-1", "app.vala")
    assert run(desktop.home / "app") == "Signed out\n"


def test_the_shell_example(desktop, app, broker):
    app.sign_in(**broker.account("alice"))
    example = desktop.spawn(EXAMPLES / "listen.sh", app.id)
    example.wait_until(lambda: TOPIC in broker.filters, "it subscribed")

    broker.publish(TOPIC, "uint64 9, $(one)", "two")
    example.wait_for_log("'two'")
    until(lambda: app.status()["pending"] == 0)
    first, _ = example.log.splitlines()
    assert "'users/alice', 'uint64 9, $(one)'" in first


def test_the_reference_has_every_member_of_the_interface(desktop):
    xml = paths.SOURCE / "dbus/org.pushrelay.Relay1.xml"
    page = desktop.run(LIBRARY / "reference/xml-to-markdown", xml).stdout
    members = re.findall(r'<(?:method|signal|property) name="(\w+)"', xml.read_text())

    assert re.findall(r"^### (\w+)$", page, re.MULTILINE) == members
    assert "Subscribe (s app, as topics, a{sv} options) → as resolved" in page
