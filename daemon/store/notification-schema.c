/* The notifications' part of each step between formats. */
#include "store/schema.h"

const char relay_notification_format_2[] =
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
