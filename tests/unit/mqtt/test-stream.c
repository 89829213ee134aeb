/* Seeded streams of packets: round trips in any portions, damage, and what the buffer holds. */
#include "notation.h"

#include "mqtt/decoder.h"
#include "mqtt/framer.h"

#define SEEDS 100
#define PACKETS 40
#define MAX_ITEMS 100

/* A random packet, with room for all that it borrows. */
typedef struct {
  GRand *rand;           /* (owned) */
  GStringChunk *strings; /* (owned) */
  MqttProperty properties[MAX_ITEMS];
  MqttSubscription filters[MAX_ITEMS];
  guint8 codes[MAX_ITEMS];
} Maker;

static guint
below (Maker *maker, guint limit)
{
  return (guint) g_rand_int_range (maker->rand, 0, (gint32) limit);
}

/* Mostly small, at times near `limit`. */
static guint
some (Maker *maker, guint limit)
{
  return 1 + below (maker, below (maker, 8) == 0 ? limit - 1 : 3);
}

static const char *
make_text (Maker *maker)
{
  static const char *const pieces[] = {"a", "/", "$", " ", "é", "€", "😀", "0123456789"};
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = some (maker, 80); i > 0; i--)
    g_string_append (text, pieces[below (maker, G_N_ELEMENTS (pieces))]);
  return g_string_chunk_insert (maker->strings, text->str);
}

static gconstpointer
make_binary (Maker *maker, gsize *length)
{
  char bytes[5000];

  *length = some (maker, sizeof bytes);
  for (gsize i = 0; i < *length; i++)
    bytes[i] = (char) below (maker, 256);
  return g_string_chunk_insert_len (maker->strings, bytes, (gssize) *length);
}

static MqttProperties
make_properties (Maker *maker, MqttPacketType type)
{
  MqttProperty *items = maker->properties;
  gsize count = some (maker, MAX_ITEMS - 2) - 1;

  for (gsize i = 0; i < count; i++)
    items[i] =
        (MqttProperty){MQTT_PROPERTY_USER, .text = make_text (maker), .name = make_text (maker)};

  if (type == MQTT_PACKET_PUBLISH) {
    items[count++] =
        (MqttProperty){MQTT_PROPERTY_SUBSCRIPTION_ID, 1 + below (maker, 1U << some (maker, 28))};
    items[count++] = (MqttProperty){MQTT_PROPERTY_MESSAGE_EXPIRY, g_rand_int (maker->rand)};
  } else if (type == MQTT_PACKET_CONNECT || type == MQTT_PACKET_CONNACK ||
             type == MQTT_PACKET_AUTH) {
    items[count++] = (MqttProperty){MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = make_text (maker)};
    items[count] = (MqttProperty){MQTT_PROPERTY_AUTHENTICATION_DATA};
    items[count].text = make_binary (maker, &items[count].length);
    count++;
  }
  return (MqttProperties){items, count};
}

static void
make_connect (Maker *maker, MqttConnect *connect)
{
  *connect = (MqttConnect){make_text (maker), below (maker, 2), below (maker, 65536)};
  if (below (maker, 2))
    connect->username = make_text (maker);
  if (below (maker, 2))
    connect->password = make_binary (maker, &connect->password_length);
  if (below (maker, 2)) {
    connect->will = (MqttWill){make_text (maker), .qos = below (maker, 3), below (maker, 2)};
    connect->will.payload = make_binary (maker, &connect->will.payload_length);
  }
}

static void
make_filters (Maker *maker, MqttPacket *packet)
{
  packet->filters.items = maker->filters;
  packet->filters.count = some (maker, MAX_ITEMS);
  for (gsize i = 0; i < packet->filters.count; i++) {
    maker->filters[i] = (MqttSubscription){make_text (maker)};
    if (packet->type == MQTT_PACKET_SUBSCRIBE)
      maker->filters[i] = (MqttSubscription){make_text (maker), below (maker, 3), below (maker, 3),
                                             below (maker, 2), below (maker, 2)};
  }
}

