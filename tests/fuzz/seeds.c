/* Writes each target's first inputs to FOLDER/TARGET/. */
#include "fuzz.h"

#include "mqtt/packet.h"

#include <string.h>

static const char *const envelopes[] = {
    "{\"messageId\":\"6890a1\",\"data\":{\"n\":[1,-2.5e3,null,false,{}]},\"notification\":{"
    "\"title\":\"\\ud83d\\udce6\",\"body\":\"a\\u0000\\n\\ud83d\",\"tag\":\"t\",\"icon\":\"i\","
    "\"image\":\"https:\\/\\/example.org\",\"sound\":\"s\",\"critical\":true}}",
    "{\"data\":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[1"
    "]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]}",
    "[]",
    "Grüße",
    NULL,
};

static const char *const credentials[] = {
    "{\"userId\":\"ada\",\"exp\":1900000000}",
    "{\"id\":\"ad\\u00e4\",\"secret\":\"s\"}",
    " e30.eyJ1c2VySWQiOiJhZGEifQ.c2ln\n",
    "eyJpZCI6ImFkIn0%3D",
    NULL,
};

static const char *const urls[] = {
    " HTTPS://Fra.Cloud.Appwrite.io:443/v1/\n",
    "wss://[::1]:8084/a/../%7Eb?c=%20#d",
    "mqtts://user:password@bücher.example",
    "ws://127.0.0.1:80",
    NULL,
};

static const MqttProperty connack_properties[] = {
    {MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = "appwrite-jwt"},
    {MQTT_PROPERTY_SERVER_KEEP_ALIVE, 30},
    {MQTT_PROPERTY_RECEIVE_MAXIMUM, 2},
    {MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, 100},
    {MQTT_PROPERTY_REASON_STRING, .text = "Welcome"},
};
static const MqttProperty publish_properties[] = {
    {MQTT_PROPERTY_CONTENT_TYPE, .text = "application/json"},
    {MQTT_PROPERTY_CORRELATION_DATA, .text = "id", .length = 2},
    {MQTT_PROPERTY_USER, .name = "name", .text = "value"},
};
static const MqttSubscription filters[] = {{"users/ada", 1}, {"news/#", 0}};
static const guint8 codes[] = {0x00, 0x87};

#define LIST(items)             \
  {                             \
    items, G_N_ELEMENTS (items) \
  }

/* One of each type, with the call that makes a session expect it. The CONNACK is first. */
static const struct {
  FuzzStep cause;
  MqttPacket packet;
} exchanges[] = {
    {FUZZ_STEP_WAIT, {MQTT_PACKET_CONNACK, .properties = LIST (connack_properties)}},
    {FUZZ_STEP_WAIT,
     {MQTT_PACKET_PUBLISH, 7, .properties = LIST (publish_properties),
      .publish = {"news", (const guint8 *) "{}", 2, 1}}},
    {FUZZ_STEP_PUBLISH, {MQTT_PACKET_PUBACK, 1, 0x10}},
    {FUZZ_STEP_SUBSCRIBE, {MQTT_PACKET_SUBACK, 1, .codes = LIST (codes)}},
    {FUZZ_STEP_UNSUBSCRIBE, {MQTT_PACKET_UNSUBACK, 1, .codes = LIST (codes)}},
    {FUZZ_STEP_PING, {MQTT_PACKET_PINGRESP}},
    {FUZZ_STEP_REAUTHENTICATE, {MQTT_PACKET_AUTH, .properties = {connack_properties, 1}}},
    {FUZZ_STEP_WAIT, {MQTT_PACKET_DISCONNECT, .reason_code = 0x8E}},
    {FUZZ_STEP_WAIT,
     {MQTT_PACKET_CONNECT,
      .connect = {"ada-1", TRUE, 60, "ada", "pw", 2, {"will", (const guint8 *) "x", 1}}}},
    {FUZZ_STEP_WAIT, {MQTT_PACKET_SUBSCRIBE, 1, .filters = LIST (filters)}},
    {FUZZ_STEP_WAIT, {MQTT_PACKET_UNSUBSCRIBE, 1, .filters = LIST (filters)}},
    {FUZZ_STEP_WAIT, {MQTT_PACKET_PINGREQ}},
};

static void
write_seed (const char *folder, const char *target, gsize number, const void *data, gsize length)
{
  g_autofree char *parent = g_build_filename (folder, target, NULL);
  g_autofree char *path = g_strdup_printf ("%s/seed-%zu", parent, number);
  g_autoptr (GError) error = NULL;

  g_mkdir_with_parents (parent, 0755);
  g_file_set_contents (path, data, (gssize) length, &error);
  g_assert_no_error (error);
}

static void
write_texts (const char *folder, const char *target, const char *const *texts)
{
  for (gsize i = 0; texts[i]; i++)
    write_seed (folder, target, i, texts[i], strlen (texts[i]));
}

static void
append_exchange (GByteArray *script, gsize index)
{
  const MqttPacket *packet = &exchanges[index].packet;
  guint8 steps[] = {exchanges[index].cause, 1, FUZZ_STEP_FEED, mqtt_packet_measure (packet)};

  g_byte_array_append (script, steps, sizeof steps);
  g_assert_true (mqtt_packet_encode (packet, G_MAXUINT8, script));
}

int
main (int argc, char **argv)
{
  if (argc != 2) {
    g_printerr ("Usage: %s FOLDER\n", argv[0]);
    return 2;
  }

  write_texts (argv[1], "envelope", envelopes);
  write_texts (argv[1], "credential", credentials);
  write_texts (argv[1], "url", urls);

  for (gsize i = 0; i < G_N_ELEMENTS (exchanges); i++) {
    g_autoptr (GByteArray) packet = g_byte_array_new ();
    g_autoptr (GByteArray) script = g_byte_array_new ();

    g_assert_true (mqtt_packet_encode (&exchanges[i].packet, G_MAXUINT8, packet));
    write_seed (argv[1], "decoder", i, packet->data, packet->len);
    append_exchange (script, 0);
    append_exchange (script, i);
    write_seed (argv[1], "session", i, script->data, script->len);
  }
  return 0;
}
