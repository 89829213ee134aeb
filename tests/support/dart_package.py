"""The Dart package's programs, compiled under the build folder, on this build's libpush-relay."""

import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from . import paths
from .scripted import Scripted

SOURCE = paths.SOURCE / "client-lib/dart"
FOLDER = paths.BUILD / "dart-package"
LIBRARY = paths.BUILD / "client-lib/libpush-relay.so.1"

# Where client-lib/dart/install-sdk puts it.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "push-relay-dart"
DART = shutil.which("dart", path=f"{os.environ['PATH']}:{_CACHE}/bin")

needs_dart = pytest.mark.skipif(
    not DART, reason="no Dart SDK on PATH; client-lib/dart/install-sdk installs one"
)


def camel(name):
    return re.sub(r"[-_](.)", lambda found: found[1].upper(), name)


@functools.cache
def compile_program(name):
    """Returns the kernel file of a program of the package, which starts faster than its source."""
    version = subprocess.run([DART, "--version"], capture_output=True, check=True).stdout
    files = [SOURCE / name, *sorted((SOURCE / "lib").rglob("*.dart"))]
    digest = hashlib.sha256(version + b"".join(file.read_bytes() for file in files)).hexdigest()
    kernel = FOLDER / f"{Path(name).stem}.dill"
    stamp, packages = kernel.with_suffix(".stamp"), FOLDER / "package_config.json"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != digest:
            package = {"name": "push_relay", "rootUri": SOURCE.as_uri(), "packageUri": "lib/"}
            packages.write_text(json.dumps({"configVersion": 2, "packages": [package]}))
            command = [DART, "--suppress-analytics", "compile", "kernel", f"--packages={packages}"]
            subprocess.run([*command, "-o", kernel, SOURCE / name], check=True)
            stamp.write_text(digest)
    return kernel


def compile_executable(name, output):
    """Compiles ahead of time, as a release of a Flutter app is."""
    compile_program(name)
    options = [f"--packages={FOLDER / 'package_config.json'}", "-o", output, SOURCE / name]
    subprocess.run([DART, "--suppress-analytics", "compile", "exe", *options], check=True)
    return output


def command(name):
    return [DART, "--disable-dart-dev", compile_program(name)]


@functools.cache
def environment():
    """A sanitized library needs ASan's runtime loaded first. The VM's own leaks are not ours."""
    env = {"LD_LIBRARY_PATH": str(LIBRARY.parent)}
    needed = subprocess.run(["ldd", LIBRARY], capture_output=True, text=True, check=True).stdout
    if asan := re.search(r"/\S+/libasan\.so\S*", needed):
        env |= {"LD_PRELOAD": asan[0], "ASAN_OPTIONS": "detect_leaks=0"}
    return env


class DartApp(Scripted):
    """client-lib/dart/test/driver.dart. `app.setBadge(count=1)` runs one of its commands."""

    def __init__(self, desktop, env=None):
        super().__init__(desktop, *command("test/driver.dart"), env=environment() | (env or {}))

    def begin(self, name, /, **values):
        """A key may also be written as D-Bus has it."""
        return self.send(command=name, values={camel(key): each for key, each in values.items()})

    def __getattr__(self, name):
        return lambda **values: self.begin(name, **values)()

    def texts(self, count=1):
        return [message["text"] for message in self.wait_for("messages", count)]


@pytest.fixture
def start_dart(desktop, daemon, broker):
    """Starts a DartApp for org.example.Shop, signed in as alice unless given an `account`."""

    def start(account=None):
        dart = DartApp(desktop)
        dart.open(app="org.example.Shop")
        dart.signIn(**account or broker.account("alice"))
        return dart

    return start


@pytest.fixture
def dart(start_dart):
    return start_dart()
