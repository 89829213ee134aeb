/* The inboxes: their entries, their counters, and the message ids that they have seen.
 *
 * A transaction changes an inbox's counters in memory, and its commit writes them once. A message
 * that several apps take is stored in `shared`, and their entries hold the id of that row.
 *
 * Rows that lie in the order of their arrival make a message for many apps cheap, and erasing one
 * app dear; rows that lie by app do the reverse. So the inboxes stand on shelves of a few each, and
 * a shelf's rows lie together in the order of their arrival. The shelf is the upper part of an
 * inbox's id, of the row id of its entries, and of the key of its message ids.
 *
 * Most people have few apps, so the first inboxes have a shelf to themselves. Their entries need no
 * index, which would be a quarter of their cost. Shelf 0 has what the earlier formats stored. */
#include "store/inbox-table.h"

#include "core/limits.h"

#define SHELF_INBOXES 4
#define LAST_SINGLE_SHELF 4 /* as in the index entry_by_block */
#define LAST_SHELF 2047
#define ENTRY_BITS 52
#define ENTRY_MASK (((gint64) 1 << ENTRY_BITS) - 1)

typedef struct {
  gint64 inbox;
  /* To be added to the row's. */
  gint64 pending;
  gint64 bytes;
  gint64 dropped;
  /* To replace the row's, if later. */
  gint64 missed;
  gint64 last_received;
  gint64 last_connected;
} Tally;

struct RelayInboxes {
  GHashTable *tallies;         /* inbox → Tally (owned) */
  GHashTable *apps_with_drops; /* a set of names (owned) */
  gint64 first_shared_id;      /* the lowest that the transaction has shared, or 0 */
  gint64 used_id; /* a shared message, and how many new entries `shared_use` does not count yet */
  gint64 uses;
};

RelayInboxes *
relay_inboxes_new (void)
{
  RelayInboxes *inboxes = g_new0 (RelayInboxes, 1);

  inboxes->tallies = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  inboxes->apps_with_drops = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return inboxes;
}

void
relay_inboxes_free (RelayInboxes *inboxes)
{
  g_hash_table_unref (inboxes->tallies);
  g_hash_table_unref (inboxes->apps_with_drops);
  g_free (inboxes);
}

static gboolean
is_single (gint64 shelf)
{
  return shelf >= 1 && shelf <= LAST_SINGLE_SHELF;
}

gint64
relay_inboxes_choose_id (RelayStore *self)
{
  for (gint64 shelf = 1; shelf <= LAST_SHELF; shelf++) {
    g_autoptr (RelayRows) row = relay_db_query (
        self, "SELECT count (*), ifnull (max (id), ?1) + 1 FROM inbox WHERE id >= ?1 AND id < ?2",
        DB_VALUES (DB_INT (shelf << RELAY_SHELF_SHIFT), DB_INT ((shelf + 1) << RELAY_SHELF_SHIFT)));

    if (relay_db_next (self, row) &&
        (sqlite3_column_int (row, 0) < (is_single (shelf) ? 1 : SHELF_INBOXES) ||
         shelf == LAST_SHELF) &&
        sqlite3_column_int64 (row, 1) >> RELAY_SHELF_SHIFT == shelf)
      return sqlite3_column_int64 (row, 1);
  }
  relay_db_fail (self, SQLITE_FULL, "it has too many inboxes");
  return 0;
}

static gint64
get_row_id (gint64 inbox, guint64 entry)
{
  return inbox >> RELAY_SHELF_SHIFT << ENTRY_BITS | (gint64) MIN (entry, (guint64) ENTRY_MASK);
}

static Tally *
ensure_tally (RelayStore *self, gint64 inbox)
{
  Tally *tally = g_hash_table_lookup (self->inboxes->tallies, &inbox);

  if (tally == NULL) {
    tally = g_new0 (Tally, 1);
    tally->inbox = inbox;
    g_hash_table_insert (self->inboxes->tallies, &tally->inbox, tally);
  }
  return tally;
}

static void
advance (gint64 *date, gint64 later)
{
  *date = MAX (*date, later);
}

