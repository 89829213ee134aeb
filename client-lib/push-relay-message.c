/* A message from an app's inbox. Its payload is parsed only when the app asks for a part of it. */
#include <string.h>

#include "appwrite/envelope.h"
#include "private.h"
#include "util/json.h"

/**
 * PushRelayMessage:
 *
 * A message from the app's inbox.
 *
 * Any payload is delivered. The getters for the parts of Appwrite's JSON envelope return `NULL`
 * where it does not have them. What they return came from the network: treat it as text, never as
 * markup or a command.
 */
struct _PushRelayMessage {
  GObject parent_instance;

  GVariant *entry; /* (owned) serialised; `topic` and `text` point into it */
  GVariant *extra; /* (owned) */
  guint64 id;
  const char *topic;
  const char *text;
  guint32 qos;
  gint64 received;
  gboolean held;

  /* (owned) made when first asked for */
  GBytes *payload;
  GDateTime *time;
  GVariant *user_properties;
  gboolean has_envelope;
  AppwriteEnvelope envelope;
  gboolean has_app_parts;
  char *action;
  char *data;
};

G_DEFINE_FINAL_TYPE (PushRelayMessage, push_relay_message, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  PushRelayMessage *self = PUSH_RELAY_MESSAGE (object);

  g_clear_pointer (&self->entry, g_variant_unref);
  g_clear_pointer (&self->extra, g_variant_unref);
  g_clear_pointer (&self->payload, g_bytes_unref);
  g_clear_pointer (&self->time, g_date_time_unref);
  g_clear_pointer (&self->user_properties, g_variant_unref);
  appwrite_envelope_clear (&self->envelope);
  g_free (self->action);
  g_free (self->data);
  G_OBJECT_CLASS (push_relay_message_parent_class)->finalize (object);
}

static void
push_relay_message_class_init (PushRelayMessageClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
}

static void
push_relay_message_init (PushRelayMessage *self)
{
}

PushRelayMessage *
client_message_new (GVariant *entry)
{
  PushRelayMessage *self = g_object_new (PUSH_RELAY_TYPE_MESSAGE, NULL);

  self->entry = g_variant_ref_sink (entry);
  g_variant_get_data (entry);
  g_variant_get (entry, "(t&s&sux@a{sv})", &self->id, &self->topic, &self->text, &self->qos,
                 &self->received, &self->extra);

  g_autoptr (GVariant) binary =
      g_variant_lookup_value (self->extra, "payload", G_VARIANT_TYPE_BYTESTRING);
  if (binary) {
    self->payload = g_variant_get_data_as_bytes (binary);
    self->text = NULL;
  }
  return self;
}

gint64
client_message_get_received (PushRelayMessage *self)
{
  return self->received;
}

gboolean
client_message_is_held (PushRelayMessage *self)
{
  return self->held;
}

static const AppwriteEnvelope *
get_envelope (PushRelayMessage *self)
{
  if (!self->has_envelope && self->text)
    appwrite_envelope_parse ((const guint8 *) self->text, strlen (self->text), &self->envelope);
  self->has_envelope = TRUE;
  return &self->envelope;
}

/* The parts of the envelope that mean nothing to the daemon. */
static void
read_app_parts (PushRelayMessage *self)
{
  if (self->has_app_parts || !self->text)
    return;
  self->has_app_parts = TRUE;

  g_autoptr (JsonObject) object = relay_json_parse_object (self->text, strlen (self->text));
  if (!object)
    return;

  JsonObject *notification = relay_json_get_object (object, "notification");
  self->action = g_strdup (relay_json_get_string (notification, "action"));
  self->data = relay_json_slice_member (self->text, strlen (self->text), "data");
  /* That is how PHP writes an empty object. */
  if (g_strcmp0 (self->data, "[]") == 0)
    g_strlcpy (self->data, "{}", sizeof "{}");
}

/**
 * push_relay_message_get_entry_id:
 * @self: a message
 *
 * Gets the number of the inbox entry, which is the same each time that the entry is delivered.
 *
 * Returns: the id
 */
