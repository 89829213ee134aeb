/* What is stored of the server's state: push targets, subscriber rows, client ids and rate limits.
 */
#include "core/ports/target-store.h"
#include "store/database.h"

void
relay_store_load_target (RelayStore *self, const char *app, RelayTargetVisitor visit,
                         gpointer user_data)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT owner, session, id FROM target WHERE app = ?1", DB_VALUES (DB_TEXT (app)));

  if (relay_db_next (self, rows))
    visit (&(RelayTargetRecord){relay_db_text (rows, 0), relay_db_text (rows, 1),
                                relay_db_text (rows, 2)},
           user_data);
}

void
relay_store_save_target (RelayStore *self, const char *app, const RelayTargetRecord *record)
{
  const char *owner = record != NULL ? record->owner : NULL;

  if (relay_db_run (self, "DELETE FROM target WHERE app = ?1 AND owner IS NOT ?2",
                    DB_VALUES (DB_TEXT (app), DB_TEXT (owner))) > 0)
    relay_db_run (self, "DELETE FROM subscriber WHERE app = ?1", DB_VALUES (DB_TEXT (app)));
  if (record != NULL)
    relay_db_run (self, "INSERT OR REPLACE INTO target VALUES (?1, ?2, ?3, ?4)",
                  DB_VALUES (DB_TEXT (app), DB_TEXT (owner), DB_TEXT (record->session),
                             DB_TEXT (record->id)));
}

void
relay_store_load_rows (RelayStore *self, const char *app, RelayRowVisitor visit, gpointer user_data)
{
  g_autoptr (RelayRows) rows =
      relay_db_query (self, "SELECT target, topic, state FROM subscriber WHERE app = ?1",
                      DB_VALUES (DB_TEXT (app)));

  while (relay_db_next (self, rows))
    visit (relay_db_text (rows, 0), relay_db_text (rows, 1), sqlite3_column_int (rows, 2),
           user_data);
}

void
relay_store_save_row (RelayStore *self, const char *app, const char *target, const char *topic,
                      RelayRowState state)
{
  relay_db_run (self, "INSERT OR REPLACE INTO subscriber VALUES (?1, ?2, ?3, ?4)",
                DB_VALUES (DB_TEXT (app), DB_TEXT (target), DB_TEXT (topic), DB_INT (state)));
}

void
relay_store_remove_row (RelayStore *self, const char *app, const char *target, const char *topic)
{
  relay_db_run (self, "DELETE FROM subscriber WHERE app = ?1 AND target = ?2 AND topic = ?3",
                DB_VALUES (DB_TEXT (app), DB_TEXT (target), DB_TEXT (topic)));
}

char *
relay_store_get_client_id (RelayStore *self, const char *app)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT client_id FROM inbox WHERE id = (SELECT inbox FROM app WHERE name = ?1)",
      DB_VALUES (DB_TEXT (app)));

  return g_strdup (relay_db_next (self, rows) ? relay_db_text (rows, 0) : "");
}

void
relay_store_set_client_id (RelayStore *self, const char *app, const char *client_id)
{
  relay_db_run (
      self, "UPDATE inbox SET client_id = ?2 WHERE id = (SELECT inbox FROM app WHERE name = ?1)",
      DB_VALUES (DB_TEXT (app), DB_TEXT (client_id)));
}

void
relay_store_add_subscribe_date (RelayStore *self, const char *user, gint64 date, gint64 window)
{
  relay_db_run (self, "DELETE FROM subscribe_time WHERE abs (sent - ?1) > ?2",
                DB_VALUES (DB_INT (date), DB_INT (window)));
  relay_db_run (self, "INSERT INTO subscribe_time VALUES (?1, ?2)",
                DB_VALUES (DB_TEXT (user), DB_INT (date)));
}

gsize
relay_store_load_subscribe_dates (RelayStore *self, const char *user, gint64 *dates, gsize room)
{
  g_autoptr (RelayRows) rows =
      relay_db_query (self, "SELECT sent FROM subscribe_time WHERE user = ?1 ORDER BY sent DESC",
                      DB_VALUES (DB_TEXT (user)));
  gsize count = 0;

  while (count < room && relay_db_next (self, rows))
    dates[count++] = sqlite3_column_int64 (rows, 0);
  return count;
}
