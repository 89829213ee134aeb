"""The library as a developer gets it: its files, its bindings and its examples."""

import contextlib
import os
import re
import shlex
import signal
import subprocess

import pytest

from support import install, paths
from support.bus import BUS, BusError
from support.waiting import until

LIBRARY = paths.SOURCE / "client-lib"
EXAMPLES = LIBRARY / "examples"
TOPIC = "users/alice"

VALA = """
async void main () {
  try {
    var client = new PushRelay.Client ("org.example.Vala");
    client.message["news"].connect ((message) => print ("%s\\n", message.get_title ()));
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

    assert {name.partition("@@")[0] for name in exported} - {"PUSH_RELAY_1.0"} == declared
    assert "[libpush-relay.so.1]" in run("readelf", "--dynamic", library)


@pytest.mark.installed
def test_the_c_example_is_woken_and_hears_of_a_click(
    desktop, notifications, app, broker, installed, run
):
    shop, output = desktop.home / "shop", desktop.home / "output"
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "push-relay-1"))
    run("cc", "-Wall", "-Werror", EXAMPLES / "shop.c", "-o", shop, *flags)
    run(shop, endpoint(broker), broker.project, input=broker.session("alice") + "\n")

    output.touch()
    script = f"exec {shop} --gapplication-service >> {output}"
    libraries = f"LD_LIBRARY_PATH={installed['LD_LIBRARY_PATH']}"
    desktop.add_service(app.id, "/usr/bin/env", libraries, "sh", "-c", script)
    broker.push(TOPIC, {"data": {"orderId": 42}}, title="Shipped")
    until(lambda: output.read_text() == "Updating order 42\n")
    until(lambda: app.status()["pending"] == 0)

    # The click is to find it closed.
    with contextlib.suppress(BusError, ProcessLookupError):
        os.kill(desktop.bus.call(BUS, "GetConnectionUnixProcessID", "s", app.id), signal.SIGTERM)
    until(lambda: not desktop.bus.has_owner(app.id))
    notifications.click(notifications.wait_for()[0])
    expected = ["Presenting the window", "Showing order 42", "Updating order 42"]
    until(lambda: sorted(output.read_text().splitlines()) == expected)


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
