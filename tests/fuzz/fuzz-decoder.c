/* The decoder reads a stream alike however it is cut, and what it reads survives a round trip. */
#include "fuzz.h"

#include "mqtt/decoder.h"

#define MAX_SIZE 2048

/* Appends the packets, encoded again. Returns the MqttError that ended them, or -1. */
static int
transcribe (const guint8 *data, gsize size, gsize portion, GByteArray *output)
{
  g_autoptr (MqttDecoder) decoder = mqtt_decoder_new (MAX_SIZE);
  g_autoptr (GError) error = NULL;

  for (gsize done = 0; done < size && !error; done += portion) {
    MqttPacket packet;

    mqtt_decoder_feed (decoder, data + done, MIN (portion, size - done));
    while (mqtt_decoder_next (decoder, &packet, &error)) {
      guint before = output->len;

      g_assert_true (mqtt_packet_encode (&packet, MAX_SIZE, output));
      g_assert_cmpuint (output->len - before, ==, mqtt_packet_measure (&packet));
    }
  }

  if (!error)
    return -1;
  fuzz_check_text (error->message);
  g_assert_cmpuint (mqtt_error_get_reason_code (error), >=, 0x80);
  return error->code;
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GByteArray) whole = g_byte_array_new ();
  g_autoptr (GByteArray) cut = g_byte_array_new ();
  g_autoptr (GByteArray) again = g_byte_array_new ();
  int outcome = transcribe (data, size, size, whole);

  g_assert_cmpint (transcribe (data, size, 1 + size % 7, cut), ==, outcome);
  g_assert_cmpmem (cut->data, cut->len, whole->data, whole->len);

  g_assert_cmpint (transcribe (whole->data, whole->len, whole->len, again), ==, -1);
  g_assert_cmpmem (again->data, again->len, whole->data, whole->len);
  return 0;
}
