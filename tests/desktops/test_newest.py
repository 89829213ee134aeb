"""Runs beside the integration tests, on the copy of the build that newest-build has made."""

import os
import re
from pathlib import Path

import pytest


def test_the_daemon_really_runs_on_the_newest_libraries(daemon, join):
    join()
    maps = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    folders = set(re.findall(r"(/.*)/lib(?:glib-2|gio-2|soup-3)\.0\.so", maps))
    assert folders == {str(Path(os.environ["PUSH_RELAY_TEST_CACHE"], "newest/lib").resolve())}


@pytest.mark.parametrize("host", ["a b", "a%20b", "a%7Cb", "a^b"])
def test_an_image_host_that_libsoup_refuses_only_loses_the_image(notifications, broker, join, host):
    join()
    broker.push("users/alice", title="Parcel", image=f"http://{host}.localhost:{broker.port}/a.png")
    [notification] = notifications.wait_for()
    assert "image-path" not in notification.hints
