"""A stand-in for a daemon of interface version 1, which knows no later method or key."""

from gi.repository import GLib

from .app import NAME, PATH

INTERFACE = f"""<interface name="{NAME}">
  <method name="SignIn"><arg type="s"/><arg type="a{{sv}}"/>
    <arg type="a{{sv}}" direction="out"/></method>
  <method name="GetStatus"><arg type="s"/><arg type="a{{sv}}" direction="out"/></method>
  <method name="Subscribe"><arg type="s"/><arg type="as"/><arg type="a{{sv}}"/>
    <arg type="as" direction="out"/></method>
</interface>"""
PROPERTIES = """<interface name="org.freedesktop.DBus.Properties">
  <method name="Get"><arg type="s"/><arg type="s"/><arg type="v" direction="out"/></method>
</interface>"""
LATER_KEYS = {"provider", "join", "silent-withdraws", "muted"}
INVALID = "org.pushrelay.Error.InvalidArgument"


def _answer(method, arguments, invocation):
    status = {"state": GLib.Variant("s", "idle"), "user-id": GLib.Variant("s", "alice")}
    if method == "Get":
        invocation.return_value(GLib.Variant("(v)", [GLib.Variant("u", 1)]))
    elif method != "GetStatus" and (unknown := LATER_KEYS & arguments[-1].keys()):
        invocation.return_dbus_error(INVALID, f"Unknown key “{unknown.pop()}”.")
    elif method == "SignIn" and not arguments[-1]:
        invocation.return_dbus_error(INVALID, "The server and the credential are missing.")
    elif method == "Subscribe":
        invocation.return_value(GLib.Variant("(as)", [arguments[1]]))
    else:
        invocation.return_value(GLib.Variant("(a{sv})", [status]))


def start(desktop):
    connection = desktop.connect()
    connection.export(PATH, INTERFACE, _answer)
    connection.export(PATH, PROPERTIES, _answer)
    connection.own(NAME)
