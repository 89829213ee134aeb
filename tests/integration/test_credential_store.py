"""Where credentials are kept: a real gnome-keyring, or private files."""

import shutil
import signal
import stat
from pathlib import Path

import pytest

from support import keyring as secret_service
from support.app import fails
from support.bus import BUS, vardict
from support.keyring import Keyring
from support.prompting_service import PromptingService
from support.waiting import until

INTROSPECTABLE = "org.freedesktop.DBus.Introspectable"


@pytest.fixture
def keyring(desktop):
    return Keyring(desktop).start()


@pytest.fixture
def prompts(desktop):
    """The calls that gnome-keyring makes in order to ask the person, who dismisses each."""
    seen = []

    def dismiss(method, _arguments, invocation):
        seen.append(method)
        invocation.return_dbus_error("org.freedesktop.DBus.Error.Failed", "No")

    prompter = desktop.connect()
    interface = """<interface name="org.gnome.keyring.internal.Prompter">
      <method name="BeginPrompting"><arg type="o"/></method></interface>"""
    prompter.export("/org/gnome/keyring/Prompter", interface, dismiss)
    prompter.own("org.gnome.keyring.SystemPrompter")
    return seen


def sign_in(app, broker):
    """Subscribes too, and returns the secret."""
    account = broker.account("alice")
    app.sign_in(**account)
    app.subscribe()
    return account["session"]


def files_holding(desktop, secret):
    files = (path for path in desktop.home.rglob("*") if path.is_file())
    return [path for path in files if secret.encode() in path.read_bytes()]


def store_of(app):
    return app.status()["credential-store"]


def test_without_a_keyring_it_is_a_private_file(desktop, daemon, app, broker):
    secret = sign_in(app, broker)
    assert store_of(app) == "file"
    [path] = files_holding(desktop, secret)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    daemon.kill()
    daemon.start()
    app.wait_for_state("connected")


def test_a_replaced_or_signed_out_file_is_overwritten(desktop, app, broker):
    first = sign_in(app, broker)
    with files_holding(desktop, first)[0].open("rb") as blocks:
        second = sign_in(app, broker)
        assert blocks.read() == bytes(len(first))
    app.sign_out()
    assert files_holding(desktop, first) + files_holding(desktop, second) == []


def test_a_file_left_by_a_crash_is_erased_at_the_start(daemon):
    daemon.stop()
    stray = daemon.state / "credential-0123.TMP123"
    stray.write_text("secret")
    daemon.start()
    assert not stray.exists()


def test_a_lost_file_asks_for_a_new_sign_in(desktop, daemon, app, broker):
    secret = sign_in(app, broker)
    daemon.stop()
    files_holding(desktop, secret)[0].unlink()
    daemon.start()
    app.wait_for_state("needs-credential")
    sign_in(app, broker)
    app.wait_for_state("connected")


def test_the_keyring_has_it_when_sign_in_returns(desktop, keyring, daemon, app, broker):
    account = broker.account("alice")
    assert app.sign_in(**account)["credential-store"] == "keyring"
    assert keyring.secrets() == [account["session"]]
    app.subscribe()
    daemon.kill()
    daemon.start()
    app.wait_for_state("connected")
    assert files_holding(desktop, account["session"]) == []


def test_replacing_and_signing_out_erase_it_from_the_keyring(keyring, daemon, app, broker):
    other = sign_in(daemon.app("org.example.Mail"), broker)
    sign_in(app, broker)
    newer = sign_in(app, broker)
    assert keyring.secrets() == sorted([other, newer])
    app.sign_out()
    assert keyring.secrets() == [other]


def test_a_burst_of_sign_ins_leaves_only_the_last(keyring, app, broker):
    accounts = [broker.account("alice") for _ in range(20)]
    for call in [app.begin("SignIn", "a{sv}", vardict(account)) for account in accounts]:
        call.result()
    assert keyring.secrets() == [accounts[-1]["session"]]


def test_writes_leave_no_descriptor_or_session_behind(desktop, keyring, daemon, app, broker):
    def held():
        sessions = (secret_service.NAME, f"{secret_service.ROOT}/session", INTROSPECTABLE)
        descriptors = Path(f"/proc/{daemon.process.pid}/fd")
        nodes = desktop.bus.call(sessions, "Introspect").count("<node name=")
        return nodes + len(list(descriptors.iterdir()))

    app.sign_in(**broker.account("alice"))
    before = held()
    for _ in range(10):
        app.sign_in(**broker.account("alice"))
    until(lambda: held() <= before)


