/* Calls to the message bus itself. */
#pragma once

#include <gio/gio.h>

/* Its name, path and interface. */
#define RELAY_DBUS "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus"

/* Does not wait, and reports no failure. */
static inline void
relay_start_service (GDBusConnection *bus, const char *name)
{
  g_dbus_connection_call (bus, RELAY_DBUS, "StartServiceByName", g_variant_new ("(su)", name, 0),
                          NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
}
