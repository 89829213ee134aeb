/* Holds the properties of an object that stands for an a{sv}, and knows which were set. A
 * property's nick is its key. */
#include "keys.h"

#include "daemon-call.h"

#define FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)

GParamSpec *
client_keys_text (const char *name)
{
  return g_param_spec_string (name, name, NULL, NULL, FLAGS);
}

GParamSpec *
client_keys_flag (const char *name, const char *key, gboolean default_value)
{
  return g_param_spec_boolean (name, key, NULL, default_value, FLAGS);
}

static void
free_value (gpointer value)
{
  g_boxed_free (G_TYPE_VALUE, value);
}

ClientKeys *
client_keys_new (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, free_value);
}

void
client_keys_free (ClientKeys *self)
{
  g_hash_table_unref (self);
}

void
client_keys_get (ClientKeys *self, GParamSpec *spec, GValue *value)
{
  const GValue *stored = g_hash_table_lookup (self, spec);

  g_value_copy (stored ? stored : g_param_spec_get_default_value (spec), value);
}

void
client_keys_set (ClientKeys *self, GParamSpec *spec, const GValue *value)
{
  if (G_VALUE_HOLDS_STRING (value) && !g_value_get_string (value))
    g_hash_table_remove (self, spec);
  else
    g_hash_table_insert (self, spec, g_boxed_copy (G_TYPE_VALUE, value));
}

GVariant *
client_keys_to_variant (ClientKeys *self, GError **error)
{
  g_auto (GVariantDict) keys = G_VARIANT_DICT_INIT (NULL);
  GHashTableIter iter;
  GParamSpec *spec;
  const GValue *value;

  g_hash_table_iter_init (&iter, self);
  while (g_hash_table_iter_next (&iter, (gpointer *) &spec, (gpointer *) &value)) {
    const char *key = g_param_spec_get_nick (spec);

    if (G_VALUE_HOLDS_BOOLEAN (value))
      g_variant_dict_insert (&keys, key, "b", g_value_get_boolean (value));
    else if (client_check_text (g_value_get_string (value), key, error))
      g_variant_dict_insert (&keys, key, "s", g_value_get_string (value));
    else
      return NULL;
  }
  return g_variant_dict_end (&keys);
}
