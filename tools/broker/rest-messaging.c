/* REST: sending a push, and serving its image. */
#include "rest-routes.h"

#include "delivery.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

#define IMAGE_PATH_PREFIX "/v1/storage/buckets/"

/* Images: "BUCKET:FILE" is the file storage/BUCKET/FILE in the state folder. */

static char *
sign_image_path (const Broker *broker, const char *path)
{
  const char *key = broker->folder->jwt_key;

  return g_compute_hmac_for_string (G_CHECKSUM_SHA256, (const guchar *) key, strlen (key), path,
                                    -1);
}

/* NULL unless the image is two ids. */
static char *
build_image_url (const BrokerCall *call, const char *image)
{
  g_auto (GStrv) ids = g_strsplit (image, ":", 2);
  GUri *request = soup_server_message_get_uri (call->message);

  if (g_strv_length (ids) != 2 || !broker_id_is_valid (ids[0]) || !broker_id_is_valid (ids[1]))
    return NULL;

  g_autofree char *path = g_strdup_printf (IMAGE_PATH_PREFIX "%s/files/%s/push", ids[0], ids[1]);
  g_autofree char *token = sign_image_path (call->broker, path);
  g_autofree char *query = g_strconcat ("token=", token, NULL);
  return g_uri_join (G_URI_FLAGS_NONE, call->broker->tls ? "https" : "http", NULL,
                     g_uri_get_host (request), g_uri_get_port (request), path, query, NULL);
}

gboolean
broker_rest_serve_image (Broker *broker, SoupServerMessage *message)
{
  GUri *uri = soup_server_message_get_uri (message);
  const char *path = g_uri_get_path (uri);

  if (!g_str_has_prefix (path, IMAGE_PATH_PREFIX))
    return FALSE;

  g_autofree char *token = sign_image_path (broker, path);
  g_autofree char *query = g_strconcat ("token=", token, NULL);
  if (!broker_secrets_equal (g_uri_get_query (uri), query)) {
    soup_server_message_set_status (message, SOUP_STATUS_UNAUTHORIZED, NULL);
    return TRUE;
  }

  /* The signature shows that build_image_url() made this path, from two valid ids. */
  g_auto (GStrv) parts = g_strsplit (path + strlen (IMAGE_PATH_PREFIX), "/", -1);
  g_autofree char *file =
      g_build_filename (broker->folder->path, "storage", parts[0], parts[2], NULL);
  char *data = NULL;
  gsize length = 0;
  if (!g_file_get_contents (file, &data, &length, NULL)) {
    g_message ("A client asked for an image, but there is no file %s", file);
    soup_server_message_set_status (message, SOUP_STATUS_NOT_FOUND, NULL);
    return TRUE;
  }

  g_autofree char *type = g_content_type_guess (file, (const guchar *) data, length, NULL);
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_server_message_set_response (message, type, SOUP_MEMORY_TAKE, data, length);
  return TRUE;
}

/* The envelope */

static gboolean
is_empty (JsonNode *node)
{
  GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_INVALID;

  return node == NULL || (type == G_TYPE_STRING && *json_node_get_string (node) == '\0') ||
         (type == G_TYPE_BOOLEAN && !json_node_get_boolean (node)) ||
         (type == G_TYPE_INT64 && json_node_get_int (node) < 0) ||
         (type == JSON_TYPE_ARRAY && json_array_get_length (json_node_get_array (node)) == 0);
}

static gboolean
has_value (const BrokerCall *call, const char *name)
{
  return !is_empty (json_object_get_member (call->body, name));
}

static void
copy_member (const BrokerCall *call, const char *name, JsonObject *object)
{
  if (has_value (call, name))
    json_object_set_member (object, name, json_object_dup_member (call->body, name));
}

static JsonObject *
build_envelope (const BrokerCall *call, const char *id, const char *image_url)
{
  static const char *const members[] = {
      "title", "body",  "icon",   "color",    "sound",
      "tag",   "badge", "action", "critical", "contentAvailable",
  };
  g_autoptr (JsonObject) notification = json_object_new ();
  JsonObject *envelope = json_object_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (members); i++)
    copy_member (call, members[i], notification);
  if (image_url != NULL)
    json_object_set_string_member (notification, "image", image_url);

  json_object_set_string_member (envelope, "messageId", id);
  if (json_object_get_size (notification) > 0)
    json_object_set_object_member (envelope, "notification", g_steal_pointer (&notification));
  copy_member (call, "data", envelope);
  json_object_set_string_member (envelope, "priority", "high");
  copy_member (call, "priority", envelope);
  return envelope;
}

/* Sending */

