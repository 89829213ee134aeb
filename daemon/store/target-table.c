/* Stored push targets and subscriber rows. */
#include "core/ports/target-store.h"
#include "store/schema.h"

const char relay_target_format_2[] =
    "CREATE TABLE target (app TEXT PRIMARY KEY NOT NULL REFERENCES app ON DELETE CASCADE,"
    "  owner TEXT NOT NULL, session TEXT NOT NULL, id TEXT NOT NULL) WITHOUT ROWID;"

    /* `target` is the server's id. That of an earlier session stays until its row is deleted. */
    "CREATE TABLE subscriber (app TEXT NOT NULL REFERENCES app ON DELETE CASCADE, target TEXT,"
    "  topic TEXT, state INTEGER NOT NULL, PRIMARY KEY (app, target, topic)) WITHOUT ROWID;";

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
