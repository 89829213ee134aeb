/* Tells whether a process runs in a Flatpak, and as which app. */
#pragma once

#include <glib.h>

typedef struct {
  char *app_id;      /* (owned): NULL for a process that is certainly in no Flatpak */
  char *data_folder; /* (owned) (nullable) */
} RelaySandbox;

/* Fails on any doubt. The caller must make sure afterwards that `pid` still meant the same
 * process. */
gboolean relay_flatpak_identify (guint32 pid, RelaySandbox *sandbox, GError **error);
void relay_sandbox_clear (RelaySandbox *sandbox);

/* Returns the path of an empty file with a random name in an app's data folder, which it makes if
 * there is none, or NULL. Unlike the folder's inode, that file survives a backup and its restore,
 * and a reinstalled app cannot come by it. Takes NULL. */
char *relay_flatpak_mark_data_folder (const char *folder);

/* FALSE also for a folder that is only out of reach, as on a disk that is not mounted. */
gboolean relay_flatpak_data_was_deleted (const char *marker);
