/* Compares the connections that an account has with those that its apps need. */
#include "core/account/connection-policy.h"

#include "core/account/credential-choice.h"
#include "core/limits.h"

#define STORAGE_TRIAL_INTERVAL (2 * G_TIME_SPAN_SECOND)
/* A connection that lasted this long starts the back-off over. */
#define STEADY_TIME G_TIME_SPAN_MINUTE
/* After this, a new connection tries the usual number of filters again. */
#define LOWER_LIMIT_TIME G_TIME_SPAN_HOUR

RelayConnectionPolicy *
relay_connection_policy_new (const RelayAccountInfo *account)
{
  RelayConnectionPolicy *self = g_new0 (RelayConnectionPolicy, 1);

  self->account = account;
  return self;
}

static void
close_connection (RelayConnectionPolicy *self)
{
  g_clear_pointer (&self->connection, relay_connection_close);
}

void
relay_connection_policy_free (RelayConnectionPolicy *self)
{
  close_connection (self);
  relay_proofs_close (&self->proofs);
  g_free (self->last_error);
  g_clear_error (&self->storage_failure);
  g_free (self);
}

void
relay_connection_policy_read_proofs (RelayConnectionPolicy *self)
{
  relay_proofs_read (&self->proofs, self->account);
}

static void
take_disconnect (RelayConnectionPolicy *self, guint8 reason_code)
{
  const RelayConnection *connection = self->connection;
  guint filters = relay_broker_subscriptions_get_untried_size (connection->subscriptions);

  if (reason_code == MQTT_REASON_NOT_AUTHORIZED) {
    /* It may be about the old credential or the new; only the next CONNACK can tell. */
    if (connection->credential->state == RELAY_AUTH_ACCEPTED)
      relay_credential_invalidate (connection->credential);
    if (connection->next_credential != NULL &&
        connection->next_credential != connection->credential)
      relay_retry_delay_hurry (&self->delay);
  } else if (reason_code == MQTT_REASON_QUOTA_EXCEEDED && filters > 1) {
    /* An Appwrite plan can lower the number of filters in a packet, and nothing announces it. */
    self->max_filters = filters / 2;
    self->max_filters_until = self->account->schedule->now + LOWER_LIMIT_TIME;
    relay_retry_delay_reset (&self->delay);
  }
}

static void
take_failure (RelayConnectionPolicy *self, const MqttEvent *event)
{
  const RelayConnection *connection = self->connection;
  char *reason = relay_connection_describe_end (connection, event);

  /* Logged once, not at each retry. */
  if (g_strcmp0 (self->last_error, reason) != 0)
    g_message ("%s", reason);
  g_free (self->last_error);
  self->last_error = reason;

  if (!connection->accepted)
    relay_report_unreachable (self->account, NULL, reason);
  else if (self->account->schedule->now - connection->accepted_at >= STEADY_TIME)
    relay_retry_delay_reset (&self->delay);
  relay_retry_delay_fail (&self->delay, self->account->context->clock);
  if (event->type == MQTT_EVENT_DISCONNECTED && connection->accepted)
    take_disconnect (self, event->reason_code);
}

void
relay_connection_policy_take_event (RelayConnectionPolicy *self, const MqttEvent *event)
{
  if (event->type == MQTT_EVENT_CONNECTED) {
    g_debug ("Connected to %s", self->account->url);
    g_clear_pointer (&self->last_error, g_free);
  } else if (relay_event_refuses_credential (event)) {
    /* The broker is there, so another app's credential is tried without delay. */
    g_clear_pointer (&self->last_error, g_free);
    close_connection (self);
  } else if (event->type == MQTT_EVENT_REFUSED || event->type == MQTT_EVENT_DISCONNECTED ||
             event->type == MQTT_EVENT_FAILED) {
    take_failure (self, event);
    close_connection (self);
  }
}

void
relay_connection_policy_wait_for_disk (RelayConnectionPolicy *self, GError *error, gsize bytes)
{
  g_message ("Disconnecting from %s until messages can be stored: %s", self->account->url,
             error->message);
  close_connection (self);
  relay_proofs_close (&self->proofs);
  relay_retry_delay_fail (&self->delay, self->account->context->clock);
  g_clear_error (&self->storage_failure);
  self->storage_failure = error;
  self->storage_needed = bytes + 64 * RELAY_KIB;
  self->next_storage_trial = self->account->schedule->now + STORAGE_TRIAL_INTERVAL;
}

void
relay_connection_policy_try_disk (RelayConnectionPolicy *self)
{
  self->next_storage_trial = 0;
}

