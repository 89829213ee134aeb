/* Opens and migrates the database, and decides what becomes of one that cannot be used. */
#include "config.h"

#include "store/open.h"

#include "core/ports/secret-store.h"
#include "push-relay-error.h"
#include "store/inbox-table.h"
#include "store/maintenance.h"
#include "store/schema.h"
#include "store/transaction.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>

#define NEW_FILE_SETTINGS \
  "PRAGMA page_size = " G_STRINGIFY (RELAY_PAGE_SIZE) "; PRAGMA auto_vacuum = INCREMENTAL"

/* What is left of a damaged database is copied to this file, which then takes its place. */
#define SALVAGE_SUFFIX ".new"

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
  close_database (self);
  /* The log, which is gone now, may have held room that came from the reserve. */
  if (self->is_ready)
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
  int reserved_bytes = -1;

  /* Bytes that are reserved in each page may hold its checksum, which cleaning would break. */
  if (self->failure == NULL &&
      sqlite3_file_control (self->db, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved_bytes) ==
          SQLITE_OK &&
      reserved_bytes == 0)
    relay_vfs_clean_pages (self->vfs);
  if (version == 0)
    relay_db_script (self, NEW_FILE_SETTINGS);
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
    relay_schema_migrate (self, version, relay_schema_get_version ());
  if (version == 0 && lost)
    relay_inboxes_skip_ids (self);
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

/* It stays due until it has worked. Trying without room for two more copies would fill the disk for
 * other programs too. */
static void
rewrite_old_file (RelayStore *self, const char *path)
{
  g_autoptr (GError) failure = NULL;
  struct statvfs disk;
  guint64 size;

  if (relay_db_integer (self, "SELECT wipe_due FROM state", NULL) == 0)
    return;
  size =
      RELAY_PAGE_SIZE *
      relay_db_integer (
          self, "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count",
          NULL);
  if (statvfs (path, &disk) == 0 && disk.f_bavail * disk.f_frsize < 2 * size)
    relay_db_fail (self, SQLITE_FULL, "there is no room to rewrite it");
  relay_db_script (self, "VACUUM; PRAGMA wal_checkpoint (TRUNCATE); UPDATE state SET wipe_due = 0");
  failure = relay_db_take_failure (self);
  if (failure != NULL)
    relay_message ("rewrite-failed", NULL,
                   "Cannot clear deleted text out of the database until the next start: %s",
                   failure->message);
  relay_store_release_memory (self);
  relay_transaction_empty_log (self, NULL);
}

/* After a failure the database stays open, for what can be salvaged. */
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
    return FALSE;
  }

  rewrite_old_file (self, path);
  /* A statement's journal holds whole pages, which must not go to a temporary file. */
  relay_db_script (self, "PRAGMA temp_store = MEMORY");
  /* The last run may have ended in the midst of a SignOut. */
  if (had_log || relay_db_integer (self, "SELECT 1 FROM inbox WHERE app = ''", NULL))
    relay_maintenance_start_erasing (self);
  if (relay_db_integer (self, "SELECT 1 FROM inbox", NULL))
    relay_vfs_want_reserve (self->vfs);
  relay_vfs_fill_reserve (self->vfs);
  self->is_ready = TRUE;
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

/* SQLite would make it readable by all; its log takes the mode of this file. */
static gboolean
create_file (const char *path, GError **error)
{
  int fd = g_open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

  return fd >= 0 ? g_close (fd, error) : set_system_error (error);
}

static gboolean
mark_as_new (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *marker = g_build_filename (folder, RELAY_NEW_DATABASE_MARKER, NULL);

  return create_file (marker, error);
}

static gboolean
open_file (RelayStore *self, const char *path, GError **error)
{
  GStatBuf status;
  gboolean existed = g_stat (path, &status) == 0;

  /* SQLite would take it for a new one. */
  if (existed && status.st_size == 0) {
    g_set_error_literal (error, RELAY_SQLITE_ERROR, SQLITE_CORRUPT, "it is empty");
    return FALSE;
  }
  if ((!existed && !mark_as_new (path, error)) || !create_file (path, error))
    return FALSE;

  /* The reserve is made after the first database, so it tells of one that was moved away. */
  if (open_database (self, path, existed || relay_vfs_has_reserve (self->vfs), error))
    return TRUE;
  if (!existed) {
    close_database (self);
    g_unlink (path);
  }
  return FALSE;
}

