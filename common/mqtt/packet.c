/* Turns packets into bytes (MQTT 3). */
#include "mqtt/packet.h"

#include "mqtt/flags.h"
#include "mqtt/property-private.h"

const char *
mqtt_packet_type_to_string (MqttPacketType type)
{
  static const char *const names[] = {
      "reserved", "CONNECT",  "CONNACK",    "PUBLISH", "PUBACK",      "PUBREC",
      "PUBREL",   "PUBCOMP",  "SUBSCRIBE",  "SUBACK",  "UNSUBSCRIBE", "UNSUBACK",
      "PINGREQ",  "PINGRESP", "DISCONNECT", "AUTH",
  };

  g_return_val_if_fail (type < G_N_ELEMENTS (names), names[0]);
  return names[type];
}

static guint
flag_if (gboolean condition, guint flag)
{
  return condition ? flag : 0;
}

static guint
connect_flags (const MqttConnect *connect)
{
  const MqttWill *will = &connect->will;
  guint will_flags = MQTT_CONNECT_WILL | (guint) will->qos << MQTT_CONNECT_WILL_QOS_SHIFT |
                     flag_if (will->retain, MQTT_CONNECT_WILL_RETAIN);

  return flag_if (connect->clean_start, MQTT_CONNECT_CLEAN_START) |
         flag_if (will->topic != NULL, will_flags) |
         flag_if (connect->password != NULL, MQTT_CONNECT_PASSWORD) |
         flag_if (connect->username != NULL, MQTT_CONNECT_USERNAME);
}

static void
write_connect (MqttWriter *writer, const MqttPacket *packet)
{
  const MqttConnect *connect = &packet->connect;

  mqtt_write_string (writer, MQTT_PROTOCOL_NAME);
  mqtt_write_integer (writer, MQTT_PROTOCOL_VERSION, 1);
  mqtt_write_integer (writer, connect_flags (connect), 1);
  mqtt_write_integer (writer, connect->keep_alive, 2);
  mqtt_write_properties (writer, &packet->properties);
  mqtt_write_string (writer, connect->client_id);
  if (connect->will.topic != NULL) {
    mqtt_write_properties (writer, &connect->will.properties);
    mqtt_write_string (writer, connect->will.topic);
    mqtt_write_binary (writer, connect->will.payload, connect->will.payload_length);
  }
  if (connect->username != NULL)
    mqtt_write_string (writer, connect->username);
  if (connect->password != NULL)
    mqtt_write_binary (writer, connect->password, connect->password_length);
}

static void
write_publish (MqttWriter *writer, const MqttPacket *packet)
{
  mqtt_write_string (writer, packet->publish.topic);
  if (packet->publish.qos > 0)
    mqtt_write_integer (writer, packet->packet_id, 2);
  mqtt_write_properties (writer, &packet->properties);
  mqtt_write_bytes (writer, packet->publish.payload, packet->publish.payload_length);
}

static guint
subscription_options (const MqttSubscription *subscription)
{
  return subscription->qos | flag_if (subscription->no_local, MQTT_SUBSCRIBE_NO_LOCAL) |
         flag_if (subscription->retain_as_published, MQTT_SUBSCRIBE_RETAIN_AS_PUBLISHED) |
         (guint) subscription->retain_handling << MQTT_SUBSCRIBE_RETAIN_HANDLING_SHIFT;
}

static void
write_filters (MqttWriter *writer, const MqttPacket *packet)
{
  mqtt_write_integer (writer, packet->packet_id, 2);
  mqtt_write_properties (writer, &packet->properties);
  for (gsize i = 0; i < packet->filters.count; i++) {
    mqtt_write_string (writer, packet->filters.items[i].filter);
    if (packet->type == MQTT_PACKET_SUBSCRIBE)
      mqtt_write_integer (writer, subscription_options (&packet->filters.items[i]), 1);
  }
}

/* Success without properties needs no bytes. After a reason code, AUTH alone must still state that
 * it has no properties (MQTT 3.4.2.1, 3.14.2.2.1, 3.15.2.1). */
static void
write_outcome (MqttWriter *writer, const MqttPacket *packet)
{
  gboolean has_properties = packet->properties.count > 0;

  if (packet->reason_code == MQTT_REASON_SUCCESS && !has_properties)
    return;
  mqtt_write_integer (writer, packet->reason_code, 1);
  if (has_properties || packet->type == MQTT_PACKET_AUTH)
    mqtt_write_properties (writer, &packet->properties);
}

static void
write_body (MqttWriter *writer, const MqttPacket *packet)
{
  switch (packet->type) {
  case MQTT_PACKET_CONNECT:
    write_connect (writer, packet);
    break;
  case MQTT_PACKET_CONNACK:
    mqtt_write_integer (writer,
                        flag_if (packet->connack.session_present, MQTT_CONNACK_SESSION_PRESENT), 1);
    mqtt_write_integer (writer, packet->reason_code, 1);
    mqtt_write_properties (writer, &packet->properties);
    break;
  case MQTT_PACKET_PUBLISH:
    write_publish (writer, packet);
    break;
  case MQTT_PACKET_PUBACK:
    mqtt_write_integer (writer, packet->packet_id, 2);
    write_outcome (writer, packet);
    break;
  case MQTT_PACKET_SUBSCRIBE:
  case MQTT_PACKET_UNSUBSCRIBE:
    write_filters (writer, packet);
    break;
  case MQTT_PACKET_SUBACK:
  case MQTT_PACKET_UNSUBACK:
    mqtt_write_integer (writer, packet->packet_id, 2);
    mqtt_write_properties (writer, &packet->properties);
    mqtt_write_bytes (writer, packet->codes.items, packet->codes.count);
    break;
  case MQTT_PACKET_DISCONNECT:
  case MQTT_PACKET_AUTH:
    write_outcome (writer, packet);
    break;
  case MQTT_PACKET_PINGREQ:
  case MQTT_PACKET_PINGRESP:
    break;
  }
}

static void
write_header (MqttWriter *writer, const MqttPacket *packet, gsize body_length)
{
  guint flags = mqtt_fixed_flags (packet->type);

  if (packet->type == MQTT_PACKET_PUBLISH)
    flags = flag_if (packet->publish.retain, MQTT_PUBLISH_RETAIN) |
            (guint) packet->publish.qos << MQTT_PUBLISH_QOS_SHIFT |
            flag_if (packet->publish.dup, MQTT_PUBLISH_DUP);

  mqtt_write_integer (writer, packet->type << MQTT_HEADER_TYPE_SHIFT | flags, 1);
  mqtt_write_varint (writer, body_length);
}

static gsize
measure (const MqttPacket *packet, gsize *body_length)
{
  MqttWriter writer = {0};

  write_body (&writer, packet);
  *body_length = writer.length;
  write_header (&writer, packet, *body_length);
  return writer.overflowed ? G_MAXSIZE : writer.length;
}

gsize
mqtt_packet_measure (const MqttPacket *packet)
{
  gsize body_length;

  return measure (packet, &body_length);
}

gboolean
mqtt_packet_encode (const MqttPacket *packet, gsize largest, GByteArray *output)
{
  gsize body_length;
  gsize size = measure (packet, &body_length);
  MqttWriter writer = {.length = output->len};

  if (size > MIN (largest, MQTT_MAX_PACKET_SIZE))
    return FALSE;

  g_byte_array_set_size (output, output->len + (guint) size);
  writer.data = output->data;
  write_header (&writer, packet, body_length);
  write_body (&writer, packet);
  return TRUE;
}
