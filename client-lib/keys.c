/* Dictionaries and properties. The nick of a property that stands for a key is that key. */
#include "keys.h"

#include "daemon-call.h"

/* The GParamSpec tells the properties apart, so all have one id, which no class uses itself. */
#define PROPERTY_ID 1000

static GParamSpec *
make_spec (const char *name, const char *nick, GType type, gboolean on, GParamFlags flags)
{
  flags |= G_PARAM_STATIC_STRINGS;
  switch (G_TYPE_FUNDAMENTAL (type)) {
  case G_TYPE_BOOLEAN:
    return g_param_spec_boolean (name, nick, NULL, on, flags);
  case G_TYPE_INT:
    return g_param_spec_int (name, nick, NULL, G_MININT, G_MAXINT, 0, flags);
  case G_TYPE_UINT:
    return g_param_spec_uint (name, nick, NULL, 0, G_MAXUINT, 0, flags);
  case G_TYPE_INT64:
    return g_param_spec_int64 (name, nick, NULL, G_MININT64, G_MAXINT64, 0, flags);
  case G_TYPE_UINT64:
    return g_param_spec_uint64 (name, nick, NULL, 0, G_MAXUINT64, 0, flags);
  case G_TYPE_ENUM:
    return g_param_spec_enum (name, nick, NULL, type, 0, flags);
  case G_TYPE_STRING:
    return g_param_spec_string (name, nick, NULL, NULL, flags);
  case G_TYPE_VARIANT:
    return g_param_spec_variant (name, nick, NULL, G_VARIANT_TYPE_ANY, NULL, flags);
  case G_TYPE_BOXED:
    return g_param_spec_boxed (name, nick, NULL, type, flags);
  default:
    return g_param_spec_object (name, nick, NULL, type, flags);
  }
}

static GQuark
getter_quark (void)
{
  return g_quark_from_static_string ("push-relay-getter");
}

void
client_install_getter (GObjectClass *class, const char *name, GType type, GCallback getter)
{
  GParamSpec *spec = make_spec (name, NULL, type, FALSE, G_PARAM_READABLE);

  g_param_spec_set_qdata (spec, getter_quark (), (gpointer) getter);
  g_object_class_install_property (class, PROPERTY_ID, spec);
}

void
client_get_property_by_getter (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GCallback getter = (GCallback) g_param_spec_get_qdata (spec, getter_quark ());

#define GET(type) ((type (*) (GObject *)) getter) (object)
  switch (G_TYPE_FUNDAMENTAL (spec->value_type)) {
  case G_TYPE_BOOLEAN:
    g_value_set_boolean (value, GET (gboolean));
    break;
  case G_TYPE_INT:
    g_value_set_int (value, GET (int));
    break;
  case G_TYPE_UINT:
    g_value_set_uint (value, GET (guint));
    break;
  case G_TYPE_INT64:
    g_value_set_int64 (value, GET (gint64));
    break;
  case G_TYPE_UINT64:
    g_value_set_uint64 (value, GET (guint64));
    break;
  case G_TYPE_ENUM:
    g_value_set_enum (value, GET (int));
    break;
  case G_TYPE_STRING:
    g_value_set_string (value, GET (const char *));
    break;
  case G_TYPE_VARIANT:
    g_value_set_variant (value, GET (GVariant *));
    break;
  case G_TYPE_BOXED:
    g_value_set_boxed (value, GET (gpointer));
    break;
  default:
    g_value_set_object (value, GET (gpointer));
  }
#undef GET
}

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
client_keys_install (GObjectClass *class, const char *name, GType type, const char *key,
                     gboolean default_value)
{
  g_object_class_install_property (class, PROPERTY_ID,
                                   make_spec (name, key, type, default_value, G_PARAM_READWRITE));
}

const GValue *
client_keys_peek (gpointer object, const char *name)
{
  return get_value (object, find_spec (object, name));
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

int
client_lookup_state (GVariant *keys, GType type)
{
  g_autoptr (GEnumClass) states = g_type_class_ref (type);
  const char *name = "";

  g_variant_lookup (keys, "state", "&s", &name);
  const GEnumValue *state = g_enum_get_value_by_nick (states, name);
  return state ? state->value : 0;
}

gboolean
client_lookup_flag (GVariant *keys, const char *key)
{
  gboolean flag = FALSE;

  g_variant_lookup (keys, key, "b", &flag);
  return flag;
}

gint64
client_lookup_number (GVariant *keys, const char *key)
{
  gint64 number = 0;
  guint32 small = 0;

  if (g_variant_lookup (keys, key, "u", &small))
    return small;
  if (!g_variant_lookup (keys, key, "x", &number))
    g_variant_lookup (keys, key, "t", &number);
  return number;
}

const char *
client_lookup_text (GVariant *keys, const char *key)
{
  const char *text = NULL;

  return g_variant_lookup (keys, key, "&s", &text) && *text ? text : NULL;
}

/**
 * push_relay_account_new:
 * @endpoint: (nullable): the URL of the Appwrite API
 * @project: (nullable): the project's id
 *
 * Makes an account that has no credential yet.
 *
 * Returns: (transfer full): the account
 */
PushRelayAccount *
push_relay_account_new (const char *endpoint, const char *project)
{
  return g_object_new (PUSH_RELAY_TYPE_ACCOUNT, "endpoint", endpoint, "project", project, NULL);
}

/**
 * push_relay_options_new:
 *
 * Makes options of which none is set.
 *
 * Returns: (transfer full): the options
 */
PushRelayOptions *
push_relay_options_new (void)
{
  return g_object_new (PUSH_RELAY_TYPE_OPTIONS, NULL);
}

/**
 * push_relay_button_new:
 * @id: the id
 * @label: the text on it
 *
 * Makes a button.
 *
 * Returns: (transfer full): the button
 *
 * Since: 0.2
 */
PushRelayButton *
push_relay_button_new (const char *id, const char *label)
{
  return g_object_new (PUSH_RELAY_TYPE_BUTTON, "id", id, "label", label, NULL);
}

/**
 * push_relay_match_new:
 *
 * Makes a match that fits nothing yet.
 *
 * Returns: (transfer full): the match
 *
 * Since: 0.2
 */
PushRelayMatch *
push_relay_match_new (void)
{
  return g_object_new (PUSH_RELAY_TYPE_MATCH, NULL);
}
