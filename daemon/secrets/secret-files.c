/* Writes, reads and erases the credential files. */
#include "config.h"

#include "secrets/secret-files.h"

#include "core/ports/secret-store.h"
#include "push-relay-error.h"
#include "util/wipe.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "credential-"

struct RelayCredentialFiles {
  char *folder;        /* (owned) */
  GHashTable *secrets; /* (owned) key → secret */
};

static char *
path_of (RelayCredentialFiles *self, const char *key)
{
  return g_strconcat (self->folder, "/" PREFIX, key, NULL);
}

/* Unlinking alone would leave the secret in the disk's free blocks. */
static void
overwrite (const char *path)
{
  int fd = open (path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  struct stat status;

  if (fd < 0)
    return;
  /* A second link is somebody's backup, which is not ours to destroy. */
  if (fstat (fd, &status) == 0 && status.st_nlink == 1) {
    g_autofree char *zeros = g_malloc0 (status.st_size + 1);

    if (write (fd, zeros, status.st_size) < 0 || fsync (fd) != 0)
      g_debug ("Could not overwrite %s: %s", path, g_strerror (errno));
  }
  close (fd);
}

/* A file that a crash brings back is erased again by the next load. */
void
relay_credential_files_remove (RelayCredentialFiles *self, const char *key)
{
  g_autofree char *path = path_of (self, key);

  g_hash_table_remove (self->secrets, key);
  overwrite (path);
  if (unlink (path) != 0 && errno != ENOENT)
    g_message ("Could not erase %s: %s", path, g_strerror (errno));
}

static void
load_one (RelayCredentialFiles *self, const char *key)
{
  g_autofree char *path = path_of (self, key);
  g_autoptr (GError) error = NULL;
  char *secret = NULL;

  if (g_file_get_contents (path, &secret, NULL, &error))
    g_hash_table_insert (self->secrets, g_strdup (key), secret);
  else
    g_message ("Could not read a credential: %s", error->message);
}

/* A file that was kept for a successor which never reached the keyring takes that one's place. */
static const char *
rename_to_successor (RelayCredentialFiles *self, const char *key, const char *const *keys)
{
  g_autofree char *path = path_of (self, key);

  /* A name with a dot is a write that was cut short. */
  for (; *keys != NULL && strchr (key, '.') == NULL; keys++) {
    if (relay_secret_keys_share_stem (key, *keys)) {
      g_autofree char *new_path = path_of (self, *keys);

      return !g_file_test (new_path, G_FILE_TEST_EXISTS) && rename (path, new_path) == 0 ? *keys
                                                                                         : NULL;
    }
  }
  return NULL;
}

void
relay_credential_files_load (RelayCredentialFiles *self, const char *const *keys)
{
  g_autoptr (GDir) entries = g_dir_open (self->folder, 0, NULL);
  const char *name = NULL;

  while (entries != NULL && (name = g_dir_read_name (entries)) != NULL) {
    const char *key = NULL;

    if (!g_str_has_prefix (name, PREFIX))
      continue;
    name += strlen (PREFIX);
    key = g_strv_contains (keys, name) ? name : rename_to_successor (self, name, keys);
    if (key != NULL)
      load_one (self, key);
    else
      relay_credential_files_remove (self, name);
  }
}

const char *
relay_credential_files_get (RelayCredentialFiles *self, const char *key)
{
  return g_hash_table_lookup (self->secrets, key);
}

gboolean
relay_credential_files_put (RelayCredentialFiles *self, const char *key, const char *secret,
                            GError **error)
{
  g_autofree char *path = path_of (self, key);
  g_autoptr (GError) cause = NULL;

  if (!g_file_set_contents_full (path, secret, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                 &cause)) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                 _ ("The credential could not be stored: %s"), cause->message);
    return FALSE;
  }
  g_hash_table_insert (self->secrets, g_strdup (key), g_strdup (secret));
  return TRUE;
}

RelayCredentialFiles *
relay_credential_files_new (const char *folder)
{
  RelayCredentialFiles *self = g_new0 (RelayCredentialFiles, 1);

  self->folder = g_strdup (folder);
  self->secrets =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) relay_secret_free);
  return self;
}

void
relay_credential_files_free (RelayCredentialFiles *self)
{
  g_hash_table_unref (self->secrets);
  g_free (self->folder);
  g_free (self);
}
