/* Writes JSON. */
#include "util/json-writer.h"

#include <string.h>

static void append_node (GString *text, JsonNode *node, RelayJsonStyle style);

static void
append_escaped (GString *text, gunichar character)
{
  if (character > 0xFFFF) {
    g_string_append_printf (text, "\\u%04x", 0xD800 + ((character - 0x10000) >> 10));
    character = 0xDC00 + (character & 0x3FF);
  }
  g_string_append_printf (text, "\\u%04x", character);
}

void
relay_json_append_string (GString *text, const char *string, RelayJsonStyle style)
{
  static const char special[] = "\"\\/\b\f\n\r\t";
  static const char escaped[] = "\"\\/bfnrt";
  g_autofree char *valid = g_utf8_make_valid (string, -1);

  g_string_append_c (text, '"');
  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at)) {
    gunichar character = g_utf8_get_char (at);
    const char *found = style == RELAY_JSON_PHP || *at != '/' ? strchr (special, *at) : NULL;

    if (found != NULL)
      g_string_append_printf (text, "\\%c", escaped[found - special]);
    else if (character < 0x20 || (style == RELAY_JSON_UTF8 ? character == 0x7F : character > 0x7F))
      append_escaped (text, character);
    else
      g_string_append_unichar (text, character);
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
append_object (GString *text, JsonObject *object, RelayJsonStyle style, const char *verbatim_name,
               const char *verbatim)
{
  g_autoptr (GList) names = json_object_get_members (object);
  const char *empty = style == RELAY_JSON_PHP ? "[]" : "{}";

  if (verbatim != NULL && !json_object_has_member (object, verbatim_name))
    names = g_list_append (names, (gpointer) verbatim_name);
  for (const GList *name = names; name != NULL; name = name->next) {
    g_string_append_c (text, name == names ? '{' : ',');
    relay_json_append_string (text, name->data, style);
    g_string_append_c (text, ':');
    if (verbatim != NULL && g_str_equal (name->data, verbatim_name))
      g_string_append (text, verbatim);
    else
      append_node (text, json_object_get_member (object, name->data), style);
  }
  g_string_append (text, names != NULL ? "}" : empty);
}

static void
append_array (GString *text, JsonArray *array, RelayJsonStyle style)
{
  g_string_append_c (text, '[');
  for (guint i = 0; i < json_array_get_length (array); i++) {
    if (i > 0)
      g_string_append_c (text, ',');
    append_node (text, json_array_get_element (array, i), style);
  }
  g_string_append_c (text, ']');
}

static void
append_node (GString *text, JsonNode *node, RelayJsonStyle style)
{
  if (JSON_NODE_HOLDS_OBJECT (node)) {
    append_object (text, json_node_get_object (node), style, NULL, NULL);
  } else if (JSON_NODE_HOLDS_ARRAY (node)) {
    append_array (text, json_node_get_array (node), style);
  } else if (json_node_get_value_type (node) == G_TYPE_STRING) {
    relay_json_append_string (text, json_node_get_string (node), style);
  } else if (json_node_get_value_type (node) == G_TYPE_DOUBLE) {
    append_double (text, json_node_get_double (node));
  } else {
    g_autofree char *plain = json_to_string (node, FALSE);

    g_string_append (text, plain);
  }
}

char *
relay_json_write_full (JsonObject *object, RelayJsonStyle style, const char *name, const char *json)
{
  GString *text = g_string_new (NULL);

  append_object (text, object, style, name, json);
  return g_string_free (text, FALSE);
}

char *
relay_json_write (JsonObject *object)
{
  return relay_json_write_full (object, RELAY_JSON_ASCII, NULL, NULL);
}
