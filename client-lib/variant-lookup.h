/* Reads the keys of an a{sv} from the daemon. One that is missing gives 0, FALSE or NULL. */
#pragma once

#include <glib-object.h>

/* The value of the enum `type` that `state` names. */
int client_lookup_state (GVariant *keys, GType type);
gboolean client_lookup_flag (GVariant *keys, const char *key);
gint64 client_lookup_number (GVariant *keys, const char *key);
/* NULL too for an empty string. It points into `keys`, which must be serialised. */
const char *client_lookup_text (GVariant *keys, const char *key);
