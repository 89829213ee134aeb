/* What a client session sends, within the server's limits. */
#include "mqtt/session-private.h"

#include <string.h>

/* Session Expiry, Maximum Packet Size, and the three of authentication. */
#define MAX_CONNECT_PROPERTIES 5

static GBytes *
steal_output (MqttSession *self)
{
  gsize length;
  guint8 *data = g_byte_array_steal (self->output, &length);

  return g_bytes_new_take (data, length);
}

gboolean
mqtt_session_queue (MqttSession *self, const MqttPacket *packet)
{
  if (self->output->len > 0 && mqtt_packet_measure (packet) > self->max_output - self->output->len)
    g_queue_push_tail (&self->full_output, steal_output (self));
  return mqtt_packet_encode (packet, self->max_outgoing, self->output); /* [MQTT-3.2.2-15] */
}

GBytes *
mqtt_session_take_output (MqttSession *self, gint64 now)
{
  GBytes *bytes = g_queue_pop_head (&self->full_output);

  if (bytes == NULL && self->output->len > 0)
    bytes = steal_output (self);
  if (bytes != NULL)
    self->last_output = now;
  return bytes;
}

/* Returns the end of what it added. */
static MqttProperty *
add_authentication (MqttProperty *next, const MqttAuthentication *authentication)
{
  *next++ = (MqttProperty){MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = authentication->method};
  *next++ = (MqttProperty){MQTT_PROPERTY_AUTHENTICATION_DATA, .text = authentication->data,
                           .length = strlen (authentication->data)};
  if (authentication->property_name != NULL)
    *next++ = (MqttProperty){MQTT_PROPERTY_USER, .name = authentication->property_name,
                             .text = authentication->property_value};
  return next;
}

/* Without its credentials a session cannot go on. */
static void
queue_credentials (MqttSession *self, const MqttPacket *packet)
{
  if (!mqtt_session_queue (self, packet))
    mqtt_session_fail (self, MQTT_REASON_PACKET_TOO_LARGE, "the credential does not fit a packet");
}

void
mqtt_session_queue_connect (MqttSession *self, const MqttConnectOptions *options)
{
  MqttProperty properties[MAX_CONNECT_PROPERTIES];
  MqttProperty *next = properties;
  MqttPacket packet = {
      .type = MQTT_PACKET_CONNECT,
      .connect.client_id = options->client_id,
      .connect.clean_start = options->clean_start,
      .connect.keep_alive = options->keep_alive,
      .connect.username = options->username,
      .connect.password = options->password,
      .connect.password_length = options->password != NULL ? strlen (options->password) : 0,
  };

  if (options->session_expiry > 0)
    *next++ = (MqttProperty){MQTT_PROPERTY_SESSION_EXPIRY, options->session_expiry};
  if (options->max_incoming > 0)
    *next++ = (MqttProperty){MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, options->max_incoming};
  if (options->authentication != NULL)
    next = add_authentication (next, options->authentication);

  packet.properties = (MqttProperties){properties, (gsize) (next - properties)};
  queue_credentials (self, &packet);
}

void
mqtt_session_reauthenticate (MqttSession *self, const MqttAuthentication *authentication)
{
  MqttProperty properties[MAX_CONNECT_PROPERTIES];
  MqttProperty *end = add_authentication (properties, authentication);
  MqttPacket packet = {
      .type = MQTT_PACKET_AUTH,
      .reason_code = MQTT_REASON_REAUTHENTICATE,
      .properties = {properties, (gsize) (end - properties)},
  };

  g_return_if_fail (!self->reauthenticating);
  if (self->state != MQTT_SESSION_CONNECTED)
    return;

  self->reauthenticating = TRUE;
  queue_credentials (self, &packet);
}

static gboolean
can_request (MqttSession *self)
{
  return self->state == MQTT_SESSION_CONNECTED && g_hash_table_size (self->requests) < G_MAXUINT16;
}

/* Gives the packet an id that is not in use [MQTT-2.2.1-3], and queues it if it fits. */
static gboolean
queue_request (MqttSession *self, MqttPacket *packet, MqttRequest request)
{
  guint16 id = self->last_packet_id;

  do
    id++;
  while (id == 0 || g_hash_table_contains (self->requests, GUINT_TO_POINTER (id)));

  packet->packet_id = id;
  if (!mqtt_session_queue (self, packet))
    return FALSE;

  self->last_packet_id = id;
  g_hash_table_insert (self->requests, GUINT_TO_POINTER (id), g_memdup2 (&request, sizeof request));
  return TRUE;
}

/* Shortens the list of filters to the longest that fits. Doubling before bisecting keeps the cost
 * near that of the packet itself, however many filters are left for later ones. */
static void
fit_filters (MqttSession *self, MqttPacket *packet)
{
  gsize fits = 0;
  gsize too_many = packet->filters.count + 1;

  while (fits + 1 < too_many) {
    packet->filters.count = MIN (2 * fits + 1, (fits + too_many) / 2);
    if (mqtt_packet_measure (packet) <= self->max_outgoing)
      fits = packet->filters.count;
    else
      too_many = packet->filters.count;
  }
  packet->filters.count = fits;
}

