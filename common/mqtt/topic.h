/* Topic names and filters (MQTT 4.7). */
#pragma once

#include <glib.h>

gboolean mqtt_topic_name_is_valid (const char *name);
gboolean mqtt_topic_filter_is_valid (const char *filter);
/* Whether it matches a name other than itself: it has a wildcard, or is shared. */
gboolean mqtt_topic_filter_is_pattern (const char *filter);
gboolean mqtt_topic_matches (const char *filter, const char *name);
gboolean mqtt_topic_matches_any (GStrv filters, const char *name);
