"""push-relay send, against the local broker's REST API."""

import http.server
import json
import threading

import pytest

from support.command import DEFAULT_APP, refused, succeeds


@pytest.fixture
def send(command, broker):
    server = ["--endpoint", broker.endpoint, "--project", broker.project]
    env = {"APPWRITE_API_KEY": broker.api_key}
    return lambda *more, **options: command("send", *server, *more, **{"env": env} | options)


@pytest.fixture
def recorder():
    """A server that keeps each request's path, headers and body, and gives `answer`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            server.requests.append((self.path, self.headers, body))
            self.send_response(201)
            self.end_headers()
            self.wfile.write(server.answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer = [], b'{"$id": "m1"}'
        server.endpoint = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_reaches_the_app_and_the_screen(send, broker, notifications, app):
    broker.add_topics(["news"])
    app.sign_in(**broker.account("alice"))
    app.subscribe("users/alice", "news")

    for option, name, topic in [("--user", "alice", "users/alice"), ("--topic", "news", "news")]:
        done = send(option, name, "--title", name, "--body", "é", "--data", '{"n": 1}', "--json")
        assert done.returncode == 0, done.stderr
        [message] = app.take()
        assert (message.topic, message.json["data"]) == (topic, {"n": 1})
        assert json.loads(done.stdout) == {"messageId": message.json["messageId"], "status": "sent"}
    assert [(n.summary, n.body) for n in notifications.wait_for(2)] == [
        ("alice", "é"),
        ("news", "é"),
    ]


def test_the_request(send, recorder):
    done = send(
        *("--endpoint", f" {recorder.endpoint}/ ", "--key-file", "-", "--user", " a ", "--user=b"),
        *("--topic=t", "--target=d", "--title=T", "--image=bucket:file", "--badge=3", "--critical"),
        *('--data={"price": 19.99}', "--channel-id=c", "--no-wait"),
        input="from-the-file\r\n",
    )

    assert (done.returncode, done.stdout) == (0, "Appwrite accepted message m1.\n")
    [(path, headers, body)] = recorder.requests
    assert path == "/v1/messaging/messages/push"
    assert (headers["X-Appwrite-Project"], headers["X-Appwrite-Key"]) == ("shop", "from-the-file")
    assert json.loads(body) == {
        "messageId": "unique()",
        "priority": "high",
        "data": {"price": 19.99},
        "title": "T",
        "image": "bucket:file",
        "badge": 3,
        "channelId": "c",
        "critical": True,
        "users": ["a", "b"],
        "topics": ["t"],
        "targets": ["d"],
    }


def test_an_answer_without_a_message_is_no_success(send, recorder):
    recorder.answer = b"{}"
    done = send("--endpoint", recorder.endpoint, "--user", "alice", "--title=T")

    assert (done.returncode, done.stdout) == (1, "")
    assert "does not answer as Appwrite" in done.stderr


def test_shows_appwrites_refusal(send):
    done = send("--user", "alice", "--title", "T", env={"APPWRITE_API_KEY": "wrong-key"})

    assert (done.returncode, done.stdout) == (1, "")
    assert "(HTTP 401): The current user is not authorized" in done.stderr
    assert "wrong-key" not in done.stderr


def test_trusts_the_ca_file_of_the_option_or_the_settings(command, desktop, make_broker):
    broker = make_broker(tls=True)
    send = ["send", "--endpoint", broker.endpoint, "--project", broker.project, "--user", "alice"]
    send += ["--key-file", broker.api_key_file, "--title", "T"]

    assert "not trusted" in command(*send).stderr
    assert command(*send, "--ca-file", broker.ca_file).returncode == 0
    settings = desktop.folder("home/.config/push-relay") / "config.ini"
    settings.write_text(f"[daemon]\nca-file={broker.ca_file}\n")
    assert command(*send).returncode == 0


@pytest.mark.parametrize(
    ("more", "options", "words"),
    [
        ([], {}, "--user, --topic or --target"),
        (["--user", " "], {}, "--user"),
        (["--user", "alice"], {}, "message is empty"),
        (["--user", "alice", "--title=", "--body= ", "--critical"], {}, "message is empty"),
        (["--user", "alice", "--body-file=/dev/null"], {}, "message is empty"),
        (["--user", "alice", "--title=T"], {"env": {}}, "APPWRITE_API_KEY"),
        (["--user", "alice", "--data", "{n: 1}"], {}, "JSON object"),
        (["--user", "alice", "--body=a", "--body-file=-"], {}, "only one of"),
        (["--user", "alice", "--key-file=-", "--body-file=-"], {}, "standard input"),
    ],
)
def test_bad_input_sends_nothing(send, recorder, more, options, words):
    done = send("--endpoint", recorder.endpoint, *more, **options)

    assert (done.returncode, recorder.requests) == (2, [])
    assert words in done.stderr


def test_it_waits_until_appwrite_has_processed_the_message(send, broker):
    broker.configure(processing_reads=2)
    assert json.loads(succeeds(send("--user=alice", "--title=T", "--json")))["status"] == "sent"
    assert len(broker.calls("GET", "/messaging/messages/")) == 3


def test_a_message_that_appwrite_accepts_and_then_fails(send, broker):
    refused(send("--topic=nobody", "--title=T"), "No valid recipients found.", "--join")
    broker.set_provider(enabled=False)
    refused(send("--user=alice", "--title=T"), "No enabled provider found.", "type Appwrite")
    done = send("--user=alice", "--title=T", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")


def test_no_wait_asks_for_no_status(send, broker):
    assert "accepted" in succeeds(send("--topic=nobody", "--title=T", "--no-wait"))
    assert broker.calls("GET") == []


def test_a_status_that_cannot_be_read_is_no_failure(send, broker):
    done = send("--user=alice", "--title=T", env={"APPWRITE_API_KEY": broker.key("messages.write")})
    assert (done.returncode, "accepted" in done.stdout) == (0, True)
    assert "messages.read" in done.stderr
    broker.fail_rest(503, method="GET")
    done = send("--user=alice", "--title=T")
    assert (done.returncode, "is not known" in done.stderr) == (0, True)


@pytest.mark.parametrize("saved", ["a\n\n é", "a\n\n é\n", "\ufeffa\r\n\r\n é\r\n\r\n"])
def test_a_body_file_as_people_save_it(send, broker, desktop, saved):
    (desktop.home / "body").write_bytes(saved.encode())
    succeeds(send("--user=alice", "--body-file=body"))
    succeeds(send("--user=alice", "--body-file=-", input=saved))
    assert [call.body["body"] for call in broker.calls("POST")] == ["a\n\n é"] * 2


def test_a_bad_body_file_sends_nothing(send, broker, desktop):
    (desktop.home / "body").write_bytes("Käse".encode("latin-1"))
    refused(send("--user=alice", "--body-file=body"), "body", "not UTF-8")
    refused(send("--user=alice", "--body-file=/dev/zero"), "256 KiB")
    assert broker.calls() == []


def test_the_server_comes_only_from_the_commands_own_sign_in(
    command, daemon, app, broker, recorder
):
    send = ["send", "--key-file", broker.api_key_file, "--user=alice", "--title=T"]
    app.sign_in(**broker.account("alice"), endpoint=recorder.endpoint)
    refused(command(*send), "--endpoint is required", status=2)

    daemon.app(DEFAULT_APP).sign_in(**broker.account("alice"), endpoint=broker.endpoint)
    succeeds(command(*send))
    refused(command(*send, "--project=other"), "--endpoint is required", status=2)
    refused(command(*send, "--endpoint", recorder.endpoint), "--project is required", status=2)
    assert (len(broker.calls("POST")), recorder.requests) == (1, [])


def test_an_image_names_the_scope_that_it_needs(send, broker):
    key = {"APPWRITE_API_KEY": broker.key("messages.write", "messages.read")}
    refused(send("--user=alice", "--title=T", "--image=b:f", env=key), "needs the scope files.read")
