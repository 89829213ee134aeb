"""A caller in a Flatpak may act only as its own app. bubblewrap stands in for Flatpak."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from support import paths
from support.app import NAME, PATH, fails
from support.waiting import until

OFFLINE_SHOP = "[Application]\nname=org.example.Shop\n"
SHOP = OFFLINE_SHOP + "[Context]\nshared=ipc;network;\n"
DENIED = "org.pushrelay.Error.AccessDenied"
ACCOUNT = "{'push-endpoint': <'mqtt://127.0.0.1:9'>, 'username': <'c'>, 'password': <''>}"


def sandbox(desktop, info):
    """The start of a command in a sandbox. `info` is its /.flatpak-info, or bwrap options."""
    command = ["bwrap", "--unshare-pid", "--die-with-parent", "--dev", "/dev"]
    for folder in ("/usr", "/etc", "/bin", "/lib", "/lib64", desktop.runtime_dir):
        command += ["--ro-bind-try", folder, folder]
    if isinstance(info, str):
        file = desktop.root / "flatpak-info"
        file.write_text(info)
        info = ["--ro-bind", file, "/.flatpak-info"]
    return [*command, *info, "--chdir", "/"]


@pytest.fixture
def call_from(desktop, daemon):
    """Calls a method with gdbus from a sandbox."""

    def call(info, method, *arguments):
        gdbus = ["/usr/bin/gdbus", "call", "-e", "-d", NAME, "-o", PATH, "-m", f"{NAME}.{method}"]
        result = desktop.run(*sandbox(desktop, info), *gdbus, *arguments)
        return result.stdout + result.stderr

    return call


@pytest.fixture
def apps(daemon):
    ids = ["org.example.Shop", "org.example.Shop/work", "org.example.Shop.Two", "org.example.Mail"]
    for app_id in ids:
        daemon.app(app_id).sign_in(push_endpoint="mqtt://127.0.0.1:9", username="a", password="b")
    return ids


@pytest.mark.parametrize("app_id", ["org.example.Shop", "org.example.Shop/work"])
def test_it_may_act_as_itself_and_its_profiles(call_from, apps, app_id):
    assert "'state': <'idle'>" in call_from(SHOP, "GetStatus", app_id)


@pytest.mark.parametrize(
    "call",
    [
        ("SignIn", ACCOUNT),
        ("SignOut",),
        ("Subscribe", "['news']", "{'wait': <false>}"),
        ("Unsubscribe", "['news']"),
        ("Receive", "{'timeout': <0>}"),
        ("Acknowledge", "[1]"),
        ("SetMuted", "true"),
        ("SetFocused", "true"),
        ("Withdraw", "tag"),
        ("GetStatus",),
    ],
    ids=lambda call: call[0],
)
def test_it_may_not_act_as_another(call_from, daemon, apps, call):
    for other in ("org.example.Mail", "org.example.Shop.Two"):
        before = daemon.app(other).status()
        assert DENIED in call_from(SHOP, call[0], other, *call[1:])
        assert daemon.app(other).status() == before


def test_it_sees_only_itself(call_from, apps):
    listed = call_from(SHOP, "ListApps")
    assert [app_id for app_id in apps if f"'{app_id}'" in listed] == apps[:2]


@pytest.mark.parametrize("context", ["", "[Context]\nshared=ipc;\n", "[Context]\nshared=!network;"])
def test_it_needs_the_network_to_sign_in(call_from, app, context):
    output = call_from(OFFLINE_SHOP + context, "SignIn", app.id, ACCOUNT)
    assert DENIED in output
    assert "--share=network" in output
    assert app.list_apps() == []


LISTENER = f"""
from gi.repository import Gio, GLib
bus = Gio.bus_get_sync(Gio.BusType.SESSION)
bus.signal_subscribe(None, "{NAME}", None, None, None, 0, lambda *a: print(a[5], flush=True))
trace = "org.pushrelay.Diagnostics1", "Trace", GLib.Variant("(st)", ("", 0))
print(bus.call_sync("{NAME}", "{PATH}", *trace, None, 0, -1), "listening", flush=True)
GLib.MainLoop().run()
"""


def test_it_gets_no_signal_and_no_fate_of_another_app(desktop, broker, join):
    shop, mail = join("Shop/work"), join("Mail")
    broker.push("users/alice")
    broker.wait_acknowledged()
    listener = desktop.spawn(*sandbox(desktop, SHOP), "/usr/bin/python3", "-c", LISTENER)
    listener.wait_until(lambda: "listening" in listener.log, "it listens")
    mail.sign_out()
    shop.sign_out()
    until(lambda: f"('{shop.id}', 'signed-out')" in listener.log)
    assert "stored" in listener.log
    assert "Mail" not in listener.log


def test_a_container_that_is_no_flatpak_is_the_user(call_from, apps):
    assert "org.example.Mail" in call_from([], "ListApps")


@pytest.mark.parametrize(
    "info",
    [
        "",
        "not a key file",
        "[Runtime]\nname=org.example.Shop\n",
        "[Application]\nname=\n",
        "[Application]\nname=org.example.Shop/work\n",
        SHOP + "#" * 2_000_000,
        ["--dir", "/.flatpak-info"],
        ["--symlink", "/nowhere", "/.flatpak-info"],
    ],
    ids=["empty", "garbage", "runtime", "no-name", "bad-name", "huge", "folder", "dangling"],
)
def test_one_that_cannot_be_identified_is_refused(call_from, apps, info):
    assert DENIED in call_from(info, "GetStatus", "org.example.Shop")
    assert DENIED in call_from(info, "ListApps")


@pytest.fixture
def flatpak(desktop, call_from):
    """Calls as Shop, which has the data folder `flatpak.data`."""

    def call(method, *arguments):
        call.data.mkdir(parents=True, exist_ok=True)
        info = f"{SHOP}[Instance]\ninstance-path={call.data}\n"
        return call_from(info, method, "org.example.Shop", *arguments)

    call.data = desktop.home / ".var/app/org.example.Shop"
    return call


def test_a_reinstalled_copy_is_signed_out(flatpak):
    assert "'idle'" in flatpak("SignIn", ACCOUNT)
    shutil.rmtree(flatpak.data)
    assert "NotSignedIn" in flatpak("Receive", "{'timeout': <0>}")
    flatpak("SignIn", ACCOUNT)
    assert "'idle'" in flatpak("GetStatus")


def test_deleting_its_data_is_noticed_at_the_start(flatpak, daemon, app):
    flatpak("SignIn", ACCOUNT)
    daemon.stop()
    shutil.rmtree(flatpak.data)
    daemon.start()
    until(lambda: not list(daemon.state.glob("credential-*")))
    assert app.list_apps() == []


def test_deleting_its_data_ends_its_notifications(flatpak, notifications, join, broker):
    shop = join("Shop")  # From outside, as `push-relay login --app` does.
    flatpak("GetStatus")
    shutil.rmtree(flatpak.data)
    broker.push("users/alice", title="For the former user")
    until(lambda: not broker.connections)
    assert shop.status() == {"state": "signed-out"}
    assert notifications.shown == []


def test_a_data_folder_that_is_restored_or_out_of_reach_is_not_deleted(desktop, flatpak, app):
    flatpak("SignIn", ACCOUNT)
    backup = shutil.copytree(flatpak.data, desktop.root / "backup")
    shutil.rmtree(flatpak.data)
    flatpak.data.symlink_to(desktop.root / "unmounted")
    assert app.status()["state"] == "idle"
    shutil.copytree(backup, desktop.root / "unmounted")
    assert "'idle'" in flatpak("GetStatus")


def call_as_hidden_process(desktop, *wrapper):
    """The kernel hides a caller's root if it is not dumpable, as if it had a capability more."""
    script = (
        "import ctypes; from gi.repository import Gio; ctypes.CDLL(None).prctl(4, 0);"
        f"print(Gio.bus_get_sync(2).call_sync('{NAME}', '{PATH}', '{NAME}', 'ListApps',"
        " None, None, 0, -1))"
    )
    result = desktop.run(*wrapper, sys.executable, "-c", script)
    return result.stdout + result.stderr


