/* Reads the id and the notification out of a payload. */
#include "appwrite/envelope.h"

#include "util/json.h"

/* Appwrite sends a whole number. Any other value, or a negative one, is no badge. */
static void
read_badge (JsonObject *notification, AppwriteEnvelope *envelope)
{
  JsonNode *node = notification != NULL ? json_object_get_member (notification, "badge") : NULL;
  GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_INVALID;
  double number = relay_json_get_number (notification, "badge");

  envelope->has_badge = (type == G_TYPE_INT64 || type == G_TYPE_DOUBLE) && number >= 0;
  envelope->badge = (guint32) CLAMP (number, 0, G_MAXUINT32);
}

static void
read_object (JsonObject *object, AppwriteEnvelope *envelope)
{
  JsonObject *notification = relay_json_get_object (object, "notification");

  envelope->message_id = g_strdup (relay_json_get_id (object, "messageId"));
  envelope->title = g_strdup (relay_json_get_string (notification, "title"));
  envelope->body = g_strdup (relay_json_get_string (notification, "body"));
  envelope->tag = g_strdup (relay_json_get_string (notification, "tag"));
  envelope->image = g_strdup (relay_json_get_string (notification, "image"));
  envelope->icon = g_strdup (relay_json_get_string (notification, "icon"));
  envelope->sound = g_strdup (relay_json_get_string (notification, "sound"));
  envelope->action = g_strdup (relay_json_get_string (notification, "action"));
  envelope->critical = relay_json_get_boolean (notification, "critical");
  read_badge (notification, envelope);
}

/* PHP writes an envelope without fields as []. */
static gboolean
is_empty_envelope (JsonNode *root)
{
  return root && JSON_NODE_HOLDS_ARRAY (root) &&
         json_array_get_length (json_node_get_array (root)) == 0;
}

void
appwrite_envelope_parse (const guint8 *payload, gsize length, AppwriteEnvelope *envelope)
{
  g_autoptr (JsonNode) root = relay_json_parse (payload, length);
  const char *text = (const char *) payload;

  *envelope = (AppwriteEnvelope){0};
  if (root && JSON_NODE_HOLDS_OBJECT (root))
    read_object (json_node_get_object (root), envelope);
  else if (length > 0 && !is_empty_envelope (root) && g_utf8_validate_len (text, length, NULL))
    envelope->body = g_strndup (text, length);
}

void
appwrite_envelope_clear (AppwriteEnvelope *envelope)
{
  g_free (envelope->message_id);
  g_free (envelope->title);
  g_free (envelope->body);
  g_free (envelope->tag);
  g_free (envelope->image);
  g_free (envelope->icon);
  g_free (envelope->sound);
  g_free (envelope->action);
  *envelope = (AppwriteEnvelope){0};
}

char *
appwrite_envelope_read_id (const guint8 *payload, gsize length)
{
  return relay_json_find_id (payload, length, "messageId");
}

gboolean
appwrite_envelope_is_visible (const AppwriteEnvelope *envelope)
{
  return envelope->title || envelope->body;
}
