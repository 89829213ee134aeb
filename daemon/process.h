/* The daemon's own program, and the two that start it: the bus and systemd. */
#pragma once

#include "util/bus.h"

#define RELAY_OWN_PROGRAM "/proc/self/exe"
#define RELAY_SYSTEMD "org.freedesktop.systemd1", "/org/freedesktop/systemd1"

static inline GVariant *
relay_call_bus (GDBusConnection *bus, const char *method, GVariant *arguments, GError **error)
{
  return g_dbus_connection_call_sync (bus, RELAY_DBUS, method, arguments, NULL,
                                      G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
}

static inline gboolean
relay_name_has_owner (GDBusConnection *bus, const char *name)
{
  g_autoptr (GVariant) owner =
      relay_call_bus (bus, "GetNameOwner", g_variant_new ("(s)", name), NULL);

  return owner != NULL;
}

/* Has both read their files again. There may be no systemd. */
static inline void
relay_reload_services (GDBusConnection *bus)
{
  GVariant *reply =
      g_dbus_connection_call_sync (bus, RELAY_SYSTEMD, "org.freedesktop.systemd1.Manager", "Reload",
                                   NULL, NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL);

  g_clear_pointer (&reply, g_variant_unref);
  reply = relay_call_bus (bus, "ReloadConfig", NULL, NULL);
  g_clear_pointer (&reply, g_variant_unref);
}
