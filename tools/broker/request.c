/* Checks a request's JSON against a table of fields, and writes the answer. */
#include "request.h"

#include "mqtt-client.h"
#include "saved-targets.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

void
broker_call_init (BrokerCall *self, Broker *broker, SoupServerMessage *message)
{
  const char *query = g_uri_get_query (soup_server_message_get_uri (message));

  *self = (BrokerCall){
      .query = soup_form_decode (query != NULL ? query : ""),
      .broker = broker,
      .message = message,
      .answer = json_object_new (),
      .status = SOUP_STATUS_OK,
  };
}

void
broker_call_finish (BrokerCall *self)
{
  broker_flush_connections (self->broker);
  broker_queue_save_targets (self->broker);
  soup_server_message_set_status (self->message, self->status, NULL);
  if (self->status != SOUP_STATUS_NO_CONTENT) {
    g_autofree char *text = relay_json_write (self->answer);

    soup_server_message_set_response (self->message, "application/json", SOUP_MEMORY_TAKE,
                                      g_strconcat (text, "\n", NULL), strlen (text) + 1);
  }
  g_free (self->ids[0]);
  g_free (self->ids[1]);
  g_hash_table_unref (self->query);
  g_clear_pointer (&self->body, json_object_unref);
  json_object_unref (self->answer);
}

void
broker_call_fail (BrokerCall *self, guint status, const char *type, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  self->status = status;
  json_object_set_string_member (self->answer, "message", text);
  json_object_set_int_member (self->answer, "code", status);
  json_object_set_string_member (self->answer, "type", type);
}

void
broker_call_fail_invalid (BrokerCall *self, const char *name, const char *rule)
{
  broker_call_fail (self, SOUP_STATUS_BAD_REQUEST, "general_argument_invalid",
                    "Invalid `%s` param: it must be %s.", name, rule);
}

void
broker_call_fail_error (BrokerCall *self, const GError *error)
{
  broker_call_fail (self, SOUP_STATUS_INTERNAL_SERVER_ERROR, "general_server_error", "%s",
                    error->message);
}

static gboolean
match_path (BrokerCall *self, const char *pattern, GStrv parts)
{
  g_auto (GStrv) words = g_strsplit (pattern, "/", -1);
  const char *ids[G_N_ELEMENTS (self->ids)] = {NULL};
  gsize count = 0;

  if (g_strv_length (words) != g_strv_length (parts))
    return FALSE;
  for (gsize i = 0; words[i] != NULL; i++) {
    if (g_ascii_isupper (words[i][0]) && count < G_N_ELEMENTS (ids) &&
        broker_id_is_valid (parts[i]))
      ids[count++] = parts[i];
    else if (!g_str_equal (words[i], parts[i]))
      return FALSE;
  }
  for (gsize i = 0; i < count; i++)
    self->ids[i] = g_strdup (ids[i]);
  return TRUE;
}

const BrokerRoute *
broker_call_route (BrokerCall *self, const BrokerRoute *const *tables)
{
  const char *method = soup_server_message_get_method (self->message);
  g_auto (GStrv) parts =
      g_strsplit (g_uri_get_path (soup_server_message_get_uri (self->message)), "/", -1);

  for (; *tables != NULL; tables++) {
    for (const BrokerRoute *route = *tables; route->path != NULL; route++) {
      if (g_str_equal (route->method, method) && match_path (self, route->path, parts))
        return route;
    }
  }
  return NULL;
}

/* Checking */

static gboolean
is_text (JsonNode *node, const BrokerField *field)
{
  if (json_node_get_value_type (node) != G_TYPE_STRING)
    return FALSE;

  const char *text = json_node_get_string (node);
  if (field->type == BROKER_FIELD_NEW_ID)
    return broker_id_is_valid (text) || g_str_equal (text, "unique()");
  if (field->type == BROKER_FIELD_ID || field->type == BROKER_FIELD_IDS)
    return broker_id_is_valid (text);
  return field->max == 0 || g_utf8_strlen (text, -1) <= field->max;
}

static gboolean
is_list_of_texts (JsonNode *node, const BrokerField *field)
{
  if (!JSON_NODE_HOLDS_ARRAY (node))
    return FALSE;

  JsonArray *array = json_node_get_array (node);
  for (guint i = 0; i < json_array_get_length (array); i++) {
    if (!is_text (json_array_get_element (array, i), field))
      return FALSE;
  }
  return TRUE;
}

