/* The Subscription Identifiers that tell which filter a copy of a message is for. */
#pragma once

#include "mqtt/topic.h"
#include "mqtt/wire.h"

/* All filters without a wildcard share this one, as no two of them overlap. */
#define RELAY_EXACT_SUBSCRIPTION_ID 1

/* It depends on the filter alone, since a session outlives the daemon. */
static inline guint32
relay_subscription_id_for_filter (const char *filter)
{
  if (!mqtt_topic_filter_is_pattern (filter))
    return RELAY_EXACT_SUBSCRIPTION_ID;
  return RELAY_EXACT_SUBSCRIPTION_ID + 1 + g_str_hash (filter) % (MQTT_MAX_VARINT - 1);
}
