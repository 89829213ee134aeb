/* Writes JSON. */
#pragma once

#include <json-glib/json-glib.h>

/* On one line, in ASCII. json-glib 1.6 is not used for this: it leaves U+001F unescaped. */
char *relay_json_write (JsonObject *object);

/* As PHP's json_encode() does for an array, and so Appwrite for an envelope: also with slashes
 * escaped, and `[]` for an empty object. */
GBytes *relay_json_write_as_php (JsonObject *object);
