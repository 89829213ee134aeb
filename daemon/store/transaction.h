/* What the store's own files need of transactions. */
#pragma once

#include "store/database.h"

/* How much a transaction may delete at once. What is deleted is zeroed, and so passes through the
 * log; this keeps it well within the reserve, and within a few milliseconds. */
#define RELAY_PART_BYTES ((gint64) 1536 * 1024)

/* Commits what a deletion has done so far, and goes on in a new transaction. */
void relay_transaction_commit_part (RelayStore *self);

/* Outside a transaction: moves the log's pages into the database, and cuts it to nothing. */
gboolean relay_transaction_empty_log (RelayStore *self, GError **error);
