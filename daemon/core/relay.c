/* The relay's life, and what happens around it. */
#include "config.h"

#include "core/account.h"
#include "core/app.h"
#include "core/claims.h"
#include "core/connection.h"
#include "core/readers.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

#define EXPIRY_INTERVAL (6 * G_TIME_SPAN_HOUR)
/* After a suspend, which the monotonic clock does not count; reconnecting comes first. */
#define EXPIRY_DELAY G_TIME_SPAN_MINUTE

static void
load_app (const RelayAppRecord *record, gint64 inbox, gpointer user_data)
{
  Relay *self = user_data;

  relay_app_apply_record (relay_app_new (self, record->name), record, inbox,
                          relay_account_ensure (self, record));
}

static void
load_subscription (const char *name, const char *topic, const RelayTopicOptions *options,
                   gpointer user_data)
{
  RelayApp *app = relay_app_find (user_data, name, NULL);

  if (app != NULL)
    relay_app_put_subscription (app, topic, options);
}

static void
open_secrets (Relay *self)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app))
    g_ptr_array_add (keys, app->credential_key);
  self->context.secrets->open (self->context.secrets, (const char *const *) keys->pdata);
  relay_secrets_changed (self);
}

static void
expire (gpointer user_data)
{
  Relay *self = user_data;
  g_autoptr (GError) error = NULL;

  relay_store_begin (self->context.store);
  relay_store_expire (self->context.store, relay_date (self));
  if (!relay_store_commit (self->context.store, &error))
    g_message ("Cannot remove old records for now: %s", error->message);
  self->context.clock->set_timer (self->expiry, relay_now (self) + EXPIRY_INTERVAL);
}

static void
free_app (gpointer app)
{
  relay_app_free (app);
}

static void
free_account (gpointer account)
{
  relay_account_free (account);
}

Relay *
relay_new (const RelayContext *context, const RelayListener *listener, gpointer user_data,
           GError **error)
{
  g_autoptr (Relay) self = g_new0 (Relay, 1);

  self->context = *context;
  self->listener = listener;
  self->user_data = user_data;
  self->apps = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_app);
  self->accounts = g_ptr_array_new_with_free_func (free_account);
  self->connect_pacers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->expiry = context->clock->new_timer (context->clock, expire, self);

  relay_store_begin (context->store);
  relay_store_load_apps (context->store, load_app, self);
  relay_store_load_subscriptions (context->store, load_subscription, self);
  if (!relay_store_commit (context->store, error))
    return NULL;

  open_secrets (self);
  expire (self);
  return g_steal_pointer (&self);
}

void
relay_free (Relay *self)
{
  g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                  _ ("Push Relay is stopping."));
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app)) {
    relay_claims_fail_all (app, error);
    relay_readers_fail (app, NULL, error);
  }

  g_hash_table_unref (self->apps);
  g_ptr_array_unref (self->accounts);
  g_hash_table_unref (self->connect_pacers);
  self->context.clock->free_timer (self->expiry);
  g_free (self);
}

void
relay_caller_left (Relay *self, const char *caller)
{
  /* Nobody is left to read it. */
  g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                  "The caller has left the bus.");
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app)) {
    relay_readers_fail (app, caller, error);
    g_hash_table_remove (app->focus, caller);
    relay_account_poke (app->account);
  }
}

void
relay_secrets_changed (Relay *self)
{
  GHashTableIter iter;
  RelayApp *app;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &app))
    relay_app_fetch_credential (app);
}

static void
start_over (RelayAccount *account)
{
  relay_backoff_reset (&account->backoff);
  for (guint i = 0; i < account->apps->len; i++) {
    const RelayApp *app = account->apps->pdata[i];

    if (app->credential != NULL)
      relay_backoff_reset (&app->credential->backoff);
  }
  relay_account_poke (account);
}

void
relay_network_changed (Relay *self)
{
  for (guint i = 0; i < self->accounts->len; i++) {
    RelayAccount *account = self->accounts->pdata[i];

    /* Most changes leave a connection working, so it is asked; a dial on the old network is not. */
    if (relay_account_is_connected (account))
      mqtt_session_ping (account->link->session, relay_now (self));
    else if (account->link != NULL && !account->link->opened)
      relay_connection_close (&account->link);
    start_over (account);
  }
}

void
relay_resumed (Relay *self)
{
  for (guint i = 0; i < self->accounts->len; i++) {
    relay_connection_close_all (self->accounts->pdata[i]);
    start_over (self->accounts->pdata[i]);
  }
  self->context.clock->set_timer (self->expiry, relay_now (self) + EXPIRY_DELAY);
}
