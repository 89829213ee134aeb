"""push-relay publish, against the local broker and through Mosquitto to the daemon."""

import base64
import contextlib
import hmac
import json
import os
import pty
import signal
import subprocess
import time

import pytest

from support import paths
from support.mosquitto import Mosquitto

TOKENS = [f"token-{n}" for n in range(64)]


def arguments(broker):
    return ["publish", "--endpoint", broker.mqtt_endpoint, "--key-file", broker.server_key_file]


def results(output):
    """Token → (ok, error), given that each token has one line."""
    lines = [json.loads(line) for line in output.splitlines()]
    assert all(list(line) == ["token", "ok", "error"] for line in lines)
    by_token = {line["token"]: (line["ok"], line["error"]) for line in lines}
    assert len(by_token) == len(lines)
    return by_token


def unbase64(text):
    return base64.urlsafe_b64decode(text + "==")


@pytest.fixture
def publish(command, broker):
    return lambda *more, **options: command(*arguments(broker), *more, **options)


@pytest.fixture
def start_publish(desktop, broker):
    def start(*more, **options):
        options = {"stdout": subprocess.PIPE, "text": True} | options
        return desktop.spawn(paths.COMMAND, *arguments(broker), "--json", *more, **options)

    return start


def test_fan_out_sends_one_envelope_to_each_token(publish, broker):
    done = publish("--json", "--title", "Hello", *TOKENS)

    assert (done.returncode, done.stderr) == (0, "")
    assert results(done.stdout) == dict.fromkeys(TOKENS, (True, "No matching subscribers (0x10)"))
    packets = broker.received("publish")
    assert [p.topic for p in packets] == [f"appwrite/push/{token}" for token in TOKENS]
    assert {(p.qos, p.content_type, p.expiry, p.payload) for p in packets} == {
        (1, "application/json", 86400, packets[0].payload)
    }
    assert broker.wait_received("disconnect")[0].reason_code == 0
    assert broker.violations == []


def test_fan_out_past_the_wrap_of_packet_ids(publish, broker):
    tokens = [f"t{n}" for n in range(70_000)]
    done = publish("--json", "--tokens-file", "-", input="\n".join(tokens))

    assert done.returncode == 0
    assert results(done.stdout).keys() == set(tokens)
    assert (broker.count("connect"), broker.count("publish")) == (1, 70_000)
    assert broker.violations == []


def test_signs_in_with_a_fresh_jwt(publish, broker):
    before = int(time.time())
    publish("a")
    publish("a")

    first, second = broker.received("connect")
    assert (first.username, first.clean_start, first.keep_alive) == ("server", True, 30)
    assert first.client_id != second.client_id
    signed, _, signature = first.credential.rpartition(".")
    header, claims = (json.loads(unbase64(part)) for part in signed.split("."))
    issued = claims.pop("iat")
    assert header["alg"] == "HS256"
    assert unbase64(signature) == hmac.digest(broker.server_key.encode(), signed.encode(), "sha256")
    assert before <= issued <= time.time()
    assert claims == {
        "iss": "appwrite",
        "sub": first.client_id,
        "exp": issued + 60,
        "scope": "server",
    }
    assert len({json.loads(p.payload)["messageId"] for p in broker.received("publish")}) == 2


def test_every_field_has_a_flag(publish, broker):
    names = ("title", "body", "image", "icon", "color", "sound", "tag", "action")
    texts = {name: f'{name} "é"\\\n\x1f😀' for name in names}
    data = '{"price": 19.99, "big": 12345678901234567890}'
    done = publish(
        *(f"--{name}={text}" for name, text in texts.items()),
        *("--channel-id=c", "--badge=007", "--critical", "--content-available", "--expiry=60"),
        *("--priority=normal", "--message-id=m1", f"--data=\ufeff{data}\r\n", "a"),
    )

    assert done.returncode == 0, done.stderr
    [packet] = broker.received("publish")
    others = {"channelId": "c", "badge": 7, "critical": True, "contentAvailable": True}
    assert json.loads(packet.payload) == {
        "messageId": "m1",
        "priority": "normal",
        "data": json.loads(data),
        "notification": texts | others,
    }
    assert data in packet.payload
    assert packet.expiry == 60


