/* A choice of messages by topic, tag or id. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_MATCH (push_relay_match_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayMatch, push_relay_match, PUSH_RELAY, MATCH, GObject)

PushRelayMatch *push_relay_match_new (void);

const char *const *push_relay_match_get_topics (PushRelayMatch *self);
void push_relay_match_set_topics (PushRelayMatch *self, const char *const *topics);
const char *const *push_relay_match_get_tags (PushRelayMatch *self);
void push_relay_match_set_tags (PushRelayMatch *self, const char *const *tags);
const char *const *push_relay_match_get_message_ids (PushRelayMatch *self);
void push_relay_match_set_message_ids (PushRelayMatch *self, const char *const *message_ids);

G_END_DECLS
