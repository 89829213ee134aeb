/* The table of properties, and all that is driven by it (MQTT 2.2.2). */
#include "mqtt/property-private.h"

#include <string.h>

/* The fixed-width integers are their own widths. */
typedef enum {
  BYTE = 1,
  TWO_BYTES = 2,
  FOUR_BYTES = 4,
  VARINT,
  STRING,
  BINARY,
  PAIR,
} Kind;

typedef enum {
  ANY,
  ZERO_OR_ONE,
  NOT_ZERO,
} Range;

enum {
  WILL = 1U << MQTT_PLACE_WILL,
  CONNECT = 1U << MQTT_PACKET_CONNECT,
  CONNACK = 1U << MQTT_PACKET_CONNACK,
  PUBLISH = 1U << MQTT_PACKET_PUBLISH,
  SUBSCRIBE = 1U << MQTT_PACKET_SUBSCRIBE,
  DISCONNECT = 1U << MQTT_PACKET_DISCONNECT,
  AUTH = 1U << MQTT_PACKET_AUTH,
  MESSAGE = PUBLISH | WILL,
  HANDSHAKE = CONNECT | CONNACK,
  ACKS = CONNACK | 1U << MQTT_PACKET_PUBACK | 1U << MQTT_PACKET_SUBACK | 1U << MQTT_PACKET_UNSUBACK,
  EVERYWHERE = G_MAXUINT16,
};

typedef struct {
  Kind kind;
  guint places; /* 0 for an id that is not a property */
  Range range;
  guint repeats_in;
} Rule;

static const Rule rules[] = {
    [MQTT_PROPERTY_PAYLOAD_FORMAT] = {BYTE, MESSAGE, ZERO_OR_ONE},
    [MQTT_PROPERTY_MESSAGE_EXPIRY] = {FOUR_BYTES, MESSAGE},
    [MQTT_PROPERTY_CONTENT_TYPE] = {STRING, MESSAGE},
    [MQTT_PROPERTY_RESPONSE_TOPIC] = {STRING, MESSAGE},
    [MQTT_PROPERTY_CORRELATION_DATA] = {BINARY, MESSAGE},
    [MQTT_PROPERTY_SUBSCRIPTION_ID] = {VARINT, PUBLISH | SUBSCRIBE, NOT_ZERO, PUBLISH},
    [MQTT_PROPERTY_SESSION_EXPIRY] = {FOUR_BYTES, HANDSHAKE | DISCONNECT},
    [MQTT_PROPERTY_ASSIGNED_CLIENT_ID] = {STRING, CONNACK},
    [MQTT_PROPERTY_SERVER_KEEP_ALIVE] = {TWO_BYTES, CONNACK},
    [MQTT_PROPERTY_AUTHENTICATION_METHOD] = {STRING, HANDSHAKE | AUTH},
    [MQTT_PROPERTY_AUTHENTICATION_DATA] = {BINARY, HANDSHAKE | AUTH},
    [MQTT_PROPERTY_REQUEST_PROBLEM_INFORMATION] = {BYTE, CONNECT, ZERO_OR_ONE},
    [MQTT_PROPERTY_WILL_DELAY] = {FOUR_BYTES, WILL},
    [MQTT_PROPERTY_REQUEST_RESPONSE_INFORMATION] = {BYTE, CONNECT, ZERO_OR_ONE},
    [MQTT_PROPERTY_RESPONSE_INFORMATION] = {STRING, CONNACK},
    [MQTT_PROPERTY_SERVER_REFERENCE] = {STRING, CONNACK | DISCONNECT},
    [MQTT_PROPERTY_REASON_STRING] = {STRING, ACKS | DISCONNECT | AUTH},
    [MQTT_PROPERTY_RECEIVE_MAXIMUM] = {TWO_BYTES, HANDSHAKE, NOT_ZERO},
    [MQTT_PROPERTY_TOPIC_ALIAS_MAXIMUM] = {TWO_BYTES, HANDSHAKE},
    [MQTT_PROPERTY_TOPIC_ALIAS] = {TWO_BYTES, PUBLISH},
    [MQTT_PROPERTY_MAXIMUM_QOS] = {BYTE, CONNACK, ZERO_OR_ONE},
    [MQTT_PROPERTY_RETAIN_AVAILABLE] = {BYTE, CONNACK, ZERO_OR_ONE},
    [MQTT_PROPERTY_USER] = {PAIR, EVERYWHERE, ANY, EVERYWHERE},
    [MQTT_PROPERTY_MAXIMUM_PACKET_SIZE] = {FOUR_BYTES, HANDSHAKE, NOT_ZERO},
    [MQTT_PROPERTY_WILDCARDS_AVAILABLE] = {BYTE, CONNACK, ZERO_OR_ONE},
    [MQTT_PROPERTY_SUBSCRIPTION_IDS_AVAILABLE] = {BYTE, CONNACK, ZERO_OR_ONE},
    [MQTT_PROPERTY_SHARED_SUBSCRIPTIONS_AVAILABLE] = {BYTE, CONNACK, ZERO_OR_ONE},
};

