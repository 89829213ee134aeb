/* Reads an inbox without taking from it, and selects messages by topic. */
#include "config.h"

#include "inbox-reader.h"

#include "mqtt/topic.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

gboolean
cli_inbox_read (PushRelayClient *client, guint64 after, CliEntryFunc func, gpointer user_data,
                GError **error)
{
  for (;;) {
    g_autoptr (GPtrArray) page = push_relay_client_peek_sync (client, after, 0, NULL, error);

    if (page == NULL || page->len == 0)
      return page != NULL;
    for (guint i = 0; i < page->len; i++) {
      if (!func (page->pdata[i], user_data, error))
        return FALSE;
      after = push_relay_message_get_entry_id (page->pdata[i]);
    }
  }
}

gboolean
cli_topics_check (GStrv filters, GError **error)
{
  for (; filters != NULL && *filters != NULL; filters++) {
    if (!mqtt_topic_filter_is_valid (g_strstrip (*filters)))
      return cli_usage_error (error, _ ("“%s” is not a topic."), *filters);
  }
  return TRUE;
}

gboolean
cli_topics_select (GStrv filters, PushRelayMessage *message)
{
  if (filters == NULL)
    return TRUE;
  for (; *filters != NULL; filters++) {
    if (mqtt_topic_matches (*filters, push_relay_message_get_topic (message)))
      return TRUE;
  }
  return FALSE;
}
