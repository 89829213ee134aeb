/* A quick look at a payload, which is mostly such text and then needs no validation. */
#pragma once

#include <glib.h>
#include <string.h>

/* Whether all bytes are ASCII, and none is below the space. It takes eight at a time. */
static inline gboolean
relay_is_plain_ascii (const void *data, gsize length)
{
  const guint64 ones = G_GUINT64_CONSTANT (0x0101010101010101);
  guint64 word = ones * ' ', found = 0;
  gsize done = 0;

  for (; length - done >= sizeof word; done += sizeof word) {
    memcpy (&word, (const char *) data + done, sizeof word);
    found |= word | (word - ones * ' ');
  }
  if (done < length)
    memcpy (&word, (const char *) data + done, length - done);
  return ((found | word | (word - ones * ' ')) & ones * 0x80) == 0;
}
