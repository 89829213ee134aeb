"""push-relay-broker as a program that an app developer starts."""

import contextlib
import re
import socket
import stat

import pytest

from support import paths
from support.broker_clients import call
from support.mqtt_client import MqttClient

FREE_PORTS = ("--port=0", "--mqtt-port=0")


@pytest.fixture
def folder(desktop):
    return desktop.state_home / "push-relay-broker"


@pytest.fixture
def start(desktop):
    def started(*arguments):
        process = desktop.spawn(paths.BROKER, *FREE_PORTS, *arguments)
        process.wait_for_log("Ctrl")
        process.url = re.search(r"Push endpoint +(\S+)", process.log)[1]
        return process

    return started


@pytest.mark.parametrize("options", [[], ["--tls"], ["--phone"]])
def test_the_steps_that_it_prints_lead_to_a_notification(
    desktop, stopped_daemon, notifications, start, options
):
    steps = re.search(r"another terminal:\n\n(.*?)\n\n", start(*options).log, re.DOTALL)[1]
    stopped_daemon.start()
    path = f"{paths.COMMAND.parent}:{desktop.env['PATH']}"
    result = desktop.run("sh", "-ec", steps, env={"PATH": path})
    assert result.returncode == 0, result.stderr
    assert notifications.wait_for()[0].summary == "Hello"


def test_the_push_url_derived_from_localhost_works_with_tls(stopped_daemon, make_broker):
    broker = make_broker(tls=True)
    stopped_daemon.configure(ca_file=broker.ca_file)
    app = stopped_daemon.start().app()
    endpoint = f"https://localhost:{broker.port}/v1"
    app.sign_in(endpoint=endpoint, project=broker.project, session=broker.session("alice"))
    app.subscribe()
    assert broker.filters == {"users/alice": 1}


def test_secrets_are_private_and_never_printed(start, folder):
    process = start("--tls", "--verbose")
    session = (folder / "session").read_text().strip()
    client = MqttClient(process.url, folder / "certificate.pem")
    assert client.connect(session, project="local").code == 0
    client.close()

    assert "accepted for demo" in process.log
    for name in ("api-key", "jwt-key", "server-key", "password", "session"):
        assert (folder / name).read_text().strip() not in process.log
    assert session not in (folder / "sessions.ini").read_text()
    assert (folder / "control").is_socket()
    for path in (folder, *folder.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_secrets_and_sessions_outlive_a_crash(start, folder):
    def files():
        return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}

    first = start("--tls")
    before = files()
    first.kill()
    first.wait()
    second = start("--tls", "--topic=news")
    assert files() == before

    client = MqttClient(second.url, folder / "certificate.pem")
    assert client.connect(before["session"].decode().strip(), project="local").code == 0
    assert client.subscribe("users/demo", "news") == [1, 1]
    client.close()
    assert second.stop() == 0
    assert not (folder / "control").exists()


def test_the_targets_of_a_session_outlive_a_restart(make_broker, dial, tmp_path_factory):
    arguments = ["--joinable-topic=news", f"--state-dir={tmp_path_factory.mktemp('b')}"]
    first = make_broker(arguments=arguments)
    session = first.session("alice")
    target = {"targetId": "desk", "identifier": " é;\n", "providerId": "appwrite"}
    call(first, "POST", "/v1/account/targets/push", target, Session=session)
    row = {"subscriberId": "row", "targetId": "desk"}
    call(first, "POST", "/v1/messaging/topics/news/subscribers", row, Session=session)
    before = first.targets()
    first.close()

    second = make_broker(arguments=arguments)
    assert second.targets() == before
    client = dial(second.url)
    client.connect(session)
    assert client.subscribe("news") == [1]


def test_a_key_of_ones_own_may_be_saved_by_any_editor(command, start, folder):
    folder.mkdir(mode=0o700)
    (folder / "api-key").write_bytes(b"\xef\xbb\xbf my-key \r\n\r\n")
    endpoint = re.search(r"Endpoint +(\S+)", start().log)[1]
    arguments = [f"--endpoint={endpoint}", "--project=local", "--user=demo", "--title=Hi"]
    assert command("send", *arguments, env={"APPWRITE_API_KEY": "my-key"}).returncode == 0


