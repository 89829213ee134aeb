/* Runs statements, and keeps the first failure for the commit to report. */
#include "store/database.h"

GQuark
relay_sqlite_error_quark (void)
{
  return g_quark_from_static_string ("relay-sqlite-error");
}

static void
note_failure (RelayStore *self)
{
  int code = sqlite3_errcode (self->db);
  int system_error = sqlite3_system_errno (self->db);

  if (self->failure != NULL)
    return;
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0)
    self->failure = g_error_new (RELAY_SQLITE_ERROR, code, "%s: %s", sqlite3_errmsg (self->db),
                                 g_strerror (system_error));
  else
    relay_db_fail (self, code, sqlite3_errmsg (self->db));
}

static int
bind_value (sqlite3_stmt *statement, int index, const RelayValue *value)
{
  if (value->type == SQLITE_INTEGER)
    return sqlite3_bind_int64 (statement, index, value->number);
  if (value->type == SQLITE_TEXT)
    return sqlite3_bind_text (statement, index, value->data, -1, SQLITE_STATIC);
  return sqlite3_bind_blob (statement, index, value->data, (int) value->number, SQLITE_STATIC);
}

RelayRows *
relay_db_query (RelayStore *self, const char *sql, const RelayValue *values)
{
  sqlite3_stmt *statement;

  /* SQLite may have rolled back by itself, and would then commit each later statement alone. */
  if (self->failure != NULL)
    return NULL;

  statement = g_hash_table_lookup (self->statements, sql);
  if (statement == NULL) {
    if (sqlite3_prepare_v3 (self->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
        SQLITE_OK) {
      note_failure (self);
      return NULL;
    }
    g_hash_table_insert (self->statements, (gpointer) sql, statement);
  }

  for (int i = 0; values != NULL && values[i].type != 0; i++) {
    if (bind_value (statement, i + 1, &values[i]) != SQLITE_OK) {
      note_failure (self);
      return NULL;
    }
    if (values[i].type == SQLITE_BLOB)
      self->bytes_bound += (guint64) values[i].number;
  }
  return statement;
}

gboolean
relay_db_next (RelayStore *self, RelayRows *rows)
{
  int result;

  if (self->failure != NULL)
    return FALSE;
  result = sqlite3_step (rows);
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    note_failure (self);
  return result == SQLITE_ROW;
}

const char *
relay_db_text (RelayRows *rows, int column)
{
  return (const char *) sqlite3_column_text (rows, column);
}

gint64
relay_db_integer (RelayStore *self, const char *sql, const RelayValue *values)
{
  g_autoptr (RelayRows) rows = relay_db_query (self, sql, values);

  return relay_db_next (self, rows) ? sqlite3_column_int64 (rows, 0) : 0;
}

int
relay_db_run (RelayStore *self, const char *sql, const RelayValue *values)
{
  relay_db_integer (self, sql, values);
  return self->failure == NULL ? sqlite3_changes (self->db) : 0;
}

void
relay_db_script (RelayStore *self, const char *sql)
{
  if (self->failure == NULL && sqlite3_exec (self->db, sql, NULL, NULL, NULL) != SQLITE_OK)
    note_failure (self);
}

void
relay_db_fail (RelayStore *self, int code, const char *message)
{
  if (self->failure == NULL)
    self->failure = g_error_new_literal (RELAY_SQLITE_ERROR, code, message);
}

GError *
relay_db_take_failure (RelayStore *self)
{
  return g_steal_pointer (&self->failure);
}
