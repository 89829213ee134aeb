/* Talks to the Secret Service, on a thread, so that a hung keyring holds up nothing else. Each
 * visit has its own proxy and session, so none can be left over from a keyring that restarted. */
#include "secrets/keyring-sync.h"

/* The names are stored in people's keyrings. */
static const SecretSchema schema = {
    .name = "org.pushrelay.Credential",
    .attributes = {{"state-folder", SECRET_SCHEMA_ATTRIBUTE_STRING},
                   {"key", SECRET_SCHEMA_ATTRIBUTE_STRING}},
};

/* A service may answer any write or erasure with a prompt, which libsecret would show. This
 * subclass reports a lock instead. */
G_DECLARE_FINAL_TYPE (RelayQuietService, relay_quiet_service, RELAY, QUIET_SERVICE, SecretService)

struct _RelayQuietService {
  SecretService parent;
};

G_DEFINE_FINAL_TYPE (RelayQuietService, relay_quiet_service, SECRET_TYPE_SERVICE)

static void
decline_prompt (SecretService *service, SecretPrompt *prompt, const GVariantType *return_type,
                GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  g_task_report_new_error (service, callback, user_data, decline_prompt, SECRET_ERROR,
                           SECRET_ERROR_IS_LOCKED, "The keyring wants to ask the user");
}

static GVariant *
decline_prompt_finish (SecretService *service, GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

static void
relay_quiet_service_class_init (RelayQuietServiceClass *class)
{
  SECRET_SERVICE_CLASS (class)->prompt_async = decline_prompt;
  SECRET_SERVICE_CLASS (class)->prompt_finish = decline_prompt_finish;
}

static void
relay_quiet_service_init (RelayQuietService *self)
{
}

static void
item_free (gpointer data)
{
  RelayKeyringItem *item = data;

  g_clear_pointer (&item->secret, secret_value_unref);
  g_free (item->label);
  g_free (item);
}

GHashTable *
relay_keyring_items_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, item_free);
}

RelayKeyringItem *
relay_keyring_items_add (GHashTable *items, const char *key, const char *label, SecretValue *secret)
{
  RelayKeyringItem *item = g_new0 (RelayKeyringItem, 1);

  item->label = g_strdup (label);
  item->secret = secret != NULL ? secret_value_ref (secret) : NULL;
  g_hash_table_insert (items, g_strdup (key), item);
  return item;
}

static void
visit_free (gpointer data)
{
  RelayKeyringVisit *visit = data;

  g_clear_error (&visit->error);
  g_hash_table_unref (visit->items);
  g_free (visit->scope);
  g_free (visit);
}

/* Takes `error`, and says whether there was one. */
static gboolean
note_failure (RelayKeyringVisit *visit, GError *error)
{
  g_autoptr (GError) failure = error;

  if (failure == NULL)
    return FALSE;
  g_dbus_error_strip_remote_error (failure);
  if (g_error_matches (failure, SECRET_ERROR, SECRET_ERROR_IS_LOCKED))
    visit->locked = TRUE;
  else if (visit->error == NULL)
    visit->error = g_steal_pointer (&failure);
  return TRUE;
}

static void
keep_result (GObject *source, GAsyncResult *result, gpointer kept)
{
  *(GAsyncResult **) kept = g_object_ref (result);
}

/* For the calls that may meet a prompt: their _sync twins abandon a main context that still has
 * the prompt's clean-up in it. */
static GAsyncResult *
await_result (GAsyncResult **kept)
{
  while (*kept == NULL)
    g_main_context_iteration (g_main_context_get_thread_default (), TRUE);
  return *kept;
}

static GHashTable *
describe_item (const char *scope, const char *key, const char *label)
{
  GHashTable *properties =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_variant_unref);
  GVariant *attributes = g_variant_new_parsed ("{'xdg:schema': %s, 'state-folder': %s, 'key': %s}",
                                               schema.name, scope, key);

  g_hash_table_insert (properties, (char *) "org.freedesktop.Secret.Item.Attributes",
                       g_variant_ref_sink (attributes));
  g_hash_table_insert (properties, (char *) "org.freedesktop.Secret.Item.Label",
                       g_variant_ref_sink (g_variant_new_string (label)));
  return properties;
}

static void
write_items (RelayKeyringVisit *visit, SecretService *service, const char *collection_path,
             GCancellable *cancellable)
{
  GHashTableIter iter;
  const char *key = NULL;
  RelayKeyringItem *item = NULL;

  g_hash_table_iter_init (&iter, visit->items);
  while (g_hash_table_iter_next (&iter, (gpointer *) &key, (gpointer *) &item)) {
    g_autoptr (GHashTable) properties = NULL;
    g_autoptr (GAsyncResult) result = NULL;
    g_autofree char *path = NULL;
    GError *error = NULL;

    if (!item->unwritten)
      continue;
    properties = describe_item (visit->scope, key, item->label);
    secret_service_create_item_dbus_path (service, collection_path, properties, item->secret,
                                          SECRET_ITEM_CREATE_REPLACE, cancellable, keep_result,
                                          &result);
    path = secret_service_create_item_dbus_path_finish (service, await_result (&result), &error);
    item->unwritten = path == NULL;
    note_failure (visit, error);
  }
}

