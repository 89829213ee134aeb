"""The project, installed into a throw-away prefix once for all the workers of a test run."""

import fcntl
import os
import shutil
import subprocess

from . import paths

# Installed files name their prefix, so it takes a build of its own. Keeping both in one place from
# run to run keeps that build incremental.
FOLDER = paths.BUILD / "install-test"
PREFIX = FOLDER / "prefix"
OPTIONS = [f"--prefix={PREFIX}", "--libdir=lib", "--buildtype=plain", "-Dtests=false"]


def _meson(*arguments):
    env = {name: value for name, value in os.environ.items() if name != "DESTDIR"}
    subprocess.run(["meson", *map(str, arguments)], env=env, check=True)


def install(run_id):
    """Returns the prefix, installing afresh unless the run `run_id` has done so."""
    build, stamp = FOLDER / "build", FOLDER / "run-id"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != run_id:
            shutil.rmtree(PREFIX, ignore_errors=True)
            if not (build / "build.ninja").exists():
                _meson("setup", *OPTIONS, build, paths.SOURCE)
            _meson("install", "--quiet", "-C", build)
            stamp.write_text(run_id)
    return PREFIX


def environment(prefix):
    """What a program needs in order to use the installation."""
    return {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "GI_TYPELIB_PATH": f"{prefix}/lib/girepository-1.0",
        "PYTHONPATH": ":".join(map(str, prefix.glob("lib/python3*/site-packages"))),
        "XDG_DATA_DIRS": f"{prefix}/share:/usr/share",
    }
