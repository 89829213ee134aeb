/* The properties of an object that stands for an a{sv}. A property's nick is its key. */
#include "keys.h"

#include <gio/gio.h>

#include "daemon-call.h"

#define FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)
/* The GParamSpec tells the properties apart. */
#define PROPERTY_ID 1

static GQuark
values_quark (void)
{
  return g_quark_from_static_string ("push-relay-values");
}

static void
free_value (gpointer value)
{
  g_boxed_free (G_TYPE_VALUE, value);
}

/* From GParamSpec to GValue, for the properties that are set. */
static GHashTable *
ensure_values (gpointer object)
{
  GHashTable *values = g_object_get_qdata (object, values_quark ());

  if (!values) {
    values = g_hash_table_new_full (NULL, NULL, NULL, free_value);
    g_object_set_qdata_full (object, values_quark (), values, (GDestroyNotify) g_hash_table_unref);
  }
  return values;
}

static GParamSpec *
find_spec (gpointer object, const char *name)
{
  return g_object_class_find_property (G_OBJECT_GET_CLASS (object), name);
}

static const GValue *
get_value (gpointer object, GParamSpec *spec)
{
  const GValue *value = g_hash_table_lookup (ensure_values (object), spec);

  return value ?: g_param_spec_get_default_value (spec);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_copy (get_value (object, spec), value);
}

/* NULL unsets the key. */
static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (g_value_fits_pointer (value) && !g_value_peek_pointer (value))
    g_hash_table_remove (ensure_values (object), spec);
  else
    g_hash_table_insert (ensure_values (object), spec, g_boxed_copy (G_TYPE_VALUE, value));
}

void
client_keys_class_init (GObjectClass *class)
{
  class->get_property = get_property;
  class->set_property = set_property;
}

void
client_keys_install_text (GObjectClass *class, const char *name)
{
  g_object_class_install_property (class, PROPERTY_ID,
                                   g_param_spec_string (name, name, NULL, NULL, FLAGS));
}

void
client_keys_install_list (GObjectClass *class, const char *name)
{
  g_object_class_install_property (class, PROPERTY_ID,
                                   g_param_spec_boxed (name, name, NULL, G_TYPE_STRV, FLAGS));
}

void
client_keys_install_flag (GObjectClass *class, const char *name, const char *key,
                          gboolean default_value)
{
  g_object_class_install_property (class, PROPERTY_ID,
                                   g_param_spec_boolean (name, key, NULL, default_value, FLAGS));
}

const GValue *
client_keys_peek (gpointer object, const char *name)
{
  return get_value (object, find_spec (object, name));
}

gboolean
client_keys_is_set (gpointer object, const char *name)
{
  return object && g_hash_table_contains (ensure_values (object), find_spec (object, name));
}

static GVariant *
value_to_variant (const GValue *value, const char *key, GError **error)
{
  if (G_VALUE_HOLDS_BOOLEAN (value))
    return g_variant_new_boolean (g_value_get_boolean (value));
  if (G_VALUE_HOLDS_BOXED (value))
    return client_strv_to_variant (g_value_get_boxed (value), key, error);

  const char *text = g_value_get_string (value);
  return client_check_text (text, key, error) ? g_variant_new_string (text) : NULL;
}

GVariant *
client_keys_to_variant (gpointer object, GError **error)
{
  g_auto (GVariantDict) keys = G_VARIANT_DICT_INIT (NULL);
  GHashTableIter iter;
  GParamSpec *spec;
  const GValue *value;

  if (!object)
    return g_variant_dict_end (&keys);

  g_hash_table_iter_init (&iter, ensure_values (object));
  while (g_hash_table_iter_next (&iter, (gpointer *) &spec, (gpointer *) &value)) {
    const char *key = g_param_spec_get_nick (spec);
    GVariant *variant = value_to_variant (value, key, error);

    if (!variant)
      return NULL;
    g_variant_dict_insert_value (&keys, key, variant);
  }
  return g_variant_dict_end (&keys);
}

void
client_keys_load (gpointer object, GVariant *keys)
{
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (G_OBJECT_GET_CLASS (object), &count);

  for (guint i = 0; i < count; i++) {
    g_autoptr (GVariant) variant =
        g_variant_lookup_value (keys, g_param_spec_get_nick (specs[i]), NULL);
    g_auto (GValue) value = G_VALUE_INIT;

    if (variant)
      g_dbus_gvariant_to_gvalue (variant, &value);
    if (G_VALUE_TYPE (&value) == specs[i]->value_type)
      g_object_set_property (object, specs[i]->name, &value);
  }
}
