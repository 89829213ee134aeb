/* Decides where each credential is kept, keeps the files, and lets calls wait for the keyring.
 *
 * A credential only moves toward the keyring. It goes to a file of its own when the setting asks
 * for that, or when there is no keyring and its app has never had one. Such a file is offered to
 * the keyring, and erased once that has taken it.
 *
 * A start erases the credentials that no app has: their erasure was cut short. But after the
 * database was lost they are only renamed to "unclaimed-…", in case it comes back. */
#include "config.h"

#include "secrets/secrets.h"

#include "push-relay-error.h"
#include "secrets/keyring-batch.h"
#include "secrets/keyring.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_PREFIX "credential-"
#define FLUSH_TIMEOUT_MS 5000

typedef struct {
  RelaySecretStore interface;
  RelayLiveConfig *config;
  char *folder;          /* (owned) */
  GHashTable *files;     /* (owned): key → secret */
  GHashTable *claims;    /* (owned): key → app, until open() */
  RelayKeyring *keyring; /* (owned) */
  GPtrArray *superseded; /* (owned): keys whose files stay until their successors are safe */
  GQueue flushes;        /* oldest first */
  void (*changed) (gpointer user_data);
  gpointer user_data;
} SecretStore;

typedef struct {
  SecretStore *secrets;
  GTask *task; /* (owned) */
  guint timer;
} Flush;

static RelayCredentialStore
read_setting (SecretStore *self)
{
  return relay_live_config_read (self->config)->credential_store;
}

static char *
build_path (SecretStore *self, const char *prefix, const char *name)
{
  return g_strconcat (self->folder, "/", prefix, name, NULL);
}

/* The rest of each name in the folder that has the prefix. */
static GStrv
list_files (SecretStore *self, const char *prefix)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autoptr (GDir) entries = g_dir_open (self->folder, 0, NULL);
  const char *name = NULL;

  while (entries != NULL && (name = g_dir_read_name (entries)) != NULL) {
    if (g_str_has_prefix (name, prefix))
      g_strv_builder_add (names, name + strlen (prefix));
  }
  return g_strv_builder_end (names);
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
      relay_debug ("erase-failed", NULL, "Could not overwrite %s: %s", path, g_strerror (errno));
  }
  close (fd);
}

/* A file that a crash brings back is erased again at the next start. */
static void
erase_file (SecretStore *self, const char *key)
{
  g_autofree char *path = build_path (self, FILE_PREFIX, key);

  g_hash_table_remove (self->files, key);
  overwrite (path);
  if (unlink (path) != 0 && errno != ENOENT)
    relay_message ("erase-failed", NULL, "Could not erase %s: %s", path, g_strerror (errno));
}

static gboolean
write_file (SecretStore *self, const char *key, const char *secret, GError **error)
{
  g_autofree char *path = build_path (self, FILE_PREFIX, key);
  g_autoptr (GError) cause = NULL;

  if (!g_file_set_contents_full (path, secret, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                 &cause)) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                 _ ("The credential could not be stored: %s"), cause->message);
    return FALSE;
  }
  g_hash_table_insert (self->files, g_strdup (key), g_strdup (secret));
  return TRUE;
}

/* The one of `keys` that is `key` or a successor of it. */
static const char *
find_heir (const char *const *keys, const char *key)
{
  while (*keys != NULL && !relay_secret_keys_share_stem (key, *keys))
    keys++;
  return *keys;
}

/* A file that was kept for a successor which never reached the keyring takes that one's place. A
 * name with a dot is a write that was cut short. */
static void
load_file (SecretStore *self, const char *name, const char *const *keys)
{
  const char *key = strchr (name, '.') == NULL ? find_heir (keys, name) : NULL;
  g_autofree char *old_path = build_path (self, FILE_PREFIX, name);
  g_autofree char *path = build_path (self, FILE_PREFIX, key);
  g_autoptr (GError) error = NULL;
  char *secret = NULL;

  if (key == NULL || (!g_str_equal (key, name) &&
                      (g_file_test (path, G_FILE_TEST_EXISTS) || rename (old_path, path) != 0)))
    erase_file (self, name);
  else if (g_file_get_contents (path, &secret, NULL, &error))
    g_hash_table_insert (self->files, g_strdup (key), secret);
  else
    relay_message ("credential-unreadable", NULL, "Could not read a credential: %s",
                   error->message);
}

