/* Opens and migrates the database, and decides what becomes of one that cannot be used. */
#include "config.h"

#include "store/open.h"

#include "push-relay-error.h"
#include "store/inbox-table.h"
#include "store/maintenance.h"
#include "store/schema.h"
#include "store/transaction.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

static void
finalize_statement (gpointer statement)
{
  sqlite3_finalize (statement);
}

static RelayStore *
new_store (const char *folder)
{
  RelayStore *self = g_new0 (RelayStore, 1);

  /* The statistics take a lock in every allocation. This does nothing once SQLite is in use. */
  sqlite3_config (SQLITE_CONFIG_MEMSTATUS, 0);

  self->on_disk = folder != NULL;
  self->vfs = relay_vfs_new (folder);
  self->statements = g_hash_table_new_full (NULL, NULL, NULL, finalize_statement);
  self->inboxes = relay_inboxes_new ();
  self->maintenance = relay_maintenance_new ();
  return self;
}

static void
close_database (RelayStore *self)
{
  g_hash_table_remove_all (self->statements);
  g_clear_pointer (&self->db, sqlite3_close);
}

void
relay_store_free (RelayStore *self)
{
  gboolean was_open = self->db != NULL;

  close_database (self);
  /* The log, which is gone now, may have held room that came from the reserve. */
  if (was_open)
    relay_vfs_fill_reserve (self->vfs);

  relay_maintenance_free (self->maintenance);
  relay_inboxes_free (self->inboxes);
  g_hash_table_unref (self->statements);
  g_clear_error (&self->failure);
  relay_vfs_free (self->vfs);
  g_free (self);
}

static void
check_integrity (RelayStore *self, gint64 version)
{
  g_autoptr (RelayRows) rows = relay_db_query (self, "PRAGMA quick_check (1)", NULL);

  if (relay_db_next (self, rows) && g_strcmp0 (relay_db_text (rows, 0), "ok") != 0)
    relay_db_fail (self, SQLITE_CORRUPT, relay_db_text (rows, 0));
  if (version < 0 || (version == 0 && relay_db_integer (self, "SELECT 1 FROM sqlite_schema", NULL)))
    relay_db_fail (self, SQLITE_CORRUPT, "it has no format of Push Relay");
}

static void
configure (RelayStore *self, gint64 version)
{
  if (version == 0)
    relay_db_script (self, "PRAGMA page_size = " G_STRINGIFY (
                               RELAY_PAGE_SIZE) ";"
                                                "PRAGMA auto_vacuum = INCREMENTAL");
  relay_db_script (self, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;"
                         "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                         "PRAGMA foreign_keys = ON;"
                         "PRAGMA max_page_count = " G_STRINGIFY (RELAY_MAX_PAGES));
  /* Without a chunk size, SQLite ignores SQLITE_FCNTL_SIZE_HINT. */
  sqlite3_file_control (self->db, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){RELAY_PAGE_SIZE});
}

/* All or nothing. `lost` says that there was a database before this new one. */
static void
migrate (RelayStore *self, gint64 version, gboolean lost)
{
  relay_db_script (self, "BEGIN");
  if (self->failure == NULL)
    relay_schema_migrate (self, version);
  /* Apps may remember ids of the lost one, and no id is ever used twice. */
  if (version == 0 && lost)
    relay_db_run (self, "UPDATE state SET last_entry_id = ?",
                  DB_VALUES (DB_INT (g_get_real_time ())));
  self->last_entry_id = relay_db_integer (self, "SELECT last_entry_id FROM state", NULL);
  self->reserved_entry_id = self->last_entry_id;
  relay_db_script (self, "COMMIT");
}

static gboolean
is_damage (const GError *error)
{
  return g_error_matches (error, RELAY_SQLITE_ERROR, SQLITE_CORRUPT) ||
         g_error_matches (error, RELAY_SQLITE_ERROR, SQLITE_NOTADB);
}

