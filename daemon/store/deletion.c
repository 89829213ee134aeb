/* Acknowledging and signing out, in parts that a full disk can take. */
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

/* Commits each time that `budget` bytes have been deleted. */
static void
remove_ids (RelayStore *self, gint64 inbox, const guint64 *ids, gsize count, gint64 budget)
{
  gint64 left = budget;

  relay_transaction_note_deletion (self);
  for (gsize first = 0, end = 1; first < count; first = end++) {
    while (end < count && ids[end] > ids[end - 1] && ids[end] - ids[end - 1] == 1)
      end++;
    while (!relay_entries_remove_range (self, inbox, (gint64) MIN (ids[first], G_MAXINT64),
                                        (gint64) MIN (ids[end - 1], G_MAXINT64), &left)) {
      relay_transaction_commit_part (self);
      left = budget;
    }
  }
}

void
relay_store_acknowledge (RelayStore *self, const char *app, const guint64 *ids, gsize count)
{
  /* Former inboxes too: an entry may be acknowledged after the app has changed account. */
  g_autoptr (GArray) inboxes = list_inboxes (self, app);

  for (guint i = 0; i < inboxes->len; i++)
    remove_ids (self, g_array_index (inboxes, gint64, i), ids, count, RELAY_PART_BYTES);
}

void
relay_store_consume (RelayStore *self, gint64 inbox, GPtrArray *entries)
{
  g_autofree guint64 *ids = g_new (guint64, entries->len);

  for (guint i = 0; i < entries->len; i++)
    ids[i] = ((const RelayEntry *) entries->pdata[i])->id;
  remove_ids (self, inbox, ids, entries->len, G_MAXINT64);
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

  relay_transaction_note_deletion (self);
  erase_notifications (self, app);
  erase_long_titles (self, app);
  for (gsize i = 0; i < G_N_ELEMENTS (statements); i++)
    relay_db_run (self, statements[i], DB_VALUES (DB_TEXT (app)));
  relay_maintenance_start_erasing (self);
}
