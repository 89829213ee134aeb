/* An account keeps one connection in line with what its apps want.
 *
 * Nothing here is a script. A call only edits a member, and bytes from the broker are only
 * buffered; both then queue reconcile(), and so does a deadline. Each run looks at the state as it
 * is now, and goes through the same steps:
 *
 *   1. Read what the broker said. Messages are stored in one batch, and acknowledged once that is
 *      on disk.
 *   2. Take one step towards the connection that the apps need: open it, move it to a better
 *      credential, or close it.
 *   3. Send the difference between the topics that are wanted and those that the broker holds.
 *   4. Let each app answer its waiting calls and send its signals.
 *
 * A step that has to wait names the time, and the account's one timer is set to the earliest. So no
 * step needs to know what woke it, and a run with nothing to do is harmless.
 *
 * The user id in a credential is only a claim. An app gets messages once it has *proof*: the broker
 * has accepted a credential of its own. It loses that when the broker refuses its session. The
 * connection runs on the best credential of any app. A refusal would close it, so while other apps
 * depend on it, a new credential is first tried on a short-lived connection of its own, which is
 * also called a proof. */
#include "config.h"

#include "core/account/account.h"

#include "appwrite/broker-limits.h"
#include "appwrite/rest.h"
#include "core/account/connection.h"
#include "core/account/routing.h"
#include "core/limits.h"
#include "core/ports/target-store.h"
#include "push-relay-error.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

#define STORAGE_TRIAL_INTERVAL (2 * G_TIME_SPAN_SECOND)
/* A connection that lasted this long starts the back-off over. */
#define STEADY_TIME G_TIME_SPAN_MINUTE
/* After this, a new connection tries the usual number of filters again. */
#define LOWER_LIMIT_TIME G_TIME_SPAN_HOUR
#define MAX_PROOFS 4
#define SUFFIX_LENGTH 6

/* How good a credential is for the connection to run on, worst first. */
typedef enum {
  RANK_UNUSABLE,
  RANK_REFUSED, /* but due for another try */
  RANK_UNPROVEN_APP,
  RANK_PROVEN_APP,
  RANK_EXPIRED, /* accepted although it looks expired */
  RANK_ACCEPTED,
} Rank;

/* Who among the apps that need the connection holds a credential, and who does not. */
typedef struct {
  gboolean held;
  gboolean awaited; /* by a waiting call of an app that holds it */
  gboolean anyone_waits;
  gboolean anyone_active;
  gboolean others_depend; /* an app that does not hold it receives */
} Interest;

/* The messages read in one reconcile: one commit for them all, and only then their PUBACKs. */
typedef struct {
  GArray *packet_ids; /* (nullable): the PUBACKs owed; set while the transaction is open */
  gint64 received;
  gsize largest; /* payload */
} Batch;

struct RelayAccounts {
  const RelayContext *context;
  void (*reconciled) (gpointer user_data);
  gpointer user_data;
  GPtrArray *accounts; /* RelayAccount (owned) */
  /* A digest of project and user (owned) → RelayRateLimits (owned). They outlive accounts. */
  GHashTable *rate_limits;
};

struct RelayAccount {
  RelayAccountInfo info;
  RelayDesiredTopics desired;
  RelayAccounts *all;

  RelayConnection *connection;         /* (owned) (nullable): the one that subscribes */
  RelayConnection *proofs[MAX_PROOFS]; /* (owned) (nullable) */
  RelayRetryDelay delay;
  char *last_error;  /* (nullable): why there is no connection */
  guint max_filters; /* in one packet; lowered when the broker objects */
  gint64 max_filters_until;
  RelayStaleTopics *stale; /* (owned) */

  RelayRouter *router; /* (owned) */
  Batch batch;
  /* topic (owned) → how many new messages its replay has brought, also on earlier connections */
  GHashTable *replayed;

  /* Set from a failed commit until there is room for as much again. */
  GError *storage_failure;
  gsize storage_needed;
  gint64 next_storage_trial;
};

static const RelayBrokerKind appwrite = {
    .has_own_topic = TRUE,
    .trims_topics = TRUE,
    .can_reauthenticate = TRUE,
    .max_packet_size = APPWRITE_MAX_PACKET_SIZE,
    .max_filters = APPWRITE_MAX_FILTERS,
    .limits_subscribe_rate = TRUE,
    .denies_when_expired = TRUE,
    .loses_during_subscribe = TRUE,
    .replay_depth = APPWRITE_REPLAY_DEPTH,
    .denial_hint = N_ ("Appwrite takes the id of a Messaging topic, without wildcards, and only "
                       "from a subscriber. The option “join” makes the user one."),
};

static const RelayBrokerKind standard = {
    .session_expiry = 7 * 24 * 60 * 60,
    .max_filters = 1000,
    .denial_hint = N_ ("Check what this user may subscribe to."),
};

/* The credential tells which it is: Appwrite takes no password. */
static const RelayBrokerKind *
get_broker_kind (AppwriteCredentialKind credential)
{
  return credential == APPWRITE_CREDENTIAL_PASSWORD ? &standard : &appwrite;
}

/* Choosing a credential */

