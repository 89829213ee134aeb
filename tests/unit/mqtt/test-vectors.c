/* Packets against bytes worked out from the specification, good and bad, however they are cut. */
#include "notation.h"

#include "mqtt/decoder.h"

typedef struct {
  const char *bytes;
  MqttPacket packet;
  gboolean is_long_form; /* read, but written shorter */
} Good;

/* Between them they have all 27 properties. */
static const Good good[] = {
    {"10 0D 0004 'MQTT' 05 00 0000 00 0000", {MQTT_PACKET_CONNECT, .connect.client_id = ""}},
    {"10 34 0004 'MQTT' 05 02 003C 26 11 0000000A 21 0014 27 00010000 22 0002 19 01 17 00"
     "15 0001 'm' 16 0002 00FF 26 0001 'k' 0003 'v' C3A9 0001 'c'",
     {MQTT_PACKET_CONNECT,
      PROPERTIES ({MQTT_PROPERTY_SESSION_EXPIRY, 10}, {MQTT_PROPERTY_RECEIVE_MAXIMUM, 20},
                  {MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, 65536},
                  {MQTT_PROPERTY_TOPIC_ALIAS_MAXIMUM, 2},
                  {MQTT_PROPERTY_REQUEST_RESPONSE_INFORMATION, 1},
                  {MQTT_PROPERTY_REQUEST_PROBLEM_INFORMATION, 0},
                  {MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = "m"},
                  {MQTT_PROPERTY_AUTHENTICATION_DATA, .text = "\0\xFF", .length = 2},
                  {MQTT_PROPERTY_USER, .name = "k", .text = "vé"}),
      .connect = {"c", .clean_start = TRUE, .keep_alive = 60}}},
    {"10 22 0004 'MQTT' 05 EE 000A 00 0001 'c' 05 18 00000005 0001 'w' 0002 'by' 0001 'u' 0002 'p' "
     "00",
     {MQTT_PACKET_CONNECT, .connect = {"c",
                                       TRUE,
                                       10,
                                       "u",
                                       "p",
                                       2,
                                       {"w", (const guint8 *) "by", 2, 1, TRUE,
                                        PROPERTIES ({MQTT_PROPERTY_WILL_DELAY, 5})}}}},
    {"20 03 01 00 00", {MQTT_PACKET_CONNACK, .connack.session_present = TRUE}},
    {"20 08 00 87 05 1F 0002 'no'",
     {MQTT_PACKET_CONNACK, .reason_code = 0x87,
      PROPERTIES ({MQTT_PROPERTY_REASON_STRING, .text = "no"})}},
    {"20 1C 00 00 19 12 0001 'a' 13 001E 1A 0001 'r' 1C 0001 's' 24 01 25 00 28 01 29 00 2A 01",
     {MQTT_PACKET_CONNACK,
      PROPERTIES ({MQTT_PROPERTY_ASSIGNED_CLIENT_ID, .text = "a"},
                  {MQTT_PROPERTY_SERVER_KEEP_ALIVE, 30},
                  {MQTT_PROPERTY_RESPONSE_INFORMATION, .text = "r"},
                  {MQTT_PROPERTY_SERVER_REFERENCE, .text = "s"}, {MQTT_PROPERTY_MAXIMUM_QOS, 1},
                  {MQTT_PROPERTY_RETAIN_AVAILABLE, 0}, {MQTT_PROPERTY_WILDCARDS_AVAILABLE, 1},
                  {MQTT_PROPERTY_SUBSCRIPTION_IDS_AVAILABLE, 0},
                  {MQTT_PROPERTY_SHARED_SUBSCRIPTIONS_AVAILABLE, 1})}},
    {"30 04 0001 't' 00", {MQTT_PACKET_PUBLISH, .publish.topic = "t"}},
    {"3B 0A 0003 'a/b' 000A 00 'hi'",
     {MQTT_PACKET_PUBLISH, 10, .publish = {"a/b", (const guint8 *) "hi", 2, 1, TRUE, TRUE}}},
    /* A byte order mark is part of the string [MQTT-1.5.4-3]. */
    {"34 0C 0007 EFBBBF F0AA9B94 FFFF 00",
     {MQTT_PACKET_PUBLISH, 65535, .publish = {"\xEF\xBB\xBF𪛔", .qos = 2}}},
    {"30 2A 0000 27 01 01 02 00015180 03 0001 'c' 08 0001 'r' 09 0001 00 23 0007"
     "0B 7F 0B 8001 0B FF7F 0B 808001 0B FFFFFF7F",
     {MQTT_PACKET_PUBLISH,
      PROPERTIES (
          {MQTT_PROPERTY_PAYLOAD_FORMAT, 1}, {MQTT_PROPERTY_MESSAGE_EXPIRY, 86400},
          {MQTT_PROPERTY_CONTENT_TYPE, .text = "c"}, {MQTT_PROPERTY_RESPONSE_TOPIC, .text = "r"},
          {MQTT_PROPERTY_CORRELATION_DATA, .text = "", .length = 1}, {MQTT_PROPERTY_TOPIC_ALIAS, 7},
          {MQTT_PROPERTY_SUBSCRIPTION_ID, 127}, {MQTT_PROPERTY_SUBSCRIPTION_ID, 128},
          {MQTT_PROPERTY_SUBSCRIPTION_ID, 16383}, {MQTT_PROPERTY_SUBSCRIPTION_ID, 16384},
          {MQTT_PROPERTY_SUBSCRIPTION_ID, 268435455}),
      .publish.topic = ""}},
    {"40 02 1234", {MQTT_PACKET_PUBACK, 0x1234}},
    {"40 03 0001 10", {MQTT_PACKET_PUBACK, 1, 0x10}},
    {"40 03 0001 00", {MQTT_PACKET_PUBACK, 1}, TRUE},
    {"40 04 0001 87 00", {MQTT_PACKET_PUBACK, 1, 0x87}, TRUE},
    {"40 08 0001 00 04 1F 0001 'r'",
     {MQTT_PACKET_PUBACK, 1, PROPERTIES ({MQTT_PROPERTY_REASON_STRING, .text = "r"})}},
    {"82 0F 000A 02 0B 01 0003 'a/b' 01 0001 '#' 2E",
     {MQTT_PACKET_SUBSCRIBE, 10, PROPERTIES ({MQTT_PROPERTY_SUBSCRIPTION_ID, 1}),
      .filters = LIST (MqttSubscription, {"a/b", 1}, {"#", 2, 2, TRUE, TRUE})}},
    {"90 06 000A 00 01 00 80", {MQTT_PACKET_SUBACK, 10, .codes = LIST (guint8, 0x01, 0x00, 0x80)}},
    {"A2 0B 0002 00 0003 'a/b' 0001 'c'",
     {MQTT_PACKET_UNSUBSCRIBE, 2, .filters = LIST (MqttSubscription, {"a/b"}, {"c"})}},
    {"B0 05 0002 00 00 11", {MQTT_PACKET_UNSUBACK, 2, .codes = LIST (guint8, 0x00, 0x11)}},
    {"C0 00", {MQTT_PACKET_PINGREQ}},
    {"D0 00", {MQTT_PACKET_PINGRESP}},
    {"E0 00", {MQTT_PACKET_DISCONNECT}},
    {"E0 01 96", {MQTT_PACKET_DISCONNECT, .reason_code = 0x96}},
    {"E0 02 00 00", {MQTT_PACKET_DISCONNECT}, TRUE},
    {"E0 07 00 05 11 00000000",
     {MQTT_PACKET_DISCONNECT, PROPERTIES ({MQTT_PROPERTY_SESSION_EXPIRY, 0})}},
    {"F0 00", {MQTT_PACKET_AUTH}},
    {"F0 06 19 04 15 0001 'm'",
     {MQTT_PACKET_AUTH, .reason_code = 0x19,
      PROPERTIES ({MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = "m"})}},
};

