/* Stored notices. One that waits has a server_id of 0, which no server gives. */
#include "core/ports/notification-store.h"

#include "store/database.h"

#define OF_APP "inbox IN (SELECT id FROM inbox WHERE app = ?1)"
#define SELECT_HEADS "SELECT id, tag, critical, count, server, server_id FROM notice WHERE " OF_APP

static void
add_to_fold (RelayStore *self, gint64 inbox, gint64 created)
{
  const RelayValue *values = DB_VALUES (DB_INT (inbox), DB_INT (created), DB_TEXT (RELAY_FOLD_TAG));

  if (relay_db_run (self,
                    "UPDATE notice SET count = count + 1, created = max (created, ?2)"
                    " WHERE inbox = ?1 AND server_id = 0 AND tag = ?3",
                    values) == 0)
    relay_db_run (self, "INSERT INTO notice (inbox, created, tag, count) VALUES (?, ?, ?, 1)",
                  values);
}

/* A replacement always has room: there is at most one for each notice that is there already. */
static gboolean
make_room (RelayStore *self, gint64 inbox, const RelayNotification *notice)
{
  const RelayValue *by_tag = DB_VALUES (DB_INT (inbox), DB_TEXT (notice->tag));

  if (notice->tag != NULL &&
      relay_db_integer (self, "SELECT 1 FROM notice WHERE inbox = ? AND tag = ?", by_tag)) {
    relay_db_run (self, "DELETE FROM notice WHERE inbox = ? AND server_id = 0 AND tag = ?", by_tag);
    return TRUE;
  }
  return notice->message == NULL ||
         relay_db_integer (
             self, "SELECT count (*) FROM notice WHERE (inbox, server_id, critical) = (?, 0, ?)",
             DB_VALUES (DB_INT (inbox), DB_INT (notice->critical))) <
             RELAY_MAX_WAITING_NOTIFICATIONS;
}

void
relay_store_add_notification (RelayStore *self, gint64 inbox, const RelayNotification *notice)
{
  static const RelayMessage no_message = {0};
  const RelayMessage *message = notice->message != NULL ? notice->message : &no_message;

  if (!make_room (self, inbox, notice)) {
    add_to_fold (self, inbox, notice->created);
    return;
  }
  relay_db_run (self,
                "INSERT INTO notice (inbox, created, tag, fallback_title, report_opened, "
                "critical, " DB_MESSAGE_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                DB_VALUES (DB_INT (inbox), DB_INT (notice->created), DB_TEXT (notice->tag),
                           DB_TEXT (notice->fallback_title), DB_INT (notice->report_opened),
                           DB_INT (notice->critical), DB_MESSAGE (message)));
}

void
relay_store_remove_notifications (RelayStore *self, const char *app, const char *tag)
{
  relay_db_run (self, "DELETE FROM notice WHERE " OF_APP " AND (?2 IS NULL OR tag = ?2)",
                DB_VALUES (DB_TEXT (app), DB_TEXT (tag)));
}

gint64
relay_store_find_current_inbox (RelayStore *self, const char *app)
{
  return relay_db_integer (self, "SELECT inbox FROM app WHERE name = ?", DB_VALUES (DB_TEXT (app)));
}

GStrv
relay_store_list_apps_with_notifications (RelayStore *self)
{
  g_autoptr (GStrvBuilder) apps = g_strv_builder_new ();
  g_autoptr (RelayRows) rows = relay_db_query (
      self, "SELECT DISTINCT app FROM inbox WHERE id IN (SELECT inbox FROM notice)", NULL);

  while (relay_db_next (self, rows))
    g_strv_builder_add (apps, relay_db_text (rows, 0));
  return g_strv_builder_end (apps);
}

static void
free_head (gpointer data)
{
  RelayNotificationHead *head = data;

  g_free (head->tag);
  g_free (head->place.server);
  g_free (head);
}

