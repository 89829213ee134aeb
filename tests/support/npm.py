"""Installs pinned npm packages once, in the user's cache, so that the source tree stays clean.

To change a pin, edit the folder's package.json and run there:

    npm install --package-lock-only --omit-lockfile-registry-resolved
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

# Appwrite's Web SDK and Node.js SDK. The former brings MQTT.js.
SDK = Path(__file__).with_name("sdk")
MANIFESTS = ("package.json", "package-lock.json")


def install(folder: Path = SDK) -> Path:
    """Returns a directory whose node_modules holds what the folder's package-lock.json pins."""
    digest = hashlib.sha256(b"".join((folder / name).read_bytes() for name in MANIFESTS))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    target = cache / "push-relay-tests" / f"npm-{digest.hexdigest()[:16]}"
    target.mkdir(parents=True, exist_ok=True)
    with (target / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (target / "complete").exists():
            for name in MANIFESTS:
                shutil.copyfile(folder / name, target / name)
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            subprocess.run(["npm", "ci", "--loglevel=error", *options], cwd=target, check=True)
            (target / "complete").touch()
    return target


def environment(folder: Path = SDK) -> dict[str, str]:
    """What Node.js needs in order to `require` the packages."""
    return {"NODE_PATH": str(install(folder) / "node_modules")}
