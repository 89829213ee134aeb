/* Cuts values out of JSON as they were written, since json-glib would change their numbers. */
#include "json-slice.h"

#include <string.h>

#define SPACE " \t\r\n"

static const char *
skip_string (const char *at)
{
  for (at++; *at != '"'; at++) {
    if (*at == '\\')
      at++;
  }
  return at + 1;
}

static const char *
skip_value (const char *at)
{
  gsize depth = 0;

  if (!strchr ("\"{[", *at))
    return at + strcspn (at, SPACE ",}");

  do {
    if (*at == '{' || *at == '[')
      depth++;
    else if (*at == '}' || *at == ']')
      depth--;
    at = *at == '"' ? skip_string (at) : at + 1;
  } while (depth > 0);
  return at;
}

/* Returns the name or value that comes next, and moves past it. NULL at the object's end. */
static char *
take_token (const char **at)
{
  const char *start = *at + strspn (*at, SPACE ":,");

  if (*start == '}')
    return NULL;
  *at = skip_value (start);
  return g_strndup (start, (gsize) (*at - start));
}

char *
client_json_slice_member (const char *json, const char *name)
{
  const char *at = json + strspn (json, SPACE);
  g_autofree char *found = NULL;

  if (*at++ != '{')
    return NULL;

  /* Of members with one name the last counts, as it does for json-glib. */
  for (char *quoted; (quoted = take_token (&at)); g_free (quoted)) {
    g_autofree char *member = client_json_unquote (quoted);
    g_autofree char *value = take_token (&at);

    if (g_strcmp0 (member, name) == 0) {
      g_free (found);
      found = g_steal_pointer (&value);
    }
  }
  return g_strcmp0 (found, "null") == 0 ? NULL : g_steal_pointer (&found);
}

char *
client_json_unquote (const char *json)
{
  if (*json != '"')
    return g_strdup (json);
  if (!strchr (json, '\\'))
    return g_strndup (json + 1, strlen (json) - 2);

  g_autoptr (JsonNode) node = relay_json_parse (json, strlen (json));
  return node ? json_node_dup_string (node) : NULL;
}
