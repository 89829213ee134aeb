/* The relay's life, the apps that come and go, and what happens around it. */
#include "config.h"

#include "core/relay.h"

#include "core/checks.h"
#include "core/limits.h"
#include "core/relay-private.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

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
    relay_registration_queue_reconcile (app->registration);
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
load_app (const RelayAppRecord *stored, gint64 inbox, gpointer user_data)
{
  Relay *self = user_data;
  RelayApp *app = relay_app_new (&self->environment, stored->name);
  g_autofree char *suffix = relay_accounts_choose_suffix (self->accounts, stored, NULL);
  RelayAppRecord record = *stored;

  if (*record.client_id_suffix == '\0')
    record.client_id_suffix = suffix;
  relay_app_load (app, &record, inbox, relay_accounts_ensure (self->accounts, &record));
  g_hash_table_insert (self->apps, app->registration->name, app);
}

static void
load_subscription (const char *name, const char *topic, const RelayTopicOptions *options,
                   gpointer user_data)
{
  RelayApp *app = g_hash_table_lookup (((Relay *) user_data)->apps, name);

  if (app != NULL)
    relay_subscriptions_load (app->subscriptions, topic, options);
}

/* In format 1, two accounts could have one client id. The later one has been given a suffix, which
 * it must keep when the other goes. Should this fail, the next start works out the same. */
static void
store_suffix (RelayApp *app)
{
  if (*app->registration->record.client_id_suffix != '\0')
    relay_registration_save (app->registration);
}

static void
open_secrets (Relay *self)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  RelaySecretStore *secrets = self->environment.context.secrets;
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app))
    g_ptr_array_add (keys, (gpointer) app->registration->record.credential_key);
  secrets->open (secrets, (const char *const *) keys->pdata);
}

Relay *
relay_new (const RelayContext *context, const RelayListener *listener, gpointer user_data,
           GError **error)
{
  static const RelayDesktopListener desktop_listener = {on_status_changed, on_focus_changed,
                                                        on_entry_added, on_unlock_requested};
  g_autoptr (Relay) self = g_new0 (Relay, 1);

  self->environment =
      (RelayAppEnvironment){*context, listener, user_data, g_ptr_array_new (),
                            relay_schedule_new (context->clock, check_orphans, self)};
  context = &self->environment.context;
  self->apps = g_hash_table_new (g_str_hash, g_str_equal);
  self->accounts = relay_accounts_new (context, on_reconciled, self);
  self->upkeep = relay_upkeep_new (context, on_status_changed, self);

  relay_store_begin (context->store);
  relay_store_load_apps (context->store, load_app, self);
  relay_store_load_subscriptions (context->store, load_subscription, self);
  if (!relay_store_commit (context->store, error))
    return NULL;
  for_each_app (self, store_suffix);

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
  relay_accounts_free (self->accounts);
  relay_schedule_free (self->environment.orphan_check);
  g_ptr_array_unref (self->environment.subscriber_rows);
  g_free (self);
}

/* An account dials as its latest SignIn wrote the URL, also after a restart. */
static void
store_dial_url (RelayApp *app)
{
  relay_registration_adopt_dial_url (app->registration);
}

gboolean
relay_sign_in (Relay *self, const char *name, const RelaySignInOptions *options, GError **error)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (!relay_check_app_name (name, error))
    return FALSE;
  if (app == NULL && g_hash_table_size (self->apps) >= RELAY_MAX_APPS) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("At most %d apps can be signed in. Sign one out."), RELAY_MAX_APPS);
    return FALSE;
  }

  app = relay_app_sign_in (&self->environment, self->accounts, app, name, options, error);
  if (app == NULL)
    return FALSE;
  g_hash_table_insert (self->apps, app->registration->name, app);
  for_each_app (self, store_dial_url);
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
    return relay_check_app_name (name, error);

  relay_store_begin (context->store);
  relay_store_erase_app (context->store, name);
  if (!relay_store_commit (context->store, error))
    return FALSE;
  context->secrets->remove (context->secrets, app->registration->record.credential_key);
  context->desktop->signed_out (context->desktop, name);

  had_subscriptions = g_hash_table_size (app->subscriptions->stored) > 0;
  cancelled = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                   _ ("The app signed out meanwhile."));
  g_hash_table_remove (self->apps, name);
  relay_app_free (app, cancelled);
  relay_accounts_forget_app (self->accounts, name);

  if (had_subscriptions)
    environment->listener->subscriptions_changed (name, environment->user_data);
  environment->listener->state_changed (name, RELAY_STATE_SIGNED_OUT, environment->user_data);
  return TRUE;
}

static gboolean
sign_out_if_orphaned (Relay *self, const RelayApp *app, GError **error)
{
  g_autofree char *name = NULL;

  if (app == NULL || !relay_registration_is_orphaned (app->registration))
    return TRUE;
  name = g_strdup (app->registration->name);
  g_message ("Signing out %s, as its data folder has been deleted", name);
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
relay_caller_left (Relay *self, const char *caller)
{
  /* Nobody is left to read it, so it is not translated. */
  g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                  "The caller has left the bus.");
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app)) {
    if (relay_pending_receives_are_waiting (app->receives))
      relay_registration_queue_reconcile (app->registration);
    relay_pending_receives_fail (app->receives, caller, error);
  }
}

void
relay_secrets_changed (Relay *self)
{
  for_each_app (self, relay_app_fetch_credential);
}

static void
retry_rest_calls (RelayApp *app)
{
  relay_push_target_network_changed (app->target);
}

void
relay_network_changed (Relay *self)
{
  relay_accounts_network_changed (self->accounts, FALSE);
  for_each_app (self, retry_rest_calls);
}

void
relay_resumed (Relay *self)
{
  RelayDesktop *desktop = self->environment.context.desktop;

  relay_accounts_network_changed (self->accounts, TRUE);
  for_each_app (self, retry_rest_calls);
  relay_upkeep_resumed (self->upkeep);
  desktop->resumed (desktop);
}
