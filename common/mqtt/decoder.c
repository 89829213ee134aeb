/* Turns bytes into packets, as strictly as the specification asks (MQTT 3). */
#include "mqtt/decoder.h"

#include "mqtt/flags.h"
#include "mqtt/framer.h"
#include "mqtt/property-private.h"

#include <string.h>

/* A list that has grown past this many items is not kept for the next packet. */
#define RESTING_ITEMS 64

struct MqttDecoder {
  MqttFramer framer;
  GArray *properties;      /* (owned) MqttProperty */
  GArray *will_properties; /* (owned) MqttProperty */
  GArray *filters;         /* (owned) MqttSubscription */
};

MqttDecoder *
mqtt_decoder_new (gsize largest)
{
  MqttDecoder *self = g_new0 (MqttDecoder, 1);

  self->framer.largest = largest;
  self->properties = g_array_new (FALSE, FALSE, sizeof (MqttProperty));
  self->will_properties = g_array_new (FALSE, FALSE, sizeof (MqttProperty));
  self->filters = g_array_new (FALSE, FALSE, sizeof (MqttSubscription));
  return self;
}

void
mqtt_decoder_free (MqttDecoder *self)
{
  mqtt_framer_clear (&self->framer);
  g_array_unref (self->properties);
  g_array_unref (self->will_properties);
  g_array_unref (self->filters);
  g_free (self);
}

void
mqtt_decoder_truncate_large_messages (MqttDecoder *self)
{
  self->framer.truncates = TRUE;
}

void
mqtt_decoder_feed (MqttDecoder *self, const guint8 *data, gsize length)
{
  mqtt_framer_feed (&self->framer, data, length);
}

const guint8 *
mqtt_decoder_peek (MqttDecoder *self, gsize *length)
{
  return mqtt_framer_peek (&self->framer, length);
}

static void
require (MqttReader *reader, gboolean condition, MqttError code, const char *complaint)
{
  if (!condition)
    mqtt_reader_fail (reader, code, "%s", complaint);
}

static guint16
read_packet_id (MqttReader *reader)
{
  guint16 id = (guint16) mqtt_read_integer (reader, 2);

  require (reader, id != 0, MQTT_ERROR_BAD_VALUE, "the packet id is 0"); /* [MQTT-2.2.1-3] */
  return id;
}

/* Any failure is taken as one: to refuse an odd code would hide the Reason String beside it. */
static void
check_reason_code (MqttReader *reader, MqttPacketType type, guint8 code)
{
  gboolean valid = code == MQTT_REASON_SUCCESS || mqtt_reason_is_failure (code);

  if (type == MQTT_PACKET_PUBACK)
    valid |= code == MQTT_REASON_NO_MATCHING_SUBSCRIBERS;
  else if (type == MQTT_PACKET_SUBACK)
    valid |= code <= MQTT_REASON_GRANTED_QOS_2;
  else if (type == MQTT_PACKET_UNSUBACK)
    valid |= code == MQTT_REASON_NO_SUBSCRIPTION_EXISTED;
  else if (type == MQTT_PACKET_DISCONNECT)
    valid |= code == MQTT_REASON_DISCONNECT_WITH_WILL;
  else if (type == MQTT_PACKET_AUTH)
    valid = code == MQTT_REASON_SUCCESS || code == MQTT_REASON_CONTINUE_AUTHENTICATION ||
            code == MQTT_REASON_REAUTHENTICATE;

  if (!valid)
    mqtt_reader_fail (reader, MQTT_ERROR_BAD_VALUE, "the reason code may not be 0x%02X", code);
}

/* [MQTT-3.3.2-2], [MQTT-3.3.2-8], [MQTT-3.3.2-14] */
static void
check_message (MqttReader *reader, const char *topic, const MqttProperties *properties)
{
  const MqttProperty *alias = mqtt_properties_find (properties, MQTT_PROPERTY_TOPIC_ALIAS);
  const char *response_topic = mqtt_properties_get_text (properties, MQTT_PROPERTY_RESPONSE_TOPIC);

  require (reader, alias == NULL || alias->number != 0, MQTT_ERROR_BAD_TOPIC_ALIAS,
           "the Topic Alias is 0");
  require (reader, *topic != '\0' || alias != NULL, MQTT_ERROR_BAD_VALUE, "the topic is empty");
  require (reader, strpbrk (topic, "+#") == NULL, MQTT_ERROR_BAD_TOPIC_NAME,
           "the topic has a wildcard");
  require (reader, response_topic == NULL || strpbrk (response_topic, "+#") == NULL,
           MQTT_ERROR_BAD_VALUE, "the Response Topic has a wildcard");
}

