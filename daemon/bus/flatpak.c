/* Reads /.flatpak-info, which Flatpak puts in every sandbox where the app cannot change it. */
#include "bus/flatpak.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <gio/gunixinputstream.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_INFO_SIZE (1024L * 1024)
#define MARKER_PREFIX ".push-relay-"

static gboolean
fail (GError **error, const char *what, const char *why)
{
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s: %s", what, why);
  return FALSE;
}

/* Takes `fd`. */
static gboolean
read_info (int fd, RelaySandbox *sandbox, GError **error)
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

  sandbox->app_id = g_steal_pointer (&name);
  sandbox->data_folder = g_key_file_get_string (info, "Instance", "instance-path", NULL);
  return TRUE;
}

/* The kernel hides the root of a process that has a capability which we lack, or that is not
 * dumpable, but it shows the mounts. Those have ids that no other mount namespace has, so an equal
 * list proves that the process has our namespace and our root, which no sandbox has. */
static gboolean
has_our_root (guint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/mountinfo", pid);
  g_autofree char *theirs = NULL;
  g_autofree char *ours = NULL;

  return g_file_get_contents (path, &theirs, NULL, NULL) &&
         g_file_get_contents ("/proc/self/mountinfo", &ours, NULL, NULL) && *ours != '\0' &&
         g_str_equal (theirs, ours);
}

gboolean
relay_flatpak_identify (guint32 pid, RelaySandbox *sandbox, GError **error)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/root", pid);
  int root = open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  int code = errno;
  int info = -1;

  /* Two steps, because a process that is gone gives ENOENT just as a missing file does. */
  *sandbox = (RelaySandbox){0};
  if (root < 0 && code == EACCES && has_our_root (pid))
    root = open ("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (root < 0)
    return fail (error, path, g_strerror (code));

  info = openat (root, ".flatpak-info", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
  code = errno;
  close (root);

  if (info >= 0)
    return read_info (info, sandbox, error);
  return code == ENOENT || fail (error, ".flatpak-info", g_strerror (code));
}

void
relay_sandbox_clear (RelaySandbox *sandbox)
{
  g_clear_pointer (&sandbox->app_id, g_free);
  g_clear_pointer (&sandbox->data_folder, g_free);
}

static char *
create_marker (const char *folder)
{
  g_autofree char *random = g_uuid_string_random ();
  g_autofree char *path = g_strconcat (folder, "/" MARKER_PREFIX, random, NULL);
  int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  gboolean durable = fd >= 0 && fsync (fd) == 0;

  if (fd >= 0)
    close (fd);
  return durable ? g_steal_pointer (&path) : NULL;
}

char *
relay_flatpak_mark_data_folder (const char *folder)
{
  g_autoptr (GDir) entries =
      folder != NULL && g_path_is_absolute (folder) ? g_dir_open (folder, 0, NULL) : NULL;
  const char *name = NULL;

  if (entries == NULL)
    return NULL;
  while ((name = g_dir_read_name (entries)) != NULL) {
    if (g_str_has_prefix (name, MARKER_PREFIX) &&
        g_uuid_string_is_valid (name + strlen (MARKER_PREFIX)))
      return g_build_filename (folder, name, NULL);
  }
  return create_marker (folder);
}

static gboolean
is_missing (const char *path)
{
  struct stat status;

  return lstat (path, &status) != 0 && errno == ENOENT;
}

gboolean
relay_flatpak_data_was_deleted (const char *marker)
{
  g_autofree char *folder = NULL;
  g_autofree char *parent = NULL;

  if (marker == NULL || *marker == '\0' || !is_missing (marker))
    return FALSE;
  folder = g_path_get_dirname (marker);
  parent = g_path_get_dirname (folder);
  return g_file_test (is_missing (folder) ? parent : folder, G_FILE_TEST_IS_DIR);
}
