"""push-relay listen and inbox."""

import base64
import datetime
import json
import os
import select
import signal
import subprocess

import pytest

from support import paths
from support.command import refused, succeeds
from support.terminal import Terminal
from support.waiting import WAIT_TIMEOUT, until

TOPIC = "users/alice"
CONTROLS = "\x1b]0;x\x07\x1f\x7f\x9b\u202e\u2066\u2028\r\n"


@pytest.fixture
def own(own, broker):
    own.sign_in(**broker.account("alice"))
    own.subscribe(notify=False)
    return own


@pytest.fixture
def deliver(own, broker):
    """Returns once these payloads wait in the inbox."""

    def publish(*payloads):
        expected = own.status()["pending"] + len(payloads)
        broker.publish(TOPIC, *payloads)
        until(lambda: own.status()["pending"] == expected)

    return publish


@pytest.fixture
def listen(desktop):
    return lambda *arguments, **options: desktop.spawn(
        paths.COMMAND, "listen", *arguments, **options
    )


def waiting(app):
    return [message.text for message in app.inbox()]


def envelope(data=None, **notification):
    return json.dumps({"notification": notification, "data": data or []})


def test_a_line_for_each_kind_of_message(command, own, deliver):
    deliver(envelope({"n": 1}, title="Grüße 👩‍💻", body="Hi"), "text", '{"odd": 1}', b"\xff\0", "")
    lines = succeeds(command("listen", "--count=5", env={"LANG": "C"})).splitlines()
    assert [line.partition(TOPIC)[2] for line in lines] == [
        '  Grüße 👩‍💻  Hi  {"n": 1}',
        "  text",
        '  {"odd": 1}',
        "  (binary, 2 bytes)",
        "",
    ]
    assert waiting(own) == []


def test_json_lines_keep_payload_and_numbers(command, deliver):
    payload = '{"messageId":"m1","notification":{"title":"T"},"data":{\n\t"price":19.99}}'
    deliver(payload, b"\xff\0")
    output = succeeds(command("listen", "--json", "--count=2"))
    first, second = map(json.loads, output.splitlines())
    assert datetime.datetime.fromisoformat(first.pop("time")).tzinfo == datetime.UTC
    assert first.pop("id") < second["id"]
    assert first == {
        "topic": TOPIC,
        "qos": 1,
        "opened": False,
        "payload": payload,
        "payloadBase64": None,
        "messageId": "m1",
        "title": "T",
        "body": None,
        "data": {"price": 19.99},
    }
    assert (second["payload"], base64.b64decode(second["payloadBase64"])) == (None, b"\xff\0")


def test_control_characters_are_escaped(command, deliver):
    raw_data = '{"data": {"text": "\x7f\x9b\u202e"}}'
    deliver(*[envelope(title=CONTROLS, body=CONTROLS), CONTROLS, raw_data] * 2)
    text = succeeds(command("listen", "--count=3"))
    lines = succeeds(command("listen", "--count=3", "--json"))
    for output in text, lines:
        assert output.count("\n") == 3
        assert output.replace("\n", "").isprintable()
    first, second, third = map(json.loads, lines.splitlines())
    assert (first["title"], second["payload"]) == (CONTROLS, CONTROLS)
    assert third["data"] == json.loads(raw_data)["data"]


def test_count_leaves_the_rest(command, own, deliver):
    deliver("a", "b", "c")
    assert len(succeeds(command("listen", "--count", "2")).splitlines()) == 2
    assert waiting(own) == ["c"]


def test_more_than_a_batch_and_more_than_a_pipe_holds(command, own, deliver):
    payloads = ["x" * 200_000, *map(str, range(600))]
    deliver(*payloads)
    lines = succeeds(command("listen", "--json", "--count", len(payloads))).splitlines()
    assert [json.loads(line)["payload"] for line in lines] == payloads
    assert waiting(own) == []


@pytest.mark.parametrize("rest", [[], ["b", "c", "d"]])
def test_head_takes_one_message_and_ends_the_command(desktop, own, deliver, rest):
    deliver("a", *rest)
    result = desktop.run("bash", "-c", 'set -o pipefail; "$0" listen | head -1', paths.COMMAND)
    assert succeeds(result).endswith("  a\n")
    assert waiting(own) == rest


