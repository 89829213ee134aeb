/* Turns packets into bytes and back, as strictly as the specification asks (MQTT 3). */
#include "mqtt/decoder.h"
#include "mqtt/flags.h"
#include "mqtt/framer.h"

#include <string.h>

/* A list that has grown past this many items is not kept for the next packet. */
#define RESTING_ITEMS 64
/* A will has properties of its own. It takes the place of the one packet type that is reserved. */
#define PLACE_WILL 0U

/* The data types (MQTT 1.5) */

/* The first failure sticks: it empties the reader, and later reads give zero or "". So a parser
 * reads straight on and looks at `error` once. */
typedef struct {
  guint8 *at;
  guint8 *end;
  GError *error; /* (owned) */
} Reader;

static gsize
count_left (const Reader *self)
{
  return (gsize) (self->end - self->at);
}

/* Without `data` it only measures. */
typedef struct {
  guint8 *data; /* (nullable) */
  gsize length;
  gboolean overflowed; /* a field was too long for its length prefix */
} Writer;

G_GNUC_PRINTF (3, 4)
static void
reader_fail (Reader *self, MqttError code, const char *format, ...)
{
  va_list arguments;

  self->at = self->end;
  if (self->error != NULL)
    return;

  va_start (arguments, format);
  self->error = g_error_new_valist (MQTT_ERROR, (int) code, format, arguments);
  va_end (arguments);
}

static guint8 *
take (Reader *self, gsize length)
{
  if (self->error != NULL || count_left (self) < length) {
    reader_fail (self, MQTT_ERROR_TRUNCATED, "a field is cut off");
    return NULL;
  }
  self->at += length;
  return self->at - length;
}

/* A big-endian integer of 1, 2 or 4 bytes. */
static guint32
read_integer (Reader *self, gsize width)
{
  const guint8 *bytes = take (self, width);
  guint32 value = 0;

  for (gsize i = 0; bytes != NULL && i < width; i++)
    value = value << 8 | bytes[i];
  return value;
}

static guint32
read_varint (Reader *self)
{
  guint32 value;
  int size = mqtt_varint_parse (self->at, count_left (self), &value);

  if (size > 0) {
    self->at += size;
    return value;
  }
  if (size == 0)
    reader_fail (self, MQTT_ERROR_TRUNCATED, "a variable byte integer is cut off");
  else
    reader_fail (self, MQTT_ERROR_BAD_INTEGER, "a variable byte integer is over-long");
  return 0;
}

/* Slides the bytes over their length prefix to make room for a NUL, which saves a copy. */
static const char *
read_binary (Reader *self, gsize *length)
{
  guint8 *prefix = self->at;
  gsize declared = read_integer (self, 2);
  const guint8 *bytes = take (self, declared);

  *length = 0;
  if (bytes == NULL)
    return "";

  memmove (prefix, bytes, declared);
  prefix[declared] = '\0';
  *length = declared;
  return (const char *) prefix;
}

static const char *
read_string (Reader *self)
{
  gsize length;
  const char *text = read_binary (self, &length);

  /* This refuses surrogates [MQTT-1.5.4-1] and U+0000 [MQTT-1.5.4-2] too. */
  if (g_utf8_validate_len (text, length, NULL))
    return text;

  reader_fail (self, MQTT_ERROR_BAD_UTF8, "a string is not valid UTF-8");
  return "";
}

static const guint8 *
read_rest (Reader *self, gsize *length)
{
  *length = count_left (self);
  self->at = self->end;
  return self->end - *length;
}

static void
write_bytes (Writer *self, gconstpointer data, gsize length)
{
  if (self->data != NULL && length > 0)
    memcpy (self->data + self->length, data, length);
  self->length += length;
}

static void
write_integer (Writer *self, guint32 value, gsize width)
{
  for (gsize i = 0; self->data != NULL && i < width; i++)
    self->data[self->length + i] = (guint8) (value >> (8 * (width - 1 - i)));
  self->length += width;
}

static void
write_varint (Writer *self, gsize value)
{
  if (value > MQTT_MAX_VARINT)
    self->overflowed = TRUE;

  for (; value > MQTT_VARINT_DIGIT; value >>= 7)
    write_integer (self, (value & MQTT_VARINT_DIGIT) | MQTT_VARINT_MORE, 1);
  write_integer (self, (guint32) value, 1);
}

