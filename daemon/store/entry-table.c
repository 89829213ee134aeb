/* Inbox entries: adding, reading and removing them. */
#include "store/entry-table.h"

#include "core/limits.h"
#include "store/inbox-table.h"
#include "store/message-table.h"

/* What deleting a row costs beside its message, in bytes written or their worth in time. */
#define ROW_COST 128

/* The index finds an inbox's entries within one block of 4,096 ids. */
#define IN_BLOCK                                                                   \
  " FROM entry INDEXED BY entry_by_block WHERE id >> 12 = ?2 >> 12 AND inbox = ?1" \
  " AND id >= ?2 ORDER BY id"
#define BLOCK_MASK 4095

#define SELECT_HEADS                                                         \
  "SELECT id, bytes, CASE typeof (payload) WHEN 'integer' THEN payload END," \
  " received, typeof (action) = 'text'"
enum {
  HEAD_ID,
  HEAD_BYTES,
  HEAD_SHARED,
  HEAD_RECEIVED,
  HEAD_HAS_ACTION
};

/* Goes through an inbox's entries, oldest first. */
typedef struct {
  RelayStore *store;
  const char *sql; /* ends in IN_BLOCK */
  gint64 inbox;
  gint64 after;
  RelayRows *rows; /* (nullable) */
} Cursor;

static void
cursor_clear (Cursor *cursor)
{
  g_clear_pointer (&cursor->rows, sqlite3_reset);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Cursor, cursor_clear)

static gboolean
cursor_next (Cursor *cursor)
{
  while (cursor->rows == NULL || !relay_db_next (cursor->store, cursor->rows)) {
    gint64 first = relay_db_integer (cursor->store, "SELECT id FROM entry WHERE id > ? ORDER BY id",
                                     DB_VALUES (DB_INT (cursor->after)));

    cursor_clear (cursor);
    if (first == 0)
      return FALSE;
    cursor->after = first | BLOCK_MASK;
    cursor->rows = relay_db_query (cursor->store, cursor->sql,
                                   DB_VALUES (DB_INT (cursor->inbox), DB_INT (first)));
  }
  return TRUE;
}

static gint64
weigh (const RelayMessage *message, const RelayInteraction *interaction)
{
  gsize bytes = message->payload_length + strlen (message->topic);

  if (message->content_type != NULL)
    bytes += strlen (message->content_type);
  if (message->user_properties != NULL)
    bytes += g_variant_get_size (message->user_properties);
  if (interaction->reply != NULL)
    bytes += strlen (interaction->reply);
  return (gint64) bytes;
}

guint64
relay_store_add_entry (RelayStore *self, gint64 inbox, const RelayMessage *message,
                       const RelayInteraction *interaction)
{
  static const RelayInteraction none = {0};
  gint64 bytes;

  if (interaction == NULL)
    interaction = &none;
  bytes = weigh (message, interaction);

  self->last_entry_id++;
  relay_db_run (self,
                "INSERT INTO entry (id, inbox, bytes, opened, action, reply, " DB_MESSAGE_COLUMNS
                ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                DB_VALUES (DB_INT (self->last_entry_id), DB_INT (inbox), DB_INT (bytes),
                           DB_INT (interaction->opened), DB_TEXT (interaction->action),
                           DB_TEXT (interaction->reply), DB_MESSAGE (message)));
  relay_inboxes_count_entries (self, inbox, 1, bytes);
  relay_store_set_last_received (self, inbox, message->received);
  return (guint64) self->last_entry_id;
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
  g_auto (Cursor) cursor = {self,
                            "SELECT id, bytes, opened, action, reply, " DB_MESSAGE_COLUMNS IN_BLOCK,
                            inbox, (gint64) MIN (after, G_MAXINT64)};
  gsize bytes = 0;

  while (entries->len < limit && cursor_next (&cursor)) {
    RelayEntry *entry;

    bytes += (gsize) sqlite3_column_int64 (cursor.rows, 1);
    if (bytes > RELAY_REPLY_BYTES && entries->len > 0)
      break;
    entry = g_new (RelayEntry, 1);
    entry->id = (guint64) sqlite3_column_int64 (cursor.rows, 0);
    entry->interaction = (RelayInteraction){
        .opened = sqlite3_column_int (cursor.rows, 2),
        .action = g_strdup (relay_db_text (cursor.rows, 3)),
        .reply = g_strdup (relay_db_text (cursor.rows, 4)),
    };
    relay_db_copy_message (self, cursor.rows, 5, &entry->message);
    g_ptr_array_add (entries, entry);
  }
  return entries;
}

/* Entries are chosen first and deleted afterwards, as SQLite deletes a run of ids much faster than
 * each by itself. */
typedef struct {
  gint64 id;
  gint64 bytes;
  gint64 shared; /* or 0 */
} Head;

static GArray *
new_choice (void)
{
  return g_array_new (FALSE, FALSE, sizeof (Head));
}

