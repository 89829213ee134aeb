"""push-relay/electron, /preload and /renderer, and the example chat, with their pages in Chromium.

Electron itself is not run: support/node-electron.js stands in for its main process.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from support import node_package
from support.app import NAME, App
from support.node_package import NodeApp
from support.notifications import NotificationServer, set_actions
from support.scripted import ScriptError, rejects
from support.waiting import until

OWN = "users/alice"
EXAMPLE = node_package.SOURCE / "examples/electron-chat"
STAND_IN = node_package.DRIVER.with_name("node-electron.js")
PAGE = """
    import { Client, Topic } from 'appwrite';
    import { Push } from 'push-relay/renderer';

    const seen = {};
    const record = (name) => (value) => void (seen[name] ??= []).push(value);
    Object.assign(window, { Client, Push, Topic, seen, record });
"""
MAKE_PUSH = """
    client = new Client().setEndpoint(endpoint).setProject(project).setPushEndpoint(url);
    push = new Push(client.setSession(session)).onError((error) => record('error')(error.message));
"""
VITE = """
    import { build } from 'vite';

    const output = { format: 'iife', entryFileNames: 'page.js' };
    const preload = { entry: 'preload.mjs', formats: ['cjs'], fileName: () => 'preload.js' };
    for (const options of [
      { rollupOptions: { input: 'page.mjs', output } },
      { lib: preload, rollupOptions: { external: ['electron'] } },
    ]) {
      await build({ logLevel: 'error', build: { emptyOutDir: false, ...options } });
    }
"""


class Electron:
    """The main process of the app in `folder`, and the page in its window."""

    def __init__(self, desktop, folder, env=None):
        self.folder = folder
        self.main = NodeApp(desktop, env={"ELECTRON_APP_PATH": str(folder)} | (env or {}))
        self.main.run(
            """
            const requireInApp = require('node:module').createRequire(`${folder}/`);
            ({ BrowserWindow, app } = requireInApp('electron'));
            ({ servePush } = requireInApp('push-relay/electron'));
            """,
            folder=str(folder),
        )
        desktop.callback(self.quit)

    def open(self, serve=True, preload=True, **options):
        self.main.run(
            """
            const window = new BrowserWindow({ webPreferences: { preload } });
            if (serve) servePush(window, { app: 'team-chat', origin: 'file://', ...options });
            await window.loadFile(page);
            """,
            serve=serve,
            options={"daemon": False} | options,
            preload=preload and str(self.folder / "dist/preload.js"),
            page=str(self.folder / "index.html"),
        )
        return self

    def run(self, code, **values):
        """Runs `code` in the page."""
        given = "".join(f"const {name} = {json.dumps(value)};" for name, value in values.items())
        return self.main.eval("BrowserWindow.getAllWindows()[0].evaluate(body)", body=given + code)

    def eval(self, expression, **values):
        return self.run(f"return {expression}", **values)

    def reload(self):
        self.main.run(
            "await BrowserWindow.getAllWindows()[0].loadFile(page)",
            page=str(self.folder / "index.html"),
        )

    def make_push(self, broker, then="", user="alice"):
        where = {"endpoint": broker.endpoint, "project": broker.project, "url": broker.url}
        return self.run(MAKE_PUSH + then, **where, session=broker.session(user))

    def seen(self, name):
        return self.eval("seen[name] ?? []", name=name)

    def wait_for(self, name, count=1):
        until(lambda: len(self.seen(name)) >= count, f"{count} of {name}")
        return self.seen(name)

    def texts(self, name, count=1):
        return [message["data"] for message in self.wait_for(name, count)]

    def quit(self):
        if self.main.process.poll() is None:
            self.main.run("await app.quit()")
            self.main.process.stdin.close()
            assert self.main.process.wait() == 0


def add_modules(folder):
    """The package is a copy, so that it finds the stand-in where Electron would be."""
    node_package.link(folder, "@jellybrick", "vite")
    modules = folder / "node_modules"
    (modules / "push-relay").unlink()
    ignore = shutil.ignore_patterns("node_modules")
    shutil.copytree(node_package.FOLDER / "package", modules / "push-relay", ignore=ignore)
    (modules / "electron").mkdir()
    (modules / "electron/package.json").write_text('{"main": "index.js"}')
    shutil.copy(STAND_IN, modules / "electron/index.js")


def bundle(desktop, folder, bundler="esbuild"):
    """With esbuild, this is the example's own command."""
    script = json.loads((EXAMPLE / "package.json").read_text())["scripts"]["build"]
    command = ("sh", "-c", f"{node_package.tools()}/.bin/{script} --log-level=warning")
    if bundler == "vite":
        command = ("node", "--input-type=module", "--eval", VITE)
    result = desktop.run(*command, cwd=folder)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.fixture