typedef struct {
  const char *bytes;
  MqttError error;
  guint8 reason_code;
} Bad;

#define MAX_SIZE 1000

static const Bad bad[] = {
    {"00", MQTT_ERROR_BAD_TYPE, 0x81},
    {"21", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"80", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"A0", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"36", MQTT_ERROR_BAD_FLAGS, 0x81}, /* QoS 3 */
    {"38", MQTT_ERROR_BAD_FLAGS, 0x81}, /* DUP at QoS 0 */
    {"50", MQTT_ERROR_UNEXPECTED_PACKET, 0x82},
    {"62", MQTT_ERROR_UNEXPECTED_PACKET, 0x82},
    {"70", MQTT_ERROR_UNEXPECTED_PACKET, 0x82},
    {"30 80808080", MQTT_ERROR_BAD_INTEGER, 0x81},
    {"C0 8000", MQTT_ERROR_BAD_INTEGER, 0x81},
    {"30 E607", MQTT_ERROR_TOO_LARGE, 0x95}, /* 3 + 998 bytes */
    {"30 FFFFFF7F", MQTT_ERROR_TOO_LARGE, 0x95},
    {"D0 01 00", MQTT_ERROR_TRAILING_BYTES, 0x81},
    {"40 05 0001 00 00 00", MQTT_ERROR_TRAILING_BYTES, 0x81},

    {"10 0C 0004 'MQTT' 04 02 003C 0000", MQTT_ERROR_UNSUPPORTED_VERSION, 0x84},
    {"10 0E 0006 'MQIsdp' 03 02 003C 0000", MQTT_ERROR_UNSUPPORTED_VERSION, 0x84},
    {"10 0D 0004 'MQTT' 05 01 0000 00 0000", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"10 0D 0004 'MQTT' 05 08 0000 00 0000", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"10 0D 0004 'MQTT' 05 20 0000 00 0000", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"10 0D 0004 'MQTT' 05 1C 0000 00 0000", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"10 0D 0004 'MQTT' 05 80 0000 00 0000", MQTT_ERROR_TRUNCATED, 0x81},
    {"10 10 0004 'MQTT' 05 00 0000 03 16 0000 0000", MQTT_ERROR_BAD_VALUE, 0x82},

    {"20 00", MQTT_ERROR_TRUNCATED, 0x81},
    {"20 02 00 01", MQTT_ERROR_UNSUPPORTED_VERSION, 0x84},
    {"20 03 02 00 00", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"20 03 00 05 00", MQTT_ERROR_BAD_VALUE, 0x82},
    {"20 03 01 87 00", MQTT_ERROR_BAD_VALUE, 0x82},

    {"20 03 00 00 80", MQTT_ERROR_TRUNCATED, 0x81},
    {"20 04 00 00 8000", MQTT_ERROR_BAD_INTEGER, 0x81},
    {"20 04 00 00 02 24", MQTT_ERROR_TRUNCATED, 0x81},
    {"20 06 00 00 02 21 000A", MQTT_ERROR_TRUNCATED, 0x81}, /* runs past its list */
    {"30 07 0001 't' 02 0B 80 01", MQTT_ERROR_TRUNCATED, 0x81},
    {"20 05 00 00 02 00 00", MQTT_ERROR_UNKNOWN_PROPERTY, 0x81},
    {"20 05 00 00 02 04 00", MQTT_ERROR_UNKNOWN_PROPERTY, 0x81},
    {"20 08 00 00 05 7E 00 21 000A", MQTT_ERROR_UNKNOWN_PROPERTY, 0x81},
    {"20 05 00 00 02 01 01", MQTT_ERROR_UNKNOWN_PROPERTY, 0x81}, /* not for a CONNACK */
    {"20 07 00 00 04 24 01 24 01", MQTT_ERROR_REPEATED_PROPERTY, 0x82},
    {"82 0B 0001 04 0B 01 0B 02 0001 't' 00", MQTT_ERROR_REPEATED_PROPERTY, 0x82},
    {"20 05 00 00 02 24 02", MQTT_ERROR_BAD_VALUE, 0x82},
    {"20 06 00 00 03 21 0000", MQTT_ERROR_BAD_VALUE, 0x82},
    {"20 08 00 00 05 27 00000000", MQTT_ERROR_BAD_VALUE, 0x82},

    {"30 03 0005 't'", MQTT_ERROR_TRUNCATED, 0x81},
    {"30 03 0001 't'", MQTT_ERROR_TRUNCATED, 0x81},
    {"30 04 0001 00 00", MQTT_ERROR_BAD_UTF8, 0x81},
    {"30 04 0001 C3 00", MQTT_ERROR_BAD_UTF8, 0x81},
    {"30 05 0002 C0AF 00", MQTT_ERROR_BAD_UTF8, 0x81},
    {"30 06 0003 EDA080 00", MQTT_ERROR_BAD_UTF8, 0x81},
    {"30 0A 0001 't' 06 26 0000 0001 FF", MQTT_ERROR_BAD_UTF8, 0x81},
    {"30 03 0000 00", MQTT_ERROR_BAD_VALUE, 0x82},
    {"30 04 0001 '#' 00", MQTT_ERROR_BAD_TOPIC_NAME, 0x90},
    {"30 07 0001 't' 03 23 0000", MQTT_ERROR_BAD_TOPIC_ALIAS, 0x94},
    {"30 08 0001 't' 04 08 0001 '+'", MQTT_ERROR_BAD_VALUE, 0x82},
    {"32 06 0001 't' 0000 00", MQTT_ERROR_BAD_VALUE, 0x82},

    {"40 01 00", MQTT_ERROR_TRUNCATED, 0x81},
    {"40 03 0001 11", MQTT_ERROR_BAD_VALUE, 0x82},
    {"82 03 0001 00", MQTT_ERROR_BAD_VALUE, 0x82},
    {"82 06 0001 00 0001 't'", MQTT_ERROR_TRUNCATED, 0x81},
    {"82 07 0001 00 0001 't' 40", MQTT_ERROR_BAD_FLAGS, 0x81},
    {"82 07 0001 00 0001 't' 03", MQTT_ERROR_BAD_VALUE, 0x82},
    {"82 07 0001 00 0001 't' 30", MQTT_ERROR_BAD_VALUE, 0x82},
    {"90 03 0001 00", MQTT_ERROR_BAD_VALUE, 0x82},
    {"90 04 0001 00 03", MQTT_ERROR_BAD_VALUE, 0x82},
    {"B0 04 0001 00 01", MQTT_ERROR_BAD_VALUE, 0x82},
    {"F0 02 87 00", MQTT_ERROR_BAD_VALUE, 0x82},
    {"F0 02 19 00", MQTT_ERROR_BAD_VALUE, 0x82},
};

