/* The one way to parse JSON that somebody else wrote. */
#pragma once

#include <json-glib/json-glib.h>

/* Takes any bytes, and returns NULL unless they are JSON (RFC 8259). Every string in the result is
 * valid UTF-8, with U+FFFD for each NUL and lone surrogate. An array or object more than 64 levels
 * down is left empty. Numbers may lose digits, so pass on the bytes, never the tree. */
JsonNode *relay_json_parse (const void *text, gsize length);

/* Likewise, and NULL too for JSON that is not an object. */
JsonObject *relay_json_parse_object (const void *text, gsize length);

/* These take a NULL object. A member of another type, or an empty string, counts as absent, which
 * gives NULL, FALSE or 0. */
const char *relay_json_get_string (JsonObject *object, const char *name);
JsonObject *relay_json_get_object (JsonObject *object, const char *name);
JsonArray *relay_json_get_array (JsonObject *object, const char *name);
gboolean relay_json_get_boolean (JsonObject *object, const char *name);
double relay_json_get_number (JsonObject *object, const char *name);

/* For a string that identifies something: NULL too if it has U+FFFD, since different strings may
 * have become this one. */
const char *relay_json_get_id (JsonObject *object, const char *name);

/* The same for a member of the top object of a text, without the cost of building a tree. */
char *relay_json_find_id (const void *text, gsize length, const char *name);

/* A member of the top object exactly as it was written, so that numbers keep their digits. NULL if
 * it is missing or null, or if the text is not JSON. */
char *relay_json_slice_member (const void *text, gsize length, const char *name);

/* Takes such a slice. Returns the text of a string, and a copy of any other value. */
char *relay_json_unquote (const char *json);
