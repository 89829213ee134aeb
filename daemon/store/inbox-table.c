/* The counters and dates of each inbox. */
#include "store/inbox-table.h"

struct RelayInboxes {
  GHashTable *tallies;         /* inbox → RelayTally (owned) */
  GHashTable *apps_with_drops; /* a set of names (owned) */
};

RelayInboxes *
relay_inboxes_new (void)
{
  RelayInboxes *inboxes = g_new (RelayInboxes, 1);

  inboxes->tallies = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  inboxes->apps_with_drops = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return inboxes;
}

void
relay_inboxes_free (RelayInboxes *inboxes)
{
  g_hash_table_unref (inboxes->tallies);
  g_hash_table_unref (inboxes->apps_with_drops);
  g_free (inboxes);
}

static RelayTally *
ensure_tally (RelayStore *self, gint64 inbox)
{
  RelayTally *tally = g_hash_table_lookup (self->inboxes->tallies, &inbox);

  if (tally == NULL) {
    tally = g_new0 (RelayTally, 1);
    tally->inbox = inbox;
    g_hash_table_insert (self->inboxes->tallies, &tally->inbox, tally);
  }
  return tally;
}

static void
advance (gint64 *date, gint64 later)
{
  *date = MAX (*date, later);
}

void
relay_store_set_missed (RelayStore *self, gint64 inbox, gint64 date)
{
  advance (&ensure_tally (self, inbox)->missed, date);
}

void
relay_store_set_last_received (RelayStore *self, gint64 inbox, gint64 date)
{
  advance (&ensure_tally (self, inbox)->last_received, date);
}

void
relay_store_set_last_connected (RelayStore *self, gint64 inbox, gint64 date)
{
  advance (&ensure_tally (self, inbox)->last_connected, date);
}

void
relay_inboxes_count_entries (RelayStore *self, gint64 inbox, gint64 entries, gint64 bytes)
{
  RelayTally *tally = ensure_tally (self, inbox);

  tally->pending += entries;
  tally->bytes += bytes;
}

void
relay_inboxes_count_drops (RelayStore *self, gint64 inbox, gint64 entries, gint64 date)
{
  g_autoptr (RelayRows) app = relay_db_query (self,
                                              "SELECT name FROM app JOIN inbox ON (inbox.app, "
                                              "inbox.id) = (name, app.inbox) WHERE inbox.id = ?",
                                              DB_VALUES (DB_INT (inbox)));

  ensure_tally (self, inbox)->dropped += entries;
  relay_store_set_missed (self, inbox, date);
  if (relay_db_next (self, app))
    g_hash_table_add (self->inboxes->apps_with_drops, g_strdup (relay_db_text (app, 0)));
}

GStrv
relay_store_take_apps_with_drops (RelayStore *self)
{
  GHashTable *apps = self->inboxes->apps_with_drops;
  GStrv names;

  if (g_hash_table_size (apps) == 0)
    return NULL;
  names = (GStrv) g_hash_table_get_keys_as_array (apps, NULL);
  g_hash_table_steal_all (apps);
  return names;
}

void
relay_inboxes_write (RelayStore *self, RelayTallyFunc trim)
{
  GHashTableIter iter;
  RelayTally *tally;

  g_hash_table_iter_init (&iter, self->inboxes->tallies);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &tally)) {
    trim (self, tally);
    relay_db_run (self,
                  "UPDATE inbox SET pending = pending + ?2, bytes = bytes + ?3,"
                  " dropped = dropped + ?4, missed = max (missed, ?5),"
                  " last_received = max (last_received, ?6),"
                  " last_connected = max (last_connected, ?7) WHERE id = ?1",
                  DB_VALUES (DB_INT (tally->inbox), DB_INT (tally->pending), DB_INT (tally->bytes),
                             DB_INT (tally->dropped), DB_INT (tally->missed),
                             DB_INT (tally->last_received), DB_INT (tally->last_connected)));
  }
  g_hash_table_remove_all (self->inboxes->tallies);
}

RelayCounters
relay_store_get_counters (RelayStore *self, gint64 inbox)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self,
      "SELECT pending, dropped, missed, last_received, last_connected FROM inbox WHERE id = ?",
      DB_VALUES (DB_INT (inbox)));

  if (!relay_db_next (self, rows))
    return (RelayCounters){0};
  return (RelayCounters){
      .pending = (guint64) sqlite3_column_int64 (rows, 0),
      .dropped = (guint64) sqlite3_column_int64 (rows, 1),
      .missed = sqlite3_column_int64 (rows, 2),
      .last_received = sqlite3_column_int64 (rows, 3),
      .last_connected = sqlite3_column_int64 (rows, 4),
  };
}