@pytest.mark.parametrize("password", ["", " pass word\n", "pässwörd"])
def test_a_password_is_kept_exactly(keyring, daemon, app, password):
    app.sign_in(push_endpoint="mqtt://127.0.0.1:9", username="alice", password=password)
    app.subscribe("news", wait=False)
    assert keyring.secrets() == [password]
    daemon.restart()
    app.wait_for_state("offline")


@pytest.mark.parametrize("unlock", [Keyring.unlock, Keyring.unlock_as_pam])
def test_a_locked_keyring_prompts_once_and_waits(keyring, prompts, daemon, app, broker, unlock):
    sign_in(app, broker)
    keyring.lock()
    daemon.restart()
    assert "lock" in app.wait_for_state("needs-credential")["reason"]
    unlock(keyring)
    app.wait_for_state("connected")
    assert len(prompts) == 1


def test_a_sign_in_while_locked_is_written_on_unlock(desktop, keyring, prompts, app, broker):
    sign_in(app, broker)
    keyring.lock()
    secret = sign_in(app, broker)
    assert store_of(app) == "memory"
    broker.push("users/alice", title="Hi")
    app.take()
    assert files_holding(desktop, secret) == []

    keyring.unlock()
    until(lambda: store_of(app) == "keyring")
    assert keyring.secrets() == [secret]
    assert len(prompts) == 1


@pytest.mark.parametrize("store", ["keyring", "file"])
def test_a_sign_in_while_locked_and_a_stop_keep_the_old_one(keyring, daemon, app, broker, store):
    daemon.configure(credential_store=store)
    account = broker.account("alice")
    app.sign_in(**account)
    app.subscribe()
    keyring.lock()
    daemon.configure(credential_store="keyring")
    daemon.restart()
    again = account if store == "keyring" else broker.account("alice")
    assert app.sign_in(**again)["credential-store"] == "memory"
    daemon.stop()

    keyring.unlock()
    daemon.start()
    app.wait_for_state("connected")
    until(lambda: keyring.secrets() == [account["session"]])


def test_a_keyring_without_a_password_alters_nothing(desktop, stopped_daemon):
    keyring = Keyring(desktop).start_without_password()
    password = "gh\\s7\\qT\n[x]"
    app = stopped_daemon.start().app()
    app.sign_in(push_endpoint="mqtt://127.0.0.1:9", username="alice", password=password)
    keyring.stop()
    keyring.start_without_password()
    keyring.bus.call(secret_service.SERVICE, "Unlock", "ao", [secret_service.LOGIN])
    assert keyring.secrets() == [password]


def test_an_item_of_the_first_release_is_read_and_replaced(keyring, daemon, app, broker):
    old = sign_in(app, broker)
    daemon.stop()
    keyring.store_plain(keyring.items()[0], old)
    for index_entry in daemon.state.glob("keyring-item-*"):
        index_entry.unlink()
    daemon.start()
    app.wait_for_state("connected")
    new = sign_in(app, broker)
    assert keyring.secrets() == [new]


@pytest.mark.parametrize("restart", [False, True])
def test_a_sign_out_while_locked_is_erased_on_unlock(keyring, daemon, app, broker, restart):
    sign_in(app, broker)
    keyring.lock()
    app.sign_out()
    if restart:
        daemon.restart()
    assert len(keyring.items()) == 1
    keyring.unlock()
    until(lambda: keyring.items() == [])


def test_a_late_keyring_is_picked_up(keyring, daemon, app, broker):
    sign_in(app, broker)
    keyring.stop()
    daemon.restart()
    assert "keyring" in app.wait_for_state("needs-credential")["reason"]
    keyring.start()
    app.wait_for_state("connected")


def test_a_restarted_keyring_takes_the_next_credential(keyring, app, broker):
    sign_in(app, broker)
    keyring.stop()
    keyring.start()
    secret = sign_in(app, broker)
    assert keyring.secrets() == [secret]


def test_a_hung_keyring_holds_up_nothing(keyring, app, broker):
    keyring.process.send_signal(signal.SIGSTOP)
    try:
        secret = sign_in(app, broker)
        assert (app.status()["state"], store_of(app)) == ("connected", "memory")
    finally:
        keyring.process.send_signal(signal.SIGCONT)
    until(lambda: store_of(app) == "keyring")
    assert keyring.secrets() == [secret]


