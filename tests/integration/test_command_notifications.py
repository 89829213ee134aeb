"""Buttons, badges, muting and withdrawing, from the command."""

import json
import time

import pytest

from support import notifications as notification_server
from support import paths
from support.command import DEFAULT_APP, refused, succeeds
from support.terminal import Terminal
from support.waiting import until

TOPIC = "users/alice"


@pytest.fixture
def own(own, broker):
    own.sign_in(**broker.account("alice"))
    return own


def summaries(server):
    return [notification.summary for notification in server.visible.values()]


def test_a_press_is_reported_in_each_form(command, own, broker, notifications):
    succeeds(command("subscribe", "--no-inbox", "--button=read=Mark as read", "--button", "eq=a=b"))
    broker.push(TOPIC, title="Hi")
    [shown] = notifications.wait_for()
    assert list(shown.buttons) == ["Mark as read", "a=b"]
    notifications.press(shown, "Mark as read")
    until(own.inbox)

    assert succeeds(command("inbox")).endswith("  (pressed read)  Hi\n")
    entry = json.loads(succeeds(command("inbox", "--json")))
    assert (entry["button"], entry["reply"], entry["title"]) == ("read", None, "Hi")
    result = command("listen", "--count=1", "--exec=env", env={"PUSH_RELAY_REPLY": "inherited"})
    variables = {line for line in succeeds(result).splitlines() if line.startswith("PUSH_RELAY")}
    assert variables == {
        f"PUSH_RELAY_TOPIC={TOPIC}",
        f"PUSH_RELAY_MESSAGE_ID={entry['messageId']}",
        "PUSH_RELAY_TITLE=Hi",
        "PUSH_RELAY_BUTTON=read",
    }


def test_a_typed_reply_stays_text(command, desktop, broker, request):
    server = notification_server.NotificationServer(desktop, ("actions", "body", "inline-reply"))
    own = request.getfixturevalue("own")
    succeeds(command("subscribe", "--no-inbox", "--reply-button=reply=Reply"))
    broker.push(TOPIC, title="Hi")
    typed = "$(on my way)\x1b[2J"
    server.reply(server.wait_for()[0], typed)
    until(own.inbox)

    assert "(pressed reply: “$(on my way)\\u001b[2J”)" in succeeds(command("inbox"))
    assert json.loads(succeeds(command("inbox", "--json")))["reply"] == typed
    result = command("listen", "--count=1", "--exec=printenv PUSH_RELAY_REPLY")
    assert succeeds(result) == typed + "\n"


@pytest.mark.parametrize("selection", ["--topic=+", "--new"])
@pytest.mark.parametrize("was_given_up", [False, True])
def test_a_press_that_listen_skips_is_free_for_others(
    command, desktop, daemon, own, broker, notifications, selection, was_given_up
):
    own.subscribe(TOPIC, *broker.add_topics(["news"]), inbox=False)
    succeeds(command("subscribe", "--no-inbox", "--button=ok=OK"))
    broker.push(TOPIC, title="Skipped")
    notifications.press(notifications.wait_for()[0], "OK")
    [skipped] = until(own.inbox)
    if was_given_up:
        holder = daemon.app(DEFAULT_APP)
        assert holder.receive() == [skipped]
        holder.bus.close()

    listener = Terminal(desktop, paths.COMMAND, "listen", selection)
    listener.expect("Waiting for messages")
    broker.push("news", title="Wanted")
    notifications.press(notifications.wait_for(2)[1], "OK")
    listener.expect("Wanted")
    assert own.receive(timeout=0, presses=True) == [skipped]
    assert "Skipped" not in listener.screen


def test_buttons_by_category_and_none(command, own, broker, notifications):
    refused(command("subscribe", *(f"--button={n}={n}" for n in range(4))), "3")
    assert own.subscriptions() == {}
    succeeds(command("subscribe", "--button=ok=OK"))
    succeeds(command("subscribe", "--category=invite", "--button=yes=Accept"))
    succeeds(command("subscribe", "--no-buttons"))
    broker.push(TOPIC, title="Party", action="invite")
    broker.push(TOPIC, title="Hi")
    assert [list(shown.buttons) for shown in notifications.wait_for(2)] == [["Accept"], []]