static void
write_binary (Writer *self, gconstpointer data, gsize length)
{
  if (length > G_MAXUINT16)
    self->overflowed = TRUE;

  write_integer (self, (guint32) length, 2);
  write_bytes (self, data, length);
}

static void
write_string (Writer *self, const char *text)
{
  write_binary (self, text, strlen (text));
}

/* Properties (MQTT 2.2.2) */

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
  WILL = 1U << PLACE_WILL,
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
read_value (Reader *reader, MqttPropertyId id)
{
  const Rule *rule = &rules[id];
  MqttProperty property = {.id = id};

  switch (rule->kind) {
  case BYTE:
  case TWO_BYTES:
  case FOUR_BYTES:
    property.number = read_integer (reader, rule->kind);
    break;
  case VARINT:
    property.number = read_varint (reader);
    break;
  case STRING:
    property.text = read_string (reader);
    break;
  case BINARY:
    property.text = read_binary (reader, &property.length);
    break;
  case PAIR:
    property.name = read_string (reader);
    property.text = read_string (reader);
    break;
  }

  if ((rule->range == ZERO_OR_ONE && property.number > 1) ||
      (rule->range == NOT_ZERO && property.number == 0))
    reader_fail (reader, MQTT_ERROR_BAD_VALUE, "property 0x%02X may not be %u", id,
                 property.number);
  return property;
}

static void
read_list (Reader *reader, guint place, GArray *storage)
{
  guint here = 1U << place;
  guint64 seen = 0;

  while (count_left (reader) > 0) {
    guint32 id = read_varint (reader);

    if (id >= G_N_ELEMENTS (rules) || rules[id].places == 0) {
      reader_fail (reader, MQTT_ERROR_UNKNOWN_PROPERTY, "property 0x%02X is unknown", id);
    } else if ((rules[id].places & here) == 0) {
      reader_fail (reader, MQTT_ERROR_UNKNOWN_PROPERTY, "property 0x%02X is out of place", id);
    } else if ((seen >> id & 1) != 0 && (rules[id].repeats_in & here) == 0) {
      reader_fail (reader, MQTT_ERROR_REPEATED_PROPERTY, "property 0x%02X is repeated", id);
    } else {
      MqttProperty property = read_value (reader, id);

      g_array_append_val (storage, property);
      seen |= (guint64) 1 << id;
    }
  }
}

/* `place` is the packet's type, or PLACE_WILL. The result lies in `storage`, an array of
 * MqttProperty whose earlier contents are dropped. */