@pytest.mark.parametrize("size", [1, 200_000])
@pytest.mark.parametrize("end", ["close", "interrupt"])
def test_what_was_written_but_never_read_stays(listen, own, deliver, size, end):
    deliver("x" * size)
    process = listen(stdout=subprocess.PIPE)
    with process.stdout:
        assert select.select([process.stdout], [], [], WAIT_TIMEOUT)[0]
        if end == "close":
            process.stdout.close()
        else:
            process.terminate()
        assert process.wait() == 0
    assert waiting(own) == ["x" * size]


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_loses_nothing(desktop, own, deliver, redirection):
    deliver("a")
    refused(desktop.run("sh", "-c", f'"$0" listen {redirection}', paths.COMMAND), "Cannot write")
    assert waiting(own) == ["a"]


def test_ctrl_c_in_a_burst_neither_loses_nor_repeats(listen, own, deliver):
    payloads = list(map(str, range(400)))
    deliver(*payloads)
    process = listen("--json", stdout=subprocess.PIPE, bufsize=0)
    with process.stdout:
        read = [process.stdout.readline() for _ in range(10)]
        until(lambda: select.select([process.stdout], [], [], 0)[0])
        process.terminate()
        assert process.wait() == 0
    assert [json.loads(line)["payload"] for line in read] + waiting(own) == payloads


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--count=2"], 1)])
def test_on_a_terminal(desktop, own, broker, options, status):
    terminal = Terminal(desktop, paths.COMMAND, "listen", *options)
    terminal.expect("Waiting for messages")
    broker.push(TOPIC, title="Shipped")
    terminal.expect("\x1b[1mShipped\x1b[0m")
    terminal.type("\x03")
    assert terminal.wait() == status
    assert waiting(own) == []


def test_exec_gets_the_bytes_and_no_shell(command, desktop, own, deliver):
    deliver(b"$(touch made)\xff\0", b"", b"end")
    succeeds(
        command(
            "listen", "--count=3", "--exec", "dd status=none oflag=append conv=notrunc 'of=$HOME;x'"
        )
    )
    assert (desktop.home / "$HOME;x").read_bytes() == b"$(touch made)\xff\0end"
    assert not (desktop.home / "made").exists()
    assert waiting(own) == []


def test_exec_need_not_read_and_knows_the_topic(command, own, deliver):
    deliver("x" * 200_000)
    assert (
        succeeds(command("listen", "--count=1", "--exec", "printenv PUSH_RELAY_TOPIC"))
        == TOPIC + "\n"
    )
    assert waiting(own) == []


def test_exec_gets_the_title_the_body_and_the_id(command, deliver):
    titled = {"messageId": "m1", "notification": {"title": "$(Grüße)", "body": "a\nb"}}
    deliver(json.dumps(titled), "plain", envelope(body="é" * 64_000))
    script = 'echo "${PUSH_RELAY_MESSAGE_ID-none}|${PUSH_RELAY_TITLE-none}|${PUSH_RELAY_BODY-none}"'
    result = command(
        "listen", "--count=3", f"--exec=sh -c '{script}'", env={"PUSH_RELAY_TITLE": "x"}
    )
    assert succeeds(result) == f"m1|$(Grüße)|a\nb\nnone|none|plain\nnone|none|{'é' * 30_000}\n"


def test_exec_runs_for_a_click_only_if_asked(command, desktop, broker, notifications, join):
    (desktop.folder("home/.local/share/applications") / "org.example.Shop.desktop").write_text(
        "[Desktop Entry]\nType=Application\nName=Shop\nExec=true\n"
    )
    shop = join(opened=True)
    broker.push(TOPIC, title="Hi")
    notifications.click(notifications.wait_for()[0])
    until(lambda: shop.status()["pending"] == 2)
    listen = ["listen", "--app", shop.id, "--drain", "--exec=sh -c 'echo ran$PUSH_RELAY_OPENED'"]
    assert succeeds(command(*listen)) == "ran\n"
    assert succeeds(command(*listen, "--clicks")) == "ran1\n"
    assert waiting(shop) == []


def test_new_leaves_what_was_waiting(desktop, own, deliver, broker):
    deliver("old")
    terminal = Terminal(desktop, paths.COMMAND, "listen", "--new", "--count=1")
    terminal.expect("Waiting for messages")
    broker.publish(TOPIC, "fresh")
    assert terminal.wait() == 0
    assert ("fresh" in terminal.screen, waiting(own)) == (True, ["old"])


def test_drain_with_a_dead_sign_in_fails(command, daemon, own, broker):
    daemon.stop()
    broker.end_session("alice")
    daemon.start()
    refused(command("listen", "--drain"), "refused", "“push-relay login”")


