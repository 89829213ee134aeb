/* The message ids that each inbox has seen. */
#include "store/dedup.h"

#include "core/limits.h"

/* How many ids a slice of the sweep looks at. */
#define SWEEP_ROWS 8192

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
  if (run_with_key (self,
                    "INSERT INTO seen VALUES (?2, ?1, ?3, ?4, 0) ON CONFLICT DO UPDATE"
                    " SET received = ?4, notified = 0 WHERE received < ?4 - ?5",
                    inbox, message_id, message) == 0)
    return FALSE;
  /* A former inbox is kept by this date, until its ids have expired. */
  relay_store_set_last_received (self, inbox, message->received);
  return TRUE;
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

static char *
find_sweep_end (RelayStore *self, const char *start)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT message_id FROM seen WHERE message_id > ? ORDER BY 1 LIMIT 1 OFFSET ?",
      DB_VALUES (DB_TEXT (start), DB_INT (SWEEP_ROWS)));

  return relay_db_next (self, rows) ? g_strdup (relay_db_text (rows, 0)) : NULL;
}

char *
relay_dedup_sweep (RelayStore *self, const char *start, gint64 received_before)
{
  char *end = find_sweep_end (self, start);

  /* A blob sorts after every text. */
  relay_db_run (self,
                "DELETE FROM seen WHERE message_id >= ? AND message_id < ifnull (?, x'')"
                " AND (received < ? OR +inbox IN (SELECT id FROM inbox WHERE app = ''))",
                DB_VALUES (DB_TEXT (start), DB_TEXT (end), DB_INT (received_before)));
  return end;
}
