/* One topic that an app subscribes to. */
#pragma once

#include "push-relay-options.h"

G_BEGIN_DECLS

/**
 * PushRelayTopicState:
 * @PUSH_RELAY_TOPIC_STATE_UNKNOWN: a state that a later release has added
 * @PUSH_RELAY_TOPIC_STATE_PENDING: the broker has not answered yet
 * @PUSH_RELAY_TOPIC_STATE_ACTIVE: the broker has granted the topic
 * @PUSH_RELAY_TOPIC_STATE_DENIED: it was denied, and is asked for again on each new connection
 *
 * What has become of a subscription. Later releases may add states.
 *
 * Since: 0.2
 */
typedef enum {
  PUSH_RELAY_TOPIC_STATE_UNKNOWN,
  PUSH_RELAY_TOPIC_STATE_PENDING,
  PUSH_RELAY_TOPIC_STATE_ACTIVE,
  PUSH_RELAY_TOPIC_STATE_DENIED,
} PushRelayTopicState;

#define PUSH_RELAY_TYPE_TOPIC (push_relay_topic_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayTopic, push_relay_topic, PUSH_RELAY, TOPIC, GObject)

const char *push_relay_topic_get_name (PushRelayTopic *self);
PushRelayTopicState push_relay_topic_get_state (PushRelayTopic *self);
guint push_relay_topic_get_qos (PushRelayTopic *self);
PushRelayOptions *push_relay_topic_get_options (PushRelayTopic *self);

G_END_DECLS
