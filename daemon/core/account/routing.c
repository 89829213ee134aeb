/* Matches a message against the apps' filters.
 *
 * Where filters overlap, a broker may send a copy for each (MQTT 3.3.4). A copy goes to the apps
 * whose filter its Subscription Identifier names. An app with two such filters takes the first
 * only: copies follow each other, with the same content and different identifiers. */
#include "core/account/routing.h"

#include "mqtt/topic.h"

#define MAX_COPIES 256

struct RelayRouter {
  const RelayAccountInfo *account;
  GArray *recipients; /* RelayRecipient */

  /* About the last message and its copies so far. */
  guint content_hash;
  GArray *ids;       /* guint32 */
  GHashTable *taken; /* the set of members that have it; only compared */
};

RelayRouter *
relay_router_new (const RelayAccountInfo *account)
{
  RelayRouter *self = g_new (RelayRouter, 1);

  *self =
      (RelayRouter){account, g_array_new (FALSE, FALSE, sizeof (RelayRecipient)), 0,
                    g_array_new (FALSE, FALSE, sizeof (guint32)), g_hash_table_new (NULL, NULL)};
  return self;
}

void
relay_router_free (RelayRouter *self)
{
  g_array_unref (self->recipients);
  g_array_unref (self->ids);
  g_hash_table_unref (self->taken);
  g_free (self);
}

void
relay_router_reset (RelayRouter *self)
{
  g_array_set_size (self->ids, 0);
  g_hash_table_remove_all (self->taken);
}

static gboolean
has_id (const MqttEvent *event, guint32 id)
{
  for (gsize i = 0; i < event->n_subscription_ids; i++) {
    if (event->subscription_ids[i] == id)
      return TRUE;
  }
  return FALSE;
}

static void
track_copies (RelayRouter *self, const MqttEvent *event)
{
  g_autoptr (GBytes) payload =
      g_bytes_new_static (event->message.payload, event->message.payload_length);
  guint hash = g_str_hash (event->message.topic) ^ g_bytes_hash (payload);
  gboolean is_copy = hash == self->content_hash && self->ids->len < MAX_COPIES;

  for (guint i = 0; is_copy && i < self->ids->len; i++)
    is_copy = !has_id (event, g_array_index (self->ids, guint32, i));
  if (!is_copy)
    relay_router_reset (self);
  self->content_hash = hash;
  g_array_append_vals (self->ids, event->subscription_ids, (guint) event->n_subscription_ids);
}

/* A lasting session resumes before we ask again. Appwrite grants no wildcard, and one that is
 * merely asked for must not catch the other apps' topics. */
static gboolean
is_in_force (RelayRouter *self, RelayBrokerSubscriptions *subscriptions, const char *pattern)
{
  RelayGrant grant = relay_broker_subscriptions_get_grant (subscriptions, pattern, NULL);

  return grant == RELAY_GRANT_ACTIVE ||
         (grant == RELAY_GRANT_PENDING && self->account->kind->session_expiry > 0);
}

typedef struct {
  RelayRecipient recipient;
  gboolean by_topic;
  gboolean by_id;
} Match;

static void
add_filter (Match *match, const char *filter, const MqttEvent *event)
{
  const RelayMemberTopic *wanted = g_hash_table_lookup (match->recipient.member->topics, filter);

  if (wanted == NULL || wanted->later)
    return;
  relay_topic_options_widen (&match->recipient.options, &wanted->options);
  match->by_topic = TRUE;
  match->by_id |=
      event->n_subscription_ids > 0 && has_id (event, relay_subscription_id_for_filter (filter));
}

static Match
match_member (RelayRouter *self, RelayBrokerSubscriptions *subscriptions, const RelayMember *member,
              const MqttEvent *event)
{
  Match match = {{member}};
  GHashTableIter iter;
  gpointer pattern;

  if (!member->proven)
    return match;
  add_filter (&match, event->message.topic, event);
  g_hash_table_iter_init (&iter, member->patterns);
  while (g_hash_table_iter_next (&iter, &pattern, NULL)) {
    if (mqtt_topic_matches (pattern, event->message.topic) &&
        is_in_force (self, subscriptions, pattern))
      add_filter (&match, pattern, event);
  }
  return match;
}

GArray *
relay_router_route (RelayRouter *self, RelayBrokerSubscriptions *subscriptions,
                    const MqttEvent *event)
{
  GPtrArray *members = self->account->members;
  gboolean has_ids = event->n_subscription_ids > 0;
  gboolean id_is_known = FALSE;

  if (has_ids)
    track_copies (self, event);

  /* A message that was queued for a filter that is gone goes by its topic alone. */
  g_array_set_size (self->recipients, 0);
  for (guint i = 0; i < members->len; i++) {
    Match match = match_member (self, subscriptions, members->pdata[i], event);

    if (match.by_id && !id_is_known)
      g_array_set_size (self->recipients, 0);
    id_is_known |= match.by_id;
    if ((id_is_known ? match.by_id : match.by_topic) &&
        !(has_ids && g_hash_table_contains (self->taken, match.recipient.member)))
      g_array_append_val (self->recipients, match.recipient);
  }

  for (guint i = 0; has_ids && i < self->recipients->len; i++)
    g_hash_table_add (self->taken,
                      (gpointer) g_array_index (self->recipients, RelayRecipient, i).member);
  return self->recipients;
}
