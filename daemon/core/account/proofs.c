/* Starts and ends proof connections. */
#include "core/account/proofs.h"

#include "core/account/credential-choice.h"
#include "push-relay-error.h"

/* NULL finds a free slot. Returns RELAY_MAX_PROOFS if there is none. */
static guint
find_slot (const RelayProofs *self, const RelayCredential *credential)
{
  guint i = 0;

  while (i < RELAY_MAX_PROOFS &&
         (self->slots[i] != NULL ? self->slots[i]->credential : NULL) != credential)
    i++;
  return i;
}

gboolean
relay_proofs_are_trying (const RelayProofs *self, const RelayCredential *credential)
{
  return find_slot (self, credential) < RELAY_MAX_PROOFS;
}

void
relay_proofs_start (RelayProofs *self, const RelayAccountInfo *account)
{
  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];
    RelayCredential *credential = member->credential;
    RelayRank rank = relay_rank_member (member);
    guint slot = find_slot (self, NULL);
    gint64 time;

    if (rank == RELAY_RANK_UNUSABLE || rank >= RELAY_RANK_EXPIRED || slot == RELAY_MAX_PROOFS ||
        relay_proofs_are_trying (self, credential))
      continue;

    time = MAX (relay_rate_limits_get_connect_time (account->rate_limits),
                relay_retry_delay_get_end (&credential->proof_delay,
                                           relay_find_interest (account, credential).awaited));
    relay_schedule_wake_at (account->schedule, time);
    if (time <= account->schedule->now) {
      g_autofree char *client_id = g_strdup_printf ("%s-proof%u", account->client_id, slot);

      self->slots[slot] = relay_connection_new (account, credential, client_id);
    }
  }
}

void
relay_report_unreachable (const RelayAccountInfo *account, const RelayCredential *credential,
                          const char *reason)
{
  g_autoptr (GError) error =
      g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE, reason);

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];

    if (credential == NULL || member->credential == credential)
      member->events->unreachable (error, member->user_data);
  }
}

/* Returns whether the proof is over. Its first event is its last. */
static gboolean
read_proof (RelayConnection *proof, const RelayAccountInfo *account)
{
  RelayCredential *credential = proof->credential;
  MqttEvent event;

  if (!relay_connection_next_event (proof, &event))
    return credential->state == RELAY_AUTH_ACCEPTED ||
           !relay_find_interest (account, credential).held;

  if (credential->state == RELAY_AUTH_UNKNOWN) {
    g_autofree char *reason = relay_connection_describe_end (proof, &event);

    relay_credential_fail_proof (credential, account->context->clock, reason);
    relay_report_unreachable (account, credential, reason);
  }
  return TRUE;
}

void
relay_proofs_read (RelayProofs *self, const RelayAccountInfo *account)
{
  for (guint i = 0; i < RELAY_MAX_PROOFS; i++) {
    if (self->slots[i] != NULL && read_proof (self->slots[i], account))
      g_clear_pointer (&self->slots[i], relay_connection_close);
  }
}

void
relay_proofs_flush (RelayProofs *self)
{
  for (guint i = 0; i < RELAY_MAX_PROOFS; i++) {
    if (self->slots[i] != NULL)
      relay_connection_flush (self->slots[i]);
  }
}

void
relay_proofs_close (RelayProofs *self)
{
  for (guint i = 0; i < RELAY_MAX_PROOFS; i++)
    g_clear_pointer (&self->slots[i], relay_connection_close);
}
