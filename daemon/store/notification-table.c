/* Stored notifications (the table `notice`), the counts of summaries, and the apps' settings. */
#include "core/ports/notification-store.h"

#include "store/database.h"

/* A notification without a message has its kind as its tag. No message can have these tags, as they
 * are not UTF-8. */
#define SUMMARY_TAG "\xffmore"
#define SIGN_IN_TAG "\xffsign-in"

#define CURRENT_INBOX "(SELECT inbox FROM app WHERE name = ?1)"

static const char *
get_stored_tag (const RelayNotificationRecord *record)
{
  if (record->kind == RELAY_NOTIFICATION_MESSAGE)
    return record->tag;
  return record->kind == RELAY_NOTIFICATION_SUMMARY ? SUMMARY_TAG : SIGN_IN_TAG;
}

static RelayNotificationKind
get_kind (const char *tag)
{
  if (g_strcmp0 (tag, SUMMARY_TAG) == 0)
    return RELAY_NOTIFICATION_SUMMARY;
  return g_strcmp0 (tag, SIGN_IN_TAG) == 0 ? RELAY_NOTIFICATION_SIGN_IN
                                           : RELAY_NOTIFICATION_MESSAGE;
}

static GVariant *
copy_buttons (RelayRows *rows, int column)
{
  const void *data = sqlite3_column_blob (rows, column);
  g_autoptr (GBytes) bytes = g_bytes_new (data, (gsize) sqlite3_column_bytes (rows, column));

  if (data == NULL)
    return NULL;
  return g_variant_ref_sink (
      g_variant_new_from_bytes (G_VARIANT_TYPE (RELAY_BUTTONS_TYPE), bytes, FALSE));
}

static void
load_settings (RelayStore *self, const RelayNotificationVisitor *visitor, gpointer user_data)
{
  g_autoptr (RelayRows) rows =
      relay_db_query (self,
                      "SELECT app, muted, muted_until, badge, had_desktop_file, asked_to_sign_in,"
                      " name FROM notification_setting",
                      NULL);

  while (relay_db_next (self, rows)) {
    RelayNotificationSettings settings = {
        .muted = sqlite3_column_int (rows, 1),
        .muted_until = sqlite3_column_int64 (rows, 2),
        .badge = (guint32) sqlite3_column_int64 (rows, 3),
        .had_desktop_file = sqlite3_column_int (rows, 4),
        .asked_to_sign_in = sqlite3_column_int (rows, 5),
        .name = (char *) relay_db_text (rows, 6),
    };

    visitor->settings (relay_db_text (rows, 0), &settings, user_data);
  }
}

static void
load_records (RelayStore *self, const RelayNotificationVisitor *visitor, gpointer user_data)
{
  g_autoptr (RelayRows) rows = relay_db_query (
      self,
      "SELECT name, notice.id, iif (notice.inbox = app.inbox, state, ?1), created, topic, tag,"
      " message_id, fallback_title, report_opened, critical, replacement, server, server_id,"
      " count, buttons, image_path, crashes FROM notice JOIN inbox ON inbox.id = notice.inbox"
      " JOIN app ON name = inbox.app ORDER BY notice.id",
      DB_VALUES (DB_INT (RELAY_NOTIFICATION_GONE)));

  while (relay_db_next (self, rows)) {
    g_autoptr (GVariant) buttons = copy_buttons (rows, 14);
    RelayNotificationKind kind = get_kind (relay_db_text (rows, 5));
    RelayNotificationRecord record = {
        .id = sqlite3_column_int64 (rows, 1),
        .kind = kind,
        .state = sqlite3_column_int (rows, 2),
        .created = sqlite3_column_int64 (rows, 3),
        .topic = (char *) relay_db_text (rows, 4),
        .tag = kind == RELAY_NOTIFICATION_MESSAGE ? (char *) relay_db_text (rows, 5) : NULL,
        .message_id = (char *) relay_db_text (rows, 6),
        .fallback_title = (char *) relay_db_text (rows, 7),
        .report_opened = sqlite3_column_int (rows, 8),
        .critical = sqlite3_column_int (rows, 9),
        .replacement = sqlite3_column_int (rows, 10),
        .place = {(char *) relay_db_text (rows, 11), (guint32) sqlite3_column_int64 (rows, 12)},
        .count = (guint64) sqlite3_column_int64 (rows, 13),
        .buttons = buttons,
        .image_path = (char *) relay_db_text (rows, 15),
        .crashes = (guint) sqlite3_column_int (rows, 16),
    };

    visitor->notification (relay_db_text (rows, 0), &record, user_data);
  }
}