/* An unclaimed file's date is when it became so. */
static void
set_unclaimed (SecretStore *self, const char *prefix, const char *key, gboolean unclaimed)
{
  g_autofree char *name = g_strconcat (prefix, key, NULL);
  g_autofree char *usual = build_path (self, "", name);
  g_autofree char *aside = build_path (self, RELAY_UNCLAIMED_PREFIX, name);

  if (rename (unclaimed ? usual : aside, unclaimed ? aside : usual) == 0)
    utimensat (AT_FDCWD, aside, NULL, 0);
}

static void
sort_out_unclaimed (SecretStore *self, const char *prefix, const char *const *keys,
                    gboolean database_was_lost)
{
  g_autofree char *aside_prefix = g_strconcat (RELAY_UNCLAIMED_PREFIX, prefix, NULL);
  g_auto (GStrv) aside = list_files (self, aside_prefix);
  g_auto (GStrv) usual = list_files (self, prefix);

  for (char **key = aside; *key != NULL; key++) {
    if (find_heir (keys, *key) != NULL)
      set_unclaimed (self, prefix, *key, FALSE);
  }
  for (char **key = usual; *key != NULL && database_was_lost; key++) {
    if (find_heir (keys, *key) == NULL)
      set_unclaimed (self, prefix, *key, TRUE);
  }
}

static void
secrets_claim (RelaySecretStore *secrets, const char *key, const char *app)
{
  g_hash_table_insert (((SecretStore *) secrets)->claims, g_strdup (key), g_strdup (app));
}

static void
secrets_open (RelaySecretStore *secrets, const char *const *keys)
{
  SecretStore *self = (SecretStore *) secrets;
  g_autofree char *marker = build_path (self, "", RELAY_NEW_DATABASE_MARKER);
  gboolean database_was_lost = g_file_test (marker, G_FILE_TEST_EXISTS);
  gboolean offers = read_setting (self) != RELAY_CREDENTIAL_STORE_FILE;
  g_auto (GStrv) files = NULL;
  g_auto (GStrv) items = NULL;

  sort_out_unclaimed (self, FILE_PREFIX, keys, database_was_lost);
  sort_out_unclaimed (self, RELAY_ITEM_PREFIX, keys, database_was_lost);
  unlink (marker);

  files = list_files (self, FILE_PREFIX);
  for (char **name = files; *name != NULL; name++)
    load_file (self, *name, keys);
  for (; *keys != NULL; keys++) {
    const char *secret = g_hash_table_lookup (self->files, *keys);
    const char *app = g_hash_table_lookup (self->claims, *keys);

    if (secret == NULL)
      relay_keyring_add (self->keyring, *keys, app);
    else if (offers)
      relay_keyring_offer (self->keyring, *keys, app, secret);
  }
  g_hash_table_remove_all (self->claims);

  items = list_files (self, RELAY_ITEM_PREFIX);
  for (char **stem = items; *stem != NULL; stem++) {
    if (g_uuid_string_is_valid (*stem))
      relay_keyring_erase (self->keyring, *stem);
  }
}

static void
secrets_expire (RelaySecretStore *secrets, gint64 date)
{
  SecretStore *self = (SecretStore *) secrets;
  g_auto (GStrv) names = list_files (self, RELAY_UNCLAIMED_PREFIX);

  for (char **name = names; *name != NULL; name++) {
    g_autofree char *path = build_path (self, RELAY_UNCLAIMED_PREFIX, *name);
    struct stat status;

    if (stat (path, &status) != 0 || status.st_mtime >= date / G_USEC_PER_SEC)
      continue;
    set_unclaimed (self, "", *name, FALSE);
    if (g_str_has_prefix (*name, FILE_PREFIX))
      erase_file (self, *name + strlen (FILE_PREFIX));
    else if (g_str_has_prefix (*name, RELAY_ITEM_PREFIX))
      relay_keyring_erase (self->keyring, *name + strlen (RELAY_ITEM_PREFIX));
  }
}

static RelaySecretState
secrets_get (RelaySecretStore *secrets, const char *key, const char **secret)
{
  SecretStore *self = (SecretStore *) secrets;

  *secret = g_hash_table_lookup (self->files, key);
  return *secret != NULL ? RELAY_SECRET_FOUND : relay_keyring_get (self->keyring, key, secret);
}

