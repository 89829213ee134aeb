/* Keeps a set of keys for each field of a match. */
#include "notifications/match.h"

struct RelayMatch {
  GHashTable *keys[RELAY_MATCH_N_FIELDS]; /* (owned) (nullable) */
};

char *
relay_match_key_new (const char *text)
{
  if (text == NULL || strnlen (text, RELAY_MAX_MATCH_KEY_LENGTH + 1) <= RELAY_MAX_MATCH_KEY_LENGTH)
    return g_strdup (text);
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
}

RelayMatch *
relay_match_new (void)
{
  return g_new0 (RelayMatch, 1);
}

void
relay_match_free (RelayMatch *self)
{
  for (guint i = 0; i < RELAY_MATCH_N_FIELDS; i++)
    g_clear_pointer (&self->keys[i], g_hash_table_unref);
  g_free (self);
}

void
relay_match_add (RelayMatch *self, RelayMatchField field, const char *text)
{
  if (*text == '\0')
    return;
  if (self->keys[field] == NULL)
    self->keys[field] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add (self->keys[field], relay_match_key_new (text));
}

gboolean
relay_match_is_empty (const RelayMatch *self)
{
  for (guint i = 0; i < RELAY_MATCH_N_FIELDS; i++) {
    if (self->keys[i] != NULL)
      return FALSE;
  }
  return TRUE;
}

static gboolean
contains (GHashTable *keys, const char *text)
{
  g_autofree char *key = keys != NULL ? relay_match_key_new (text) : NULL;

  return key != NULL && g_hash_table_contains (keys, key);
}

gboolean
relay_match_fits (const RelayMatch *self, const char *topic, const char *tag,
                  const char *message_id)
{
  return contains (self->keys[RELAY_MATCH_TOPIC], topic) ||
         contains (self->keys[RELAY_MATCH_TAG], tag) ||
         contains (self->keys[RELAY_MATCH_MESSAGE_ID], message_id);
}
