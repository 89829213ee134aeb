/* Splits and checks app names. */
#include "util/app-name.h"

#include <gio/gio.h>

static gsize
get_id_length (const char *name)
{
  return strcspn (name, "/");
}

static gboolean
is_profile (const char *text)
{
  gsize length = strspn (text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ".-_");

  return length > 0 && length <= RELAY_MAX_APP_NAME_PART && text[length] == '\0';
}

gboolean
relay_app_name_is_valid (const char *name)
{
  gsize length = get_id_length (name);
  g_autofree char *id = length <= RELAY_MAX_APP_NAME_PART ? relay_app_name_dup_id (name) : NULL;

  return id != NULL && g_application_id_is_valid (id) &&
         (name[length] == '\0' || is_profile (name + length + 1));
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