def test_keeps_to_the_receive_maximum(start_publish, broker):
    broker.configure(receive_maximum=10)
    with broker.hold("puback") as held:
        process = start_publish(*TOKENS)
        for _ in range(6):
            held.wait(10)
            held.release(10, reverse=True)

    assert results(process.communicate()[0]).keys() == set(TOKENS)
    assert process.returncode == 0
    assert (broker.most_in_flight, broker.violations) == (10, [])


def test_a_rejected_token_fails_alone(publish, broker):
    broker.reject_token("b", 0x87, "Revoked\x1b[2J")
    done = publish("a", "b", "c")

    assert (done.returncode, done.stderr) == (1, "push-relay: Failed tokens: 1 of 3.\n")
    assert done.stdout.splitlines() == [
        "a: accepted: No matching subscribers (0x10)",
        "b: failed: Not authorized (0x87): Revoked [2J",
        "c: accepted: No matching subscribers (0x10)",
    ]


def test_an_unfit_token_fails_alone(publish, broker):
    unfit = ["a/b", "a+", "#", "", "a\x1b[2Jb", "a\nb", "a\uffff"]
    done = publish("--json", "--", *unfit, '-"\\é')

    outcome = {token: ok for token, (ok, _) in results(done.stdout).items()}
    assert outcome == dict.fromkeys(unfit, False) | {'-"\\é': True}
    assert (done.returncode, broker.count("publish")) == (1, 1)


def test_a_token_as_a_spreadsheet_saves_it_is_refused_with_the_cause(publish, broker):
    causes = dict.fromkeys(['"phone"', "'phone'", "“phone”", "`phone`"], "in quotes")
    causes |= dict.fromkeys(["phone,", "phone;", ",phone"], "begin or end with a comma")
    causes |= dict.fromkeys(["phone,Ada", "phone;Ada", "phone\tAda"], "several columns")
    done = publish("--json", "--tokens-file=-", input="\r\n".join(causes))

    for token, cause in causes.items():
        ok, error = results(done.stdout)[token]
        assert (ok, cause in error) == (False, True)
    assert (done.returncode, broker.count("publish")) == (1, 0)


def test_an_argument_may_have_a_comma_or_semicolon_inside(publish, broker):
    done = publish("--json", "a,b", "a;b", "phone,", '"phone"')

    outcome = {token: ok for token, (ok, _) in results(done.stdout).items()}
    assert outcome == {"a,b": True, "a;b": True, "phone,": False, '"phone"': False}
    assert broker.count("publish") == 2


def test_a_broken_connection_loses_no_result(start_publish, broker):
    broker.configure(receive_maximum=10)
    with broker.hold("puback") as held:
        process = start_publish(*TOKENS)
        held.wait(10)
        held.release(4)
        broker.wait_received("publish", 14)
        broker.stop()

    outcome = results(process.communicate()[0])
    assert [outcome[token][0] for token in TOKENS] == [True] * 4 + [False] * 60
    assert all(outcome[token][1].startswith("Sent, but not confirmed.") for token in TOKENS[4:14])
    assert all(outcome[token][1].startswith("Not sent.") for token in TOKENS[14:])
    assert process.returncode == 1


def test_results_come_while_the_input_is_open(start_publish, broker):
    process = start_publish("--tokens-file", "-", stdin=subprocess.PIPE)
    for token in ("a", "b"):
        print(token, file=process.stdin, flush=True)
        assert results(process.stdout.readline())[token][0]

    process.communicate()
    assert (process.returncode, broker.count("connect")) == (0, 1)


def test_an_interruption_loses_no_result(start_publish, broker):
    broker.configure(receive_maximum=1)
    with broker.hold("puback") as held:
        process = start_publish("--tokens-file", "-", "a", "b", stdin=subprocess.PIPE)
        held.wait()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1

    assert results(process.communicate()[0]) == {
        "a": (False, "Sent, but not confirmed. The command was interrupted."),
        "b": (False, "Not sent. The command was interrupted."),
    }


def test_a_closed_output_does_not_stop_the_sending(publish, broker):
    broker.configure(receive_maximum=10)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as output:
        assert publish(*TOKENS, stdout=output).returncode == 1
    assert broker.count("publish") == 64


