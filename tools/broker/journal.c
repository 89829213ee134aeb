/* The journal of packets and violations. */
#include "journal.h"

#include <string.h>

#define MAX_ENTRIES 10000

static void
push_bounded (GQueue *queue, gpointer entry, GDestroyNotify free_entry)
{
  g_queue_push_tail (queue, entry);
  if (queue->length > MAX_ENTRIES)
    free_entry (g_queue_pop_head (queue));
}

void
broker_journal_clear (BrokerJournal *self)
{
  for (gsize type = 0; type < BROKER_PACKET_TYPES; type++)
    g_queue_clear_full (&self->records[type], g_rc_box_release);
  g_queue_clear_full (&self->calls, (GDestroyNotify) json_object_unref);
  g_queue_clear_full (&self->losses, g_free);
  g_queue_clear_full (&self->violations, g_free);
}

BrokerRecord *
broker_journal_add (BrokerJournal *self, guint connection_id, const MqttPacket *packet)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  mqtt_packet_encode (packet, MQTT_MAX_PACKET_SIZE, bytes);

  BrokerRecord *record = g_rc_box_alloc (sizeof (BrokerRecord) + bytes->len);
  record->connection_id = connection_id;
  record->time = g_get_monotonic_time ();
  record->size = bytes->len;
  memcpy (record->bytes, bytes->data, bytes->len);
  self->counts[packet->type]++;
  push_bounded (&self->records[packet->type], record, g_rc_box_release);
  return record;
}

void
broker_journal_add_violation (BrokerJournal *self, const char *text)
{
  g_message ("A client broke a rule: %s", text);
  push_bounded (&self->violations, g_strdup (text), g_free);
}

void
broker_journal_add_loss (BrokerJournal *self, const char *topic, gsize count, const char *cause)
{
  char *text = g_strdup_printf ("%zu on %s: %s", count, topic, cause);

  g_message ("A client missed messages, %s", text);
  push_bounded (&self->losses, text, g_free);
}

void
broker_journal_count_upgrade (BrokerJournal *self)
{
  self->upgrades++;
}

void
broker_journal_note_in_flight (BrokerJournal *self, guint in_flight)
{
  self->max_in_flight = MAX (self->max_in_flight, in_flight);
}

void
broker_journal_add_call (BrokerJournal *self, JsonObject *call)
{
  push_bounded (&self->calls, json_object_ref (call), (GDestroyNotify) json_object_unref);
}

MqttDecoder *
broker_record_decode (const BrokerRecord *self, MqttPacket *packet)
{
  MqttDecoder *decoder = mqtt_decoder_new (MQTT_MAX_PACKET_SIZE);

  mqtt_decoder_feed (decoder, self->bytes, self->size);
  if (!mqtt_decoder_next (decoder, packet, NULL))
    g_error ("A packet did not survive being encoded again");
  return decoder;
}

/* Passwords and payloads are binary data, and JSON holds only text. */
static void
set_text (JsonObject *object, const char *name, const char *data, gssize length)
{
  g_autofree char *text = data != NULL ? g_utf8_make_valid (data, length) : NULL;

  json_object_set_string_member (object, name, text);
}

static void
set_property (JsonObject *object, const char *name, const MqttPacket *packet, MqttPropertyId id)
{
  const MqttProperty *property = mqtt_properties_find (&packet->properties, id);

  if (property == NULL)
    json_object_set_null_member (object, name);
  else if (property->text != NULL)
    set_text (object, name, property->text, -1);
  else
    json_object_set_int_member (object, name, property->number);
}

static void
describe_authentication (JsonObject *object, const MqttPacket *packet)
{
  set_property (object, "method", packet, MQTT_PROPERTY_AUTHENTICATION_METHOD);
  set_property (object, "credential", packet, MQTT_PROPERTY_AUTHENTICATION_DATA);
  set_text (object, "project", mqtt_properties_get_user (&packet->properties, "projectId"), -1);
}

static void
describe_connect (JsonObject *object, const MqttPacket *packet)
{
  json_object_set_string_member (object, "client-id", packet->connect.client_id);
  json_object_set_boolean_member (object, "clean-start", packet->connect.clean_start);
  json_object_set_int_member (object, "keep-alive", packet->connect.keep_alive);
  set_property (object, "session-expiry", packet, MQTT_PROPERTY_SESSION_EXPIRY);
  set_property (object, "maximum-packet-size", packet, MQTT_PROPERTY_MAXIMUM_PACKET_SIZE);
  json_object_set_string_member (object, "username", packet->connect.username);
  describe_authentication (object, packet);
  if (packet->connect.password != NULL)
    set_text (object, "credential", packet->connect.password, -1);
}

static void
describe_publish (JsonObject *object, const MqttPacket *packet)
{
  const MqttPublish *publish = &packet->publish;

  json_object_set_string_member (object, "topic", publish->topic);
  json_object_set_int_member (object, "qos", publish->qos);
  set_text (object, "payload", (const char *) publish->payload, (gssize) publish->payload_length);
  set_property (object, "content-type", packet, MQTT_PROPERTY_CONTENT_TYPE);
  set_property (object, "expiry", packet, MQTT_PROPERTY_MESSAGE_EXPIRY);
}

static void
describe_subscribe (JsonObject *object, const MqttPacket *packet)
{
  JsonObject *filters = json_object_new ();

  for (gsize i = 0; i < packet->filters.count; i++)
    json_object_set_int_member (filters, packet->filters.items[i].filter,
                                packet->filters.items[i].qos);
  json_object_set_object_member (object, "filters", filters);
}

static void
describe_unsubscribe (JsonObject *object, const MqttPacket *packet)
{
  JsonArray *filters = json_array_new ();

  for (gsize i = 0; i < packet->filters.count; i++)
    json_array_add_string_element (filters, packet->filters.items[i].filter);
  json_object_set_array_member (object, "filters", filters);
}

JsonObject *
broker_record_describe (const BrokerRecord *self)
{
  static void (*const describers[BROKER_PACKET_TYPES]) (JsonObject *, const MqttPacket *) = {
      [MQTT_PACKET_CONNECT] = describe_connect,
      [MQTT_PACKET_PUBLISH] = describe_publish,
      [MQTT_PACKET_SUBSCRIBE] = describe_subscribe,
      [MQTT_PACKET_UNSUBSCRIBE] = describe_unsubscribe,
      [MQTT_PACKET_AUTH] = describe_authentication,
  };
  JsonObject *object = json_object_new ();
  MqttPacket packet;
  MqttDecoder *decoder = broker_record_decode (self, &packet);

  json_object_set_int_member (object, "connection", self->connection_id);
  json_object_set_double_member (object, "time", (double) self->time / G_USEC_PER_SEC);
  json_object_set_int_member (object, "size", (gint64) self->size);
  json_object_set_int_member (object, "packet-id", packet.packet_id);
  json_object_set_int_member (object, "reason-code", packet.reason_code);
  if (describers[packet.type] != NULL)
    describers[packet.type](object, &packet);
  mqtt_decoder_free (decoder);
  return object;
}