/* Damage is reported in RELAY_SQLITE_ERROR, and anything else with its cure. */
static gboolean
prepare (RelayStore *self, gboolean lost, GError **error)
{
  g_autoptr (GError) failure = NULL;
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
  configure (self, version);
  migrate (self, version, lost);
  failure = relay_db_take_failure (self);
  if (failure == NULL)
    return TRUE;

  if (is_damage (failure))
    g_propagate_error (error, g_steal_pointer (&failure));
  else if (version > 0 && version < relay_schema_get_version ())
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                 _ ("It could not be upgraded from format %d (%s), and is unchanged. Make room on "
                    "that disk or check it, or move the file away to start afresh."),
                 (int) version, failure->message);
  else
    g_set_error (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
        _ ("%s. Make room on that disk or check it, or move the file away to start afresh."),
        failure->message);
  return FALSE;
}

/* It needs room for two copies, and stays due until it has worked. */
static void
rewrite_old_file (RelayStore *self)
{
  g_autoptr (GError) failure = NULL;

  if (relay_db_integer (self, "SELECT wipe_due FROM state", NULL) == 0)
    return;
  relay_db_script (self, "VACUUM; PRAGMA wal_checkpoint (TRUNCATE); UPDATE state SET wipe_due = 0");
  failure = relay_db_take_failure (self);
  if (failure != NULL)
    g_message ("Cannot clear deleted text out of the database until the next start: %s",
               failure->message);
  relay_store_release_memory (self);
  relay_transaction_empty_log (self, NULL);
}

static gboolean
open_database (RelayStore *self, const char *path, gboolean lost, GError **error)
{
  g_autofree char *log = g_strconcat (path, "-wal", NULL);
  gboolean had_log = g_file_test (log, G_FILE_TEST_EXISTS);

  if (sqlite3_open_v2 (path, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                       relay_vfs_get_name (self->vfs)) != SQLITE_OK)
    relay_db_fail (self, SQLITE_CANTOPEN, sqlite3_errmsg (self->db));
  if (!prepare (self, lost, error)) {
    /* Closing would otherwise fold the log into a file that must stay as it is. */
    sqlite3_db_config (self->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
    close_database (self);
    return FALSE;
  }

  rewrite_old_file (self);
  /* A statement's journal holds whole pages, which must not go to a temporary file. */
  relay_db_script (self, "PRAGMA temp_store = MEMORY");
  /* The last run may have ended in the midst of a SignOut. */
  if (had_log || relay_db_integer (self, "SELECT 1 FROM inbox WHERE app = ''", NULL))
    relay_maintenance_start_erasing (self);
  g_clear_error (&self->failure);
  return TRUE;
}

static gboolean
set_system_error (GError **error)
{
  g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                       g_strerror (errno));
  return FALSE;
}

static gboolean
open_file (RelayStore *self, const char *path, gboolean lost, GError **error)
{
  GStatBuf status;
  gboolean existed = g_stat (path, &status) == 0;
  int fd;

  /* SQLite would take it for a new one. */
  if (existed && status.st_size == 0) {
    g_set_error_literal (error, RELAY_SQLITE_ERROR, SQLITE_CORRUPT, "it is empty");
    return FALSE;
  }

  /* SQLite would make it readable by all; its log takes the mode of this file. */
  fd = g_open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0)
    return set_system_error (error);
  g_close (fd, NULL);

  if (open_database (self, path, lost || existed, error))
    return TRUE;
  if (!existed)
    g_unlink (path);
  return FALSE;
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
  g_autoptr (RelayStore) self = new_store (folder);
  g_autofree char *path = NULL;
  g_autoptr (GError) failure = NULL;

  if (folder == NULL)
    return open_database (self, ":memory:", FALSE, error) ? g_steal_pointer (&self) : NULL;

  /* The reserve is made after the first database, so it tells of one that was moved away. */
  path = g_build_filename (folder, RELAY_STORE_FILE, NULL);
  if (!open_file (self, path, relay_vfs_has_reserve (self->vfs), &failure) && is_damage (failure)) {
    g_autoptr (GError) damage = g_steal_pointer (&failure);

    if (set_aside (path, damage, &failure))
      open_file (self, path, TRUE, &failure);
  }
  if (failure != NULL) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED, _ ("Cannot open %s: %s"),
                 path, failure->message);
    return NULL;
  }

  relay_vfs_fill_reserve (self->vfs);
  return g_steal_pointer (&self);
}
