/* When an account connects, and on which credential. */
#pragma once

#include "core/account/proofs.h"

typedef struct {
  const RelayAccountInfo *account;
  RelayConnection *connection; /* (owned) (nullable): the one that subscribes */
  RelayProofs proofs;
  RelayRetryDelay delay;
  char *last_error;  /* (nullable): why there is no connection */
  guint max_filters; /* in one packet; lowered when the broker objects */
  gint64 max_filters_until;

  /* Set from a failed commit until there is room for as much again. */
  GError *storage_failure;
  gsize storage_needed;
  gint64 next_storage_trial;
} RelayConnectionPolicy;

RelayConnectionPolicy *relay_connection_policy_new (const RelayAccountInfo *account);
void relay_connection_policy_free (RelayConnectionPolicy *self);

/* Reads the proof connections. */
void relay_connection_policy_read_proofs (RelayConnectionPolicy *self);
/* Takes the connection's CONNACK, and the event that ends it. Ignores the others. */
void relay_connection_policy_take_event (RelayConnectionPolicy *self, const MqttEvent *event);
/* Takes the next step towards what the apps need: connect, prove, re-authenticate or close. */
void relay_connection_policy_reconcile (RelayConnectionPolicy *self);
void relay_connection_policy_flush (RelayConnectionPolicy *self);

/* Keeps the account off the broker until `bytes` can be stored. Takes the error. */
void relay_connection_policy_wait_for_disk (RelayConnectionPolicy *self, GError *error,
                                            gsize bytes);
void relay_connection_policy_try_disk (RelayConnectionPolicy *self);

/* Something has changed that may make the next attempt work. */
void relay_connection_policy_hurry (RelayConnectionPolicy *self);
/* `resumed`: from suspend, which no connection is trusted to survive. */
void relay_connection_policy_network_changed (RelayConnectionPolicy *self, gboolean resumed);

static inline gboolean
relay_connection_policy_is_connected (const RelayConnectionPolicy *self)
{
  return self->connection != NULL && self->connection->accepted;
}
