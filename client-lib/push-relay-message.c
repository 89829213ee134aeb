/* A message from an app's inbox. The getters for the parts of its payload are in
 * message-envelope.c. */
#include <string.h>

#include "message-private.h"
#include "push-relay-message.h"
#include "variant-lookup.h"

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
  gboolean peeked;

  /* (owned) made when first asked for */
  GBytes *payload;
  GDateTime *time;
  GVariant *user_properties;
  ClientEnvelope *envelope;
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
  g_clear_pointer (&self->envelope, client_envelope_free);
  G_OBJECT_CLASS (push_relay_message_parent_class)->finalize (object);
}

static void
push_relay_message_class_init (PushRelayMessageClass *class)
{
  G_OBJECT_CLASS (class)->finalize = finalize;
  client_message_install_properties (G_OBJECT_CLASS (class));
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

gboolean
client_message_is_held (PushRelayMessage *self)
{
  return self->held;
}

void
client_message_set_peeked (PushRelayMessage *self)
{
  self->peeked = TRUE;
}

gboolean
client_message_is_peeked (PushRelayMessage *self)
{
  return self->peeked;
}

ClientEnvelope *
client_message_ensure_envelope (PushRelayMessage *self)
{
  if (!self->envelope)
    self->envelope = client_envelope_new (self->text);
  return self->envelope;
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
  return client_lookup_flag (self->extra, "opened");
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
  return client_lookup_text (self->extra, "content-type");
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

/**
 * push_relay_message_get_received:
 * @self: a message
 *
 * Gets when the daemon received the message, to compare with [property@Status:missed].
 *
 * Returns: microseconds since 1970
 *
 * Since: 0.2
 */
gint64
push_relay_message_get_received (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), 0);
  return self->received;
}

/**
 * push_relay_message_get_button:
 * @self: a message
 *
 * Gets the [property@Button:id] of the button that was pressed, in [signal@Client::pressed].
 *
 * Returns: (nullable): the id, or `NULL` if this is no press
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_button (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_lookup_text (self->extra, "action");
}

/**
 * push_relay_message_get_reply:
 * @self: a message
 *
 * Gets what the user typed into the notification, for a button with [property@Button:reply].
 *
 * Returns: (nullable): the text, or `NULL` if the desktop could not ask for any
 *
 * Since: 0.2
 */
const char *
push_relay_message_get_reply (PushRelayMessage *self)
{
  g_return_val_if_fail (PUSH_RELAY_IS_MESSAGE (self), NULL);
  return client_lookup_text (self->extra, "reply");
}