static Rank
rank_member (const RelayMember *member)
{
  const RelaySchedule *schedule = member->account->schedule;
  const RelayCredential *credential = member->credential;

  if (credential == NULL || !relay_member_is_active (member))
    return RANK_UNUSABLE;
  if (credential->state == RELAY_AUTH_REFUSED)
    return credential->ask_again_at <= schedule->now ? RANK_REFUSED : RANK_UNUSABLE;
  if (credential->state == RELAY_AUTH_UNKNOWN)
    return member->proven ? RANK_PROVEN_APP : RANK_UNPROVEN_APP;
  return credential->expires <= schedule->date ? RANK_EXPIRED : RANK_ACCEPTED;
}

/* The best credential of `at_least` that rank, or NULL. Among equals, `present` (nullable) wins. */
static RelayCredential *
choose_credential (const RelayAccountInfo *account, Rank at_least, const RelayCredential *present)
{
  RelayCredential *best = NULL;
  Rank best_rank = at_least;

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];
    Rank rank = rank_member (member);

    if (rank > best_rank ||
        (rank == best_rank && (best == NULL || member->credential == present))) {
      best = member->credential;
      best_rank = rank;
    }
  }
  return best;
}

static Interest
find_interest (const RelayAccountInfo *account, const RelayCredential *credential)
{
  Interest interest = {0};

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];
    gboolean holds = member->credential == credential;

    if (!relay_member_is_active (member))
      continue;
    interest.anyone_active = TRUE;
    interest.anyone_waits |= member->awaiting;
    interest.held |= holds;
    interest.awaited |= holds && member->awaiting;
    interest.others_depend |= !holds && member->proven;
  }
  return interest;
}

/* Invalidates the accepted JWTs that have expired, since one would leave the connection open but
 * silent. Schedules a reconcile for when a rank next changes. */
static void
age_credentials (const RelayAccountInfo *account)
{
  RelaySchedule *schedule = account->schedule;

  for (guint i = 0; i < account->members->len; i++) {
    RelayCredential *credential = ((const RelayMember *) account->members->pdata[i])->credential;

    if (credential == NULL || credential->state == RELAY_AUTH_UNKNOWN)
      continue;
    relay_schedule_wake_at (schedule, credential->ask_again_at);
    if (credential->state == RELAY_AUTH_REFUSED)
      continue;
    relay_schedule_wake_on_date (schedule, credential->expires);
    if (credential->expires <= schedule->date && credential->ask_again_at <= schedule->now)
      relay_credential_invalidate (credential);
  }
}

/* Proofs */

/* NULL finds a free slot. Returns MAX_PROOFS if there is none. */
static guint
find_slot (const RelayAccount *self, const RelayCredential *credential)
{
  guint i = 0;

  while (i < MAX_PROOFS &&
         (self->proofs[i] != NULL ? self->proofs[i]->credential : NULL) != credential)
    i++;
  return i;
}

static gboolean
is_being_proven (const RelayAccount *self, const RelayCredential *credential)
{
  return find_slot (self, credential) < MAX_PROOFS;
}

/* Starts one for each credential that needs it, as far as slots and limits allow. */
static void
start_proofs (RelayAccount *self)
{
  const RelayAccountInfo *account = &self->info;

  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];
    RelayCredential *credential = member->credential;
    Rank rank = rank_member (member);
    guint slot = find_slot (self, NULL);
    gint64 time;

    if (rank == RANK_UNUSABLE || rank >= RANK_EXPIRED || slot == MAX_PROOFS ||
        is_being_proven (self, credential))
      continue;

    time = MAX (relay_rate_limits_get_connect_time (account->rate_limits),
                relay_retry_delay_get_end (&credential->proof_delay,
                                           find_interest (account, credential).awaited));
    relay_schedule_wake_at (account->schedule, time);
    if (time <= account->schedule->now) {
      g_autofree char *client_id = g_strdup_printf ("%s-proof%u", account->client_id, slot);

      self->proofs[slot] = relay_connection_new (account, credential, client_id);
    }
  }
}

/* Fails the waiting calls of the apps that hold `credential`, or of all apps for NULL. */
static void
report_unreachable (const RelayAccountInfo *account, const RelayCredential *credential,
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
    return credential->state == RELAY_AUTH_ACCEPTED || !find_interest (account, credential).held;

  if (credential->state == RELAY_AUTH_UNKNOWN) {
    g_autofree char *reason = relay_connection_describe_end (proof, &event);

    relay_credential_fail_proof (credential, account->context->clock, reason);
    report_unreachable (account, credential, reason);
  }
  return TRUE;
}

/* Ends those that have their answer, or that are of no more use. */
static void
read_proofs (RelayAccount *self)
{
  const RelayAccountInfo *account = &self->info;

  for (guint i = 0; i < MAX_PROOFS; i++) {
    if (self->proofs[i] != NULL && read_proof (self->proofs[i], account))
      g_clear_pointer (&self->proofs[i], relay_connection_close);
  }
}

static void
close_proofs (RelayAccount *self)
{
  for (guint i = 0; i < MAX_PROOFS; i++)
    g_clear_pointer (&self->proofs[i], relay_connection_close);
}

/* The connection */

static gboolean
is_held (const char *topic, gpointer self)
{
  return relay_account_get_grant (self, topic, NULL) == RELAY_GRANT_ACTIVE;
}

