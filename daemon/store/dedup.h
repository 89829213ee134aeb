/* The message ids' share of maintenance. */
#pragma once

#include "store/database.h"

/* Removes old ids and those of erased inboxes, from a slice of the table that begins at `start`.
 * The first slice begins at "". Returns where the next one does, or NULL after the last. */
char *relay_dedup_sweep (RelayStore *self, const char *start, gint64 received_before);