def make_electron(desktop):
    def make(bundler="esbuild", env=None):
        folder = desktop.folder("app")
        add_modules(folder)
        (folder / "page.mjs").write_text(PAGE)
        (folder / "index.html").write_text('<body><script src="dist/page.js"></script>')
        shutil.copy(EXAMPLE / "preload.mjs", folder)
        bundle(desktop, folder, bundler)
        return Electron(desktop, folder, env)

    return make


@pytest.fixture
def chat_app(daemon):
    return daemon.app("team-chat")


@pytest.fixture
def notifications(desktop):
    return NotificationServer(desktop, ("actions", "body", "inline-reply"))


def pending(app):
    return app.status()["pending"]


@pytest.mark.parametrize("bundler", ["esbuild", "vite"])
@pytest.mark.parametrize("relay", [True, False], ids=["daemon", "sdk"])
def test_the_page_has_one_api_on_both_back_ends(request, make_electron, broker, bundler, relay):
    if relay:
        request.getfixturevalue("daemon")
    broker.add_topics(["news"])
    page = make_electron(bundler).open()
    page.make_push(
        broker,
        """
        push.onOpen(() => record('hook')('open')).onClose(() => record('hook')('close'));
        push.onAction(record('press'));
        await push.subscribe(({ data, payload }) => record('own')([data, [...payload]]));
        news = await push.subscribe([Topic.path(['news'])], ({ data }) => {
          throw new Error(data);
        }, { retry: false });
        await push.setActions('', [{ id: 'read', label: 'Read' }]);
        await push.setFocused(false);
        await push.setVisible({ topics: [Topic.path(['news'])] });
        await push.withdraw('tag');
        await push.setBadge(2);
        await push.unsubscribe('other');
        """,
    )
    assert page.eval("[await push.usesRelay, await push.getInitialNotification()]") == [relay, None]
    broker.publish("news", "thrown")
    broker.publish(OWN, "é")
    assert page.wait_for("own") == [["é", [0xC3, 0xA9]]]
    assert page.wait_for("error") == ["thrown"]

    with pytest.raises(ScriptError):
        page.run("await push.subscribe('secret', () => {})")
    until(lambda: broker.filters == {OWN: 1, "news": 0})
    page.run("news.update({ retry: true })")
    until(lambda: broker.filters == {OWN: 1, "news": 1})
    page.run("news.unsubscribe()")
    until(lambda: broker.filters == {OWN: 1})
    page.run("await push.signOut()")
    until(lambda: not broker.connections)
    assert page.wait_for("hook", 2) == ["open", "close"]


