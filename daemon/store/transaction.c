/* Transactions, and the care of the file that follows a commit. */
#include "config.h"

#include "push-relay-error.h"
#include "store/inbox-table.h"

#include <glib/gi18n-lib.h>

/* Free pages are left for reuse up to this number (4 MiB), or three quarters of the file. */
#define SPARE_PAGES 1024

static void
empty_log (RelayStore *self)
{
  relay_db_script (self, "PRAGMA wal_checkpoint (TRUNCATE)");
}

/* Free pages keep their bytes, and rows leave copies behind when they move between pages. Only
 * rewriting the file is sure, and that stays due until it has worked. */
static void
wipe (RelayStore *self)
{
  relay_db_script (self, "VACUUM");
  empty_log (self);
  relay_db_script (self, "UPDATE state SET wipe_due = 0");
}

static void
give_space_back (RelayStore *self)
{
  gint64 free_pages = relay_db_integer (self, "PRAGMA freelist_count", NULL);

  if (free_pages > SPARE_PAGES &&
      free_pages > relay_db_integer (self, "PRAGMA page_count", NULL) / 4 * 3) {
    relay_db_script (self, "PRAGMA incremental_vacuum");
    empty_log (self);
  }
}

static void
tidy_file (RelayStore *self)
{
  if (self->wipe_due)
    wipe (self);
  else if (self->freed_space)
    give_space_back (self);
  self->wipe_due = self->freed_space = FALSE;

  if (self->failure != NULL) {
    g_message ("Cannot compact the database for now: %s", self->failure->message);
    g_clear_error (&self->failure);
    empty_log (self);
    g_clear_error (&self->failure);
  }
}

static void
roll_back (RelayStore *self)
{
  g_hash_table_remove_all (self->tallies);
  self->wipe_due = self->freed_space = FALSE;
  if (!sqlite3_get_autocommit (self->db))
    relay_db_script (self, "ROLLBACK");
  /* On a full disk, the next transaction can then reuse the room that the log already has. */
  relay_db_script (self, "PRAGMA wal_checkpoint (RESTART)");
  g_clear_error (&self->failure);
}

void
relay_store_begin (RelayStore *self)
{
  g_assert (sqlite3_get_autocommit (self->db) && self->failure == NULL);
  relay_db_run (self, "BEGIN", NULL);
}

void
relay_store_begin_unflushed (RelayStore *self)
{
  relay_store_begin (self);
}

gboolean
relay_store_flush (RelayStore *self, GError **error)
{
  return TRUE;
}

gboolean
relay_store_should_commit (RelayStore *self)
{
  return FALSE;
}

gboolean
relay_store_commit (RelayStore *self, GError **error)
{
  g_autoptr (GError) failure = NULL;

  relay_inboxes_settle (self);
  relay_db_run (self, "COMMIT", NULL);
  failure = g_steal_pointer (&self->failure);
  if (failure == NULL) {
    tidy_file (self);
    return TRUE;
  }

  roll_back (self);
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

void
relay_store_try_writing (RelayStore *self, gsize bytes)
{
  relay_db_run (self, "UPDATE state SET trial = randomblob (?1)", DB_VALUES (DB_INT (bytes)));
  relay_db_run (self, "UPDATE state SET trial = NULL", NULL);
}
