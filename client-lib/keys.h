/* Holds the properties of an object that stands for an a{sv}, and knows which were set. */
#pragma once

#include <glib-object.h>

typedef GHashTable ClientKeys;

/* Properties for keys of the a{sv}. The strings are static. */
GParamSpec *client_keys_text (const char *name);
GParamSpec *client_keys_flag (const char *name, const char *key, gboolean default_value);

ClientKeys *client_keys_new (void);
void client_keys_free (ClientKeys *self);

void client_keys_get (ClientKeys *self, GParamSpec *spec, GValue *value);
/* A NULL string unsets the key. */
void client_keys_set (ClientKeys *self, GParamSpec *spec, const GValue *value);

/* Returns a floating a{sv} of the keys that are set. */
GVariant *client_keys_to_variant (ClientKeys *self, GError **error);