static void
close_connection (RelayAccount *self)
{
  for (guint i = 0; i < self->info.members->len && relay_account_is_connected (self); i++)
    relay_member_mark_resumed (self->info.members->pdata[i], is_held, self);
  g_clear_pointer (&self->connection, relay_connection_close);
}

/* Whether a topic in a SUBSCRIBE may be why the connection has ended. */
static gboolean
is_hang_up (const RelayConnection *connection, const MqttEvent *event)
{
  if (event->type != MQTT_EVENT_DISCONNECTED)
    return connection->loss != NULL;
  return event->reason_code == MQTT_REASON_MALFORMED_PACKET ||
         event->reason_code == MQTT_REASON_PROTOCOL_ERROR ||
         event->reason_code == MQTT_REASON_TOPIC_FILTER_INVALID ||
         event->reason_code == MQTT_REASON_SHARED_SUBSCRIPTIONS_NOT_SUPPORTED ||
         event->reason_code == MQTT_REASON_WILDCARDS_NOT_SUPPORTED;
}

static void
take_disconnect (RelayAccount *self, guint8 reason_code)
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
    self->max_filters_until = self->info.schedule->now + LOWER_LIMIT_TIME;
    relay_retry_delay_reset (&self->delay);
  }
}

static void
take_failure (RelayAccount *self, const MqttEvent *event)
{
  const RelayConnection *connection = self->connection;
  char *reason = relay_connection_describe_end (connection, event);

  /* Logged once, not at each retry. */
  if (g_strcmp0 (self->last_error, reason) != 0)
    relay_message ("connection-failed", NULL, "%s", reason);
  g_free (self->last_error);
  self->last_error = reason;

  if (!connection->accepted)
    report_unreachable (&self->info, NULL, reason);
  else if (self->info.schedule->now - connection->accepted_at >= STEADY_TIME)
    relay_retry_delay_reset (&self->delay);
  relay_retry_delay_fail (&self->delay, self->info.context->clock);
  if (event->type == MQTT_EVENT_DISCONNECTED && connection->accepted)
    take_disconnect (self, event->reason_code);
  if (connection->accepted && is_hang_up (connection, event) &&
      relay_broker_subscriptions_blame (connection->subscriptions))
    relay_retry_delay_hurry (&self->delay);
}

