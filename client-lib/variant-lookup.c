/* Reads the keys of an a{sv} from the daemon. */
#include "variant-lookup.h"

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
