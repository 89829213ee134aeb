/* Deleting, in parts that a full disk and one turn of the main loop can take.
 *
 * Signing out removes an app at once, and leaves its inboxes without a name. One sweep then serves
 * both erasing and expiry: it goes through the entries, then the message ids, and then the inboxes.
 * After it, free pages are given back if there are many. */
#include "store/maintenance.h"

#include "core/limits.h"
#include "store/inbox-table.h"
#include "store/transaction.h"

/* What looking at an inbox counts for in a slice's budget. */
#define INBOX_COST (RELAY_PART_BYTES / 16)

/* SQLite searches the list of free pages for each page that it gives back, so a slice gives back
 * fewer while that list is long. This bounds the product of the two. */
#define SHRINK_WORK ((gint64) 2 * 1024 * 1024)
#define MAX_SHRINK_PAGES 64

/* The sweep empties and removes an inbox without an app. */
#define DISOWN_INBOXES "UPDATE inbox SET app = '', url = '', project = '', user_id = id"

typedef enum {
  STAGE_IDLE,
  STAGE_ENTRIES,
  STAGE_MESSAGE_IDS,
  STAGE_INBOXES
} Stage;

struct RelayMaintenance {
  Stage stage;
  gint64 last_inbox; /* that STAGE_ENTRIES has finished */
  gint64 shelf;      /* where STAGE_MESSAGE_IDS goes on */
  char *message_id;  /* (owned) (nullable): and where on that shelf */
  gint64 now;        /* 0 when nothing is to expire */
  gboolean erasing;
};

RelayMaintenance *
relay_maintenance_new (void)
{
  return g_new0 (RelayMaintenance, 1);
}

void
relay_maintenance_free (RelayMaintenance *maintenance)
{
  g_free (maintenance->message_id);
  g_free (maintenance);
}

static void
restart_sweep (RelayMaintenance *maintenance)
{
  maintenance->stage = STAGE_ENTRIES;
  maintenance->last_inbox = 0;
  maintenance->shelf = 0;
  g_clear_pointer (&maintenance->message_id, g_free);
}

void
relay_maintenance_start_erasing (RelayStore *self)
{
  self->maintenance->erasing = TRUE;
  restart_sweep (self->maintenance);
}

void
relay_store_start_expiry (RelayStore *self, gint64 now)
{
  self->maintenance->now = now;
  restart_sweep (self->maintenance);
}

gboolean
relay_store_is_erasing (RelayStore *self)
{
  return self->maintenance->erasing;
}

gboolean
relay_store_needs_maintenance (RelayStore *self)
{
  return self->maintenance->stage != STAGE_IDLE || self->shrink_due;
}

/* This and the next return whether their stage is finished. */
static gboolean
sweep_entries (RelayStore *self)
{
  RelayMaintenance *maintenance = self->maintenance;

  for (gint64 budget = RELAY_PART_BYTES; budget > 0; budget -= INBOX_COST) {
    gint64 inbox = relay_db_integer (
        self, "SELECT id FROM inbox WHERE id > ? AND pending > 0 AND (app = '' OR ?) ORDER BY id",
        DB_VALUES (DB_INT (maintenance->last_inbox), DB_INT (maintenance->now != 0)));

    /* The later stages go by the counters, which only the commit brings up to date. */
    if (inbox == 0)
      return budget == RELAY_PART_BYTES;
    if (relay_db_integer (self, "SELECT app = '' FROM inbox WHERE id = ?",
                          DB_VALUES (DB_INT (inbox)))
            ? relay_entries_remove_all (self, inbox, &budget)
            : relay_entries_expire (self, inbox, maintenance->now, &budget))
      maintenance->last_inbox = inbox;
  }
  return FALSE;
}