/* Takes the connection's CONNACK, and the event that ends it. Ignores the others. */
static void
take_connection_event (RelayAccount *self, const MqttEvent *event)
{
  if (event->type == MQTT_EVENT_CONNECTED) {
    relay_debug ("connected", NULL, "Connected to %s", self->info.url);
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

/* Keeps the account off the broker until `bytes` can be stored. Takes the error. */
static void
wait_for_disk (RelayAccount *self, GError *error, gsize bytes)
{
  relay_message ("storage-failed", NULL, "Disconnecting from %s until messages can be stored: %s",
                 self->info.url, error->message);
  close_connection (self);
  close_proofs (self);
  relay_retry_delay_fail (&self->delay, self->info.context->clock);
  g_clear_error (&self->storage_failure);
  self->storage_failure = error;
  self->storage_needed = bytes + 64 * RELAY_KIB;
  self->next_storage_trial = self->info.schedule->now + STORAGE_TRIAL_INTERVAL;
}

static void
try_disk_when_due (RelayAccount *self)
{
  RelayStore *store = self->info.context->store;
  RelaySchedule *schedule = self->info.schedule;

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
connect_when_due (RelayAccount *self)
{
  const RelayAccountInfo *account = &self->info;
  RelayCredential *credential = choose_credential (account, RANK_REFUSED, NULL);
  gint64 time;

  if (credential == NULL)
    return;
  time = MAX (
      relay_rate_limits_get_connect_time (account->rate_limits),
      relay_retry_delay_get_end (&self->delay, find_interest (account, credential).anyone_waits));
  relay_schedule_wake_at (account->schedule, time);
  if (time <= account->schedule->now) {
    if (self->max_filters_until <= account->schedule->now)
      self->max_filters = account->kind->max_filters;
    relay_retry_delay_begin_attempt (&self->delay, account->schedule->now);
    self->connection = relay_connection_new (account, credential, NULL);
  }
}

static gboolean
should_move_to (const RelayAccount *self, const RelayCredential *best)
{
  if (best->state == RELAY_AUTH_ACCEPTED)
    return best != self->connection->credential ||
           relay_broker_subscriptions_need_auth (self->connection->subscriptions);
  /* A refusal would cost the other apps their connection, so for them it needs a proof first. */
  return !find_interest (&self->info, best).others_depend && !is_being_proven (self, best);
}

/* Puts the live connection on the best credential, and then proves the others. */
static void
authenticate (RelayAccount *self)
{
  const RelayAccountInfo *account = &self->info;
  RelayCredential *best =
      choose_credential (account, RANK_UNPROVEN_APP, self->connection->credential);
  gint64 time = relay_rate_limits_get_connect_time (account->rate_limits);

  if (best != NULL && !should_move_to (self, best))
    start_proofs (self);
  else if (best == NULL || !account->kind->can_reauthenticate)
    close_connection (self);
  else if (time <= account->schedule->now)
    relay_connection_reauthenticate (self->connection, best);
  else
    relay_schedule_wake_at (account->schedule, time);
}

static void
stop (RelayAccount *self)
{
  g_clear_pointer (&self->connection, relay_connection_close_for_good);
  close_proofs (self);
  /* Nothing is being retried: the next attempt is a new call's, of which there is one a second. */
  if (self->last_error != NULL) {
    relay_retry_delay_set_end (&self->delay, RELAY_NEVER);
    relay_retry_delay_hurry (&self->delay);
  }
  g_clear_pointer (&self->last_error, g_free);
}

/* Takes the next step towards what the apps need: connect, prove, re-authenticate or close. */
static void
reconcile_connection (RelayAccount *self)
{
  const RelayAccountInfo *account = &self->info;

  if (!find_interest (account, NULL).anyone_active) {
    stop (self);
    return;
  }

  age_credentials (account);
  if (self->connection != NULL && !self->connection->accepted &&
      !find_interest (account, self->connection->credential).held)
    close_connection (self);
  if (relay_account_is_connected (self) && self->connection->next_credential == NULL)
    authenticate (self);
  if (self->storage_failure != NULL)
    try_disk_when_due (self);
  if (self->connection == NULL && self->storage_failure == NULL)
    connect_when_due (self);
}

/* Messages */

static GVariant *
pack_user_properties (const char *const *pairs)
{
  GVariantBuilder builder;

  if (pairs == NULL || pairs[0] == NULL)
    return NULL;
  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a(ss)"));
  for (; pairs[0] != NULL; pairs += 2)
    g_variant_builder_add (&builder, "(ss)", pairs[0], pairs[1]);
  return g_variant_ref_sink (g_variant_builder_end (&builder));
}

/* Returns whether it was new to any app. */
static gboolean
deliver (RelayAccount *self, GArray *recipients, const MqttMessage *publish)
{
  g_autoptr (GVariant) user_properties = pack_user_properties (publish->user_properties);
  g_autofree char *id = appwrite_envelope_read_id (publish->payload, publish->payload_length);
  RelayMessage message = {
      .topic = publish->topic,
      .payload = publish->payload,
      .payload_length = publish->payload_length,
      .qos = publish->qos,
      .received = self->batch.received,
      .content_type = publish->content_type,
      .user_properties = user_properties,
  };
  RelayArrival arrival = {&message, id};
  gboolean was_new = FALSE;

  for (guint i = 0; i < recipients->len; i++) {
    const RelayRecipient *to = &g_array_index (recipients, RelayRecipient, i);

    if (was_new)
      relay_store_share_message (self->info.context->store, &message);
    was_new |= to->member->events->deliver (&to->options, &arrival, to->member->user_data);
  }
  appwrite_envelope_clear (&arrival.envelope);
  return was_new;
}

/* Inside the batch's transaction. `resumed_topic` (nullable) leaves out the apps that are new to
 * it. */
static void
report_missed (GArray *recipients, const char *resumed_topic)
{
  for (guint i = 0; i < recipients->len; i++) {
    const RelayMember *member = g_array_index (recipients, RelayRecipient, i).member;
    const RelayMemberTopic *wanted =
        resumed_topic != NULL ? g_hash_table_lookup (member->topics, resumed_topic) : NULL;

    if (wanted == NULL || wanted->resumed)
      member->events->missed (member->user_data);
  }
}

/* Counts a replayed message that was new. Returns whether the replay is full, so that older ones
 * may have been left out. */
static gboolean
count_replayed (RelayAccount *self, const char *topic)
{
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (self->replayed, topic)) + 1;

  if (self->info.kind->replay_depth == 0)
    return FALSE;
  g_hash_table_insert (self->replayed, g_strdup (topic), GUINT_TO_POINTER (count));
  return count >= self->info.kind->replay_depth;
}

/* Writes the message for each app that it is for. Returns whether the batch has room for more. */
static gboolean
add_to_batch (RelayAccount *self, const MqttEvent *event)
{
  const RelayAccountInfo *account = &self->info;
  const MqttMessage *publish = &event->message;
  RelayBrokerSubscriptions *subscriptions = self->connection->subscriptions;
  GArray *recipients = relay_router_route (self->router, subscriptions, event);

  if (self->batch.packet_ids == NULL) {
    self->batch.packet_ids = g_array_new (FALSE, FALSE, sizeof (guint16));
    self->batch.received = relay_date (account->context);
    relay_store_begin_unflushed (account->context->store);
  }
  if (publish->qos > 0)
    g_array_append_val (self->batch.packet_ids, event->packet_id);
  self->batch.largest = MAX (self->batch.largest, publish->payload_length);

  if (recipients->len == 0) {
    g_autofree char *id = appwrite_envelope_read_id (publish->payload, publish->payload_length);

    relay_log_arrival (NULL, publish->topic, id, "unwanted");
    /* The identifier shows that the session holds this very topic, perhaps for an app that signed
     * out while offline. */
    if (event->n_subscription_ids > 0 && event->subscription_ids[0] == RELAY_EXACT_SUBSCRIPTION_ID)
      relay_broker_subscriptions_update (subscriptions, publish->topic, TRUE);
  } else if (event->truncated) {
    relay_message ("message-too-large", NULL, "Skipping a message from %s that is too large",
                   account->url);
    for (guint i = 0; i < recipients->len; i++)
      relay_log_arrival (g_array_index (recipients, RelayRecipient, i).member->app, publish->topic,
                         NULL, "too-large");
    report_missed (recipients, NULL);
  } else if (deliver (self, recipients, publish) && event->redelivered &&
             count_replayed (self, publish->topic)) {
    report_missed (recipients, NULL);
  }
  if (!event->redelivered &&
      relay_broker_subscriptions_count_message (subscriptions, publish->topic))
    report_missed (recipients, publish->topic);
  return !relay_store_should_commit (account->context->store);
}

/* On failure nothing is acknowledged. Does nothing for an empty batch. */
static gboolean
commit_batch (RelayAccount *self)
{
  const RelayAccountInfo *account = &self->info;
  RelayDesktop *desktop = account->context->desktop;
  g_autoptr (GArray) packet_ids = g_steal_pointer (&self->batch.packet_ids);
  gsize largest = self->batch.largest;
  GError *error = NULL;
  gboolean stored;

  if (packet_ids == NULL)
    return TRUE;
  g_assert (self->connection != NULL);

  self->batch.largest = 0;
  desktop->write_batch (desktop);
  stored = relay_store_commit (account->context->store, &error);
  desktop->end_batch (desktop, stored);
  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];

    member->events->end_batch (stored, member->user_data);
  }

  /* The apps have their replies by now. The broker is told only once the disk has the messages. */
  if (!stored || !relay_store_flush (account->context->store, &error)) {
    relay_router_reset (self->router);
    wait_for_disk (self, error, largest);
    return FALSE;
  }
  for (guint i = 0; i < packet_ids->len; i++)
    mqtt_session_acknowledge (self->connection->session, g_array_index (packet_ids, guint16, i));
  if (packet_ids->len > 0)
    relay_broker_subscriptions_note_messages (self->connection->subscriptions);
  return TRUE;
}

