"""What push-relay-settings installs, and when it is built."""

import configparser
import json
import re
import shlex

import pytest

from support import install, paths

APP = "org.pushrelay.Settings"
BUILT = paths.BUILD / "tools/settings"


def read_group(path, group):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(path, encoding="utf-8")
    return parser[group]


def test_the_desktop_file_is_valid(desktop):
    result = desktop.run("desktop-file-validate", BUILT / f"{APP}.desktop")
    assert (result.returncode, result.stdout) == (0, "")


def test_the_appstream_data_lacks_only_a_licence(desktop):
    result = desktop.run("appstreamcli", "validate", "--no-net", BUILT / f"{APP}.metainfo.xml")
    faults = set(re.findall(r"^[EW]: \S+ (\S+)", result.stdout, re.MULTILINE))
    # Newer versions also ask for a home page, which the project does not have.
    assert faults - {"url-homepage-missing"} == {"metadata-license-missing"}, result.stdout


def test_the_installed_files_name_each_other(desktop, prefix):
    share = prefix / "share"
    entry = read_group(share / f"applications/{APP}.desktop", "Desktop Entry")
    service = read_group(share / f"dbus-1/services/{APP}.service", "D-BUS Service")
    program = prefix / "bin" / entry["Exec"]

    assert service["Name"] == APP
    assert shlex.split(service["Exec"]) == [str(program), "--gapplication-service"]
    assert (share / f"icons/hicolor/scalable/apps/{entry['Icon']}.svg").exists()
    assert (share / f"icons/hicolor/symbolic/apps/{entry['Icon']}-symbolic.svg").exists()
    assert f">{APP}.desktop<" in (share / f"metainfo/{APP}.metainfo.xml").read_text()
    assert (share / "man/man1/push-relay-settings.1").exists()
    version = desktop.run(program, "--version", env=install.environment(prefix)).stdout
    assert re.fullmatch(r"push-relay-settings [\d.]+\n", version)


@pytest.mark.parametrize("asked_for", [False, True])
def test_a_build_of_the_library_has_it_only_if_asked(desktop, asked_for):
    build = desktop.root / "build"
    options = ["-Ddaemon=false", "-Dtools=false", "-Dtests=false", "-Dintrospection=disabled"]
    options += ["-Dsettings=enabled"] * asked_for
    result = desktop.run("meson", "setup", *options, build, paths.SOURCE)
    assert result.returncode == 0, result.stdout

    def list_names(what):
        listing = json.loads((build / f"meson-info/intro-{what}.json").read_text())
        return {each["name"] for each in listing}

    assert ("push-relay-settings" in list_names("targets")) == asked_for
    assert ("gtk4" in list_names("dependencies")) == asked_for
