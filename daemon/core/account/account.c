/* An account's reconcile: read what the broker said, compare what the apps want with what the
 * connection has, let the apps complete their calls, and sleep until the next deadline. */
#include "core/account/account.h"

#include "core/account/batch.h"
#include "core/account/connection-policy.h"
#include "core/account/credential-choice.h"
#include "core/account/stale-topics.h"

struct RelayAccount {
  RelayAccountInfo info;
  RelayConnectionPolicy *policy; /* (owned) */
  RelayRouter *router;           /* (owned) */
  RelayStaleTopics *stale;       /* (owned) */
  GHashTable *replayed; /* (owned): as in RelayBatch. A replay that is cut short goes on counting */
  RelayAccountReconciled reconciled;
  gpointer user_data;
};

/* NULL while there is no accepted connection. */
static RelayBrokerSubscriptions *
get_subscriptions (const RelayAccount *self)
{
  return self->policy->connection != NULL ? self->policy->connection->subscriptions : NULL;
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

static void
start_subscribing (RelayAccount *self, gboolean session_present)
{
  static const RelayBrokerSubscriptionEvents events = {on_topic_answered, on_topic_removed};
  g_autofree const char **desired = relay_desired_topics_list (self->info.desired);
  g_auto (GStrv) stale = relay_stale_topics_list (self->stale);

  relay_connection_start_subscribing (self->policy->connection, self->policy->max_filters, &events,
                                      self);
  for (GStrv topic = stale; *topic != NULL; topic++)
    relay_broker_subscriptions_update (get_subscriptions (self), *topic, session_present);
  for (const char **topic = desired; *topic != NULL; topic++) {
    if (relay_desired_topics_get_qos (self->info.desired, *topic) != RELAY_NO_QOS)
      relay_broker_subscriptions_update (get_subscriptions (self), *topic, session_present);
  }
}

/* Gives proof to each app whose credential is an accepted one. */
static void
grant_proof (RelayAccount *self)
{
  for (guint i = 0; i < self->info.members->len; i++) {
    RelayMember *member = self->info.members->pdata[i];
    GError *error = NULL;

    if (member->proven || !relay_credential_is (member->credential, RELAY_AUTH_ACCEPTED))
      continue;
    if (member->events->store_proof (member->user_data, &error)) {
      relay_member_set_proven (member);
    } else {
      relay_credential_invalidate (member->credential);
      relay_connection_policy_wait_for_disk (self->policy, error, 0);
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
  relay_connection_policy_take_event (self->policy, event);
  /* Proof is stored before the next packet is read, which may be a message for these apps. */
  grant_proof (self);
}

static gboolean
commit (RelayAccount *self, RelayBatch *batch)
{
  GError *error = NULL;

  if (relay_batch_commit (batch, self->policy->connection, &error))
    return TRUE;
  relay_connection_policy_wait_for_disk (self->policy, error, batch->largest);
  return FALSE;
}

static void
read_connection (RelayAccount *self)
{
  RelayBatch batch = {&self->info, self->router, self->replayed};
  gboolean has_room = TRUE;
  MqttEvent event;

  while (has_room && self->policy->connection != NULL &&
         relay_connection_next_event (self->policy->connection, &event)) {
    if (event.type == MQTT_EVENT_MESSAGE)
      has_room = relay_batch_add (&batch, self->policy->connection, &event);
    else if (commit (self, &batch))
      take_event (self, &event);
  }
  commit (self, &batch);

  /* The rest waits for the next turn of the main loop, and so does the socket. */
  if (!has_room)
    relay_schedule_queue (self->info.schedule);
  if (self->policy->connection != NULL)
    relay_connection_set_paused (self->policy->connection, !has_room);
}

static void
reconcile (gpointer user_data)
{
  RelayAccount *self = user_data;

  relay_connection_policy_read_proofs (self->policy);
  grant_proof (self);
  read_connection (self);
  relay_connection_policy_reconcile (self->policy);
  /* During an AUTH, nobody could tell which credential an answer is about. */
  if (get_subscriptions (self) != NULL && self->policy->connection->next_credential == NULL)
    relay_broker_subscriptions_reconcile (get_subscriptions (self));
  relay_connection_policy_flush (self->policy);

  for (guint i = 0; i < self->info.members->len; i++) {
    const RelayMember *member = self->info.members->pdata[i];

    member->events->reconcile (member->user_data);
  }
  relay_stale_topics_save (self->stale);
  self->reconciled (self, self->user_data);
}

RelayAccount *
relay_account_new (const RelayContext *context, const RelayAppRecord *record, const char *client_id,
                   RelayRateLimits *rate_limits, RelayAccountReconciled reconciled,
                   gpointer user_data)
{
  RelayAccount *self = g_new (RelayAccount, 1);

  self->info = (RelayAccountInfo){
      .context = context,
      .kind = relay_broker_kind_get (record->kind),
      .url = g_strdup (record->url),
      .project = g_strdup (record->project),
      .user_id = g_strdup (record->user_id),
      .client_id = g_strdup (client_id),
      .dial_url = g_strdup (record->url),
      .own_topic = g_strconcat ("users/", record->user_id, NULL),
      .members = g_ptr_array_new (),
      .desired = relay_desired_topics_new (on_desired_topic_changed, self),
      .schedule = relay_schedule_new (context->clock, reconcile, self),
      .rate_limits = rate_limits,
  };
  self->policy = relay_connection_policy_new (&self->info);
  self->router = relay_router_new (&self->info);
  self->stale = relay_stale_topics_new (&self->info);
  self->replayed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->reconciled = reconciled;
  self->user_data = user_data;
  relay_schedule_queue (self->info.schedule);
  return self;
}

void
relay_account_free (RelayAccount *self)
{
  g_assert (self->info.members->len == 0);

  relay_connection_policy_free (self->policy);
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
  relay_desired_topics_free (self->info.desired);
  relay_schedule_free (self->info.schedule);
  g_free (self);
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

void
relay_account_forget_app (RelayAccount *self, const char *app)
{
  relay_stale_topics_forget_app (self->stale, app);
}

static RelayCredential *
find_credential (RelayAccount *self, const RelayCredential *like)
{
  const RelayConnection *connection = self->policy->connection;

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
  relay_connection_policy_hurry (self->policy);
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
  relay_connection_policy_try_disk (self->policy);
}

void
relay_account_network_changed (RelayAccount *self, gboolean resumed)
{
  relay_connection_policy_network_changed (self->policy, resumed);
}

gboolean
relay_account_is_connected (const RelayAccount *self)
{
  return relay_connection_policy_is_connected (self->policy);
}

gboolean
relay_account_can_connect (const RelayAccount *self)
{
  return relay_choose_credential (&self->info, RELAY_RANK_UNPROVEN_APP, NULL) != NULL;
}

const char *
relay_account_get_last_error (const RelayAccount *self)
{
  return self->policy->last_error;
}

const GError *
relay_account_get_storage_failure (const RelayAccount *self)
{
  return self->policy->storage_failure;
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
