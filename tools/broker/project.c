/* An Appwrite project: its users and topics. */
#include "project.h"

#include <string.h>

gboolean
broker_rate_allows (BrokerRate *self, guint limit, gint64 now)
{
  g_assert (limit <= G_N_ELEMENTS (self->times));
  gint64 *oldest = &self->times[self->count % limit];

  if (self->count >= limit && now - *oldest < 60)
    return FALSE;
  *oldest = now;
  self->count++;
  return TRUE;
}

static void
user_free (gpointer data)
{
  BrokerUser *user = data;

  g_free (user->id);
  g_free (user->email);
  g_free (user->password);
  g_free (user);
}

BrokerProject *
broker_project_new (const char *id)
{
  BrokerProject *self = g_new0 (BrokerProject, 1);

  self->id = g_strdup (id);
  self->users = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, user_free);
  self->topics =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) broker_topic_free);
  return self;
}

void
broker_project_free (BrokerProject *self)
{
  g_hash_table_unref (self->topics);
  g_hash_table_unref (self->users);
  g_free (self->id);
  g_free (self);
}

BrokerUser *
broker_project_ensure_user (BrokerProject *self, const char *id)
{
  BrokerUser *user = g_hash_table_lookup (self->users, id);

  if (user == NULL) {
    user = g_new0 (BrokerUser, 1);
    user->id = g_strdup (id);
    g_hash_table_insert (self->users, user->id, user);
  }
  return user;
}

BrokerTopic *
broker_project_ensure_topic (BrokerProject *self, const char *name)
{
  BrokerTopic *topic = g_hash_table_lookup (self->topics, name);

  if (topic == NULL) {
    topic = broker_topic_new (name);
    g_hash_table_insert (self->topics, topic->name, topic);
  }
  return topic;
}

void
broker_user_set_login (BrokerUser *self, const char *email, const char *password)
{
  g_free (self->email);
  g_free (self->password);
  self->email = g_strdup (email);
  self->password = g_strdup (password);
}

static gboolean
user_has_email (gpointer id, gpointer value, gpointer email)
{
  const BrokerUser *user = value;

  return user->email != NULL && g_ascii_strcasecmp (user->email, email) == 0;
}

BrokerUser *
broker_project_find_login (BrokerProject *self, const char *email)
{
  return g_hash_table_find (self->users, user_has_email, (gpointer) email);
}

void
broker_project_forget_cursor (BrokerProject *self, const char *cursor_key)
{
  GHashTableIter iter;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->topics);
  while (g_hash_table_iter_next (&iter, NULL, &topic))
    broker_topic_forget_cursor (topic, cursor_key);
}

gboolean
broker_id_is_valid (const char *id)
{
  gsize length = strspn (id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_");

  return g_ascii_isalnum (id[0]) && id[length] == '\0' && length <= 36;
}
