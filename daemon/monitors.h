/* Tells when the network has changed, and when the machine has woken up. */
#pragma once

#include <glib.h>

typedef struct RelayMonitors RelayMonitors;

/* Both are called from the main loop. `network_changed` is only a hint that an attempt may now
 * succeed; it comes once for a run of changes. Without a system bus, `resumed` never comes. */
RelayMonitors *relay_monitors_new (void (*network_changed) (gpointer user_data),
                                   void (*resumed) (gpointer user_data), gpointer user_data);
void relay_monitors_free (RelayMonitors *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayMonitors, relay_monitors_free)
