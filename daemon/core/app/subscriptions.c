/* Stores an app's subscriptions, and works out what it wants of each topic. */
#include "core/app/subscriptions.h"

static void
free_options (gpointer data)
{
  g_free (((RelayTopicOptions *) data)->title);
  g_free (data);
}

RelaySubscriptions *
relay_subscriptions_new (const RelayRegistration *app, RelayPushTarget *target)
{
  RelaySubscriptions *self = g_new (RelaySubscriptions, 1);

  *self = (RelaySubscriptions){
      app, target, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_options),
      g_ptr_array_new (), g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL)};
  return self;
}

void
relay_subscriptions_free (RelaySubscriptions *self)
{
  g_hash_table_unref (self->stored);
  g_ptr_array_unref (self->requests);
  g_hash_table_unref (self->released);
  g_free (self);
}

gboolean
relay_subscriptions_is_joined (const RelaySubscriptions *self, const char *topic)
{
  const RelayMember *member = self->app->member;
  const RelayMemberTopic *wanted = g_hash_table_lookup (member->topics, topic);

  return wanted != NULL && (wanted->options.flags & RELAY_TOPIC_JOIN) &&
         !g_str_equal (topic, member->account->own_topic);
}

/* A request only ever adds to what is stored: one that fails must not have cost a message. */
static void
update_topic (RelaySubscriptions *self, const char *topic)
{
  const RelayTopicOptions *stored = g_hash_table_lookup (self->stored, topic);
  RelayMemberTopic wanted = {stored != NULL ? *stored : (RelayTopicOptions){0},
                             .later = stored == NULL};
  gboolean is_wanted = stored != NULL;

  for (guint i = 0; i < self->requests->len; i++) {
    const RelayTopicRequest *request = self->requests->pdata[i];

    if (g_hash_table_contains (request->set, topic)) {
      RelayTopicOptions merged = relay_topic_request_merge (request, stored);

      relay_topic_options_widen (&wanted.options, &merged);
      wanted.later &= request->joining;
      wanted.awaited = is_wanted = TRUE;
    }
  }
  relay_member_set_topic (self->app->member, topic, is_wanted ? &wanted : NULL);
  relay_push_target_set_joined (self->target, topic, relay_subscriptions_is_joined (self, topic));
}

static void
update_topics (RelaySubscriptions *self, const RelayTopicRequest *request)
{
  for (guint i = 0; i < request->topics->len; i++)
    update_topic (self, request->topics->pdata[i]);
}

void
relay_subscriptions_load (RelaySubscriptions *self, const char *topic,
                          const RelayTopicOptions *options)
{
  RelayTopicOptions *copy = g_new (RelayTopicOptions, 1);

  *copy = (RelayTopicOptions){options->flags, g_strdup (options->title)};
  g_hash_table_insert (self->stored, g_strdup (topic), copy);
  update_topic (self, topic);
}

static void
unload (RelaySubscriptions *self, const char *topic)
{
  self->changed |= g_hash_table_remove (self->stored, topic);
  update_topic (self, topic);
}

void
relay_subscriptions_add_request (RelaySubscriptions *self, RelayTopicRequest *request)
{
  g_ptr_array_add (self->requests, request);
  update_topics (self, request);
}

void
relay_subscriptions_end_joining (RelaySubscriptions *self, RelayTopicRequest *request)
{
  relay_topic_request_end_joining (request);
  update_topics (self, request);
}

void
relay_subscriptions_remove_request (RelaySubscriptions *self, RelayTopicRequest *request)
{
  g_ptr_array_remove (self->requests, request);
  for (guint i = 0; i < request->topics->len; i++) {
    if (!g_hash_table_contains (self->released, request->topics->pdata[i]))
      g_hash_table_add (self->released, g_strdup (request->topics->pdata[i]));
  }
}

void
relay_subscriptions_end_removals (RelaySubscriptions *self)
{
  GHashTableIter iter;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->released);
  while (g_hash_table_iter_next (&iter, &topic, NULL))
    update_topic (self, topic);
  g_hash_table_remove_all (self->released);
}

static GPtrArray *
list_dropped (RelaySubscriptions *self, const RelayTopicRequest *request)
{
  GPtrArray *dropped = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iter;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->stored);
  while (request->spared != NULL && g_hash_table_iter_next (&iter, &topic, NULL)) {
    if (relay_topic_request_drops (request, topic))
      g_ptr_array_add (dropped, g_strdup (topic));
  }
  return dropped;
}

/* Stores `request` (nullable) and the removal of `dropped`, all or nothing. */
static gboolean
store_changes (RelaySubscriptions *self, const RelayTopicRequest *request, GPtrArray *dropped,
               GError **error)
{
  RelayStore *store = self->app->context->store;
  g_autoptr (GPtrArray) changed = g_ptr_array_new ();

  relay_store_begin (store);
  for (guint i = 0; i < dropped->len; i++) {
    if (g_hash_table_contains (self->stored, dropped->pdata[i]))
      relay_store_remove_subscription (store, self->app->name, dropped->pdata[i]);
  }
  for (guint i = 0; request != NULL && i < request->topics->len; i++) {
    char *topic = request->topics->pdata[i];
    const RelayTopicOptions *stored = g_hash_table_lookup (self->stored, topic);
    RelayTopicOptions options = relay_topic_request_merge (request, stored);

    if (stored == NULL || stored->flags != options.flags ||
        g_strcmp0 (stored->title, options.title) != 0) {
      relay_store_save_subscription (store, self->app->name, topic, &options);
      g_ptr_array_add (changed, topic);
    }
  }
  if (!relay_store_commit (store, error))
    return FALSE;

  for (guint i = 0; i < dropped->len; i++)
    unload (self, dropped->pdata[i]);
  for (guint i = 0; i < changed->len; i++) {
    RelayTopicOptions options =
        relay_topic_request_merge (request, g_hash_table_lookup (self->stored, changed->pdata[i]));

    relay_subscriptions_load (self, changed->pdata[i], &options);
    self->changed = TRUE;
  }
  return TRUE;
}

