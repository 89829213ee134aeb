/* Gets the last acknowledgements out of a process that exits. */
#pragma once

#include <gio/gio.h>

/* GDBus writes on another thread, and an app may exit right after a handler. This has exit() wait
 * until what was sent on `bus` has left the process, so that nothing else need wait for that. */
void client_flush_at_exit (GDBusConnection *bus);