def test_a_cold_start_waits_for_the_page_and_a_reload_repeats_what_was_in_hand(
    desktop, make_electron, chat_app, broker, notifications
):
    (desktop.folder("home/.local/share/applications") / "team-chat.desktop").write_text(
        "[Desktop Entry]\nType=Application\nName=Team Chat\nExec=true\n"
    )
    chat_app.sign_in(**broker.account("alice"))
    chat_app.subscribe(opened=True)
    set_actions(chat_app, "", {"id": "answer", "label": "Reply", "reply": True})
    for room in "ab":
        broker.push(OWN, {"data": {"room": room}}, title=room)
    first, second = notifications.wait_for(2)
    notifications.click(first)
    notifications.reply(second, "Yes")
    until(lambda: pending(chat_app) == 4)

    listen = """
        const handle = (name) => (value) => (record(name)(value), result);
        push.onNotificationOpened(handle('click'));
        push.onAction(handle('press'));
        await push.subscribe(handle('own'));
    """
    page = make_electron().open()
    for result in "new Promise(() => {})", "undefined":
        assert pending(chat_app) == 4
        page.reload()
        page.make_push(broker, f"const result = {result}; {listen}")
        assert page.wait_for("click") == [{"topic": OWN, "data": {"room": "a"}}]
        assert [press["reply"] for press in page.wait_for("press")] == ["Yes"]
        assert len(page.wait_for("own", 2)) == 2
    until(lambda: pending(chat_app) == 0)
    # Nothing else of the main process's memory comes with a payload.
    payloads = "[seen.own[0].payload, seen.press[0].message.payload]"
    assert page.eval(f"{payloads}.every((bytes) => bytes.length === bytes.buffer.byteLength)")


def test_what_the_page_fails_at_or_is_not_its_users_stays_in_the_inbox(
    make_electron, chat_app, broker
):
    page = make_electron().open()
    page.make_push(
        broker,
        """await push.subscribe((message) => {
          if (message.data === 'bad') throw new Error('bad');
          record('own')(message);
        })""",
    )
    broker.publish(OWN, "bad", "good")
    page.wait_for("own")
    until(lambda: [message.text for message in chat_app.inbox()] == ["bad"])

    page.run("client.setSession(bob)", bob=broker.session("bob"))
    broker.publish(OWN, "for alice")
    until(lambda: pending(chat_app) != 1)
    page.run("await push.subscribe(() => {})")
    broker.publish("users/bob", "for bob")
    assert page.texts("own", 2) == ["good", "for bob"]
    assert page.seen("error") == ["bad"]
    page.quit()
    chat_app.sign_in(**broker.account("alice"))
    until(lambda: [message.text for message in chat_app.inbox()] == ["bad", "for alice"])


def test_the_pages_new_jwt_reaches_the_daemon(make_electron, daemon, broker):
    page = make_electron().open()
    page.make_push(broker)
    short, long = broker.jwt("alice", seconds=16), broker.jwt("alice")
    page.run(
        """client.setSession('').setJWT(short);
        await push.subscribe(() => {}, { wait: false });
        client.setJWT(long)""",
        short=short,
        long=long,
    )
    until(lambda: [c.credential for c in broker.connections] == [long])


@pytest.mark.parametrize(
    "window",
    [{"origin": "https://chat.example.org/"}, {"serve": False}, {"preload": False}],
    ids=["foreign-origin", "not-served", "no-preload"],
)
def test_a_page_that_is_not_served_uses_the_sdk(make_electron, chat_app, broker, window):
    page = make_electron().open(**window)
    assert not page.make_push(broker, "await push.subscribe(() => {}); return push.usesRelay")
    assert (broker.filters, chat_app.list_apps()) == ({OWN: 1}, [])
    assert ("gets no daemon" in page.main.process.log) == ("origin" in window)


