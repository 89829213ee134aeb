/* The tables. A released step never changes: a new format is one more step, and one more fixture in
 * tests/formats. Dates are in µs since 1970, but for `expires`, which is in seconds.
 *
 * So that signing out erases it, a table that holds anything of an app has the column
 * `app TEXT NOT NULL REFERENCES app ON DELETE CASCADE`, first in its key. Its rows then go in one
 * transaction, so they must be bounded. */
#include "store/schema.h"

static const char format_1[] =
    "CREATE TABLE state (last_entry_id INTEGER NOT NULL, wipe_due INTEGER NOT NULL, trial BLOB);"
    "INSERT INTO state VALUES (0, 0, NULL);"

    /* `inbox` is the current one, and gives the app's URL, project and user. */
    "CREATE TABLE app (name TEXT PRIMARY KEY, inbox INTEGER NOT NULL, client_id TEXT NOT NULL,"
    "  kind INTEGER NOT NULL, credential_key TEXT NOT NULL, expires INTEGER NOT NULL,"
    "  signed_in INTEGER NOT NULL, flags INTEGER NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE subscription (app TEXT, topic TEXT, flags INTEGER NOT NULL, title TEXT,"
    "  PRIMARY KEY (app, topic)) WITHOUT ROWID;"

    "CREATE TABLE inbox (id INTEGER PRIMARY KEY, app TEXT NOT NULL, url TEXT NOT NULL,"
    "  project TEXT NOT NULL, user_id TEXT NOT NULL, pending INTEGER NOT NULL DEFAULT 0,"
    "  bytes INTEGER NOT NULL DEFAULT 0, dropped INTEGER NOT NULL DEFAULT 0,"
    "  UNIQUE (app, url, project, user_id));"

    "CREATE TABLE entry (id INTEGER PRIMARY KEY, inbox INTEGER NOT NULL, bytes INTEGER NOT NULL,"
    "  opened INTEGER NOT NULL, received INTEGER NOT NULL, qos INTEGER NOT NULL,"
    "  topic TEXT NOT NULL, content_type TEXT, user_properties BLOB, payload BLOB NOT NULL);"
    "CREATE INDEX entry_by_inbox ON entry (inbox);"

    /* Appwrite's ids grow with time, so keying by the id itself keeps a burst on few pages. */
    "CREATE TABLE seen (inbox INTEGER, message_id TEXT, topic TEXT, received INTEGER NOT NULL,"
    "  notified INTEGER NOT NULL, PRIMARY KEY (inbox, message_id, topic)) WITHOUT ROWID;"

    /* `server` and `server_id` say where it is on screen. A fold has a `count` and no message. */
    "CREATE TABLE notice (id INTEGER PRIMARY KEY AUTOINCREMENT, inbox INTEGER NOT NULL,"
    "  created INTEGER NOT NULL, server TEXT, server_id INTEGER NOT NULL DEFAULT 0,"
    "  critical INTEGER NOT NULL DEFAULT 0, count INTEGER NOT NULL DEFAULT 0,"
    "  report_opened INTEGER NOT NULL DEFAULT 0, tag TEXT, fallback_title TEXT, received INTEGER,"
    "  qos INTEGER, topic TEXT, content_type TEXT, user_properties BLOB, payload BLOB);"
    "CREATE INDEX notice_by_inbox ON notice (inbox, server_id, critical);";

