/* Base64 in the URL alphabet, without padding (RFC 4648, section 5). */
#pragma once

#include <glib.h>

void relay_base64url_append (GString *text, const void *data, gsize length);

/* Takes the standard alphabet and padding too, and skips other characters. The bytes are followed
 * by a NUL, and wiped when they are freed. */
GBytes *relay_base64url_decode (const char *text, gsize length);
