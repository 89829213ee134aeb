/* Topics that nobody wants any more, but that a broker's session still holds. */
#include "store/database.h"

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