void
relay_store_set_missed (RelayStore *self, gint64 inbox, gint64 date)
{
  advance (&ensure_tally (self, inbox)->missed, date);
}

void
relay_store_set_last_received (RelayStore *self, gint64 inbox, gint64 date)
{
  advance (&ensure_tally (self, inbox)->last_received, date);
}

void
relay_store_set_last_connected (RelayStore *self, gint64 inbox, gint64 date)
{
  advance (&ensure_tally (self, inbox)->last_connected, date);
}

static void
count_entries (RelayStore *self, gint64 inbox, gint64 entries, gint64 bytes)
{
  Tally *tally = ensure_tally (self, inbox);

  tally->pending += entries;
  tally->bytes += bytes;
}

static void
count_drops (RelayStore *self, gint64 inbox, gint64 entries, gint64 date)
{
  g_autoptr (RelayRows) app = relay_db_query (self,
                                              "SELECT name FROM app JOIN inbox ON (inbox.app, "
                                              "inbox.id) = (name, app.inbox) WHERE inbox.id = ?",
                                              DB_VALUES (DB_INT (inbox)));

  ensure_tally (self, inbox)->dropped += entries;
  relay_store_set_missed (self, inbox, date);
  if (relay_db_next (self, app))
    g_hash_table_add (self->inboxes->apps_with_drops, g_strdup (relay_db_text (app, 0)));
}

GStrv
relay_store_take_apps_with_drops (RelayStore *self)
{
  GHashTable *apps = self->inboxes->apps_with_drops;
  GStrv names;

  if (g_hash_table_size (apps) == 0)
    return NULL;
  names = (GStrv) g_hash_table_get_keys_as_array (apps, NULL);
  g_hash_table_steal_all (apps);
  return names;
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
  return (RelayCounters){
      .pending = (guint64) sqlite3_column_int64 (rows, 0),
      .dropped = (guint64) sqlite3_column_int64 (rows, 1),
      .missed = sqlite3_column_int64 (rows, 2),
      .last_received = sqlite3_column_int64 (rows, 3),
      .last_connected = sqlite3_column_int64 (rows, 4),
  };
}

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
  if (self->inboxes->first_shared_id == 0 || message->shared < self->inboxes->first_shared_id)
    self->inboxes->first_shared_id = message->shared;
}

static void
write_uses (RelayStore *self)
{
  if (self->inboxes->uses > 0)
    relay_db_run (
        self,
        "INSERT INTO shared_use VALUES (?1, ?2) ON CONFLICT DO UPDATE SET entries = entries + ?2",
        DB_VALUES (DB_INT (self->inboxes->used_id), DB_INT (self->inboxes->uses)));
  self->inboxes->uses = 0;
}

/* A message's entries are added one after the other, so its count is written once. */
static void
use_message (RelayStore *self, gint64 shared)
{
  if (shared != self->inboxes->used_id)
    write_uses (self);
  self->inboxes->used_id = shared;
  self->inboxes->uses++;
}

static void
release_message (RelayStore *self, gint64 shared)
{
  const RelayValue *id = DB_VALUES (DB_INT (shared));

  write_uses (self);
  if (relay_db_run (
          self, "UPDATE shared_use SET entries = entries - 1 WHERE id = ? AND entries > 1", id) > 0)
    return;
  relay_db_run (self, "DELETE FROM shared_use WHERE id = ?", id);
  relay_db_run (self, "DELETE FROM shared WHERE id = (SELECT id FROM unused_shared WHERE id = ?)",
                id);
}

static void
release_unused_messages (RelayStore *self)
{
  if (self->inboxes->first_shared_id != 0)
    relay_db_run (self,
                  "DELETE FROM shared WHERE id IN (SELECT id FROM unused_shared WHERE id >= ?)",
                  DB_VALUES (DB_INT (self->inboxes->first_shared_id)));
  self->inboxes->first_shared_id = 0;
}

/* What deleting a row costs beside its message, in bytes written or their worth in time. */
#define ROW_COST 128

