/* Subscriptions, delivery and replay. */
#include "delivery.h"

#include "appwrite/broker-limits.h"
#include "push-targets.h"

#include <string.h>

/* Sending */

static void
send_message (BrokerConnection *connection, const BrokerMessage *message, guint16 packet_id,
              gboolean dup)
{
  MqttProperty content_type = {.id = MQTT_PROPERTY_CONTENT_TYPE, .text = message->content_type};
  MqttPacket packet = {
      .type = MQTT_PACKET_PUBLISH,
      .packet_id = packet_id,
      .properties = {&content_type, message->content_type != NULL ? 1 : 0},
      .publish = {.topic = message->topic->name, .qos = packet_id != 0 ? 1 : 0, .dup = dup},
  };

  packet.publish.payload = g_bytes_get_data (message->payload, &packet.publish.payload_length);
  broker_connection_send (connection, &packet);
}

/* The client's Receive Maximum is ignored, as Appwrite does: only the packet ids set a bound. */
static void
send_tracked (BrokerConnection *connection, BrokerMessage *message, gboolean dup)
{
  gpointer id;

  broker_message_ref (message);
  if (g_hash_table_size (connection->delivery.in_flight) == G_MAXUINT16) {
    g_queue_push_tail (&connection->delivery.backlog, message);
    return;
  }
  do {
    connection->delivery.last_packet_id = connection->delivery.last_packet_id % G_MAXUINT16 + 1;
    id = GUINT_TO_POINTER (connection->delivery.last_packet_id);
  } while (g_hash_table_contains (connection->delivery.in_flight, id));
  g_hash_table_insert (connection->delivery.in_flight, id, message);
  send_message (connection, message, connection->delivery.last_packet_id, dup);
}

void
broker_handle_puback (BrokerConnection *connection, const MqttPacket *packet)
{
  gpointer id = GUINT_TO_POINTER (packet->packet_id);
  const BrokerMessage *message = g_hash_table_lookup (connection->delivery.in_flight, id);

  if (message == NULL)
    return;
  broker_message_acknowledge (message, connection->cursor_key);
  g_hash_table_remove (connection->delivery.in_flight, id);

  BrokerMessage *next = g_queue_pop_head (&connection->delivery.backlog);
  if (next != NULL) {
    send_tracked (connection, next, FALSE);
    broker_message_unref (next);
  }
}

static gboolean
is_own_topic (const BrokerIdentity *identity, const char *name)
{
  const char *prefix = identity->role == BROKER_ROLE_USER ? "users/" : BROKER_DEVICE_TOPIC_PREFIX;

  return identity->role != BROKER_ROLE_PUBLISHER && g_str_has_prefix (name, prefix) &&
         g_str_equal (name + strlen (prefix), identity->user->id);
}

static gboolean
may_read (const BrokerIdentity *identity, const BrokerTopic *topic)
{
  return is_own_topic (identity, topic->name) ||
         broker_user_is_subscriber (identity->project, identity->user, topic);
}

static gboolean
has_expired (const BrokerConnection *connection)
{
  return connection->identity.expires <= broker_now (connection->broker);
}

static gboolean
fan_out (Broker *broker, BrokerMessage *message)
{
  gboolean heard = FALSE;

  for (guint i = 0; i < broker->connections->len; i++) {
    BrokerConnection *connection = broker->connections->pdata[i];
    gpointer qos = NULL;

    if (!g_hash_table_lookup_extended (connection->delivery.filters, message->topic, NULL, &qos) ||
        !broker_connection_is_live (connection) ||
        !may_read (&connection->identity, message->topic))
      continue;
    heard = TRUE;
    /* Appwrite notices an expired credential only when it has a message to deliver. */
    if (has_expired (connection))
      broker_connection_disconnect (connection, MQTT_REASON_NOT_AUTHORIZED, BROKER_UNAUTHORIZED);
    else if (GPOINTER_TO_UINT (qos) > 0 && message->qos > 0)
      send_tracked (connection, message, FALSE);
    else
      send_message (connection, message, 0, FALSE);
  }
  return heard;
}

/* Returns whether any connection was there to get it. */
static gboolean
append_and_send (Broker *broker, BrokerTopic *topic, BrokerMessage *draft, guint32 seconds)
{
  draft->expires = broker_now (broker) + MIN (seconds, BROKER_LEDGER_SECONDS);
  return fan_out (broker, broker_topic_append (topic, draft, broker->settings.replay_depth));
}

void
broker_publish_via (Broker *broker, BrokerTopic *topic, GBytes *payload,
                    const BrokerProvider *provider)
{
  append_and_send (broker, topic, &(BrokerMessage){.payload = payload, .qos = provider->qos},
                   provider->expiry);
}

