/* What the code that handles files by their paths shares. */
#pragma once

#include <errno.h>
#include <gio/gio.h>
#include <sys/stat.h>

/* By what they are, not by how they are reached. */
static inline gboolean
relay_is_same_file (const char *path, const char *other_path)
{
  struct stat one, other;

  return stat (path, &one) == 0 && stat (other_path, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

/* Returns FALSE. */
static inline gboolean
relay_fail_with_errno (const char *path, GError **error)
{
  int code = errno;

  g_set_error (error, G_IO_ERROR, g_io_error_from_errno (code), "%s: %s", path, g_strerror (code));
  return FALSE;
}
