"""The example manifest, built by flatpak-builder, and its app in a real sandbox."""

import pytest
from session import Session

from support import paths
from support.app import NAME, PATH
from support.bus import BUS
from support.notifications import NotificationServer
from support.waiting import until

APP_ID = "org.example.Shop"
TOPIC = "users/alice"
BUILD_TIMEOUT = 900


def flatpak(desktop, command, *arguments):
    return desktop.check("flatpak", command, "--user", *arguments)


def install(desktop):
    flatpak(desktop, "install", "--noninteractive", "--or-update", "apps", APP_ID)
    desktop.bus.call(BUS, "ReloadConfig")


@pytest.fixture(scope="module")
def desktop():
    with Session("flatpak") as session:
        repository = session.root / "apps"
        builder = ["flatpak-builder", "--user", "--disable-rofiles-fuse", "--repo", repository]
        manifest = paths.SOURCE / f"data/flatpak/{APP_ID}.yml"
        session.check(*builder, session.root / "app", manifest, timeout=BUILD_TIMEOUT)
        flatpak(session, "remote-add", "--no-gpg-verify", "apps", repository)
        exported = session.data_home / f"flatpak/exports/share/dbus-1/services/{APP_ID}.service"
        (session.services / exported.name).symlink_to(exported)
        yield session


@pytest.fixture
def notifications(desktop):
    server = NotificationServer(desktop)
    yield server
    server.stop()


@pytest.fixture
def sign_in(desktop, daemon, broker):
    """Installs the app, and gives a function that has it sign in, with `flatpak run`'s options."""
    install(desktop)
    session_file = desktop.root / "session"
    session_file.write_text(broker.session("alice"))

    def run(*options):
        with session_file.open() as stdin:
            arguments = [broker.url, broker.project, "/dev/stdin"]
            return desktop.run("flatpak", "run", *options, APP_ID, *arguments, stdin=stdin)

    yield run
    desktop.run("flatpak", "kill", APP_ID)
    until(lambda: not desktop.check("flatpak", "ps").strip())


@pytest.fixture
def shop(sign_in, daemon):
    """The signed-in app, as a program on the host sees it."""
    result = sign_in()
    assert result.returncode == 0, result.stderr
    return daemon.app(APP_ID)


def call_from_sandbox(desktop, method, *arguments):
    gdbus = ["call", "-e", "-d", NAME, "-o", PATH, "-m", f"{NAME}.{method}", *arguments]
    result = desktop.run("flatpak", "run", "--command=gdbus", APP_ID, *gdbus)
    return result.stdout + result.stderr


def test_the_manifest_bundles_only_the_library(desktop):
    files = desktop.root / "app/files"
    assert [path.name for path in (files / "bin").iterdir()] == ["shop"]
    assert (files / "lib/libpush-relay.so.1").exists()
    assert not (files / "include").exists()


def test_a_click_starts_the_closed_app_in_its_sandbox(desktop, notifications, shop, broker):
    broker.push(TOPIC, title="Parcel")
    [notification] = notifications.wait_for()
    assert notification.app_name == "Corner Shop"
    notifications.click(notification)
    desktop.bus_process.wait_for_log("Opened: Parcel\n")


def test_it_can_neither_see_nor_act_as_another_app(desktop, shop, join):
    join("Mail")
    assert call_from_sandbox(desktop, "ListApps") == f"(['{APP_ID}'],)\n"
    assert "AccessDenied" in call_from_sandbox(desktop, "GetStatus", "org.example.Mail")


def test_without_the_permission_the_library_names_it(sign_in):
    result = sign_in(f"--no-talk-name={NAME}")
    assert result.returncode == 1
    assert f"--talk-name={NAME}" in result.stderr
    assert "not installed" not in result.stderr


def test_without_the_network_it_cannot_sign_in(sign_in, broker):
    result = sign_in("--unshare=network")
    assert result.returncode == 1
    assert "--share=network" in result.stderr
    assert broker.count("upgrade") == 0


def test_deleting_its_data_ends_its_notifications(desktop, notifications, shop, broker, join):
    join("Mail")
    flatpak(desktop, "uninstall", "--noninteractive", "--delete-data", APP_ID)
    for title in ("First", "Second"):
        broker.push(TOPIC, title=title)
    until(lambda: "Second" in [shown.summary for shown in notifications.shown])
    until(lambda: shop.list_apps() == ["org.example.Mail"])
    assert [shown.summary for shown in notifications.shown] == ["First", "Second"]


@pytest.mark.parametrize("daemon_sees_it", [True, False], ids=["running", "stopped"])
def test_a_reinstalled_copy_cannot_read_old_messages(desktop, daemon, shop, broker, daemon_sees_it):
    broker.push(TOPIC, title="Private")
    until(shop.inbox)
    if not daemon_sees_it:
        daemon.stop()
    flatpak(desktop, "uninstall", "--noninteractive", "--delete-data", APP_ID)
    install(desktop)
    if not daemon_sees_it:
        desktop.check("flatpak", "run", "--command=true", APP_ID)
        daemon.start()
    assert "NotSignedIn" in call_from_sandbox(desktop, "Receive", APP_ID, "{'timeout': <0>}")


def test_uninstalling_with_its_data_kept_loses_nothing(desktop, shop, broker):
    assert (shop.status()["name"], shop.status()["uninstalled"]) == ("Corner Shop", False)
    broker.push(TOPIC, title="Kept")
    flatpak(desktop, "uninstall", "--noninteractive", APP_ID)
    until(lambda: shop.status()["uninstalled"])
    assert f"logout --app {APP_ID}" in desktop.run(paths.COMMAND, "doctor").stdout

    install(desktop)
    until(lambda: not shop.status()["uninstalled"])
    assert "Kept" in call_from_sandbox(desktop, "Receive", APP_ID, "{}")
