/* Gets the last acknowledgements out of a process that exits. */
#pragma once

#include <gio/gio.h>

/* GDBus writes on another thread, and an app may exit right after a handler. This has exit() wait
 * until what was sent on `bus` has left the process, so that nothing else need wait for that. */
void client_flush_at_exit (GDBusConnection *bus);

/* Has `send` called with `data` before that, unless it is removed first. */
void client_add_exit_hook (GFunc send, gpointer data);
void client_remove_exit_hook (gpointer data);
