/* The calls that find an app by its name, and pass on to one of its parts. */
#include "config.h"

#include "core/app/status-report.h"
#include "core/checks.h"
#include "core/relay-private.h"
#include "core/relay.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static RelayApp *
find_app (Relay *self, const char *name, GError **error)
{
  RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (app == NULL && relay_check_app_name (name, error))
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_SIGNED_IN,
                 _ ("%s is not signed in. Sign in first."), name);
  return app;
}

gboolean
relay_check_signed_in (Relay *self, const char *name, GError **error)
{
  return find_app (self, name, error) != NULL;
}

void
relay_await_erasure (Relay *self, RelayDoneFunc done, gpointer user_data)
{
  relay_upkeep_await_erasure (self->upkeep, done, user_data);
}

void
relay_end_session (Relay *self, const char *name, RelayDoneFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = find_app (self, name, &error);

  if (app != NULL)
    relay_end_session_add (app->end_session, done, user_data);
  else
    done (error, user_data);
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

gboolean
relay_needs_data_marker (Relay *self, const char *name)
{
  const RelayApp *app = g_hash_table_lookup (self->apps, name);

  return app != NULL && *app->registration->record.data_marker == '\0';
}

gboolean
relay_set_data_marker (Relay *self, const char *name, const char *marker, GError **error)
{
  RelayApp *app = find_app (self, name, error);

  return app != NULL && relay_registration_set_data_marker (app->registration, marker, error);
}

void
relay_subscribe (Relay *self, const char *name, const char *const *topics,
                 const RelaySubscribeOptions *options, RelaySubscribeFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = find_app (self, name, &error);

  if (app != NULL)
    relay_pending_subscribes_add (app->subscribes, topics, options, done, user_data);
  else
    done (NULL, error, user_data);
}

gboolean
relay_unsubscribe (Relay *self, const char *name, const char *const *topics, GError **error)
{
  RelayApp *app = find_app (self, name, error);

  return app != NULL && relay_pending_subscribes_unsubscribe (app->subscribes, topics, error);
}

void
relay_receive (Relay *self, const char *name, const char *caller, const RelayReadOptions *options,
               RelayReceiveFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = find_app (self, name, &error);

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

  if (find_app (self, name, &error) != NULL)
    relay_upkeep_acknowledge (self->upkeep, name, ids, count, done, user_data);
  else
    done (error, user_data);
}

void
relay_get_status (Relay *self, const char *name, RelayStatus *status)
{
  const RelayApp *app = g_hash_table_lookup (self->apps, name);

  if (app != NULL)
    relay_app_get_status (app->subscriptions, status);
  else
    *status = (RelayStatus){RELAY_STATE_SIGNED_OUT};
}

guint
relay_count_connections (Relay *self)
{
  return relay_accounts_count_connections (self->accounts);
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
