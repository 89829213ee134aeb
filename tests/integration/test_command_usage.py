"""The command line of push-relay, and the manual and completion that describe it."""

import re
import subprocess

import pytest

from support import paths
from support.command import refused, succeeds

FOLDER = paths.SOURCE / "tools/cli"
OPTION = r"--[a-z][a-z-]*"
COMPLETE = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
_push_relay push-relay "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; printf '%s\\n' "${COMPREPLY[@]}" """


@pytest.fixture(scope="module")
def helps():
    """Subcommand → its --help."""

    def help_of(*subcommand):
        argv = [paths.COMMAND, *subcommand, "--help"]
        return subprocess.check_output(argv, env={"LANG": "C"}, encoding="utf-8")

    return {
        subcommand: help_of(subcommand)
        for subcommand in re.findall(r"^  ([a-z]+)  +\S", help_of(), re.M)
    }


@pytest.fixture
def complete(desktop):
    def run(*words):
        env = {"PATH": f"{paths.COMMAND.parent}:{desktop.env['PATH']}"}
        argv = ["bash", "-c", COMPLETE, FOLDER / "completion.bash", "push-relay", *words]
        return set(succeeds(desktop.run(*argv, env=env)).split())

    return run


def options_of(text):
    return set(re.findall(rf"^  (?:-\w, )?({OPTION})", text, re.M)) - {"--help"}


def test_version(command):
    assert re.fullmatch(r"push-relay \d+\.\d+\.\d+\n", succeeds(command("--version")))


def test_help_as_a_command(command, helps):
    assert succeeds(command("help", "listen")) == helps["listen"]


def test_listen_warns_that_it_takes(helps):
    assert "takes the messages" in helps["listen"]


def test_each_subcommand_has_examples_with_options_that_exist(helps):
    assert {"login", "listen", "doctor"} <= set(helps)
    for subcommand, text in helps.items():
        examples = text.partition("Examples:")[2]
        assert f"push-relay {subcommand}" in examples
        assert set(re.findall(OPTION, re.sub(r"'.*?'", "", examples))) <= options_of(text), (
            subcommand
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "command is required"),
        (["lisen"], "“lisen”"),
        (["\x1b[2J"], "\\u001b[2J"),
        (["status", "--colour"], "--colour"),
        (["status", "extra"], "only options"),
        (["status", "--app", "no dots"], "app id"),
        (["listen", "--count", "0"], "--count"),
        (["listen", "--count", "many"], "--count"),
        (["listen", "--exec", "cat 'open"], "--exec"),
        (["listen", "--exec", "cat", "--json"], "only one of"),
        (["listen", "--topic", "a/#/b"], "not a topic"),
        (["listen", "--topic", "a/#", "--visible"], "wildcard"),
        (["listen", "--timeout", "soon"], "--timeout"),
        (["listen", "--clicks"], "goes with --exec"),
        (["listen", "--new", "--drain"], "only one of"),
        (["logout", "--end-session", "--keep-session"], "only one of"),
        (["mute", "--for", "90"], "with its unit"),
        (["subscribe", "--button", "Reply"], "ID=LABEL"),
        (["subscribe", "--button", "a=A", "--no-buttons"], "only one of"),
        (["subscribe", "--category", "chat"], "goes with --button"),
        (["withdraw"], "--all"),
        (["withdraw", "--all", "--tag=t"], "--all"),
        (["badge", "many"], "whole number"),
        (["doctor", "--endpoint=http://localhost:1/v1"], "goes with --key-file"),
        (["login", "--code", "--oauth=github"], "only one of"),
        (["login", "--code", "--password-file=-"], "only one of"),
        (["login", "--user=alice"], "goes with --token-file"),
        (["login", "--provider=My provider"], "not its name"),
        (["login", "--factor=sms"], "recovery-code"),
        (["login"], "--endpoint is required"),
        (["login", "--endpoint=localhost/v1"], "https://"),
        (["login", "--endpoint=http://localhost:1/v1"], "--project is required"),
        (["login", "--username=device"], "--push-endpoint is required"),
        (["login", "--email=a@example.org", "--jwt-file=-"], "only one of"),
    ],
)
def test_a_usage_error(command, arguments, cause):
    refused(command(*arguments), cause, "--help", status=2)


@pytest.mark.parametrize("arguments", [["--password=hunter2"], ["--jwt", "hunter2"], ["hunter2"]])
def test_a_secret_in_the_arguments_is_refused_and_not_repeated(command, arguments):
    result = command("login", *arguments)
    refused(result, status=2)
    assert "hunter2" not in result.stderr


def test_the_manual_has_each_subcommand_with_exactly_its_options(helps):
    manual = (paths.SOURCE / "docs/man/push-relay.rst").read_text().partition("SYNOPSIS")[2]
    parts = re.split(r"^(.+)\n[-=]{3,}\n", manual, flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))

    def terms(section):
        lines = re.findall(r"^``-.*\n  ", sections[section], re.M)
        return set(re.findall(OPTION, "".join(lines)))

    for subcommand, text in helps.items():
        (section,) = (title for title in sections if subcommand in re.split(r",? ", title))
        shared = terms("MESSAGE OPTIONS") if "MESSAGE OPTIONS" in sections[section] else set()
        assert terms(section) | shared == options_of(text) - terms("OPTIONS"), subcommand


def test_completion_has_each_subcommand_with_exactly_its_options(helps, complete):
    assert complete("") == set(helps)
    for subcommand, text in helps.items():
        assert complete(subcommand, "--") == options_of(text) | {"--help"}, subcommand


def test_completion_of_values(complete, desktop, daemon, app, broker):
    app.sign_in(**broker.account("alice"))
    app.subscribe(*broker.add_topics(["news", "offers"]))
    (desktop.home / "token.txt").touch()
    daemon.app("team-chat").sign_in(**broker.account("alice"))
    assert complete("mute", "--app", "") == {app.id, "team-chat"}
    assert complete("mute", "--app", "org.") == {app.id}
    assert complete("mute", "--app", "=", "org.") == {app.id}
    assert complete("unsubscribe", "--app", app.id, "") == {"news", "offers"}
    app.subscribe("news", notify=False)
    assert complete("listen", "--app", app.id, "--topic", "") == {"news", "offers"}
    assert complete("login", "--factor", "t") == {"totp"}
    assert complete("login", "--jwt-file", "tok") == {"token.txt"}
    assert complete("login", "--project", "") == set()


def test_the_installed_command_finds_its_library(desktop, prefix):
    assert "push-relay" in succeeds(desktop.run(prefix / "bin/push-relay", "--version"))
    assert (prefix / "share/bash-completion/completions/push-relay").is_file()
