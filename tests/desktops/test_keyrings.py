"""Credentials in the keyrings that people really use."""

import re
import socket

import pytest
from keyrings import KeePassXC, KWallet, PasswordlessGnomeKeyring
from session import Session

from support import paths
from support.notifications import NotificationServer
from support.waiting import WAIT_TIMEOUT, until


@pytest.fixture
def desktop(request):
    with Session(request.node.name) as session:
        yield session


@pytest.fixture(params=[KWallet, KeePassXC, PasswordlessGnomeKeyring])
def keyring(desktop, request):
    service = request.param(desktop)
    service.start()
    return service


@pytest.fixture
def keepassxc(desktop):
    service = KeePassXC(desktop)
    service.start()
    return service


def log_in_again(daemon, keyring, **options):
    daemon.stop()
    keyring.stop()
    keyring.start(**options)
    daemon.start()


def test_a_login_lasts_to_the_next_session_and_logout_erases_it(desktop, keyring, daemon, broker):
    broker.add_user("alice", "alice@example.org", "wonderland")
    where = ["--endpoint", broker.endpoint, "--push-endpoint", broker.url, "--project", "shop"]
    login = [paths.COMMAND, "login", *where, "--email", "alice@example.org"]
    result = desktop.run(*login, input="wonderland\n")
    assert result.returncode == 0, result.stderr
    assert "memory" not in result.stdout + result.stderr
    app = daemon.app("org.pushrelay.Command")
    until(lambda: app.status()["credential-store"] == "keyring")
    app.subscribe()

    log_in_again(daemon, keyring)
    app.wait_for_state("connected")
    assert keyring.count_items() == 1
    desktop.check(paths.COMMAND, "logout")
    until(lambda: keyring.count_items() == 0)


def test_a_new_sign_in_replaces_the_item_and_comes_back_unaltered(keyring, daemon, app):
    password = "gh\\s7\\qT ü\nline"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(WAIT_TIMEOUT)
        account = {"push_endpoint": f"mqtt://127.0.0.1:{server.getsockname()[1]}", "username": "a"}
        for secret in ("first", password):
            app.sign_in(**account, password=secret)
            until(lambda: app.status()["credential-store"] == "keyring")
        log_in_again(daemon, keyring)
        app.subscribe("news", wait=False)
        with server.accept()[0] as connection:
            connection.settimeout(WAIT_TIMEOUT)
            assert connection.recv(4096).endswith(password.encode())
    assert keyring.count_items() == 1


def test_a_locked_keepassxc_is_left_alone_while_no_app_is_signed_in(desktop, stopped_daemon):
    keepassxc = KeePassXC(desktop)
    keepassxc.start(locked=True)
    assert stopped_daemon.start().app().list_apps() == []
    stopped_daemon.stop()
    desktop.trace.wait_for_log(r'(?s)string "org.pushrelay.Relay1"\s+string ":[\d.]+"\s+string ""')
    assert not re.search("method call .* interface=org.freedesktop.Secret", desktop.trace.log)
    assert not keepassxc.dialog


@pytest.fixture
def locked_out(keepassxc, daemon, app, broker):
    """The app's account, in a new session in which KeePassXC is asking for its password."""
    account = broker.account("alice")
    app.sign_in(**account)
    app.subscribe()
    until(lambda: app.status()["credential-store"] == "keyring")
    log_in_again(daemon, keepassxc, locked=True)
    until(lambda: keepassxc.dialog)
    return account


def test_an_unanswered_dialog_holds_up_no_other_app(locked_out, keepassxc, app, broker, join):
    mail = join("Mail", user="bob")
    payload = broker.push("users/bob", {"data": {}})
    assert mail.take_texts() == [payload]
    assert mail.status()["credential-store"] == "memory"

    keepassxc.unlock()
    app.wait_for_state("connected")
    until(lambda: mail.status()["credential-store"] == "keyring")


def test_a_dismissed_dialog_returns_only_with_a_click(desktop, locked_out, keepassxc, app):
    notifications = NotificationServer(desktop)
    keepassxc.dismiss()
    [notification] = notifications.wait_for()
    assert "keyring" in (notification.summary + notification.body).lower()
    doctor = desktop.run(paths.COMMAND, "doctor").stdout
    assert "locked" in doctor
    assert "push-relay login" not in doctor
    assert not keepassxc.dialog

    notifications.click(notification)
    keepassxc.unlock()
    app.wait_for_state("connected")
    assert len(notifications.shown) == 1


def test_repeating_a_sign_in_while_locked_keeps_the_credential(locked_out, keepassxc, daemon, app):
    app.sign_in(**locked_out)
    log_in_again(daemon, keepassxc)
    app.wait_for_state("connected")
