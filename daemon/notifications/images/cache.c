/* Keeps images as $XDG_CACHE_HOME/push-relay/images/<hash of the app>-<hash of the bytes>. Servers
 * remember what they read from a path, so other bytes must have another name. */
#include "notifications/images/cache.h"

#include <errno.h>
#include <glib/gstdio.h>

typedef struct {
  char *path;
  goffset size;
  gint64 written; /* ns since 1970 */
} CachedFile;

static char *
get_folder (void)
{
  return g_build_filename (g_get_user_cache_dir (), "push-relay", "images", NULL);
}

static char *
get_prefix (const char *app)
{
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, app, -1);

  return g_strdup_printf ("%.32s-", hash);
}

static void
clear_file (gpointer file)
{
  g_free (((CachedFile *) file)->path);
}

static GArray *
list_files (const char *prefix)
{
  g_autofree char *folder = get_folder ();
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GArray *files = g_array_new (FALSE, FALSE, sizeof (CachedFile));
  const char *name;

  g_array_set_clear_func (files, clear_file);
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    GStatBuf status;

    if (g_str_has_prefix (name, prefix) && g_lstat (path, &status) == 0) {
      CachedFile file = {g_steal_pointer (&path), status.st_size,
                         status.st_mtim.tv_sec * G_GINT64_CONSTANT (1000000000) +
                             status.st_mtim.tv_nsec};

      g_array_append_val (files, file);
    }
  }
  return files;
}

static int
newest_first (gconstpointer a, gconstpointer b)
{
  const CachedFile *first = a;
  const CachedFile *second = b;

  return (first->written < second->written) - (first->written > second->written);
}

static void
make_room (goffset bytes)
{
  g_autoptr (GArray) files = list_files ("");

  g_array_sort (files, newest_first);
  for (guint i = 0; i < files->len; i++) {
    const CachedFile *file = &g_array_index (files, CachedFile, i);

    bytes += file->size;
    if (i + 1 >= RELAY_CACHE_FILES || bytes > RELAY_CACHE_BYTES)
      g_unlink (file->path);
  }
}

char *
relay_image_cache_save (const char *app, GBytes *image, GError **error)
{
  g_autofree char *folder = get_folder ();
  g_autofree char *prefix = get_prefix (app);
  g_autofree char *hash = g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, image);
  g_autofree char *path = g_strdup_printf ("%s/%s%.32s", folder, prefix, hash);
  gsize size;
  const char *data = g_bytes_get_data (image, &size);

  if (g_mkdir_with_parents (folder, 0700) != 0) {
    int cause = errno;

    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (cause), "cannot create %s: %s",
                 folder, g_strerror (cause));
    return NULL;
  }

  make_room ((goffset) size);
  if (!g_file_set_contents_full (path, data, (gssize) size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, error))
    return NULL;
  return g_steal_pointer (&path);
}

void
relay_image_cache_erase (const char *app)
{
  g_autofree char *prefix = get_prefix (app);
  g_autoptr (GArray) files = list_files (prefix);

  for (guint i = 0; i < files->len; i++)
    g_unlink (g_array_index (files, CachedFile, i).path);
}
