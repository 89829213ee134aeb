/* Files and not one list, so that an entry can go on a full disk. */
#include "secrets/keyring-index.h"

#include "core/ports/secret-store.h"

#include <fcntl.h>
#include <unistd.h>

#define PREFIX "keyring-item-"

static char *
build_path (const char *folder, const char *key)
{
  g_autofree char *stem = relay_secret_key_get_stem (key);

  return g_strconcat (folder, "/" PREFIX, stem, NULL);
}

void
relay_keyring_index_add (const char *folder, const char *key)
{
  g_autofree char *path = build_path (folder, key);
  int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (fd >= 0) {
    fsync (fd);
    close (fd);
  }
}

void
relay_keyring_index_remove (const char *folder, const char *key)
{
  g_autofree char *path = build_path (folder, key);

  unlink (path);
}

GStrv
relay_keyring_index_list (const char *folder)
{
  g_autoptr (GStrvBuilder) stems = g_strv_builder_new ();
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  const char *name = NULL;

  while (entries != NULL && (name = g_dir_read_name (entries)) != NULL) {
    if (g_str_has_prefix (name, PREFIX) && g_uuid_string_is_valid (name + strlen (PREFIX)))
      g_strv_builder_add (stems, name + strlen (PREFIX));
  }
  return g_strv_builder_end (stems);
}
