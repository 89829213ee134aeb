/* Subscribe and Unsubscribe: from the topics that a caller names to what the app wants. */
#include "config.h"

#include "core/account.h"
#include "core/app.h"
#include "core/checks.h"
#include "core/claims.h"
#include "core/limits.h"
#include "mqtt/topic.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static char *
parse_topic (const RelayApp *app, const char *text, GError **error)
{
  g_autofree char *topic = g_strdup (text);

  /* Appwrite's ids have no spaces, so these came with the paste. Elsewhere they may be meant. */
  if (!app->account->by_password)
    g_strstrip (topic);
  if (!relay_check_wire_text ("topic", topic, error))
    return NULL;
  if (!mqtt_topic_filter_is_valid (topic)) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                 _ ("“%s” is not a topic. It must not be empty, “+” must fill a whole level, and "
                    "“#” the last one."),
                 topic);
    return NULL;
  }
  return g_steal_pointer (&topic);
}

/* Returns each topic once, in the order given, with a NULL after the last. */
static GPtrArray *
resolve_topics (const RelayApp *app, const char *const *names, GError **error)
{
  const char *const own[] = {app->account->own_topic, NULL};
  g_autoptr (GPtrArray) topics = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  if (names[0] == NULL && app->account->by_password) {
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                         _ ("A sign-in with a password has no topic of its own. Name the topics."));
    return NULL;
  }

  for (names = names[0] != NULL ? names : own; *names != NULL; names++) {
    g_autofree char *topic = parse_topic (app, *names, error);

    if (topic == NULL)
      return NULL;
    if (!g_hash_table_contains (seen, topic)) {
      g_hash_table_add (seen, topic);
      g_ptr_array_add (topics, g_steal_pointer (&topic));
    }
  }
  return g_steal_pointer (&topics);
}

static GPtrArray *
check_call (RelayApp *app, const char *const *names, const RelayTopicChange *change, gboolean wait,
            GError **error)
{
  g_autoptr (GPtrArray) topics = NULL;

  if (wait && !relay_check_waiting_calls ("Subscribe", app->claims->len, error))
    return NULL;
  if (change->title != NULL &&
      !relay_check_length ("title", change->title, RELAY_MAX_TEXT_LENGTH, error))
    return NULL;
  topics = resolve_topics (app, names, error);
  if (topics == NULL || !relay_account_check_room (app->account, app, topics, error))
    return NULL;
  return g_steal_pointer (&topics);
}

void
relay_subscribe (Relay *self, const char *name, const char *const *topics,
                 const RelayTopicChange *change, gboolean wait, RelaySubscribeFunc done,
                 gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  RelayApp *app = relay_app_find (self, name, &error);
  GPtrArray *resolved = app != NULL ? check_call (app, topics, change, wait, &error) : NULL;

  if (resolved != NULL)
    relay_claims_add (app, resolved, change, wait, done, user_data);
  else
    done (NULL, error, user_data);
}

gboolean
relay_unsubscribe (Relay *self, const char *name, const char *const *topics, GError **error)
{
  RelayApp *app = relay_app_find (self, name, error);
  g_autoptr (GPtrArray) resolved = app != NULL ? resolve_topics (app, topics, error) : NULL;
  g_autoptr (GHashTable) set = g_hash_table_new (g_str_hash, g_str_equal);

  if (resolved == NULL)
    return FALSE;

  relay_store_begin (self->context.store);
  for (guint i = 0; i < resolved->len; i++)
    relay_store_remove_subscription (self->context.store, name, resolved->pdata[i]);
  if (!relay_store_commit (self->context.store, error))
    return FALSE;

  relay_app_wants_changed (app);
  for (guint i = 0; i < resolved->len; i++) {
    app->subscriptions_changed |= g_hash_table_remove (app->subscriptions, resolved->pdata[i]);
    g_hash_table_add (set, resolved->pdata[i]);
  }
  relay_claims_cancel (app, set);
  return TRUE;
}
