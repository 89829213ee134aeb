/* Unlocks the default collection, then does the jobs in turn with libsecret's ordinary calls. Each
 * batch has its own session, so none is left over from a keyring that has restarted.
 *
 * An item is found by its key alone, so that it holds when the state folder is renamed. It also
 * names a folder, which is how a copy knows to leave the original's items alone. */
#include "secrets/keyring-batch.h"

#include "core/ports/secret-store.h"
#include "util/base64url.h"
#include "util/files.h"

#include <libsecret/secret.h>

/* A SecretService that tells of its prompts, by the signal "prompt" (gboolean open). libsecret
 * reports a dismissed prompt as a success, and never finishes a call whose prompt ends without a
 * result; here both fail with G_IO_ERROR_FAILED_HANDLED. */
G_DECLARE_FINAL_TYPE (RelayKeyringSession, relay_keyring_session, RELAY, KEYRING_SESSION,
                      SecretService)

struct _RelayKeyringSession {
  SecretService parent;
  guint subscription;
  gboolean dismissed;
};

G_DEFINE_FINAL_TYPE (RelayKeyringSession, relay_keyring_session, SECRET_TYPE_SERVICE)

static void
on_completed (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
              const char *member, GVariant *arguments, gpointer data)
{
  RelayKeyringSession *self = data;

  if (g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(bv)")))
    g_variant_get_child (arguments, 0, "b", &self->dismissed);
}

static void
return_dismissed (GTask *task)
{
  g_task_return_new_error (task, G_IO_ERROR, G_IO_ERROR_FAILED_HANDLED, "The prompt was dismissed");
}

static void
on_performed (GObject *prompt, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  RelayKeyringSession *self = g_task_get_source_object (task);
  g_autoptr (GVariant) value = secret_prompt_perform_finish (SECRET_PROMPT (prompt), result, NULL);

  g_dbus_connection_signal_unsubscribe (g_dbus_proxy_get_connection (G_DBUS_PROXY (self)),
                                        self->subscription);
  g_signal_emit_by_name (self, "prompt", FALSE);
  /* A prompt that fails counts as dismissed, or a retry could bring one dialog after another. */
  if (value == NULL || self->dismissed ||
      !g_variant_is_of_type (value, g_task_get_task_data (task)))
    return_dismissed (task);
  else
    g_task_return_pointer (task, g_steal_pointer (&value), (GDestroyNotify) g_variant_unref);
}

static void
prompt_async (SecretService *service, SecretPrompt *prompt, const GVariantType *return_type,
              GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  RelayKeyringSession *self = RELAY_KEYRING_SESSION (service);
  GDBusProxy *proxy = G_DBUS_PROXY (prompt);
  g_autofree char *owner = g_dbus_proxy_get_name_owner (proxy);
  GTask *task = g_task_new (self, cancellable, callback, user_data);

  g_task_set_task_data (task, g_variant_type_copy (return_type ? return_type : G_VARIANT_TYPE_ANY),
                        (GDestroyNotify) g_variant_type_free);
  /* Ahead of libsecret's own subscription, and so called before it. */
  self->dismissed = FALSE;
  self->subscription = g_dbus_connection_signal_subscribe (
      g_dbus_proxy_get_connection (proxy), owner, g_dbus_proxy_get_interface_name (proxy),
      "Completed", g_dbus_proxy_get_object_path (proxy), NULL, G_DBUS_SIGNAL_FLAGS_NONE,
      on_completed, self, NULL);
  g_signal_emit_by_name (self, "prompt", TRUE);
  /* We cancel only as we leave the bus, which ends the prompt too. */
  secret_prompt_perform (prompt, NULL, NULL, NULL, on_performed, task);
}

static GVariant *
prompt_finish (SecretService *service, GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

static void
relay_keyring_session_class_init (RelayKeyringSessionClass *class)
{
  SECRET_SERVICE_CLASS (class)->prompt_async = prompt_async;
  SECRET_SERVICE_CLASS (class)->prompt_finish = prompt_finish;
  g_signal_new ("prompt", G_TYPE_FROM_CLASS (class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
}

static void
relay_keyring_session_init (RelayKeyringSession *self)
{
}

static void
on_unlock_prompted (GObject *service, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  g_autoptr (GVariant) unlocked = prompt_finish (SECRET_SERVICE (service), result, NULL);

  if (unlocked != NULL && g_variant_n_children (unlocked) > 0)
    g_task_return_boolean (task, TRUE);
  else
    return_dismissed (task);
}

static void
on_unlock_called (GObject *service, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  GError *error = NULL;
  g_autoptr (GVariant) reply = g_dbus_proxy_call_finish (G_DBUS_PROXY (service), result, &error);
  const char *prompt = "/";

  if (reply != NULL && g_variant_is_of_type (reply, G_VARIANT_TYPE ("(aoo)")))
    g_variant_get_child (reply, 1, "&o", &prompt);
  if (reply == NULL)
    g_task_return_error (task, error);
  else if (g_str_equal (prompt, "/"))
    g_task_return_boolean (task, TRUE);
  else
    secret_service_prompt_at_dbus_path (SECRET_SERVICE (service), prompt, G_VARIANT_TYPE ("ao"),
                                        NULL, on_unlock_prompted, g_object_ref (task));
}

/* Unlocks a collection or an item, as libsecret does, but without its leak at each prompt. */
static void
unlock_async (RelayKeyringSession *self, const char *path, GCancellable *cancellable,
              GAsyncReadyCallback callback, gpointer user_data)
{
  g_dbus_proxy_call (G_DBUS_PROXY (self), "Unlock", g_variant_new_parsed ("([%o],)", path),
                     G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, cancellable, on_unlock_called,
                     g_task_new (self, cancellable, callback, user_data));
}

static gboolean
unlock_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_boolean (G_TASK (result), error);
}

/* libsecret leaves that to the end of the bus connection. */
static void
close_session (RelayKeyringSession *self)
{
  GDBusProxy *proxy = G_DBUS_PROXY (self);
  const char *path = secret_service_get_session_dbus_path (SECRET_SERVICE (self));

  if (path != NULL)
    g_dbus_connection_call (g_dbus_proxy_get_connection (proxy), g_dbus_proxy_get_name (proxy),
                            path, "org.freedesktop.Secret.Session", "Close", NULL, NULL,
                            G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}

/* KWallet and KeePassXC also use prompts that show nothing and end at once. */
#define DIALOG_AFTER_MS 2000

/* gnome-keyring without a password keeps secrets in a key file, unescaped. A secret without this
 * prefix is one that release 0.1 stored as it was. */
#define ENCODED_PREFIX "push-relay-base64url:"

/* The names are stored in people's keyrings. */
static const SecretSchema schema = {
    .name = "org.pushrelay.Credential",
    .attributes = {{"state-folder", SECRET_SCHEMA_ATTRIBUTE_STRING},
                   {"key", SECRET_SCHEMA_ATTRIBUTE_STRING}},
};

/* One call is under way at any time, and its callback frees a batch that has been cancelled. */
struct RelayKeyringBatch {
  char *folder; /* (owned) */
  GArray *jobs; /* (owned) */
  guint next;
  const RelayKeyringBatchEvents *events;
  RelayKeyringBatchEnded ended;
  gpointer user_data;

  GCancellable *cancellable; /* (owned) */
  SecretService *service;    /* (owned) (nullable) */
  char *collection;          /* (owned) (nullable): the default one's path */
  GList *items;              /* (owned): those found for the current job and not yet dealt with */
  guint dialog_timer;
  gboolean awaits_person;
  RelayKeyringOutcome outcome;
  GError *error; /* (owned) (nullable) */
};

static void run_next_job (RelayKeyringBatch *self);
static void unlock_next_item (RelayKeyringBatch *self, const GError *error);

char *
relay_keyring_build_list_path (const char *folder, const char *prefix, const char *key)
{
  g_autofree char *stem = relay_secret_key_get_stem (key);

  return g_strconcat (folder, "/", prefix, stem, NULL);
}

/* Either may be NULL. An attribute must be UTF-8, which a path need not be. */
static GHashTable *
build_attributes (const char *folder, const char *key)
{
  GHashTable *attributes = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);

  if (folder != NULL)
    g_hash_table_insert (attributes, (gpointer) "state-folder",
                         g_uri_escape_string (folder, "/", FALSE));
  if (key != NULL)
    g_hash_table_insert (attributes, (gpointer) "key", relay_secret_key_get_stem (key));
  return attributes;
}

static char *
get_attribute (SecretItem *item, const char *name)
{
  g_autoptr (GVariant) attributes =
      g_dbus_proxy_get_cached_property (G_DBUS_PROXY (item), "Attributes");
  const char *value = NULL;

  if (attributes != NULL)
    g_variant_lookup (attributes, name, "&s", &value);
  return g_uri_unescape_string (value, NULL);
}

static SecretValue *
encode (const char *secret)
{
  GString *text = g_string_sized_new (sizeof ENCODED_PREFIX + 2 * strlen (secret) + 2);
  g_autoptr (RelaySecret) encoded = NULL;

  relay_base64url_append (g_string_append (text, ENCODED_PREFIX), secret, strlen (secret));
  encoded = g_string_free (text, FALSE);
  return secret_value_new (encoded, -1, "text/plain");
}

static RelaySecret *
decode (SecretValue *value)
{
  gsize length = 0;
  const char *stored = secret_value_get (value, &length);
  g_autoptr (RelaySecret) text = g_strndup (length > 0 ? stored : "", length);
  g_autoptr (GBytes) decoded = NULL;

  /* KWallet leaves such an item when a logout comes before it has saved. */
  if (length == 0)
    return NULL;
  if (!g_str_has_prefix (text, ENCODED_PREFIX))
    return g_steal_pointer (&text);
  decoded = relay_base64url_decode (text + strlen (ENCODED_PREFIX),
                                    strlen (text) - strlen (ENCODED_PREFIX));
  return g_strdup (g_bytes_get_size (decoded) > 0 ? g_bytes_get_data (decoded, NULL) : "");
}

static void
clear_job (gpointer data)
{
  RelayKeyringJob *job = data;

  g_free (job->key);
  g_free (job->label);
  relay_secret_free (job->secret);
}

GArray *
relay_keyring_jobs_new (void)
{
  GArray *jobs = g_array_new (FALSE, FALSE, sizeof (RelayKeyringJob));

  g_array_set_clear_func (jobs, clear_job);
  return jobs;
}

static void
end (RelayKeyringBatch *self, RelayKeyringOutcome outcome)
{
  if (self->service != NULL) {
    g_signal_handlers_disconnect_by_data (self->service, self);
    close_session (RELAY_KEYRING_SESSION (self->service));
  }
  if (!g_cancellable_is_cancelled (self->cancellable))
    self->ended (outcome, self->error, self->user_data);

  g_clear_handle_id (&self->dialog_timer, g_source_remove);
  g_clear_list (&self->items, g_object_unref);
  g_clear_object (&self->service);
  g_clear_error (&self->error);
  g_object_unref (self->cancellable);
  g_array_unref (self->jobs);
  g_free (self->collection);
  g_free (self->folder);
  g_free (self);
}

static gboolean
is_dismissal (const GError *error)
{
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_FAILED_HANDLED) ||
         g_error_matches (error, SECRET_ERROR, SECRET_ERROR_IS_LOCKED);
}

/* In an account's first session, gnome-keyring names a default collection that is not there. */
static gboolean
is_absence (const GError *error)
{
  return g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD) ||
         g_error_matches (error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_OBJECT) ||
         g_error_matches (error, SECRET_ERROR, SECRET_ERROR_NO_SUCH_OBJECT);
}

static RelayKeyringJob *
get_job (RelayKeyringBatch *self)
{
  return &g_array_index (self->jobs, RelayKeyringJob, self->next);
}

static void
finish_job (RelayKeyringBatch *self, const GError *error)
{
  RelayKeyringJob *job = get_job (self);

  if (g_cancellable_is_cancelled (self->cancellable) ||
      (is_dismissal (error) && job->action != RELAY_KEYRING_ERASE)) {
    end (self, RELAY_KEYRING_DENIED);
    return;
  }

  /* A person who refuses an erasure wants to keep that item. */
  if (error != NULL && !is_dismissal (error)) {
    self->outcome = RELAY_KEYRING_FAILED;
    if (self->error == NULL)
      self->error = g_error_copy (error);
  } else if (self->collection != NULL || job->action == RELAY_KEYRING_ERASE ||
             (job->action == RELAY_KEYRING_READ && job->secret != NULL)) {
    self->events->job_done (job, self->user_data);
  } else if (self->outcome == RELAY_KEYRING_DONE) {
    self->outcome = RELAY_KEYRING_NO_COLLECTION;
  }
  self->next++;
  run_next_job (self);
}

static void
on_stored (GObject *service, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;

  secret_service_store_finish (SECRET_SERVICE (service), result, &error);
  if (is_absence (error)) {
    g_clear_error (&error);
    g_clear_pointer (&((RelayKeyringBatch *) self)->collection, g_free);
  }
  finish_job (self, error);
}

static void
write_item (RelayKeyringBatch *self)
{
  const RelayKeyringJob *job = get_job (self);
  g_autoptr (GHashTable) attributes = build_attributes (self->folder, job->key);
  g_autoptr (SecretValue) value = encode (job->secret);

  if (self->collection == NULL)
    finish_job (self, NULL);
  else
    secret_service_store (self->service, &schema, attributes, self->collection, job->label, value,
                          self->cancellable, on_stored, self);
}

static void
on_secret_loaded (GObject *item, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;
  g_autofree char *folder = get_attribute (SECRET_ITEM (item), "state-folder");
  g_autoptr (GHashTable) attributes = build_attributes (self->folder, get_job (self)->key);
  g_autoptr (GError) error = NULL;

  if (secret_item_load_secret_finish (SECRET_ITEM (item), result, &error)) {
    g_autoptr (SecretValue) value = secret_item_get_secret (SECRET_ITEM (item));

    get_job (self)->secret = decode (value);
    /* A new folder at the former path would otherwise take it for a leftover. */
    if (g_strcmp0 (folder, self->folder) != 0)
      secret_item_set_attributes (SECRET_ITEM (item), &schema, attributes, NULL, NULL, NULL);
  }
  finish_job (self, error);
}

static void
on_deleted (GObject *item, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;
  g_autoptr (GError) error = NULL;

  secret_item_delete_finish (SECRET_ITEM (item), result, &error);
  self->items = g_list_remove (self->items, item);
  g_object_unref (item);
  unlock_next_item (self, error);
}

static void
on_item_unlocked (GObject *service, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;
  g_autoptr (GError) error = NULL;

  if (!unlock_finish (result, &error))
    finish_job (self, error);
  else if (get_job (self)->action == RELAY_KEYRING_ERASE)
    secret_item_delete (self->items->data, self->cancellable, on_deleted, self);
  else
    secret_item_load_secret (self->items->data, self->cancellable, on_secret_loaded, self);
}

/* KeePassXC locks each item for each client. A job has several after a change of the default
 * collection. */
static void
unlock_next_item (RelayKeyringBatch *self, const GError *error)
{
  if (error != NULL || self->items == NULL)
    finish_job (self, error);
  else
    unlock_async (RELAY_KEYRING_SESSION (self->service),
                  g_dbus_proxy_get_object_path (self->items->data), self->cancellable,
                  on_item_unlocked, self);
}

static int
compare_newest_first (gconstpointer a, gconstpointer b)
{
  guint64 time_a = secret_item_get_modified ((SecretItem *) a);
  guint64 time_b = secret_item_get_modified ((SecretItem *) b);

  return (time_a < time_b) - (time_a > time_b);
}

/* Whether the item names another folder, which still lists it. */
static gboolean
belongs_elsewhere (RelayKeyringBatch *self, SecretItem *item)
{
  g_autofree char *folder = get_attribute (item, "state-folder");
  g_autofree char *path = NULL;

  if (folder == NULL || relay_is_same_file (folder, self->folder))
    return FALSE;
  path = relay_keyring_build_list_path (folder, RELAY_ITEM_PREFIX, get_job (self)->key);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static void
on_found (GObject *service, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;
  g_autoptr (GError) error = NULL;
  g_autolist (SecretItem) items = secret_service_search_finish (self->service, result, &error);

  for (GList *item = items; item != NULL; item = item->next) {
    if (!belongs_elsewhere (self, item->data))
      self->items =
          g_list_insert_sorted (self->items, g_object_ref (item->data), compare_newest_first);
  }
  if (get_job (self)->action != RELAY_KEYRING_MEND)
    unlock_next_item (self, error);
  else if (error == NULL && self->items == NULL)
    write_item (self);
  else
    finish_job (self, error);
}

static void
on_listed (GObject *service, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;

  self->items = secret_service_search_finish (self->service, result, NULL);
  for (GList *item = self->items; item != NULL; item = item->next) {
    g_autofree char *stem = get_attribute (item->data, "key");

    if (stem != NULL && !g_cancellable_is_cancelled (self->cancellable))
      self->events->item_listed (stem, self->user_data);
  }
  self->next++;
  run_next_job (self);
}

static void
run_next_job (RelayKeyringBatch *self)
{
  const RelayKeyringJob *job = self->next < self->jobs->len ? get_job (self) : NULL;

  g_clear_list (&self->items, g_object_unref);
  if (job == NULL) {
    end (self, self->outcome);
  } else if (job->action == RELAY_KEYRING_WRITE) {
    write_item (self);
  } else {
    gboolean lists = job->action == RELAY_KEYRING_LIST;
    g_autoptr (GHashTable) attributes = build_attributes (lists ? self->folder : NULL, job->key);

    secret_service_search (self->service, &schema, attributes, SECRET_SEARCH_ALL, self->cancellable,
                           lists ? on_listed : on_found, self);
  }
}

static void
on_unlocked (GObject *service, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;

  if (unlock_finish (result, &self->error))
    run_next_job (self);
  else if (is_dismissal (self->error))
    end (self, RELAY_KEYRING_STAYS_LOCKED);
  else
    end (self, is_absence (self->error) ? RELAY_KEYRING_NO_COLLECTION : RELAY_KEYRING_FAILED);
}

static void
on_alias_read (GObject *service, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;

  self->collection =
      secret_service_read_alias_dbus_path_finish (self->service, result, &self->error);
  /* KeePassXC may keep a search waiting for as long as its dialog is open. */
  g_dbus_proxy_set_default_timeout (G_DBUS_PROXY (service), G_MAXINT);

  /* Unlocking comes first because a search in a locked keyring may just find nothing. */
  if (self->error != NULL)
    end (self, is_absence (self->error) ? RELAY_KEYRING_NO_COLLECTION : RELAY_KEYRING_FAILED);
  else if (self->collection != NULL)
    unlock_async (RELAY_KEYRING_SESSION (service), self->collection, self->cancellable, on_unlocked,
                  self);
  else
    run_next_job (self);
}

static void
on_dialog (gpointer data)
{
  RelayKeyringBatch *self = data;

  self->dialog_timer = 0;
  self->awaits_person = TRUE;
  if (!g_cancellable_is_cancelled (self->cancellable))
    self->events->awaits_person (self->user_data);
}

static void
on_prompt (RelayKeyringSession *session, gboolean open, gpointer data)
{
  RelayKeyringBatch *self = data;

  self->awaits_person = FALSE;
  g_clear_handle_id (&self->dialog_timer, g_source_remove);
  if (open)
    self->dialog_timer = g_timeout_add_once (DIALOG_AFTER_MS, on_dialog, self);
}

static void
on_opened (GObject *source, GAsyncResult *result, gpointer data)
{
  RelayKeyringBatch *self = data;

  self->service = secret_service_open_finish (result, &self->error);
  if (self->service == NULL) {
    g_dbus_error_strip_remote_error (self->error);
    end (self, RELAY_KEYRING_NO_SERVICE);
    return;
  }
  g_signal_connect (self->service, "prompt", G_CALLBACK (on_prompt), self);
  secret_service_read_alias_dbus_path (self->service, SECRET_COLLECTION_DEFAULT, self->cancellable,
                                       on_alias_read, self);
}

RelayKeyringBatch *
relay_keyring_batch_start (const char *folder, GArray *jobs, const RelayKeyringBatchEvents *events,
                           RelayKeyringBatchEnded ended, gpointer user_data)
{
  RelayKeyringBatch *self = g_new0 (RelayKeyringBatch, 1);

  self->folder = g_strdup (folder);
  self->jobs = g_array_ref (jobs);
  self->events = events;
  self->ended = ended;
  self->user_data = user_data;
  self->cancellable = g_cancellable_new ();
  secret_service_open (relay_keyring_session_get_type (), NULL, SECRET_SERVICE_OPEN_SESSION,
                       self->cancellable, on_opened, self);
  return self;
}

void
relay_keyring_batch_cancel (RelayKeyringBatch *self)
{
  g_cancellable_cancel (self->cancellable);
}

gboolean
relay_keyring_batch_awaits_person (RelayKeyringBatch *self)
{
  return self != NULL && self->awaits_person;
}
