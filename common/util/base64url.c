/* Translates between the URL alphabet and GLib's base64. */
#include "util/base64url.h"

#include "util/wipe.h"

#include <string.h>

void
relay_base64url_append (GString *text, const void *data, gsize length)
{
  g_autofree char *encoded = g_base64_encode (data, length);

  g_strdelimit (encoded, "+", '-');
  g_strdelimit (encoded, "/", '_');
  g_string_append_len (text, encoded, (gssize) strcspn (encoded, "="));
}

static void
wipe (gpointer buffer)
{
  explicit_bzero (buffer, g_rc_box_get_size (buffer));
  g_rc_box_release (buffer);
}

GBytes *
relay_base64url_decode (const char *text, gsize length)
{
  g_autoptr (RelaySecret) padded = g_strnfill ((length + 3) / 4 * 4, '=');
  guchar *decoded = g_rc_box_alloc0 (length + 4);
  gint state = 0;
  guint save = 0;

  memcpy (padded, text, length);
  g_strdelimit (padded, "-", '+');
  g_strdelimit (padded, "_", '/');
  return g_bytes_new_with_free_func (
      decoded, g_base64_decode_step (padded, strlen (padded), decoded, &state, &save), wipe,
      decoded);
}
