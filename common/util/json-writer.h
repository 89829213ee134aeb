/* The project's JSON writer. json-glib 1.6 is not used for this: it leaves U+001F unescaped. */
#pragma once

#include <json-glib/json-glib.h>

typedef enum {
  RELAY_JSON_ASCII, /* other characters become \uXXXX */
  RELAY_JSON_UTF8,  /* only what JSON requires is escaped, and DEL */
  RELAY_JSON_PHP,   /* as json_encode() writes an array: ASCII, `\/`, and `[]` for `{}` */
} RelayJsonStyle;

/* On one line, in ASCII. Invalid UTF-8 in a string becomes U+FFFD. */
char *relay_json_write (JsonObject *object);

/* Unless `json` is NULL, it is copied verbatim as the value of the object's member `name`, which
 * keeps every digit of its numbers. The member comes last if the object lacks it. The caller must
 * have checked that `json` is JSON. */
char *relay_json_write_full (JsonObject *object, RelayJsonStyle style, const char *name,
                             const char *json);

/* Appends a quoted string. */
void relay_json_append_string (GString *text, const char *string, RelayJsonStyle style);
