/* Opens the database, and decides what becomes of one that cannot be used. */
#include "config.h"

#include "store/open.h"

#include "push-relay-error.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

static void
finalize_statement (gpointer statement)
{
  sqlite3_finalize (statement);
}

void
relay_store_free (RelayStore *self)
{
  g_hash_table_unref (self->statements);
  g_hash_table_unref (self->tallies);
  g_clear_pointer (&self->apps_with_drops, g_ptr_array_unref);
  g_clear_error (&self->failure);
  sqlite3_close (self->db);
  g_free (self);
}

static void
check_integrity (RelayStore *self, gint64 version)
{
  g_autoptr (RelayRows) rows = relay_db_query (self, "PRAGMA quick_check (1)", NULL);

  if (relay_db_next (self, rows) && g_strcmp0 (relay_db_text (rows, 0), "ok") != 0)
    self->failure =
        g_error_new_literal (RELAY_SQLITE_ERROR, SQLITE_CORRUPT, relay_db_text (rows, 0));
  else if (self->failure == NULL && version < 0)
    self->failure = g_error_new_literal (RELAY_SQLITE_ERROR, SQLITE_CORRUPT, "negative version");
}

static gboolean
prepare (RelayStore *self, GError **error)
{
  gint64 version;

  /* Nobody else has the file, and this spares the shared-memory file and the locking calls. */
  relay_db_script (self, "PRAGMA locking_mode = EXCLUSIVE");
  version = relay_db_integer (self, "PRAGMA user_version", NULL);
  if (version > relay_schema_get_version ()) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                 _ ("It was written by a newer release of Push Relay (format %d). Install that "
                    "release, or move the file away to start afresh."),
                 (int) version);
    return FALSE;
  }

  check_integrity (self, version);
  if (version == 0)
    relay_db_script (self, "PRAGMA auto_vacuum = INCREMENTAL");
  relay_db_script (self, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304;"
                         "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;"
                         "PRAGMA foreign_keys = ON; BEGIN");
  if (self->failure == NULL)
    relay_schema_migrate (self, version);
  self->last_entry_id = relay_db_integer (self, "SELECT last_entry_id FROM state", NULL);
  relay_db_script (self, "COMMIT");

  if (self->failure != NULL) {
    g_propagate_error (error, g_steal_pointer (&self->failure));
    return FALSE;
  }
  return TRUE;
}

static RelayStore *
open_database (const char *path, GError **error)
{
  g_autoptr (RelayStore) self = g_new0 (RelayStore, 1);
  g_autofree char *log = g_strconcat (path, "-wal", NULL);
  gboolean had_log = g_file_test (log, G_FILE_TEST_EXISTS);
  int result;

  self->statements = g_hash_table_new_full (NULL, NULL, NULL, finalize_statement);
  self->tallies = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);

  result = sqlite3_open_v2 (path, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  if (result != SQLITE_OK) {
    g_set_error_literal (error, RELAY_SQLITE_ERROR, result, sqlite3_errstr (result));
    return NULL;
  }
  if (!prepare (self, error)) {
    /* Closing would otherwise fold the log into a file that must stay as it is. */
    sqlite3_db_config (self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
    return NULL;
  }
  return g_steal_pointer (&self);
}

static gboolean
set_system_error (GError **error)
{
  g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                       g_strerror (errno));
  return FALSE;
}

static RelayStore *
open_file (const char *path, GError **error)
{
  /* SQLite would make it readable by all; its log takes the mode of this file. */
  int fd = g_open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

  if (fd < 0) {
    set_system_error (error);
    return NULL;
  }
  g_close (fd, NULL);
  return open_database (path, error);
}

static gboolean
is_damage (const GError *error)
{
  /* SQLITE_ERROR: an unknown file format, or tables that are not ours. */
  return g_error_matches (error, RELAY_SQLITE_ERROR, SQLITE_CORRUPT) ||
         g_error_matches (error, RELAY_SQLITE_ERROR, SQLITE_NOTADB) ||
         g_error_matches (error, RELAY_SQLITE_ERROR, SQLITE_ERROR);
}

static gboolean
set_aside (const char *path, const GError *damage, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *stamp = g_date_time_format (now, "%Y%m%dT%H%M%S.%fZ");
  g_autofree char *aside = g_strconcat (path, ".damaged-", stamp, NULL);
  g_autofree char *log = g_strconcat (path, "-wal", NULL);
  g_autofree char *log_aside = g_strconcat (aside, "-wal", NULL);

  if (g_rename (log, log_aside) != 0 && errno != ENOENT)
    return set_system_error (error);
  if (g_rename (path, aside) != 0)
    return set_system_error (error);

  g_warning ("The database is damaged (%s). It was set aside as %s, and a new one is in use: apps "
             "must sign in and subscribe again.",
             damage->message, aside);
  return TRUE;
}

RelayStore *
relay_store_open (const char *folder, GError **error)
{
  g_autofree char *path = NULL;
  g_autoptr (GError) failure = NULL;
  RelayStore *self;

  if (folder == NULL)
    return open_database (":memory:", error);

  path = g_build_filename (folder, RELAY_STORE_FILE, NULL);
  self = open_file (path, &failure);
  if (is_damage (failure)) {
    g_autoptr (GError) damage = g_steal_pointer (&failure);

    if (set_aside (path, damage, &failure))
      self = open_file (path, &failure);
    /* Readers may remember ids of the lost database, and no id is ever used twice. */
    if (self != NULL) {
      self->last_entry_id = g_get_real_time ();
      relay_store_begin (self);
      relay_db_run (self, "UPDATE state SET last_entry_id = ?1",
                    DB_VALUES (DB_INT (self->last_entry_id)));
      relay_store_commit (self, NULL);
    }
  }

  if (self == NULL)
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED, _ ("Cannot open %s: %s"),
                 path, failure->message);
  return self;
}
