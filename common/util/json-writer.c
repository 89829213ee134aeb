/* Writes JSON. */
#include "util/json-writer.h"

#include <string.h>

static void append_node (GString *text, JsonNode *node, gboolean php);

static void
append_string (GString *text, const char *string, gboolean php)
{
  static const char special[] = "\"\\/\b\f\n\r\t";
  static const char escaped[] = "\"\\/bfnrt";
  g_autofree char *valid = g_utf8_make_valid (string, -1);
  g_autofree gunichar2 *units = g_utf8_to_utf16 (valid, -1, NULL, NULL, NULL);

  g_string_append_c (text, '"');
  for (const gunichar2 *unit = units; *unit != 0; unit++) {
    const char *found = *unit < 0x80 && (php || *unit != '/') ? strchr (special, *unit) : NULL;

    if (found != NULL)
      g_string_append_printf (text, "\\%c", escaped[found - special]);
    else if (*unit < 0x20 || *unit >= 0x80)
      g_string_append_printf (text, "\\u%04x", *unit);
    else
      g_string_append_c (text, (char) *unit);
  }
  g_string_append_c (text, '"');
}

/* The shortest form that reads back the same, where json-glib would write 19.989999999999998. */
static void
append_double (GString *text, double value)
{
  static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_ascii_formatd (digits, sizeof digits, formats[i], CLAMP (value, -G_MAXDOUBLE, G_MAXDOUBLE));
    if (g_ascii_strtod (digits, NULL) == value)
      break;
  }
  g_string_append (text, digits);
}

static void
append_object (GString *text, JsonObject *object, gboolean php)
{
  g_autoptr (GList) names = json_object_get_members (object);
  const char *empty = php ? "[]" : "{}";

  for (const GList *name = names; name != NULL; name = name->next) {
    g_string_append_c (text, name == names ? '{' : ',');
    append_string (text, name->data, php);
    g_string_append_c (text, ':');
    append_node (text, json_object_get_member (object, name->data), php);
  }
  g_string_append (text, names != NULL ? "}" : empty);
}

static void
append_array (GString *text, JsonArray *array, gboolean php)
{
  g_string_append_c (text, '[');
  for (guint i = 0; i < json_array_get_length (array); i++) {
    if (i > 0)
      g_string_append_c (text, ',');
    append_node (text, json_array_get_element (array, i), php);
  }
  g_string_append_c (text, ']');
}

static void
append_node (GString *text, JsonNode *node, gboolean php)
{
  if (JSON_NODE_HOLDS_OBJECT (node)) {
    append_object (text, json_node_get_object (node), php);
  } else if (JSON_NODE_HOLDS_ARRAY (node)) {
    append_array (text, json_node_get_array (node), php);
  } else if (json_node_get_value_type (node) == G_TYPE_STRING) {
    append_string (text, json_node_get_string (node), php);
  } else if (json_node_get_value_type (node) == G_TYPE_DOUBLE) {
    append_double (text, json_node_get_double (node));
  } else {
    g_autofree char *plain = json_to_string (node, FALSE);

    g_string_append (text, plain);
  }
}

char *
relay_json_write (JsonObject *object)
{
  GString *text = g_string_new (NULL);

  append_object (text, object, FALSE);
  return g_string_free (text, FALSE);
}

GBytes *
relay_json_write_as_php (JsonObject *object)
{
  GString *text = g_string_new (NULL);

  append_object (text, object, TRUE);
  return g_string_free_to_bytes (text);
}