def test_a_hung_keyring_does_not_hold_up_the_exit(keyring, daemon, app, broker):
    sign_in(app, broker)
    keyring.process.send_signal(signal.SIGSTOP)
    try:
        daemon.restart()
        assert app.status()["state"] == "connecting"
        daemon.stop()
    finally:
        keyring.process.send_signal(signal.SIGCONT)


def test_a_rejected_write_fails_the_call(keyring, app, broker):
    account = broker.account("alice")
    # Taking its folder away would not do: gnome-keyring can crash when a keyring's file vanishes.
    with keyring.process.writes_failing(), fails("StorageFailed"):
        app.sign_in(**account)
    app.sign_in(**account)
    until(lambda: store_of(app) == "keyring")
    assert keyring.secrets() == [account["session"]]


def test_keyring_only_fails_clearly_until_there_is_one(desktop, stopped_daemon, broker):
    stopped_daemon.configure(credential_store="keyring")
    app = stopped_daemon.start().app()
    with fails("StorageFailed", "no keyring", "credential-store=file"):
        app.sign_in(**broker.account("alice"))
    assert app.status() == {"state": "signed-out"}

    keyring = Keyring(desktop).start()
    secret = sign_in(app, broker)
    assert keyring.secrets() == [secret]


def test_auto_uses_a_file_when_the_service_has_no_keyring(desktop, stopped_daemon, broker, prompts):
    Keyring(desktop).start(unlocked=False)
    app = stopped_daemon.start().app()
    secret = sign_in(app, broker)
    assert store_of(app) == "file"
    assert len(files_holding(desktop, secret)) == 1
    assert prompts == []


def test_auto_uses_a_file_when_the_service_cannot_start(desktop, stopped_daemon, broker):
    desktop.add_service(secret_service.NAME, "/bin/false")
    app = stopped_daemon.start().app()
    sign_in(app, broker)
    assert store_of(app) == "file"


def test_the_service_is_started_only_when_needed(desktop, keyring, stopped_daemon, broker):
    keyring.stop()
    keyring.make_activatable()
    app = stopped_daemon.start().app()
    assert app.list_apps() == []
    assert secret_service.NAME not in desktop.bus.call(BUS, "ListNames")
    secret = sign_in(app, broker)
    keyring.unlock()
    until(lambda: store_of(app) == "keyring")
    assert keyring.secrets() == [secret]


@pytest.mark.parametrize(("before", "after"), [("file", "keyring"), ("keyring", "file")])
def test_a_change_of_setting_loses_nothing(desktop, keyring, stopped_daemon, broker, before, after):
    stopped_daemon.configure(credential_store=before)
    app = stopped_daemon.start().app()
    old = sign_in(app, broker)
    stopped_daemon.configure(credential_store=after)
    stopped_daemon.restart()
    app.wait_for_state("connected")
    until(lambda: store_of(app) == "keyring")

    sign_in(app, broker)
    assert store_of(app) == after
    assert old not in keyring.secrets()
    assert files_holding(desktop, old) == []


def test_the_setting_counts_from_the_next_sign_in(keyring, daemon, app, broker):
    for store in ("file", "keyring", "file"):
        daemon.configure(credential_store=store)
        sign_in(app, broker)
        assert store_of(app) == store
    until(lambda: keyring.items() == [])


def test_another_state_folder_keeps_its_items(desktop, keyring, daemon, app, broker):
    ours = sign_in(app, broker)
    daemon.stop()
    daemon.start(env={"XDG_STATE_HOME": str(desktop.folder("other"))})
    theirs = sign_in(app, broker)
    assert keyring.secrets() == sorted([ours, theirs])


@pytest.mark.parametrize("restart", [False, True])
def test_a_file_moves_to_a_keyring_that_comes(desktop, daemon, app, broker, restart):
    secret = sign_in(app, broker)
    if restart:
        daemon.restart()
    keyring = Keyring(desktop).start()
    until(lambda: store_of(app) == "keyring")
    assert (keyring.secrets(), files_holding(desktop, secret)) == ([secret], [])
    assert keyring.read(keyring.items()[0], "Label") == f"Push Relay: {app.id}"
    app.sign_out()
    assert keyring.items() == []


def test_moving_and_mending_wait_for_an_unlock(keyring, prompts, daemon, app, broker):
    account, mail = broker.account("alice"), daemon.app("org.example.Mail")
    daemon.configure(credential_store="file")
    moving = sign_in(mail, broker)
    daemon.configure()
    keyring.lock()
    daemon.restart()
    assert mail.wait_for_state("connected")["credential-store"] == "file"
    keyring.unlock()
    until(lambda: store_of(mail) == "keyring")

    before = keyring.items()
    app.sign_in(**account)
    keyring.delete(*set(keyring.items()) - set(before))
    keyring.lock()
    app.sign_in(**account)
    keyring.unlock()
    until(lambda: keyring.secrets() == sorted([moving, account["session"]]))
    assert prompts == []


