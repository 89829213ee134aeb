/* The counters of the inboxes. A transaction changes them in memory, and writes each row once. */
#pragma once

#include "store/database.h"

typedef struct {
  gint64 inbox;
  /* To be added to the row's. */
  gint64 pending;
  gint64 bytes;
  gint64 dropped;
  /* To replace the row's, if later. */
  gint64 missed;
  gint64 last_received;
  gint64 last_connected;
} RelayTally;

typedef void (*RelayTallyFunc) (RelayStore *self, const RelayTally *tally);

RelayInboxes *relay_inboxes_new (void);
void relay_inboxes_free (RelayInboxes *inboxes);

/* Both are negative for entries that were removed. */
void relay_inboxes_count_entries (RelayStore *self, gint64 inbox, gint64 entries, gint64 bytes);
void relay_inboxes_count_drops (RelayStore *self, gint64 inbox, gint64 entries, gint64 date);
/* Writes the rows. Before each, `trim` may remove entries of that inbox. */
void relay_inboxes_write (RelayStore *self, RelayTallyFunc trim);