static MqttProperties
read_properties (Reader *reader, guint place, GArray *storage)
{
  guint8 *packet_end = reader->end;
  guint32 length = read_varint (reader);

  if (length > count_left (reader))
    reader_fail (reader, MQTT_ERROR_TRUNCATED, "the properties are cut off");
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
write_property (Writer *writer, const MqttProperty *property)
{
  g_assert (property->id < G_N_ELEMENTS (rules) && rules[property->id].places != 0);

  write_varint (writer, property->id);
  switch (rules[property->id].kind) {
  case BYTE:
  case TWO_BYTES:
  case FOUR_BYTES:
    write_integer (writer, property->number, rules[property->id].kind);
    break;
  case VARINT:
    write_varint (writer, property->number);
    break;
  case STRING:
    write_string (writer, property->text);
    break;
  case BINARY:
    write_binary (writer, property->text, property->length);
    break;
  case PAIR:
    write_string (writer, property->name);
    write_string (writer, property->text);
    break;
  }
}

static void
write_properties (Writer *writer, const MqttProperties *properties)
{
  Writer measure = {0};

  for (gsize i = 0; i < properties->count; i++)
    write_property (&measure, &properties->items[i]);
  write_varint (writer, measure.length);
  for (gsize i = 0; i < properties->count; i++)
    write_property (writer, &properties->items[i]);
}

/* Encoding */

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
write_connect (Writer *writer, const MqttPacket *packet)
{
  const MqttConnect *connect = &packet->connect;

  write_string (writer, MQTT_PROTOCOL_NAME);
  write_integer (writer, MQTT_PROTOCOL_VERSION, 1);
  write_integer (writer, connect_flags (connect), 1);
  write_integer (writer, connect->keep_alive, 2);
  write_properties (writer, &packet->properties);
  write_string (writer, connect->client_id);
  if (connect->will.topic != NULL) {
    write_properties (writer, &connect->will.properties);
    write_string (writer, connect->will.topic);
    write_binary (writer, connect->will.payload, connect->will.payload_length);
  }
  if (connect->username != NULL)
    write_string (writer, connect->username);
  if (connect->password != NULL)
    write_binary (writer, connect->password, connect->password_length);
}

static void
write_publish (Writer *writer, const MqttPacket *packet)
{
  write_string (writer, packet->publish.topic);
  if (packet->publish.qos > 0)
    write_integer (writer, packet->packet_id, 2);
  write_properties (writer, &packet->properties);
  write_bytes (writer, packet->publish.payload, packet->publish.payload_length);
}

static guint
subscription_options (const MqttSubscription *subscription)
{
  return subscription->qos | flag_if (subscription->no_local, MQTT_SUBSCRIBE_NO_LOCAL) |
         flag_if (subscription->retain_as_published, MQTT_SUBSCRIBE_RETAIN_AS_PUBLISHED) |
         (guint) subscription->retain_handling << MQTT_SUBSCRIBE_RETAIN_HANDLING_SHIFT;
}

static void
write_filters (Writer *writer, const MqttPacket *packet)
{
  write_integer (writer, packet->packet_id, 2);
  write_properties (writer, &packet->properties);
  for (gsize i = 0; i < packet->filters.count; i++) {
    write_string (writer, packet->filters.items[i].filter);
    if (packet->type == MQTT_PACKET_SUBSCRIBE)
      write_integer (writer, subscription_options (&packet->filters.items[i]), 1);
  }
}

/* Success without properties needs no bytes. After a reason code, AUTH alone must still state that
 * it has no properties (MQTT 3.4.2.1, 3.14.2.2.1, 3.15.2.1). */
static void
write_outcome (Writer *writer, const MqttPacket *packet)
{
  gboolean has_properties = packet->properties.count > 0;

  if (packet->reason_code == MQTT_REASON_SUCCESS && !has_properties)
    return;
  write_integer (writer, packet->reason_code, 1);
  if (has_properties || packet->type == MQTT_PACKET_AUTH)
    write_properties (writer, &packet->properties);
}

static void
write_body (Writer *writer, const MqttPacket *packet)
{
  switch (packet->type) {
  case MQTT_PACKET_CONNECT:
    write_connect (writer, packet);
    break;
  case MQTT_PACKET_CONNACK:
    write_integer (writer, flag_if (packet->connack.session_present, MQTT_CONNACK_SESSION_PRESENT),
                   1);
    write_integer (writer, packet->reason_code, 1);
    write_properties (writer, &packet->properties);
    break;
  case MQTT_PACKET_PUBLISH:
    write_publish (writer, packet);
    break;
  case MQTT_PACKET_PUBACK:
    write_integer (writer, packet->packet_id, 2);
    write_outcome (writer, packet);
    break;
  case MQTT_PACKET_SUBSCRIBE:
  case MQTT_PACKET_UNSUBSCRIBE:
    write_filters (writer, packet);
    break;
  case MQTT_PACKET_SUBACK:
  case MQTT_PACKET_UNSUBACK:
    write_integer (writer, packet->packet_id, 2);
    write_properties (writer, &packet->properties);
    write_bytes (writer, packet->codes.items, packet->codes.count);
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
write_header (Writer *writer, const MqttPacket *packet, gsize body_length)
{
  guint flags = mqtt_fixed_flags (packet->type);

  if (packet->type == MQTT_PACKET_PUBLISH)
    flags = flag_if (packet->publish.retain, MQTT_PUBLISH_RETAIN) |
            (guint) packet->publish.qos << MQTT_PUBLISH_QOS_SHIFT |
            flag_if (packet->publish.dup, MQTT_PUBLISH_DUP);

  write_integer (writer, packet->type << MQTT_HEADER_TYPE_SHIFT | flags, 1);
  write_varint (writer, body_length);
}

static gsize
measure (const MqttPacket *packet, gsize *body_length)
{
  Writer writer = {0};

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
  Writer writer = {.length = output->len};

  if (size > MIN (largest, MQTT_MAX_PACKET_SIZE))
    return FALSE;

  g_byte_array_set_size (output, output->len + (guint) size);
  writer.data = output->data;
  write_header (&writer, packet, body_length);
  write_body (&writer, packet);
  return TRUE;
}

/* Decoding */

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
require (Reader *reader, gboolean condition, MqttError code, const char *complaint)
{
  if (!condition)
    reader_fail (reader, code, "%s", complaint);
}

static guint16
read_packet_id (Reader *reader)
{
  guint16 id = (guint16) read_integer (reader, 2);

  require (reader, id != 0, MQTT_ERROR_BAD_VALUE, "the packet id is 0"); /* [MQTT-2.2.1-3] */
  return id;
}

/* Any failure is taken as one: to refuse an odd code would hide the Reason String beside it. */
static void
check_reason_code (Reader *reader, MqttPacketType type, guint8 code)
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
    reader_fail (reader, MQTT_ERROR_BAD_VALUE, "the reason code may not be 0x%02X", code);
}

/* [MQTT-3.3.2-2], [MQTT-3.3.2-8], [MQTT-3.3.2-14] */
static void
check_message (Reader *reader, const char *topic, const MqttProperties *properties)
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
read_will (MqttDecoder *self, Reader *reader, guint flags, MqttWill *will)
{
  will->qos = flags >> MQTT_CONNECT_WILL_QOS_SHIFT & MQTT_TWO_BITS;
  will->retain = (flags & MQTT_CONNECT_WILL_RETAIN) != 0;
  if ((flags & MQTT_CONNECT_WILL) == 0) {
    require (reader, will->qos == 0 && !will->retain, MQTT_ERROR_BAD_FLAGS,
             "it has a will's flags but no will"); /* [MQTT-3.1.2-11], [MQTT-3.1.2-13] */
    return;
  }

  require (reader, will->qos != MQTT_TWO_BITS, MQTT_ERROR_BAD_FLAGS, "the will's QoS is 3");
  will->properties = read_properties (reader, PLACE_WILL, self->will_properties);
  will->topic = read_string (reader);
  will->payload = (const guint8 *) read_binary (reader, &will->payload_length);
  check_message (reader, will->topic, &will->properties);
}

static void
read_connect (MqttDecoder *self, Reader *reader, MqttPacket *packet)
{
  MqttConnect *connect = &packet->connect;
  const char *protocol = read_string (reader);
  guint version = read_integer (reader, 1);
  guint flags = read_integer (reader, 1);

  require (reader, strcmp (protocol, MQTT_PROTOCOL_NAME) == 0 && version == MQTT_PROTOCOL_VERSION,
           MQTT_ERROR_UNSUPPORTED_VERSION, "it is not for MQTT 5");
  require (reader, (flags & MQTT_CONNECT_RESERVED) == 0, MQTT_ERROR_BAD_FLAGS,
           "a reserved flag is set"); /* [MQTT-3.1.2-3] */

  connect->clean_start = (flags & MQTT_CONNECT_CLEAN_START) != 0;
  connect->keep_alive = (guint16) read_integer (reader, 2);
  packet->properties = read_properties (reader, packet->type, self->properties);
  require (reader,
           mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_DATA) == NULL ||
               mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_METHOD) !=
                   NULL,
           MQTT_ERROR_BAD_VALUE, "it has Authentication Data but no method");

  connect->client_id = read_string (reader);
  read_will (self, reader, flags, &connect->will);
  if (flags & MQTT_CONNECT_USERNAME)
    connect->username = read_string (reader);
  if (flags & MQTT_CONNECT_PASSWORD)
    connect->password = read_binary (reader, &connect->password_length);
}