def test_a_silent_message_withdraws_its_tag(command, own, broker, notifications):
    send = ["send", "--endpoint", broker.endpoint, "--project=shop", "--user=alice"]
    send += ["--key-file", broker.api_key_file, "--tag=room-1"]
    succeeds(command("subscribe", "--silent-withdraws"))
    succeeds(command(*send, "--title=Hi"))
    notifications.wait_for()
    succeeds(command(*send, "--data", '{"read": true}'))
    until(lambda: not notifications.visible)


def test_withdraw_closes_what_fits(command, own, broker, notifications):
    own.subscribe(TOPIC, *broker.add_topics(["news"]))
    broker.push("news", title="a")
    broker.push(TOPIC, title="b", tag="t")
    broker.push(TOPIC, {"messageId": "m1"}, title="c")
    broker.push(TOPIC, title="d")
    notifications.wait_for(4)
    for option, left in ("--topic=news", "bcd"), ("--tag=t", "cd"), ("--message-id=m1", "d"):
        succeeds(command("withdraw", option))
        until(lambda left=left: summaries(notifications) == list(left))
    succeeds(command("withdraw", "--all"))
    until(lambda: not notifications.visible)
    assert own.status()["pending"] == 4


def test_a_visible_topic_gives_no_notification(desktop, own, broker, notifications):
    own.subscribe(TOPIC, *broker.add_topics(["room"]))
    broker.push("room", {"data": {"first": 1}})
    listen = desktop.spawn(paths.COMMAND, "listen", "--topic=room", "--visible")
    listen.wait_for_log("first")
    broker.push("room", title="On screen")
    broker.push(TOPIC, title="Elsewhere")
    listen.wait_for_log("On screen")
    assert [shown.summary for shown in notifications.wait_for()] == ["Elsewhere"]


def test_badge(command, own):
    assert succeeds(command("badge", "3")) == ""
    assert (succeeds(command("badge")), own.status()["badge"]) == ("3\n", 3)


def test_mute_for_a_while(command, own):
    before = int(time.time())
    said = succeeds(command("mute", "--for", "90m"))
    end = own.status()["muted-until"]
    assert before <= end - 5400 <= time.time() + 1
    assert said.startswith("Muted until")
    assert said.partition(".")[0] in succeeds(command("status"))
    assert succeeds(command("unmute")) == "Notifications are on.\n"


def test_a_press_that_the_program_fails_on_is_offered_again(
    desktop, command, own, broker, notifications
):
    succeeds(command("subscribe", "--no-inbox", "--button=read=Read"))
    broker.push(TOPIC, title="Hi")
    notifications.press(notifications.wait_for()[0], "Read")
    fails_once = "sh -c 'mkdir tried && exit 3; echo got $PUSH_RELAY_BUTTON'"
    desktop.spawn(paths.COMMAND, "listen", "--exec", fails_once).wait_for_log("got read")
    until(lambda: own.status()["pending"] == 0)


def test_trace_follows_fates_without_content(desktop, own, join, broker, notifications):
    own.subscribe()
    join("Mail", user="bob")
    broker.push("users/bob", {"messageId": "of-bob"}, title="Secret")
    broker.push(TOPIC, {"messageId": "first\x1b"}, title="Secret")
    notifications.wait_for(2)
    everything = desktop.spawn(paths.COMMAND, "trace")
    trace = desktop.spawn(paths.COMMAND, "trace", "--app", own.id)
    trace.wait_for_log(rf"{own.id}  {TOPIC}  first\\u001b  stored")
    everything.wait_for_log("of-bob  stored")

    own.set_muted(True)
    broker.push(TOPIC, {"messageId": "second"}, title="Secret")
    trace.wait_for_log("second  stored")
    assert ("Secret" in trace.log, "of-bob" in trace.log) == (False, False)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_trace_rides_out_a_restart_of_the_daemon(desktop, daemon, own, broker, end):
    # Keeps the repeated call waiting until the test has started the next daemon.
    desktop.add_service("org.pushrelay.Relay1", "/bin/sleep", "100")
    own.subscribe()
    trace = desktop.spawn(paths.COMMAND, "trace")
    for n in range(5):
        broker.push(TOPIC, {"messageId": f"before-{n}"})
    trace.wait_for_log("before-4  stored")
    broker.wait_acknowledged()
    getattr(daemon, end)()
    daemon.start()
    broker.push(TOPIC, {"messageId": "after"})
    trace.wait_for_log("after  stored")