/* The ids that a list has had are the bits of one word. */
G_STATIC_ASSERT (G_N_ELEMENTS (rules) <= 64);

const MqttProperty *
mqtt_properties_find (const MqttProperties *self, MqttPropertyId id)
{
  for (gsize i = 0; i < self->count; i++) {
    if (self->items[i].id == id)
      return &self->items[i];
  }
  return NULL;
}

guint32
mqtt_properties_get_number (const MqttProperties *self, MqttPropertyId id, guint32 fallback)
{
  const MqttProperty *property = mqtt_properties_find (self, id);

  return property != NULL ? property->number : fallback;
}

const char *
mqtt_properties_get_text (const MqttProperties *self, MqttPropertyId id)
{
  const MqttProperty *property = mqtt_properties_find (self, id);

  return property != NULL ? property->text : NULL;
}

const char *
mqtt_properties_get_user (const MqttProperties *self, const char *name)
{
  for (gsize i = 0; i < self->count; i++) {
    if (self->items[i].id == MQTT_PROPERTY_USER && strcmp (self->items[i].name, name) == 0)
      return self->items[i].text;
  }
  return NULL;
}

static MqttProperty
read_value (MqttReader *reader, MqttPropertyId id)
{
  const Rule *rule = &rules[id];
  MqttProperty property = {.id = id};

  switch (rule->kind) {
  case BYTE:
  case TWO_BYTES:
  case FOUR_BYTES:
    property.number = mqtt_read_integer (reader, rule->kind);
    break;
  case VARINT:
    property.number = mqtt_read_varint (reader);
    break;
  case STRING:
    property.text = mqtt_read_string (reader);
    break;
  case BINARY:
    property.text = mqtt_read_binary (reader, &property.length);
    break;
  case PAIR:
    property.name = mqtt_read_string (reader);
    property.text = mqtt_read_string (reader);
    break;
  }

  if ((rule->range == ZERO_OR_ONE && property.number > 1) ||
      (rule->range == NOT_ZERO && property.number == 0))
    mqtt_reader_fail (reader, MQTT_ERROR_BAD_VALUE, "property 0x%02X may not be %u", id,
                      property.number);
  return property;
}

static void
read_list (MqttReader *reader, guint place, GArray *storage)
{
  guint here = 1U << place;
  guint64 seen = 0;

  while (mqtt_reader_get_left (reader) > 0) {
    guint32 id = mqtt_read_varint (reader);

    if (id >= G_N_ELEMENTS (rules) || rules[id].places == 0) {
      mqtt_reader_fail (reader, MQTT_ERROR_UNKNOWN_PROPERTY, "property 0x%02X is unknown", id);
    } else if ((rules[id].places & here) == 0) {
      mqtt_reader_fail (reader, MQTT_ERROR_UNKNOWN_PROPERTY, "property 0x%02X is out of place", id);
    } else if ((seen >> id & 1) != 0 && (rules[id].repeats_in & here) == 0) {
      mqtt_reader_fail (reader, MQTT_ERROR_REPEATED_PROPERTY, "property 0x%02X is repeated", id);
    } else {
      MqttProperty property = read_value (reader, id);

      g_array_append_val (storage, property);
      seen |= (guint64) 1 << id;
    }
  }
}

MqttProperties
mqtt_read_properties (MqttReader *reader, guint place, GArray *storage)
{
  guint8 *packet_end = reader->end;
  guint32 length = mqtt_read_varint (reader);

  if (length > mqtt_reader_get_left (reader))
    mqtt_reader_fail (reader, MQTT_ERROR_TRUNCATED, "the properties are cut off");
  if (length == 0 || reader->error != NULL)
    return (MqttProperties){0};

  g_array_set_size (storage, 0);
  reader->end = reader->at + length;
  read_list (reader, place, storage);
  reader->end = packet_end;
  if (reader->error != NULL)
    reader->at = packet_end;
  return (MqttProperties){(gconstpointer) storage->data, storage->len};
}

static void
write_property (MqttWriter *writer, const MqttProperty *property)
{
  g_assert (property->id < G_N_ELEMENTS (rules) && rules[property->id].places != 0);

  mqtt_write_varint (writer, property->id);
  switch (rules[property->id].kind) {
  case BYTE:
  case TWO_BYTES:
  case FOUR_BYTES:
    mqtt_write_integer (writer, property->number, rules[property->id].kind);
    break;
  case VARINT:
    mqtt_write_varint (writer, property->number);
    break;
  case STRING:
    mqtt_write_string (writer, property->text);
    break;
  case BINARY:
    mqtt_write_binary (writer, property->text, property->length);
    break;
  case PAIR:
    mqtt_write_string (writer, property->name);
    mqtt_write_string (writer, property->text);
    break;
  }
}

void
mqtt_write_properties (MqttWriter *writer, const MqttProperties *properties)
{
  MqttWriter measure = {0};

  for (gsize i = 0; i < properties->count; i++)
    write_property (&measure, &properties->items[i]);
  mqtt_write_varint (writer, measure.length);
  for (gsize i = 0; i < properties->count; i++)
    write_property (writer, &properties->items[i]);
}
