/* Inbox entries, with the counts that keep each inbox within its limits. */
#include "store/inbox-table.h"

#include "core/limits.h"

/* How the open transaction changes an inbox's row, which is then written once for the batch. */
typedef struct {
  gint64 inbox;
  gint64 pending;
  gint64 bytes;
  gint64 dropped;
  gint64 missed;
  gint64 last_received;
  gint64 last_connected;
} RelayTally;

static RelayTally *
get_tally (RelayStore *self, gint64 inbox)
{
  RelayTally *tally = g_hash_table_lookup (self->tallies, &inbox);

  if (tally == NULL) {
    tally = g_new0 (RelayTally, 1);
    tally->inbox = inbox;
    g_hash_table_insert (self->tallies, &tally->inbox, tally);
  }
  return tally;
}

static gint64
weigh (const RelayMessage *message)
{
  gsize bytes = message->payload_length + strlen (message->topic);

  if (message->content_type != NULL)
    bytes += strlen (message->content_type);
  if (message->user_properties != NULL)
    bytes += g_variant_get_size (message->user_properties);
  return (gint64) bytes;
}

void
relay_store_share_message (RelayStore *self, RelayMessage *message)
{
}

guint64
relay_store_add_entry (RelayStore *self, gint64 inbox, const RelayMessage *message,
                       const RelayInteraction *interaction)
{
  RelayInteraction done = interaction != NULL ? *interaction : (RelayInteraction){0};
  RelayTally *tally = get_tally (self, inbox);
  gint64 bytes = weigh (message);

  self->last_entry_id++;
  relay_db_run (
      self,
      "INSERT INTO entry (id, inbox, bytes, opened, action, reply, " DB_MESSAGE_COLUMNS ")"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      DB_VALUES (DB_INT (self->last_entry_id), DB_INT (inbox), DB_INT (bytes), DB_INT (done.opened),
                 DB_TEXT (done.action), DB_TEXT (done.reply), DB_MESSAGE (message)));
  tally->pending++;
  tally->bytes += bytes;
  return (guint64) self->last_entry_id;
}

void
relay_store_append (RelayStore *self, gint64 inbox, const RelayMessage *message, gboolean opened)
{
  relay_store_add_entry (self, inbox, message, &(RelayInteraction){opened});
}

void
relay_store_set_missed (RelayStore *self, gint64 inbox, gint64 date)
{
  get_tally (self, inbox)->missed = date;
}

void
relay_store_set_last_received (RelayStore *self, gint64 inbox, gint64 date)
{
  get_tally (self, inbox)->last_received = date;
}

void
relay_store_set_last_connected (RelayStore *self, gint64 inbox, gint64 date)
{
  get_tally (self, inbox)->last_connected = date;
}

RelayCounters
relay_store_get_counters (RelayStore *self, gint64 inbox)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self,
      "SELECT pending, dropped, missed, last_received, last_connected FROM inbox WHERE id = ?",
      DB_VALUES (DB_INT (inbox)));

  if (!relay_db_next (self, rows))
    return (RelayCounters){0};
  return (RelayCounters){(guint64) sqlite3_column_int64 (rows, 0),
                         (guint64) sqlite3_column_int64 (rows, 1), sqlite3_column_int64 (rows, 2),
                         sqlite3_column_int64 (rows, 3), sqlite3_column_int64 (rows, 4)};
}

GStrv
relay_store_take_apps_with_drops (RelayStore *self)
{
  return NULL;
}

static void
free_entry (gpointer data)
{
  RelayEntry *entry = data;

  relay_db_clear_message (&entry->message);
  g_free ((gpointer) entry->interaction.action);
  g_free ((gpointer) entry->interaction.reply);
  g_free (entry);
}

GPtrArray *
relay_store_read (RelayStore *self, gint64 inbox, guint64 after, guint limit)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func (free_entry);
  g_autoptr (RelayRows) rows =
      relay_db_query (self,
                      "SELECT id, bytes, opened, action, reply, " DB_MESSAGE_COLUMNS
                      " FROM entry WHERE inbox = ? AND id > ? ORDER BY id",
                      DB_VALUES (DB_INT (inbox), DB_INT (MIN (after, G_MAXINT64))));
  gsize bytes = 0;

  while (entries->len < limit && relay_db_next (self, rows)) {
    RelayEntry *entry;

    bytes += (gsize) sqlite3_column_int64 (rows, 1);
    if (bytes > RELAY_REPLY_BYTES && entries->len > 0)
      break;
    entry = g_new (RelayEntry, 1);
    entry->id = (guint64) sqlite3_column_int64 (rows, 0);
    entry->opened = sqlite3_column_int (rows, 2);
    entry->interaction = (RelayInteraction){entry->opened, g_strdup (relay_db_text (rows, 3)),
                                            g_strdup (relay_db_text (rows, 4))};
    relay_db_copy_message (self, rows, 5, &entry->message);
    g_ptr_array_add (entries, entry);
  }
  return entries;
}

/* Returns how many entries went. */
static gint64
remove_range (RelayStore *self, gint64 inbox, guint64 first, guint64 last)
{
  const RelayValue *range =
      DB_VALUES (DB_INT (inbox), DB_INT (MIN (first, G_MAXINT64)), DB_INT (MIN (last, G_MAXINT64)));
  gint64 bytes = relay_db_integer (
      self, "SELECT sum (bytes) FROM entry WHERE inbox = ? AND id BETWEEN ? AND ?", range);
  gint64 count =
      relay_db_run (self, "DELETE FROM entry WHERE inbox = ? AND id BETWEEN ? AND ?", range);

  if (count > 0) {
    RelayTally *tally = get_tally (self, inbox);

    tally->pending -= count;
    tally->bytes -= bytes;
    self->freed_space = TRUE;
  }
  return count;
}

