"""push-relay subscribe, unsubscribe, mute, unmute and status."""

import json
import shutil

import pytest

from support import paths
from support.command import DEFAULT_APP, refused, succeeds
from support.terminal import Terminal
from support.waiting import until


@pytest.fixture
def own(own, broker):
    own.sign_in(**broker.account("alice"))
    return own


@pytest.mark.parametrize(
    "subcommand", ["subscribe", "unsubscribe", "mute", "unmute", "listen", "inbox", "badge"]
)
def test_before_login_the_way_in_is_named(command, daemon, subcommand):
    refused(command(subcommand), "“push-relay login”")
    refused(
        command(subcommand, "--app", "org.example.Shop"),
        "“push-relay login --app org.example.Shop”",
    )


@pytest.mark.parametrize("subcommand", ["subscribe", "logout", "status", "listen"])
def test_without_a_daemon(command, subcommand):
    refused(command(subcommand), "not installed")


@pytest.mark.parametrize("subcommand", ["mute", "listen", "inbox", "status", "logout", "doctor"])
@pytest.mark.parametrize("typed", ["org.example.Shp", "Shop"])
def test_a_mistyped_app_gets_the_known_ones(command, app, broker, subcommand, typed):
    app.sign_in(**broker.account("alice"))
    result = command(subcommand, "--app", typed)
    assert f"Known apps for --app: {app.id}." in result.stdout + result.stderr
    assert "login" not in result.stdout + result.stderr


def test_a_daemon_that_never_starts_is_given_up(command, desktop):
    desktop.add_service("org.pushrelay.Relay1", "/bin/sleep", "100")
    refused(command("status"), "has not started", "journalctl")


def test_without_a_bus(command, desktop):
    env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={desktop.root}/none"}
    refused(command("status", env=env), "session bus")


def test_its_notifications_have_a_name(desktop, request, broker, notifications):
    shutil.copy(
        paths.SOURCE / f"tools/cli/{DEFAULT_APP}.desktop",
        desktop.folder("home/.local/share/applications"),
    )
    request.getfixturevalue("own").subscribe()
    broker.push("users/alice", title="Hi")
    assert notifications.wait_for()[0].app_name == "Push Relay"


def test_subscribe_changes_only_the_options_given(command, own, broker):
    def options():
        news = own.status()["subscriptions"]["news"]
        return [news[key] for key in ("title", "notify", "inbox", "retry")]

    broker.add_topics(["news"])
    succeeds(
        command("subscribe", "news", "--title=Neu ü", "--no-notify", "--no-inbox", "--no-retry")
    )
    succeeds(command("subscribe", "news"))
    assert options() == ["Neu ü", False, False, False]
    succeeds(command("subscribe", "news", "--notify", "--inbox", "--retry"))
    assert options() == ["Neu ü", True, True, True]


def test_subscribe_says_why_it_failed(command, own, broker):
    refused(command("subscribe", "unknown"), "unknown")
    broker.stop()
    refused(command("subscribe"), broker.url, "“push-relay doctor”")
    broker.start()
    own.sign_in(**broker.account(jwt=broker.wrong_jwt("alice")))
    refused(command("subscribe"), "not authorized", "“push-relay login”")
    assert own.status()["subscriptions"] == {}


def test_subscribe_without_waiting(command, own, broker):
    broker.stop()
    succeeds(command("subscribe", "--no-wait"))
    assert list(own.status()["subscriptions"]) == ["users/alice"]


def test_unsubscribe_tells_what_it_did(command, own, broker):
    own.subscribe("users/alice", *broker.add_topics(["news", "offers"]))
    assert succeeds(command("unsubscribe")) == "Unsubscribed from users/alice.\n"
    result = command("unsubscribe", "news", "ofers")
    assert (result.returncode, result.stdout) == (0, "Unsubscribed from news.\n")
    assert "no subscription to ofers" in result.stderr
    assert list(own.status()["subscriptions"]) == ["offers"]


def test_mute_and_unmute(command, own, broker, notifications):
    own.subscribe()
    succeeds(command("mute"))
    broker.push("users/alice", title="Quiet")
    own.take()
    succeeds(command("unmute"))
    broker.push("users/alice", title="Loud")
    assert [shown.summary for shown in notifications.wait_for()] == ["Loud"]


def test_status_without_apps(command, daemon):
    assert "“push-relay login”" in succeeds(command("status"))
    assert succeeds(command("status", "--json")) == "[]\n"


def test_status_table(command, own, app, broker):
    own.subscribe()
    own.subscribe(*broker.add_topics(["news"]), notify=False)
    own.subscribe("gone", wait=False)
    own.set_muted(True)
    app.sign_in(**broker.account("bob"))
    until(lambda: own.status()["subscriptions"]["gone"]["state"] == "denied")
    assert succeeds(command("status")).splitlines() == [
        "APP                    STATE      WAITING  TOPICS",
        "org.example.Shop       idle       0",
        f"  Signed in as bob at {broker.url}",
        "org.pushrelay.Command  connected  0        gone (denied)",
        "                                           news (silenced)",
        "                                           users/alice",
        f"  Signed in as alice at {broker.url}",
        "  ✗ Some topics are refused",
        "    The broker denies gone.",
        (
            "    → Appwrite grants a topic by its id, and only to its subscribers. "
            "“subscribe --join” makes the user one."
        ),
        "  ! Muted",
        "    → To turn notifications on, run “push-relay unmute”.",
    ]


def test_status_has_the_reason_and_all_topics_of_one_app(command, own, broker):
    own.subscribe(*broker.add_topics(f"topic-{n}" for n in range(20)))
    broker.block_user("alice")
    reason = own.wait_for_state("needs-credential")["reason"]
    overview = succeeds(command("status"))
    assert reason in overview
    assert (overview.count("topic-"), "(+15)" in overview) == (5, True)
    assert succeeds(command("status", "--app", DEFAULT_APP)).count("topic-") == 20


def test_status_json_is_the_daemons_status(command, own):
    own.subscribe()
    own.wait_for_state("connected")
    assert json.loads(succeeds(command("status", "--json"))) == [own.status() | {"app": own.id}]
    unknown = json.loads(succeeds(command("status", "--json", "--app=org.example.Nobody")))
    assert unknown == [{"app": "org.example.Nobody", "state": "signed-out"}]


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_on_a_terminal(desktop, own, env, coloured):
    terminal = Terminal(desktop, paths.COMMAND, "status", env=env)
    assert terminal.wait() == 0
    assert ("\x1b[" in terminal.screen) == coloured