static gsize
queue_filters (MqttSession *self, MqttPacket *packet, MqttPacketType answer, guint16 *packet_id)
{
  fit_filters (self, packet);
  if (packet->filters.count == 0 || !can_request (self) ||
      !queue_request (self, packet, (MqttRequest){answer, packet->filters.count}))
    return 0;

  *packet_id = packet->packet_id;
  return packet->filters.count;
}

gsize
mqtt_session_subscribe (MqttSession *self, const MqttSubscription *subscriptions, gsize count,
                        guint32 subscription_id, guint16 *packet_id)
{
  const MqttProperty id = {MQTT_PROPERTY_SUBSCRIPTION_ID, subscription_id};
  MqttPacket packet = {
      .type = MQTT_PACKET_SUBSCRIBE,
      .properties = {&id, subscription_id != 0 && self->has_subscription_ids ? 1 : 0},
      .filters = {subscriptions, count},
  };

  return queue_filters (self, &packet, MQTT_PACKET_SUBACK, packet_id);
}

gsize
mqtt_session_unsubscribe (MqttSession *self, const char *const *filters, gsize count,
                          guint16 *packet_id)
{
  g_autofree MqttSubscription *items = g_new0 (MqttSubscription, count);
  MqttPacket packet = {.type = MQTT_PACKET_UNSUBSCRIBE, .filters = {items, count}};

  for (gsize i = 0; i < count; i++)
    items[i].filter = filters[i];
  return queue_filters (self, &packet, MQTT_PACKET_UNSUBACK, packet_id);
}

static MqttProperty *
list_message_properties (const MqttMessage *message, gsize *count)
{
  const char *const *pairs = message->user_properties;
  gsize n_pairs = pairs != NULL ? g_strv_length ((char **) pairs) / 2 : 0;
  MqttProperty *properties = g_new (MqttProperty, 2 + n_pairs);
  MqttProperty *next = properties;

  if (message->expiry > 0)
    *next++ = (MqttProperty){MQTT_PROPERTY_MESSAGE_EXPIRY, message->expiry};
  if (message->content_type != NULL)
    *next++ = (MqttProperty){MQTT_PROPERTY_CONTENT_TYPE, .text = message->content_type};
  for (gsize i = 0; i < n_pairs; i++)
    *next++ = (MqttProperty){MQTT_PROPERTY_USER, .name = pairs[2 * i], .text = pairs[2 * i + 1]};

  *count = (gsize) (next - properties);
  return properties;
}

guint8
mqtt_session_publish (MqttSession *self, const MqttMessage *message, guint16 *packet_id)
{
  MqttPacket packet = {
      .type = MQTT_PACKET_PUBLISH,
      .publish = {message->topic, message->payload, message->payload_length, message->qos},
  };
  g_autofree MqttProperty *properties = list_message_properties (message, &packet.properties.count);
  gboolean queued;

  packet.properties.items = properties;
  if (self->state != MQTT_SESSION_CONNECTED)
    return MQTT_REASON_UNSPECIFIED_ERROR;
  if (message->qos > self->maximum_qos) /* [MQTT-3.2.2-11] */
    return MQTT_REASON_QOS_NOT_SUPPORTED;

  if (message->qos == 0)
    queued = mqtt_session_queue (self, &packet);
  else if (self->unacknowledged < self->receive_maximum && can_request (self)) /* [MQTT-3.3.4-7] */
    queued = queue_request (self, &packet, (MqttRequest){MQTT_PACKET_PUBACK});
  else
    return MQTT_REASON_RECEIVE_MAXIMUM_EXCEEDED;
  if (!queued)
    return MQTT_REASON_PACKET_TOO_LARGE;

  if (message->qos > 0)
    self->unacknowledged++;
  *packet_id = packet.packet_id;
  return MQTT_REASON_SUCCESS;
}

guint16
mqtt_session_get_receive_maximum (MqttSession *self)
{
  return self->receive_maximum;
}

void
mqtt_session_acknowledge (MqttSession *self, guint16 packet_id)
{
  if (self->state == MQTT_SESSION_CONNECTED)
    mqtt_session_queue (self, &(MqttPacket){.type = MQTT_PACKET_PUBACK, .packet_id = packet_id});
}

void
mqtt_session_disconnect (MqttSession *self, guint8 reason_code, gboolean discard)
{
  const MqttProperty expire_now = {MQTT_PROPERTY_SESSION_EXPIRY, 0};
  MqttPacket packet = {
      .type = MQTT_PACKET_DISCONNECT,
      .reason_code = reason_code,
      .properties = {&expire_now, discard && self->has_expiry ? 1 : 0},
  };

  if (self->state == MQTT_SESSION_CONNECTED)
    mqtt_session_queue (self, &packet);
  self->state = MQTT_SESSION_ENDED;
}
