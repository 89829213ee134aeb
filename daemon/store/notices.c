/* Stored notices. */
#include "core/notices.h"

#include "store/database.h"

void
relay_store_add_notice (RelayStore *self, gint64 inbox, const RelayNotice *notice)
{
  static const RelayMessage no_message = {0};
  const RelayMessage *message = notice->message != NULL ? notice->message : &no_message;

  relay_db_run (self,
                "INSERT INTO notice (inbox, created, tag, fallback_title, report_opened, "
                "critical, " DB_MESSAGE_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                DB_VALUES (DB_INT (inbox), DB_INT (notice->created), DB_TEXT (notice->tag),
                           DB_TEXT (notice->fallback_title), DB_INT (notice->report_opened),
                           DB_INT (notice->critical), DB_MESSAGE (message)));
}

void
relay_store_remove_notices (RelayStore *self, const char *app, const char *tag)
{
  relay_db_run (self,
                "DELETE FROM notice WHERE inbox IN (SELECT id FROM inbox WHERE app = ?1)"
                " AND (?2 IS NULL OR tag = ?2)",
                DB_VALUES (DB_TEXT (app), DB_TEXT (tag)));
}
