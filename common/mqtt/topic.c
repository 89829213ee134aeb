/* Topic names and filters (MQTT 4.7, 4.8.2). */
#include "mqtt/topic.h"

#include <string.h>

#define WILDCARDS "+#"
#define SHARE_PREFIX "$share/"

/* [MQTT-4.7.3-1] to [MQTT-4.7.3-3] */
static gboolean
is_valid_text (const char *text)
{
  gsize length = strnlen (text, G_MAXUINT16 + 1);

  return length > 0 && length <= G_MAXUINT16 && g_utf8_validate_len (text, length, NULL);
}

gboolean
mqtt_topic_name_is_valid (const char *name)
{
  return is_valid_text (name) && strpbrk (name, WILDCARDS) == NULL;
}

static const char *
skip_share (const char *filter)
{
  const char *group;
  gsize length;

  if (!g_str_has_prefix (filter, SHARE_PREFIX))
    return filter;

  /* [MQTT-4.8.2-1], [MQTT-4.8.2-2] */
  group = filter + strlen (SHARE_PREFIX);
  length = strcspn (group, "/" WILDCARDS);
  return length > 0 && group[length] == '/' ? group + length + 1 : "";
}

gboolean
mqtt_topic_filter_is_valid (const char *filter)
{
  const char *levels = skip_share (filter);

  if (!is_valid_text (filter) || *levels == '\0')
    return FALSE;

  /* A wildcard fills its level, and "#" comes last [MQTT-4.7.1-1], [MQTT-4.7.1-2]. */
  for (const char *at = strpbrk (levels, WILDCARDS); at != NULL; at = strpbrk (at + 1, WILDCARDS)) {
    gboolean starts_level = at == levels || at[-1] == '/';
    gboolean ends_well = at[1] == '\0' || (at[0] == '+' && at[1] == '/');

    if (!starts_level || !ends_well)
      return FALSE;
  }
  return TRUE;
}

gboolean
mqtt_topic_filter_is_pattern (const char *filter)
{
  return strpbrk (filter, WILDCARDS) != NULL || skip_share (filter) != filter;
}

gboolean
mqtt_topic_matches (const char *filter, const char *name)
{
  filter = skip_share (filter);
  if (*name == '$' && (*filter == '+' || *filter == '#'))
    return FALSE; /* [MQTT-4.7.2-1] */

  for (; *filter != '#'; filter++) {
    if (*filter == '+')
      name += strcspn (name, "/");
    else if (*filter != *name)
      return *name == '\0' && strcmp (filter, "/#") == 0; /* "a/#" matches "a" too */
    else if (*name++ == '\0')
      break;
  }
  return TRUE;
}

gboolean
mqtt_topic_matches_any (GStrv filters, const char *name)
{
  for (; *filters != NULL; filters++) {
    if (mqtt_topic_matches (*filters, name))
      return TRUE;
  }
  return FALSE;
}