def test_files_as_people_save_them(command, desktop, broker):
    (desktop.home / "key").write_bytes(f"\ufeff{broker.server_key} \r\n".encode())
    (desktop.home / "tokens").write_bytes("\ufeffa\r\n\r\n b \r\nc".encode())
    done = command(
        *("publish", "--json", "--endpoint", f" {broker.mqtt_endpoint}\n"),
        *("--key-file", "key", "--tokens-file", "tokens", "d"),
    )

    assert done.returncode == 0, done.stdout
    assert list(results(done.stdout)) == ["d", "a", "b", "c"]


@pytest.mark.parametrize("heading", ["token", "Device Token", "push_tokens", '"deviceToken"', "ID"])
def test_a_heading_is_not_sent(publish, broker, heading):
    done = publish("--json", "--tokens-file=-", input=f"\ufeff\r\n{heading}\r\na\r\ntoken\r\n")

    assert (done.returncode, list(results(done.stdout))) == (0, ["a", "token"])
    assert (broker.count("publish"), heading in done.stderr) == (2, True)


def test_a_title_above_the_tokens_is_refused(publish, broker):
    done = publish("--json", "--tokens-file=-", input="sep=,\nDevices in March\n\ntoken\na\n")

    assert "like a title" in results(done.stdout)["Devices in March"][1]
    assert [packet.topic for packet in broker.received("publish")] == ["appwrite/push/a"]


def test_a_wrong_key_is_refused(publish, broker):
    done = publish("--key-file", "-", "--json", "a", input="not the key\n")

    assert done.returncode == 1
    assert "The broker refused the connection" in results(done.stdout)["a"][1]
    assert broker.count("connect") == 1


def test_a_bare_host_means_verified_tls(command, make_broker):
    broker = make_broker(tls=True)
    bare = ["publish", "--endpoint", f"localhost:{broker.mqtt_port}", "a"]
    bare += ["--key-file", broker.server_key_file]

    assert "certificate is not trusted" in command(*bare).stdout
    assert broker.count("connect") == 0
    assert command(*bare, "--ca-file", broker.ca_file).returncode == 0


def test_a_terminal_gets_a_progress_bar(publish):
    ours, theirs = pty.openpty()
    with os.fdopen(theirs, "w") as terminal:
        done = publish("--json", *TOKENS, stderr=terminal)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk

    assert "░   0%" in shown.decode()
    assert shown.endswith(b"\r\x1b[K")
    assert len(results(done.stdout)) == 64


@pytest.mark.parametrize(
    ("more", "status", "words"),
    [
        ([], 2, "--tokens-file"),
        (["--data", "[1]", "a"], 2, "JSON object"),
        (["--data", '{},"x":{}', "a"], 2, "JSON object"),
        (["--badge", "-1", "a"], 2, "--badge"),
        (["--expiry", "4294967296", "a"], 2, "--expiry"),
        (["--priority", "low", "a"], 2, "high or normal"),
        (["--endpoint", "https://localhost", "a"], 2, "mqtts://"),
        (["--key-file", "-", "--tokens-file", "-"], 2, "standard input"),
        (["--key-file", "missing", "a"], 1, "Cannot read missing"),
        (["--tokens-file", "missing", "a"], 1, "Cannot read missing"),
        (["--tokens-file", ".", "a"], 1, "Is a directory"),
        (["--tokens-file", "-"], 1, "no tokens"),
    ],
)
def test_bad_input_sends_nothing(publish, broker, more, status, words):
    done = publish(*more)

    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    assert broker.count("connect") == 0


def test_through_mosquitto_to_the_screen(desktop, command, notifications, daemon):
    # Mosquitto cannot check a JWT, so the publisher gets a listener that asks for nothing.
    mosquitto = Mosquitto(desktop, open_tcp=True)
    app = daemon.app()
    app.sign_in(**mosquitto.account())
    app.subscribe("appwrite/push/phone")

    def publish(title):
        done = command(
            *("publish", "--endpoint", mosquitto.mqtt_url, "--key-file", "-", "--json"),
            *("--title", title, "--body", "Text", "--data", '{"n": 1}', "phone"),
            input="key",
        )
        assert (done.returncode, results(done.stdout)) == (0, {"phone": (True, None)})

    publish("Live")
    assert app.take()[0].json["data"] == {"n": 1}
    notifications.wait_for(1)

    daemon.stop()
    publish("Missed")
    daemon.start()
    shown = notifications.wait_for(2)
    assert [(n.summary, n.body) for n in shown] == [("Live", "Text"), ("Missed", "Text")]
