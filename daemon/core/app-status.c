/* What apps are told: nothing here is kept, all is worked out from the facts. */
#include "core/app-status.h"

#include "core/account.h"
#include "core/app.h"

static RelayState
get_state (const RelayApp *app, const char **reason)
{
  const RelayAccount *account = app->account;

  *reason = relay_app_explain_credential (app);
  if (*reason != NULL)
    return RELAY_STATE_NEEDS_CREDENTIAL;
  if (!relay_app_is_active (app))
    return RELAY_STATE_IDLE;

  if (account->storage_failure != NULL)
    *reason = account->storage_failure->message;
  else if (!relay_account_is_connected (account))
    *reason = account->trouble;
  else if (relay_app_is_proven (app))
    return RELAY_STATE_CONNECTED;
  else if (app->credential != NULL)
    *reason = app->credential->trouble;
  return *reason != NULL ? RELAY_STATE_OFFLINE : RELAY_STATE_CONNECTING;
}

static int
compare_topics (gconstpointer a, gconstpointer b)
{
  return strcmp (((const RelaySubscriptionStatus *) a)->topic,
                 ((const RelaySubscriptionStatus *) b)->topic);
}

static GArray *
list_subscriptions (const RelayApp *app)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (RelaySubscriptionStatus));
  GHashTableIter iter;
  gpointer topic, options;

  g_hash_table_iter_init (&iter, app->subscriptions);
  while (g_hash_table_iter_next (&iter, &topic, &options)) {
    RelaySubscriptionStatus item = {topic, options, RELAY_GRANT_PENDING};

    if (relay_app_is_proven (app))
      item.grant = relay_account_get_grant (app->account, topic, &item.qos);
    g_array_append_val (list, item);
  }
  g_array_sort (list, compare_topics);
  return list;
}

void
relay_get_status (Relay *self, const char *name, RelayStatus *status)
{
  const RelayApp *app = g_hash_table_lookup (self->apps, name);

  *status = (RelayStatus){RELAY_STATE_SIGNED_OUT};
  if (app == NULL)
    return;

  status->state = get_state (app, &status->reason);
  if (status->reason == NULL)
    status->reason = "";
  status->url = app->account->url;
  status->project = app->account->project;
  status->user_id = app->account->user_id;
  status->client_id = app->account->client_id;
  status->credential_store =
      self->context.secrets->locate (self->context.secrets, app->credential_key);
  status->expires = app->expires;
  status->muted = (app->flags & RELAY_APP_MUTED) != 0;
  status->subscriptions = list_subscriptions (app);

  if (relay_app_is_proven (app)) {
    relay_store_begin (self->context.store);
    relay_store_count (self->context.store, app->inbox, &status->pending, &status->dropped);
    relay_store_commit (self->context.store, NULL);
  }
}

void
relay_status_clear (RelayStatus *status)
{
  g_clear_pointer (&status->subscriptions, g_array_unref);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

GPtrArray *
relay_list_apps (Relay *self)
{
  GPtrArray *names = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer name;

  g_hash_table_iter_init (&iter, self->apps);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    g_ptr_array_add (names, name);
  g_ptr_array_sort (names, compare_names);
  return names;
}

guint
relay_count_connections (Relay *self)
{
  guint count = 0;

  for (guint i = 0; i < self->accounts->len; i++)
    count += relay_account_is_connected (self->accounts->pdata[i]) ? 1 : 0;
  return count;
}

static gboolean
is_busy (gpointer name, gpointer value, gpointer user_data)
{
  const RelayApp *app = value;

  return relay_app_is_active (app) || app->readers->len > 0 || g_hash_table_size (app->focus) > 0;
}

gboolean
relay_is_idle (Relay *self)
{
  return g_hash_table_find (self->apps, is_busy, NULL) == NULL;
}

void
relay_status_announce (RelayApp *app)
{
  Relay *relay = app->account->relay;
  const char *reason;
  RelayState state = get_state (app, &reason);

  if (app->subscriptions_changed)
    relay->listener->subscriptions_changed (app->name, relay->user_data);
  app->subscriptions_changed = FALSE;

  if (state != app->announced_state)
    relay->listener->state_changed (app->name, state, relay->user_data);
  app->announced_state = state;
}

void
relay_status_announce_connections (Relay *relay)
{
  guint count = relay_count_connections (relay);

  if (count != relay->announced_connections)
    relay->listener->connections_changed (count, relay->user_data);
  relay->announced_connections = count;
}