static guint8
make_code (Maker *maker)
{
  return below (maker, 2) ? 0 : 0x80 + below (maker, 0x23);
}

static MqttPacket
make_packet (Maker *maker)
{
  static const MqttPacketType types[] = {1, 2, 3, 3, 3, 4, 8, 9, 10, 11, 12, 13, 14, 15};
  MqttPacket packet = {types[below (maker, G_N_ELEMENTS (types))]};
  guint16 id = 1 + below (maker, 65535);

  if (packet.type == MQTT_PACKET_PINGREQ || packet.type == MQTT_PACKET_PINGRESP)
    return packet;
  packet.properties = make_properties (maker, packet.type);

  if (packet.type == MQTT_PACKET_CONNECT) {
    make_connect (maker, &packet.connect);
  } else if (packet.type == MQTT_PACKET_PUBLISH) {
    packet.publish =
        (MqttPublish){make_text (maker), .qos = below (maker, 3), .retain = below (maker, 2)};
    packet.publish.payload = make_binary (maker, &packet.publish.payload_length);
    packet.publish.dup = packet.publish.qos > 0 && below (maker, 2);
    packet.packet_id = packet.publish.qos > 0 ? id : 0;
  } else if (packet.type == MQTT_PACKET_SUBSCRIBE || packet.type == MQTT_PACKET_UNSUBSCRIBE) {
    make_filters (maker, &packet);
    packet.packet_id = id;
  } else if (packet.type == MQTT_PACKET_SUBACK || packet.type == MQTT_PACKET_UNSUBACK) {
    packet.codes.items = maker->codes;
    packet.codes.count = some (maker, MAX_ITEMS);
    for (gsize i = 0; i < packet.codes.count; i++)
      maker->codes[i] = make_code (maker);
    packet.packet_id = id;
  } else {
    packet.reason_code = packet.type == MQTT_PACKET_AUTH ? 0x18 : make_code (maker);
    packet.packet_id = packet.type == MQTT_PACKET_PUBACK ? id : 0;
  }
  return packet;
}

/* Appends PACKETS packets to `stream`, and returns their descriptions. */
static GPtrArray *
make_stream (guint32 seed, GByteArray *stream)
{
  Maker maker = {g_rand_new_with_seed (seed), g_string_chunk_new (4096)};
  GPtrArray *descriptions = g_ptr_array_new_with_free_func (g_free);

  for (int i = 0; i < PACKETS; i++) {
    MqttPacket packet = make_packet (&maker);

    g_assert_true (mqtt_packet_encode (&packet, MQTT_MAX_PACKET_SIZE, stream));
    g_ptr_array_add (descriptions, notation_describe (&packet));
  }
  g_rand_free (maker.rand);
  g_string_chunk_free (maker.strings);
  return descriptions;
}

static void
assert_reads (GByteArray *stream, guint portion, GPtrArray *expected)
{
  g_autoptr (MqttDecoder) decoder = mqtt_decoder_new (MQTT_MAX_PACKET_SIZE);
  g_autoptr (GError) error = NULL;
  MqttPacket packet;
  guint count = 0;

  for (guint at = 0; at < stream->len; at += portion) {
    mqtt_decoder_feed (decoder, stream->data + at, MIN (portion, stream->len - at));
    for (; mqtt_decoder_next (decoder, &packet, &error); count++) {
      g_autofree char *actual = notation_describe (&packet);

      g_assert_cmpstr (actual, ==, g_ptr_array_index (expected, count));
    }
    g_assert_no_error (error);
  }
  g_assert_cmpuint (count, ==, expected->len);
}

static void
test_round_trips (void)
{
  for (guint32 seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GByteArray) stream = g_byte_array_new ();
    g_autoptr (GPtrArray) expected = make_stream (seed, stream);

    assert_reads (stream, stream->len, expected);
    assert_reads (stream, 1, expected);
    assert_reads (stream, 2 + seed * 37, expected);
  }
}

