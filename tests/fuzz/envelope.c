/* Any payload gives an envelope whose strings are valid and not empty. */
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
  return 0;
}