/* The reconcile */

/* NULL while there is no accepted connection. */
static RelayBrokerSubscriptions *
get_subscriptions (const RelayAccount *self)
{
  return self->connection != NULL ? self->connection->subscriptions : NULL;
}

static void
on_desired_topic_changed (const char *topic, const char *app, gpointer user_data)
{
  RelayAccount *self = user_data;

  if (relay_desired_topics_get_qos (self->info.desired, topic) == RELAY_NO_QOS)
    relay_stale_topics_add (self->stale, topic, app);
  if (get_subscriptions (self) != NULL)
    relay_broker_subscriptions_update (get_subscriptions (self), topic, FALSE);
}

static void
on_topic_answered (const char *topic, gpointer user_data)
{
  GPtrArray *members = ((RelayAccount *) user_data)->info.members;

  for (guint i = 0; i < members->len; i++) {
    const RelayMember *member = members->pdata[i];

    if (member->proven && g_hash_table_contains (member->topics, topic))
      member->events->topic_answered (topic, member->user_data);
  }
}

static void
on_topic_removed (const char *topic, gpointer user_data)
{
  relay_stale_topics_remove (((RelayAccount *) user_data)->stale, topic);
}

/* What is granted at QoS 0 is not replayed, so whatever was pushed since the last connection is
 * lost. */
static void
on_topic_granted (const char *topic, guint qos, gpointer user_data)
{
  GPtrArray *members = ((RelayAccount *) user_data)->info.members;

  for (guint i = 0; i < members->len && qos == 0; i++) {
    RelayMember *member = members->pdata[i];
    const RelayMemberTopic *wanted = g_hash_table_lookup (member->topics, topic);

    if (wanted != NULL && wanted->resumed && relay_topic_options_get_qos (&wanted->options) > 0)
      relay_member_note_missed (member);
  }
}

static void
start_subscribing (RelayAccount *self, gboolean session_present)
{
  static const RelayBrokerSubscriptionEvents events = {on_topic_answered, on_topic_removed,
                                                       on_topic_granted};
  g_autofree const char **desired =
      (const char **) g_hash_table_get_keys_as_array (self->desired.counts, NULL);
  g_auto (GStrv) stale = relay_stale_topics_list (self->stale);

  relay_connection_start_subscribing (self->connection, self->max_filters, &events, self);
  for (GStrv topic = stale; *topic != NULL; topic++)
    relay_broker_subscriptions_update (get_subscriptions (self), *topic, session_present);
  for (const char **topic = desired; *topic != NULL; topic++) {
    if (relay_desired_topics_get_qos (self->info.desired, *topic) != RELAY_NO_QOS)
      relay_broker_subscriptions_update (get_subscriptions (self), *topic, session_present);
  }
}

/* Gives proof to each app whose credential is an accepted one, and takes it for an ended session.
 */