static const char format_2[] =
    "ALTER TABLE app ADD endpoint TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE app ADD provider TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE app ADD dial_url TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE app ADD client_id_suffix TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE app ADD data_marker TEXT NOT NULL DEFAULT '';"
    /* The order of the first sign-ins. Unlike a date, it does not depend on the clock. */
    "ALTER TABLE app ADD position INTEGER NOT NULL DEFAULT 0;"
    "UPDATE app SET position = (SELECT count (*) FROM app AS other"
    "  WHERE (other.signed_in, other.name) <= (app.signed_in, app.name));"

    "ALTER TABLE inbox ADD missed INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE inbox ADD last_received INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE inbox ADD last_connected INTEGER NOT NULL DEFAULT 0;"

    "ALTER TABLE entry ADD action TEXT;"
    "ALTER TABLE entry ADD reply TEXT;"

    /* Both keys begin with what grows with time, and not with the inbox. A message for many apps
     * then changes a few pages, instead of one for each app. */
    "DROP INDEX entry_by_inbox;"
    "CREATE INDEX entry_by_block ON entry (id >> 12, inbox);"
    "ALTER TABLE seen RENAME TO seen_1;"
    "CREATE TABLE seen (message_id TEXT, inbox INTEGER, topic TEXT, received INTEGER NOT NULL,"
    "  notified INTEGER NOT NULL, PRIMARY KEY (message_id, inbox, topic)) WITHOUT ROWID;"
    "INSERT INTO seen SELECT message_id, inbox, topic, received, notified FROM seen_1 ORDER BY 1;"
    "UPDATE inbox SET last_received = (SELECT ifnull (max (received), 0) FROM seen_1"
    "  WHERE seen_1.inbox = inbox.id);"
    "DROP TABLE seen_1;"

    /* A row lasts while an entry or a notification has its id for a payload. */
    "CREATE TABLE shared (id INTEGER PRIMARY KEY, content_type TEXT, user_properties BLOB,"
    "  payload BLOB NOT NULL);"
    "CREATE INDEX entry_by_shared ON entry (payload) WHERE typeof (payload) = 'integer';"
    "CREATE INDEX notice_by_shared ON notice (payload) WHERE typeof (payload) = 'integer';"
    "CREATE VIEW unused_shared AS SELECT id FROM shared WHERE"
    "  NOT EXISTS (SELECT 1 FROM entry WHERE typeof (payload) = 'integer' AND payload = +shared.id)"
    "  AND NOT EXISTS"
    "  (SELECT 1 FROM notice WHERE typeof (payload) = 'integer' AND payload = +shared.id);"
    "CREATE TRIGGER notice_deleted AFTER DELETE ON notice WHEN typeof (old.payload) = 'integer'"
    "  BEGIN DELETE FROM shared WHERE id = (SELECT id FROM unused_shared WHERE id = old.payload);"
    "  END;"
    "CREATE TRIGGER notice_updated AFTER UPDATE OF payload ON notice"
    "  WHEN typeof (old.payload) = 'integer'"
    "  BEGIN DELETE FROM shared WHERE id = (SELECT id FROM unused_shared WHERE id = old.payload);"
    "  END;"

    /* Format 1 left deleted text in its file, which only rewriting removes. */
    "UPDATE state SET wipe_due = 1 WHERE last_entry_id > 0 OR EXISTS (SELECT 1 FROM app);"

    /* `app` is empty for a topic that outlives its app. */
    "CREATE TABLE leftover (account TEXT, topic TEXT, app TEXT, PRIMARY KEY (account, topic, app))"
    "  WITHOUT ROWID;";

static const char format_2_notifications[] =
    /* `state` is a RelayNotificationState. */
    "ALTER TABLE notice ADD state INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE notice ADD message_id TEXT;"
    "ALTER TABLE notice ADD replacement INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE notice ADD buttons BLOB;"
    "ALTER TABLE notice ADD image_path TEXT;"
    "ALTER TABLE notice ADD crashes INTEGER NOT NULL DEFAULT 0;"
    "UPDATE notice SET state = 1 WHERE server_id > 0;"

    /* Format 1 dropped the payload of a shown one, without which it cannot be restored. The inbox
     * often still has it, and the time of its batch identifies it if that had no other. */
    "UPDATE notice SET payload = found.payload FROM (SELECT inbox, topic, received, payload"
    "  FROM entry WHERE received IN (SELECT received FROM notice WHERE topic NOTNULL"
    "    GROUP BY inbox, topic, received HAVING count (*) = 1 AND payload ISNULL)"
    "  GROUP BY inbox, topic, received HAVING count (*) = 1) AS found"
    "  WHERE notice.payload ISNULL AND (notice.inbox, notice.topic, notice.received)"
    "    = (found.inbox, found.topic, found.received);"

    /* Format 1 counted a flood without its topics, in a waiting and a shown row of `notice`. */
    "CREATE TABLE notification_count (app TEXT NOT NULL REFERENCES app ON DELETE CASCADE,"
    "  topic TEXT NOT NULL, inbox INTEGER NOT NULL, count INTEGER NOT NULL,"
    "  shown INTEGER NOT NULL, updated INTEGER NOT NULL, PRIMARY KEY (app, topic)) WITHOUT ROWID;"
    "INSERT INTO notification_count SELECT name, '', inbox, sum (count), sum (count * state),"
    "  max (created) FROM notice JOIN app USING (inbox) WHERE count > 0 GROUP BY name;"
    "DELETE FROM notice WHERE count > 0 AND state = 0;"

    /* Format 1 had `muted` and `asked_to_sign_in` as bits 1 and 4 of the app's flags. */
    "CREATE TABLE notification_setting ("
    "  app TEXT NOT NULL PRIMARY KEY REFERENCES app ON DELETE CASCADE, muted INTEGER NOT NULL,"
    "  muted_until INTEGER NOT NULL, badge INTEGER NOT NULL, had_desktop_file INTEGER NOT NULL,"
    "  asked_to_sign_in INTEGER NOT NULL) WITHOUT ROWID;"
    "INSERT INTO notification_setting"
    "  SELECT name, flags & 2 != 0, 0, 0, 0, flags & 16 != 0 FROM app WHERE flags & 18;"

    "CREATE TABLE notification_buttons (app TEXT NOT NULL REFERENCES app ON DELETE CASCADE,"
    "  category TEXT NOT NULL, buttons BLOB NOT NULL, PRIMARY KEY (app, category)) WITHOUT ROWID;";

