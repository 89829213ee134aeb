/* Transactions: committing, flushing, and recovering from a failure. */
#include "config.h"

#include "store/transaction.h"

#include "push-relay-error.h"
#include "store/inbox-table.h"

#include <glib/gi18n-lib.h>

/* Free pages are left for reuse up to this number (4 MiB), or three quarters of the file. */
#define SPARE_PAGES 1024

#define MAX_BATCH_ROWS 4096
#define MAX_BATCH_BYTES ((gsize) 2 * 1024 * 1024)

/* Entry ids are reserved this far ahead, so only one commit in that many waits for them. */
#define RESERVED_IDS 4096

/* Returns TRUE if there was no failure to report. */
static gboolean
report_failure (RelayStore *self, GError **error)
{
  g_autoptr (GError) failure = relay_db_take_failure (self);

  if (failure == NULL)
    return TRUE;
  if (failure->code == SQLITE_CORRUPT || failure->code == SQLITE_NOTADB)
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                 _ ("The database %s is damaged. Restart push-relayd, which then sets it aside."),
                 sqlite3_db_filename (self->db, "main"));
  else
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED,
                 _ ("Cannot write to %s (%s). Make room on that disk, or check it."),
                 sqlite3_db_filename (self->db, "main"), failure->message);
  return FALSE;
}

/* Puts the log's pages on disk in the database. The next transaction then writes the log from its
 * start, which takes no new room. */
static void
checkpoint (RelayStore *self)
{
  relay_db_script (self, "PRAGMA wal_checkpoint (RESTART)");
  if (self->failure == NULL)
    self->log_in_doubt = FALSE;
}

/* After a failed flush the kernel forgets which pages it has not written, so a second flush would
 * prove nothing. A checkpoint writes them anew. */
static void
flush_log (RelayStore *self)
{
  sqlite3_file *log = NULL;

  if (!self->log_in_doubt && relay_vfs_is_log_dirty (self->vfs)) {
    sqlite3_file_control (self->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    self->log_in_doubt = log->pMethods->xSync (log, SQLITE_SYNC_NORMAL) != SQLITE_OK;
  }
  if (self->log_in_doubt)
    checkpoint (self);
}

gboolean
relay_transaction_empty_log (RelayStore *self, GError **error)
{
  relay_db_script (self, "PRAGMA wal_checkpoint (TRUNCATE)");
  relay_vfs_fill_reserve (self->vfs);
  return report_failure (self, error);
}

static void
begin (RelayStore *self, gboolean unflushed)
{
  g_assert (sqlite3_get_autocommit (self->db) && self->failure == NULL);
  if (unflushed != self->unflushed_mode)
    relay_db_script (self, unflushed ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL");
  if (self->failure == NULL)
    self->unflushed_mode = unflushed;
  self->changes_at_begin = sqlite3_total_changes64 (self->db);
  self->bytes_at_begin = self->bytes_bound;
  relay_db_run (self, "BEGIN", NULL);
}

void
relay_store_begin (RelayStore *self)
{
  begin (self, FALSE);
}

void
relay_store_begin_unflushed (RelayStore *self)
{
  begin (self, TRUE);
}

void
relay_store_allow_reserve (RelayStore *self)
{
  self->may_use_reserve = TRUE;
  relay_vfs_allow_reserve (self->vfs, TRUE);
}

gboolean
relay_store_should_commit (RelayStore *self)
{
  return sqlite3_total_changes64 (self->db) - self->changes_at_begin >= MAX_BATCH_ROWS ||
         self->bytes_bound - self->bytes_at_begin >= MAX_BATCH_BYTES;
}

/* New pages go to the log first. If the database had no room for them later, the log could never
 * be emptied, and nothing could be deleted. */
static void
allocate_pages (RelayStore *self)
{
  sqlite3_int64 size = relay_db_integer (self, "PRAGMA page_count", NULL) * RELAY_PAGE_SIZE;

  if (self->on_disk && self->failure == NULL &&
      sqlite3_file_control (self->db, "main", SQLITE_FCNTL_SIZE_HINT, &size) != SQLITE_OK)
    relay_db_fail (self, SQLITE_FULL, sqlite3_errstr (SQLITE_FULL));
}

static void
look_for_spare_pages (RelayStore *self, gboolean disk_is_full)
{
  gint64 free_pages = relay_db_integer (self, "PRAGMA freelist_count", NULL);

  if (free_pages == 0)
    self->shrink_due = FALSE;
  else if (disk_is_full ||
           (free_pages > SPARE_PAGES &&
            free_pages > relay_db_integer (self, "PRAGMA page_count", NULL) / 4 * 3))
    self->shrink_due = TRUE;
}

/* The commit itself. A failure stays in `self`. */
static void
write_transaction (RelayStore *self)
{
  gboolean reserves_ids = self->last_entry_id > self->reserved_entry_id;

  relay_inboxes_prepare_commit (self);
  if (sqlite3_txn_state (self->db, NULL) != SQLITE_TXN_WRITE)
    reserves_ids = FALSE;
  else if (!self->may_use_reserve)
    allocate_pages (self);
  if (reserves_ids)
    relay_db_run (self, "UPDATE state SET last_entry_id = ?",
                  DB_VALUES (DB_INT (self->last_entry_id + RESERVED_IDS)));
  relay_db_run (self, "COMMIT", NULL);

  if (reserves_ids && self->failure == NULL) {
    flush_log (self);
    if (self->failure == NULL)
      self->reserved_entry_id = self->last_entry_id + RESERVED_IDS;
  }
}

gboolean
relay_store_commit (RelayStore *self, GError **error)
{
  gboolean committed, used_reserve;

  write_transaction (self);
  committed = report_failure (self, error);
  used_reserve = relay_vfs_take_reserve_used (self->vfs);
  if (committed && self->may_use_reserve)
    look_for_spare_pages (self, used_reserve);
  if (!sqlite3_get_autocommit (self->db))
    relay_db_script (self, "ROLLBACK");
  if (!committed || used_reserve)
    checkpoint (self);
  /* Neither is a part of the transaction, and the next one meets the same failure if it lasts. */
  report_failure (self, NULL);

  self->may_use_reserve = FALSE;
  relay_vfs_allow_reserve (self->vfs, FALSE);
  return committed;
}

void
relay_transaction_commit_part (RelayStore *self)
{
  write_transaction (self);
  if (relay_vfs_take_reserve_used (self->vfs)) {
    checkpoint (self);
    self->shrink_due = TRUE;
  }
  relay_db_run (self, "BEGIN", NULL);
}

gboolean
relay_store_flush (RelayStore *self, GError **error)
{
  flush_log (self);
  return report_failure (self, error);
}

void
relay_store_try_writing (RelayStore *self, gsize bytes)
{
  relay_db_run (self, "UPDATE state SET trial = randomblob (?1)", DB_VALUES (DB_INT (bytes)));
  relay_db_run (self, "UPDATE state SET trial = NULL", NULL);
}
