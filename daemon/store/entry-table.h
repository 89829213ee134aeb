/* Removing inbox entries. Each call lowers `*budget` by about the bytes that it makes SQLite write.
 * It returns FALSE if it stopped because that was used up, and may then be called again. */
#pragma once

#include "store/database.h"

/* Those of the inbox with an id from `first` to `last`. It looks at every id in between. */
gboolean relay_entries_remove_range (RelayStore *self, gint64 inbox, gint64 first, gint64 last,
                                     gint64 *budget);
gboolean relay_entries_remove_all (RelayStore *self, gint64 inbox, gint64 *budget);
/* Drops those that are past their time. */
gboolean relay_entries_expire (RelayStore *self, gint64 inbox, gint64 now, gint64 *budget);

/* Drops what is past the limits of the inboxes, and writes their counters. */
void relay_entries_prepare_commit (RelayStore *self);
