/* Screens a text before json-glib sees it. On its own, json-glib recurses without a limit, takes
 * much that is not JSON, cuts strings at \u0000 and turns lone surrogates into invalid UTF-8. */
#include "util/json.h"

#include "util/ascii.h"

#include <string.h>

#define MAX_DEPTH 64
#define ESCAPE_LENGTH 6 /* \uXXXX */

/* Walks a NUL-terminated copy, and overwrites what json-glib cannot take with as many bytes. */
typedef struct {
  char *at;
  gboolean is_plain; /* it has no control character */
  char *closers;     /* the bracket that each open array or object waits for */
  gsize depth;
  char *too_deep; /* where the content of the container past MAX_DEPTH starts */

  /* Optionally, it looks out for a member of the top object. */
  const char *wanted_name;
  const char *value_start; /* of the last with that name, which is the one that json-glib keeps */
  const char *value_end;
} Screen;

static gboolean
take (Screen *self, char wanted)
{
  if (*self->at != wanted)
    return FALSE;
  self->at++;
  return TRUE;
}

static void
skip_space (Screen *self)
{
  while (*self->at == ' ' || *self->at == '\n' || *self->at == '\r' || *self->at == '\t')
    self->at++;
}

static gboolean
take_word (Screen *self, const char *word)
{
  if (!g_str_has_prefix (self->at, word))
    return FALSE;
  self->at += strlen (word);
  return TRUE;
}

static gboolean
take_digits (Screen *self)
{
  const char *start = self->at;

  while (g_ascii_isdigit (*self->at))
    self->at++;
  return self->at > start;
}

static gboolean
take_number (Screen *self)
{
  take (self, '-');
  if (!take (self, '0') && !take_digits (self))
    return FALSE;
  if (take (self, '.') && !take_digits (self))
    return FALSE;
  if (!take (self, 'e') && !take (self, 'E'))
    return TRUE;
  if (!take (self, '+'))
    take (self, '-');
  return take_digits (self);
}

/* The UTF-16 unit of a \uXXXX escape, or -1. */
static int
read_unit (const char *text)
{
  int unit = 0;

  if (text[0] != '\\' || text[1] != 'u')
    return -1;
  for (int i = 2; i < ESCAPE_LENGTH; i++) {
    if (!g_ascii_isxdigit (text[i]))
      return -1;
    unit = unit * 16 + g_ascii_xdigit_value (text[i]);
  }
  return unit;
}

static gboolean
is_high_surrogate (int unit)
{
  return unit >= 0xD800 && unit <= 0xDBFF;
}

static gboolean
is_low_surrogate (int unit)
{
  return unit >= 0xDC00 && unit <= 0xDFFF;
}

static gboolean
take_escape (Screen *self)
{
  static const char replacement[ESCAPE_LENGTH] = {'\\', 'u', 'f', 'f', 'f', 'd'};
  int unit = read_unit (self->at);

  if (unit < 0) {
    if (self->at[1] == '\0' || !strchr ("\"\\/bfnrt", self->at[1]))
      return FALSE;
    self->at += 2;
    return TRUE;
  }

  if (is_high_surrogate (unit) && is_low_surrogate (read_unit (self->at + ESCAPE_LENGTH)))
    self->at += ESCAPE_LENGTH;
  else if (unit == 0 || is_high_surrogate (unit) || is_low_surrogate (unit))
    memcpy (self->at, replacement, ESCAPE_LENGTH);
  self->at += ESCAPE_LENGTH;
  return TRUE;
}

/* Most of a message is strings, and each message is screened, so this loop is kept tight. */
static gboolean
take_string (Screen *self)
{
  if (!take (self, '"'))
    return FALSE;
  for (;;) {
    char *at = self->at + (self->is_plain ? strcspn (self->at, "\"\\") : 0);

    while ((guchar) *at >= ' ' && *at != '"' && *at != '\\')
      at++;
    self->at = at;
    if (*at != '\\')
      return take (self, '"');
    if (!take_escape (self))
      return FALSE;
  }
}

static gboolean
take_scalar (Screen *self)
{
  switch (*self->at) {
  case '"':
    return take_string (self);
  case 't':
    return take_word (self, "true");
  case 'f':
    return take_word (self, "false");
  case 'n':
    return take_word (self, "null");
  default:
    return take_number (self);
  }
}

static char
get_closer (Screen *self)
{
  return self->closers[self->depth - 1];
}

static gboolean
take_opener (Screen *self)
{
  if (take (self, '{'))
    self->closers[self->depth++] = '}';
  else if (take (self, '['))
    self->closers[self->depth++] = ']';
  else
    return FALSE;

  if (self->depth == MAX_DEPTH + 1)
    self->too_deep = self->at;
  return TRUE;
}

static gboolean
take_closer (Screen *self)
{
  /* This is tried after every value, so the first try back in the top object is at its end. */
  if (self->depth == 1 && self->value_start && !self->value_end)
    self->value_end = self->at;

  skip_space (self);
  if (self->depth == 0 || !take (self, get_closer (self)))
    return FALSE;

  if (self->depth == MAX_DEPTH + 1)
    memset (self->too_deep, ' ', (gsize) (self->at - 1 - self->too_deep));
  self->depth--;
  return TRUE;
}