/* Copies the rows that `select` gives until it fails, but for those that break a constraint.
 * Returns whether it came to their end. */
static gboolean
copy_rows (RelayStore *to, sqlite3 *from, const char *select, const char *insert)
{
  sqlite3_stmt *reading = NULL;
  sqlite3_stmt *writing = NULL;
  int result = SQLITE_ERROR;

  sqlite3_prepare_v2 (from, select, -1, &reading, NULL);
  sqlite3_prepare_v2 (to->db, insert, -1, &writing, NULL);
  while (to->failure == NULL && (result = sqlite3_step (reading)) == SQLITE_ROW) {
    int written;

    for (int i = 0; i < sqlite3_column_count (reading); i++)
      sqlite3_bind_value (writing, i + 1, sqlite3_column_value (reading, i));
    written = sqlite3_step (writing);
    if (written != SQLITE_DONE && written != SQLITE_CONSTRAINT && written != SQLITE_MISMATCH)
      relay_db_fail (to, written, sqlite3_errmsg (to->db));
    sqlite3_reset (writing);
  }
  sqlite3_finalize (reading);
  sqlite3_finalize (writing);
  return result == SQLITE_DONE;
}

/* Reads each table from its start up to the damage, and then from its end. */
static void
copy_tables (RelayStore *to, sqlite3 *from, gboolean with_messages)
{
  g_autoptr (RelayRows) tables = relay_db_query (
      to,
      "SELECT 'SELECT * FROM ' || name || ' NOT INDEXED',"
      " (SELECT ' ORDER BY ' || group_concat (name || ' DESC') FROM"
      "  (SELECT name FROM pragma_table_info (t.name) WHERE pk ORDER BY pk)),"
      " 'INSERT INTO ' || name || ' VALUES ('"
      "  || (SELECT group_concat ('?') FROM pragma_table_info (t.name)) || ')'"
      " FROM sqlite_schema AS t WHERE type = 'table' AND name NOT IN ('state', 'sqlite_sequence')"
      " AND (? OR name NOT IN ('entry', 'shared', 'seen', 'notice')) ORDER BY rowid",
      DB_VALUES (DB_INT (with_messages)));

  while (relay_db_next (to, tables)) {
    g_autofree char *backward =
        g_strconcat (relay_db_text (tables, 0), relay_db_text (tables, 1), NULL);

    if (!copy_rows (to, from, relay_db_text (tables, 0), relay_db_text (tables, 2)))
      copy_rows (to, from, backward, relay_db_text (tables, 2));
  }
}

/* Removes the rows that lost what they refer to, and counts anew. */
static void
repair (RelayStore *self)
{
  relay_db_script (
      self,
      "DELETE FROM app WHERE inbox NOT IN (SELECT id FROM inbox);"
      "DELETE FROM subscription WHERE app NOT IN (SELECT name FROM app);"
      "DELETE FROM seen WHERE inbox NOT IN (SELECT id FROM inbox);"
      "DELETE FROM entry WHERE inbox NOT IN (SELECT id FROM inbox)"
      "  OR typeof (payload) = 'integer' AND +payload NOT IN (SELECT id FROM shared);"
      "DELETE FROM shared_use; INSERT INTO shared_use"
      "  SELECT payload, count (*) FROM entry WHERE typeof (payload) = 'integer' GROUP BY 1;"
      "DELETE FROM notice WHERE inbox NOT IN (SELECT id FROM inbox JOIN app ON name = app)"
      "  OR typeof (payload) = 'integer' AND +payload NOT IN (SELECT id FROM shared);"
      "DELETE FROM shared WHERE id IN unused_shared;"
      "UPDATE inbox SET (pending, bytes) = (0, 0);"
      "UPDATE inbox SET (pending, bytes) = (number, size) FROM (SELECT inbox, count (*) AS number,"
      "  sum (bytes) AS size FROM entry GROUP BY 1) WHERE id = inbox");
  relay_db_run (self, "UPDATE inbox SET missed = ?", DB_VALUES (DB_INT (g_get_real_time ())));
  relay_inboxes_skip_ids (self);
}

