/* Opens the SQLite store, whose calls are in core/ports. */
#pragma once

#include "core/ports/store.h"

#define RELAY_STORE_FILE "relay.db"

/* Creates or migrates the database in `folder`; NULL keeps it in memory. A damaged one is set
 * aside, and replaced by what can be read of it. One from a newer release, or whose migration
 * fails, is refused untouched. */
RelayStore *relay_store_open (const char *folder, GError **error);
void relay_store_free (RelayStore *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayStore, relay_store_free)