static void
read_or_erase (RelayKeyringVisit *visit, SecretItem *found, GCancellable *cancellable)
{
  g_autoptr (GHashTable) attributes = secret_item_get_attributes (found);
  const char *key = g_hash_table_lookup (attributes, "key");
  RelayKeyringItem *item = key != NULL ? g_hash_table_lookup (visit->items, key) : NULL;
  g_autoptr (GAsyncResult) result = NULL;
  GError *error = NULL;

  if (secret_item_get_locked (found)) {
    visit->locked = TRUE;
  } else if (key != NULL && item == NULL) {
    secret_item_delete (found, cancellable, keep_result, &result);
    secret_item_delete_finish (found, await_result (&result), &error);
  } else if (item != NULL && item->secret == NULL &&
             secret_item_load_secret_sync (found, cancellable, &error)) {
    item->secret = secret_item_get_secret (found);
  }
  note_failure (visit, error);
}

/* Returns only the path: in libsecret 0.20 a collection's proxy leaks at each change of an item. */
static char *
find_default_collection (RelayKeyringVisit *visit, SecretService *service,
                         GCancellable *cancellable)
{
  GError *error = NULL;
  g_autoptr (SecretCollection) collection = secret_collection_for_alias_sync (
      service, SECRET_COLLECTION_DEFAULT, SECRET_COLLECTION_NONE, cancellable, &error);

  if (note_failure (visit, error) || collection == NULL)
    return NULL;
  visit->has_keyring = TRUE;
  visit->locked = secret_collection_get_locked (collection);
  return g_strdup (g_dbus_proxy_get_object_path (G_DBUS_PROXY (collection)));
}

static void
match_items (RelayKeyringVisit *visit, SecretService *service, GCancellable *cancellable)
{
  g_autoptr (GHashTable) ours =
      secret_attributes_build (&schema, "state-folder", visit->scope, NULL);
  g_autofree char *collection = find_default_collection (visit, service, cancellable);
  g_autolist (SecretItem) found = NULL;
  GError *error = NULL;

  if (collection != NULL && !visit->locked)
    write_items (visit, service, collection, cancellable);

  found =
      secret_service_search_sync (service, &schema, ours, SECRET_SEARCH_ALL, cancellable, &error);
  note_failure (visit, error);
  for (GList *link = found; link != NULL; link = link->next)
    read_or_erase (visit, link->data, cancellable);
}

/* libsecret leaves that to the end of the bus connection, which for us is the end of the day. */
static void
close_session (SecretService *service)
{
  GDBusProxy *proxy = G_DBUS_PROXY (service);
  const char *session = secret_service_get_session_dbus_path (service);

  if (session != NULL)
    g_dbus_connection_call (g_dbus_proxy_get_connection (proxy), g_dbus_proxy_get_name (proxy),
                            session, "org.freedesktop.Secret.Session", "Close", NULL, NULL,
                            G_DBUS_CALL_FLAGS_NO_AUTO_START, -1, NULL, NULL, NULL);
}

static void
run_visit (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  SecretService *service = NULL;
  GError *error = NULL;

  /* The proxies' signals must not be handled on the main thread while this one uses them. */
  g_main_context_push_thread_default (context);
  service = secret_service_open_sync (relay_quiet_service_get_type (), NULL,
                                      SECRET_SERVICE_OPEN_SESSION, cancellable, &error);
  if (!note_failure (data, error)) {
    match_items (data, service, cancellable);
    close_session (service);
    g_object_unref (service);
  }
  while (g_main_context_iteration (context, FALSE))
    continue;
  g_main_context_pop_thread_default (context);
  g_task_return_pointer (task, data, NULL);
}

void
relay_keyring_visit_async (const char *scope, GHashTable *items, GCancellable *cancellable,
                           GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);
  RelayKeyringVisit *visit = g_new0 (RelayKeyringVisit, 1);
  GHashTableIter iter;
  const char *key = NULL;
  RelayKeyringItem *item = NULL;

  visit->scope = g_strdup (scope);
  visit->items = relay_keyring_items_new ();
  g_hash_table_iter_init (&iter, items);
  while (g_hash_table_iter_next (&iter, (gpointer *) &key, (gpointer *) &item))
    relay_keyring_items_add (visit->items, key, item->label, item->secret)->unwritten =
        item->unwritten;

  g_task_set_task_data (task, visit, visit_free);
  g_task_run_in_thread (task, run_visit);
}

const RelayKeyringVisit *
relay_keyring_visit_finish (GAsyncResult *result)
{
  return g_task_propagate_pointer (G_TASK (result), NULL);
}
