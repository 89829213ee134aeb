"""The npm package, built and packed under the build folder, and Node.js apps that use it."""

import fcntl
import functools
import hashlib
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from . import npm, paths
from .scripted import Scripted

SOURCE = paths.SOURCE / "client-lib/node"
FOLDER = paths.BUILD / "node-package"
DRIVER = Path(__file__).with_name("node-driver.js")
INPUTS = ("package.json", "package-lock.json", "tsconfig.json", "tsconfig.esm.json", "pack")

# The endpoint is always set, since a Client's default one is Appwrite Cloud.
MAKE_PUSH = """
    client = new Client().setEndpoint(endpoint).setProject(project).setPushEndpoint(url);
    if (session) client.setSession(session);
    push = new Push(client, options).onError(record('error'));
"""


def tools():
    """The node_modules with the package's development dependencies."""
    return npm.install(SOURCE) / "node_modules"


@functools.cache
def build():
    """Returns the tarball, with this build's daemon. FOLDER/modules then has it and the SDK."""
    files = [*(SOURCE / name for name in INPUTS), *sorted((SOURCE / "src").iterdir()), paths.DAEMON]
    digest = hashlib.sha256(bytes(tools()) + b"".join(file.read_bytes() for file in files))
    package, modules, stamp = FOLDER / "package", FOLDER / "modules", FOLDER / "stamp"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != digest.hexdigest():
            for folder in package, modules:
                shutil.rmtree(folder, ignore_errors=True)
            pack = [SOURCE / "pack", "--daemon", paths.DAEMON, "--modules", tools(), modules]
            with tarfile.open(subprocess.check_output(pack, text=True).strip()) as archive:
                archive.extractall(FOLDER)
            (package / "node_modules").symlink_to(tools())
            (modules / "push-relay").symlink_to(package)
            (modules / "appwrite").symlink_to(tools() / "appwrite")
            stamp.write_text(digest.hexdigest())
    return next(modules.glob("*.tgz"))


def install(folder):
    """Installs the tarball in an app's folder as its developer would."""
    if not (folder / "package.json").exists():
        (folder / "package.json").write_text("{}")
    options = ["--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier"]
    subprocess.run(["npm", "install", *options, build()], cwd=folder, check=True)


def link(folder, *names):
    """Gives `folder` the package, the SDK and these development dependencies, without npm."""
    build()
    (folder / "node_modules").mkdir()
    (folder / "node_modules/push-relay").symlink_to(FOLDER / "package")
    for name in "appwrite", *names:
        (folder / "node_modules" / name).symlink_to(tools() / name)
    return folder


def uninstall_daemon(desktop):
    """Ends a daemon that an app has installed, which the bus started and so nothing else would."""
    desktop.run(paths.DAEMON, "--uninstall")


def environment():
    """What Node.js needs in order to `require` push-relay and appwrite."""
    build()
    return {"NODE_PATH": str(FOLDER / "modules")}


class NodeApp(Scripted):
    """A Node.js process. Keyword arguments become variables of the code."""

    def __init__(self, desktop, package="push-relay", env=None):
        super().__init__(desktop, "node", DRIVER, package, env=environment() | (env or {}))

    def begin(self, code, **values):
        return self.send(code=code, values=values)

    def run(self, code, **values):
        return self.begin(code, **values)()

    def eval(self, expression, **values):
        return self.run(f"return {expression}", **values)

    def make_push(self, broker, user="alice", **options):
        """Sets `client`, with a session unless `user` is None, and `push`."""
        where = {"endpoint": broker.endpoint, "project": broker.project, "url": broker.url}
        options = {"app": "org.example.Shop", **options}
        self.run(MAKE_PUSH, **where, session=user and broker.session(user), options=options)
        return self

    def texts(self, event, count=1):
        return [message["data"] for message in self.wait_for(event, count)]


@pytest.fixture
def start_node(desktop, daemon, broker):
    """Starts a NodeApp with `make_push`'s arguments."""
    return lambda *user, **options: NodeApp(desktop).make_push(broker, *user, **options)


@pytest.fixture
def node(start_node):
    return start_node()