static void
update_proof (RelayAccount *self)
{
  for (guint i = 0; i < self->info.members->len; i++) {
    RelayMember *member = self->info.members->pdata[i];
    GError *error = NULL;

    if (member->proven && relay_credential_is_ended_session (member->credential)) {
      relay_member_drop_proof (member);
      member->events->drop_proof (member->user_data);
    }
    if (member->proven || !relay_credential_is (member->credential, RELAY_AUTH_ACCEPTED))
      continue;
    if (member->events->store_proof (member->user_data, &error)) {
      relay_member_set_proven (member);
    } else {
      relay_credential_invalidate (member->credential);
      wait_for_disk (self, error, 0);
    }
  }
}

static void
take_event (RelayAccount *self, const MqttEvent *event)
{
  if (event->type == MQTT_EVENT_CONNECTED)
    start_subscribing (self, event->session_present);
  if (event->type == MQTT_EVENT_SUBSCRIBED) {
    /* A retained message may follow, with the content of the last one. */
    relay_router_reset (self->router);
    /* Replays come before their SUBACK. */
    if (relay_broker_subscriptions_get_deadline (get_subscriptions (self)) == RELAY_NEVER)
      g_hash_table_remove_all (self->replayed);
  }
  take_connection_event (self, event);
  /* Proof is stored before the next packet is read, which may be a message for these apps. */
  update_proof (self);
}

static void
read_connection (RelayAccount *self)
{
  gboolean has_room = TRUE;
  MqttEvent event;

  while (has_room && self->connection != NULL &&
         relay_connection_next_event (self->connection, &event)) {
    if (event.type == MQTT_EVENT_MESSAGE)
      has_room = add_to_batch (self, &event);
    else if (commit_batch (self))
      take_event (self, &event);
  }
  commit_batch (self);

  /* The rest waits for the next turn of the main loop, and so does the socket. */
  if (!has_room)
    relay_schedule_queue (self->info.schedule);
  if (self->connection != NULL)
    relay_connection_set_paused (self->connection, !has_room);
}

/* The broker keeps its place in each topic for a client id. An app that has received before loses
 * its place with a new id, or when it has no proof while others move on under the old one. */
static void
compare_client_id (RelayAccount *self, RelayMember *member)
{
  RelayStore *store = self->info.context->store;
  g_autofree char *last = NULL;
  gboolean is_same;

  relay_store_begin (store);
  last = relay_store_get_client_id (store, member->app);
  is_same = g_str_equal (last, self->info.client_id);
  if (member->proven && !is_same)
    relay_store_set_client_id (store, member->app, self->info.client_id);
  member->compared = relay_store_commit (store, NULL);

  if (*last == '\0')
    relay_member_mark_resumed (member, NULL, NULL);
  else if (member->compared && !(member->proven && is_same))
    relay_member_note_missed (member);
}

static void
store_missed (RelayAccount *self, RelayMember *member)
{
  RelayStore *store = self->info.context->store;

  relay_store_begin (store);
  member->events->missed (member->user_data);
  member->missed = !relay_store_commit (store, NULL);
  member->events->end_batch (!member->missed, member->user_data);
}

static void
reconcile (gpointer user_data)
{
  RelayAccount *self = user_data;

  read_proofs (self);
  update_proof (self);
  read_connection (self);
  reconcile_connection (self);
  /* During an AUTH, nobody could tell which credential an answer is about. */
  if (get_subscriptions (self) != NULL && self->connection->next_credential == NULL)
    relay_broker_subscriptions_reconcile (get_subscriptions (self));
  if (self->connection != NULL)
    relay_connection_flush (self->connection);
  for (guint i = 0; i < MAX_PROOFS; i++) {
    if (self->proofs[i] != NULL)
      relay_connection_flush (self->proofs[i]);
  }

  for (guint i = 0; i < self->info.members->len; i++) {
    RelayMember *member = self->info.members->pdata[i];

    if (!member->compared && relay_member_is_active (member) && relay_account_is_connected (self))
      compare_client_id (self, member);
    if (member->missed)
      store_missed (self, member);
    member->events->reconcile (member->user_data);
  }
  relay_stale_topics_save (self->stale);
  self->all->reconciled (self->all->user_data);
  if (self->info.members->len == 0)
    g_ptr_array_remove (self->all->accounts, self);
}

const RelayAccountInfo *
relay_account_get_info (const RelayAccount *self)
{
  return &self->info;
}

RelayMember *
relay_account_add_member (RelayAccount *self, const char *app, const RelayMemberEvents *events,
                          gpointer user_data)
{
  RelayMember *member = relay_member_new (&self->info, app, events, user_data);

  g_ptr_array_add (self->info.members, member);
  relay_schedule_queue (self->info.schedule);
  return member;
}

void
relay_account_remove_member (RelayAccount *self, RelayMember *member)
{
  g_ptr_array_remove (self->info.members, member);
  relay_member_free (member);
  relay_schedule_queue (self->info.schedule);
}

static RelayCredential *
find_credential (RelayAccount *self, const RelayCredential *like)
{
  const RelayConnection *connection = self->connection;

  for (guint i = 0; i < self->info.members->len; i++) {
    const RelayMember *member = self->info.members->pdata[i];

    if (relay_credential_equal (member->credential, like))
      return member->credential;
  }
  if (connection != NULL && relay_credential_equal (connection->credential, like))
    return connection->credential;
  if (connection != NULL && relay_credential_equal (connection->next_credential, like))
    return connection->next_credential;
  return NULL;
}

