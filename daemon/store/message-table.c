/* A message's columns, and the table of shared messages. */
#include "store/message-table.h"

RelayValue
relay_db_variant (GVariant *value)
{
  if (value == NULL)
    return DB_BLOB (NULL, 0);
  return DB_BLOB (g_variant_get_data (value), g_variant_get_size (value));
}

RelayValue
relay_db_payload (const RelayMessage *message)
{
  if (message->shared != 0)
    return DB_INT (message->shared);
  return DB_BLOB (message->payload_length > 0 ? (const void *) message->payload : "",
                  message->payload_length);
}

static guint8 *
copy_blob (RelayRows *rows, int column, gsize *length)
{
  const void *data = sqlite3_column_blob (rows, column);

  *length = (gsize) sqlite3_column_bytes (rows, column);
  return g_memdup2 (data, *length);
}

static void
copy_body (RelayRows *rows, int first, RelayMessage *message)
{
  gsize length;
  guint8 *properties = copy_blob (rows, first + 1, &length);

  message->content_type = g_strdup (relay_db_text (rows, first));
  if (properties != NULL)
    message->user_properties = g_variant_ref_sink (g_variant_new_from_data (
        G_VARIANT_TYPE ("a(ss)"), properties, length, FALSE, g_free, properties));
  message->payload = copy_blob (rows, first + 2, &message->payload_length);
}

static void
copy_shared_body (RelayStore *self, gint64 id, RelayMessage *message)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT content_type, user_properties, payload FROM shared WHERE id = ?",
      DB_VALUES (DB_INT (id)));

  if (relay_db_next (self, rows))
    copy_body (rows, 0, message);
}

void
relay_db_copy_message (RelayStore *self, RelayRows *rows, int first, RelayMessage *message)
{
  *message = (RelayMessage){
      .received = sqlite3_column_int64 (rows, first),
      .qos = (guint) sqlite3_column_int (rows, first + 1),
      .topic = g_strdup (relay_db_text (rows, first + 2)),
  };
  if (sqlite3_column_type (rows, first + 5) == SQLITE_INTEGER)
    copy_shared_body (self, sqlite3_column_int64 (rows, first + 5), message);
  else
    copy_body (rows, first + 3, message);
}

void
relay_db_clear_message (RelayMessage *message)
{
  g_free ((gpointer) message->topic);
  g_free ((gpointer) message->payload);
  g_free ((gpointer) message->content_type);
  g_clear_pointer (&message->user_properties, g_variant_unref);
  *message = (RelayMessage){0};
}

void
relay_store_share_message (RelayStore *self, RelayMessage *message)
{
  if (message->shared != 0 || relay_db_run (self, "INSERT INTO shared VALUES (NULL, ?, ?, ?)",
                                            DB_VALUES (DB_MESSAGE_BODY (message))) == 0)
    return;

  message->shared = sqlite3_last_insert_rowid (self->db);
  if (self->first_shared_id == 0 || message->shared < self->first_shared_id)
    self->first_shared_id = message->shared;
}

void
relay_messages_release (RelayStore *self, gint64 shared)
{
  relay_db_run (self, "DELETE FROM shared WHERE id = (SELECT id FROM unused_shared WHERE id = ?)",
                DB_VALUES (DB_INT (shared)));
}

void
relay_messages_prepare_commit (RelayStore *self)
{
  if (self->first_shared_id != 0)
    relay_db_run (self,
                  "DELETE FROM shared WHERE id IN (SELECT id FROM unused_shared WHERE id >= ?)",
                  DB_VALUES (DB_INT (self->first_shared_id)));
  self->first_shared_id = 0;
}