/* Makes a database at `path` of what can be read from `self`, in the format of that, and migrates
 * it. */
static gboolean
salvage (RelayStore *self, const char *path, gboolean with_messages, GError **error)
{
  g_autoptr (RelayStore) copy = new_store (NULL);
  gint64 version = 0;

  g_unlink (path);
  if (!create_file (path, error))
    return FALSE;
  if (self->db != NULL) {
    /* With this, SQLite reads a file that is cut short, or whose schema is partly lost. */
    relay_db_script (self, "PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON");
    version = relay_db_integer (self, "PRAGMA user_version", NULL);
    version = CLAMP (version, 0, relay_schema_get_version ());
    g_clear_error (&self->failure);
  }

  relay_vfs_clean_pages (copy->vfs);
  if (sqlite3_open_v2 (path, &copy->db, SQLITE_OPEN_READWRITE, relay_vfs_get_name (copy->vfs)) !=
      SQLITE_OK)
    relay_db_fail (copy, SQLITE_CANTOPEN, sqlite3_errmsg (copy->db));
  relay_db_script (
      copy, NEW_FILE_SETTINGS
      "; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY; BEGIN");
  relay_schema_migrate (copy, 0, version);
  copy_tables (copy, self->db, with_messages);
  relay_schema_migrate (copy, version, relay_schema_get_version ());
  repair (copy);
  relay_db_script (copy, "COMMIT");
  if (copy->failure == NULL)
    return TRUE;
  g_propagate_error (error, relay_db_take_failure (copy));
  g_unlink (path);
  return FALSE;
}

/* If the disk has no room for the messages, the sign-ins go over without them. */
static gboolean
replace_damaged (RelayStore *self, const char *path, const GError *damage, GError **error)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *stamp = g_date_time_format (now, "%Y%m%dT%H%M%S.%fZ");
  g_autofree char *aside = g_strconcat (path, ".damaged-", stamp, NULL);
  g_autofree char *log = g_strconcat (path, "-wal", NULL);
  g_autofree char *log_aside = g_strconcat (aside, "-wal", NULL);
  g_autofree char *copy = g_strconcat (path, SALVAGE_SUFFIX, NULL);

  if (!mark_as_new (path, error) ||
      (!salvage (self, copy, TRUE, NULL) && !salvage (self, copy, FALSE, error)))
    return FALSE;
  close_database (self);
  if ((g_rename (log, log_aside) != 0 && errno != ENOENT) || g_rename (path, aside) != 0 ||
      g_rename (copy, path) != 0)
    return set_system_error (error);

  relay_warning (
      "database-damaged", NULL,
      "The database is damaged (%s). It was set aside as %s, and what could be read of it "
      "is in a new one.",
      damage->message, aside);
  return TRUE;
}

RelayStore *
relay_store_open (const char *folder, GError **error)
{
  g_autoptr (RelayStore) self = new_store (folder);
  g_autofree char *path = NULL;
  g_autofree char *copy = NULL;
  g_autoptr (GError) failure = NULL;

  if (folder == NULL)
    return open_database (self, ":memory:", FALSE, error) ? g_steal_pointer (&self) : NULL;

  path = g_build_filename (folder, RELAY_STORE_FILE, NULL);
  copy = g_strconcat (path, SALVAGE_SUFFIX, NULL);
  /* The last run may have ended between the two renames. */
  if (!g_file_test (path, G_FILE_TEST_EXISTS) && g_rename (copy, path) == 0)
    relay_message ("database-salvaged", NULL, "Using the database that was salvaged");
  if (!open_file (self, path, &failure) && is_damage (failure)) {
    g_autoptr (GError) damage = g_steal_pointer (&failure);

    if (replace_damaged (self, path, damage, &failure))
      open_file (self, path, &failure);
  }
  if (failure != NULL) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED, _ ("Cannot open %s: %s"),
                 path, failure->message);
    return NULL;
  }
  return g_steal_pointer (&self);
}
