/* A message from an app's inbox. */
#pragma once

#include <glib-object.h>

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_MESSAGE (push_relay_message_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayMessage, push_relay_message, PUSH_RELAY, MESSAGE, GObject)

guint64 push_relay_message_get_entry_id (PushRelayMessage *self);
const char *push_relay_message_get_topic (PushRelayMessage *self);
GBytes *push_relay_message_get_payload (PushRelayMessage *self);
const char *push_relay_message_get_text (PushRelayMessage *self);
guint push_relay_message_get_qos (PushRelayMessage *self);
GDateTime *push_relay_message_get_time (PushRelayMessage *self);
gboolean push_relay_message_is_opened (PushRelayMessage *self);
const char *push_relay_message_get_content_type (PushRelayMessage *self);
GVariant *push_relay_message_get_user_properties (PushRelayMessage *self);

const char *push_relay_message_get_message_id (PushRelayMessage *self);
const char *push_relay_message_get_title (PushRelayMessage *self);
const char *push_relay_message_get_body (PushRelayMessage *self);
const char *push_relay_message_get_tag (PushRelayMessage *self);
const char *push_relay_message_get_action (PushRelayMessage *self);
const char *push_relay_message_get_data_json (PushRelayMessage *self);
char *push_relay_message_dup_data_value (PushRelayMessage *self, const char *key);

void push_relay_message_hold (PushRelayMessage *self);

gint64 push_relay_message_get_received (PushRelayMessage *self);
const char *push_relay_message_get_button (PushRelayMessage *self);
const char *push_relay_message_get_reply (PushRelayMessage *self);

const char *push_relay_message_get_image (PushRelayMessage *self);
const char *push_relay_message_get_icon (PushRelayMessage *self);
const char *push_relay_message_get_sound (PushRelayMessage *self);
const char *push_relay_message_get_color (PushRelayMessage *self);
const char *push_relay_message_get_channel_id (PushRelayMessage *self);
const char *push_relay_message_get_priority (PushRelayMessage *self);
int push_relay_message_get_badge (PushRelayMessage *self);
gboolean push_relay_message_get_critical (PushRelayMessage *self);
gboolean push_relay_message_get_content_available (PushRelayMessage *self);

G_END_DECLS
