/* The interface org.pushrelay.Diagnostics1, by which `doctor` learns what only the daemon's own
 * environment can tell. */
#pragma once

#include <gio/gio.h>

/* Returns the id of the registration, or 0. */
guint relay_diagnostics_export (GDBusConnection *bus, GError **error);