/* NULL if the value is good, else what it should have been. */
static char *
check_value (JsonNode *node, const BrokerField *field)
{
  GType type = json_node_get_value_type (node);

  switch (field->type) {
  case BROKER_FIELD_TEXT:
    if (type != G_TYPE_STRING)
      return g_strdup ("a string");
    return is_text (node, field)
               ? NULL
               : g_strdup_printf ("at most %" G_GINT64_FORMAT " characters long", field->max);
  case BROKER_FIELD_ID:
    return is_text (node, field) ? NULL : g_strdup ("an id: " BROKER_ID_RULE);
  case BROKER_FIELD_NEW_ID:
    return is_text (node, field) ? NULL : g_strdup ("unique(), or " BROKER_ID_RULE);
  case BROKER_FIELD_BOOLEAN:
    return type == G_TYPE_BOOLEAN ? NULL : g_strdup ("true or false");
  case BROKER_FIELD_INTEGER:
    if (type == G_TYPE_INT64 && json_node_get_int (node) >= field->min &&
        json_node_get_int (node) <= field->max)
      return NULL;
    return g_strdup_printf ("an integer from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, field->min,
                            field->max);
  case BROKER_FIELD_TEXTS:
    return is_list_of_texts (node, field) ? NULL : g_strdup ("an array of strings");
  case BROKER_FIELD_IDS:
    return is_list_of_texts (node, field) ? NULL : g_strdup ("an array of ids: " BROKER_ID_RULE);
  case BROKER_FIELD_OBJECT:
    /* PHP cannot tell the two apart, so Appwrite takes an array too. */
    return JSON_NODE_HOLDS_OBJECT (node) || JSON_NODE_HOLDS_ARRAY (node) ? NULL
                                                                         : g_strdup ("an object");
  }
  g_assert_not_reached ();
}

static gboolean
check_member (BrokerCall *self, const char *name, const BrokerField *field)
{
  JsonNode *node = json_object_get_member (self->body, name);

  while (field->name != NULL && !g_str_equal (field->name, name))
    field++;
  if (field->name == NULL) {
    broker_call_fail_invalid (self, name, "left out: the local broker does not know it");
    return FALSE;
  }
  if (JSON_NODE_HOLDS_NULL (node)) {
    json_object_remove_member (self->body, field->name);
    return TRUE;
  }

  g_autofree char *rule = check_value (node, field);
  if (rule != NULL)
    broker_call_fail_invalid (self, name, rule);
  return rule == NULL;
}

gboolean
broker_call_read_body (BrokerCall *self, const BrokerField *fields)
{
  static const BrokerField none[] = {{NULL}};
  const SoupMessageBody *body = soup_server_message_get_request_body (self->message);

  if (fields == NULL)
    fields = none;
  self->body = body->length > 0 ? relay_json_parse_object (body->data, (gsize) body->length)
                                : json_object_new ();
  if (self->body == NULL) {
    broker_call_fail (self, SOUP_STATUS_BAD_REQUEST, "general_bad_request",
                      "The body must be a JSON object.");
    return FALSE;
  }

  g_autoptr (GList) names = json_object_get_members (self->body);
  for (const GList *name = names; name != NULL; name = name->next) {
    if (!check_member (self, name->data, fields))
      return FALSE;
  }
  for (; fields->name != NULL; fields++) {
    if (fields->required && !json_object_has_member (self->body, fields->name)) {
      broker_call_fail_invalid (self, fields->name, "given");
      return FALSE;
    }
  }
  return TRUE;
}

/* Reading */

const char *
broker_call_get_text (const BrokerCall *self, const char *name)
{
  return json_object_get_string_member_with_default (self->body, name, NULL);
}

gboolean
broker_call_get_boolean (const BrokerCall *self, const char *name)
{
  return json_object_get_boolean_member_with_default (self->body, name, FALSE);
}

gint64
broker_call_get_integer (const BrokerCall *self, const char *name, gint64 fallback)
{
  return json_object_get_int_member_with_default (self->body, name, fallback);
}

const char **
broker_call_get_texts (const BrokerCall *self, const char *name)
{
  if (!json_object_has_member (self->body, name))
    return NULL;

  JsonArray *array = json_object_get_array_member (self->body, name);
  const char **texts = g_new0 (const char *, json_array_get_length (array) + 1);
  for (guint i = 0; i < json_array_get_length (array); i++)
    texts[i] = json_array_get_string_element (array, i);
  return texts;
}

char *
broker_call_choose_id (const BrokerCall *self, const char *name)
{
  const char *given = broker_call_get_text (self, name);

  return broker_id_is_valid (given) ? g_strdup (given) : broker_random_id ();
}

const char *
broker_call_get_query (const BrokerCall *self, const char *name)
{
  return g_hash_table_lookup (self->query, name);
}

const char *
broker_call_get_header (const BrokerCall *self, const char *name)
{
  return soup_message_headers_get_one (soup_server_message_get_request_headers (self->message),
                                       name);
}

guint
broker_call_choose (BrokerCall *self, const char *member, const char *const *names, guint count)
{
  g_autoptr (GString) rule = g_string_new ("one of:");

  for (guint i = 0; i < count; i++) {
    if (names[i] == NULL)
      continue;
    if (g_strcmp0 (names[i], broker_call_get_text (self, member)) == 0)
      return i;
    g_string_append_printf (rule, " %s", names[i]);
  }
  broker_call_fail_invalid (self, member, rule->str);
  return 0;
}

void
broker_call_describe (BrokerCall *self, const char *id)
{
  g_autoptr (GDateTime) now = g_date_time_new_from_unix_utc (broker_now (self->broker));
  g_autofree char *date = g_date_time_format (now, "%Y-%m-%dT%H:%M:%S.000+00:00");

  json_object_set_string_member (self->answer, "$id", id);
  json_object_set_string_member (self->answer, "$createdAt", date);
  json_object_set_string_member (self->answer, "$updatedAt", date);
}