static void
test_encode (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (good); i++) {
    g_autoptr (GByteArray) output = g_byte_array_new ();
    gsize size = mqtt_packet_measure (&good[i].packet);

    if (good[i].is_long_form)
      continue;
    g_assert_false (mqtt_packet_encode (&good[i].packet, size - 1, output));
    g_assert_true (mqtt_packet_encode (&good[i].packet, size, output));
    notation_assert_bytes (output->data, output->len, good[i].bytes);
    g_assert_cmpuint (output->len, ==, size);
  }
}

/* Gives the decoder all but the bytes from `split` on, sees that it waits, and adds the rest. */
static gboolean
decode_in_two (MqttDecoder *decoder, GByteArray *bytes, guint split, MqttPacket *packet,
               GError **error)
{
  mqtt_decoder_feed (decoder, bytes->data, split);
  g_assert_false (mqtt_decoder_next (decoder, packet, error));
  g_assert_no_error (*error);
  mqtt_decoder_feed (decoder, bytes->data + split, bytes->len - split);
  return mqtt_decoder_next (decoder, packet, error);
}

/* One decoder for all, so that nothing of a packet may show in the next. */
static void
test_decode (void)
{
  g_autoptr (MqttDecoder) decoder = mqtt_decoder_new (MAX_SIZE);

  for (gsize i = 0; i < G_N_ELEMENTS (good); i++) {
    g_autoptr (GByteArray) bytes = notation_parse (good[i].bytes);
    g_autofree char *expected = notation_describe (&good[i].packet);

    g_test_message ("%s", good[i].bytes);
    for (guint split = 0; split < bytes->len; split++) {
      g_autoptr (GError) error = NULL;
      g_autofree char *actual = NULL;
      MqttPacket packet;
      gboolean decoded = decode_in_two (decoder, bytes, split, &packet, &error);

      g_assert_no_error (error);
      g_assert_true (decoded);
      actual = notation_describe (&packet);
      g_assert_cmpstr (actual, ==, expected);
    }
  }
}