void
broker_publish (Broker *broker, BrokerTopic *topic, GBytes *payload)
{
  append_and_send (broker, topic, &(BrokerMessage){.payload = payload, .qos = 1},
                   BROKER_LEDGER_SECONDS);
}

/* The per-device dialect's publisher */

static guint8
publish_to_device (Broker *broker, const MqttPacket *packet)
{
  const MqttPublish *publish = &packet->publish;

  if (!g_str_has_prefix (publish->topic, BROKER_DEVICE_TOPIC_PREFIX))
    return MQTT_REASON_NOT_AUTHORIZED;

  /* A token that was never issued has no ledger, so that publishers cannot fill the memory. */
  BrokerTopic *topic = g_hash_table_lookup (broker->devices->topics, publish->topic);
  if (topic == NULL)
    return MQTT_REASON_NO_MATCHING_SUBSCRIBERS;

  g_autoptr (GBytes) payload = g_bytes_new (publish->payload, publish->payload_length);
  g_autofree char *type =
      g_strdup (mqtt_properties_get_text (&packet->properties, MQTT_PROPERTY_CONTENT_TYPE));
  BrokerMessage draft = {.payload = payload, .qos = 1, .content_type = type};
  guint32 expiry =
      mqtt_properties_get_number (&packet->properties, MQTT_PROPERTY_MESSAGE_EXPIRY, G_MAXUINT32);
  return append_and_send (broker, topic, &draft, expiry) ? MQTT_REASON_SUCCESS
                                                         : MQTT_REASON_NO_MATCHING_SUBSCRIBERS;
}

void
broker_handle_publish (BrokerConnection *connection, const MqttPacket *packet)
{
  /* Appwrite ignores a client's PUBLISH, and never acknowledges it. */
  if (connection->identity.role != BROKER_ROLE_PUBLISHER)
    return;

  const BrokerRejection *rejection =
      g_hash_table_lookup (connection->broker->rejections, packet->publish.topic);
  guint8 code =
      rejection != NULL ? rejection->code : publish_to_device (connection->broker, packet);
  if (packet->publish.qos == 0)
    return;
  broker_connection_answer (connection, MQTT_PACKET_PUBACK, packet->packet_id, code,
                            rejection != NULL ? rejection->reason : NULL);
}

/* Subscribing */

/* NULL if the filter is denied. */
static BrokerTopic *
authorize (const BrokerConnection *connection, const char *filter)
{
  const BrokerIdentity *identity = &connection->identity;
  BrokerTopic *topic = is_own_topic (identity, filter)
                           ? broker_project_ensure_topic (identity->project, filter)
                           : g_hash_table_lookup (identity->project->topics, filter);

  return topic != NULL && may_read (identity, topic) && !has_expired (connection) ? topic : NULL;
}

static void
report_loss (const BrokerConnection *connection, const BrokerTopic *topic, gsize count,
             const char *cause)
{
  if (count > 0)
    broker_journal_add_loss (&connection->broker->journal, topic->name, count, cause);
}

/* What is replayed is queued at once, and so precedes the SUBACK. */
static void
replay (BrokerConnection *connection, BrokerTopic *topic, guint8 qos)
{
  const Broker *broker = connection->broker;
  gboolean lazy = connection->identity.role == BROKER_ROLE_USER && !topic->offered;
  gsize lost = broker_topic_add_cursor (topic, connection->cursor_key, lazy);

  if (qos == 0 || topic->last_sequence == 0)
    return;
  report_loss (connection, topic, lost, "there is no cursor before a user's first push");

  g_autoptr (GPtrArray) missed = broker_topic_replay (
      topic, connection->cursor_key, broker->settings.replay_depth, broker_now (broker), &lost);
  report_loss (connection, topic, lost, "older than the replay depth");
  for (guint i = 0; i < missed->len; i++)
    send_tracked (connection, missed->pdata[i], TRUE);
}

void
broker_replay_early (BrokerConnection *connection, const MqttPacket *packet)
{
  for (gsize i = 0; i < packet->filters.count; i++) {
    BrokerTopic *topic = authorize (connection, packet->filters.items[i].filter);

    if (topic == NULL)
      continue;
    replay (connection, topic, MIN (packet->filters.items[i].qos, topic->qos));
    g_hash_table_insert (connection->delivery.replayed, topic,
                         GSIZE_TO_POINTER (topic->last_sequence));
  }
}

