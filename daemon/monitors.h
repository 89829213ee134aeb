/* Tells when the network has changed, and when the machine has woken up. */
#pragma once

#include <glib.h>

typedef struct RelayMonitors RelayMonitors;

/* Both are called from the main loop. `network_changed` means that an attempt may now succeed, and
 * that a connection may have died; it comes at most twice a second. Without a system bus, `resumed`
 * never comes. */
RelayMonitors *relay_monitors_new (void (*network_changed) (gpointer user_data),
                                   void (*resumed) (gpointer user_data), gpointer user_data);
void relay_monitors_free (RelayMonitors *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayMonitors, relay_monitors_free)