static void
read_will (MqttDecoder *self, MqttReader *reader, guint flags, MqttWill *will)
{
  will->qos = flags >> MQTT_CONNECT_WILL_QOS_SHIFT & MQTT_TWO_BITS;
  will->retain = (flags & MQTT_CONNECT_WILL_RETAIN) != 0;
  if ((flags & MQTT_CONNECT_WILL) == 0) {
    require (reader, will->qos == 0 && !will->retain, MQTT_ERROR_BAD_FLAGS,
             "it has a will's flags but no will"); /* [MQTT-3.1.2-11], [MQTT-3.1.2-13] */
    return;
  }

  require (reader, will->qos != MQTT_TWO_BITS, MQTT_ERROR_BAD_FLAGS, "the will's QoS is 3");
  will->properties = mqtt_read_properties (reader, MQTT_PLACE_WILL, self->will_properties);
  will->topic = mqtt_read_string (reader);
  will->payload = (const guint8 *) mqtt_read_binary (reader, &will->payload_length);
  check_message (reader, will->topic, &will->properties);
}

static void
read_connect (MqttDecoder *self, MqttReader *reader, MqttPacket *packet)
{
  MqttConnect *connect = &packet->connect;
  const char *protocol = mqtt_read_string (reader);
  guint version = mqtt_read_integer (reader, 1);
  guint flags = mqtt_read_integer (reader, 1);

  require (reader, strcmp (protocol, MQTT_PROTOCOL_NAME) == 0 && version == MQTT_PROTOCOL_VERSION,
           MQTT_ERROR_UNSUPPORTED_VERSION, "it is not for MQTT 5");
  require (reader, (flags & MQTT_CONNECT_RESERVED) == 0, MQTT_ERROR_BAD_FLAGS,
           "a reserved flag is set"); /* [MQTT-3.1.2-3] */

  connect->clean_start = (flags & MQTT_CONNECT_CLEAN_START) != 0;
  connect->keep_alive = (guint16) mqtt_read_integer (reader, 2);
  packet->properties = mqtt_read_properties (reader, packet->type, self->properties);
  require (reader,
           mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_DATA) == NULL ||
               mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_METHOD) !=
                   NULL,
           MQTT_ERROR_BAD_VALUE, "it has Authentication Data but no method");

  connect->client_id = mqtt_read_string (reader);
  read_will (self, reader, flags, &connect->will);
  if (flags & MQTT_CONNECT_USERNAME)
    connect->username = mqtt_read_string (reader);
  if (flags & MQTT_CONNECT_PASSWORD)
    connect->password = mqtt_read_binary (reader, &connect->password_length);
}

static void
read_connack (MqttDecoder *self, MqttReader *reader, MqttPacket *packet)
{
  guint flags = mqtt_read_integer (reader, 1);

  packet->reason_code = (guint8) mqtt_read_integer (reader, 1);
  packet->connack.session_present = (flags & MQTT_CONNACK_SESSION_PRESENT) != 0;

  /* Only earlier versions end here. */
  require (reader, mqtt_reader_get_left (reader) > 0, MQTT_ERROR_UNSUPPORTED_VERSION,
           "it is for MQTT 3.1.1");
  require (reader, flags <= MQTT_CONNACK_SESSION_PRESENT, MQTT_ERROR_BAD_FLAGS,
           "a reserved flag is set"); /* [MQTT-3.2.2-1] */
  check_reason_code (reader, packet->type, packet->reason_code);
  require (reader, flags == 0 || packet->reason_code == MQTT_REASON_SUCCESS, MQTT_ERROR_BAD_VALUE,
           "a refusal has Session Present"); /* [MQTT-3.2.2-6] */
  packet->properties = mqtt_read_properties (reader, packet->type, self->properties);
}

static void
read_publish (MqttDecoder *self, MqttReader *reader, guint flags, MqttPacket *packet)
{
  MqttPublish *publish = &packet->publish;

  publish->retain = (flags & MQTT_PUBLISH_RETAIN) != 0;
  publish->qos = flags >> MQTT_PUBLISH_QOS_SHIFT & MQTT_TWO_BITS;
  publish->dup = (flags & MQTT_PUBLISH_DUP) != 0;
  publish->topic = mqtt_read_string (reader);
  if (publish->qos > 0)
    packet->packet_id = read_packet_id (reader);
  if (!publish->truncated)
    packet->properties = mqtt_read_properties (reader, packet->type, self->properties);
  publish->payload = mqtt_read_rest (reader, &publish->payload_length);
  check_message (reader, publish->topic, &packet->properties);
}

/* A reason code and properties, of which a short form leaves out the second or both. */
static void
read_outcome (MqttDecoder *self, MqttReader *reader, MqttPacket *packet)
{
  if (mqtt_reader_get_left (reader) > 0)
    packet->reason_code = (guint8) mqtt_read_integer (reader, 1);
  check_reason_code (reader, packet->type, packet->reason_code);
  if (mqtt_reader_get_left (reader) > 0)
    packet->properties = mqtt_read_properties (reader, packet->type, self->properties);
}

static void
read_auth (MqttDecoder *self, MqttReader *reader, MqttPacket *packet)
{
  read_outcome (self, reader, packet);
  require (reader,
           packet->reason_code == MQTT_REASON_SUCCESS ||
               mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_METHOD) !=
                   NULL,
           MQTT_ERROR_BAD_VALUE, "it has no Authentication Method");
}

