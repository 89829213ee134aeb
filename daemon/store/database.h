/* Statements and their failures, for the files of the store. */
#pragma once

#include "core/ports/store.h"

#include <sqlite3.h>

/* Its codes are SQLite's. */
#define RELAY_SQLITE_ERROR (relay_sqlite_error_quark ())
GQuark relay_sqlite_error_quark (void);

struct RelayStore {
  sqlite3 *db;
  GHashTable *statements; /* the address of its SQL → sqlite3_stmt (owned) */
  gint64 last_entry_id;
  gint64 expiry_date;
  GPtrArray *apps_with_drops; /* (owned) (nullable) */

  /* About the open transaction. */
  GError *failure;     /* (nullable): the first one */
  GHashTable *tallies; /* inbox → RelayTally (owned) */
  gboolean freed_space;
  gboolean wipe_due;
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

/* A message takes six columns in a row, in this order. */
#define DB_MESSAGE_COLUMNS "received, qos, topic, content_type, user_properties, payload"
#define DB_MESSAGE(m)                                                                           \
  DB_INT ((m)->received), DB_INT ((m)->qos), DB_TEXT ((m)->topic), DB_TEXT ((m)->content_type), \
      relay_db_variant ((m)->user_properties),                                                  \
      DB_BLOB ((m)->payload_length > 0 ? (const void *) (m)->payload : "", (m)->payload_length)

RelayValue relay_db_variant (GVariant *value);
/* Copies the columns from `first` on. */
void relay_db_copy_message (RelayStore *self, RelayRows *rows, int first, RelayMessage *message);
/* To go: use relay_db_copy_message(). */
void relay_db_read_message (RelayRows *rows, int first, RelayMessage *message);
void relay_db_clear_message (RelayMessage *message);
