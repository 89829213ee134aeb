/* Stores messages before they are acknowledged. */
#include "core/account/batch.h"
#include "core/account/subscription-id.h"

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
deliver (RelayBatch *self, GArray *recipients, const MqttMessage *publish)
{
  g_autoptr (GVariant) user_properties = pack_user_properties (publish->user_properties);
  g_autofree char *id = appwrite_envelope_read_id (publish->payload, publish->payload_length);
  RelayMessage message = {
      .topic = publish->topic,
      .payload = publish->payload,
      .payload_length = publish->payload_length,
      .qos = publish->qos,
      .received = self->received,
      .content_type = publish->content_type,
      .user_properties = user_properties,
  };
  RelayArrival arrival = {&message, id};
  gboolean was_new = FALSE;

  for (guint i = 0; i < recipients->len; i++) {
    const RelayRecipient *to = &g_array_index (recipients, RelayRecipient, i);

    if (was_new)
      relay_store_share_message (self->account->context->store, &message);
    was_new |= to->member->events->deliver (&to->options, &arrival, to->member->user_data);
  }
  appwrite_envelope_clear (&arrival.envelope);
  return was_new;
}

static void
report_missed (GArray *recipients)
{
  for (guint i = 0; i < recipients->len; i++) {
    const RelayMember *member = g_array_index (recipients, RelayRecipient, i).member;

    member->events->missed (member->user_data);
  }
}

/* Counts a replayed message that was new. Returns whether the replay is full, so that older ones
 * may have been left out. */
static gboolean
count_replayed (RelayBatch *self, const char *topic)
{
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (self->replayed, topic)) + 1;

  if (self->account->kind->replay_depth == 0)
    return FALSE;
  g_hash_table_insert (self->replayed, g_strdup (topic), GUINT_TO_POINTER (count));
  return count >= self->account->kind->replay_depth;
}

gboolean
relay_batch_add (RelayBatch *self, RelayConnection *connection, const MqttEvent *event)
{
  const RelayAccountInfo *account = self->account;
  const MqttMessage *publish = &event->message;
  RelayBrokerSubscriptions *subscriptions = connection->subscriptions;
  GArray *recipients = relay_router_route (self->router, subscriptions, event);

  if (self->packet_ids == NULL) {
    self->packet_ids = g_array_new (FALSE, FALSE, sizeof (guint16));
    self->received = relay_date (account->context);
    relay_store_begin_unflushed (account->context->store);
  }
  if (publish->qos > 0)
    g_array_append_val (self->packet_ids, event->packet_id);
  self->largest = MAX (self->largest, publish->payload_length);

  if (recipients->len == 0) {
    /* The identifier shows that the session holds this very topic, perhaps for an app that signed
     * out while offline. */
    if (event->n_subscription_ids > 0 && event->subscription_ids[0] == RELAY_EXACT_SUBSCRIPTION_ID)
      relay_broker_subscriptions_update (subscriptions, publish->topic, TRUE);
  } else if (event->truncated) {
    g_message ("Skipping a message from %s that is too large", account->url);
    report_missed (recipients);
  } else if (deliver (self, recipients, publish) && event->redelivered &&
             count_replayed (self, publish->topic)) {
    report_missed (recipients);
  }
  return !relay_store_should_commit (account->context->store);
}

gboolean
relay_batch_commit (RelayBatch *self, RelayConnection *connection, GError **error)
{
  const RelayAccountInfo *account = self->account;
  RelayDesktop *desktop = account->context->desktop;
  g_autoptr (GArray) packet_ids = g_steal_pointer (&self->packet_ids);
  gboolean stored;

  if (packet_ids == NULL)
    return TRUE;

  desktop->write_batch (desktop);
  stored = relay_store_commit (account->context->store, error);
  desktop->end_batch (desktop, stored);
  for (guint i = 0; i < account->members->len; i++) {
    const RelayMember *member = account->members->pdata[i];

    member->events->end_batch (stored, member->user_data);
  }

  /* The apps have their replies by now. The broker is told only once the disk has the messages. */
  if (!stored || !relay_store_flush (account->context->store, error)) {
    relay_router_reset (self->router);
    return FALSE;
  }
  for (guint i = 0; i < packet_ids->len; i++)
    mqtt_session_acknowledge (connection->session, g_array_index (packet_ids, guint16, i));
  if (packet_ids->len > 0)
    relay_broker_subscriptions_note_messages (connection->subscriptions);
  self->largest = 0;
  return TRUE;
}
