"""The npm package in an app that is shipped: its daemon, bundlers, buses and TypeScript."""

import re
import urllib.parse

import pytest

from support import node_package, paths
from support.app import NAME
from support.node_package import NodeApp

APP = """
    import { Push, installDaemon } from 'push-relay';

    installDaemon().then(async (installed) => {
      console.log(installed, (await new Push(undefined, { app: 'a' }).getStatus()).state);
    });
"""
VITE = """
    import { build } from 'vite';

    const [format, entryFileNames] = process.argv.slice(1);
    const rollupOptions = { output: { format, entryFileNames } };
    const options = { ssr: 'app.js', rollupOptions };
    await build({ logLevel: 'warn', ssr: { noExternal: true }, build: options });
"""
# What the manual's excerpts take for granted.
GIVEN = """
    declare const client: import('appwrite').Client;
    declare const mainWindow: import('electron').BrowserWindow;
    declare const push: import('push-relay').Push;
    declare const userId: string, rooms: string[];
    declare function save(message: import('appwrite').PushMessage): Promise<void>;
    declare function send(room: unknown, text: string): Promise<void>;
"""
FAKES = """
    import type { Push, PushService } from 'push-relay';
    import type { Push as PagePush } from 'push-relay/renderer';

    type Fake<T> = { [Key in keyof T]: T[Key] };
    export const fake = (push: Fake<Push>): Push => push;
    export const fakeInPage = (push: Fake<PagePush>): PagePush => push;
    export const signOut = (push: PushService) => push.signOut?.();
"""


@pytest.mark.parametrize(("format", "name"), [("esm", "app.mjs"), ("cjs", "app.cjs")])
@pytest.mark.parametrize("bundler", ["esbuild", "vite"])
def test_a_bundle_loads_and_installs_the_packages_daemon(desktop, bundler, format, name):
    folder = node_package.link(desktop.folder("my app"), "vite")
    (folder / "app.js").write_text(APP)
    command = ("node", "--input-type=module", "--eval", VITE, format, name)
    if bundler == "esbuild":
        options = ("--platform=node", f"--format={format}", f"--outfile=dist/{name}")
        esbuild = node_package.tools() / ".bin/esbuild"
        command = (esbuild, "app.js", "--bundle", "--log-level=warning", *options)
    result = desktop.run(*command, cwd=folder)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Receive" in (folder / "dist" / name).read_text()

    desktop.callback(node_package.uninstall_daemon, desktop)
    result = desktop.run("node", folder / "dist" / name)
    assert (result.stdout, result.stderr) == ("true signed-out\n", "")
    assert (desktop.services / f"{NAME}.service").exists()


@pytest.fixture
def installer(desktop):
    """Stands for the daemon: notes how it was run, and does as its variable SCRIPT says."""
    path = desktop.home / "push-relayd"
    path.write_text('#!/bin/sh\n{ echo "$@"; env; } >"$HOME/ran"; eval "$SCRIPT"')
    path.chmod(0o755)
    return path


def install(node, path):
    return node.eval("await require('push-relay').installDaemon(path)", path=str(path))