static void
test_refuse (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (bad); i++) {
    g_autoptr (GByteArray) bytes = notation_parse (bad[i].bytes);

    g_test_message ("%s", bad[i].bytes);
    for (guint split = 0; split < bytes->len; split++) {
      g_autoptr (MqttDecoder) decoder = mqtt_decoder_new (MAX_SIZE);
      g_autoptr (GError) error = NULL;
      MqttPacket packet;

      g_assert_false (decode_in_two (decoder, bytes, split, &packet, &error));
      g_assert_error (error, MQTT_ERROR, (int) bad[i].error);
      g_assert_cmphex (mqtt_error_get_reason_code (error), ==, bad[i].reason_code);
    }
  }
}

/* The bounds of each width of a Remaining Length, from table 1-1. */
static void
test_remaining_length (void)
{
  static const struct {
    gsize length;
    const char *header;
  } cases[] = {
      {127, "30 7F"},       {128, "30 8001"},       {16383, "30 FF7F"},
      {16384, "30 808001"}, {2097151, "30 FFFF7F"}, {2097152, "30 80808001"},
  };
  g_autofree guint8 *payload = g_malloc0 (2097152);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    MqttPacket packet = {MQTT_PACKET_PUBLISH, .publish = {"t", payload, cases[i].length - 4}};
    g_autoptr (GByteArray) output = g_byte_array_new ();
    g_autoptr (MqttDecoder) decoder = mqtt_decoder_new (mqtt_packet_measure (&packet));

    g_assert_true (mqtt_packet_encode (&packet, MQTT_MAX_PACKET_SIZE, output));
    notation_assert_bytes (output->data, output->len - cases[i].length, cases[i].header);
    mqtt_decoder_feed (decoder, output->data, output->len);
    g_assert_true (mqtt_decoder_next (decoder, &packet, NULL));
    g_assert_cmpuint (packet.publish.payload_length, ==, cases[i].length - 4);
  }
}

