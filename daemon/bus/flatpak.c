/* Reads /.flatpak-info, which Flatpak puts in every sandbox where the app cannot change it. */
#include "bus/flatpak.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <gio/gunixinputstream.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_INFO_SIZE (1024L * 1024)

static gboolean
fail (GError **error, const char *what, const char *why)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", what, why);
  return FALSE;
}

/* Takes `fd`. */
static gboolean
read_app_id (int fd, char **app_id, GError **error)
{
  g_autoptr (GInputStream) stream = g_unix_input_stream_new (fd, TRUE);
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_autofree char *contents = NULL;
  g_autofree char *name = NULL;
  struct stat status;
  gsize length = 0;

  if (fstat (fd, &status) != 0 || !S_ISREG (status.st_mode) || status.st_size > MAX_INFO_SIZE)
    return fail (error, ".flatpak-info", "not a small regular file");

  contents = g_malloc0 (status.st_size + 1);
  if (!g_input_stream_read_all (stream, contents, status.st_size, &length, NULL, error))
    return FALSE;

  /* GKeyFile's own errors quote the file, which is not ours to put in a log. */
  if (g_key_file_load_from_data (info, contents, length, G_KEY_FILE_NONE, NULL))
    name = g_key_file_get_string (info, "Application", "name", NULL);
  if (name == NULL || !g_application_id_is_valid (name))
    return fail (error, ".flatpak-info", "no valid application id");

  *app_id = g_steal_pointer (&name);
  return TRUE;
}

gboolean
relay_flatpak_identify (guint32 pid, char **app_id, GError **error)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/root", pid);
  int root = open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  int info = -1;
  int code = 0;

  /* Two steps, because a process that is gone gives ENOENT just as a missing file does. */
  *app_id = NULL;
  if (root < 0)
    return fail (error, path, g_strerror (errno));

  info = openat (root, ".flatpak-info", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
  code = errno;
  close (root);

  if (info >= 0)
    return read_app_id (info, app_id, error);
  return code == ENOENT || fail (error, ".flatpak-info", g_strerror (code));
}