static void
read_subscription_options (MqttReader *reader, MqttSubscription *subscription)
{
  guint options = mqtt_read_integer (reader, 1);

  subscription->qos = options & MQTT_TWO_BITS;
  subscription->no_local = (options & MQTT_SUBSCRIBE_NO_LOCAL) != 0;
  subscription->retain_as_published = (options & MQTT_SUBSCRIBE_RETAIN_AS_PUBLISHED) != 0;
  subscription->retain_handling = options >> MQTT_SUBSCRIBE_RETAIN_HANDLING_SHIFT & MQTT_TWO_BITS;

  require (reader, (options & MQTT_SUBSCRIBE_RESERVED) == 0, MQTT_ERROR_BAD_FLAGS,
           "a reserved option is set"); /* [MQTT-3.8.3-5] */
  require (reader,
           subscription->qos != MQTT_TWO_BITS && subscription->retain_handling != MQTT_TWO_BITS,
           MQTT_ERROR_BAD_VALUE, "a QoS or Retain Handling is 3");
}

static void
read_filters (MqttDecoder *self, MqttReader *reader, MqttPacket *packet)
{
  packet->packet_id = read_packet_id (reader);
  packet->properties = mqtt_read_properties (reader, packet->type, self->properties);
  require (reader, mqtt_reader_get_left (reader) > 0, MQTT_ERROR_BAD_VALUE,
           "it has no filters"); /* [MQTT-3.8.3-2], [MQTT-3.10.3-2] */

  g_array_set_size (self->filters, 0);
  while (mqtt_reader_get_left (reader) > 0) {
    MqttSubscription subscription = {.filter = mqtt_read_string (reader)};

    if (packet->type == MQTT_PACKET_SUBSCRIBE)
      read_subscription_options (reader, &subscription);
    g_array_append_val (self->filters, subscription);
  }
  packet->filters.items = (gconstpointer) self->filters->data;
  packet->filters.count = self->filters->len;
}

static void
read_codes (MqttDecoder *self, MqttReader *reader, MqttPacket *packet)
{
  packet->packet_id = read_packet_id (reader);
  packet->properties = mqtt_read_properties (reader, packet->type, self->properties);
  packet->codes.items = mqtt_read_rest (reader, &packet->codes.count);
  require (reader, packet->codes.count > 0, MQTT_ERROR_BAD_VALUE, "it has no reason codes");
  for (gsize i = 0; i < packet->codes.count; i++)
    check_reason_code (reader, packet->type, packet->codes.items[i]);
}

static void
read_body (MqttDecoder *self, MqttReader *reader, guint flags, MqttPacket *packet)
{
  switch (packet->type) {
  case MQTT_PACKET_CONNECT:
    read_connect (self, reader, packet);
    break;
  case MQTT_PACKET_CONNACK:
    read_connack (self, reader, packet);
    break;
  case MQTT_PACKET_PUBLISH:
    read_publish (self, reader, flags, packet);
    break;
  case MQTT_PACKET_PUBACK:
    packet->packet_id = read_packet_id (reader);
    read_outcome (self, reader, packet);
    break;
  case MQTT_PACKET_SUBSCRIBE:
  case MQTT_PACKET_UNSUBSCRIBE:
    read_filters (self, reader, packet);
    break;
  case MQTT_PACKET_SUBACK:
  case MQTT_PACKET_UNSUBACK:
    read_codes (self, reader, packet);
    break;
  case MQTT_PACKET_DISCONNECT:
    read_outcome (self, reader, packet);
    break;
  case MQTT_PACKET_AUTH:
    read_auth (self, reader, packet);
    break;
  case MQTT_PACKET_PINGREQ:
  case MQTT_PACKET_PINGRESP:
    break;
  }
  require (reader, mqtt_reader_get_left (reader) == 0, MQTT_ERROR_TRAILING_BYTES,
           "bytes follow the last field");
}

static void
give_back (GArray *list)
{
  if (list->len > RESTING_ITEMS)
    g_free (g_array_steal (list, NULL));
}

gboolean
mqtt_decoder_next (MqttDecoder *self, MqttPacket *packet, GError **error)
{
  MqttFrame frame;
  MqttReader reader;

  give_back (self->properties);
  give_back (self->will_properties);
  give_back (self->filters);
  if (!mqtt_framer_next (&self->framer, &frame, error))
    return FALSE;

  memset (packet, 0, sizeof *packet);
  packet->type = frame.first_byte >> MQTT_HEADER_TYPE_SHIFT;
  if (frame.truncated)
    packet->publish.truncated = TRUE;
  reader = (MqttReader){.at = frame.body, .end = frame.body + frame.length};
  read_body (self, &reader, frame.first_byte & MQTT_HEADER_FLAGS, packet);
  if (reader.error == NULL)
    return TRUE;

  g_propagate_prefixed_error (error, reader.error,
                              "%s: ", mqtt_packet_type_to_string (packet->type));
  return FALSE;
}
