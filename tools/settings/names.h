/* What the window calls apps, topics and times. A `client` here has a status, as those of a
 * PushRelayAppList do. */
#pragma once

#include "push-relay.h"

char *settings_app_dup_name (PushRelayClient *client);
GIcon *settings_app_dup_icon (PushRelayClient *client);

gboolean settings_is_own_topic (PushRelayClient *client, const char *topic);
const char *settings_name_topic (PushRelayClient *client, PushRelayTopic *topic);

/* Seconds since 1970 as a time of day, with the date unless it is today's. */
char *settings_format_time (gint64 seconds);

/* Whether XDG_CURRENT_DESKTOP has this name. */
gboolean settings_is_desktop (const char *name);
