/* Chooses between the keyring and the files, and lets calls wait for the keyring. */
#include "config.h"

#include "secrets/secrets.h"

#include "core/ports/secret-store.h"
#include "push-relay-error.h"
#include "secrets/keyring.h"
#include "util/wipe.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct RelayCredentialFiles RelayCredentialFiles;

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
static void
files_remove (RelayCredentialFiles *self, const char *key)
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

static void
files_load (RelayCredentialFiles *self, const char *const *keys)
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
      files_remove (self, name);
  }
}

static const char *
files_get (RelayCredentialFiles *self, const char *key)
{
  return g_hash_table_lookup (self->secrets, key);
}

static gboolean
files_put (RelayCredentialFiles *self, const char *key, const char *secret, GError **error)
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

static RelayCredentialFiles *
files_new (const char *folder)
{
  RelayCredentialFiles *self = g_new0 (RelayCredentialFiles, 1);

  self->folder = g_strdup (folder);
  self->secrets =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) relay_secret_free);
  return self;
}

static void
files_free (RelayCredentialFiles *self)
{
  g_hash_table_unref (self->secrets);
  g_free (self->folder);
  g_free (self);
}

#define FLUSH_TIMEOUT_MS 5000

typedef struct {
  RelaySecretStore interface;
  RelayLiveConfig *config;
  RelayCredentialFiles *files; /* (owned) */
  RelayKeyring *keyring;       /* (owned) */
  GPtrArray *superseded;       /* (owned): keys whose files stay until their successors are safe */
  GQueue flushes;              /* oldest first */
  void (*changed) (gpointer user_data);
  gpointer user_data;
} SecretStore;

typedef struct {
  SecretStore *secrets;
  GTask *task; /* (owned) */
  guint timer;
} Flush;

static void
secrets_open (RelaySecretStore *secrets, const char *const *keys)
{
  SecretStore *self = (SecretStore *) secrets;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) elsewhere = NULL;

  files_load (self->files, keys);
  for (; *keys != NULL; keys++)
    if (files_get (self->files, *keys) == NULL)
      g_strv_builder_add (builder, *keys);
  elsewhere = g_strv_builder_end (builder);
  relay_keyring_open (self->keyring, (const char *const *) elsewhere);
}

static RelaySecretState
secrets_get (RelaySecretStore *secrets, const char *key, const char **secret)
{
  SecretStore *self = (SecretStore *) secrets;

  *secret = files_get (self->files, key);
  return *secret != NULL ? RELAY_SECRET_FOUND : relay_keyring_get (self->keyring, key, secret);
}

static gboolean
secrets_put (RelaySecretStore *secrets, const char *key, const char *app, const char *secret,
             GError **error)
{
  SecretStore *self = (SecretStore *) secrets;
  RelayCredentialStore store = relay_live_config_read (self->config)->credential_store;

  if (store == RELAY_CREDENTIAL_STORE_KEYRING)
    return relay_keyring_put (self->keyring, key, app, secret, error);
  if (store == RELAY_CREDENTIAL_STORE_AUTO &&
      relay_keyring_put (self->keyring, key, app, secret, NULL))
    return TRUE;
  return files_put (self->files, key, secret, error);
}

static void
remove_superseded_files (SecretStore *self)
{
  for (guint i = self->superseded->len; i-- > 0;) {
    const char *key = g_ptr_array_index (self->superseded, i);

    if (!relay_keyring_is_unwritten (self->keyring, key)) {
      files_remove (self->files, key);
      g_ptr_array_remove_index_fast (self->superseded, i);
    }
  }
}

static void
secrets_remove (RelaySecretStore *secrets, const char *key)
{
  SecretStore *self = (SecretStore *) secrets;

  if (files_get (self->files, key) != NULL)
    g_ptr_array_add (self->superseded, g_strdup (key));
  relay_keyring_remove (self->keyring, key);
  remove_superseded_files (self);
}

static const char *
secrets_locate (RelaySecretStore *secrets, const char *key)
{
  SecretStore *self = (SecretStore *) secrets;

  if (files_get (self->files, key) != NULL)
    return "file";
  return relay_keyring_is_unwritten (self->keyring, key) ? "memory" : "keyring";
}

static void
secrets_ask_again (RelaySecretStore *secrets)
{
  relay_keyring_ask_again (((SecretStore *) secrets)->keyring);
}

static void
end_flush (Flush *flush, const GError *error)
{
  g_queue_remove (&flush->secrets->flushes, flush);
  g_clear_handle_id (&flush->timer, g_source_remove);
  if (error != NULL)
    g_task_return_error (flush->task, g_error_copy (error));
  else
    g_task_return_boolean (flush->task, TRUE);
  g_object_unref (flush->task);
  g_free (flush);
}

static void
on_flush_overdue (gpointer data)
{
  Flush *flush = data;

  g_message ("The keyring does not answer; changes to credentials wait in memory");
  flush->timer = 0;
  end_flush (flush, NULL);
}

void
relay_secret_store_flush_async (RelaySecretStore *secrets, GAsyncReadyCallback callback,
                                gpointer user_data)
{
  SecretStore *self = (SecretStore *) secrets;
  Flush *flush = g_new0 (Flush, 1);

  flush->secrets = self;
  flush->task = g_task_new (NULL, NULL, callback, user_data);
  if (!relay_keyring_is_writing (self->keyring)) {
    end_flush (flush, NULL);
    return;
  }
  flush->timer = g_timeout_add_once (FLUSH_TIMEOUT_MS, on_flush_overdue, flush);
  g_queue_push_tail (&self->flushes, flush);
}

gboolean
relay_secret_store_flush_finish (RelaySecretStore *secrets, GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

gboolean
relay_secret_store_is_busy (RelaySecretStore *secrets)
{
  return relay_keyring_is_busy (((SecretStore *) secrets)->keyring);
}

static gboolean
on_fall_back (const char *key, const char *secret, gpointer data)
{
  SecretStore *self = data;

  return relay_live_config_read (self->config)->credential_store == RELAY_CREDENTIAL_STORE_AUTO &&
         files_put (self->files, key, secret, NULL);
}

static void
on_keyring_changed (const GError *error, gpointer data)
{
  SecretStore *self = data;

  remove_superseded_files (self);
  self->changed (self->user_data);
  while (!g_queue_is_empty (&self->flushes) && !relay_keyring_is_writing (self->keyring))
    end_flush (g_queue_peek_head (&self->flushes), error);
}

RelaySecretStore *
relay_secret_store_new (RelayLiveConfig *config, const char *state_path, GDBusConnection *bus,
                        void (*changed) (gpointer user_data), gpointer user_data)
{
  static const RelayKeyringListener listener = {on_fall_back, on_keyring_changed};
  SecretStore *self = g_new0 (SecretStore, 1);

  self->interface = (RelaySecretStore){secrets_open,   secrets_get,    secrets_put,
                                       secrets_remove, secrets_locate, secrets_ask_again};
  self->config = config;
  self->superseded = g_ptr_array_new_with_free_func (g_free);
  self->files = files_new (state_path);
  self->keyring = relay_keyring_new (bus, state_path, &listener, self);
  self->changed = changed;
  self->user_data = user_data;
  return &self->interface;
}

void
relay_secret_store_free (RelaySecretStore *secrets)
{
  SecretStore *self = (SecretStore *) secrets;

  while (!g_queue_is_empty (&self->flushes))
    end_flush (g_queue_peek_head (&self->flushes), NULL);
  relay_keyring_free (self->keyring);
  g_ptr_array_unref (self->superseded);
  files_free (self->files);
  g_free (self);
}