/* Adds a row of SELECT_HEADS, and returns its cost. A gap in the ids may mean another page. */
static gint64
choose (GArray *choice, RelayRows *row)
{
  Head head = {sqlite3_column_int64 (row, HEAD_ID), sqlite3_column_int64 (row, HEAD_BYTES),
               sqlite3_column_int64 (row, HEAD_SHARED)};
  gboolean follows =
      choice->len > 0 && g_array_index (choice, Head, choice->len - 1).id == head.id - 1;

  g_array_append_val (choice, head);
  return head.bytes + (follows ? ROW_COST : RELAY_PAGE_SIZE);
}

static void
remove_chosen (RelayStore *self, gint64 inbox, GArray *choice)
{
  const Head *heads = (const Head *) choice->data;

  for (guint first = 0, end = 1; first < choice->len; first = end++) {
    while (end < choice->len && heads[end].id == heads[end - 1].id + 1)
      end++;
    relay_db_run (self, "DELETE FROM entry WHERE id BETWEEN ? AND ?",
                  DB_VALUES (DB_INT (heads[first].id), DB_INT (heads[end - 1].id)));
  }
  for (guint i = 0; i < choice->len; i++) {
    relay_inboxes_count_entries (self, inbox, -1, -heads[i].bytes);
    if (heads[i].shared != 0)
      relay_messages_release (self, heads[i].shared);
  }
}

gboolean
relay_entries_remove_range (RelayStore *self, gint64 inbox, gint64 first, gint64 last,
                            gint64 *budget)
{
  g_autoptr (GArray) choice = new_choice ();
  RelayRows *rows =
      relay_db_query (self, SELECT_HEADS " FROM entry WHERE id BETWEEN ? AND ? AND inbox = ?",
                      DB_VALUES (DB_INT (first), DB_INT (last), DB_INT (inbox)));
  gboolean more;

  while ((more = relay_db_next (self, rows)) && *budget > 0)
    *budget -= choose (choice, rows);
  sqlite3_reset (rows);
  remove_chosen (self, inbox, choice);
  return !more;
}

gboolean
relay_entries_remove_all (RelayStore *self, gint64 inbox, gint64 *budget)
{
  g_autoptr (GArray) choice = new_choice ();
  Cursor cursor = {self, SELECT_HEADS IN_BLOCK, inbox};

  while (*budget > 0 && cursor_next (&cursor))
    *budget -= choose (choice, cursor.rows);
  cursor_clear (&cursor);
  remove_chosen (self, inbox, choice);
  return *budget > 0;
}

/* The user pressed a button for such an entry, and may have typed a reply. */
static gboolean
next_without_action (Cursor *cursor)
{
  while (cursor_next (cursor)) {
    if (!sqlite3_column_int (cursor->rows, HEAD_HAS_ACTION))
      return TRUE;
  }
  return FALSE;
}

static void
drop_chosen (RelayStore *self, gint64 inbox, GArray *choice, gint64 date)
{
  remove_chosen (self, inbox, choice);
  if (choice->len > 0)
    relay_inboxes_count_drops (self, inbox, choice->len, date);
}

gboolean
relay_entries_expire (RelayStore *self, gint64 inbox, gint64 now, gint64 *budget)
{
  g_autoptr (GArray) choice = new_choice ();
  Cursor cursor = {self, SELECT_HEADS IN_BLOCK, inbox};

  while (*budget > 0 && next_without_action (&cursor) &&
         sqlite3_column_int64 (cursor.rows, HEAD_RECEIVED) < now - RELAY_INBOX_TIME)
    *budget -= choose (choice, cursor.rows);
  cursor_clear (&cursor);
  drop_chosen (self, inbox, choice, now);
  return *budget > 0;
}

static void
drop_overflow (RelayStore *self, const RelayTally *tally)
{
  g_autoptr (GArray) choice = NULL;
  g_autoptr (RelayRows) row = NULL;
  Cursor cursor = {self, SELECT_HEADS IN_BLOCK, tally->inbox};
  gint64 entries, bytes, date;

  if (tally->pending <= 0 && tally->bytes <= 0)
    return;
  row = relay_db_query (self, "SELECT pending, bytes, last_received FROM inbox WHERE id = ?",
                        DB_VALUES (DB_INT (tally->inbox)));
  if (!relay_db_next (self, row))
    return;
  entries = sqlite3_column_int64 (row, 0) + tally->pending - RELAY_INBOX_ENTRIES;
  bytes = sqlite3_column_int64 (row, 1) + tally->bytes - (gint64) RELAY_INBOX_BYTES;
  date = MAX (sqlite3_column_int64 (row, 2), tally->last_received);

  choice = new_choice ();
  for (; (entries > 0 || bytes > 0) && next_without_action (&cursor); entries--) {
    choose (choice, cursor.rows);
    bytes -= sqlite3_column_int64 (cursor.rows, HEAD_BYTES);
  }
  cursor_clear (&cursor);
  drop_chosen (self, tally->inbox, choice, date);
}

void
relay_entries_prepare_commit (RelayStore *self)
{
  relay_inboxes_write (self, drop_overflow);
}
