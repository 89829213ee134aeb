"""The command under a locale that is not UTF-8."""

import json
import subprocess

import pytest

from support import paths
from support.command import DEFAULT_APP, NO_LEAK_CHECK, succeeds
from support.terminal import Terminal


@pytest.fixture(scope="module")
def latin1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "en_GB", "-f", "ISO-8859-1", folder / "latin1"], check=True)
    # glibc leaks its copy of LOCPATH.
    return {"LOCPATH": str(folder), "LANG": "latin1"} | NO_LEAK_CHECK


def as_bytes(text):
    """The argument or output that stands for `text` in Latin-1."""
    return text.encode("latin-1").decode(errors="surrogateescape")


def test_arguments_follow_the_locale(command, broker, latin1):
    send = ["send", "--endpoint", broker.endpoint, "--project=shop", "--user=alice", "--no-wait"]
    send += ["--key-file", broker.api_key_file, "--title"]
    succeeds(command(*send, as_bytes("Käse"), env=latin1))
    for name in "C", "POSIX", "C.UTF-8", "not_INSTALLED.UTF-8":
        succeeds(command(*send, "Käse", env={"LANG": name}))
    assert [call.body["title"] for call in broker.calls("POST")] == ["Käse"] * 5


def test_text_follows_the_locale_and_json_does_not(command, daemon, broker, latin1):
    own = daemon.app(DEFAULT_APP)
    own.sign_in(**broker.account("alice"))
    own.subscribe(notify=False)
    # In UTF-8, Û ends with the byte that a Latin-1 terminal takes for ESC [.
    broker.push("users/alice", title="“Käse” Û")
    own.receive()
    assert succeeds(command("inbox", env=latin1)).endswith(as_bytes("  ?Käse? Û\n"))
    assert json.loads(succeeds(command("inbox", "--json", env=latin1)))["title"] == "“Käse” Û"
    assert command("doctor", env=latin1).stdout.startswith("+ Settings\n")


def test_a_typed_password_follows_the_locale(desktop, daemon, broker, latin1):
    broker.add_user("alice", "alice@example.org", "Käsebrot")
    login = ["login", "--endpoint", broker.endpoint, "--push-endpoint", broker.url]
    login += ["--project=shop", "--email=alice@example.org"]
    terminal = Terminal(desktop, paths.COMMAND, *login, env=latin1)
    terminal.answer("Password:", as_bytes("Käsebrot"))
    assert terminal.wait() == 0, terminal.screen