def test_the_same_sign_in_mends_a_deleted_file(desktop, app, broker):
    account = broker.account("alice")
    app.sign_in(**account)
    [path] = files_holding(desktop, account["session"])
    path.unlink()
    app.sign_in(**account)
    assert path.read_text() == account["session"]


@pytest.mark.parametrize("user", ["alice", "bob"])
def test_after_the_keyring_it_never_goes_to_a_file(desktop, keyring, daemon, app, broker, user):
    sign_in(app, broker)
    keyring.stop()
    daemon.restart()
    for _ in range(2):
        account = broker.account(user)
        assert app.sign_in(**account)["credential-store"] == "memory"
        assert files_holding(desktop, account["session"]) == []
    assert daemon.app("org.example.Mail").sign_in(**account)["credential-store"] == "file"
    keyring.start()
    until(lambda: keyring.secrets() == [account["session"]] * 2)


def test_a_mistyped_setting_writes_no_file(desktop, stopped_daemon, broker):
    stopped_daemon.configure(credential_store="keyrng")
    app = stopped_daemon.start().app()
    secret = sign_in(app, broker)
    assert (store_of(app), files_holding(desktop, secret)) == ("memory", [])
    keyring = Keyring(desktop).start()
    until(lambda: keyring.secrets() == [secret])


def test_an_empty_item_is_not_found(keyring, daemon, app, broker):
    sign_in(app, broker)
    daemon.stop()
    keyring.store_plain(keyring.items()[0], "")
    daemon.start()
    status = app.wait_for_state("needs-credential")
    assert (status["credential-store"], "gone" in status["reason"]) == ("none", True)
    assert broker.count("connect") == 1


def test_not_found_holds_until_another_service_comes(desktop, keyring, daemon, app, broker):
    sign_in(app, broker)
    keyring.stop()
    other = PromptingService(desktop)
    daemon.restart()
    until(lambda: store_of(app) == "none")
    other.bus.close()
    until(lambda: not desktop.bus.has_owner(secret_service.NAME))
    keyring.start()
    app.wait_for_state("connected")


def test_a_start_without_the_database_erases_nothing(keyring, daemon, app, broker, tmp_path):
    mail = daemon.app("org.example.Mail")
    sign_in(app, broker)
    daemon.configure(credential_store="file")
    sign_in(mail, broker)
    daemon.stop()
    shutil.move(daemon.state / "relay.db", tmp_path)
    daemon.start()
    daemon.restart()
    daemon.stop()
    shutil.move(tmp_path / "relay.db", daemon.state / "relay.db")
    daemon.start()
    stores = [each.wait_for_state("connected")["credential-store"] for each in (app, mail)]
    assert stores == ["keyring", "file"]


def test_a_renamed_folder_keeps_its_items_and_client_id(desktop, keyring, daemon, app, broker):
    sign_in(app, broker)
    client_id = app.status()["client-id"]
    daemon.stop()
    moved = daemon.state.rename(desktop.folder("other") / "push-relay")
    daemon.start(env={"XDG_STATE_HOME": str(moved.parent)})
    assert app.wait_for_state("connected")["client-id"] == client_id
    [item] = keyring.items()
    until(lambda: keyring.read(item, "Attributes")["state-folder"] == str(moved))


def test_a_copied_folder_leaves_the_originals_items(desktop, keyring, daemon, app, broker):
    secret = sign_in(app, broker)
    client_id = app.status()["client-id"]
    daemon.stop()
    copy = shutil.copytree(daemon.state, desktop.folder("other") / "push-relay")
    daemon.start(env={"XDG_STATE_HOME": str(copy.parent)})
    assert app.wait_for_state("needs-credential")["client-id"] != client_id
    sign_in(app, broker)
    app.sign_out()
    assert keyring.secrets() == [secret]


def test_the_items_of_a_deleted_folder_become_unclaimed(keyring, daemon, app, broker):
    sign_in(app, broker)
    daemon.stop()
    [listed] = daemon.state.glob("keyring-item-*")
    shutil.rmtree(daemon.state)
    daemon.start()
    sign_in(app, broker)
    unclaimed = until(lambda: list(daemon.state.glob("unclaimed-*")))
    assert [path.name for path in unclaimed] == [f"unclaimed-{listed.name}"]