gboolean
relay_subscriptions_store_request (RelaySubscriptions *self, const RelayTopicRequest *request,
                                   GError **error)
{
  g_autoptr (GPtrArray) dropped = list_dropped (self, request);

  if (!store_changes (self, request, dropped, error))
    return FALSE;
  for (guint i = 0; self->requests->pdata[i] != request; i++)
    relay_topic_request_spare (self->requests->pdata[i], request);
  return TRUE;
}

gboolean
relay_subscriptions_drop (RelaySubscriptions *self, GPtrArray *topics, GError **error)
{
  return store_changes (self, NULL, topics, error);
}

static RelayTopicOptions
change_options (const RelayUserChange *change, const RelayTopicOptions *options)
{
  return (RelayTopicOptions){options->flags & ~(change->clears_join ? (guint) RELAY_TOPIC_JOIN : 0),
                             options->title};
}

static const RelayTopicOptions *
find_own (RelaySubscriptions *self, const RelayUserChange *change)
{
  return change->old_own_topic != NULL ? g_hash_table_lookup (self->stored, change->old_own_topic)
                                       : NULL;
}

void
relay_subscriptions_write_user_change (RelaySubscriptions *self, const RelayUserChange *change)
{
  RelayStore *store = self->app->context->store;
  const RelayTopicOptions *own = find_own (self, change);
  RelayTopicOptions *stored, options;
  GHashTableIter iter;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->stored);
  while (change->clears_join && g_hash_table_iter_next (&iter, &topic, (gpointer *) &stored)) {
    options = change_options (change, stored);
    if (options.flags != stored->flags)
      relay_store_save_subscription (store, self->app->name, topic, &options);
  }
  if (own != NULL) {
    options = change_options (change, own);
    relay_store_remove_subscription (store, self->app->name, change->old_own_topic);
    relay_store_save_subscription (store, self->app->name, change->new_own_topic, &options);
  }
}

void
relay_subscriptions_apply_user_change (RelaySubscriptions *self, const RelayUserChange *change,
                                       gboolean new_member)
{
  const RelayTopicOptions *own = find_own (self, change);
  RelayTopicOptions *stored;
  GHashTableIter iter;
  gpointer topic;

  if (!new_member && !change->clears_join)
    return;

  for (guint i = 0; i < self->requests->len; i++) {
    if (change->old_own_topic != NULL)
      relay_topic_request_rename (self->requests->pdata[i], change->old_own_topic,
                                  change->new_own_topic);
    if (change->clears_join)
      relay_topic_request_clear_join (self->requests->pdata[i]);
  }
  if (own != NULL) {
    relay_subscriptions_load (self, change->new_own_topic, own);
    unload (self, change->old_own_topic);
  }

  g_hash_table_iter_init (&iter, self->stored);
  while (g_hash_table_iter_next (&iter, &topic, (gpointer *) &stored)) {
    self->changed |= change_options (change, stored).flags != stored->flags;
    *stored = change_options (change, stored);
    update_topic (self, topic);
  }
  for (guint i = 0; i < self->requests->len; i++)
    update_topics (self, self->requests->pdata[i]);
  /* Also without subscriptions: a receiver learns from it that it faces another inbox. */
  self->changed |= new_member;
}

static RelaySubscriptionStatus
get_status (const RelaySubscriptions *self, const char *topic, const RelayTopicOptions *options)
{
  RelaySubscriptionStatus status = {topic, options, RELAY_GRANT_PENDING};
  RelayGrant row = RELAY_GRANT_ACTIVE;
  const char *cause;

  if (self->app->member->proven)
    status.grant = relay_account_get_grant (self->app->account, topic, &status.qos);
  if ((options->flags & RELAY_TOPIC_JOIN) && relay_subscriptions_is_joined (self, topic))
    row = relay_push_target_get_answer (self->target, topic, &cause);
  /* Until the row is made, the broker's denial is not the last word. */
  if (row == RELAY_GRANT_DENIED ||
      (row == RELAY_GRANT_PENDING && status.grant == RELAY_GRANT_DENIED))
    status.grant = row;
  return status;
}

static int
compare_topics (gconstpointer a, gconstpointer b)
{
  return strcmp (((const RelaySubscriptionStatus *) a)->topic,
                 ((const RelaySubscriptionStatus *) b)->topic);
}

GArray *
relay_subscriptions_list (const RelaySubscriptions *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (RelaySubscriptionStatus));
  GHashTableIter iter;
  gpointer topic, options;

  g_hash_table_iter_init (&iter, self->stored);
  while (g_hash_table_iter_next (&iter, &topic, &options)) {
    RelaySubscriptionStatus status = get_status (self, topic, options);

    g_array_append_val (list, status);
  }
  g_array_sort (list, compare_topics);
  return list;
}

void
relay_subscriptions_note_answer (RelaySubscriptions *self, const char *topic)
{
  self->changed |= topic == NULL || g_hash_table_contains (self->stored, topic);
}

void
relay_subscriptions_announce (RelaySubscriptions *self)
{
  const RelayAppEnvironment *environment = self->app->environment;

  if (self->changed)
    environment->listener->subscriptions_changed (self->app->name, environment->user_data);
  self->changed = FALSE;
}