RelayCredential *
relay_account_share_credential (RelayAccount *self, AppwriteCredentialKind kind, const char *secret)
{
  g_autoptr (RelayCredential) fresh = relay_credential_new (kind, secret);
  RelayCredential *known = find_credential (self, fresh);

  return relay_credential_ref (known != NULL ? known : fresh);
}

void
relay_account_set_dial_url (RelayAccount *self, const char *url)
{
  if (!g_str_equal (self->info.dial_url, url))
    relay_account_hurry (self);
  g_free (self->info.dial_url);
  self->info.dial_url = g_strdup (url);
}

void
relay_account_hurry (RelayAccount *self)
{
  relay_retry_delay_hurry (&self->delay);
  relay_schedule_queue (self->info.schedule);
}

void
relay_account_retry_topic (RelayAccount *self, const char *topic, RelayRetry when)
{
  if (get_subscriptions (self) != NULL)
    relay_broker_subscriptions_retry (get_subscriptions (self), topic, when);
  relay_schedule_queue (self->info.schedule);
}

void
relay_account_try_disk (RelayAccount *self)
{
  self->next_storage_trial = 0;
}

gboolean
relay_account_is_connected (const RelayAccount *self)
{
  return self->connection != NULL && self->connection->accepted;
}

gboolean
relay_account_can_connect (const RelayAccount *self)
{
  return choose_credential (&self->info, RANK_UNPROVEN_APP, NULL) != NULL;
}

const char *
relay_account_get_last_error (const RelayAccount *self)
{
  return self->last_error;
}

const GError *
relay_account_get_storage_failure (const RelayAccount *self)
{
  return self->storage_failure;
}

RelayGrant
relay_account_get_grant (const RelayAccount *self, const char *topic, guint *granted_qos)
{
  if (get_subscriptions (self) == NULL)
    return RELAY_GRANT_PENDING;
  return relay_broker_subscriptions_get_grant (get_subscriptions (self), topic, granted_qos);
}

RelayGrant
relay_account_get_answer (const RelayAccount *self, const char *topic, guint qos)
{
  if (get_subscriptions (self) == NULL)
    return RELAY_GRANT_PENDING;
  return relay_broker_subscriptions_get_answer (get_subscriptions (self), topic, qos);
}

const char *
relay_account_explain_denial (const RelayAccount *self, const char *topic)
{
  return relay_topic_is_banned (&self->info, topic)
             ? _ ("the broker hangs up on it, as Appwrite does on an id that is a number")
             : NULL;
}

/* All accounts, and their client ids */

static void
free_account (gpointer data)
{
  RelayAccount *self = data;

  g_assert (self->info.members->len == 0);

  close_connection (self);
  close_proofs (self);
  g_free (self->last_error);
  g_clear_error (&self->storage_failure);
  relay_router_free (self->router);
  relay_stale_topics_free (self->stale);
  g_hash_table_unref (self->replayed);
  g_free (self->info.url);
  g_free (self->info.project);
  g_free (self->info.user_id);
  g_free (self->info.client_id);
  g_free (self->info.dial_url);
  g_free (self->info.own_topic);
  g_ptr_array_unref (self->info.members);
  g_hash_table_unref (self->desired.counts);
  relay_schedule_free (self->info.schedule);
  g_hash_table_unref (self->info.suspects);
  g_free (self);
}

RelayAccounts *
relay_accounts_new (const RelayContext *context, void (*reconciled) (gpointer user_data),
                    gpointer user_data)
{
  RelayAccounts *self = g_new (RelayAccounts, 1);

  *self =
      (RelayAccounts){context, reconciled, user_data, g_ptr_array_new_with_free_func (free_account),
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free)};
  return self;
}

void
relay_accounts_free (RelayAccounts *self)
{
  g_ptr_array_unref (self->accounts);
  g_hash_table_unref (self->rate_limits);
  g_free (self);
}

static char *
make_client_id (RelayAccounts *self, const RelayAppRecord *record, const char *suffix)
{
  if (*record->client_id != '\0')
    return g_strdup (record->client_id);
  return g_strconcat (record->user_id, "-", self->context->install_id, suffix, NULL);
}

static gboolean
has_client_id (const RelayAccountInfo *info, const RelayAppRecord *record, const char *client_id)
{
  return g_str_equal (info->client_id, client_id) && g_str_equal (info->project, record->project) &&
         g_str_equal (info->user_id, record->user_id);
}

static RelayAccount *
find_account (RelayAccounts *self, const RelayAppRecord *record, const char *client_id)
{
  for (guint i = 0; i < self->accounts->len; i++) {
    const RelayAccountInfo *info = relay_account_get_info (self->accounts->pdata[i]);

    if (has_client_id (info, record, client_id) && g_str_equal (info->url, record->url) &&
        info->kind == get_broker_kind (record->kind))
      return self->accounts->pdata[i];
  }
  return NULL;
}

static gboolean
has_members (const RelayAccount *account, const RelayMember *except)
{
  const RelayAccountInfo *info = account != NULL ? relay_account_get_info (account) : NULL;

  return info != NULL && info->members->len > (except != NULL && except->account == info ? 1 : 0);
}

