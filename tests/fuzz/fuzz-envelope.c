/* Any payload gives an envelope whose strings are valid and not empty, and both ways to read
 * its id agree. */
#include "fuzz.h"

#include "appwrite/envelope.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_auto (AppwriteEnvelope) envelope = {0};

  appwrite_envelope_parse (data, size, &envelope);

  const char *fields[] = {envelope.message_id, envelope.title, envelope.body, envelope.tag,
                          envelope.image,      envelope.icon,  envelope.sound};
  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++) {
    fuzz_check_text (fields[i]);
    g_assert_cmpstr (fields[i], !=, "");
  }

  g_autofree char *id = appwrite_envelope_read_id (data, size);
  g_assert_cmpstr (id, ==, envelope.message_id);
  return 0;
}