static void
load_counts (RelayStore *self, const RelayNotificationVisitor *visitor, gpointer user_data)
{
  g_autoptr (RelayRows) rows =
      relay_db_query (self,
                      "SELECT app, topic, count, shown, updated FROM notification_count"
                      " WHERE inbox IN (SELECT inbox FROM app)",
                      NULL);

  while (relay_db_next (self, rows)) {
    RelayTopicCount count = {
        .topic = relay_db_text (rows, 1),
        .count = (guint64) sqlite3_column_int64 (rows, 2),
        .shown = (guint64) sqlite3_column_int64 (rows, 3),
        .updated = sqlite3_column_int64 (rows, 4),
    };

    visitor->count (relay_db_text (rows, 0), &count, user_data);
  }
}

void
relay_store_load_notifications (RelayStore *self, const RelayNotificationVisitor *visitor,
                                gpointer user_data)
{
  load_settings (self, visitor, user_data);
  load_records (self, visitor, user_data);
  load_counts (self, visitor, user_data);
}

gint64
relay_store_add_notification (RelayStore *self, const char *app,
                              const RelayNotificationRecord *record, const RelayMessage *message)
{
  static const RelayMessage no_message = {0};

  if (message == NULL)
    message = &no_message;
  relay_db_run (self,
                "INSERT INTO notice (inbox, created, tag, message_id, fallback_title,"
                " report_opened, critical, replacement, " DB_MESSAGE_COLUMNS ")"
                " VALUES (" CURRENT_INBOX ", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                DB_VALUES (DB_TEXT (app), DB_INT (record->created),
                           DB_TEXT (get_stored_tag (record)), DB_TEXT (record->message_id),
                           DB_TEXT (record->fallback_title), DB_INT (record->report_opened),
                           DB_INT (record->critical), DB_INT (record->replacement),
                           DB_MESSAGE (message)));
  return sqlite3_last_insert_rowid (self->db);
}

void
relay_store_update_notification (RelayStore *self, const RelayNotificationRecord *record,
                                 gboolean keep_message)
{
  relay_db_run (self,
                "UPDATE notice SET (state, server, server_id, count, buttons, image_path, crashes)"
                " = (?2, ?3, ?4, ?5, ?6, ?7, ?8) WHERE id = ?1",
                DB_VALUES (DB_INT (record->id), DB_INT (record->state),
                           DB_TEXT (record->place.server), DB_INT (record->place.id),
                           DB_INT (record->count), relay_db_variant (record->buttons),
                           DB_TEXT (record->image_path), DB_INT (record->crashes)));
  if (!keep_message)
    relay_db_run (self, "UPDATE notice SET payload = NULL WHERE id = ?",
                  DB_VALUES (DB_INT (record->id)));
}

void
relay_store_set_notification_crashes (RelayStore *self, gint64 id, guint crashes)
{
  relay_db_run (self, "UPDATE notice SET crashes = ?2 WHERE id = ?1",
                DB_VALUES (DB_INT (id), DB_INT (crashes)));
}

void
relay_store_remove_notification (RelayStore *self, gint64 id)
{
  relay_db_run (self, "DELETE FROM notice WHERE id = ?", DB_VALUES (DB_INT (id)));
}