guint64
push_relay_message_get_entry_id (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), 0);
  return self->id;
}

/**
 * push_relay_message_get_topic:
 * @self: a message
 *
 * Gets the topic that the message came on.
 *
 * Returns: the topic
 */
const char *
push_relay_message_get_topic (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return self->topic;
}

/**
 * push_relay_message_get_payload:
 * @self: a message
 *
 * Gets the payload, exactly as it was sent.
 *
 * Returns: (transfer none): the bytes
 */
GBytes *
push_relay_message_get_payload (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);

  if (!self->payload)
    self->payload = g_bytes_new (self->text, strlen (self->text));
  return self->payload;
}

/**
 * push_relay_message_get_text:
 * @self: a message
 *
 * Gets the payload as text.
 *
 * Returns: (nullable): the text, or `NULL` if it is not UTF-8 or has a NUL
 */
const char *
push_relay_message_get_text (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return self->text;
}

/**
 * push_relay_message_get_qos:
 * @self: a message
 *
 * Gets the MQTT quality of service that the message came with.
 *
 * Returns: 0 or 1
 */
guint
push_relay_message_get_qos (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), 0);
  return self->qos;
}

/**
 * push_relay_message_get_time:
 * @self: a message
 *
 * Gets when the daemon received the message.
 *
 * Returns: (transfer none): the time, in UTC
 */
GDateTime *
push_relay_message_get_time (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);

  if (!self->time) {
    g_autoptr (GDateTime) epoch = g_date_time_new_from_unix_utc (0);

    self->time = g_date_time_add (epoch, self->received);
  }
  return self->time;
}

/**
 * push_relay_message_is_opened:
 * @self: a message
 *
 * Tells whether this is the report of a click, for a handler of both [signal@Client::message] and
 * [signal@Client::opened].
 *
 * Returns: whether the notification was clicked
 */
gboolean
push_relay_message_is_opened (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), FALSE);

  gboolean opened = FALSE;
  g_variant_lookup (self->extra, "opened", "b", &opened);
  return opened;
}

/**
 * push_relay_message_get_content_type:
 * @self: a message
 *
 * Gets the MQTT Content Type, which Appwrite's broker does not send.
 *
 * Returns: (nullable): the type, if there is one
 */
const char *
push_relay_message_get_content_type (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);

  const char *type = NULL;
  g_variant_lookup (self->extra, "content-type", "&s", &type);
  return type;
}

/**
 * push_relay_message_get_user_properties:
 * @self: a message
 *
 * Gets the MQTT User Properties, which Appwrite's broker does not send.
 *
 * Returns: (transfer none) (nullable): an `a(ss)` of names and values, if there are any
 */
GVariant *
push_relay_message_get_user_properties (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);

  if (!self->user_properties)
    g_variant_lookup (self->extra, "user-properties", "@a(ss)", &self->user_properties);
  return self->user_properties;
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
  return get_envelope (self)->message_id;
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
  return get_envelope (self)->title;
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
  return get_envelope (self)->body;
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
  return get_envelope (self)->tag;
}

/**
 * push_relay_message_get_action:
 * @self: a message
 *
 * Gets `notification.action`. Its meaning is up to the app: Push Relay never runs or opens it.
 *
 * Returns: (nullable): the action, if there is one
 */
const char *
push_relay_message_get_action (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);

  read_app_parts (self);
  return self->action;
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

  read_app_parts (self);
  return self->data;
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

  read_app_parts (self);
  g_autofree char *value =
      self->data ? relay_json_slice_member (self->data, strlen (self->data), key) : NULL;
  return value ? relay_json_unquote (value) : NULL;
}

/**
 * push_relay_message_hold:
 * @self: a message
 *
 * Keeps the message from being acknowledged when its handlers return, so call it from one. Pass the
 * message to [method@Client.acknowledge] when the app is done with it.
 *
 * Until then it stays in the inbox. This client does not emit it again, but the app's next one
 * does.
 */
void
push_relay_message_hold (PushRelayMessage *self)
{
  g_return_if_fail (PUSH_RELAY_IS_MESSAGE (self));
  self->held = TRUE;
}
