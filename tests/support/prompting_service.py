"""A Secret Service that says that it is unlocked, then wants the person's consent to each write."""

from gi.repository import GLib

from .keyring import NAME, ROOT

COLLECTION = f"{ROOT}/collection/a"
PROMPT = f"{ROOT}/prompt/a"
SESSION = f"{ROOT}/session/a"


class PromptingService:
    def __init__(self, desktop):
        self.calls = []
        self.bus = desktop.connect()
        self._export(
            ROOT,
            "Secret.Service",
            OpenSession=("s v", "v o", (GLib.Variant("s", ""), SESSION)),
            ReadAlias=("s", "o", (COLLECTION,)),
            SearchItems=("a{ss}", "ao ao", ([], [])),
        )
        create = ("a{sv} (oayays) b", "o o", ("/", PROMPT))
        self._export(COLLECTION, "Secret.Collection", CreateItem=create)
        properties = {"Locked": GLib.Variant("b", False)}
        self._export(COLLECTION, "DBus.Properties", GetAll=("s", "a{sv}", (properties,)))
        self._export(PROMPT, "Secret.Prompt", Prompt=("s", "", ()))
        self.bus.own(NAME)

    def _export(self, path, interface, **methods):
        """Each method is (the types that it takes, the types that it returns, its reply)."""

        def handle(method, arguments, invocation):
            self.calls.append(method)
            _, outputs, reply = methods[method]
            if method == "OpenSession" and arguments[0] != "plain":
                invocation.return_dbus_error("org.freedesktop.DBus.Error.NotSupported", "plain")
            else:
                invocation.return_value(GLib.Variant(f"({outputs.replace(' ', '')})", reply))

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
