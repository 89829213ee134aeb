/* What the store's other files need of the inboxes. */
#pragma once

#include "store/database.h"

/* An inbox's id, shifted by this, is its shelf. */
#define RELAY_SHELF_SHIFT 16

RelayInboxes *relay_inboxes_new (void);
void relay_inboxes_free (RelayInboxes *inboxes);

/* For a new inbox, on the first shelf that has room. */
gint64 relay_inboxes_choose_id (RelayStore *self);
/* Has the entries' ids go on above any that apps may remember from a lost database. */
void relay_inboxes_skip_ids (RelayStore *self);

/* Drops what is past the limits of the inboxes, and writes their counters. */
void relay_inboxes_prepare_commit (RelayStore *self);

/* Each of these three lowers `*budget` by about the bytes that it makes SQLite write. It returns
 * FALSE if it stopped because that was used up, and may then be called again. */

/* Those of the inbox with an id from `first` to `last`. It looks at every id in between. */
gboolean relay_entries_remove_range (RelayStore *self, gint64 inbox, guint64 first, guint64 last,
                                     gint64 *budget);
gboolean relay_entries_remove_all (RelayStore *self, gint64 inbox, gint64 *budget);
/* Drops those that are past their time. */
gboolean relay_entries_expire (RelayStore *self, gint64 inbox, gint64 now, gint64 *budget);

/* Removes old ids and those of erased inboxes, from a slice of the shelf that begins at `start`.
 * The first slice begins at "". Returns where the next one does, or NULL after the last. */
char *relay_dedup_sweep (RelayStore *self, gint64 shelf, const char *start, gint64 received_before);
