/* Whether a Flatpak's sandbox lets it reach the daemon. The bus proxy reports a name that it hides
 * as one that does not exist, so the error alone cannot tell. See flatpak-metadata(5). */
#include "bus-permission.h"

#include <string.h>

#include "relay-names.h"

#define POLICY_GROUP "Session Bus Policy"

/* `a.b.*` covers `a.b` and every name below it. */
static gboolean
covers_daemon (const char *pattern)
{
  if (!g_str_has_suffix (pattern, ".*"))
    return g_str_equal (pattern, RELAY_BUS_NAME);
  return strncmp (RELAY_BUS_NAME ".", pattern, strlen (pattern) - 1) == 0;
}

gboolean
client_lacks_bus_permission (const char *info_path)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();

  if (!g_key_file_load_from_file (info, info_path, G_KEY_FILE_NONE, NULL))
    return FALSE;

  g_auto (GStrv) sockets = g_key_file_get_string_list (info, "Context", "sockets", NULL, NULL);
  if (sockets && g_strv_contains ((const char *const *) sockets, "session-bus"))
    return FALSE;

  g_auto (GStrv) patterns = g_key_file_get_keys (info, POLICY_GROUP, NULL, NULL);
  for (gsize i = 0; patterns && patterns[i]; i++) {
    g_autofree char *policy = g_key_file_get_string (info, POLICY_GROUP, patterns[i], NULL);

    if (covers_daemon (patterns[i]) &&
        (g_strcmp0 (policy, "talk") == 0 || g_strcmp0 (policy, "own") == 0))
      return FALSE;
  }
  return TRUE;
}
