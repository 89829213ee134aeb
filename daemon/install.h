/* The user's own copy of the daemon, which an app brings along. */
#pragma once

#include <gio/gio.h>

/* Returns the version that a push-relayd prints. It runs in an empty environment, since an app's
 * may lead to libraries that the bus would not find. */
char *relay_run_for_version (const char *program, GError **error);

/* Sees to it that this program, or one at least as new, answers on the bus and starts at login. */
gboolean relay_install (GDBusConnection *bus, GError **error);

/* Removes the copy and stops the daemon. The state stays. */
gboolean relay_uninstall (GDBusConnection *bus, GError **error);

/* If this process is the copy, and the system's daemon is as new, removes the copy and executes
 * that daemon. Otherwise it returns. */
void relay_install_yield_to_system (GDBusConnection *bus, char **argv);