static gboolean
secrets_put (RelaySecretStore *secrets, const char *key, const char *app, const char *secret,
             GError **error)
{
  SecretStore *self = (SecretStore *) secrets;
  RelayCredentialStore store = read_setting (self);
  gboolean patient =
      store == RELAY_CREDENTIAL_STORE_UNKNOWN || relay_keyring_has_had (self->keyring, app);

  if (store == RELAY_CREDENTIAL_STORE_FILE)
    return write_file (self, key, secret, error);
  if (patient || relay_keyring_check_available (
                     self->keyring, store == RELAY_CREDENTIAL_STORE_KEYRING ? error : NULL))
    relay_keyring_put (self->keyring, key, app, secret, patient);
  else if (store == RELAY_CREDENTIAL_STORE_AUTO && write_file (self, key, secret, error))
    relay_keyring_offer (self->keyring, key, app, secret);
  else
    return FALSE;
  return TRUE;
}

static void
secrets_mend (RelaySecretStore *secrets, const char *key, const char *secret)
{
  SecretStore *self = (SecretStore *) secrets;
  g_autofree char *path = build_path (self, FILE_PREFIX, key);

  if (g_hash_table_contains (self->files, key) && !g_file_test (path, G_FILE_TEST_EXISTS))
    write_file (self, key, secret, NULL);
  relay_keyring_mend (self->keyring, key, secret);
}

static void
erase_superseded_files (SecretStore *self)
{
  for (guint i = self->superseded->len; i-- > 0;) {
    const char *key = g_ptr_array_index (self->superseded, i);

    if (!relay_keyring_is_unwritten (self->keyring, key)) {
      erase_file (self, key);
      g_ptr_array_remove_index_fast (self->superseded, i);
    }
  }
}

static void
secrets_remove (RelaySecretStore *secrets, const char *key)
{
  SecretStore *self = (SecretStore *) secrets;

  if (g_hash_table_contains (self->files, key))
    g_ptr_array_add (self->superseded, g_strdup (key));
  relay_keyring_remove (self->keyring, key);
  erase_superseded_files (self);
}

static const char *
secrets_locate (RelaySecretStore *secrets, const char *key)
{
  SecretStore *self = (SecretStore *) secrets;

  return g_hash_table_contains (self->files, key) ? "file"
                                                  : relay_keyring_locate (self->keyring, key);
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

  relay_message ("keyring-hung", NULL,
                 "The keyring does not answer; changes to credentials wait in memory");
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
on_fall_back (const char *key, const char *secret, gpointer self)
{
  return read_setting (self) == RELAY_CREDENTIAL_STORE_AUTO && write_file (self, key, secret, NULL);
}

static gboolean
may_move (gpointer self)
{
  return read_setting (self) != RELAY_CREDENTIAL_STORE_FILE;
}

static void
on_written (const char *key, gpointer self)
{
  erase_file (self, key);
}

static void
on_keyring_changed (const GError *error, gpointer data)
{
  SecretStore *self = data;

  erase_superseded_files (self);
  self->changed (self->user_data);
  while (!g_queue_is_empty (&self->flushes) && !relay_keyring_is_writing (self->keyring))
    end_flush (g_queue_peek_head (&self->flushes), error);
}

RelaySecretStore *
relay_secret_store_new (RelayLiveConfig *config, const char *state_path, GDBusConnection *bus,
                        void (*changed) (gpointer user_data), gpointer user_data)
{
  static const RelayKeyringListener listener = {on_fall_back, may_move, on_written,
                                                on_keyring_changed};
  SecretStore *self = g_new0 (SecretStore, 1);

  self->interface = (RelaySecretStore){secrets_open,   secrets_get,    secrets_put,
                                       secrets_remove, secrets_locate, secrets_ask_again,
                                       secrets_claim,  secrets_mend,   secrets_expire};
  self->config = config;
  self->folder = g_strdup (state_path);
  self->files =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) relay_secret_free);
  self->claims = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->superseded = g_ptr_array_new_with_free_func (g_free);
  self->keyring = relay_keyring_new (bus, self->folder, &listener, self);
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
  g_hash_table_unref (self->claims);
  g_hash_table_unref (self->files);
  g_free (self->folder);
  g_free (self);
}
