/* The topics that an account's apps want, counted so that one change costs one look-up. */
#pragma once

#include <glib.h>

typedef struct RelayDesiredTopics RelayDesiredTopics;

/* How one app wants a topic: by one of the first three, or 0 for not at all. */
typedef enum {
  RELAY_DESIRE_LATER = 1 << 0, /* it counts against the limits, but the broker is not asked yet */
  RELAY_DESIRE_QOS_0 = 1 << 1,
  RELAY_DESIRE_QOS_1 = 1 << 2,
  RELAY_DESIRE_AWAITED = 1 << 3, /* a call waits for it */
} RelayDesire;

#define RELAY_NO_QOS (-1)

/* `app` has changed the topic's QoS, or whether it is awaited. */
typedef void (*RelayDesiredTopicChanged) (const char *topic, const char *app, gpointer user_data);

RelayDesiredTopics *relay_desired_topics_new (RelayDesiredTopicChanged changed, gpointer user_data);
void relay_desired_topics_free (RelayDesiredTopics *self);

void relay_desired_topics_change (RelayDesiredTopics *self, const char *topic, const char *app,
                                  RelayDesire from, RelayDesire to);

/* The QoS to ask the broker for, or RELAY_NO_QOS. */
int relay_desired_topics_get_qos (RelayDesiredTopics *self, const char *topic);
gboolean relay_desired_topics_is_awaited (RelayDesiredTopics *self, const char *topic);

/* These three include the topics that are wanted later. The list borrows its strings. */
gboolean relay_desired_topics_contains (RelayDesiredTopics *self, const char *topic);
gsize relay_desired_topics_get_bytes (RelayDesiredTopics *self);
const char **relay_desired_topics_list (RelayDesiredTopics *self);
