/* All apps that are signed in, kept up to date. */
#include "daemon-call.h"
#include "keys.h"

/**
 * PushRelayAppList:
 *
 * A `GListModel` with a [class@Client] for each app that is signed in, sorted by id: what a
 * settings window shows. In a Flatpak, that is the app and its profiles only.
 *
 * It follows the daemon's signals and restarts while the main loop runs, and never polls. A client
 * is listed once its [property@Client:status] is known. None of them receives, so no message is
 * taken from an app.
 *
 * Since: 0.2
 */
struct _PushRelayAppList {
  GObject parent_instance;

  ClientContext context;
  GHashTable *clients; /* (owned) by app, also those whose status is not known yet */
  GListStore *listed;  /* (owned) */
  gboolean answered;
  gboolean loaded;
  GError *error; /* (owned) (nullable) */
};

static void initable_init (GInitableIface *iface);
static void list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (PushRelayAppList, push_relay_app_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_INITABLE, initable_init)
                                   G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static int
compare_clients (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return strcmp (push_relay_client_get_app ((gpointer) a),
                 push_relay_client_get_app ((gpointer) b));
}

static gboolean
is_loading (gpointer app, gpointer client, gpointer user_data)
{
  return !push_relay_client_get_status (client) &&
         push_relay_client_get_state (client) == PUSH_RELAY_STATE_UNKNOWN;
}

static void
announce_change (PushRelayAppList *self)
{
  if (!self->loaded && self->answered && !g_hash_table_find (self->clients, is_loading, NULL)) {
    self->loaded = TRUE;
    g_object_notify (G_OBJECT (self), "loaded");
  }
  if (self->loaded)
    g_signal_emit_by_name (self, "changed");
}

static void
set_listed (PushRelayAppList *self, PushRelayClient *client, gboolean listed)
{
  guint position;
  gboolean found = g_list_store_find (self->listed, client, &position);

  if (listed && !found)
    g_list_store_insert_sorted (self->listed, client, compare_clients, NULL);
  else if (!listed && found)
    g_list_store_remove (self->listed, position);
}

static void
on_client_changed (PushRelayAppList *self, GParamSpec *spec, PushRelayClient *client)
{
  G_GNUC_UNUSED g_autoptr (PushRelayAppList) keep_alive = g_object_ref (self);

  set_listed (self, client,
              push_relay_client_get_status (client) &&
                  push_relay_client_get_state (client) != PUSH_RELAY_STATE_SIGNED_OUT);
  announce_change (self);
}

