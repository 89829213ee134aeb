"""The command on the way from a project to its first notification."""

import random
import re

import pytest

from support import paths
from support.broker import PROVIDER
from support.command import refused, succeeds
from support.waiting import until


@pytest.fixture
def login(command, daemon):
    def run(broker, *more):
        server = ["--endpoint", broker.endpoint, "--project=shop"]
        return command("login", *server, "--session-file=-", *more, input=broker.session("alice"))

    return run


@pytest.fixture
def address():
    """A loopback address of the test's own, where the usual ports are free."""
    return "127." + ".".join(str(random.randrange(2, 255)) for _ in range(3))


@pytest.mark.parametrize(
    ("port", "url"), [("--port=8084", "wss://{}:8084"), ("--mqtt-port=8883", "mqtts://{}")]
)
def test_a_self_hosted_broker_is_found(login, daemon, own, make_broker, address, port, url):
    broker = make_broker(tls=True, arguments=[f"--address={address}", port])
    daemon.configure(ca_file=broker.ca_file)
    assert f"Found the broker at {url.format(address)}.\n" in succeeds(login(broker))
    assert broker.count("connect") == 0
    assert own.subscribe() == ["users/alice"]


def test_a_broker_that_cannot_be_verified_is_not_taken(login, own, make_broker, address):
    broker = make_broker(tls=True, arguments=[f"--address={address}", "--port=8084"])
    refused(login(broker), "8084: The server's certificate", "mqtts://", "--push-endpoint")
    assert (broker.calls(), own.status()["state"]) == ([], "signed-out")


def test_a_provider_reaches_a_user_with_a_phone(command, login, own, broker, notifications):
    broker.give_phone("alice")
    output = succeeds(login(broker, "--push-endpoint", broker.url, "--provider", PROVIDER))
    assert "is a push target" in output
    own.subscribe()
    output = succeeds(command("doctor", "--key-file", broker.api_key_file))
    assert "phone" not in output
    assert re.search(r"✓ Accepted.*\n✓ Sent.*\n✓ Arrived here: After \d+ ms\.\n$", output)
    assert (own.inbox(), notifications.shown) == ([], [])


def test_a_target_that_cannot_be_made(command, login, own, broker, notifications):
    broker.fail_rest(503, path="/targets")
    result = login(broker, "--push-endpoint", broker.url, "--provider", PROVIDER)
    assert (result.returncode, "503" in result.stderr) == (0, True)
    assert "503" in succeeds(command("status"))
    assert re.search(r"✗ .*\n.*target could not be made.*503", command("doctor").stdout)


def test_the_test_push_meets_the_phone_trap(command, desktop, own, broker, notifications):
    own.sign_in(**broker.account("alice"), endpoint=broker.endpoint)
    own.subscribe("users/alice", *broker.add_topics(["news"]))
    broker.give_phone("alice")
    assert "If alice also has a phone" in succeeds(command("doctor"))

    doctor = desktop.spawn(paths.COMMAND, "doctor", "--key-file", broker.api_key_file)
    doctor.wait_for_log("✓ Sent by Appwrite")
    broker.push("news", title="Another message must not pass for it")
    assert doctor.wait() == 1
    assert re.search(r"✗ Arrived here.*\n.*has a phone.*--provider", doctor.log)


def test_the_test_push_says_where_it_stopped(command, app, broker, notifications):
    def last_lines(*more, key=broker.api_key):
        result = command("doctor", "--key-file=-", *more, input=key)
        assert result.returncode == 1
        return result.stdout.partition("Test push\n")[2]

    app.sign_in(**broker.account("alice"))
    assert "Known apps" in last_lines()
    assert "--endpoint" in last_lines("--app", app.id)
    chosen = ["--app", app.id, "--endpoint", broker.endpoint]
    assert "push-relay subscribe" in last_lines(*chosen)
    assert broker.calls() == []

    app.subscribe(inbox=False)
    assert last_lines(*chosen, key="wrong").startswith("✗ Accepted by Appwrite")
    broker.set_provider(enabled=False)
    assert "✗ Sent by Appwrite: No enabled provider found." in last_lines(*chosen)
    broker.set_provider()
    output = succeeds(
        command("doctor", "--key-file=-", *chosen, input=broker.key("messages.write"))
    )
    assert re.search(r"! Sent.*\n.*messages.read.*\n✓ Arrived here", output)


def test_the_key_goes_to_no_endpoint_that_only_another_app_has_named(
    command, daemon, own, app, broker, make_broker, notifications
):
    def doctor(name, *more):
        return command("doctor", "--key-file", broker.api_key_file, "--app", name, *more)

    account = {**broker.account("alice"), "endpoint": broker.endpoint}
    app.sign_in(**account)
    app.subscribe()
    results = [doctor(app.id)]
    own.sign_in(**account | {"endpoint": make_broker().endpoint})
    results.append(doctor(app.id))
    assert broker.calls("POST") == []
    for result in results:
        assert result.returncode == 1
        assert re.search(rf"✗ Not sent: .*{broker.endpoint}.*--endpoint", result.stdout, re.DOTALL)

    assert "✓ Arrived here" in succeeds(doctor(app.id, "--endpoint", broker.endpoint))
    profile = daemon.app(f"{own.id}/work")
    profile.sign_in(**account)
    profile.subscribe()
    assert "✓ Arrived here" in succeeds(doctor(profile.id))
    own.sign_in(**account)
    assert "✓ Arrived here" in succeeds(doctor(app.id))


def test_join_and_leave_a_topic(command, own, broker):
    broker.add_joinable_topics(["news"])
    own.sign_in(**broker.account("alice"))
    for arguments in (["news"], ["--join", "news"]):
        refused(command("subscribe", *arguments), "“push-relay login --provider ID”", "--join")

    own.sign_in(**broker.rest_account("alice"))
    refused(command("subscribe", "news"), "To join, subscribe with --join.")
    assert succeeds(command("subscribe", "--join", "news")) == "Subscribed to news.\n"
    assert list(broker.targets("alice")[0].topics) == ["news"]
    succeeds(command("unsubscribe", "news"))
    until(lambda: not broker.targets("alice")[0].topics)


def test_logout_ends_the_session_or_erases_nothing(command, own, broker):
    own.sign_in(**broker.rest_account("alice"))
    until(lambda: broker.targets("alice"))
    with broker.fail_rest(503):
        refused(command("logout", "--end-session"), "503", "still signed in")
    assert own.status()["state"] == "idle"
    assert "ended on the server" in succeeds(command("logout", "--end-session"))
    assert (own.status()["state"], broker.targets("alice")) == ("signed-out", [])


def test_the_getting_started_page_works_as_written(desktop, daemon, make_broker, notifications):
    page = (paths.SOURCE / "docs/getting-started.md").read_text()
    arguments = re.search(r"`push-relay-broker ([^`]+)`", page)[1].split()
    broker = make_broker(project="local", arguments=arguments)
    _, *blocks = re.findall(r"```sh\n(.*?)```", page, re.S)
    script = "".join(blocks).replace("8084", str(broker.port))
    script = script.replace("~/.local/state/push-relay-broker", str(broker.folder))
    env = {"PATH": f"{paths.COMMAND.parent}:{desktop.env['PATH']}"}

    password = (broker.folder / "password").read_text()
    assert "✓ Arrived here" in succeeds(desktop.run("bash", "-ec", script, env=env, input=password))
    assert [shown.summary for shown in notifications.wait_for(2)] == ["Hello", "Spring sale"]