static GPtrArray *
list_heads (RelayStore *self, const char *sql, const char *app)
{
  GPtrArray *heads = g_ptr_array_new_with_free_func (free_head);
  g_autoptr (RelayRows) rows = relay_db_query (self, sql, DB_VALUES (DB_TEXT (app)));

  while (relay_db_next (self, rows)) {
    RelayNotificationHead *head = g_new (RelayNotificationHead, 1);

    *head = (RelayNotificationHead){
        .id = sqlite3_column_int64 (rows, 0),
        .tag = g_strdup (relay_db_text (rows, 1)),
        .critical = sqlite3_column_int (rows, 2),
        .count = (guint64) sqlite3_column_int64 (rows, 3),
        .place = {g_strdup (relay_db_text (rows, 4)), (guint32) sqlite3_column_int64 (rows, 5)},
    };
    g_ptr_array_add (heads, head);
  }
  return heads;
}

GPtrArray *
relay_store_list_waiting_notifications (RelayStore *self, const char *app)
{
  return list_heads (self, SELECT_HEADS " AND server_id = 0 ORDER BY id", app);
}

GPtrArray *
relay_store_list_shown_notifications (RelayStore *self, const char *app)
{
  return list_heads (self, SELECT_HEADS " AND server_id > 0 ORDER BY id", app);
}

RelayNotificationBody *
relay_store_read_notification (RelayStore *self, gint64 id)
{
  RelayNotificationBody *body;
  g_autoptr (RelayRows) rows =
      relay_db_query (self,
                      "SELECT fallback_title, report_opened, url, notice.inbox, " DB_MESSAGE_COLUMNS
                      " FROM notice JOIN inbox ON inbox.id = notice.inbox WHERE notice.id = ?",
                      DB_VALUES (DB_INT (id)));

  if (!relay_db_next (self, rows))
    return NULL;

  body = g_new0 (RelayNotificationBody, 1);
  body->fallback_title = g_strdup (relay_db_text (rows, 0));
  body->report_opened = sqlite3_column_int (rows, 1);
  body->account_url = g_strdup (relay_db_text (rows, 2));
  body->inbox = sqlite3_column_int64 (rows, 3);
  relay_db_read_message (rows, 4, &body->message);
  return body;
}

void
relay_notification_body_free (RelayNotificationBody *body)
{
  relay_db_clear_message (&body->message);
  g_free (body->fallback_title);
  g_free (body->account_url);
  g_free (body);
}

void
relay_store_fold_notification (RelayStore *self, gint64 id)
{
  const RelayValue *by_id = DB_VALUES (DB_INT (id));

  add_to_fold (self, relay_db_integer (self, "SELECT inbox FROM notice WHERE id = ?", by_id),
               relay_db_integer (self, "SELECT created FROM notice WHERE id = ?", by_id));
  relay_store_remove_notification (self, id, 0);
}

static void
split_off_rest (RelayStore *self, gint64 id, guint64 taken)
{
  relay_db_run (self,
                "INSERT INTO notice (inbox, created, tag, count)"
                " SELECT inbox, created, tag, count - ?2 FROM notice WHERE id = ?1 AND count > ?2",
                DB_VALUES (DB_INT (id), DB_INT (taken)));
}

void
relay_store_mark_notification_shown (RelayStore *self, gint64 id, const RelayPlace *place,
                                     guint64 count, guint64 taken)
{
  split_off_rest (self, id, taken);
  /* From here on, the payload serves only to report a click. */
  relay_db_run (
      self,
      "UPDATE notice SET server = ?2, server_id = ?3, count = ?4,"
      " payload = iif (report_opened, payload, NULL) WHERE id = ?1",
      DB_VALUES (DB_INT (id), DB_TEXT (place->server), DB_INT (place->id), DB_INT (count)));
}

void
relay_store_remove_notification (RelayStore *self, gint64 id, guint64 taken)
{
  split_off_rest (self, id, taken);
  relay_db_run (self, "DELETE FROM notice WHERE id = ?", DB_VALUES (DB_INT (id)));
}

void
relay_store_expire_waiting_notifications (RelayStore *self, const char *app, gint64 created_before)
{
  relay_db_run (self, "DELETE FROM notice WHERE " OF_APP " AND server_id = 0 AND created < ?2",
                DB_VALUES (DB_TEXT (app), DB_INT (created_before)));
}