static gboolean
sweep_message_ids (RelayStore *self)
{
  RelayMaintenance *maintenance = self->maintenance;
  g_autofree char *start = g_steal_pointer (&maintenance->message_id);
  gint64 inbox = relay_db_integer (
      self, "SELECT id FROM inbox WHERE id >= ? AND (app = '' OR ?) ORDER BY id",
      DB_VALUES (DB_INT (maintenance->shelf << RELAY_SHELF_SHIFT), DB_INT (maintenance->now != 0)));

  if (inbox == 0)
    return TRUE;
  maintenance->message_id =
      relay_dedup_sweep (self, inbox >> RELAY_SHELF_SHIFT, start != NULL ? start : "",
                         maintenance->now - RELAY_REPEAT_TIME);
  maintenance->shelf = (inbox >> RELAY_SHELF_SHIFT) + (maintenance->message_id == NULL);
  return FALSE;
}

/* The log has the erased pages as they were. The cache has pages with stale copies of rows, which
 * would come back to the log. */
static gboolean
finish_sweep (RelayStore *self, GError **error)
{
  RelayMaintenance *maintenance = self->maintenance;

  if (maintenance->erasing) {
    if (!relay_transaction_empty_log (self, error))
      return FALSE;
    relay_store_release_memory (self);
  }
  relay_vfs_fill_reserve (self->vfs);
  maintenance->stage = STAGE_IDLE;
  maintenance->now = 0;
  maintenance->erasing = FALSE;
  return TRUE;
}

/* Stages that have little to do share a slice. A power cut may undo a slice, as the next start
 * sweeps again. */
static gboolean
sweep (RelayStore *self, GError **error)
{
  RelayMaintenance *maintenance = self->maintenance;

  relay_store_begin_unflushed (self);
  relay_store_allow_reserve (self);
  if (maintenance->stage == STAGE_ENTRIES && sweep_entries (self)) {
    relay_db_run (self,
                  DISOWN_INBOXES " WHERE pending = 0 AND last_received < ? AND id NOT IN"
                                 " (SELECT inbox FROM app UNION SELECT inbox FROM notice)",
                  DB_VALUES (DB_INT (maintenance->now - RELAY_REPEAT_TIME)));
    maintenance->stage = STAGE_MESSAGE_IDS;
  }
  if (maintenance->stage == STAGE_MESSAGE_IDS && sweep_message_ids (self))
    maintenance->stage = STAGE_INBOXES;
  if (maintenance->stage == STAGE_INBOXES)
    relay_db_run (self, "DELETE FROM inbox WHERE app = '' AND pending = 0", NULL);

  if (relay_store_commit (self, error) &&
      (maintenance->stage != STAGE_INBOXES || finish_sweep (self, error)))
    return TRUE;
  restart_sweep (maintenance);
  return FALSE;
}

static gboolean
shrink (RelayStore *self, GError **error)
{
  g_autofree char *sql = NULL;
  gint64 pages;

  relay_store_begin_unflushed (self);
  relay_store_allow_reserve (self);
  pages = SHRINK_WORK / (relay_db_integer (self, "PRAGMA freelist_count", NULL) + 1);
  sql =
      g_strdup_printf ("PRAGMA incremental_vacuum (%d)", (int) CLAMP (pages, 1, MAX_SHRINK_PAGES));
  relay_db_script (self, sql);
  return relay_store_commit (self, error) &&
         (self->shrink_due || relay_transaction_empty_log (self, error));
}

gboolean
relay_store_maintain (RelayStore *self, GError **error)
{
  if (self->maintenance->stage != STAGE_IDLE)
    return sweep (self, error);
  return !self->shrink_due || shrink (self, error);
}

void
relay_store_release_memory (RelayStore *self)
{
  sqlite3_db_release_memory (self->db);
}

static GArray *
list_inboxes (RelayStore *self, const char *app)
{
  GArray *inboxes = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (RelayRows) rows =
      relay_db_query (self, "SELECT id FROM inbox WHERE app = ?", DB_VALUES (DB_TEXT (app)));

  while (relay_db_next (self, rows))
    g_array_append_vals (inboxes, &(gint64){sqlite3_column_int64 (rows, 0)}, 1);
  return inboxes;
}