/* Finds an inbox's entries within one block of 4,096 ids. */
typedef struct {
  const char *on_single_shelf;
  const char *by_index;
} Query;

#define IN_BLOCK(select)                                                                      \
  ((Query){select " FROM entry WHERE id BETWEEN ?2 AND ?2 | 4095 AND inbox = ?1 ORDER BY id", \
           select " FROM entry INDEXED BY entry_by_block WHERE id >> 52 NOT BETWEEN 1 AND 4"  \
                  " AND id >> 12 = ?2 >> 12 AND inbox = ?1 AND id >= ?2 ORDER BY id"})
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
  Query query;
  gint64 inbox;
  guint64 after;   /* an entry's id */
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
    gint64 first =
        relay_db_integer (cursor->store, "SELECT id FROM entry WHERE id > ? AND id < ? ORDER BY id",
                          DB_VALUES (DB_INT (get_row_id (cursor->inbox, cursor->after)),
                                     DB_INT (get_row_id (cursor->inbox, G_MAXUINT64))));

    cursor_clear (cursor);
    if (first == 0)
      return FALSE;
    cursor->after = (first & ENTRY_MASK) | BLOCK_MASK;
    cursor->rows = relay_db_query (cursor->store,
                                   is_single (cursor->inbox >> RELAY_SHELF_SHIFT)
                                       ? cursor->query.on_single_shelf
                                       : cursor->query.by_index,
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
                DB_VALUES (DB_INT (get_row_id (inbox, self->last_entry_id)), DB_INT (inbox),
                           DB_INT (bytes), DB_INT (interaction->opened),
                           DB_TEXT (interaction->action), DB_TEXT (interaction->reply),
                           DB_MESSAGE (message)));
  count_entries (self, inbox, 1, bytes);
  if (message->shared != 0)
    use_message (self, message->shared);
  if (!interaction->opened && interaction->action == NULL)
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
  g_auto (Cursor) cursor = {
      self, IN_BLOCK ("SELECT id, bytes, opened, action, reply, " DB_MESSAGE_COLUMNS), inbox,
      after};
  gsize bytes = 0;

  while (entries->len < limit && cursor_next (&cursor)) {
    RelayEntry *entry;

    bytes += (gsize) sqlite3_column_int64 (cursor.rows, 1);
    if (bytes > RELAY_REPLY_BYTES && entries->len > 0)
      break;
    entry = g_new (RelayEntry, 1);
    entry->id = sqlite3_column_int64 (cursor.rows, 0) & ENTRY_MASK;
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
    count_entries (self, inbox, -1, -heads[i].bytes);
    if (heads[i].shared != 0)
      release_message (self, heads[i].shared);
  }
}

gboolean
relay_entries_remove_range (RelayStore *self, gint64 inbox, guint64 first, guint64 last,
                            gint64 *budget)
{
  g_autoptr (GArray) choice = new_choice ();
  RelayRows *rows =
      relay_db_query (self, SELECT_HEADS " FROM entry WHERE id BETWEEN ? AND ? AND inbox = ?",
                      DB_VALUES (DB_INT (get_row_id (inbox, first)),
                                 DB_INT (get_row_id (inbox, last)), DB_INT (inbox)));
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
  Cursor cursor = {self, IN_BLOCK (SELECT_HEADS), inbox};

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
    count_drops (self, inbox, choice->len, date);
}

gboolean
relay_entries_expire (RelayStore *self, gint64 inbox, gint64 now, gint64 *budget)
{
  g_autoptr (GArray) choice = new_choice ();
  Cursor cursor = {self, IN_BLOCK (SELECT_HEADS), inbox};

  while (*budget > 0 && next_without_action (&cursor)) {
    gint64 age = now - sqlite3_column_int64 (cursor.rows, HEAD_RECEIVED);

    /* One that is dated in the future stays, but does not shield those behind it. */
    if (age > RELAY_INBOX_TIME)
      *budget -= choose (choice, cursor.rows);
    else if (age >= 0)
      break;
  }
  cursor_clear (&cursor);
  drop_chosen (self, inbox, choice, now);
  return *budget > 0;
}

