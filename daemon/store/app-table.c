/* Stored apps, their subscriptions, and the topics that a broker still holds for nobody. */
#include "store/inbox-table.h"

#define APP_COLUMNS                                                                        \
  "inbox, client_id, kind, credential_key, expires, signed_in, flags, endpoint, provider," \
  " dial_url, client_id_suffix, data_marker"
#define APP_VALUES "?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13"
#define INBOX_KEY(r) \
  DB_TEXT ((r)->name), DB_TEXT ((r)->url), DB_TEXT ((r)->project), DB_TEXT ((r)->user_id)

void
relay_store_load_apps (RelayStore *self, RelayAppVisitor visit, gpointer user_data)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self,
      "SELECT name, url, project, user_id, app.client_id, kind, credential_key, expires,"
      " signed_in, flags, inbox, endpoint, provider, dial_url, client_id_suffix, data_marker"
      " FROM app JOIN inbox ON inbox.id = app.inbox ORDER BY position",
      NULL);

  while (relay_db_next (self, rows)) {
    RelayAppRecord record = {
        .name = relay_db_text (rows, 0),
        .url = relay_db_text (rows, 1),
        .project = relay_db_text (rows, 2),
        .user_id = relay_db_text (rows, 3),
        .client_id = relay_db_text (rows, 4),
        .kind = sqlite3_column_int (rows, 5),
        .credential_key = relay_db_text (rows, 6),
        .expires = sqlite3_column_int64 (rows, 7),
        .signed_in = sqlite3_column_int64 (rows, 8),
        .flags = (guint) sqlite3_column_int (rows, 9),
        .endpoint = relay_db_text (rows, 11),
        .provider = relay_db_text (rows, 12),
        .dial_url = relay_db_text (rows, 13),
        .client_id_suffix = relay_db_text (rows, 14),
        .data_marker = relay_db_text (rows, 15),
    };

    visit (&record, sqlite3_column_int64 (rows, 10), user_data);
  }
}

void
relay_store_load_subscriptions (RelayStore *self, RelaySubscriptionVisitor visit,
                                gpointer user_data)
{
  g_autoptr (RelayRows) rows =
      relay_db_query (self, "SELECT app, topic, flags, title FROM subscription", NULL);

  while (relay_db_next (self, rows)) {
    RelayTopicOptions options = {(guint) sqlite3_column_int (rows, 2),
                                 (char *) relay_db_text (rows, 3)};

    visit (relay_db_text (rows, 0), relay_db_text (rows, 1), &options, user_data);
  }
}

static RelayValue
text_or_empty (const char *text)
{
  return DB_TEXT (text != NULL ? text : "");
}

gint64
relay_store_save_app (RelayStore *self, const RelayAppRecord *record)
{
  gint64 inbox = relay_db_integer (
      self, "SELECT id FROM inbox WHERE (app, url, project, user_id) = (?, ?, ?, ?)",
      DB_VALUES (INBOX_KEY (record)));

  if (inbox == 0) {
    inbox = relay_inboxes_choose_id (self);
    relay_db_run (self, "INSERT INTO inbox (id, app, url, project, user_id) VALUES (?, ?, ?, ?, ?)",
                  DB_VALUES (DB_INT (inbox), INBOX_KEY (record)));
    relay_vfs_want_reserve (self->vfs);
  }
  /* REPLACE would delete the row first, and with it the rows that refer to it. */
  relay_db_run (self,
                "INSERT INTO app (name, position, " APP_COLUMNS ")"
                " VALUES (?1, (SELECT ifnull (max (position), 0) + 1 FROM app), " APP_VALUES ")"
                " ON CONFLICT DO UPDATE SET (" APP_COLUMNS ") = (" APP_VALUES ")",
                DB_VALUES (DB_TEXT (record->name), DB_INT (inbox), DB_TEXT (record->client_id),
                           DB_INT (record->kind), DB_TEXT (record->credential_key),
                           DB_INT (record->expires), DB_INT (record->signed_in),
                           DB_INT (record->flags), text_or_empty (record->endpoint),
                           text_or_empty (record->provider), text_or_empty (record->dial_url),
                           text_or_empty (record->client_id_suffix),
                           text_or_empty (record->data_marker)));
  return inbox;
}

void
relay_store_set_app_flags (RelayStore *self, const char *app, guint flags)
{
  relay_db_run (self, "UPDATE app SET flags = ?2 WHERE name = ?1",
                DB_VALUES (DB_TEXT (app), DB_INT (flags)));
}

void
relay_store_save_subscription (RelayStore *self, const char *app, const char *topic,
                               const RelayTopicOptions *options)
{
  relay_db_run (self, "REPLACE INTO subscription (app, topic, flags, title) VALUES (?, ?, ?, ?)",
                DB_VALUES (DB_TEXT (app), DB_TEXT (topic), DB_INT (options->flags),
                           DB_TEXT (options->title)));
}

void
relay_store_remove_subscription (RelayStore *self, const char *app, const char *topic)
{
  relay_store_allow_reserve (self);
  relay_db_run (self, "DELETE FROM subscription WHERE (app, topic) = (?, ?)",
                DB_VALUES (DB_TEXT (app), DB_TEXT (topic)));
}

void
relay_store_add_leftover (RelayStore *self, const char *account, const char *app, const char *topic)
{
  relay_db_run (self, "INSERT OR IGNORE INTO leftover VALUES (?, ?, ifnull (?, ''))",
                DB_VALUES (DB_TEXT (account), DB_TEXT (topic), DB_TEXT (app)));
}

void
relay_store_remove_leftover (RelayStore *self, const char *account, const char *topic)
{
  relay_db_run (self, "DELETE FROM leftover WHERE (account, topic) = (?, ?)",
                DB_VALUES (DB_TEXT (account), DB_TEXT (topic)));
}

GStrv
relay_store_list_leftovers (RelayStore *self, const char *account)
{
  g_autoptr (GStrvBuilder) topics = g_strv_builder_new ();
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT DISTINCT topic FROM leftover WHERE account = ?", DB_VALUES (DB_TEXT (account)));

  while (relay_db_next (self, rows))
    g_strv_builder_add (topics, relay_db_text (rows, 0));
  return g_strv_builder_end (topics);
}