def test_the_certificate_follows_the_address(start, folder):
    start("--tls").stop()
    moved = start("--tls", "--address=127.0.0.2")
    client = MqttClient(moved.url, folder / "certificate.pem")
    assert (client.status, client.socket.getpeername()[0]) == (101, "127.0.0.2")
    client.close()


def test_it_starts_beside_another_mqtt_broker(desktop):
    with contextlib.suppress(OSError):  # Then this machine has a real one.
        desktop.enter_context(socket.create_server(("127.0.0.1", 1883)))
    process = desktop.spawn(paths.BROKER, "--port=0")
    assert process.wait_for_log(r"mqtt://127.0.0.1:(\d+)\n")[1] != "1883"


def test_what_keeps_it_from_starting_comes_with_the_cure(desktop, broker, folder):
    def complaint(*arguments):
        result = desktop.run(paths.BROKER, *FREE_PORTS, *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    assert "another with --port" in complaint(f"--port={broker.port}")
    assert "another with --mqtt-port" in complaint(f"--mqtt-port={broker.mqtt_port}")
    assert "Another broker" in complaint(f"--state-dir={broker.folder}")
    assert "shorter --state-dir" in complaint(f"--state-dir={folder / ('x' * 120)}")
    (folder / "api-key").write_text("\n")
    assert "api-key is empty" in complaint()
    folder.chmod(0o777)
    assert "Other users can write" in complaint()


@pytest.mark.parametrize(
    "argument",
    ["--nonsense", "extra", "--port=65536", "--address=here", "--project=a b", "--topic=a/#"],
)
def test_bad_usage_exits_2_and_writes_nothing(desktop, folder, argument):
    result = desktop.run(paths.BROKER, *FREE_PORTS, argument)
    assert (result.returncode, "--help" in result.stderr) == (2, True)
    assert not folder.exists()


def test_the_manual_has_every_option_and_command(desktop):
    source = paths.SOURCE / "tools/broker"
    manual = (paths.SOURCE / "docs/man/push-relay-broker.rst").read_text()
    options = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", desktop.run(paths.BROKER, "-h").stdout, re.M)
    routes = "".join(path.read_text() for path in source.glob("*.c"))
    calls = re.findall(r'\{"[A-Z]+", "(/[\w/-]+)"', routes)
    assert {"--tls", "/hold", "/v1/account"} <= {*options, *calls}
    assert [name for name in options + calls if name not in manual] == []
    assert re.fullmatch(
        r"push-relay-broker [\d.]+\n", desktop.run(paths.BROKER, "--version").stdout
    )


def test_the_phone_and_the_topic_to_join_are_met_and_cured(
    daemon, command, notifications, start, folder
):
    process = start("--phone", "--joinable-topic=news")
    project = ["--endpoint", re.search(r"Endpoint +(\S+)", process.log)[1], "--project=local"]
    login = [*project, f"--push-endpoint={process.url}", f"--session-file={folder / 'session'}"]

    def send(title, audience):
        key = f"--key-file={folder / 'api-key'}"
        return command("send", *project, key, f"--title={title}", audience).returncode

    assert [command("login", *login).returncode, command("subscribe").returncode] == [0, 0]
    assert send("Only on the phone", "--user=demo") == 0
    process.wait_for_log("login --provider appwrite")
    assert command("subscribe", "news").returncode != 0
    assert send("For nobody", "--topic=news") == 1

    assert command("login", *login, "--provider=appwrite").returncode == 0
    assert command("subscribe", "--join", "news").returncode == 0
    assert [send("Yours", "--user=demo"), send("News", "--topic=news")] == [0, 0]
    assert [shown.summary for shown in notifications.wait_for(2)] == ["Yours", "News"]
