/* Acknowledging and signing out, in parts that a full disk can take. */
#include "core/limits.h"
#include "store/entry-table.h"
#include "store/maintenance.h"
#include "store/transaction.h"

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
      if (!relay_entries_remove_range (self, inboxes[i], (gint64) MIN (ids[first], G_MAXINT64),
                                       (gint64) MIN (ids[end - 1], G_MAXINT64), &budget))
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
      /* An inbox without an app is emptied and removed in relay_store_maintain(). */
      "UPDATE inbox SET app = '', url = '', project = '', user_id = id WHERE app = ?",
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
