"""The daemon under test, passing for another release."""

import re

from . import paths

VERSION = re.search(r"^  version: '(.*)'", (paths.SOURCE / "meson.build").read_text(), re.M)[1]


def copy_daemon(folder, version, source=paths.DAEMON):
    """Puts a push-relayd of that version into `folder`, by renaming, as a package manager does."""
    assert len(version) <= len(VERSION)
    ours, other = (text.encode().ljust(len(VERSION) + 1, b"\0") for text in (VERSION, version))
    new = folder / "push-relayd.new"
    new.write_bytes(source.read_bytes().replace(ours, other))
    new.chmod(0o755)
    return new.replace(folder / "push-relayd")
