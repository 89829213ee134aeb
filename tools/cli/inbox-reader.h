/* Reads an inbox without taking from it, and selects messages by topic. */
#pragma once

#include "push-relay.h"

typedef gboolean (*CliEntryFunc) (PushRelayMessage *message, gpointer user_data, GError **error);

/* Calls `func` for each entry whose id is above `after`, until it fails. */
gboolean cli_inbox_read (PushRelayClient *client, guint64 after, CliEntryFunc func,
                         gpointer user_data, GError **error);

/* Strips the values of --topic, which may be NULL. One that is no topic filter is a usage error. */
gboolean cli_topics_check (GStrv filters, GError **error);

/* Whether the message came on one of these topics, which may have wildcards. NULL is all. */
gboolean cli_topics_select (GStrv filters, PushRelayMessage *message);
