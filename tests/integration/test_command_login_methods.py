"""push-relay login with a second factor, a code, a browser or a token."""

import json
import pathlib
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest

from support import paths
from support.command import NO_LEAK_CHECK, is_in_own_network, refused, succeeds
from support.terminal import Terminal
from support.waiting import WAIT_TIMEOUT, until

EMAIL = "alice@example.org"
PASSWORD = "correct horse"


@pytest.fixture
def login(broker, own):
    server = ["--endpoint", broker.endpoint, "--push-endpoint", broker.url, "--project", "shop"]
    return [paths.COMMAND, "login", *server]


@pytest.fixture
def run(desktop, login):
    """In a session of its own, so that it cannot ask on the terminal of whoever runs the tests."""
    return lambda *more, **options: desktop.run(*login, *more, start_new_session=True, **options)


def test_a_second_factor_is_asked_for_and_may_be_mistyped(desktop, own, broker, login):
    broker.add_user("alice", EMAIL, PASSWORD, second_factor=True, otp="123456")
    terminal = Terminal(desktop, *login, "--email", EMAIL)
    terminal.answer("Password:", PASSWORD)
    terminal.answer("authenticator app:", "654321")
    terminal.answer("The code is wrong", "123 456")
    assert terminal.wait() == 0, terminal.screen
    assert own.subscribe() == ["users/alice"]


def test_the_terminal_is_asked_when_the_password_came_by_pipe(desktop, own, broker, login):
    broker.add_user("alice", EMAIL, PASSWORD, second_factor=True, otp="123456")
    script = f'echo {PASSWORD} | "$@"'
    terminal = Terminal(desktop, "sh", "-c", script, "sh", *login, "--email", EMAIL)
    terminal.answer("authenticator app:", "123456")
    assert terminal.wait() == 0, terminal.screen
    assert own.subscribe() == ["users/alice"]


@pytest.mark.parametrize(
    ("more", "prompt"), [([], "e-mail"), (["--factor=recovery-code"], "Recovery code")]
)
def test_which_factor_is_taken(desktop, own, broker, run, more, prompt):
    broker.add_user("alice", EMAIL, PASSWORD, factors=["email", "recoveryCode"], otp="123456")
    (desktop.home / "password").write_text(PASSWORD)
    result = run("--email", EMAIL, "--password-file=password", *more, input="123456\r\n")
    assert (result.returncode, prompt in result.stderr) == (0, True), result.stderr
    assert own.subscribe() == ["users/alice"]


@pytest.mark.parametrize(
    ("more", "typed", "cause"),
    [([], "", "No answer"), ([], "1\n", "code is wrong"), (["--factor=phone"], "", "It has: totp")],
)
def test_an_unfinished_session_is_ended(desktop, own, broker, run, more, typed, cause):
    broker.add_user("alice", EMAIL, PASSWORD, second_factor=True)
    (desktop.home / "password").write_text(PASSWORD)
    refused(run("--email", EMAIL, "--password-file=password", *more, input=typed), cause)
    assert [call.status for call in broker.calls("DELETE", "/sessions/")] == [204]
    assert own.status()["state"] == "signed-out"


def test_a_code_by_email_warns_before_the_address_is_typed(desktop, own, broker, login):
    broker.add_user("alice", EMAIL, PASSWORD)
    terminal = Terminal(desktop, *login, "--code")
    terminal.expect("signs up a new user")
    terminal.answer("E-mail:", EMAIL)
    terminal.answer(f"Code sent to {EMAIL}:", broker.take_code())
    assert terminal.wait() == 0, terminal.screen
    assert own.subscribe() == ["users/alice"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_custom_token_as_appwrite_gives_it(own, broker, run, indent):
    token = json.dumps({"userId": "bob", "secret": broker.token("bob")}, indent=indent)
    succeeds(run("--token-file=-", input=f"\ufeff{token}\r\n"))
    assert own.subscribe() == ["users/bob"]
    refused(run("--token-file=-", input=token), "used already")


def test_a_custom_tokens_secret_alone(own, broker, run):
    secret = broker.token("bob") + "\n"
    refused(run("--token-file=-", input=secret), "--user", status=2)
    refused(run("--token-file=-", "--user=bob", input='{"secret": '), "JSON object")
    succeeds(run("--token-file=-", "--user=bob", input=secret))
    assert own.subscribe() == ["users/bob"]


@pytest.mark.parametrize(
    "form",
    ["Cookie: a=b; a_session_shop={}", "a_session_shop={}; Path=/", '{{"a_session_shop":"{}"}}'],
)
def test_a_session_as_the_sdks_keep_it(own, broker, run, form):
    succeeds(run("--session-file=-", input=form.format(urllib.parse.quote(broker.session("bob")))))
    assert own.subscribe() == ["users/bob"]


@pytest.fixture
def start_oauth(desktop, login):
    """Returns the command's process, and the URL that it has opened the default browser with."""
    opened = desktop.home / "opened"
    (desktop.folder("home/.local/share/applications") / "browser.desktop").write_text(
        "[Desktop Entry]\nType=Application\nName=Browser\nMimeType=x-scheme-handler/http;\n"
        f"Exec=ln -s %u {opened}\n"
    )
    (desktop.config_home / "mimeapps.list").write_text(
        "[Default Applications]\nx-scheme-handler/http=browser.desktop\n"
    )

    def start():
        # The server of libsoup 3.2 leaks its sockets and their addresses.
        process = desktop.spawn(*login, "--oauth=GitHub", env=NO_LEAK_CHECK)
        until(opened.is_symlink, "the browser")
        return process, subprocess.check_output(["readlink", "-n", opened], text=True)

    return start


def browse(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=WAIT_TIMEOUT) as page:
        return page.read().decode()


def test_oauth_takes_a_token_only_at_its_secret_path(own, broker, start_oauth):
    broker.set_oauth_user("alice")
    process, url = start_oauth()
    back = urllib.parse.parse_qs(urllib.parse.urlsplit(url).query)["success"][0]
    assert back.startswith("http://localhost:")
    with pytest.raises(urllib.error.HTTPError, match="404"):
        browse(urllib.parse.urljoin(back, f"/?userId=bob&secret={broker.token('bob')}"))

    assert "close this tab" in browse(url)
    assert process.wait() == 0, process.log
    assert url in process.log
    assert own.subscribe() == ["users/alice"]


def test_oauth_with_ipv6_switched_off(request):
    if not is_in_own_network(request):
        return
    # The setting is that of this network namespace alone.
    for setting in pathlib.Path("/proc/sys/net").glob("ipv6/conf/lo/disable_ipv6"):
        setting.write_text("1")
    request.getfixturevalue("broker").set_oauth_user("alice")
    process, url = request.getfixturevalue("start_oauth")()
    browse(url)
    assert process.wait() == 0, process.log


def test_oauth_that_the_provider_refuses(own, broker, start_oauth):
    broker.set_oauth_user(None)
    process, url = start_oauth()
    browse(url)
    assert process.wait() == 1
    assert "with the browser failed: " in process.log
    assert own.status()["state"] == "signed-out"


def test_a_user_with_a_phone_is_warned(broker, run):
    succeeds(run("--session-file=-", input=broker.session("alice")))
    broker.give_phone("alice")
    result = run("--session-file=-", input=broker.session("alice"))
    assert result.returncode == 0
    assert "such as a phone" in result.stderr
    assert "--provider" in result.stderr
