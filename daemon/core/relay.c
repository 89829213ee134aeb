/* The table of apps: loads them, passes each call on to its app, and tells all of them what happens
 * around the daemon. */
#include "config.h"

#include "core/relay.h"

#include "core/checks.h"
#include "core/limits.h"
#include "core/upkeep.h"
#include "push-relay-error.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

struct Relay {
  RelayAppEnvironment environment;
  GHashTable *apps; /* name → RelayApp (owned) */
  RelayUpkeep *upkeep;
  guint announced_connections;
};

static void
for_each_app (Relay *self, void (*func) (RelayApp *app))
{
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app))
    func (app);
}

static void
on_status_changed (const char *name, gpointer user_data)
{
  RelayApp *app = g_hash_table_lookup (((Relay *) user_data)->apps, name);

  if (app != NULL)
    relay_app_note_status_change (app);
}

static void
on_focus_changed (const char *name, gpointer user_data)
{
  RelayApp *app = g_hash_table_lookup (((Relay *) user_data)->apps, name);

  if (app != NULL)
    relay_app_queue_reconcile (app);
}

static gboolean
on_entry_added (const char *name, gpointer user_data)
{
  RelayApp *app = g_hash_table_lookup (((Relay *) user_data)->apps, name);

  on_focus_changed (name, user_data);
  return app != NULL && relay_app_note_entries (app);
}

static void
on_unlock_requested (gpointer user_data)
{
  RelaySecretStore *secrets = ((Relay *) user_data)->environment.context.secrets;

  secrets->ask_again (secrets);
}

static gboolean
on_is_running (const char *name, gpointer user_data)
{
  RelayApp *app = g_hash_table_lookup (((Relay *) user_data)->apps, name);

  return app != NULL && relay_app_is_running (app);
}

static void
on_sign_out_requested (const char *app, gpointer self)
{
  g_autofree char *name = g_strdup (app);
  g_autoptr (GError) error = NULL;

  if (!relay_sign_out (self, name, &error))
    relay_message ("sign-out-failed", name, "Cannot sign out %s: %s", name, error->message);
}

static void
on_reconciled (gpointer user_data)
{
  Relay *self = user_data;
  guint connections = relay_count_connections (self);

  if (connections != self->announced_connections)
    self->environment.listener->connections_changed (connections, self->environment.user_data);
  self->announced_connections = connections;
  relay_upkeep_check (self->upkeep);
}

static void
check_orphans (gpointer self)
{
  /* After a failure, the app's next reconcile brings us back here. */
  relay_sign_out_orphans (self, NULL, NULL);
}

static void
load_app (const RelayAppRecord *record, gint64 inbox, gpointer user_data)
{
  Relay *self = user_data;
  RelayApp *app = relay_app_load (&self->environment, record, inbox);

  g_hash_table_insert (self->apps, (gpointer) relay_app_get_record (app)->name, app);
}

static void
load_subscription (const char *name, const char *topic, const RelayTopicOptions *options,
                   gpointer user_data)
{
  RelayApp *app = g_hash_table_lookup (((Relay *) user_data)->apps, name);

  if (app != NULL)
    relay_subscriptions_load (relay_app_get_subscriptions (app), topic, options);
}

static void
open_secrets (Relay *self)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  RelaySecretStore *secrets = self->environment.context.secrets;
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app)) {
    const RelayAppRecord *record = relay_app_get_record (app);

    g_ptr_array_add (keys, (gpointer) record->credential_key);
    if (secrets->claim != NULL)
      secrets->claim (secrets, record->credential_key, record->name);
  }
  secrets->open (secrets, (const char *const *) keys->pdata);
}

