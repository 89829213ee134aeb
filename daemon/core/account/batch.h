/* The messages read in one reconcile: one commit for them all, and only then their PUBACKs. */
#pragma once

#include "core/account/connection.h"
#include "core/account/routing.h"

/* Starts zeroed but for its first three fields, and is so again after each commit. */
typedef struct {
  const RelayAccountInfo *account;
  RelayRouter *router;
  GHashTable *replayed; /* topic (owned) → how many new messages its replay has brought */
  GArray *packet_ids;   /* (nullable): the PUBACKs owed; set while the transaction is open */
  gint64 received;
  gsize largest; /* payload */
} RelayBatch;

/* Writes the message for each app that it is for. Returns whether the batch has room for more. */
gboolean relay_batch_add (RelayBatch *self, RelayConnection *connection, const MqttEvent *event);

/* On failure nothing is acknowledged. Does nothing for an empty batch. */
gboolean relay_batch_commit (RelayBatch *self, RelayConnection *connection, GError **error);