static void
test_too_long_to_encode (void)
{
  g_autofree char *topic = g_strnfill (65536, 't');
  g_autoptr (GByteArray) output = g_byte_array_new ();
  MqttPacket packet = {MQTT_PACKET_PUBLISH, .publish = {topic}};

  g_assert_false (mqtt_packet_encode (&packet, G_MAXSIZE, output));
  g_assert_cmpuint (output->len, ==, 0);
  packet.publish.topic = topic + 1;
  g_assert_cmpuint (mqtt_packet_measure (&packet), ==, 4 + 2 + 65535 + 1);

  packet.publish = (MqttPublish){"t", (const guint8 *) "", 268435455 - 4};
  g_assert_cmpuint (mqtt_packet_measure (&packet), ==, MQTT_MAX_PACKET_SIZE);
  packet.publish.payload_length++;
  g_assert_cmpuint (mqtt_packet_measure (&packet), ==, G_MAXSIZE);
}

static void
test_reason_is_one_short_line (void)
{
  g_autofree char *lecture = g_strnfill (60000, 'x');
  g_autofree char *shortened = mqtt_reason_describe (0x80, lecture);
  g_autofree char *cleaned = mqtt_reason_describe (0xFE, "a\n\033[2Jé");

  g_assert_cmpuint (strlen (shortened), <, 400);
  g_assert_cmpstr (cleaned, ==, "Unknown reason (0xFE): a  [2Jé");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mqtt/vectors/encode", test_encode);
  g_test_add_func ("/mqtt/vectors/decode-at-every-split", test_decode);
  g_test_add_func ("/mqtt/vectors/refuse-at-every-split", test_refuse);
  g_test_add_func ("/mqtt/vectors/remaining-length", test_remaining_length);
  g_test_add_func ("/mqtt/vectors/too-long-to-encode", test_too_long_to_encode);
  g_test_add_func ("/mqtt/vectors/reason-is-one-short-line", test_reason_is_one_short_line);
  return g_test_run ();
}
