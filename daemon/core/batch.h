/* The messages read in one step: one commit for them all, and only then their PUBACKs. */
#pragma once

#include "core/model.h"

/* Starts zeroed but for its account, and is so again after each commit. */
typedef struct {
  RelayAccount *account;
  GArray *packet_ids; /* (nullable): the PUBACKs owed; set while the transaction is open */
  gint64 received;
  gsize largest; /* payload */
} RelayBatch;

/* Writes the message for each app that wants it and has proof. */
void relay_batch_add (RelayBatch *self, const MqttEvent *event);

/* On failure nothing is acknowledged, and the account's link is closed. */
gboolean relay_batch_commit (RelayBatch *self);