static void
read_connack (MqttDecoder *self, Reader *reader, MqttPacket *packet)
{
  guint flags = read_integer (reader, 1);

  packet->reason_code = (guint8) read_integer (reader, 1);
  packet->connack.session_present = (flags & MQTT_CONNACK_SESSION_PRESENT) != 0;

  /* Only earlier versions end here. */
  require (reader, count_left (reader) > 0, MQTT_ERROR_UNSUPPORTED_VERSION, "it is for MQTT 3.1.1");
  require (reader, flags <= MQTT_CONNACK_SESSION_PRESENT, MQTT_ERROR_BAD_FLAGS,
           "a reserved flag is set"); /* [MQTT-3.2.2-1] */
  check_reason_code (reader, packet->type, packet->reason_code);
  require (reader, flags == 0 || packet->reason_code == MQTT_REASON_SUCCESS, MQTT_ERROR_BAD_VALUE,
           "a refusal has Session Present"); /* [MQTT-3.2.2-6] */
  packet->properties = read_properties (reader, packet->type, self->properties);
}

static void
read_publish (MqttDecoder *self, Reader *reader, guint flags, MqttPacket *packet)
{
  MqttPublish *publish = &packet->publish;

  publish->retain = (flags & MQTT_PUBLISH_RETAIN) != 0;
  publish->qos = flags >> MQTT_PUBLISH_QOS_SHIFT & MQTT_TWO_BITS;
  publish->dup = (flags & MQTT_PUBLISH_DUP) != 0;
  publish->topic = read_string (reader);
  if (publish->qos > 0)
    packet->packet_id = read_packet_id (reader);
  if (!publish->truncated)
    packet->properties = read_properties (reader, packet->type, self->properties);
  publish->payload = read_rest (reader, &publish->payload_length);
  check_message (reader, publish->topic, &packet->properties);
}

