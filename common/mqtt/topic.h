/* Topic names and filters (MQTT 4.7). */
#pragma once

#include <glib.h>

gboolean mqtt_topic_name_is_valid (const char *name);
gboolean mqtt_topic_filter_is_valid (const char *filter);
gboolean mqtt_topic_filter_has_wildcard (const char *filter);
gboolean mqtt_topic_matches (const char *filter, const char *name);

/* What follows "$share/GROUP/" in a shared filter ("" if that part is malformed); any other filter
 * itself. Without a wildcard in it, this is the one name that the filter matches. */
const char *mqtt_topic_filter_skip_share (const char *filter);
