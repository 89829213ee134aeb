/* The policies of all apps, and the store's copy of them. */
#pragma once

#include "notifications/poster.h"

typedef struct RelayAppRegistry RelayAppRegistry;

/* Loads what was stored, and hands each policy to `poster`, now and later. */
RelayAppRegistry *relay_app_registry_new (const RelayNotifierContext *context, RelayPoster *poster);
/* Saves what has changed. The poster may be gone by then. */
void relay_app_registry_free (RelayAppRegistry *self);

RelayAppPolicy *relay_app_registry_ensure (RelayAppRegistry *self, const char *app);
/* For an app that the store has erased. Its notifications are withdrawn. */
void relay_app_registry_remove (RelayAppRegistry *self, const char *app);
/* RelayAppPolicy items, borrowed. */
const GPtrArray *relay_app_registry_list (const RelayAppRegistry *self);

/* Inside a transaction, whose outcome the second call gives. That returns whether anything had
 * changed. */
void relay_app_registry_write (RelayAppRegistry *self);
gboolean relay_app_registry_end_write (RelayAppRegistry *self, gboolean stored);
/* Commits what has changed. After a failure, the next call tries it all again. */
gboolean relay_app_registry_save (RelayAppRegistry *self, GError **error);
gboolean relay_app_registry_is_dirty (const RelayAppRegistry *self);