def test_a_failing_program_is_run_once_and_its_message_stays(listen, own, deliver, broker):
    deliver("bad", "good 1")
    process = listen("--exec", "grep good")
    process.wait_for_log("good 1")
    own.subscribe(
        *broker.add_topics(["news"])
    )  # The library reads from the start again after this.
    broker.publish("news", "good 2")
    process.wait_for_log("good 2")
    until(lambda: waiting(own) == ["bad"])
    assert process.stop() == 1
    assert process.log.count("grep failed with status 1") == 1


def test_a_signal_reaches_the_program_whose_message_then_stays(listen, own, deliver):
    deliver("a", "b")
    process = listen("--exec", "sh -c 'echo started; exec sleep infinity'")
    process.wait_for_log("started")
    assert process.stop() == 1
    assert f"status {128 + signal.SIGTERM}" in process.log
    assert waiting(own) == ["a", "b"]


def test_a_success_is_stored_before_the_next_program_runs(listen, own, deliver):
    deliver("quick", "slow")
    process = listen("--exec", "sh -c 'grep -q quick || { echo started; exec sleep infinity; }'")
    process.wait_for_log("started")
    os.killpg(process.pid, signal.SIGKILL)
    assert waiting(own) == ["slow"]


def test_a_program_that_cannot_be_started(command, desktop, own, deliver):
    deliver("a")
    refused(command("listen", "--exec", "./missing"), "./missing")
    (desktop.home / "broken").write_text("#!/no/such/interpreter\n")
    (desktop.home / "broken").chmod(0o700)
    refused(command("listen", "--exec", "./broken"), "./broken")
    assert waiting(own) == ["a"]


def test_it_rides_out_a_restart_of_the_daemon(listen, own, daemon, broker):
    process = listen("--count=2")
    broker.push(TOPIC, title="before")
    process.wait_for_log("before")
    broker.wait_acknowledged()  # Only then is there a cursor to replay "after" from.
    daemon.restart()
    broker.push(TOPIC, title="after")
    assert process.wait() == 0
    assert (process.log.count("before"), process.log.count("after")) == (1, 1)


def test_it_tells_why_nothing_comes(listen, own, broker):
    process = listen()
    broker.stop()
    process.wait_for_log("push-relay: .*connection")
    broker.start()
    process.wait_for_log("Connected")
    own.unsubscribe()
    process.wait_for_log("“push-relay subscribe”")
    own.sign_out()
    assert process.wait() == 1
    assert "signed out" in process.log


@pytest.fixture
def two_topics(own, broker, deliver):
    own.subscribe(*broker.add_topics(["builds"]), notify=False)
    deliver("Happy birthday")
    broker.publish("builds", "main")
    until(lambda: own.status()["pending"] == 2)


def test_inbox_prints_what_listen_would_and_takes_nothing(command, own, deliver):
    assert succeeds(command("inbox")) == ""
    deliver(*map(str, range(600)), envelope(title=CONTROLS))
    text, lines = succeeds(command("inbox")), succeeds(command("inbox", "--json"))
    assert (text.count("\n"), own.status()["pending"]) == (601, 601)
    assert [json.loads(line)["payload"] for line in lines.splitlines()] == waiting(own)
    assert succeeds(command("listen", "--drain")) == text
    assert waiting(own) == []


@pytest.mark.parametrize("topic", ["builds", " builds ", "+"])
def test_other_topics_stay_in_the_inbox(command, own, two_topics, topic):
    assert succeeds(command("inbox", "--topic", topic)).endswith("  builds  main\n")
    assert succeeds(command("listen", "--topic", topic, "--count=1", "--exec=cat")) == "main"
    assert waiting(own) == ["Happy birthday"]


def test_a_mistyped_topic_is_pointed_out(command, own, two_topics):
    result = command("listen", "--topic=biulds", "--drain")
    assert (result.returncode, result.stdout, len(waiting(own))) == (0, "", 2)
    assert "not subscribed to biulds" in result.stderr


def test_drain_ends_on_an_empty_inbox_also_offline(command, own, broker):
    broker.stop()
    own.wait_for_state("offline")
    assert succeeds(command("listen", "--drain")) == ""


def test_drain_leaves_what_the_program_fails_on(command, own, deliver):
    deliver("bad", "good")
    assert command("listen", "--drain", "--exec", "grep good").returncode == 1
    assert waiting(own) == ["bad"]


def test_a_timeout_fails_only_if_the_count_is_not_reached(command, own):
    assert succeeds(command("listen", "--timeout=0.05")) == ""
    refused(command("listen", "--timeout=0.05s", "--count=1"), "time was up")