def test_a_caller_whose_root_is_hidden_is_admitted_only_outside_a_sandbox(desktop, stopped_daemon):
    without_capabilities = ["setpriv", "--bounding-set=-all"] if os.getuid() == 0 else []
    app = stopped_daemon.start(wrapper=without_capabilities).app()
    app.sign_in(push_endpoint="mqtt://127.0.0.1:9", username="a", password="b")
    assert app.id in call_as_hidden_process(desktop)
    if os.getuid() == 0:  # Else the sandbox's user namespace is ours, and hides nothing from us.
        assert DENIED in call_as_hidden_process(desktop, "bwrap", "--dev-bind", "/", "/")


def test_a_daemon_that_cannot_see_its_callers_refuses_them(desktop, stopped_daemon):
    process = desktop.spawn("bwrap", "--unshare-user", "--dev-bind", "/", "/", paths.DAEMON)
    process.wait_until(lambda: desktop.bus.has_owner(NAME), "it took its name")
    with fails("AccessDenied", "Permission denied"):
        stopped_daemon.app().status()


# The file system answers FUSE_INIT, and all else with ENOSYS. It belongs to another group, so the
# kernel refuses the daemon as it does with fuse-overlayfs.
CALLER_ON_FUSE = f"""
import ctypes, errno, os, struct, sys, threading
from gi.repository import Gio
bus, libc, fuse = Gio.bus_get_sync(2), ctypes.CDLL(None), os.open("/dev/fuse", os.O_RDWR)
def serve():
    while request := os.read(fuse, 1 << 20):
        opcode, number = struct.unpack_from("4xIQ", request)
        body = struct.pack("II56x", 7, 31) if opcode == 26 else b""
        error = 0 if body else -errno.ENOSYS
        os.write(fuse, struct.pack("IiQ", 16 + len(body), error, number) + body)
options = f"fd={{fuse}},rootmode=40000,user_id=0,group_id=4242".encode()
if libc.mount(b"toolbox", sys.argv[1].encode(), b"fuse", 0, options) != 0:
    sys.exit("no FUSE")
threading.Thread(target=serve, daemon=True).start()
os.setresgid(4242, 4242, 4242)
libc.prctl(4, 1)
os.chroot(sys.argv[1])
print(bus.call_sync("{NAME}", "{PATH}", "{NAME}", "ListApps", None, None, 0, -1), flush=True)
os._exit(0)
"""


@pytest.mark.skipif(os.getuid() != 0 or not Path("/dev/fuse").exists(), reason="mounts FUSE")
def test_a_toolbox_on_fuse_is_the_user(desktop, apps):
    root = desktop.folder("toolbox")
    result = desktop.run("unshare", "--mount", sys.executable, "-c", CALLER_ON_FUSE, root)
    if "no FUSE" in result.stderr:
        pytest.skip("this machine does not mount FUSE")
    assert "org.example.Mail" in result.stdout, result.stderr
