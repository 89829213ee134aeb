/* Checks the keys and types of an a{sv} against a table. */
#include "config.h"

#include "bus/option-table.h"

#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static gboolean
get_integer (GVariant *value, gint64 *number)
{
  switch (g_variant_classify (value)) {
  case G_VARIANT_CLASS_BYTE:
    *number = g_variant_get_byte (value);
    return TRUE;
  case G_VARIANT_CLASS_INT16:
    *number = g_variant_get_int16 (value);
    return TRUE;
  case G_VARIANT_CLASS_UINT16:
    *number = g_variant_get_uint16 (value);
    return TRUE;
  case G_VARIANT_CLASS_INT32:
    *number = g_variant_get_int32 (value);
    return TRUE;
  case G_VARIANT_CLASS_UINT32:
    *number = g_variant_get_uint32 (value);
    return TRUE;
  case G_VARIANT_CLASS_INT64:
    *number = g_variant_get_int64 (value);
    return TRUE;
  case G_VARIANT_CLASS_UINT64:
    *number = (gint64) MIN (g_variant_get_uint64 (value), G_MAXINT64);
    return TRUE;
  default:
    return FALSE;
  }
}

static gboolean
refuse_type (const RelayOption *option, const char *expected, GVariant *value, GError **error)
{
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               _ ("“%s” takes a value of D-Bus type %s, not %s."), option->key, expected,
               g_variant_get_type_string (value));
  return FALSE;
}

static gboolean
read_integer (const RelayOption *option, GVariant *value, gint64 *number, GError **error)
{
  g_autofree char *range = NULL;

  if (!get_integer (value, number))
    return refuse_type (option, "i/u/x/t", value, error);
  if (*number >= option->min && *number <= option->max)
    return TRUE;

  range = option->max == G_MAXINT64
              ? g_strdup_printf ("≥ %d", (int) option->min)
              : g_strdup_printf ("%d–%d", (int) option->min, (int) option->max);
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               _ ("“%s” is out of range (%s)."), option->key, range);
  return FALSE;
}

static gboolean
read_value (const RelayOption *option, GVariant *value, gpointer field, GError **error)
{
  const char *type = option->kind == RELAY_OPTION_STRING    ? "s"
                     : option->kind == RELAY_OPTION_STRINGS ? "as"
                                                            : "b";

  if (option->kind == RELAY_OPTION_INTEGER)
    return read_integer (option, value, field, error);
  if (!g_str_equal (g_variant_get_type_string (value), type))
    return refuse_type (option, type, value, error);

  if (option->kind == RELAY_OPTION_STRING) {
    *(const char **) field = g_variant_get_string (value, NULL);
  } else if (option->kind == RELAY_OPTION_BOOLEAN) {
    *(gboolean *) field = g_variant_get_boolean (value);
  } else if (option->kind == RELAY_OPTION_FLAG) {
    RelayOptionFlags *flags = field;

    flags->given |= option->flag;
    flags->values = g_variant_get_boolean (value) ? flags->values | option->flag
                                                  : flags->values & ~option->flag;
  }
  return TRUE;
}

static const RelayOption *
find_option (const RelayOption *table, const char *key, GError **error)
{
  g_autoptr (GString) known = NULL;

  for (const RelayOption *option = table; option->key != NULL; option++) {
    if (g_str_equal (option->key, key))
      return option;
  }

  known = g_string_new (table->key);
  for (const RelayOption *option = table + 1; option->key != NULL; option++)
    g_string_append_printf (known, ", %s", option->key);
  g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
               _ ("There is no key “%s”. The keys are: %s."), key, known->str);
  return NULL;
}

gboolean
relay_option_table_parse (const RelayOption *table, GVariant *dictionary, gpointer values,
                          GError **error)
{
  for (gsize i = 0; i < g_variant_n_children (dictionary); i++) {
    g_autoptr (GVariant) value = NULL;
    const RelayOption *option;
    const char *key;

    /* The "&" serialises the dictionary, so that strings point into it and outlive `value`. */
    g_variant_get_child (dictionary, i, "{&sv}", &key, &value);
    option = find_option (table, key, error);
    if (option == NULL ||
        !read_value (option, value, G_STRUCT_MEMBER_P (values, option->offset), error))
      return FALSE;
  }
  return TRUE;
}
