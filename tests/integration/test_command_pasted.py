"""Keys, sessions and answers as they come out of a console, a JSON file or a web page."""

import json
import urllib.parse

import pytest

from support import paths
from support.command import refused, succeeds
from support.terminal import Terminal

EMAIL = "alice@example.org"
FORMS = ['"{}"\r\n', " '{}' ", "\u200b{}\u00a0\n"]


@pytest.fixture
def server(broker):
    return ["--endpoint", broker.endpoint, "--project=shop"]


@pytest.fixture
def login(command, own, broker, server):
    return lambda *more, **options: command(
        "login", *server, "--push-endpoint", broker.url, *more, **options
    )


@pytest.mark.parametrize("form", FORMS)
def test_an_api_key(command, own, broker, server, notifications, form):
    key = form.format(broker.api_key)
    own.sign_in(**broker.rest_account("alice"))
    own.subscribe()

    succeeds(command("send", *server, "--user=alice", "--title=T", "--key-file=-", input=key))
    succeeds(command("send", *server, "--user=alice", "--title=T", env={"APPWRITE_API_KEY": key}))
    assert "✓ Arrived here" in succeeds(command("doctor", "--key-file=-", input=key))


@pytest.mark.parametrize("form", FORMS)
def test_a_session_a_jwt_and_a_token(login, own, broker, form):
    for user, secret, *options in [
        ("ada", broker.session("ada"), "--session-file=-"),
        ("bob", f'{{"a_session_shop":"{broker.session("bob")}"}}', "--session-file=-"),
        ("eve", broker.jwt("eve"), "--jwt-file=-"),
        ("max", broker.token("max"), "--token-file=-", "--user=max"),
    ]:
        succeeds(login(*options, input=form.format(secret)))
        assert own.status()["user-id"] == user


def test_quotes_are_part_of_a_password(login, broker):
    broker.add_user("alice", EMAIL, "correct horse")
    refused(login("--email", EMAIL, input='"correct horse"\n'), "in quotes")

    broker.add_user("bob", "bob@example.org", '"battery staple"')
    succeeds(login("--email=bob@example.org", input='"battery staple"\n'))


def test_answers_copied_from_an_apps_source(desktop, own, broker):
    broker.add_user("alice", EMAIL, "correct horse")
    terminal = Terminal(desktop, paths.COMMAND, "login", "--push-endpoint", broker.url)
    terminal.answer("API endpoint:", f'"{broker.endpoint}"')
    terminal.answer("Project id:", "'shop'")
    terminal.answer("E-mail:", EMAIL)
    terminal.answer("Password:", "correct horse")
    assert terminal.wait() == 0
    assert own.status()["project"] == "shop"


@pytest.mark.parametrize(
    "write",
    [
        lambda cookies: json.dumps(cookies, indent=2) + "\n",
        lambda cookies: "\ufeff" + json.dumps(cookies, indent="\t").replace("\n", "\r\n"),
        lambda cookies: json.dumps(json.dumps(cookies)),
        lambda cookies: "".join(f"Set-Cookie: {n}={v}; Path=/\r\n" for n, v in cookies.items()),
    ],
    ids=["indented", "windows", "string", "headers"],
)
def test_cookies_as_tools_save_them(login, own, broker, write):
    cookies = {"a_session_other": "x", "a_session_shop": urllib.parse.quote(broker.session("ada"))}
    succeeds(login("--session-file=-", input=write(cookies)))
    assert own.subscribe() == ["users/ada"]


def test_broken_cookie_json_is_called_that(login, broker):
    cookies = f'{{"a_session_shop": "{broker.session("ada")}",}}'
    refused(login("--session-file=-", input=cookies), "not valid JSON")


def test_indented_cookies_pasted_at_the_prompt(desktop, own, broker, server):
    login = ["login", *server, "--push-endpoint", broker.url, "--session-file=-"]
    terminal = Terminal(desktop, paths.COMMAND, *login)
    terminal.answer("Session:", json.dumps({"a_session_shop": broker.session("ada")}, indent=2))
    assert terminal.wait() == 0, terminal.screen
    assert own.subscribe() == ["users/ada"]


def test_a_code_as_people_type_and_paste_it(desktop, login, broker):
    broker.add_user("alice", EMAIL, "correct horse", second_factor=True, otp="123456")
    (desktop.home / "password").write_text("correct horse")
    arabic, wide = ("".join(chr(zero + n) for n in range(1, 7)) for zero in (0x660, 0xFF10))
    for code in arabic, wide, "\u202a123\u00a0456\u202c", "\u200b123-456", '"123456"':
        result = login("--email", EMAIL, "--password-file=password", input=code + "\n")
        assert result.returncode == 0, result.stderr
