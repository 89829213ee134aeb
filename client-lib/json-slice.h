/* Cuts values out of JSON as they were written, since json-glib would change their numbers.
 * The text must be JSON that relay_json_parse() has accepted, or a value cut from such. */
#pragma once

#include "util/json.h"

/* The JSON of a member. NULL if it is missing or null, or if `json` is not an object. */
char *client_json_slice_member (const char *json, const char *name);

/* The text of a string; a copy of any other value. */
char *client_json_unquote (const char *json);
