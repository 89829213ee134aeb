/* The properties of an object that stands for an a{sv}. It knows which of them were set. */
#pragma once

#include <glib-object.h>

/* Gives the class a get_property and a set_property for the properties below. */
void client_keys_class_init (GObjectClass *class);

/* Each installs a property for one key. The strings are static. */
void client_keys_install_text (GObjectClass *class, const char *name);
void client_keys_install_list (GObjectClass *class, const char *name);
void client_keys_install_flag (GObjectClass *class, const char *name, const char *key,
                               gboolean default_value);

/* The value of a property, which lasts until it is set again. */
const GValue *client_keys_peek (gpointer object, const char *name);
gboolean client_keys_is_set (gpointer object, const char *name);

/* Returns a floating a{sv} of the keys that are set, which is empty for a NULL object. */
GVariant *client_keys_to_variant (gpointer object, GError **error);
/* Sets the properties for which the a{sv} has a key of the right type. */
void client_keys_load (gpointer object, GVariant *keys);