static void
add_client (PushRelayAppList *self, const char *app)
{
  g_main_context_push_thread_default (self->context.main_context);
  PushRelayClient *client = g_initable_new (PUSH_RELAY_TYPE_CLIENT, NULL, NULL, "app", app,
                                            "connection", self->context.bus, NULL);
  g_main_context_pop_thread_default (self->context.main_context);

  if (!client)
    return;
  g_hash_table_insert (self->clients, g_strdup (app), client);
  g_signal_connect_object (client, "notify::status", G_CALLBACK (on_client_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (client, "notify::state", G_CALLBACK (on_client_changed), self,
                           G_CONNECT_SWAPPED);
}

/* Returns whether any app has gone. */
static gboolean
set_apps (PushRelayAppList *self, const char *const *apps)
{
  g_autoptr (GList) known = g_hash_table_get_values (self->clients);
  gboolean removed = FALSE;

  for (GList *each = known; each; each = each->next) {
    const char *app = push_relay_client_get_app (each->data);

    if (g_strv_contains (apps, app))
      continue;
    g_signal_handlers_disconnect_by_data (each->data, self);
    set_listed (self, each->data, FALSE);
    g_hash_table_remove (self->clients, app);
    removed = TRUE;
  }
  for (; *apps; apps++) {
    if (!g_hash_table_contains (self->clients, *apps))
      add_client (self, *apps);
  }
  return removed;
}

static void
on_apps (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = client_call_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;

  g_autoptr (PushRelayAppList) self = g_object_ref (user_data);
  g_autofree const char **apps = NULL;
  gboolean changed = !self->loaded;

  self->answered = TRUE;
  if (reply) {
    g_variant_get (reply, "(^a&s)", &apps);
    changed |= set_apps (self, apps);
  }
  if (error || self->error) {
    g_clear_error (&self->error);
    self->error = g_steal_pointer (&error);
    g_object_notify (G_OBJECT (self), "error");
    changed = TRUE;
  }
  if (changed)
    announce_change (self);
}

static void
ask_for_apps (PushRelayAppList *self, ClientCallFlags flags)
{
  ClientCall call = {"ListApps", g_variant_new ("()"), "(as)", flags};

  client_call_in_background (&self->context, &call, on_apps, self);
}

static void
on_signal (GDBusConnection *bus, const char *sender, const char *path, const char *interface,
           const char *name, GVariant *arguments, gpointer user_data)
{
  PushRelayAppList *self = user_data;
  const char *app;
  const char *state;

  if (!g_str_equal (name, "StateChanged") ||
      !g_variant_is_of_type (arguments, G_VARIANT_TYPE ("(ss)")))
    return;
  /* The signal is about any app, and only ListApps tells which of them this caller may see. */
  g_variant_get (arguments, "(&s&s)", &app, &state);
  if (g_str_equal (state, "signed-out") || !g_hash_table_contains (self->clients, app))
    ask_for_apps (self, CLIENT_CALL_NO_START);
}

static void
on_name_owner_changed (GDBusConnection *bus, const char *sender, const char *path,
                       const char *interface, const char *name, GVariant *arguments,
                       gpointer user_data)
{
  const char *owner;

  g_variant_get (arguments, "(&s&s&s)", NULL, NULL, &owner);
  if (*owner)
    ask_for_apps (user_data, CLIENT_CALL_NO_START);
}

static void
start (gpointer list, gpointer data)
{
  PushRelayAppList *self = list;

  client_context_watch (&self->context, on_signal, on_name_owner_changed, self);
  ask_for_apps (self, CLIENT_CALL_DEFAULT);
}

static void
stop (gpointer list, gpointer data)
{
  client_context_stop (&PUSH_RELAY_APP_LIST (list)->context);
}

static gboolean
initialise (GInitable *initable, GCancellable *cancellable, GError **error)
{
  PushRelayAppList *self = PUSH_RELAY_APP_LIST (initable);

  if (self->context.bus)
    return TRUE;
  if (!client_context_connect (&self->context, cancellable, error))
    return FALSE;
  client_context_invoke (&self->context, start, NULL, NULL);
  return TRUE;
}

static void
initable_init (GInitableIface *iface)
{
  iface->init = initialise;
}

static GType
get_item_type (GListModel *model)
{
  return PUSH_RELAY_TYPE_CLIENT;
}

static guint
get_n_items (GListModel *model)
{
  return g_list_model_get_n_items (G_LIST_MODEL (PUSH_RELAY_APP_LIST (model)->listed));
}

static gpointer
get_item (GListModel *model, guint position)
{
  return g_list_model_get_item (G_LIST_MODEL (PUSH_RELAY_APP_LIST (model)->listed), position);
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static void
dispose (GObject *object)
{
  PushRelayAppList *self = PUSH_RELAY_APP_LIST (object);

  if (!g_cancellable_is_cancelled (self->context.cancellable))
    client_context_invoke (&self->context, stop, NULL, NULL);
  G_OBJECT_CLASS (push_relay_app_list_parent_class)->dispose (object);
}

static void
finalize (GObject *object)
{
  PushRelayAppList *self = PUSH_RELAY_APP_LIST (object);

  g_object_unref (self->listed);
  g_hash_table_unref (self->clients);
  g_clear_error (&self->error);
  client_context_clear (&self->context);
  G_OBJECT_CLASS (push_relay_app_list_parent_class)->finalize (object);
}

static void
push_relay_app_list_class_init (PushRelayAppListClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->dispose = dispose;
  object_class->finalize = finalize;
  object_class->get_property = client_get_property_by_getter;

  /**
   * PushRelayAppList:loaded:
   *
   * Whether the list has been filled for the first time, or [property@AppList:error] says why not.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "loaded", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_app_list_get_loaded));

  /**
   * PushRelayAppList:error:
   *
   * Why the daemon could not be asked, until it has answered again.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "error", G_TYPE_ERROR,
                         G_CALLBACK (push_relay_app_list_get_error));

  /**
   * PushRelayAppList::changed:
   * @self: the list
   *
   * The list has loaded or failed to, or since then an app has come, gone, or changed its state or
   * status.
   *
   * Since: 0.2
   */
  g_signal_new ("changed", G_TYPE_FROM_CLASS (class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
push_relay_app_list_init (PushRelayAppList *self)
{
  client_context_init (&self->context, self);
  self->clients = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
  self->listed = g_list_store_new (PUSH_RELAY_TYPE_CLIENT);
  g_signal_connect_swapped (self->listed, "items-changed", G_CALLBACK (g_list_model_items_changed),
                            self);
}

/**
 * push_relay_app_list_new:
 * @error: return location for an error
 *
 * Makes a list, which is empty until the main loop has run. Like [ctor@Client.new], it never waits
 * for the daemon.
 *
 * Returns: (transfer full): the list, or `NULL` without a session bus
 *
 * Since: 0.2
 */
PushRelayAppList *
push_relay_app_list_new (GError **error)
{
  return g_initable_new (PUSH_RELAY_TYPE_APP_LIST, NULL, error, NULL);
}

/**
 * push_relay_app_list_get_loaded:
 * @self: a list
 *
 * Gets [property@AppList:loaded].
 *
 * Returns: whether the daemon has answered, or failed to
 *
 * Since: 0.2
 */
gboolean
push_relay_app_list_get_loaded (PushRelayAppList *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_APP_LIST (self), FALSE);
  return self->loaded;
}

/**
 * push_relay_app_list_get_error:
 * @self: a list
 *
 * Gets [property@AppList:error].
 *
 * Returns: (nullable) (transfer none): the error, if there is one
 *
 * Since: 0.2
 */
const GError *
push_relay_app_list_get_error (PushRelayAppList *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_APP_LIST (self), NULL);
  return self->error;
}
