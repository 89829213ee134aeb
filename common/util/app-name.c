/* Splits and checks app names. */
#include "util/app-name.h"

#include <string.h>

#define ALPHABET G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-"

static gsize
get_id_length (const char *name)
{
  return strcspn (name, "/");
}

static gboolean
is_part (const char *text, gsize length, const char *alphabet)
{
  return length > 0 && length <= RELAY_MAX_APP_NAME_PART && strspn (text, alphabet) == length;
}

gboolean
relay_app_name_is_valid (const char *name)
{
  const char *rest = name + get_id_length (name);

  return *name != '.' && *name != '-' && is_part (name, get_id_length (name), ALPHABET "+") &&
         (*rest == '\0' || is_part (rest + 1, strlen (rest + 1), ALPHABET));
}

char *
relay_app_name_dup_id (const char *name)
{
  return g_strndup (name, get_id_length (name));
}

gboolean
relay_app_name_has_id (const char *name, const char *id)
{
  gsize length = get_id_length (name);

  return strlen (id) == length && strncmp (id, name, length) == 0;
}
