/* Ledgers and cursors. */
#include "ledger.h"

/* Kept whatever the replay depth, so that raising it shows messages already sent. */
#define MIN_LEDGER_LENGTH 1000

typedef struct {
  gsize position;           /* all messages up to this one are done with */
  GHashTable *acknowledged; /* sequences beyond a gap */
} Cursor;

static void
cursor_free (gpointer data)
{
  Cursor *cursor = data;

  g_hash_table_unref (cursor->acknowledged);
  g_free (cursor);
}

BrokerMessage *
broker_message_ref (BrokerMessage *self)
{
  return g_rc_box_acquire (self);
}

static void
message_clear (gpointer data)
{
  BrokerMessage *self = data;

  g_bytes_unref (self->payload);
  g_free (self->content_type);
}

void
broker_message_unref (BrokerMessage *self)
{
  g_rc_box_release_full (self, message_clear);
}

BrokerTopic *
broker_topic_new (const char *name)
{
  BrokerTopic *self = g_new0 (BrokerTopic, 1);

  self->name = g_strdup (name);
  self->qos = 1;
  self->cursors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, cursor_free);
  self->early_clients = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
broker_topic_free (BrokerTopic *self)
{
  g_hash_table_unref (self->early_clients);
  g_hash_table_unref (self->cursors);
  g_queue_clear_full (&self->ledger, (GDestroyNotify) broker_message_unref);
  g_clear_pointer (&self->subscribers, g_hash_table_unref);
  g_free (self->name);
  g_free (self);
}

void
broker_topic_offer (BrokerTopic *self, guint8 qos, const char *const *users, gboolean joinable)
{
  self->joinable = joinable;
  self->offered = TRUE;
  self->qos = qos;
  g_clear_pointer (&self->subscribers, g_hash_table_unref);
  if (users == NULL)
    return;
  self->subscribers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (; *users != NULL; users++)
    g_hash_table_add (self->subscribers, g_strdup (*users));
}

void
broker_topic_withdraw (BrokerTopic *self)
{
  self->offered = FALSE;
}

gboolean
broker_topic_is_offered_to (const BrokerTopic *self, const char *user)
{
  return self->offered &&
         (self->subscribers == NULL || g_hash_table_contains (self->subscribers, user));
}

BrokerMessage *
broker_topic_append (BrokerTopic *self, const BrokerMessage *draft, guint depth)
{
  BrokerMessage *message = g_rc_box_new0 (BrokerMessage);

  message->topic = self;
  message->sequence = ++self->last_sequence;
  message->expires = draft->expires;
  message->qos = draft->qos;
  message->payload = g_bytes_ref (draft->payload);
  message->content_type = g_strdup (draft->content_type);
  g_queue_push_tail (&self->ledger, message);
  while (self->ledger.length > MAX (depth, MIN_LEDGER_LENGTH))
    broker_message_unref (g_queue_pop_head (&self->ledger));
  return message;
}

static Cursor *
ensure_cursor (BrokerTopic *self, const char *cursor_key, gsize start)
{
  Cursor *cursor = g_hash_table_lookup (self->cursors, cursor_key);

  if (cursor == NULL) {
    cursor = g_new0 (Cursor, 1);
    cursor->position = start;
    cursor->acknowledged = g_hash_table_new (NULL, NULL);
    g_hash_table_insert (self->cursors, g_strdup (cursor_key), cursor);
  }
  return cursor;
}

gsize
broker_topic_add_cursor (BrokerTopic *self, const char *cursor_key, gboolean lazy)
{
  if (lazy && self->last_sequence == 0) {
    g_hash_table_add (self->early_clients, g_strdup (cursor_key));
    return 0;
  }

  gboolean missed = g_hash_table_remove (self->early_clients, cursor_key) &&
                    !g_hash_table_contains (self->cursors, cursor_key);
  ensure_cursor (self, cursor_key, self->last_sequence);
  return missed ? self->last_sequence : 0;
}

void
broker_topic_forget_cursor (BrokerTopic *self, const char *cursor_key)
{
  g_hash_table_remove (self->cursors, cursor_key);
  g_hash_table_remove (self->early_clients, cursor_key);
}

GPtrArray *
broker_topic_replay (BrokerTopic *self, const char *cursor_key, guint depth, gint64 now,
                     gsize *skipped)
{
  Cursor *cursor = ensure_cursor (self, cursor_key, self->last_sequence);
  GPtrArray *messages = g_ptr_array_new ();
  gsize count = MIN (MIN (depth, self->ledger.length), self->last_sequence - cursor->position);

  *skipped = self->last_sequence - count - cursor->position;
  cursor->position += *skipped;
  g_hash_table_remove_all (cursor->acknowledged);

  GList *first = g_queue_peek_nth_link (&self->ledger, self->ledger.length - (guint) count);
  for (const GList *link = first; link != NULL; link = link->next) {
    BrokerMessage *message = link->data;

    if (message->expires > now && message->qos > 0)
      g_ptr_array_add (messages, message);
    else
      broker_message_acknowledge (message, cursor_key);
  }
  return messages;
}

void
broker_message_acknowledge (const BrokerMessage *self, const char *cursor_key)
{
  Cursor *cursor = ensure_cursor (self->topic, cursor_key, self->sequence);

  if (self->sequence <= cursor->position)
    return;
  g_hash_table_add (cursor->acknowledged, GSIZE_TO_POINTER (self->sequence));
  while (g_hash_table_remove (cursor->acknowledged, GSIZE_TO_POINTER (cursor->position + 1)))
    cursor->position++;
}
