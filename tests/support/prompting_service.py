"""A Secret Service that needs a prompt for everything, as KWallet and KeePassXC do between them.

Its collection is locked until an Unlock, and its items are locked until a client unlocks them.
Each CreateItem and Delete is a prompt too. A search while it is locked opens a dialog.
"""

import itertools

from gi.repository import GLib

from .bus import on_callback_thread
from .keyring import NAME, ROOT, decode

COLLECTION = f"{ROOT}/collection/a"
SESSION = f"{ROOT}/session/a"
SECRET = "(oayays)"


class PromptingService:
    """`answers` maps the call that made a prompt to "confirm", "dismiss" or "ignore"."""

    def __init__(self, desktop, collection="there"):
        """Until `add_collection`, one that is "late" has no alias, and one that is "named" has."""
        self._alias = "/" if collection == "late" else COLLECTION
        self.calls = []
        self.prompts = []
        self.answers = {}
        self.locked = True
        self._items = {}  # path: (attributes, secret)
        self._unlocked_items = set()
        self._ignored = []
        self._numbers = itertools.count()
        self.bus = desktop.connect()
        self._export(
            ROOT,
            "Secret.Service",
            OpenSession=("s v", "v o", lambda *_: (GLib.Variant("s", ""), SESSION)),
            ReadAlias=("s", "o", lambda _: (self._alias,)),
            SearchItems=("a{ss}", "ao ao", self._search),
            Unlock=("ao", "ao o", self._unlock),
        )
        collections = {"Collections": GLib.Variant("ao", [COLLECTION])}
        self._export(ROOT, "DBus.Properties", GetAll=("s", "a{sv}", lambda _: (collections,)))
        if collection == "there":
            self.add_collection()
        self.bus.own(NAME)

    def add_collection(self):
        """No signal tells of it."""
        create = (f"a{{sv}} {SECRET} b", "o o", self._create)
        self._export(COLLECTION, "Secret.Collection", CreateItem=create)
        locked = ("s s", "v", lambda *_: (GLib.Variant("b", self.locked),))
        self._export(f"{ROOT}/aliases/default", "DBus.Properties", Get=locked)
        self._alias = COLLECTION

    def secrets(self):
        return sorted(decode(secret) for _, secret in self._items.values())

    def copy_items(self, other):
        self._items = other._items
        for path in self._items:
            self._export_item(path)

    def forget_clients(self):
        self._unlocked_items.clear()

    def announce_unlock(self):
        self.locked = False
        interface = "org.freedesktop.Secret.Service"
        self.bus.emit(ROOT, interface, "CollectionChanged", "o", COLLECTION)

    def confirm_ignored(self):
        self.answers = {}
        while self._ignored:
            on_callback_thread(self._ignored.pop())

    def _search(self, wanted):
        if self._alias == "/":
            return [], []
        if self.locked:
            self.prompts.append("SearchItems")
            return [], []
        found = {path for path, (has, _) in self._items.items() if wanted.items() <= has.items()}
        return sorted(found & self._unlocked_items), sorted(found - self._unlocked_items)

    def _export_item(self, path):
        def get_secret(_session):
            assert path in self._unlocked_items
            return ((SESSION, b"", self._items[path][1], "text/plain"),)

        def get_properties(_interface):
            locked = GLib.Variant("b", path not in self._unlocked_items)
            attributes = GLib.Variant("a{ss}", self._items[path][0])
            return ({"Locked": locked, "Modified": GLib.Variant("t", 0), "Attributes": attributes},)

        delete = ("", "o", lambda: self._delete(path))
        self._export(path, "Secret.Item", GetSecret=("o", SECRET, get_secret), Delete=delete)
        self._export(path, "DBus.Properties", GetAll=("s", "a{sv}", get_properties))

    def _unlock(self, paths):
        if not self.locked and self._unlocked_items.issuperset(set(paths) - {COLLECTION}):
            return paths, "/"

        def unlock():
            self.locked = False
            self._unlocked_items.update(paths)
            return GLib.Variant("ao", paths)

        return [], self._prompt("Unlock" if paths == [COLLECTION] else "UnlockItem", unlock)

    def _create(self, properties, secret, replace):
        attributes = properties["org.freedesktop.Secret.Item.Attributes"]

        def create():
            same = [path for path, (has, _) in self._items.items() if replace and has == attributes]
            path = same[0] if same else f"{COLLECTION}/{next(self._numbers)}"
            self._items[path] = (attributes, bytes(secret[2]))
            self._unlocked_items.add(path)
            if not same:
                self._export_item(path)
            return GLib.Variant("o", path)

        return "/", self._prompt("CreateItem", create)

    def _delete(self, path):
        def delete():
            del self._items[path]
            return GLib.Variant("s", "")

        return (self._prompt("Delete", delete),)

    def _prompt(self, cause, act):
        path = f"{ROOT}/prompt/{next(self._numbers)}"

        def complete(dismissed=False):
            result = GLib.Variant("s", "") if dismissed else act()
            interface = "org.freedesktop.Secret.Prompt"
            self.bus.emit(path, interface, "Completed", "bv", dismissed, result)

        def show(_window):
            answer = self.answers.get(cause, "confirm")
            if answer == "ignore":
                self._ignored.append(complete)
            else:
                complete(dismissed=answer == "dismiss")
            self.prompts.append(cause)
            return ()

        self._export(path, "Secret.Prompt", Prompt=("s", "", show), Dismiss=("", "", tuple))
        return path

    def _export(self, path, interface, **methods):
        """Each method is (the types that it takes, the types that it returns, its function)."""

        def handle(method, arguments, invocation):
            self.calls.append(method)
            _, outputs, function = methods[method]
            if method == "OpenSession" and arguments[0] != "plain":
                invocation.return_dbus_error("org.freedesktop.DBus.Error.NotSupported", "plain")
            else:
                signature = f"({outputs.replace(' ', '')})"
                invocation.return_value(GLib.Variant(signature, function(*arguments)))

        xml = "".join(
            f'<method name="{method}">'
            + "".join(f'<arg type="{each}" direction="in"/>' for each in inputs.split())
            + "".join(f'<arg type="{each}" direction="out"/>' for each in outputs.split())
            + "</method>"
            for method, (inputs, outputs, _) in methods.items()
        )
        self.bus.export(
            path, f'<interface name="org.freedesktop.{interface}">{xml}</interface>', handle
        )
