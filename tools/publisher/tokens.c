/* Finds the tokens in a file, as people save it, that arrives in any portions. */
#include "tools/publisher/tokens.h"

static gboolean
is_invisible (const char *character)
{
  gunichar c = g_utf8_get_char (character);

  return g_unichar_isspace (c) || g_unichar_type (c) == G_UNICODE_FORMAT;
}

const char *
publisher_trim (const char *text, gsize *length)
{
  const char *end = text + *length;

  if (!g_utf8_validate_len (text, *length, NULL))
    return text;

  while (text < end && is_invisible (text))
    text = g_utf8_next_char (text);
  while (text < end && is_invisible (g_utf8_prev_char (end)))
    end = g_utf8_prev_char (end);
  *length = (gsize) (end - text);
  return text;
}

static guint
end_line (PublisherTokenReader *self, Publisher *publisher)
{
  gsize length = self->length;
  const char *token = publisher_trim (self->line, &length);

  self->length = 0;
  if (length == 0)
    return 0;
  publisher_add_line (publisher, token, length);
  return 1;
}

guint
publisher_token_reader_feed (PublisherTokenReader *self, const char *data, gsize length,
                             Publisher *publisher)
{
  guint count = 0;

  if (length == 0)
    return end_line (self, publisher);

  for (gsize i = 0; i < length; i++) {
    if (data[i] == '\n' || data[i] == '\r') {
      count += end_line (self, publisher);
      self->cut = FALSE;
    } else if (self->length == sizeof self->line) {
      /* It fails now, since its end may never come. Trimmed, a part could pass for a token. */
      publisher_add_line (publisher, self->line, self->length);
      count++;
      self->length = 0;
      self->cut = TRUE;
    } else if (!self->cut) {
      self->line[self->length++] = data[i];
    }
  }
  return count;
}