def test_only_the_top_frame_is_served_and_only_with_the_listed_methods(make_electron, daemon):
    page = make_electron().open()
    (page.folder / "frame.html").write_text("""<script src="dist/page.js"></script>
        <script>
          new Push(new Client()).usesRelay.then((uses) => top.postMessage({ uses }, '*'));
        </script>
    """)
    assert not page.run("""
        document.body.innerHTML = '<iframe src=frame.html></iframe>';
        return new Promise((resolve) => (onmessage = ({ data }) => resolve(data.uses)));
    """)

    answers = page.run("""
        const { port1, port2 } = new MessageChannel();
        const next = () => new Promise((done) => (port1.onmessage = ({ data }) => done(data)));
        const call = (method, id) => ({ id, method, values: [] });
        postMessage('push-relay', '*', [port2]);
        await next();
        port1.postMessage({ config: {}, letters: ['signIn', 'constructor'].map(call) });
        const { letters } = await next();
        port1.postMessage('nonsense');
        return letters.map((letter) => letter.failure.code);
    """)
    assert answers == ["NotSupported"] * 2
    page.main.process.wait_for_log("cannot read what the page sent")
    assert page.eval("new Push(new Client()).usesRelay")

    for options, fragment in ("{ app: 'a' }", "origin"), ("{ origin: 'file://' }", "id"):
        with rejects("InvalidArgument", fragment):
            page.main.run(f"servePush(BrowserWindow.getAllWindows()[0], {options})")


def test_an_appimage_gets_a_hidden_desktop_file_until_it_has_a_real_one(desktop, make_electron):
    mount, applications = desktop.folder("mount"), desktop.data_home / "applications"
    (mount / ".DirIcon").write_text("icon")
    (desktop.folder("mount/applications") / "team-chat.desktop").touch()
    main = make_electron(env={"APPDIR": str(mount), "XDG_DATA_DIRS": str(mount)}).main
    ours = applications / "push-relay-team-chat.desktop"

    def start(image):
        """Returns when the page would have been served."""
        main.run(
            """
            Object.assign(process, { execPath }).env.APPIMAGE = image;
            const webContents = { mainFrame: { origin: 'app://chat' }, on: () => webContents };
            await new Promise((resolve) => {
              const handle = (_, answer) => resolve(answer({ senderFrame: webContents.mainFrame }));
              webContents.ipc = { handle, on() {} };
              const options = { app: 'team-chat', origin: 'app://chat/', daemon: false };
              servePush({ webContents }, options);
            });
            """,
            image=str(image),
            execPath=str(program),
        )

    program = Path("/usr/bin/started-from-another-appimage")
    start("/Other.AppImage")
    assert not ours.exists()

    program = mount / "team-chat"
    for name in "Chat-1.AppImage", 'Team "Chat" $2\\.AppImage':
        image = desktop.home / name
        image.write_text('#!/bin/sh\necho "$0" > "$HOME/started"\n')
        image.chmod(0o755)
        start(image)
    entry = dict(re.findall(r"^(\w+)=(.*)", ours.read_text(), re.M))
    assert (entry["Name"], entry["StartupWMClass"]) == ("Team Chat", "team-chat")
    assert (entry["NoDisplay"], Path(entry["Icon"]).read_text()) == ("true", "icon")
    assert desktop.run("gio", "launch", ours).returncode == 0
    started = desktop.home / "started"
    assert until(lambda: started.exists() and started.read_text()) == f"{image}\n"

    (applications / "menu-chat.desktop").write_text("[Desktop Entry]\nStartupWMClass=team-chat\n")
    start(image)
    assert not ours.exists()


class Chat(Electron):
    """The example. Its function "send", which the local broker lacks, is answered in the page."""

    def __init__(self, desktop, platform="linux"):
        super().__init__(desktop, desktop.folder("chat"))
        self.main.run(
            "Object.defineProperty(process, 'platform', { value }); await import(main)",
            value=platform,
            main=str(self.folder / "main.mjs"),
        )
        self.run("""
            const real = fetch;
            sent = [];
            fetch = (url, request) => {
              if (!url.includes('/functions/send/')) return real(url, request);
              sent.push(JSON.parse(JSON.parse(request.body).body));
              return Response.json({ responseStatusCode: 200 });
            };
            document.hasFocus = () => false;
        """)

    def submit(self, form, **fields):
        self.run(
            """for (const name in fields) document.forms[form][name].value = fields[name];
            document.forms[form].requestSubmit()""",
            form=form,
            fields=fields,
        )

    def wait_for_lines(self, *lines):
        shown = "[...document.querySelectorAll('li')].map((item) => item.textContent)"
        until(lambda: self.eval(shown) == list(lines), str(lines))
        assert self.eval("document.getElementById('problem').textContent") == ""