static void
try_disk_when_due (RelayConnectionPolicy *self)
{
  RelayStore *store = self->account->context->store;
  RelaySchedule *schedule = self->account->schedule;

  if (self->next_storage_trial <= schedule->now) {
    relay_store_begin (store);
    relay_store_try_writing (store, self->storage_needed);
    if (relay_store_commit (store, NULL))
      g_clear_error (&self->storage_failure);
    self->next_storage_trial = schedule->now + STORAGE_TRIAL_INTERVAL;
  }
  relay_schedule_wake_at (schedule, self->next_storage_trial);
}

static void
connect_when_due (RelayConnectionPolicy *self)
{
  const RelayAccountInfo *account = self->account;
  RelayCredential *credential = relay_choose_credential (account, RELAY_RANK_REFUSED, NULL);
  gint64 time;

  if (credential == NULL)
    return;
  time = MAX (relay_rate_limits_get_connect_time (account->rate_limits),
              relay_retry_delay_get_end (&self->delay,
                                         relay_find_interest (account, credential).anyone_waits));
  relay_schedule_wake_at (account->schedule, time);
  if (time <= account->schedule->now) {
    if (self->max_filters_until <= account->schedule->now)
      self->max_filters = account->kind->max_filters;
    relay_retry_delay_begin_attempt (&self->delay, account->schedule->now);
    self->connection = relay_connection_new (account, credential, NULL);
  }
}

static gboolean
should_move_to (const RelayConnectionPolicy *self, const RelayCredential *best)
{
  if (best->state == RELAY_AUTH_ACCEPTED)
    return best != self->connection->credential ||
           relay_broker_subscriptions_need_auth (self->connection->subscriptions);
  /* A refusal would cost the other apps their connection, so for them it needs a proof first. */
  return !relay_find_interest (self->account, best).others_depend &&
         !relay_proofs_are_trying (&self->proofs, best);
}

/* Puts the live connection on the best credential, and then proves the others. */
static void
authenticate (RelayConnectionPolicy *self)
{
  const RelayAccountInfo *account = self->account;
  RelayCredential *best =
      relay_choose_credential (account, RELAY_RANK_UNPROVEN_APP, self->connection->credential);
  gint64 time = relay_rate_limits_get_connect_time (account->rate_limits);

  if (best != NULL && !should_move_to (self, best))
    relay_proofs_start (&self->proofs, account);
  else if (best == NULL || !account->kind->can_reauthenticate)
    close_connection (self);
  else if (time <= account->schedule->now)
    relay_connection_reauthenticate (self->connection, best);
  else
    relay_schedule_wake_at (account->schedule, time);
}

static void
stop (RelayConnectionPolicy *self)
{
  g_clear_pointer (&self->connection, relay_connection_close_for_good);
  relay_proofs_close (&self->proofs);
  /* Nothing is being retried: the next attempt is a new call's, of which there is one a second. */
  if (self->last_error != NULL) {
    relay_retry_delay_set_end (&self->delay, RELAY_NEVER);
    relay_retry_delay_hurry (&self->delay);
  }
  g_clear_pointer (&self->last_error, g_free);
}

void
relay_connection_policy_reconcile (RelayConnectionPolicy *self)
{
  const RelayAccountInfo *account = self->account;

  if (!relay_find_interest (account, NULL).anyone_active) {
    stop (self);
    return;
  }

  relay_age_credentials (account);
  if (self->connection != NULL && !self->connection->accepted &&
      !relay_find_interest (account, self->connection->credential).held)
    close_connection (self);
  if (relay_connection_policy_is_connected (self) && self->connection->next_credential == NULL)
    authenticate (self);
  if (self->storage_failure != NULL)
    try_disk_when_due (self);
  if (self->connection == NULL && self->storage_failure == NULL)
    connect_when_due (self);
}

void
relay_connection_policy_flush (RelayConnectionPolicy *self)
{
  if (self->connection != NULL)
    relay_connection_flush (self->connection);
  relay_proofs_flush (&self->proofs);
}

void
relay_connection_policy_hurry (RelayConnectionPolicy *self)
{
  relay_retry_delay_hurry (&self->delay);
}

void
relay_connection_policy_network_changed (RelayConnectionPolicy *self, gboolean resumed)
{
  const RelayAccountInfo *account = self->account;

  /* Most changes leave a connection working, so it gets a ping. An attempt may be stuck on the old
   * network or in a captive portal, so it starts again. */
  if (relay_connection_policy_is_connected (self) && !resumed)
    mqtt_session_ping (self->connection->session, relay_now (account->context));
  else
    close_connection (self);
  relay_proofs_close (&self->proofs);

  relay_retry_delay_reset (&self->delay);
  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];

    if (member->credential != NULL)
      relay_credential_reset_proof_delay (member->credential);
  }
  relay_schedule_queue (account->schedule);
}
