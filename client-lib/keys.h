/* Dictionaries and properties, for the accessors that client-lib/generate writes. */
#pragma once

#include "push-relay.h"

/* An object that stands for an a{sv} has a property for each key, and knows which were set. */
void client_keys_class_init (GObjectClass *class);
/* The strings are static. Only a flag has a default. */
void client_keys_install (GObjectClass *class, const char *name, GType type, const char *key,
                          gboolean default_value);

/* The value of a property, which lasts until it is set again. */
const GValue *client_keys_peek (gpointer object, const char *name);

/* Returns a floating a{sv} of the keys that are set, which is empty for a NULL object. */
GVariant *client_keys_to_variant (gpointer object, GError **error);
/* Sets the properties for which the a{sv} has a key of the right type. */
void client_keys_load (gpointer object, GVariant *keys);

/* These read an a{sv} from the daemon. A key that is missing gives 0, FALSE or NULL. */

/* The value of the enum `type` that `state` names. */
int client_lookup_state (GVariant *keys, GType type);
gboolean client_lookup_flag (GVariant *keys, const char *key);
gint64 client_lookup_number (GVariant *keys, const char *key);
/* NULL too for an empty string. It points into `keys`, which must be serialised. */
const char *client_lookup_text (GVariant *keys, const char *key);

/* Installs a read-only property whose value is what `getter` returns for the object, without giving
 * it away. Use client_get_property_by_getter() as the class's get_property. `name` is static. */
void client_install_getter (GObjectClass *class, const char *name, GType type, GCallback getter);
void client_get_property_by_getter (GObject *object, guint id, GValue *value, GParamSpec *spec);
