/* Tells whether a process runs in a Flatpak, and as which app. */
#pragma once

#include <glib.h>

/* Sets `app_id` to NULL for a process that is certainly in none, and fails on any doubt. The caller
 * must make sure afterwards that `pid` still meant the same process. */
gboolean relay_flatpak_identify (guint32 pid, char **app_id, GError **error);