/* Whichever of the two acknowledges a message moves the cursor past it for both. */
static gboolean
shares_cursor (const BrokerConnection *connection, const BrokerTopic *topic)
{
  const GPtrArray *connections = connection->broker->connections;

  for (guint i = 0; i < connections->len; i++) {
    const BrokerConnection *other = connections->pdata[i];

    if (other != connection && broker_connection_is_live (other) &&
        g_hash_table_contains (other->delivery.filters, topic) &&
        g_str_equal (other->cursor_key, connection->cursor_key))
      return TRUE;
  }
  return FALSE;
}

/* Returns the SUBACK's code. */
static guint8
subscribe (BrokerConnection *connection, const MqttSubscription *request)
{
  BrokerTopic *topic = authorize (connection, request->filter);
  gpointer replayed_to = NULL;

  if (topic == NULL)
    return (guint8) connection->broker->settings.denial_code;

  guint8 qos = MIN (request->qos, topic->qos);
  gboolean is_new =
      g_hash_table_insert (connection->delivery.filters, topic, GUINT_TO_POINTER (qos));
  if (!g_hash_table_steal_extended (connection->delivery.replayed, topic, NULL, &replayed_to))
    replay (connection, topic, qos);
  else if (is_new)
    report_loss (connection, topic, topic->last_sequence - GPOINTER_TO_SIZE (replayed_to),
                 "sent while its SUBSCRIBE was being handled");
  if (is_new && qos > 0 && shares_cursor (connection, topic))
    broker_journal_add_violation (&connection->broker->journal,
                                  "two connections with one client id share a cursor");
  return qos;
}

static guint8
unsubscribe (BrokerConnection *connection, const MqttSubscription *request)
{
  BrokerTopic *topic = g_hash_table_lookup (connection->identity.project->topics, request->filter);

  return g_hash_table_remove (connection->delivery.filters, topic) ||
                 connection->identity.role == BROKER_ROLE_USER
             ? MQTT_REASON_SUCCESS
             : MQTT_REASON_NO_SUBSCRIPTION_EXISTED;
}

static void
answer_each (BrokerConnection *connection, const MqttPacket *request, MqttPacketType type,
             guint8 (*handle) (BrokerConnection *, const MqttSubscription *))
{
  g_autofree guint8 *codes = g_malloc (request->filters.count);
  MqttPacket answer = {
      .type = type,
      .packet_id = request->packet_id,
      .codes = {codes, request->filters.count},
  };

  for (gsize i = 0; i < request->filters.count; i++)
    codes[i] = handle (connection, &request->filters.items[i]);
  broker_connection_send (connection, &answer);
}

/* PHP turns such a key of an array into an integer: 42 and -1, but not 007. */
static gboolean
is_php_integer (const char *filter)
{
  g_autofree char *written =
      g_strdup_printf ("%" G_GINT64_FORMAT, g_ascii_strtoll (filter, NULL, 10));

  return g_str_equal (filter, written);
}

/* Ends the connection unless the SUBSCRIBE is within Appwrite's limits. */
static gboolean
check_limits (BrokerConnection *connection, const MqttPacket *packet)
{
  const BrokerSettings *settings = &connection->broker->settings;
  BrokerRate *rate = settings->subscribes_per_user ? &connection->identity.user->subscribes
                                                   : &connection->delivery.subscribes;

  if (!broker_rate_allows (rate, APPWRITE_SUBSCRIBES_PER_MINUTE, broker_now (connection->broker))) {
    broker_connection_fail (connection, "over 32 SUBSCRIBEs a minute",
                            MQTT_REASON_MESSAGE_RATE_TOO_HIGH, BROKER_RATE_LIMITED);
    return FALSE;
  }
  if (settings->max_filters > 0 && packet->filters.count > settings->max_filters) {
    g_autofree char *violation =
        g_strdup_printf ("over %u filters in a SUBSCRIBE", settings->max_filters);

    broker_connection_fail (connection, violation, MQTT_REASON_QUOTA_EXCEEDED, NULL);
    return FALSE;
  }
  for (gsize i = 0; i < packet->filters.count; i++) {
    if (is_php_integer (packet->filters.items[i].filter)) {
      g_message ("Closing connection %u as Appwrite does: the topic %s is an integer",
                 connection->id, packet->filters.items[i].filter);
      broker_connection_close (connection);
      return FALSE;
    }
  }
  return TRUE;
}

void
broker_handle_subscribe (BrokerConnection *connection, const MqttPacket *packet)
{
  if (connection->identity.role != BROKER_ROLE_USER || check_limits (connection, packet))
    answer_each (connection, packet, MQTT_PACKET_SUBACK, subscribe);
}

void
broker_handle_unsubscribe (BrokerConnection *connection, const MqttPacket *packet)
{
  answer_each (connection, packet, MQTT_PACKET_UNSUBACK, unsubscribe);
}
