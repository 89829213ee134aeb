"""push-relay login and logout."""

import http.server
import json
import signal
import threading
import urllib.parse

import pytest

from support import paths
from support.broker import PROVIDER
from support.command import refused, succeeds
from support.keyring import Keyring
from support.terminal import Terminal
from support.waiting import until

EMAIL = "alice@example.org"
PASSWORD = ' pä"ss\\wörd '


@pytest.fixture
def server(broker):
    """The options that lead to the broker, where alice has a password."""
    broker.add_user("alice", EMAIL, PASSWORD)
    return options_for(broker)


def options_for(broker):
    return ["--endpoint", broker.endpoint, "--push-endpoint", broker.url, "--project", "shop"]


@pytest.fixture
def web():
    """A web server that gives each request the next of its `answers`, and keeps `requests`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            site.requests.append((self.command, self.path, self.headers))
            status, headers, chunks = site.answers.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk)

        do_GET = do_POST = do_DELETE = answer

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.requests, site.answers = [], []
        site.endpoint = f"http://localhost:{site.server_port}/v1"
        site.login = ["login", "--endpoint", site.endpoint, "--project", "shop", "--email", EMAIL]
        site.login += ["--push-endpoint", f"ws://localhost:{site.server_port}"]
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        yield site
        site.shutdown()


def test_login_subscribe_listen_need_no_app_id(command, daemon, broker, server):
    output = succeeds(command("login", *server, "--email", EMAIL, input=PASSWORD + "\n"))
    assert "Signed in as alice" in output
    assert "“push-relay subscribe”" in output
    assert succeeds(command("subscribe")) == "Subscribed to users/alice.\n"
    broker.push("users/alice", title="Shipped")
    assert "Shipped" in succeeds(command("listen", "--count", "1"))


def test_a_person_is_asked_for_everything_and_the_password_is_not_shown(
    desktop, own, broker, server
):
    terminal = Terminal(desktop, paths.COMMAND, "login")
    terminal.answer("API endpoint:", f" http://localhost:{broker.port}/v1/ ")
    terminal.answer("Project id:", "shop")
    terminal.answer("E-mail:", EMAIL)
    terminal.answer("Password:", PASSWORD)
    assert terminal.wait() == 0, terminal.screen
    assert PASSWORD.strip() not in terminal.screen
    assert terminal.echoes
    assert f"at ws://push.localhost:{broker.port}/v1." in terminal.screen
    assert "--push-endpoint" not in terminal.screen
    assert own.subscribe() == ["users/alice"]


def test_the_password_stays_hidden_after_ctrl_z(desktop, own, server):
    terminal = Terminal(desktop, paths.COMMAND, "login", *server, "--email", EMAIL)
    terminal.expect("Password:")
    terminal.process.send_signal(signal.SIGSTOP)
    terminal.turn_echo_on()
    terminal.process.send_signal(signal.SIGCONT)
    until(lambda: not terminal.echoes)


def test_ctrl_c_at_the_password_gives_the_echo_back(desktop, own, server):
    terminal = Terminal(desktop, paths.COMMAND, "login", *server, "--email", EMAIL)
    terminal.expect("Password:")
    assert not terminal.echoes
    terminal.type("half\x03")
    assert terminal.wait() == -signal.SIGINT
    assert terminal.echoes
    assert own.status()["state"] == "signed-out"


@pytest.mark.parametrize("form", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n", "\n{}\n \n"])
def test_a_password_file_as_people_save_it(command, desktop, own, server, form):
    (desktop.home / "password").write_bytes(form.format(PASSWORD).encode())
    succeeds(command("login", *server, "--email", EMAIL, "--password-file", "password"))
    assert own.status()["user-id"] == "alice"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"one\ntwo\n", "more than one line"),
        ("secret".encode("utf-16"), "not UTF-8"),
        (b"sec\0ret", "not UTF-8"),
        (b"x" * 16385, "16 KiB"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_secret_file_is_named_with_its_fault(command, desktop, own, server, content, cause):
    if content is not None:
        (desktop.home / "token.txt").write_bytes(content)
    refused(command("login", *server, "--session-file", "token.txt"), "token.txt", cause)


def test_an_endless_secret_is_refused(command, own, server):
    refused(command("login", *server, "--jwt-file", "/dev/zero"), "16 KiB")


def test_a_session_as_copied_from_a_cookie(command, own, broker, server):
    cookie = urllib.parse.quote(broker.session("alice"), safe="")
    succeeds(command("login", *server, "--session-file", "-", input=f" {cookie} \n"))
    assert own.subscribe() == ["users/alice"]


def test_a_jwt_for_another_app_without_the_rest_api(command, app, broker):
    options = ["--push-endpoint", broker.url, "--project", "shop", "--client-id", "desk"]
    result = command("login", *options, "--app", app.id, "--jwt-file=-", input=broker.jwt("bob"))
    assert "expires" in succeeds(result)
    assert f"“push-relay subscribe --app {app.id}”" in result.stdout
    assert app.subscribe() == ["users/bob"]
    assert broker.connections[0].client_id == "desk"


def test_a_standard_broker(command, daemon, mosquitto):
    options = ["--push-endpoint", mosquitto.mqtt_url, "--username", "device"]
    output = succeeds(command("login", *options, input=mosquitto.users["device"]))
    assert "“push-relay subscribe TOPIC”" in output
    succeeds(command("subscribe", "sensors/#"))
    mosquitto.publish("sensors/door", "open")
    assert succeeds(command("listen", "--count", "1")).endswith("  sensors/door  open\n")


def test_a_refusal_has_appwrites_words_and_keeps_the_former_sign_in(command, own, broker, server):
    own.sign_in(**broker.account("bob"))
    result = command("login", *server, "--email", EMAIL, input="wrong-password")
    refused(result, "401", "Invalid credentials")
    refused(command("login", *server, "--jwt-file=-", input=broker.wrong_jwt("alice")), "401")
    elsewhere = broker.session("alice", project="other")
    refused(command("login", *server, "--session-file=-", input=elsewhere), "another project")
    assert own.status()["user-id"] == "bob"


def test_a_stray_space_after_the_password_is_pointed_out(command, own, server):
    refused(command("login", *server, "--email", EMAIL, input=PASSWORD + " \n"), "with a space")


def test_a_session_that_cannot_be_used_is_ended(command, own, broker, web):
    session = broker.session("alice")
    cookie = f"a_session_shop={urllib.parse.quote(session, safe='')}; domain=.example.org; httponly"
    blocked = json.dumps({"message": "Blocked", "type": "user_blocked"}).encode()
    web.answers = [(201, {"Set-Cookie": cookie}, [b"{}"]), (401, {}, [blocked]), (204, {}, [])]
    refused(command(*web.login, input=PASSWORD), "Blocked")
    method, path, headers = web.requests[-1]
    assert (method, path) == ("DELETE", "/v1/account/sessions/current")
    assert headers["X-Appwrite-Session"] == session


def test_the_password_follows_no_redirect(command, own, web):
    web.answers = [(307, {"Location": f"{web.endpoint}/elsewhere"}, [])]
    refused(command(*web.login, input=PASSWORD), "redirects", "/elsewhere")
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("status", "chunks", "words"),
    [
        (200, [b"<html>Welcome</html>"], "ends in /v1"),
        (400, [b"[" * 500_000], "HTTP 400"),
        (200, iter(lambda: b" " * 65536, None), "larger than"),
        (201, [b"{}"], "no session cookie"),
        (400, [b'{"message": "\\u001b[2Jgone"}'], ":  [2Jgone"),
    ],
    ids=["page", "deep", "endless", "no-cookie", "escape"],
)
def test_an_odd_answer(command, own, web, status, chunks, words):
    web.answers = [(status, {}, chunks)]
    refused(command(*web.login, input=PASSWORD), words)


def test_the_daemons_ca_file_is_honoured(command, stopped_daemon, make_broker):
    broker = make_broker(tls=True)
    broker.add_user("alice", EMAIL, PASSWORD)
    stopped_daemon.start()
    login = ["login", *options_for(broker), "--email", EMAIL]
    refused(command(*login, input=PASSWORD), "certificate", "ca-file")
    stopped_daemon.configure(ca_file=broker.ca_file)
    succeeds(command(*login, input=PASSWORD))


def test_no_password_is_sent_without_a_daemon(command, web):
    refused(command(*web.login, input=PASSWORD), "not installed")
    assert web.requests == []


def test_logout_erases_the_app_and_no_other(command, own, app, broker):
    for client in own, app:
        client.sign_in(**broker.account("alice"))
    assert "Signed out" in succeeds(command("logout"))
    assert app.list_apps() == [app.id]
    assert succeeds(command("logout")) == "Not signed in.\n"


def ended_sessions(broker):
    return [call.status for call in broker.calls("DELETE", "/sessions/")]


@pytest.fixture
def login(command, own, server):
    return lambda *more: succeeds(
        command("login", *server, "--email", EMAIL, *more, input=PASSWORD)
    )


def test_logout_ends_the_session_that_login_made(command, daemon, broker, login):
    login()
    daemon.restart()
    assert "ended on the server" in succeeds(command("logout"))
    assert ended_sessions(broker) == [204]


def test_logout_keeps_a_session_if_asked(command, own, broker, login):
    login()
    succeeds(command("logout", "--keep-session"))
    assert (own.status()["state"], ended_sessions(broker)) == ("signed-out", [])


def test_logout_keeps_a_session_that_is_anothers(command, own, broker, server, login):
    login()
    succeeds(command("login", *server, "--session-file=-", input=broker.session("alice")))
    succeeds(command("logout"))
    login()
    own.sign_in(**broker.account("alice"), endpoint=broker.endpoint)
    succeeds(command("logout"))
    assert ended_sessions(broker) == []


def test_logout_without_the_server_signs_out_here_and_says_so(command, own, broker, login):
    login()
    broker.stop()
    result = command("logout")
    assert (result.returncode, own.status()["state"]) == (0, "signed-out")
    assert "could not be ended" in result.stderr


def test_a_session_that_the_daemon_goes_on_using_is_not_ended(
    command, desktop, broker, server, request
):
    keyring = Keyring(desktop).start()
    own = request.getfixturevalue("own")
    with keyring.process.writes_failing():
        refused(command("login", *server, "--email", EMAIL, input=PASSWORD), "not be stored")
    assert (own.subscribe(), ended_sessions(broker)) == (["users/alice"], [])


def test_a_session_that_the_daemon_turns_down_is_ended(command, daemon, broker, server):
    daemon.configure(credential_store="keyring")
    refused(command("login", *server, "--email", EMAIL, input=PASSWORD), "keyring")
    assert ended_sessions(broker) == [204]


def test_another_login_ends_the_session_that_it_replaces(own, broker, login):
    login()
    own.subscribe()
    login()
    assert ended_sessions(broker) == [204]
    own.subscribe()
    sent = broker.push("users/alice")
    assert own.take_texts() == [sent]


def test_logging_in_again_keeps_the_server_the_provider_and_joins(command, own, broker, login):
    def server():
        return [own.status()[key] for key in ("url", "endpoint", "project", "provider")]

    broker.add_joinable_topics(["news"])
    assert "not verified" in login("--provider", PROVIDER)
    succeeds(command("subscribe", "--join", "news"))
    before = server()
    assert broker.endpoint in succeeds(command("login", "--email", EMAIL, input=PASSWORD))
    assert (server(), own.subscriptions()["news"]["join"]) == (before, True)
    until(lambda: [list(target.topics) for target in broker.targets("alice")] == [["news"]])

    command("login", "--email", EMAIL, "--provider=", input=PASSWORD)
    assert server() == [*before[:3], ""]


def test_another_server_inherits_nothing(command, own, broker, make_broker, login):
    login("--provider", PROVIDER)
    other = make_broker()
    refused(command("login", "--endpoint", other.endpoint), "--project is required", status=2)
    elsewhere = ["--push-endpoint", other.url, "--project=shop", "--session-file=-"]
    succeeds(command("login", *elsewhere, input=other.session("bob")))
    assert [own.status()[key] for key in ("user-id", "endpoint", "provider")] == ["bob", "", ""]


def test_logging_in_again_to_a_standard_broker(command, own, mosquitto):
    password = mosquitto.users["device"]
    own.sign_in(**{"push-endpoint": mosquitto.mqtt_url, "username": "device", "password": "old"})
    succeeds(command("login", input=password))
    assert own.subscribe("sensors") == ["sensors"]
