"""tools/setup, with stand-ins for the package manager, and the count that ends tests/run."""

import json
import os
import shutil
import sys

import pytest

from support import paths

DEBIAN_12 = 'ID=debian\nVERSION_ID="12"'


@pytest.fixture
def system(desktop):
    """Runs tools/setup where all is installed but `missing`; gives its result and apt's calls."""
    if not shutil.which("dpkg"):
        pytest.skip("comparing releases takes dpkg")
    folder = desktop.folder("system")
    policy = folder / "policy-rc.d"

    def run(*arguments, release=DEBIAN_12, missing=(), also="", apt_status=0):
        words = (paths.SOURCE / "tools/packages.txt").read_text().split()
        known = [f"installed {word} " for word in words if word not in missing]
        (folder / "status").write_text("\n".join([*known, also, ""]))
        (folder / "os-release").write_text(release)
        (folder / "calls").write_text("")
        programs = {
            "dpkg-query": f"cat {folder}/status",
            "apt-get": f"""echo "$*" >>{folder}/calls
                cp {policy} {folder}/seen-policy
                exit {apt_status}""",
            "systemctl": f'echo "systemctl $*" >>{folder}/calls',
            "sudo": 'exec "$@"',
        }
        for name, script in programs.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        env = {"PATH": f"{folder}:{os.environ['PATH']}", "OS_RELEASE": str(folder / "os-release")}
        env["POLICY_RC_D"] = str(policy)
        result = desktop.run(paths.SOURCE / "tools/setup", *arguments, env=env)
        return result, (folder / "calls").read_text().splitlines()

    return run


@pytest.mark.parametrize(
    "release",
    [DEBIAN_12, "ID=debian", "ID=ubuntu\nVERSION_ID=24.04", 'ID=pop\nID_LIKE="ubuntu debian"'],
)
def test_setup_names_and_installs_what_its_purposes_miss(system, release):
    result, calls = system("test", release=release, missing=["meson", "dunst", "shellcheck"])
    assert result.returncode == 0
    assert "missing: dunst meson\n" in result.stdout
    assert calls[-1].endswith("--no-install-recommends dunst meson")


def test_setup_takes_a_provided_package_but_not_a_removed_one(system):
    assert system(missing=["meson"], also="installed other x (= 1), meson")[1] == []
    assert system(missing=["meson"], also="config-files meson ")[1] != []


@pytest.mark.parametrize("release", ["ID=fedora\nVERSION_ID=40", "ID=debian\nVERSION_ID=11"])
def test_setup_only_lists_the_packages_elsewhere(system, release):
    result, calls = system(release=release, missing=["meson"])
    assert (result.returncode, calls) == (0, [])
    assert "libsoup-3.0-dev" in result.stdout


def test_setup_says_what_to_run_when_the_installation_fails(system):
    result, _ = system(missing=["meson"], apt_status=100)
    assert result.returncode == 1
    assert "apt-get install meson" in result.stderr


@pytest.mark.parametrize("apt_status", [0, 100])
def test_setup_forbids_services_only_while_it_installs(desktop, system, apt_status):
    system("test", missing=["nginx-light"], apt_status=apt_status)
    assert desktop.run(desktop.root / "system/seen-policy").returncode == 101
    assert not (desktop.root / "system/policy-rc.d").exists()


def test_setup_keeps_the_machines_own_service_policy(desktop, system):
    policy = desktop.root / "system/policy-rc.d"
    policy.write_text("the administrator's")
    system(missing=["meson"])
    assert policy.read_text() == "the administrator's"


def test_setup_disables_only_the_servers_that_it_has_installed(system):
    _, calls = system("test", missing=["nginx-light", "dunst"])
    assert [call for call in calls if "systemctl" in call] == ["systemctl -q disable nginx"]


def test_setup_refuses_an_unknown_purpose(system):
    result, calls = system("tset", missing=["meson"])
    assert (result.returncode, calls) == (2, [])
    assert "tset" in result.stderr


GOOD_UNIT = {"result": "OK", "stdout": "1..3\nok 1 /a\nok 2 /b\nok 3 /c # SKIP no root\n"}
GOOD_CASE = '<testcase name="a"/>'
TWICE_FAILED = '<testcase name="b"><failure/></testcase><testcase name="b"><error/></testcase>'


@pytest.mark.parametrize(
    ("unit", "cases", "status", "line"),
    [
        (GOOD_UNIT, GOOD_CASE, 0, "3 passed, 0 failed"),
        ({"result": "FAIL", "stdout": "ok 1 /a\nnot ok /b\n"}, GOOD_CASE, 0, "2 passed, 1 failed"),
        (GOOD_UNIT | {"result": "ERROR"}, GOOD_CASE, 0, "3 passed, 1 failed"),
        (GOOD_UNIT, GOOD_CASE + TWICE_FAILED, 1, "3 passed, 1 failed"),
        (GOOD_UNIT, GOOD_CASE, 3, "3 passed, 1 failed"),
        (GOOD_UNIT, None, 0, "2 passed, 1 failed"),
    ],
    ids=["good", "unit-failure", "unit-crash", "failure", "pytest-crash", "no-log"],
)
def test_the_last_line_counts_cases_and_hides_no_failure(desktop, unit, cases, status, line):
    (desktop.home / "unit").write_text(json.dumps(unit) + "\n")
    if cases:
        (desktop.home / "cases").write_text(f"<testsuite>{cases}</testsuite>")
    tally = paths.SOURCE / "tests/support/tally.py"
    result = desktop.run(sys.executable, tally, "unit", 0, "cases", status)
    assert result.stdout.splitlines()[-1] == line
    assert (result.returncode == 0) == line.endswith(" 0 failed")