/* Whatever survives damage must be a packet in its own right. */
static void
test_damage (void)
{
  guint refusals = 0;

  for (guint32 seed = 0; seed < SEEDS; seed++) {
    g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
    g_autoptr (GByteArray) stream = g_byte_array_new ();
    g_autoptr (GPtrArray) survivors = make_stream (seed, stream);
    g_autoptr (MqttDecoder) decoder = mqtt_decoder_new (100000);
    g_autoptr (GError) error = NULL;
    MqttPacket packet;

    for (int i = 0; i < 5; i++)
      stream->data[g_rand_int (rand) % stream->len] ^= 1U << g_rand_int (rand) % 8;
    mqtt_decoder_feed (decoder, stream->data, stream->len);

    g_byte_array_set_size (stream, 0);
    g_ptr_array_set_size (survivors, 0);
    while (mqtt_decoder_next (decoder, &packet, &error)) {
      g_assert_true (mqtt_packet_encode (&packet, MQTT_MAX_PACKET_SIZE, stream));
      g_ptr_array_add (survivors, notation_describe (&packet));
    }
    assert_reads (stream, stream->len, survivors);
    refusals += error != NULL && error->domain == MQTT_ERROR;
  }
  g_assert_cmpuint (refusals, >, SEEDS / 2);
}

/* Each change of capacity moves the unread bytes, so their sum is the cost. */
static void
test_large_packet_in_drops (void)
{
  const gsize length = 1 << 20;
  g_autoptr (GByteArray) header = notation_parse ("30 808040");
  g_auto (MqttFramer) framer = {.largest = MQTT_MAX_PACKET_SIZE};
  MqttFrame frame;
  gsize moved = 0;

  mqtt_framer_feed (&framer, header->data, header->len);
  for (gsize i = 0; i < length; i++) {
    gsize capacity = framer.capacity;

    g_assert_false (mqtt_framer_next (&framer, &frame, NULL));
    mqtt_framer_feed (&framer, (const guint8 *) "x", 1);
    moved += framer.capacity != capacity ? i : 0;
  }
  g_assert_cmpuint (moved, <, 2 * length);

  /* The start of the next packet must not keep the whole buffer alive. */
  mqtt_framer_feed (&framer, (const guint8 *) "\xD0", 1);
  g_assert_true (mqtt_framer_next (&framer, &frame, NULL));
  g_assert_cmpuint (frame.length, ==, length);
  g_assert_false (mqtt_framer_next (&framer, &frame, NULL));
  g_assert_cmpuint (framer.capacity, <=, 4096);

  mqtt_framer_feed (&framer, (const guint8 *) "", 1);
  g_assert_true (mqtt_framer_next (&framer, &frame, NULL));
  g_assert_cmphex (frame.first_byte, ==, 0xD0);
}

static void
test_burst_is_read_in_place (void)
{
  const gsize count = 50000;
  g_auto (MqttFramer) framer = {.largest = MQTT_MAX_PACKET_SIZE};
  MqttFrame frame;
  const guint8 *first;
  gsize length;

  for (gsize i = 0; i < count; i++)
    mqtt_framer_feed (&framer, (const guint8 *) "\x40\x02\x00\x01", 4);
  first = mqtt_framer_peek (&framer, &length);
  for (gsize i = 0; i < count; i++) {
    g_assert_true (mqtt_framer_next (&framer, &frame, NULL));
    g_assert_true (frame.body == first + 4 * i + 2);
  }
  g_assert_false (mqtt_framer_next (&framer, &frame, NULL));
  g_assert_cmpuint (framer.capacity, <=, 4096);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mqtt/stream/round-trips", test_round_trips);
  g_test_add_func ("/mqtt/stream/damage", test_damage);
  g_test_add_func ("/mqtt/stream/large-packet-in-drops", test_large_packet_in_drops);
  g_test_add_func ("/mqtt/stream/burst-is-read-in-place", test_burst_is_read_in_place);
  return g_test_run ();
}
