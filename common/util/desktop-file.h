/* An app's desktop file: the one place that looks for it, and that reads it. */
#pragma once

#include <glib.h>

/* All of its text is valid UTF-8. */
typedef struct {
  char *id; /* without `.desktop`; not the app's id where `StartupWMClass` led to the file */
  char *path;
  char *name; /* in the user's language */
  char *icon; /* (nullable): a name or a path, as g_icon_new_for_string() takes them */
  GKeyFile *keys;
} RelayDesktopFile;

/* `app` is `ID` or `ID/profile`. Returns the file with that id, or else one whose `StartupWMClass`
 * is the id, or else NULL. A file that is `Hidden` counts as deleted, and one whose program is
 * missing counts like any other. */
RelayDesktopFile *relay_desktop_file_find (const char *app);
void relay_desktop_file_free (RelayDesktopFile *self);

/* The command that starts the app without a document, with the full path of its program. Fails if
 * the file has none, or the program is missing. */
GStrv relay_desktop_file_get_command (const RelayDesktopFile *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayDesktopFile, relay_desktop_file_free)