static gboolean
check_request (BrokerCall *call)
{
  static const char *const unsupported[] = {"targets", "draft", "scheduledAt"};
  const char *id = broker_call_get_text (call, "messageId");
  const char *priority = relay_json_get_string (call->body, "priority");

  for (gsize i = 0; i < G_N_ELEMENTS (unsupported); i++) {
    if (has_value (call, unsupported[i])) {
      broker_call_fail_invalid (call, unsupported[i],
                                "left out: the local broker sends at once, to users and topics");
      return FALSE;
    }
  }
  if (!broker_id_is_valid (id) && !g_str_equal (id, "unique()"))
    broker_call_fail_invalid (call, "messageId", "unique(), or " BROKER_ID_RULE);
  else if (priority != NULL && !g_str_equal (priority, "normal") && !g_str_equal (priority, "high"))
    broker_call_fail_invalid (call, "priority", "normal or high");
  else if (!has_value (call, "users") && !has_value (call, "topics"))
    broker_call_fail (call, SOUP_STATUS_BAD_REQUEST, "message_missing_target",
                      "Message has no recipients (topics or users or targets).");
  return call->status == SOUP_STATUS_OK;
}

/* Publishes once on each topic that a list names, and repeats the list in the answer. */
static void
publish_to_list (BrokerCall *call, const char *name, const char *prefix, GBytes *payload)
{
  g_autofree const char **ids = broker_call_get_texts (call, name);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  JsonArray *list = json_array_new ();

  for (gsize i = 0; ids != NULL && ids[i] != NULL; i++) {
    g_autofree char *topic = g_strconcat (prefix, ids[i], NULL);

    if (!g_hash_table_add (seen, (gpointer) ids[i]))
      continue;
    g_info ("Sending a push on %s", topic);
    broker_publish (call->broker, broker_project_ensure_topic (call->project, topic), payload);
    json_array_add_string_element (list, ids[i]);
  }
  json_object_set_array_member (call->answer, name, list);
}

static void
create_push (BrokerCall *call)
{
  if (!broker_secrets_equal (broker_call_get_header (call, "X-Appwrite-Key"),
                             call->broker->folder->api_key)) {
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_unauthorized", BROKER_UNAUTHORIZED);
    return;
  }
  if (!check_request (call))
    return;

  const char *image = relay_json_get_string (call->body, "image");
  g_autofree char *image_url = image != NULL ? build_image_url (call, image) : NULL;
  if (image != NULL && image_url == NULL) {
    broker_call_fail_invalid (call, "image", "BUCKET_ID:FILE_ID");
    return;
  }

  const char *given_id = broker_call_get_text (call, "messageId");
  g_autofree char *id =
      broker_id_is_valid (given_id) ? g_strdup (given_id) : broker_random_hex (10);
  g_autoptr (JsonObject) envelope = build_envelope (call, id, image_url);
  char *text = relay_json_write_full (envelope, RELAY_JSON_PHP, NULL, NULL);
  g_autoptr (GBytes) payload = g_bytes_new_take (text, strlen (text));
  call->status = SOUP_STATUS_CREATED;
  broker_call_describe (call, id);
  json_object_set_string_member (call->answer, "providerType", "push");
  json_object_set_string_member (call->answer, "status", "processing");
  publish_to_list (call, "users", "users/", payload);
  publish_to_list (call, "topics", "", payload);
}

static const BrokerField push_fields[] = {
    {"messageId", BROKER_FIELD_TEXT, .required = TRUE},
    {"title", BROKER_FIELD_TEXT, .max = 256},
    {"body", BROKER_FIELD_TEXT, .max = 64230},
    {"users", BROKER_FIELD_IDS},
    {"topics", BROKER_FIELD_IDS},
    {"targets", BROKER_FIELD_IDS},
    {"data", BROKER_FIELD_OBJECT},
    {"action", BROKER_FIELD_TEXT, .max = 256},
    {"image", BROKER_FIELD_TEXT},
    {"icon", BROKER_FIELD_TEXT, .max = 256},
    {"sound", BROKER_FIELD_TEXT, .max = 256},
    {"color", BROKER_FIELD_TEXT, .max = 256},
    {"tag", BROKER_FIELD_TEXT, .max = 256},
    {"badge", BROKER_FIELD_INTEGER, .max = G_MAXINT32, .min = -1},
    {"draft", BROKER_FIELD_BOOLEAN},
    {"scheduledAt", BROKER_FIELD_TEXT},
    {"contentAvailable", BROKER_FIELD_BOOLEAN},
    {"critical", BROKER_FIELD_BOOLEAN},
    {"priority", BROKER_FIELD_TEXT},
    {NULL},
};

const BrokerRoute broker_messaging_routes[] = {
    {"POST", "/v1/messaging/messages/push", create_push, push_fields},
    {NULL},
};