/* A reason code and properties, of which a short form leaves out the second or both. */
static void
read_outcome (MqttDecoder *self, Reader *reader, MqttPacket *packet)
{
  if (count_left (reader) > 0)
    packet->reason_code = (guint8) read_integer (reader, 1);
  check_reason_code (reader, packet->type, packet->reason_code);
  if (count_left (reader) > 0)
    packet->properties = read_properties (reader, packet->type, self->properties);
}

static void
read_auth (MqttDecoder *self, Reader *reader, MqttPacket *packet)
{
  read_outcome (self, reader, packet);
  require (reader,
           packet->reason_code == MQTT_REASON_SUCCESS ||
               mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_METHOD) !=
                   NULL,
           MQTT_ERROR_BAD_VALUE, "it has no Authentication Method");
}

static void
read_subscription_options (Reader *reader, MqttSubscription *subscription)
{
  guint options = read_integer (reader, 1);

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
read_filters (MqttDecoder *self, Reader *reader, MqttPacket *packet)
{
  packet->packet_id = read_packet_id (reader);
  packet->properties = read_properties (reader, packet->type, self->properties);
  require (reader, count_left (reader) > 0, MQTT_ERROR_BAD_VALUE,
           "it has no filters"); /* [MQTT-3.8.3-2], [MQTT-3.10.3-2] */

  g_array_set_size (self->filters, 0);
  while (count_left (reader) > 0) {
    MqttSubscription subscription = {.filter = read_string (reader)};

    if (packet->type == MQTT_PACKET_SUBSCRIBE)
      read_subscription_options (reader, &subscription);
    g_array_append_val (self->filters, subscription);
  }
  packet->filters.items = (gconstpointer) self->filters->data;
  packet->filters.count = self->filters->len;
}

static void
read_codes (MqttDecoder *self, Reader *reader, MqttPacket *packet)
{
  packet->packet_id = read_packet_id (reader);
  packet->properties = read_properties (reader, packet->type, self->properties);
  packet->codes.items = read_rest (reader, &packet->codes.count);
  require (reader, packet->codes.count > 0, MQTT_ERROR_BAD_VALUE, "it has no reason codes");
  for (gsize i = 0; i < packet->codes.count; i++)
    check_reason_code (reader, packet->type, packet->codes.items[i]);
}

static void
read_body (MqttDecoder *self, Reader *reader, guint flags, MqttPacket *packet)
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
  require (reader, count_left (reader) == 0, MQTT_ERROR_TRAILING_BYTES,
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
  Reader reader;

  give_back (self->properties);
  give_back (self->will_properties);
  give_back (self->filters);
  if (!mqtt_framer_next (&self->framer, &frame, error))
    return FALSE;

  memset (packet, 0, sizeof *packet);
  packet->type = frame.first_byte >> MQTT_HEADER_TYPE_SHIFT;
  if (frame.truncated)
    packet->publish.truncated = TRUE;
  reader = (Reader){.at = frame.body, .end = frame.body + frame.length};
  read_body (self, &reader, frame.first_byte & MQTT_HEADER_FLAGS, packet);
  if (reader.error == NULL)
    return TRUE;

  g_propagate_prefixed_error (error, reader.error,
                              "%s: ", mqtt_packet_type_to_string (packet->type));
  return FALSE;
}
