/* A message from an app's inbox. Its plain properties are in message.ini. */
#include <string.h>

#include "keys.h"
#include "message-private.h"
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

  ClientEntry entry;
  GVariant *topic, *text, *extra; /* (owned) the strings of `entry` point into these */
  GVariant *user_properties;      /* (owned) (nullable) */
  gboolean opened;
  gboolean held;
  gboolean peeked;

  /* (owned) made when first asked for */
  GBytes *payload;
  GDateTime *time;
  AppwriteEnvelope *envelope;
  ClientDetails *details;
  JsonObject *json; /* the strings of `details` point into it */
};

G_DEFINE_FINAL_TYPE (PushRelayMessage, push_relay_message, G_TYPE_OBJECT)

static void
finalize (GObject *object)
{
  PushRelayMessage *self = PUSH_RELAY_MESSAGE (object);

  g_clear_pointer (&self->topic, g_variant_unref);
  g_clear_pointer (&self->text, g_variant_unref);
  g_clear_pointer (&self->extra, g_variant_unref);
  g_clear_pointer (&self->user_properties, g_variant_unref);
  g_clear_pointer (&self->payload, g_bytes_unref);
  g_clear_pointer (&self->time, g_date_time_unref);
  g_clear_pointer (&self->json, json_object_unref);
  if (self->envelope)
    appwrite_envelope_clear (self->envelope);
  g_free (self->envelope);
  if (self->details)
    g_free (self->details->data_json);
  g_free (self->details);
  G_OBJECT_CLASS (push_relay_message_parent_class)->finalize (object);
}

static void
push_relay_message_class_init (PushRelayMessageClass *class)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);

  object_class->finalize = finalize;
  object_class->get_property = client_get_property_by_getter;
  client_message_install_keys (object_class);

  /**
   * PushRelayMessage:payload:
   *
   * The payload, exactly as it was sent.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "payload", G_TYPE_BYTES,
                         G_CALLBACK (push_relay_message_get_payload));

  /**
   * PushRelayMessage:time:
   *
   * When the daemon received it.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "time", G_TYPE_DATE_TIME,
                         G_CALLBACK (push_relay_message_get_time));

  /**
   * PushRelayMessage:opened:
   *
   * Whether it reports a click.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "opened", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_message_is_opened));

  /**
   * PushRelayMessage:user-properties:
   *
   * The MQTT User Properties, as `a(ss)`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "user-properties", G_TYPE_VARIANT,
                         G_CALLBACK (push_relay_message_get_user_properties));
}

static void
push_relay_message_init (PushRelayMessage *self)
{
}

static void
read_extra (PushRelayMessage *self)
{
  /* Serialising a variant frees its parts, so do it before any string is lent out. */
  g_variant_get_data (self->extra);
  self->entry.button = client_lookup_text (self->extra, "action");
  self->entry.reply = client_lookup_text (self->extra, "reply");
  self->entry.content_type = client_lookup_text (self->extra, "content-type");
  self->opened = client_lookup_flag (self->extra, "opened");
  g_variant_lookup (self->extra, "user-properties", "@a(ss)", &self->user_properties);

  g_autoptr (GVariant) binary =
      g_variant_lookup_value (self->extra, "payload", G_VARIANT_TYPE_BYTESTRING);
  if (binary) {
    self->payload = g_variant_get_data_as_bytes (binary);
    self->entry.text = NULL;
  }
}

/* Field by field, since g_variant_get() would take much of a burst's time over its format. */
PushRelayMessage *
client_message_new (GVariant *entry)
{
  PushRelayMessage *self = g_object_new (PUSH_RELAY_TYPE_MESSAGE, NULL);
  g_autoptr (GVariant) fields = g_variant_ref_sink (entry);
  g_autoptr (GVariant) id = g_variant_get_child_value (fields, 0);
  g_autoptr (GVariant) qos = g_variant_get_child_value (fields, 3);
  g_autoptr (GVariant) received = g_variant_get_child_value (fields, 4);

  self->topic = g_variant_get_child_value (fields, 1);
  self->text = g_variant_get_child_value (fields, 2);
  self->extra = g_variant_get_child_value (fields, 5);
  self->entry = (ClientEntry){
      .entry_id = g_variant_get_uint64 (id),
      .topic = g_variant_get_string (self->topic, NULL),
      .text = g_variant_get_string (self->text, NULL),
      .qos = g_variant_get_uint32 (qos),
      .received = g_variant_get_int64 (received),
  };
  if (g_variant_n_children (self->extra) > 0)
    read_extra (self);
  return self;
}

const ClientEntry *
client_message_get_entry (PushRelayMessage *self)
{
  return &self->entry;
}

const AppwriteEnvelope *
client_message_get_envelope (PushRelayMessage *self)
{
  const char *text = self->entry.text ?: "";

  if (!self->envelope) {
    self->envelope = g_new0 (AppwriteEnvelope, 1);
    appwrite_envelope_parse ((const guint8 *) text, strlen (text), self->envelope);
  }
  return self->envelope;
}

static int
read_badge (JsonObject *notification)
{
  JsonNode *node = notification ? json_object_get_member (notification, "badge") : NULL;

  if (!node || json_node_get_value_type (node) != G_TYPE_INT64)
    return -1;
  return (int) CLAMP (json_node_get_int (node), -1, G_MAXINT);
}

const ClientDetails *
client_message_get_details (PushRelayMessage *self)
{
  const char *text = self->entry.text ?: "";

  if (self->details)
    return self->details;

  self->json = relay_json_parse_object (text, strlen (text));
  JsonObject *notification = relay_json_get_object (self->json, "notification");
  self->details = g_new (ClientDetails, 1);
  *self->details = (ClientDetails){
      .data_json = relay_json_slice_member (text, strlen (text), "data"),
      .priority = relay_json_get_string (self->json, "priority"),
      .action = relay_json_get_string (notification, "action"),
      .image = relay_json_get_string (notification, "image"),
      .icon = relay_json_get_string (notification, "icon"),
      .sound = relay_json_get_string (notification, "sound"),
      .color = relay_json_get_string (notification, "color"),
      .channel_id = relay_json_get_string (notification, "channelId"),
      .badge = read_badge (notification),
      .content_available = relay_json_get_boolean (notification, "contentAvailable"),
  };
  /* That is how PHP writes an empty object. */
  if (g_strcmp0 (self->details->data_json, "[]") == 0)
    g_strlcpy (self->details->data_json, "{}", sizeof "{}");
  return self->details;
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
    self->payload = g_bytes_new (self->entry.text, strlen (self->entry.text));
  return self->payload;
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

    self->time = g_date_time_add (epoch, self->entry.received);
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
  return self->opened;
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
  return self->user_properties;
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
