/* Preloaded into the daemon by test_daemon_power_cut.py. Each time a file is flushed, it is copied
 * to the folder $POWER_CUT_DISK, which thus has only what a power cut would leave.
 *
 * While that folder has a file "hold", a flush creates "holding" and waits. While it has "fail", a
 * flush fails. */
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean
is_on_disk (const char *name)
{
  g_autofree char *path = g_build_filename (g_getenv ("POWER_CUT_DISK"), name, NULL);

  return g_file_test (path, G_FILE_TEST_EXISTS);
}

/* A kill leaves the old copy or the new. */
static void
put_on_disk (const char *name, const char *data, gsize length)
{
  g_autofree char *path = g_build_filename (g_getenv ("POWER_CUT_DISK"), name, NULL);
  g_autofree char *part = g_strconcat (path, ".part", NULL);

  if (!g_file_set_contents_full (part, data, (gssize) length, G_FILE_SET_CONTENTS_NONE, 0600,
                                 NULL) ||
      rename (part, path) != 0)
    g_error ("Cannot write %s", path);
}

/* It reads through `fd`, as closing another descriptor of the file would drop SQLite's lock. */
static int
flush (int fd)
{
  g_autofree char *link = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *path = g_file_read_link (link, NULL);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *data = NULL;
  struct stat status;

  if (!g_str_has_prefix (name, "relay.db") || fstat (fd, &status) != 0)
    return 0;

  if (is_on_disk ("hold"))
    put_on_disk ("holding", "", 0);
  while (is_on_disk ("hold"))
    g_usleep (1000);
  if (is_on_disk ("fail")) {
    errno = EIO;
    return -1;
  }

  data = g_malloc ((gsize) status.st_size + 1);
  if (pread (fd, data, (gsize) status.st_size, 0) != status.st_size)
    g_error ("Cannot read %s", path);
  put_on_disk (name, data, (gsize) status.st_size);
  return 0;
}

int
fsync (int fd)
{
  return flush (fd);
}

int
fdatasync (int fildes)
{
  return flush (fildes);
}