Relay *
relay_new (const RelayContext *context, const RelayListener *listener, gpointer user_data,
           GError **error)
{
  static const RelayDesktopListener desktop_listener = {on_status_changed, on_focus_changed,
                                                        on_entry_added,    on_unlock_requested,
                                                        on_is_running,     on_sign_out_requested};
  g_autoptr (Relay) self = g_new0 (Relay, 1);

  self->environment = (RelayAppEnvironment){
      *context, listener,           user_data,
      NULL,     g_ptr_array_new (), relay_schedule_new (context->clock, check_orphans, self)};
  context = &self->environment.context;
  self->apps = g_hash_table_new (g_str_hash, g_str_equal);
  self->environment.accounts = relay_accounts_new (context, on_reconciled, self);
  self->upkeep = relay_upkeep_new (context, on_status_changed, self);

  relay_store_begin (context->store);
  relay_store_load_apps (context->store, load_app, self);
  relay_store_load_subscriptions (context->store, load_subscription, self);
  if (!relay_store_commit (context->store, error))
    return NULL;
  for_each_app (self, relay_app_store_suffix);

  context->desktop->set_listener (context->desktop, &desktop_listener, self);
  open_secrets (self);
  check_orphans (self);
  relay_secrets_changed (self);
  return g_steal_pointer (&self);
}

void
relay_free (Relay *self)
{
  g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                  _ ("Push Relay is stopping."));
  RelayDesktop *desktop = self->environment.context.desktop;
  g_autoptr (GList) apps = g_hash_table_get_values (self->apps);

  desktop->set_listener (desktop, NULL, NULL);
  g_hash_table_unref (self->apps);
  for (GList *app = apps; app != NULL; app = app->next)
    relay_app_free (app->data, error);
  relay_upkeep_free (self->upkeep, error);
  relay_accounts_free (self->environment.accounts);
  relay_schedule_free (self->environment.orphan_check);
  g_ptr_array_unref (self->environment.push_targets);
  g_free (self);
}

gboolean
relay_sign_in (Relay *self, const char *name, const RelaySignInOptions *options, GError **error)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (app == NULL && g_hash_table_size (self->apps) >= RELAY_MAX_APPS)
    return relay_fail (error, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                       _ ("At most %d apps can be signed in. Sign one out."), RELAY_MAX_APPS);

  app = relay_app_sign_in (&self->environment, app, name, options, error);
  if (app == NULL)
    return FALSE;
  g_hash_table_insert (self->apps, (gpointer) relay_app_get_record (app)->name, app);
  for_each_app (self, relay_app_adopt_dial_url);
  on_unlock_requested (self);
  return TRUE;
}

gboolean
relay_sign_out (Relay *self, const char *name, GError **error)
{
  const RelayAppEnvironment *environment = &self->environment;
  const RelayContext *context = &environment->context;
  RelayApp *app = g_hash_table_lookup (self->apps, name);
  g_autoptr (GError) cancelled = NULL;
  gboolean had_subscriptions;

  if (app == NULL)
    return TRUE;

  relay_store_begin (context->store);
  relay_store_erase_app (context->store, name);
  if (!relay_store_commit (context->store, error))
    return FALSE;
  context->secrets->remove (context->secrets, relay_app_get_record (app)->credential_key);
  context->desktop->signed_out (context->desktop, name);

  had_subscriptions = !relay_subscriptions_are_empty (relay_app_get_subscriptions (app));
  cancelled = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                   _ ("The app signed out meanwhile."));
  g_hash_table_remove (self->apps, name);
  relay_app_free (app, cancelled);
  relay_accounts_forget_app (self->environment.accounts, name);

  if (had_subscriptions)
    environment->listener->subscriptions_changed (name, environment->user_data);
  environment->listener->state_changed (name, RELAY_STATE_SIGNED_OUT, environment->user_data);
  return TRUE;
}

static gboolean
sign_out_if_orphaned (Relay *self, const RelayApp *app, GError **error)
{
  g_autofree char *name = NULL;

  if (app == NULL || !relay_app_is_orphaned (app))
    return TRUE;
  name = g_strdup (relay_app_get_record (app)->name);
  relay_message ("data-deleted", name, "Signing out %s, as its data folder has been deleted", name);
  return relay_sign_out (self, name, error);
}

