"""Keyrings that prompt for everything, and a person who confirms, dismisses or is away."""

import pytest

from support.keyring import NAME
from support.prompting_service import PromptingService
from support.waiting import until


@pytest.fixture
def service(desktop):
    return PromptingService(desktop)


@pytest.fixture
def restart(service, daemon):
    """Starts the daemon anew, as at the next login."""

    def next_login(**answers):
        daemon.stop()
        service.locked = True
        service.answers = answers
        service.forget_clients()
        service.prompts.clear()
        daemon.start()

    return next_login


def assert_locked(app):
    assert "locked" in app.wait_for_state("needs-credential")["reason"]


def test_it_is_written_read_replaced_and_erased(service, restart, app, broker):
    first, second = broker.account("alice"), broker.account("alice")
    assert app.sign_in(**first)["credential-store"] == "keyring"
    assert service.secrets() == [first["session"]]
    app.subscribe()
    restart()
    app.wait_for_state("connected")

    app.sign_in(**second)
    assert service.secrets() == [second["session"]]
    assert "Delete" not in service.prompts  # KeePassXC would ask at each renewal.
    service.forget_clients()
    app.sign_out()
    assert service.secrets() == []


def test_it_is_left_alone_while_no_credential_needs_it(service, restart, app, broker):
    assert app.list_apps() == []
    assert service.calls == []
    app.sign_in(**broker.account("alice"))
    app.sign_out()
    restart()
    service.calls.clear()
    assert app.list_apps() == []
    assert (service.calls, service.prompts) == ([], [])


@pytest.mark.parametrize("prompt", ["Unlock", "UnlockItem"])
def test_after_a_dismissal_it_asks_again_only_at_a_sign_in(service, restart, join, broker, prompt):
    shop, mail, chat = join("Shop"), join("Mail"), join("Chat", user="bob")
    restart(**{prompt: "dismiss"})
    assert_locked(shop)
    assert_locked(mail)
    chat.sign_out()
    assert_locked(shop)
    assert service.prompts.count(prompt) == 1
    assert "SearchItems" not in service.prompts

    service.answers = {}
    mail.sign_in(**broker.account("alice"))
    shop.wait_for_state("connected")
    until(lambda: len(service.secrets()) == 2)


def test_after_a_dismissal_an_unlock_by_other_means_is_enough(service, restart, join):
    shop = join()
    restart(Unlock="dismiss")
    assert_locked(shop)
    until(lambda: service.announce_unlock() or shop.status()["state"] == "connected")
    assert service.prompts.count("Unlock") == 1


def test_an_unanswered_prompt_holds_up_no_call_and_no_other_app(service, restart, join, broker):
    shop = join("Shop")
    restart(Unlock="ignore")
    assert_locked(shop)
    mail = join("Mail", user="bob")
    assert mail.status()["credential-store"] == "memory"
    payload = broker.push("users/bob")
    assert mail.take_texts() == [payload]
    assert service.prompts == ["Unlock"]

    service.confirm_ignored()
    shop.wait_for_state("connected")
    until(lambda: mail.status()["credential-store"] == "keyring")


def test_an_unconfirmed_erasure_holds_up_no_write(service, join):
    service.answers["Delete"] = "ignore"
    join("Shop").sign_out()
    assert join("Mail").status()["credential-store"] == "keyring"
    service.confirm_ignored()
    assert len(service.secrets()) == 1


def test_a_dismissed_write_is_not_taken_for_done(service, app, broker):
    service.answers["CreateItem"] = "dismiss"
    account = broker.account("alice")
    assert app.sign_in(**account)["credential-store"] == "memory"
    service.answers = {}
    assert app.sign_in(**account)["credential-store"] == "keyring"
    assert service.secrets() == [account["session"]]


def test_a_service_that_ends_during_its_prompt(desktop, service, restart, join):
    shop = join("Shop")
    restart(Unlock="ignore")
    until(lambda: service.prompts)
    service.bus.close()
    assert "keyring" in shop.wait_for_state("needs-credential")["reason"]


@pytest.mark.parametrize("collection", ["named", "late"])
def test_a_file_serves_until_the_default_collection_is_there(desktop, daemon, broker, collection):
    """gnome-keyring names it too early in an account's first session; oo7-daemon loads it late."""
    service = PromptingService(desktop, collection)
    service.locked = False
    app, account = daemon.app(), broker.account("alice")
    assert app.sign_in(**account)["credential-store"] == "file"
    service.add_collection()
    until(lambda: app.status()["credential-store"] == "keyring")
    assert service.secrets() == [account["session"]]
    assert "Unlock" not in service.prompts


def test_a_keyring_that_is_loaded_late_and_in_silence_is_read(desktop, service, daemon, join):
    shop = join()
    daemon.stop()
    service.bus.close()
    until(lambda: not desktop.bus.has_owner(NAME))
    late = PromptingService(desktop, "late")
    late.copy_items(service)
    daemon.start()
    assert shop.wait_for_state("needs-credential")["credential-store"] == "keyring"
    late.add_collection()
    shop.wait_for_state("connected")


def test_a_move_that_was_dismissed_keeps_the_file(desktop, daemon, app, broker):
    app.sign_in(**broker.account("alice"))
    service = PromptingService(desktop)
    service.answers["CreateItem"] = "dismiss"
    until(lambda: service.announce_unlock() or service.prompts)
    service.answers = {}
    daemon.app("org.example.Mail").sign_in(**broker.account("bob"))
    assert app.status()["credential-store"] == "file"
    assert service.prompts == ["CreateItem"] * 2
