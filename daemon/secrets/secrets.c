/* Chooses between the keyring and the files, and lets calls wait for the keyring. */
#include "secrets/secrets.h"

#include "secrets/keyring.h"
#include "secrets/secret-files.h"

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

  relay_credential_files_load (self->files, keys);
  for (; *keys != NULL; keys++)
    if (relay_credential_files_get (self->files, *keys) == NULL)
      g_strv_builder_add (builder, *keys);
  elsewhere = g_strv_builder_end (builder);
  relay_keyring_open (self->keyring, (const char *const *) elsewhere);
}

static RelaySecretState
secrets_get (RelaySecretStore *secrets, const char *key, const char **secret)
{
  SecretStore *self = (SecretStore *) secrets;

  *secret = relay_credential_files_get (self->files, key);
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
  return relay_credential_files_put (self->files, key, secret, error);
}

static void
remove_superseded_files (SecretStore *self)
{
  for (guint i = self->superseded->len; i-- > 0;) {
    const char *key = g_ptr_array_index (self->superseded, i);

    if (!relay_keyring_is_unwritten (self->keyring, key)) {
      relay_credential_files_remove (self->files, key);
      g_ptr_array_remove_index_fast (self->superseded, i);
    }
  }
}

static void
secrets_remove (RelaySecretStore *secrets, const char *key)
{
  SecretStore *self = (SecretStore *) secrets;

  if (relay_credential_files_get (self->files, key) != NULL)
    g_ptr_array_add (self->superseded, g_strdup (key));
  relay_keyring_remove (self->keyring, key);
  remove_superseded_files (self);
}

static const char *
secrets_locate (RelaySecretStore *secrets, const char *key)
{
  SecretStore *self = (SecretStore *) secrets;

  if (relay_credential_files_get (self->files, key) != NULL)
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
         relay_credential_files_put (self->files, key, secret, NULL);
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
  self->files = relay_credential_files_new (state_path);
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
  relay_credential_files_free (self->files);
  g_free (self);
}
