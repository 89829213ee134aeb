/* Keeps the account's desired topics in step with those of one app. */
#include "core/account/member.h"

#include "mqtt/topic.h"

static void
free_topic (gpointer data)
{
  RelayMemberTopic *wanted = data;

  g_free (wanted->options.title);
  g_free (wanted);
}

RelayMember *
relay_member_new (const RelayAccountInfo *account, const char *app, const RelayMemberEvents *events,
                  gpointer user_data)
{
  RelayMember *self = g_new (RelayMember, 1);

  *self = (RelayMember){
      .account = account,
      .app = g_strdup (app),
      .events = events,
      .user_data = user_data,
      .topics = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_topic),
      .patterns = g_hash_table_new (g_str_hash, g_str_equal),
  };
  return self;
}

/* An app without proof may learn nothing through the connection, so nothing is asked for it. */
static RelayDesire
get_desire (const RelayMember *self, const RelayMemberTopic *wanted)
{
  if (wanted == NULL)
    return 0;
  if (wanted->later || !self->proven)
    return RELAY_DESIRE_LATER;
  return (relay_topic_options_get_qos (&wanted->options) > 0 ? RELAY_DESIRE_QOS_1
                                                             : RELAY_DESIRE_QOS_0) |
         (wanted->awaited ? RELAY_DESIRE_AWAITED : 0);
}

void
relay_member_free (RelayMember *self)
{
  GHashTableIter iter;
  gpointer topic, wanted;

  g_hash_table_iter_init (&iter, self->topics);
  while (g_hash_table_iter_next (&iter, &topic, &wanted))
    relay_desired_topics_change (self->account->desired, topic, self->app,
                                 get_desire (self, wanted), 0);

  g_hash_table_unref (self->patterns);
  g_hash_table_unref (self->topics);
  g_clear_pointer (&self->credential, relay_credential_unref);
  g_free (self->app);
  g_free (self);
}

void
relay_member_set_credential (RelayMember *self, RelayCredential *credential)
{
  g_autoptr (RelayCredential) old = self->credential;

  self->credential = relay_credential_ref (credential);
  relay_schedule_queue (self->account->schedule);
}

void
relay_member_set_proven (RelayMember *self)
{
  GHashTableIter iter;
  gpointer topic, wanted;

  if (self->proven)
    return;
  self->proven = TRUE;
  g_hash_table_iter_init (&iter, self->topics);
  while (g_hash_table_iter_next (&iter, &topic, &wanted))
    relay_desired_topics_change (self->account->desired, topic, self->app, RELAY_DESIRE_LATER,
                                 get_desire (self, wanted));
  relay_schedule_queue (self->account->schedule);
}

void
relay_member_set_awaiting (RelayMember *self, gboolean awaiting)
{
  self->awaiting = awaiting;
  relay_schedule_queue (self->account->schedule);
}

static RelayMemberTopic *
add_topic (RelayMember *self, const char *topic)
{
  RelayMemberTopic *entry = g_new0 (RelayMemberTopic, 1);
  char *key = g_strdup (topic);

  g_hash_table_insert (self->topics, key, entry);
  if (mqtt_topic_filter_is_pattern (key))
    g_hash_table_add (self->patterns, key);
  return entry;
}

void
relay_member_set_topic (RelayMember *self, const char *topic, const RelayMemberTopic *wanted)
{
  RelayMemberTopic *entry = g_hash_table_lookup (self->topics, topic);

  relay_desired_topics_change (self->account->desired, topic, self->app, get_desire (self, entry),
                               get_desire (self, wanted));
  if (wanted == NULL) {
    g_hash_table_remove (self->patterns, topic);
    g_hash_table_remove (self->topics, topic);
  } else {
    if (entry == NULL)
      entry = add_topic (self, topic);
    g_free (entry->options.title);
    *entry = *wanted;
    entry->options.title = g_strdup (wanted->options.title);
  }
  relay_schedule_queue (self->account->schedule);
}