static void
drop_overflow (RelayStore *self, const Tally *tally)
{
  g_autoptr (GArray) choice = NULL;
  g_autoptr (RelayRows) row = NULL;
  Cursor cursor = {self, IN_BLOCK (SELECT_HEADS), tally->inbox};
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

/* A new date replaces the stored one, unless that is later by no more than a minute. */
#define ADVANCE(column, date)                                                                    \
  ", " #column " = iif (" date " = 0 OR " #column " - " date " BETWEEN 0 AND 60000000, " #column \
  ", " date ")"
#define ADVANCE_DATES \
  ADVANCE (missed, "?5") ADVANCE (last_received, "?6") ADVANCE (last_connected, "?7")

static void
write_tallies (RelayStore *self)
{
  GHashTableIter iter;
  Tally *tally;

  g_hash_table_iter_init (&iter, self->inboxes->tallies);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &tally)) {
    drop_overflow (self, tally);
    relay_db_run (self,
                  "UPDATE inbox SET pending = pending + ?2, bytes = bytes + ?3,"
                  " dropped = dropped + ?4" ADVANCE_DATES " WHERE id = ?1",
                  DB_VALUES (DB_INT (tally->inbox), DB_INT (tally->pending), DB_INT (tally->bytes),
                             DB_INT (tally->dropped), DB_INT (tally->missed),
                             DB_INT (tally->last_received), DB_INT (tally->last_connected)));
  }
  g_hash_table_remove_all (self->inboxes->tallies);
}

void
relay_inboxes_skip_ids (RelayStore *self)
{
  relay_db_run (self,
                "UPDATE state SET last_entry_id = max (min (?1, ?2 / 2),"
                " (SELECT ifnull (max (id & ?2), 0) FROM entry))",
                DB_VALUES (DB_INT (g_get_real_time ()), DB_INT (ENTRY_MASK)));
}

void
relay_inboxes_prepare_commit (RelayStore *self)
{
  write_uses (self);
  write_tallies (self);
  release_unused_messages (self);
}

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
                                  DB_INT (RELAY_REPEAT_TIME), DB_INT (inbox >> RELAY_SHELF_SHIFT)));
}

gboolean
relay_store_note_message (RelayStore *self, gint64 inbox, const char *message_id,
                          const RelayMessage *message)
{
  if (run_with_key (self,
                    "INSERT INTO seen VALUES (?6, ?2, ?1, ?3, ?4, 0) ON CONFLICT DO UPDATE"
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
  return run_with_key (self,
                       "UPDATE seen SET notified = 1"
                       " WHERE (shelf, message_id, inbox, topic) = (?6, ?2, ?1, ?3) AND NOT EXISTS"
                       " (SELECT 1 FROM seen WHERE (shelf, message_id, inbox) = (?6, ?2, ?1)"
                       "  AND notified AND received >= ?4 - ?5)",
                       inbox, message_id, message) > 0;
}

static char *
find_sweep_end (RelayStore *self, gint64 shelf, const char *start)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self,
      "SELECT message_id FROM seen WHERE shelf = ? AND message_id > ? ORDER BY 1 LIMIT 1 OFFSET ?",
      DB_VALUES (DB_INT (shelf), DB_TEXT (start), DB_INT (SWEEP_ROWS)));

  return relay_db_next (self, rows) ? g_strdup (relay_db_text (rows, 0)) : NULL;
}

char *
relay_dedup_sweep (RelayStore *self, gint64 shelf, const char *start, gint64 received_before)
{
  char *end = find_sweep_end (self, shelf, start);

  /* A blob sorts after every text. */
  relay_db_run (
      self,
      "DELETE FROM seen WHERE shelf = ? AND message_id >= ? AND message_id < ifnull (?, x'')"
      " AND (received < ? OR +inbox IN (SELECT id FROM inbox WHERE app = ''))",
      DB_VALUES (DB_INT (shelf), DB_TEXT (start), DB_TEXT (end), DB_INT (received_before)));
  return end;
}