RelayNotificationBody *
relay_store_read_notification (RelayStore *self, gint64 id)
{
  RelayNotificationBody *body;
  g_autoptr (RelayRows) rows = relay_db_query (
      self,
      "SELECT notice.inbox, url, endpoint, " DB_MESSAGE_COLUMNS
      " FROM notice JOIN inbox ON inbox.id = notice.inbox JOIN app ON name = inbox.app"
      " WHERE notice.id = ? AND topic NOTNULL AND payload NOTNULL",
      DB_VALUES (DB_INT (id)));

  if (!relay_db_next (self, rows))
    return NULL;

  body = g_new0 (RelayNotificationBody, 1);
  body->inbox = sqlite3_column_int64 (rows, 0);
  body->push_url = g_strdup (relay_db_text (rows, 1));
  body->endpoint = g_strdup (relay_db_text (rows, 2));
  relay_db_copy_message (self, rows, 3, &body->message);
  return body;
}

void
relay_notification_body_free (RelayNotificationBody *body)
{
  relay_db_clear_message (&body->message);
  g_free (body->push_url);
  g_free (body->endpoint);
  g_free (body);
}

void
relay_store_save_topic_count (RelayStore *self, const char *app, const RelayTopicCount *count)
{
  if (count->count == 0)
    relay_db_run (self, "DELETE FROM notification_count WHERE (app, topic) = (?, ?)",
                  DB_VALUES (DB_TEXT (app), DB_TEXT (count->topic)));
  else
    relay_db_run (self,
                  "REPLACE INTO notification_count VALUES (?1, ?2, " CURRENT_INBOX ", ?3, ?4, ?5)",
                  DB_VALUES (DB_TEXT (app), DB_TEXT (count->topic), DB_INT (count->count),
                             DB_INT (count->shown), DB_INT (count->updated)));
}

void
relay_store_save_notification_settings (RelayStore *self, const char *app,
                                        const RelayNotificationSettings *settings)
{
  relay_db_run (self,
                "REPLACE INTO notification_setting (app, muted, muted_until, badge,"
                " had_desktop_file, asked_to_sign_in, name) VALUES (?, ?, ?, ?, ?, ?, ?)",
                DB_VALUES (DB_TEXT (app), DB_INT (settings->muted), DB_INT (settings->muted_until),
                           DB_INT (settings->badge), DB_INT (settings->had_desktop_file),
                           DB_INT (settings->asked_to_sign_in), DB_TEXT (settings->name)));
}

void
relay_store_reset_notification_settings (RelayStore *self, const char *app)
{
  relay_db_run (self,
                "UPDATE notification_setting SET muted = 0, muted_until = 0, badge = 0"
                " WHERE app = ?",
                DB_VALUES (DB_TEXT (app)));
}

void
relay_store_save_buttons (RelayStore *self, const char *app, const char *category,
                          GVariant *buttons)
{
  if (buttons == NULL)
    relay_db_run (self, "DELETE FROM notification_buttons WHERE (app, category) = (?, ?)",
                  DB_VALUES (DB_TEXT (app), DB_TEXT (category)));
  else
    relay_db_run (self, "REPLACE INTO notification_buttons VALUES (?, ?, ?)",
                  DB_VALUES (DB_TEXT (app), DB_TEXT (category), relay_db_variant (buttons)));
}

GVariant *
relay_store_read_buttons (RelayStore *self, const char *app, const char *category)
{
  g_autoptr (RelayRows) rows =
      relay_db_query (self,
                      "SELECT buttons FROM notification_buttons"
                      " WHERE app = ? AND category IN (?, '') ORDER BY category DESC",
                      DB_VALUES (DB_TEXT (app), DB_TEXT (category)));

  return relay_db_next (self, rows) ? copy_buttons (rows, 0) : NULL;
}

guint
relay_store_count_other_categories (RelayStore *self, const char *app, const char *category)
{
  return (guint) relay_db_integer (
      self, "SELECT count (*) FROM notification_buttons WHERE app = ? AND category != ?",
      DB_VALUES (DB_TEXT (app), DB_TEXT (category)));
}