static const char format_2_targets[] =
    "CREATE TABLE target (app TEXT PRIMARY KEY NOT NULL REFERENCES app ON DELETE CASCADE,"
    "  owner TEXT NOT NULL, session TEXT NOT NULL, id TEXT NOT NULL) WITHOUT ROWID;"

    /* `target` is the server's id. That of an earlier session stays until its row is deleted. */
    "CREATE TABLE subscriber (app TEXT NOT NULL REFERENCES app ON DELETE CASCADE, target TEXT,"
    "  topic TEXT, state INTEGER NOT NULL, PRIMARY KEY (app, target, topic)) WITHOUT ROWID;";

static const char format_3[] =
    /* The client id under which it last received; empty until then. */
    "ALTER TABLE inbox ADD client_id TEXT NOT NULL DEFAULT '';"
    /* The last minute's SUBSCRIBEs. `user` is a digest of the project and user. */
    "CREATE TABLE subscribe_time (user TEXT NOT NULL, sent INTEGER NOT NULL);"
    /* The app's name, for when it is uninstalled. */
    "ALTER TABLE notification_setting ADD name TEXT NOT NULL DEFAULT '';"

    /* `shelf` is the upper part of the inbox's id; see inbox-table.c. */
    "ALTER TABLE seen RENAME TO seen_2;"
    "CREATE TABLE seen (shelf INTEGER, message_id TEXT, inbox INTEGER, topic TEXT,"
    "  received INTEGER NOT NULL, notified INTEGER NOT NULL,"
    "  PRIMARY KEY (shelf, message_id, inbox, topic)) WITHOUT ROWID;"
    "INSERT INTO seen SELECT 0, * FROM seen_2;"
    "DROP TABLE seen_2;"
    "DROP INDEX entry_by_block;"
    "CREATE INDEX entry_by_block ON entry (id >> 12, inbox) WHERE id >> 52 NOT BETWEEN 1 AND 4;"

    /* How many entries have a shared message. An index of them would spread each app's over as
     * many pages as it has entries. */
    "CREATE TABLE shared_use (id INTEGER PRIMARY KEY, entries INTEGER NOT NULL);"
    "INSERT INTO shared_use"
    "  SELECT payload, count (*) FROM entry WHERE typeof (payload) = 'integer' GROUP BY 1;"
    "DROP INDEX entry_by_shared;"
    "DROP VIEW unused_shared;"
    "CREATE VIEW unused_shared AS SELECT id FROM shared WHERE"
    "  NOT EXISTS (SELECT 1 FROM shared_use WHERE id = shared.id) AND NOT EXISTS"
    "  (SELECT 1 FROM notice WHERE typeof (payload) = 'integer' AND payload = +shared.id);";

/* Each step's parts, in order and ended by NULL. */
static const char *const *const steps[] = {
    (const char *const[]){format_1, NULL},
    (const char *const[]){format_2, format_2_notifications, format_2_targets, NULL},
    (const char *const[]){format_3, NULL},
};

gint64
relay_schema_get_version (void)
{
  return G_N_ELEMENTS (steps);
}

void
relay_schema_migrate (RelayStore *self, gint64 from_version, gint64 to_version)
{
  for (gint64 version = from_version; version < to_version; version++) {
    g_autofree char *mark =
        g_strdup_printf ("PRAGMA user_version = %" G_GINT64_FORMAT, version + 1);

    for (const char *const *part = steps[version]; *part != NULL; part++)
      relay_db_script (self, *part);
    relay_db_script (self, mark);
  }
}