/* The end of the run of consecutive ids that begins at `first`. */
static gsize
find_run_end (const guint64 *ids, gsize first, gsize count)
{
  gsize end = first + 1;

  while (end < count && ids[end] > ids[end - 1] && ids[end] - ids[end - 1] == 1)
    end++;
  return end;
}

/* Returns how many of the ids were dealt with before `budget` bytes had been deleted. */
static gsize
remove_ids (RelayStore *self, const gint64 *inboxes, guint n_inboxes, const guint64 *ids,
            gsize count, gint64 budget)
{
  relay_store_allow_reserve (self);
  for (gsize first = 0, end; first < count; first = end) {
    end = find_run_end (ids, first, count);
    for (guint i = 0; i < n_inboxes; i++) {
      if (!relay_entries_remove_range (self, inboxes[i], ids[first], ids[end - 1], &budget))
        return first;
    }
  }
  return count;
}

gsize
relay_store_acknowledge (RelayStore *self, const char *app, const guint64 *ids, gsize count)
{
  /* Former inboxes too: an entry may be acknowledged after the app has changed account. */
  g_autoptr (GArray) inboxes = list_inboxes (self, app);

  /* An id that matches nothing takes time too. */
  return remove_ids (self, (const gint64 *) inboxes->data, inboxes->len, ids,
                     MIN (count, RELAY_MAX_REPLY_ENTRIES), RELAY_PART_BYTES);
}

void
relay_store_consume (RelayStore *self, gint64 inbox, GPtrArray *entries)
{
  g_autofree guint64 *ids = g_new (guint64, entries->len);

  for (guint i = 0; i < entries->len; i++)
    ids[i] = ((const RelayEntry *) entries->pdata[i])->id;
  remove_ids (self, &inbox, 1, ids, entries->len, G_MAXINT64);
}

/* Each may have a message of a megabyte. They are committed in parts, so a failure further on can
 * cost the app some notifications. */
static void
erase_notifications (RelayStore *self, const char *app)
{
  const RelayValue *by_app = DB_VALUES (DB_TEXT (app));
  gint64 bytes = 0;
  gint64 id;

  while ((id = relay_db_integer (
              self, "SELECT id FROM notice WHERE inbox IN (SELECT id FROM inbox WHERE app = ?)",
              by_app)) != 0) {
    bytes += RELAY_PAGE_SIZE +
             relay_db_integer (
                 self,
                 "SELECT length (iif (shared.id, shared.payload, notice.payload)) FROM notice"
                 " LEFT JOIN shared ON shared.id = +notice.payload WHERE notice.id = ?",
                 DB_VALUES (DB_INT (id)));
    relay_db_run (self, "DELETE FROM notice WHERE id = ?", DB_VALUES (DB_INT (id)));
    if (bytes >= RELAY_PART_BYTES) {
      relay_transaction_commit_part (self);
      bytes = 0;
    }
  }
}

/* Likewise for long titles, each of which can take a page of its own. */
static void
erase_long_titles (RelayStore *self, const char *app)
{
  const int part = RELAY_PART_BYTES / RELAY_PAGE_SIZE;

  while (
      relay_db_run (self,
                    "UPDATE subscription SET title = NULL WHERE app = ?1 AND topic IN (SELECT topic"
                    " FROM subscription WHERE app = ?1 AND length (title) > 128 LIMIT ?2)",
                    DB_VALUES (DB_TEXT (app), DB_INT (part))) == part)
    relay_transaction_commit_part (self);
}

void
relay_store_erase_app (RelayStore *self, const char *app)
{
  static const char *const statements[] = {
      (DISOWN_INBOXES " WHERE app = ?"),
      "DELETE FROM subscription WHERE app = ?",
      "DELETE FROM leftover WHERE app = ?",
      "DELETE FROM app WHERE name = ?",
  };

  relay_store_allow_reserve (self);
  erase_notifications (self, app);
  erase_long_titles (self, app);
  for (gsize i = 0; i < G_N_ELEMENTS (statements); i++)
    relay_db_run (self, statements[i], DB_VALUES (DB_TEXT (app)));
  relay_maintenance_start_erasing (self);
}
