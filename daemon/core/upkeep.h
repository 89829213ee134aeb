/* Runs the store's long work in short turns of the main loop: acknowledging, erasing, expiry and
 * giving space back. */
#pragma once

#include "core/relay-context.h"
#include "core/relay-types.h"

typedef struct RelayUpkeep RelayUpkeep;

/* The app's inbox has dropped entries. */
typedef void (*RelayEntriesDropped) (const char *app, gpointer user_data);

RelayUpkeep *relay_upkeep_new (const RelayContext *context, RelayEntriesDropped dropped,
                               gpointer user_data);
/* Calls that still wait fail with `error`. */
void relay_upkeep_free (RelayUpkeep *self, const GError *error);

/* To be called after commits. It is cheap. */
void relay_upkeep_check (RelayUpkeep *self);
/* Calls `done` once the entries are gone from the disk. */
void relay_upkeep_acknowledge (RelayUpkeep *self, const char *app, const guint64 *ids, gsize count,
                               RelayDoneFunc done, gpointer user_data);
/* Calls `done` once the files hold nothing of the apps that were erased. */
void relay_upkeep_await_erasure (RelayUpkeep *self, RelayDoneFunc done, gpointer user_data);
/* The machine has slept, which the monotonic clock does not count. */
void relay_upkeep_resumed (RelayUpkeep *self);
