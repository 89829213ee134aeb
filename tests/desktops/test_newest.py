"""Runs beside the integration tests, on the copy of the build that newest-build has made."""

import os
import re
from pathlib import Path

import pytest

from support import paths

LIBRARIES = Path(os.environ["PUSH_RELAY_TEST_CACHE"], "newest/lib").resolve()


def test_the_daemon_really_runs_on_the_newest_libraries(daemon, join):
    join()
    maps = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    folders = set(re.findall(r"(/.*)/lib(?:glib-2|gio-2|soup-3)\.0\.so", maps))
    assert folders == {str(LIBRARIES)}


def test_a_write_that_blocks_is_retried_as_openssl_demands(desktop):
    env = {"GIO_MODULE_DIR": str(LIBRARIES / "gio/conda-modules"), "GIO_USE_TLS": "openssl"}
    env |= {"G_TEST_BUILDDIR": str(paths.BUILD / "tests")}
    result = desktop.run(
        paths.BUILD / "tests/test-net-transport", "-p", "/mqtts/both-ways", env=env
    )
    assert "GTlsBackendOpenssl" in result.stdout
    assert (result.returncode, "\nok 1 " in result.stdout) == (0, True)


@pytest.mark.parametrize("host", ["a b", "a%20b", "a%7Cb", "a^b"])
def test_an_image_host_that_libsoup_refuses_only_loses_the_image(notifications, broker, join, host):
    join()
    broker.push("users/alice", title="Parcel", image=f"http://{host}.localhost:{broker.port}/a.png")
    [notification] = notifications.wait_for()
    assert "image-path" not in notification.hints
