/* The message ids that each inbox has seen. */
#include "core/limits.h"
#include "store/database.h"

/* A longer id is stored as its SHA-256 in hex, which is longer still and so equals no short id. */
#define MAX_ID_LENGTH 63

static int
run_with_key (RelayStore *self, const char *sql, gint64 inbox, const char *message_id,
              const RelayMessage *message)
{
  g_autofree char *digest = NULL;

  if (strlen (message_id) > MAX_ID_LENGTH)
    digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, message_id, -1);
  return relay_db_run (self, sql,
                       DB_VALUES (DB_INT (inbox), DB_TEXT (digest != NULL ? digest : message_id),
                                  DB_TEXT (message->topic), DB_INT (message->received),
                                  DB_INT (RELAY_REPEAT_TIME)));
}

gboolean
relay_store_note_message (RelayStore *self, gint64 inbox, const char *message_id,
                          const RelayMessage *message)
{
  return run_with_key (self,
                       "INSERT INTO seen VALUES (?1, ?2, ?3, ?4, 0) ON CONFLICT DO UPDATE"
                       " SET received = ?4, notified = 0 WHERE received < ?4 - ?5",
                       inbox, message_id, message) > 0;
}

gboolean
relay_store_note_notification (RelayStore *self, gint64 inbox, const char *message_id,
                               const RelayMessage *message)
{
  return run_with_key (
             self,
             "UPDATE seen SET notified = 1 WHERE (inbox, message_id, topic) = (?1, ?2, ?3)"
             " AND NOT EXISTS (SELECT 1 FROM seen WHERE (inbox, message_id) = (?1, ?2)"
             "  AND notified AND received >= ?4 - ?5)",
             inbox, message_id, message) > 0;
}
