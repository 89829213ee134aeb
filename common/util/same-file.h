/* Compares files by what they are, not by how they are reached. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

static inline gboolean
relay_is_same_file (const char *path, const char *other_path)
{
  struct stat one, other;

  return stat (path, &one) == 0 && stat (other_path, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}