def test_the_daemon_gets_neither_the_apps_libraries_nor_a_disabled_bus(desktop, installer):
    env = {"LD_LIBRARY_PATH": str(desktop.home), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    assert install(NodeApp(desktop, env=env), installer)
    ran = (desktop.home / "ran").read_text()
    assert ran.startswith("--install\n")
    assert re.findall(r"^(LD_|DBUS_SESSION|XDG_RUNTIME)", ran, re.M) == ["XDG_RUNTIME"]


def test_a_failed_installation_is_false_and_says_why(desktop, installer):
    node = NodeApp(desktop, env={"SCRIPT": "echo No room >&2; exit 1"})
    assert not any(install(node, path) for path in (installer, desktop.home / "none", "a\0b"))
    node.process.wait_for_log("null bytes")
    assert "cannot install its daemon: No room\n" in node.process.log
    assert "ENOENT" in node.process.log


@pytest.mark.parametrize(
    "elsewhere",
    [
        "process.env.SNAP = '/snap/chat/1'",
        "process.env.FLATPAK_ID = 'org.example.Chat'",
        "Object.defineProperty(process, 'platform', { value: 'win32' })",
    ],
)
def test_nothing_is_installed_from_a_sandbox_or_on_another_system(desktop, installer, elsewhere):
    node = NodeApp(desktop)
    node.run(elsewhere)
    assert not install(node, installer)
    node.finish()
    assert not (desktop.home / "ran").exists()


def test_the_bus_is_found_wherever_glib_finds_it(desktop, daemon):
    odd = desktop.folder("a b,c;d:é=") / "bus"
    odd.hardlink_to(desktop.runtime_dir / "bus")
    escaped = f"unix:path={urllib.parse.quote(str(odd))}"
    missing = f"unix:path={desktop.root}/none"
    node = NodeApp(desktop)

    def is_found(address, runtime_dir=desktop.home):
        return node.run(
            """
            Object.assign(process.env, env);
            if (!env.DBUS_SESSION_BUS_ADDRESS) delete process.env.DBUS_SESSION_BUS_ADDRESS;
            return Push.isAvailable();
            """,
            env={"DBUS_SESSION_BUS_ADDRESS": address, "XDG_RUNTIME_DIR": str(runtime_dir)},
        )

    assert is_found(escaped)
    assert is_found(f"{missing};nonsense;unix:path=%zz;{escaped},guid=0123;{missing};")
    for unset in None, "disabled:":
        assert is_found(unset, odd.parent)
        assert not is_found(unset)
    assert not is_found(missing, odd.parent)
    node.finish()


@pytest.mark.parametrize(
    "listen", ["unix:abstract={}", "tcp:host=127.0.0.1", "nonce-tcp:host=127.0.0.1"]
)
def test_a_bus_need_not_be_a_file(desktop, listen):
    config = desktop.root / "other.conf"
    text = (desktop.root / "bus.conf").read_text().replace("<auth>EXTERNAL</auth>", "")
    text = text.replace(desktop.address, listen.format(desktop.root))
    config.write_text(text.replace("<policy", "<allow_anonymous/><policy"))
    bus = desktop.spawn("dbus-daemon", "--config-file", config, "--print-address")
    bus.wait_for_log("guid=")
    address = re.search(r"^\S+guid=\w+", bus.log, re.M)[0]

    node = NodeApp(desktop, env={"DBUS_SESSION_BUS_ADDRESS": address})
    owned = node.eval("new Push(undefined, { app: 'a.b' }).ownBusName(() => {}).catch(String)")
    if "abstract" in listen and node.eval("process.versions.node.startsWith('20.')"):
        assert "takes Node.js 22" in owned
    else:
        assert owned is True


def test_the_manuals_typescript_compiles_and_an_app_can_fake_the_classes(desktop):
    folder = node_package.link(desktop.folder("app"), "electron", "@types")
    pages = [paths.SOURCE / "docs/node.md", paths.SOURCE / "docs/shipping.md"]
    pages += [node_package.SOURCE / "README.md"]
    text = "".join(page.read_text() for page in pages)
    excerpts = re.findall(r"^```ts\n(.*?)^```", text, re.M | re.S)
    assert len(excerpts) >= 6
    assert "```js" not in text
    for number, excerpt in enumerate([*excerpts, FAKES]):
        (folder / f"excerpt-{number}.ts").write_text(f"{excerpt}\nexport {{}};")
    (folder / "given.d.ts").write_text(GIVEN)

    options = ("--strict", "--noEmit", "--skipLibCheck", "--target", "es2022")
    options += ("--module", "preserve", "--types", "node", "--noUncheckedSideEffectImports")
    tsc = node_package.tools() / ".bin/tsc"
    result = desktop.run(tsc, *options, *folder.glob("*.ts"), cwd=folder)
    assert (result.returncode, result.stdout) == (0, "")
