/* REST: sending a push, and what became of it. */
#include "push-worker.h"
#include "rest-caller.h"
#include "rest-images.h"
#include "rest-routes.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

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
      "title",     "body",  "icon",   "color",    "sound",
      "tag",       "badge", "action", "critical", "contentAvailable",
      "channelId",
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
  static const char *const unsupported[] = {"draft", "scheduledAt"};
  const char *priority = relay_json_get_string (call->body, "priority");

  for (gsize i = 0; i < G_N_ELEMENTS (unsupported); i++) {
    if (has_value (call, unsupported[i])) {
      broker_call_fail_invalid (call, unsupported[i], "left out: the local broker sends at once");
      return FALSE;
    }
  }
  if (priority != NULL && !g_str_equal (priority, "normal") && !g_str_equal (priority, "high"))
    broker_call_fail_invalid (call, "priority", "normal or high");
  else if (!has_value (call, "users") && !has_value (call, "topics") &&
           !has_value (call, "targets"))
    broker_call_fail (call, SOUP_STATUS_BAD_REQUEST, "message_missing_target",
                      "Message has no recipients (topics or users or targets).");
  return call->status == SOUP_STATUS_OK;
}

static void
describe_message (BrokerCall *call, const char *id, const char *status, guint delivered)
{
  broker_call_describe (call, id);
  json_object_set_string_member (call->answer, "providerType", "push");
  json_object_set_string_member (call->answer, "status", status);
  json_object_set_int_member (call->answer, "deliveredTotal", delivered);
  json_object_set_array_member (call->answer, "deliveryErrors", json_array_new ());
}

static void
repeat_list (BrokerCall *call, const char *name)
{
  json_object_set_array_member (
      call->answer, name,
      has_value (call, name) ? json_array_ref (json_object_get_array_member (call->body, name))
                             : json_array_new ());
}

static void
send_envelope (BrokerCall *call, const char *id, JsonObject *envelope)
{
  g_autofree const char **users = broker_call_get_texts (call, "users");
  g_autofree const char **topics = broker_call_get_texts (call, "topics");
  g_autofree const char **targets = broker_call_get_texts (call, "targets");
  const SoupMessageBody *body = soup_server_message_get_request_body (call->message);
  /* As written, since the parsed tree may have lost digits. */
  g_autofree char *data = has_value (call, "data")
                              ? relay_json_slice_member (body->data, (gsize) body->length, "data")
                              : NULL;
  char *text = relay_json_write_full (envelope, RELAY_JSON_PHP, "data", data);
  g_autoptr (GBytes) payload = g_bytes_new_take (text, strlen (text));
  BrokerMessageStatus status = {0};

  status.delivered =
      broker_send_push (call->broker, call->project, &(BrokerAudience){users, topics, targets},
                        payload, &status.failure);
  broker_project_add_message (call->project, id, &status);
}

static void
create_push (BrokerCall *call)
{
  if (!broker_call_check_scope (call, "messages.write") || !check_request (call))
    return;

  const char *image = relay_json_get_string (call->body, "image");
  if (image != NULL && !broker_call_check_scope (call, "files.read"))
    return;

  g_autofree char *image_url = image != NULL ? broker_build_image_url (call, image) : NULL;
  if (image != NULL && image_url == NULL) {
    broker_call_fail_invalid (call, "image", "BUCKET_ID:FILE_ID");
    return;
  }

  g_autofree char *id = broker_call_choose_id (call, "messageId");
  g_autoptr (JsonObject) envelope = build_envelope (call, id, image_url);
  send_envelope (call, id, envelope);

  /* As with Appwrite, this answer does not yet tell whether anybody was reached. */
  call->status = SOUP_STATUS_CREATED;
  describe_message (call, id, "processing", 0);
  repeat_list (call, "users");
  repeat_list (call, "topics");
  repeat_list (call, "targets");
}

static void
get_message (BrokerCall *call)
{
  const char *id = call->ids[0];
  BrokerMessageStatus *status = g_hash_table_lookup (call->project->messages, id);

  if (!broker_call_check_scope (call, "messages.read"))
    return;
  if (status == NULL) {
    broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "message_not_found",
                      "Message with the requested ID could not be found.");
  } else if (status->reads++ < call->broker->settings.processing_reads) {
    describe_message (call, id, "processing", 0);
  } else if (status->delivered > 0) {
    describe_message (call, id, "sent", status->delivered);
  } else {
    describe_message (call, id, "failed", 0);
    json_array_add_string_element (json_object_get_array_member (call->answer, "deliveryErrors"),
                                   status->failure);
  }
}

static const BrokerField push_fields[] = {
    {"messageId", BROKER_FIELD_NEW_ID, .required = TRUE},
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
    {"channelId", BROKER_FIELD_TEXT, .max = 256},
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
    {"GET", "/v1/messaging/messages/ID", get_message},
    {NULL},
};