/* Two URLs may be one broker, where equal client ids would share one replay cursor. The suffix is
 * derived, so that an account that comes back finds its cursor again. */
char *
relay_accounts_choose_suffix (RelayAccounts *self, const RelayAppRecord *record,
                              const RelayMember *leaving)
{
  const char *kind = record->kind == APPWRITE_CREDENTIAL_PASSWORD ? "password" : "appwrite";
  g_autofree char *digest = appwrite_id_derive ((const char *const[]){record->url, kind, NULL});
  g_autofree char *suffix = g_strdup_printf ("-%.*s", SUFFIX_LENGTH, digest);
  g_autofree char *plain_id = make_client_id (self, record, "");
  g_autofree char *suffixed_id = make_client_id (self, record, suffix);

  if (*record->client_id != '\0')
    return g_strdup ("");
  if (has_members (find_account (self, record, suffixed_id), NULL))
    return g_steal_pointer (&suffix);
  if (has_members (find_account (self, record, plain_id), NULL))
    return g_strdup ("");

  for (guint i = 0; i < self->accounts->len; i++) {
    const RelayAccount *other = self->accounts->pdata[i];

    if (has_client_id (relay_account_get_info (other), record, plain_id) &&
        has_members (other, leaving))
      return g_steal_pointer (&suffix);
  }
  return g_strdup ("");
}

static gboolean
is_unneeded (gpointer key, gpointer rate_limits, gpointer user_data)
{
  RelayAccounts *self = user_data;

  for (guint i = 0; i < self->accounts->len; i++) {
    if (relay_account_get_info (self->accounts->pdata[i])->rate_limits == rate_limits)
      return FALSE;
  }
  return relay_rate_limits_are_unused (rate_limits, relay_now (self->context));
}

static RelayRateLimits *
ensure_rate_limits (RelayAccounts *self, const RelayAppRecord *record)
{
  g_autofree char *key =
      appwrite_id_derive ((const char *const[]){record->project, record->user_id, NULL});
  RelayRateLimits *rate_limits = g_hash_table_lookup (self->rate_limits, key);

  if (rate_limits == NULL) {
    g_hash_table_foreach_remove (self->rate_limits, is_unneeded, self);
    rate_limits = relay_rate_limits_new (self->context, key);
    g_hash_table_insert (self->rate_limits, g_steal_pointer (&key), rate_limits);
  }
  return rate_limits;
}

static RelayAccount *
new_account (RelayAccounts *all, const RelayAppRecord *record, const char *client_id)
{
  const RelayContext *context = all->context;
  RelayAccount *self = g_new0 (RelayAccount, 1);

  self->info = (RelayAccountInfo){
      .context = context,
      .kind = get_broker_kind (record->kind),
      .url = g_strdup (record->url),
      .project = g_strdup (record->project),
      .user_id = g_strdup (record->user_id),
      .client_id = g_strdup (client_id),
      .dial_url = g_strdup (record->url),
      .own_topic = g_strconcat ("users/", record->user_id, NULL),
      .members = g_ptr_array_new (),
      .desired = &self->desired,
      .schedule = relay_schedule_new (context->clock, reconcile, self),
      .rate_limits = ensure_rate_limits (all, record),
      .suspects = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
  };
  self->router = relay_router_new (&self->info);
  self->stale = relay_stale_topics_new (&self->info);
  self->replayed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->desired =
      (RelayDesiredTopics){g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free), 0,
                           on_desired_topic_changed, self};
  self->all = all;
  g_ptr_array_add (all->accounts, self);
  relay_schedule_queue (self->info.schedule);
  return self;
}

RelayAccount *
relay_accounts_ensure (RelayAccounts *self, const RelayAppRecord *record)
{
  g_autofree char *client_id = make_client_id (self, record, record->client_id_suffix);
  RelayAccount *account = find_account (self, record, client_id);

  return account != NULL ? account : new_account (self, record, client_id);
}

void
relay_accounts_forget_app (RelayAccounts *self, const char *app)
{
  for (guint i = 0; i < self->accounts->len; i++)
    relay_stale_topics_forget_app (((RelayAccount *) self->accounts->pdata[i])->stale, app);
}

static void
take_network_change (RelayAccount *self, gboolean resumed)
{
  const RelayAccountInfo *account = &self->info;

  /* Most changes leave a connection working, so it gets a ping. An attempt may be stuck on the old
   * network or in a captive portal, so it starts again. */
  if (relay_account_is_connected (self) && !resumed)
    mqtt_session_ping (self->connection->session, relay_now (account->context));
  else
    close_connection (self);
  close_proofs (self);

  relay_retry_delay_reset (&self->delay);
  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];

    if (member->credential != NULL)
      relay_credential_reset_proof_delay (member->credential);
  }
  relay_schedule_queue (account->schedule);
}

void
relay_accounts_network_changed (RelayAccounts *self, gboolean resumed)
{
  for (guint i = 0; i < self->accounts->len; i++)
    take_network_change (self->accounts->pdata[i], resumed);
}

guint
relay_accounts_count_connections (RelayAccounts *self)
{
  guint count = 0;

  for (guint i = 0; i < self->accounts->len; i++)
    count += relay_account_is_connected (self->accounts->pdata[i]) ? 1 : 0;
  return count;
}