void
relay_store_acknowledge (RelayStore *self, const char *app, const guint64 *ids, gsize count)
{
  /* Former inboxes too: an entry may be acknowledged after the app has changed account. */
  g_autoptr (RelayRows) inboxes = relay_db_query (
      self, "SELECT id FROM inbox WHERE app = ? AND pending > 0", DB_VALUES (DB_TEXT (app)));

  while (relay_db_next (self, inboxes)) {
    for (gsize first = 0, end = 1; first < count; first = end++) {
      while (end < count && ids[end] > ids[end - 1] && ids[end] - ids[end - 1] == 1)
        end++;
      remove_range (self, sqlite3_column_int64 (inboxes, 0), ids[first], ids[end - 1]);
    }
  }
}

void
relay_store_count (RelayStore *self, gint64 inbox, guint64 *pending, guint64 *dropped)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT pending, dropped FROM inbox WHERE id = ?", DB_VALUES (DB_INT (inbox)));
  gboolean found = relay_db_next (self, rows);

  *pending = found ? (guint64) sqlite3_column_int64 (rows, 0) : 0;
  *dropped = found ? (guint64) sqlite3_column_int64 (rows, 1) : 0;
}

static void
drop_through (RelayStore *self, gint64 inbox, gint64 last_id)
{
  if (last_id > 0) {
    gint64 count = remove_range (self, inbox, 0, (guint64) last_id);

    get_tally (self, inbox)->dropped += count;
  }
}

/* The newest of the oldest entries that must go for the inbox to be within its limits, or 0. */
static gint64
find_overflow (RelayStore *self, const RelayTally *tally)
{
  g_autoptr (RelayRows) excess = relay_db_query (
      self, "SELECT pending + ?2, bytes + ?3 FROM inbox WHERE id = ?1",
      DB_VALUES (DB_INT (tally->inbox), DB_INT (tally->pending - RELAY_INBOX_ENTRIES),
                 DB_INT (tally->bytes - (gint64) RELAY_INBOX_BYTES)));
  g_autoptr (RelayRows) oldest =
      relay_db_query (self, "SELECT id, bytes FROM entry WHERE inbox = ? ORDER BY id",
                      DB_VALUES (DB_INT (tally->inbox)));
  gint64 last_id = 0;

  if (!relay_db_next (self, excess))
    return 0;
  for (gint64 entries = sqlite3_column_int64 (excess, 0), bytes = sqlite3_column_int64 (excess, 1);
       (entries > 0 || bytes > 0) && relay_db_next (self, oldest); entries--) {
    last_id = sqlite3_column_int64 (oldest, 0);
    bytes -= sqlite3_column_int64 (oldest, 1);
  }
  return last_id;
}

void
relay_inboxes_settle (RelayStore *self)
{
  GHashTableIter iter;
  RelayTally *tally;

  if (g_hash_table_size (self->tallies) == 0)
    return;

  g_hash_table_iter_init (&iter, self->tallies);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &tally)) {
    drop_through (self, tally->inbox, find_overflow (self, tally));
    relay_db_run (self,
                  "UPDATE inbox SET pending = pending + ?2, bytes = bytes + ?3,"
                  " dropped = dropped + ?4, missed = max (missed, ?5),"
                  " last_received = max (last_received, ?6), last_connected = max (last_connected, "
                  "?7) WHERE id = ?1",
                  DB_VALUES (DB_INT (tally->inbox), DB_INT (tally->pending), DB_INT (tally->bytes),
                             DB_INT (tally->dropped), DB_INT (tally->missed),
                             DB_INT (tally->last_received), DB_INT (tally->last_connected)));
  }
  g_hash_table_remove_all (self->tallies);
  relay_db_run (self, "UPDATE state SET last_entry_id = ?1 WHERE last_entry_id < ?1",
                DB_VALUES (DB_INT (self->last_entry_id)));
}

static gint64
find_last_expired (RelayStore *self, gint64 inbox, gint64 now)
{
  g_autoptr (RelayRows) oldest =
      relay_db_query (self, "SELECT id, received FROM entry WHERE inbox = ? ORDER BY id",
                      DB_VALUES (DB_INT (inbox)));
  gint64 last_id = 0;

  while (relay_db_next (self, oldest) && sqlite3_column_int64 (oldest, 1) < now - RELAY_INBOX_TIME)
    last_id = sqlite3_column_int64 (oldest, 0);
  return last_id;
}

void
relay_store_expire (RelayStore *self, gint64 now)
{
  g_autoptr (RelayRows) inboxes =
      relay_db_query (self, "SELECT id FROM inbox WHERE pending > 0", NULL);

  while (relay_db_next (self, inboxes)) {
    gint64 inbox = sqlite3_column_int64 (inboxes, 0);

    drop_through (self, inbox, find_last_expired (self, inbox, now));
  }
  relay_db_run (self, "DELETE FROM seen WHERE received < ?",
                DB_VALUES (DB_INT (now - RELAY_REPEAT_TIME)));
  relay_db_run (self,
                "DELETE FROM inbox WHERE pending = 0 AND id NOT IN (SELECT inbox FROM app)"
                " AND NOT EXISTS (SELECT 1 FROM seen WHERE seen.inbox = inbox.id)",
                NULL);
  self->freed_space = TRUE;
  self->wipe_due = relay_db_integer (self, "SELECT wipe_due FROM state", NULL) != 0;
}