/* Compares the text between a name's quotes, which may have escapes. */
static gboolean
is_name (const char *name, gsize length, const char *wanted)
{
  gsize wanted_length = strlen (wanted);

  if (!memchr (name, '\\', length))
    return length == wanted_length && memcmp (name, wanted, length) == 0;
  if (length <= wanted_length)
    return FALSE;

  g_autofree char *quoted = g_strndup (name - 1, length + 2);
  g_autofree char *decoded = relay_json_unquote (quoted);
  return g_strcmp0 (decoded, wanted) == 0;
}

/* What comes before a value: in an object, its name. */
static gboolean
take_label (Screen *self)
{
  skip_space (self);
  if (self->depth == 0 || get_closer (self) == ']')
    return TRUE;

  const char *name = self->at + 1;
  if (!take_string (self))
    return FALSE;
  const char *name_end = self->at - 1;
  skip_space (self);
  if (!take (self, ':'))
    return FALSE;
  skip_space (self);
  if (self->wanted_name && self->depth == 1 &&
      is_name (name, (gsize) (name_end - name), self->wanted_name)) {
    self->value_start = self->at;
    self->value_end = NULL;
  }
  return TRUE;
}

static gboolean
take_document (Screen *self)
{
  while (take_label (self)) {
    if (take_opener (self)) {
      if (!take_closer (self))
        continue;
    } else if (!take_scalar (self)) {
      return FALSE;
    }

    while (take_closer (self))
      continue;
    if (self->depth == 0)
      return *self->at == '\0';
    if (!take (self, ','))
      return FALSE;
  }
  return FALSE;
}

/* Returns the copy, or NULL if the text is not JSON. */
static char *
screen_text (Screen *self, const void *text, gsize length)
{
  self->is_plain = relay_is_plain_ascii (text, length);
  if (length == 0 || (!self->is_plain && !g_utf8_validate_len (text, length, NULL)))
    return NULL;

  /* The closers follow it, and there cannot be more of them than it has bytes. */
  g_autofree char *copy = g_malloc (2 * length + 1);
  self->at = self->too_deep = memcpy (copy, text, length);
  copy[length] = '\0';
  self->closers = copy + length + 1;
  return take_document (self) ? g_steal_pointer (&copy) : NULL;
}

JsonNode *
relay_json_parse (const void *text, gsize length)
{
  g_autofree char *copy = screen_text (&(Screen){0}, text, length);

  if (!copy)
    return NULL;

  g_autoptr (JsonParser) parser = json_parser_new ();
  if (!json_parser_load_from_data (parser, copy, (gssize) length, NULL))
    return NULL;
  return json_parser_steal_root (parser);
}

JsonObject *
relay_json_parse_object (const void *text, gsize length)
{
  g_autoptr (JsonNode) root = relay_json_parse (text, length);

  return root && JSON_NODE_HOLDS_OBJECT (root) ? json_node_dup_object (root) : NULL;
}

static JsonNode *
get_member (JsonObject *object, const char *name, GType type)
{
  JsonNode *node = object ? json_object_get_member (object, name) : NULL;

  return node && json_node_get_value_type (node) == type ? node : NULL;
}

const char *
relay_json_get_string (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, G_TYPE_STRING);
  const char *text = node ? json_node_get_string (node) : NULL;

  return text && *text ? text : NULL;
}

JsonObject *
relay_json_get_object (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, JSON_TYPE_OBJECT);

  return node ? json_node_get_object (node) : NULL;
}

JsonArray *
relay_json_get_array (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, JSON_TYPE_ARRAY);

  return node ? json_node_get_array (node) : NULL;
}

gboolean
relay_json_get_boolean (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, G_TYPE_BOOLEAN);

  return node && json_node_get_boolean (node);
}

double
relay_json_get_number (JsonObject *object, const char *name)
{
  JsonNode *node = get_member (object, name, G_TYPE_INT64);

  if (!node)
    node = get_member (object, name, G_TYPE_DOUBLE);
  return node ? json_node_get_double (node) : 0;
}

static gboolean
is_id (const char *text)
{
  return text && *text && !strstr (text, "\uFFFD");
}

const char *
relay_json_get_id (JsonObject *object, const char *name)
{
  const char *text = relay_json_get_string (object, name);

  return is_id (text) ? text : NULL;
}

char *
relay_json_find_id (const void *text, gsize length, const char *name)
{
  g_autofree char *value = relay_json_slice_member (text, length, name);
  g_autofree char *id = value && *value == '"' ? relay_json_unquote (value) : NULL;

  return is_id (id) ? g_steal_pointer (&id) : NULL;
}

char *
relay_json_slice_member (const void *text, gsize length, const char *name)
{
  Screen screen = {.wanted_name = name};
  g_autofree char *copy = screen_text (&screen, text, length);

  if (!copy || !screen.value_start || g_str_has_prefix (screen.value_start, "null"))
    return NULL;
  /* From the original, since screening overwrites parts of the copy. */
  return g_strndup ((const char *) text + (screen.value_start - copy),
                    (gsize) (screen.value_end - screen.value_start));
}

char *
relay_json_unquote (const char *json)
{
  if (*json != '"')
    return g_strdup (json);
  if (!strchr (json, '\\'))
    return g_strndup (json + 1, strlen (json) - 2);

  g_autoptr (JsonNode) node = relay_json_parse (json, strlen (json));
  return node ? json_node_dup_string (node) : NULL;
}
