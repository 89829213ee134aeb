/* An Appwrite project: its users and topics. */
#include "project.h"

#include <string.h>

#define MAX_MESSAGES 10000
#define MAX_TOKENS 1000

const char *const broker_factor_names[] = {"totp", "phone", "email", "recoveryCode", NULL};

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

  for (gsize kind = 0; kind < BROKER_TOKEN_KINDS; kind++)
    g_hash_table_unref (user->tokens[kind]);
  g_free (user->otp);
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
  self->providers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->targets = g_ptr_array_new ();
  self->messages = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  broker_project_set_provider (self, BROKER_DEFAULT_PROVIDER,
                               &(BrokerProvider){TRUE, 1, BROKER_LEDGER_SECONDS});
  return self;
}

void
broker_project_free (BrokerProject *self)
{
  g_queue_clear (&self->message_ids);
  g_hash_table_unref (self->messages);
  g_ptr_array_unref (self->targets);
  g_hash_table_unref (self->providers);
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
    for (gsize kind = 0; kind < BROKER_TOKEN_KINDS; kind++)
      user->tokens[kind] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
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
broker_project_set_provider (BrokerProject *self, const char *id, const BrokerProvider *provider)
{
  g_hash_table_insert (self->providers, g_strdup (id), g_memdup2 (provider, sizeof *provider));
}

void
broker_project_set_oauth_user (BrokerProject *self, BrokerUser *user)
{
  self->oauth_user = user;
}

void
broker_project_add_message (BrokerProject *self, const char *id, const BrokerMessageStatus *status)
{
  char *key = g_strdup (id);

  if (g_hash_table_insert (self->messages, key, g_memdup2 (status, sizeof *status)))
    g_queue_push_tail (&self->message_ids, key);
  if (self->message_ids.length > MAX_MESSAGES)
    g_hash_table_remove (self->messages, g_queue_pop_head (&self->message_ids));
}

guint
broker_factor_parse (const char *name)
{
  for (guint i = 0; broker_factor_names[i] != NULL; i++) {
    if (g_ascii_strcasecmp (name, broker_factor_names[i]) == 0)
      return 1U << i;
  }
  return 0;
}

void
broker_user_set_factors (BrokerUser *self, guint factors, const char *otp)
{
  self->factors = factors;
  g_free (self->otp);
  self->otp = g_strdup (otp);
}

void
broker_user_add_token (BrokerUser *self, BrokerTokenKind kind, const char *secret, gint64 expires)
{
  if (g_hash_table_size (self->tokens[kind]) == MAX_TOKENS)
    g_hash_table_remove_all (self->tokens[kind]);
  g_hash_table_insert (self->tokens[kind], g_strdup (secret), g_memdup2 (&expires, sizeof expires));
}

gboolean
broker_user_take_token (BrokerUser *self, BrokerTokenKind kind, const char *secret, gint64 now)
{
  const gint64 *expires = g_hash_table_lookup (self->tokens[kind], secret);

  return expires != NULL && *expires > now && g_hash_table_remove (self->tokens[kind], secret);
}

void
broker_user_set_blocked (BrokerUser *self, gboolean blocked)
{
  self->blocked = blocked;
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