gboolean
relay_sign_out_orphans (Relay *self, const char *name, GError **error)
{
  g_autoptr (GList) apps = NULL;

  if (name != NULL)
    return sign_out_if_orphaned (self, g_hash_table_lookup (self->apps, name), error);

  apps = g_hash_table_get_values (self->apps);
  for (GList *app = apps; app != NULL; app = app->next) {
    if (!sign_out_if_orphaned (self, app->data, error))
      return FALSE;
  }
  return TRUE;
}

void
relay_note_call (Relay *self, const char *name, const char *caller, gboolean only_asks)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (app != NULL)
    relay_app_note_call (app, caller, only_asks);
}

void
relay_caller_left (Relay *self, const char *caller)
{
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app))
    relay_app_caller_left (app, caller);
}

void
relay_secrets_changed (Relay *self)
{
  for_each_app (self, relay_app_fetch_credential);
}

void
relay_network_changed (Relay *self)
{
  relay_accounts_network_changed (self->environment.accounts, FALSE);
  for_each_app (self, relay_app_network_changed);
}

void
relay_resumed (Relay *self)
{
  RelayDesktop *desktop = self->environment.context.desktop;

  relay_accounts_network_changed (self->environment.accounts, TRUE);
  for_each_app (self, relay_app_network_changed);
  relay_upkeep_resumed (self->upkeep);
  desktop->resumed (desktop);
}

RelayApp *
relay_find_app (Relay *self, const char *name, GError **error)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (app == NULL)
    relay_fail (error, PUSH_RELAY_ERROR_NOT_SIGNED_IN, _ ("%s is not signed in. Sign in first."),
                name);
  return app;
}

void
relay_await_erasure (Relay *self, RelayDoneFunc done, gpointer user_data)
{
  relay_upkeep_await_erasure (self->upkeep, done, user_data);
}

GList *
relay_list_apps (Relay *self)
{
  return g_list_sort (g_hash_table_get_keys (self->apps), (GCompareFunc) strcmp);
}

void
relay_subscribe (Relay *self, const char *name, const char *const *topics,
                 const RelaySubscribeOptions *options, RelaySubscribeFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = relay_find_app (self, name, &error);

  if (app != NULL)
    relay_app_subscribe (app, topics, options, done, user_data);
  else
    done (NULL, error, user_data);
}

gboolean
relay_unsubscribe (Relay *self, const char *name, const char *const *topics, GError **error)
{
  RelayApp *app = relay_find_app (self, name, error);

  return app != NULL &&
         relay_subscriptions_unsubscribe (relay_app_get_subscriptions (app), topics, error);
}

void
relay_receive (Relay *self, const char *name, const char *caller, const RelayReadOptions *options,
               RelayReceiveFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = relay_find_app (self, name, &error);

  if (app != NULL)
    relay_app_receive (app, caller, options, done, user_data);
  else
    done (NULL, error, user_data);
}

void
relay_acknowledge (Relay *self, const char *name, const guint64 *ids, gsize count,
                   RelayDoneFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (relay_find_app (self, name, &error) != NULL)
    relay_upkeep_acknowledge (self->upkeep, name, ids, count, done, user_data);
  else
    done (error, user_data);
}

void
relay_get_status (Relay *self, const char *name, RelayStatus *status)
{
  const RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (app != NULL)
    relay_app_get_status (app, status);
  else
    *status = (RelayStatus){RELAY_STATE_SIGNED_OUT};
}

guint
relay_count_connections (Relay *self)
{
  return relay_accounts_count_connections (self->environment.accounts);
}

static gboolean
is_busy (gpointer name, gpointer app, gpointer user_data)
{
  return relay_app_is_busy (app);
}

gboolean
relay_is_idle (Relay *self)
{
  return g_hash_table_find (self->apps, is_busy, NULL) == NULL &&
         !relay_store_needs_maintenance (self->environment.context.store);
}
