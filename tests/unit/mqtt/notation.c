/* Bytes and packets as text, so that tests can state and compare them. */
#include "notation.h"

GByteArray *
notation_parse (const char *notation)
{
  GByteArray *bytes = g_byte_array_new ();

  for (const char *at = notation; *at != '\0'; at++) {
    if (*at == '\'') {
      gsize length = strcspn (at + 1, "'");

      g_byte_array_append (bytes, (const guint8 *) at + 1, length);
      at += length + 1;
    } else if (*at != ' ') {
      guint8 byte = g_ascii_xdigit_value (at[0]) * 16 + g_ascii_xdigit_value (at[1]);

      g_assert_true (g_ascii_isxdigit (at[0]) && g_ascii_isxdigit (at[1]));
      g_byte_array_append (bytes, &byte, 1);
      at++;
    }
  }
  return bytes;
}

static void
append_hex (GString *text, gconstpointer data, gsize length)
{
  for (gsize i = 0; data != NULL && i < length; i++) {
    g_string_append_c (text, "0123456789ABCDEF"[((const guint8 *) data)[i] >> 4]);
    g_string_append_c (text, "0123456789ABCDEF"[((const guint8 *) data)[i] & 15]);
  }
}

void
notation_assert_bytes (gconstpointer data, gsize length, const char *expected)
{
  g_autoptr (GByteArray) bytes = notation_parse (expected);
  g_autoptr (GString) actual_hex = g_string_new (NULL);
  g_autoptr (GString) expected_hex = g_string_new (NULL);

  append_hex (actual_hex, data, length);
  append_hex (expected_hex, bytes->data, bytes->len);
  g_assert_cmpstr (actual_hex->str, ==, expected_hex->str);
}

static void
append_string (GString *text, const char *string)
{
  g_string_append_printf (text, string != NULL ? " '%s'" : " none", string);
}

static void
append_properties (GString *text, const MqttProperties *properties)
{
  for (gsize i = 0; i < properties->count; i++) {
    const MqttProperty *property = &properties->items[i];

    g_string_append_printf (text, " {%02X %u ", property->id, property->number);
    append_hex (text, property->text, property->length);
    append_string (text, property->name);
    append_string (text, property->length == 0 ? property->text : NULL);
    g_string_append_c (text, '}');
  }
}

static void
append_connect (GString *text, const MqttConnect *connect)
{
  g_string_append_printf (text, " %d %u", connect->clean_start, connect->keep_alive);
  append_string (text, connect->client_id);
  append_string (text, connect->username);
  g_string_append (text, connect->password != NULL ? " password " : " ");
  append_hex (text, connect->password, connect->password_length);
  append_string (text, connect->will.topic);
  g_string_append_printf (text, " %u %d ", connect->will.qos, connect->will.retain);
  append_hex (text, connect->will.payload, connect->will.payload_length);
  append_properties (text, &connect->will.properties);
}

char *
notation_describe (const MqttPacket *packet)
{
  GString *text = g_string_new (mqtt_packet_type_to_string (packet->type));
  const MqttPublish *publish = &packet->publish;

  g_string_append_printf (text, " id %u code %02X ", packet->packet_id, packet->reason_code);
  append_properties (text, &packet->properties);

  if (packet->type == MQTT_PACKET_CONNECT) {
    append_connect (text, &packet->connect);
  } else if (packet->type == MQTT_PACKET_CONNACK) {
    g_string_append_printf (text, " %d", packet->connack.session_present);
  } else if (packet->type == MQTT_PACKET_PUBLISH) {
    g_string_append_printf (text, " '%s' %u %d %d ", publish->topic, publish->qos, publish->dup,
                            publish->retain);
    append_hex (text, publish->payload, publish->payload_length);
  } else if (packet->type == MQTT_PACKET_SUBSCRIBE || packet->type == MQTT_PACKET_UNSUBSCRIBE) {
    for (gsize i = 0; i < packet->filters.count; i++) {
      const MqttSubscription *item = &packet->filters.items[i];

      g_string_append_printf (text, " '%s' %u %u %d %d", item->filter, item->qos,
                              item->retain_handling, item->no_local, item->retain_as_published);
    }
  } else {
    append_hex (text, packet->codes.items, packet->codes.count);
  }
  return g_string_free (text, FALSE);
}
