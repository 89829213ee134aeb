/* The parts of a message's payload, which is parsed only when the app asks for one. */
#include <string.h>

#include "appwrite/envelope.h"
#include "message-private.h"
#include "push-relay-message.h"
#include "util/json.h"

struct ClientEnvelope {
  AppwriteEnvelope parts; /* (owned) as the daemon reads them */
  JsonObject *object;     /* (owned) (nullable) for the rest */
  char *data;             /* (owned) (nullable) */
};

ClientEnvelope *
client_envelope_new (const char *text)
{
  ClientEnvelope *self = g_new0 (ClientEnvelope, 1);

  if (!text)
    return self;

  gsize length = strlen (text);
  appwrite_envelope_parse ((const guint8 *) text, length, &self->parts);
  self->object = relay_json_parse_object (text, length);
  self->data = relay_json_slice_member (text, length, "data");
  /* That is how PHP writes an empty object. */
  if (g_strcmp0 (self->data, "[]") == 0)
    g_strlcpy (self->data, "{}", sizeof "{}");
  return self;
}

void
client_envelope_free (ClientEnvelope *self)
{
  appwrite_envelope_clear (&self->parts);
  g_clear_pointer (&self->object, json_object_unref);
  g_free (self->data);
  g_free (self);
}

static JsonObject *
get_notification (PushRelayMessage *self)
{
  return relay_json_get_object (client_message_ensure_envelope (self)->object, "notification");
}

static const char *
get_notification_text (PushRelayMessage *self, const char *name)
{
  return relay_json_get_string (get_notification (self), name);
}

/**
 * push_relay_message_get_message_id:
 * @self: a message
 *
 * Gets the envelope's `messageId`. A message sent to several topics has the same on each.
 *
 * Returns: (nullable): the id, if there is one
 */
const char *
push_relay_message_get_message_id (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_message_ensure_envelope (self)->parts.message_id;
}

/**
 * push_relay_message_get_title:
 * @self: a message
 *
 * Gets `notification.title`.
 *
 * Returns: (nullable): the title, if there is one
 */
const char *
push_relay_message_get_title (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_message_ensure_envelope (self)->parts.title;
}

/**
 * push_relay_message_get_body:
 * @self: a message
 *
 * Gets `notification.body`, or the whole payload if that is text but no envelope.
 *
 * Returns: (nullable): the body, if there is one
 */
const char *
push_relay_message_get_body (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_message_ensure_envelope (self)->parts.body;
}

/**
 * push_relay_message_get_tag:
 * @self: a message
 *
 * Gets `notification.tag`, as [method@Client.withdraw] takes it.
 *
 * Returns: (nullable): the tag, if there is one
 */
const char *
push_relay_message_get_tag (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_message_ensure_envelope (self)->parts.tag;
}

/**
 * push_relay_message_get_action:
 * @self: a message
 *
 * Gets `notification.action`. It picks the category of [method@Client.set_actions], and any
 * other meaning is up to the app: Push Relay never runs or opens it. For the button that was
 * pressed, see [method@Message.get_button].
 *
 * Returns: (nullable): the action, if there is one
 */
const char *
push_relay_message_get_action (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return get_notification_text (self, "action");
}

/**
 * push_relay_message_get_data_json:
 * @self: a message
 *
 * Gets the envelope's `data` as the JSON text that was sent, so numbers keep all their digits. An
 * empty one is `{}`, also where Appwrite wrote `[]`.
 *
 * Returns: (nullable): the JSON, if there is any
 */
const char *
push_relay_message_get_data_json (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_message_ensure_envelope (self)->data;
}

/**
 * push_relay_message_dup_data_value:
 * @self: a message
 * @key: the member's name
 *
 * Gets one member of the envelope's `data`: the text of a string, and the JSON as sent of anything
 * else. Both `"42"` and `42` give `42`.
 *
 * Returns: (transfer full) (nullable): the value, unless it is missing or `null`
 */
char *
push_relay_message_dup_data_value (PushRelayMessage *self, const char *key)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  g_return_val_if_fail (key != NULL, NULL);

  const char *data = push_relay_message_get_data_json (self);
  g_autofree char *value = data ? relay_json_slice_member (data, strlen (data), key) : NULL;
  return value ? relay_json_unquote (value) : NULL;
}

/**
 * push_relay_message_get_image:
 * @self: a message
 *
 * Gets `notification.image`, which may carry a token for the download.
 *
 * Returns: (nullable): the URL, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_image (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return get_notification_text (self, "image");
}

/**
 * push_relay_message_get_icon:
 * @self: a message
 *
 * Gets `notification.icon`.
 *
 * Returns: (nullable): the name, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_icon (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return get_notification_text (self, "icon");
}

/**
 * push_relay_message_get_sound:
 * @self: a message
 *
 * Gets `notification.sound`.
 *
 * Returns: (nullable): the name, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_sound (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return get_notification_text (self, "sound");
}

/**
 * push_relay_message_get_color:
 * @self: a message
 *
 * Gets `notification.color`.
 *
 * Returns: (nullable): the colour, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_color (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return get_notification_text (self, "color");
}

/**
 * push_relay_message_get_channel_id:
 * @self: a message
 *
 * Gets `notification.channelId`, which names a channel on Android.
 *
 * Returns: (nullable): the id, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_channel_id (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return get_notification_text (self, "channelId");
}

/**
 * push_relay_message_get_priority:
 * @self: a message
 *
 * Gets the envelope's `priority`. Appwrite's default is `high`, which does not mean urgent.
 *
 * Returns: (nullable): the priority, if there is one
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_priority (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return relay_json_get_string (client_message_ensure_envelope (self)->object, "priority");
}

/**
 * push_relay_message_get_badge:
 * @self: a message
 *
 * Gets `notification.badge`.
 *
 * Returns: the number, or -1 if there is none
 *
 * Since: 0.2
 */
int
push_relay_message_get_badge (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), -1);

  JsonObject *notification = get_notification (self);
  JsonNode *node = notification ? json_object_get_member (notification, "badge") : NULL;

  if (!node || json_node_get_value_type (node) != G_TYPE_INT64)
    return -1;
  return (int) CLAMP (json_node_get_int (node), -1, G_MAXINT);
}

/**
 * push_relay_message_get_critical:
 * @self: a message
 *
 * Gets `notification.critical`.
 *
 * Returns: whether the message is urgent
 *
 * Since: 0.2
 */
gboolean
push_relay_message_get_critical (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), FALSE);
  return client_message_ensure_envelope (self)->parts.critical;
}

/**
 * push_relay_message_get_content_available:
 * @self: a message
 *
 * Gets `notification.contentAvailable`.
 *
 * Returns: whether the sender asks the app to fetch new data
 *
 * Since: 0.2
 */
gboolean
push_relay_message_get_content_available (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), FALSE);
  return relay_json_get_boolean (get_notification (self), "contentAvailable");
}
