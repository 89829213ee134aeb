/* Statements and their failures, for the files of the store. */
#pragma once

#include "core/ports/store.h"
#include "store/vfs.h"

#include <sqlite3.h>

/* Its codes are SQLite's. */
#define RELAY_SQLITE_ERROR (relay_sqlite_error_quark ())
GQuark relay_sqlite_error_quark (void);

#define RELAY_PAGE_SIZE 4096

typedef struct RelayInboxes RelayInboxes;
typedef struct RelayMaintenance RelayMaintenance;

struct RelayStore {
  /* open.c */
  sqlite3 *db;
  RelayVfs *vfs;
  gboolean on_disk;
  gboolean is_ready;
  RelayInboxes *inboxes;
  RelayMaintenance *maintenance;

  /* database.c */
  GHashTable *statements; /* the address of its SQL → sqlite3_stmt (owned) */
  GError *failure;        /* (nullable): the transaction's first */
  guint64 bytes_bound;    /* in blobs, ever */

  /* transaction.c */
  gint64 changes_at_begin;
  guint64 bytes_at_begin;
  gint64 reserved_entry_id; /* no id on disk or handed out is higher */
  gboolean unflushed_mode;
  gboolean may_use_reserve;
  gboolean log_in_doubt;
  gboolean shrink_due;

  /* inbox-table.c */
  gint64 last_entry_id;
};

typedef struct {
  int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB; NULL data binds NULL */
  gint64 number;
  const void *data;
} RelayValue;

#define DB_INT(value) ((RelayValue){SQLITE_INTEGER, (gint64) (value), NULL})
#define DB_TEXT(text) ((RelayValue){SQLITE_TEXT, -1, (text)})
#define DB_BLOB(data, length) ((RelayValue){SQLITE_BLOB, (gint64) (length), (data)})
/* The values for ?1, ?2, … They are not copied, and must outlive the statement's last row. */
#define DB_VALUES(...) ((const RelayValue[]){__VA_ARGS__, {0}})

/* A statement that is being read. Leaving the scope of its g_autoptr ends the reading. */
typedef sqlite3_stmt RelayRows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayRows, sqlite3_reset)

/* `sql` is a literal: it is prepared once. `values` may be NULL. Returns NULL after a failure. */
RelayRows *relay_db_query (RelayStore *self, const char *sql, const RelayValue *values);
gboolean relay_db_next (RelayStore *self, RelayRows *rows);
const char *relay_db_text (RelayRows *rows, int column);

/* The first column of the first row, or 0. */
gint64 relay_db_integer (RelayStore *self, const char *sql, const RelayValue *values);
/* Returns how many rows an INSERT, UPDATE or DELETE changed. */
int relay_db_run (RelayStore *self, const char *sql, const RelayValue *values);
/* For statements that are seldom run, several at a time. */
void relay_db_script (RelayStore *self, const char *sql);

/* Does nothing if the transaction has failed already. `code` is SQLite's. */
void relay_db_fail (RelayStore *self, int code, const char *message);
/* Returns the failure, or NULL, and lets statements run again. */
GError *relay_db_take_failure (RelayStore *self);

/* A message takes six columns in a row, in this order. For a shared message, `payload` holds the id
 * of a row of `shared`, which has the last three. */
#define DB_MESSAGE_COLUMNS "received, qos, topic, content_type, user_properties, payload"
#define DB_MESSAGE(m) \
  DB_INT ((m)->received), DB_INT ((m)->qos), DB_TEXT ((m)->topic), DB_MESSAGE_BODY (m)
#define DB_MESSAGE_BODY(m)                               \
  DB_TEXT ((m)->shared != 0 ? NULL : (m)->content_type), \
      relay_db_variant ((m)->shared != 0 ? NULL : (m)->user_properties), relay_db_payload (m)

RelayValue relay_db_variant (GVariant *value);
RelayValue relay_db_payload (const RelayMessage *message);
/* Copies the columns from `first` on. */
void relay_db_copy_message (RelayStore *self, RelayRows *rows, int first, RelayMessage *message);
void relay_db_clear_message (RelayMessage *message);