@pytest.fixture
def example(desktop, broker):
    folder = desktop.folder("chat")
    ignore = shutil.ignore_patterns("node_modules", "dist", "release")
    shutil.copytree(EXAMPLE, folder, ignore=ignore, dirs_exist_ok=True)
    settings = {"endpoint": broker.endpoint, "pushEndpoint": broker.url, "project": broker.project}
    (folder / "settings.mjs").write_text(f"export default {json.dumps(settings)}")
    add_modules(folder)
    bundle(desktop, folder)
    broker.add_user("alice", "alice@example.org", "password-1")


def say(broker, text):
    broker.push(OWN, {"data": {"from": "bob"}}, title="Bob", body=text)


def test_the_chat_brings_its_daemon_and_gets_what_came_while_it_was_closed(
    desktop, example, broker, notifications
):
    (desktop.folder("home/.local/share/applications") / "team-chat.desktop").write_text(
        "[Desktop Entry]\nType=Application\nName=Team Chat\nExec=true\n"
    )
    desktop.callback(node_package.uninstall_daemon, desktop)
    app = App(desktop.connect(), "team-chat")
    chat = Chat(desktop)
    chat.submit("login", email="alice@example.org", password="password-1")
    until(lambda: OWN in broker.filters)
    assert desktop.bus.has_owner(NAME)
    say(broker, "<b>Hi</b>")
    chat.wait_for_lines("Bob: <b>Hi</b>")
    until(lambda: pending(app) == 0)
    chat.quit()

    for text in "Lunch?", "Well?":
        say(broker, text)
    _, lunch, well = notifications.wait_for(3)
    notifications.click(lunch)
    until(lambda: pending(app) == 3)
    chat = Chat(desktop)
    chat.wait_for_lines("Bob: <b>Hi</b>", "Bob: Lunch?", "Bob: Well?")
    until(lambda: chat.eval("document.forms.compose.to.value") == "bob")
    notifications.reply(well, "Yes")
    assert until(lambda: chat.eval("sent")) == [{"to": "bob", "text": "Yes"}]

    chat.submit("logout")
    chat.wait_for_lines()
    assert app.status() == {"state": "signed-out"}


def test_the_chat_shows_notifications_where_there_is_no_daemon(desktop, example, broker):
    chat = Chat(desktop, platform="darwin")
    chat.run("""
        shown = [];
        Notification = class extends Notification {
          constructor(...values) { super(...values); shown.push(this); }
        };
    """)
    chat.submit("login", email="alice@example.org", password="password-1")
    until(lambda: OWN in broker.filters)
    say(broker, "Lunch?")
    chat.wait_for_lines("Bob: Lunch?")
    assert until(lambda: chat.eval("shown.map((n) => [n.title, n.body])")) == [["Bob", "Lunch?"]]

    chat.run("shown[0].dispatchEvent(new Event('click'))")
    chat.submit("compose", text="Yes")
    chat.wait_for_lines("Bob: Lunch?", "You: Yes")
    assert chat.eval("sent") == [{"to": "bob", "text": "Yes"}]
    chat.submit("logout")
    until(lambda: not broker.connections)
    assert list(desktop.services.iterdir()) == []


def test_the_chat_has_at_most_15_lines_of_push_code_and_this_release():
    lines = [line for file in EXAMPLE.glob("*.mjs") for line in file.read_text().splitlines()]
    pattern = r"\bpush[.-]|Push\b|second-instance|SingleInstance"
    assert 10 < len([line for line in lines if re.search(pattern, line)]) <= 15
    manifest = json.loads((EXAMPLE / "package.json").read_text())
    assert manifest["dependencies"]["push-relay"] == f"file:{node_package.build().name}"
