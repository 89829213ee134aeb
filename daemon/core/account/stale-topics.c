/* Keeps the changes to an account's stale topics until they are stored. */
#include "core/account/stale-topics.h"

#include "appwrite/rest.h"

struct RelayStaleTopics {
  RelayStore *store;
  char *key;           /* (nullable): names the account in the store, without naming the user */
  GHashTable *changes; /* topic (owned) → the app that dropped it (owned), or NULL to remove it */
  GHashTable *unstored; /* the set of those (owned) whose app has signed out */
};

RelayStaleTopics *
relay_stale_topics_new (const RelayAccountInfo *account)
{
  const char *const identity[] = {account->url, account->user_id, account->client_id, NULL};
  RelayStaleTopics *self = g_new (RelayStaleTopics, 1);

  *self = (RelayStaleTopics){
      account->context->store,
      account->kind->session_expiry > 0 ? appwrite_id_derive (identity) : NULL,
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  return self;
}

void
relay_stale_topics_free (RelayStaleTopics *self)
{
  g_free (self->key);
  g_hash_table_unref (self->changes);
  g_hash_table_unref (self->unstored);
  g_free (self);
}

void
relay_stale_topics_add (RelayStaleTopics *self, const char *topic, const char *app)
{
  if (self->key != NULL)
    g_hash_table_insert (self->changes, g_strdup (topic), g_strdup (app));
}

void
relay_stale_topics_remove (RelayStaleTopics *self, const char *topic)
{
  g_hash_table_remove (self->unstored, topic);
  relay_stale_topics_add (self, topic, NULL);
}

void
relay_stale_topics_forget_app (RelayStaleTopics *self, const char *app)
{
  GHashTableIter iter;
  gpointer topic, dropped_by;

  g_hash_table_iter_init (&iter, self->changes);
  while (g_hash_table_iter_next (&iter, &topic, &dropped_by)) {
    if (g_strcmp0 (dropped_by, app) == 0) {
      g_hash_table_add (self->unstored, g_strdup (topic));
      g_hash_table_iter_remove (&iter);
    }
  }
}

void
relay_stale_topics_save (RelayStaleTopics *self)
{
  GHashTableIter iter;
  gpointer topic, app;

  if (g_hash_table_size (self->changes) == 0)
    return;

  relay_store_begin (self->store);
  g_hash_table_iter_init (&iter, self->changes);
  while (g_hash_table_iter_next (&iter, &topic, &app)) {
    if (app != NULL)
      relay_store_add_leftover (self->store, self->key, app, topic);
    else
      relay_store_remove_leftover (self->store, self->key, topic);
  }
  if (relay_store_commit (self->store, NULL))
    g_hash_table_remove_all (self->changes);
}

GStrv
relay_stale_topics_list (RelayStaleTopics *self)
{
  g_autoptr (GStrvBuilder) topics = g_strv_builder_new ();
  g_autofree gpointer *changed = g_hash_table_get_keys_as_array (self->changes, NULL);
  g_autofree gpointer *unstored = g_hash_table_get_keys_as_array (self->unstored, NULL);

  if (self->key != NULL) {
    g_auto (GStrv) stored = NULL;

    relay_store_begin (self->store);
    stored = relay_store_list_leftovers (self->store, self->key);
    relay_store_commit (self->store, NULL);
    g_strv_builder_addv (topics, (const char **) stored);
  }
  g_strv_builder_addv (topics, (const char **) changed);
  g_strv_builder_addv (topics, (const char **) unstored);
  return g_strv_builder_end (topics);
}
