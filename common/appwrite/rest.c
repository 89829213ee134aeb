/* Builds REST requests, and classifies their replies. */
#include "appwrite/rest.h"

#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

#define MAX_ID_LENGTH 36
#define DERIVED_ID_LENGTH 32
#define MAX_DESCRIPTION_CHARACTERS 300

enum {
  HTTP_OK = 200,
  HTTP_MULTIPLE_CHOICES = 300,
  HTTP_UNAUTHORIZED = 401,
  HTTP_NOT_FOUND = 404,
  HTTP_CONFLICT = 409,
};

gboolean
appwrite_id_is_valid (const char *id)
{
  gsize length = strspn (id, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-");

  return g_ascii_isalnum (id[0]) && id[length] == '\0' && length <= MAX_ID_LENGTH;
}

char *
appwrite_id_derive (const char *const *parts)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);

  for (; *parts != NULL; parts++)
    g_checksum_update (checksum, (const guchar *) *parts, (gssize) strlen (*parts) + 1);
  return g_strndup (g_checksum_get_string (checksum), DERIVED_ID_LENGTH);
}

static char *
write_body (const char *const *pairs)
{
  g_autoptr (JsonObject) body = json_object_new ();

  for (; pairs[0] != NULL; pairs += 2)
    json_object_set_string_member (body, pairs[0], pairs[1]);
  return relay_json_write (body);
}

AppwriteRequest
appwrite_request_get_account (void)
{
  return (AppwriteRequest){"GET", g_strdup ("/account")};
}

AppwriteRequest
appwrite_request_create_target (const char *target, const char *provider)
{
  const char *const fields[] = {"targetId",   target,   "identifier", target,
                                "providerId", provider, NULL};

  return (AppwriteRequest){"POST", g_strdup ("/account/targets/push"), write_body (fields)};
}

AppwriteRequest
appwrite_request_create_subscriber (const char *topic, const char *target)
{
  g_autofree char *id = appwrite_id_derive ((const char *const[]){target, topic, NULL});
  const char *const fields[] = {"subscriberId", id, "targetId", target, NULL};

  return (AppwriteRequest){"POST", g_strdup_printf ("/messaging/topics/%s/subscribers", topic),
                           write_body (fields)};
}

AppwriteRequest
appwrite_request_delete_subscriber (const char *topic, const char *target)
{
  g_autofree char *id = appwrite_id_derive ((const char *const[]){target, topic, NULL});

  return (AppwriteRequest){"DELETE",
                           g_strdup_printf ("/messaging/topics/%s/subscribers/%s", topic, id)};
}

AppwriteRequest
appwrite_request_delete_session (const char *session)
{
  return (AppwriteRequest){
      "DELETE", g_strconcat ("/account/sessions/", session != NULL ? session : "current", NULL)};
}

void
appwrite_request_clear (AppwriteRequest *request)
{
  g_clear_pointer (&request->path, g_free);
  g_clear_pointer (&request->body, g_free);
}

/* An error needs Appwrite's own type, as a proxy or a wrong endpoint can give any status. */
static AppwriteOutcome
classify (guint status, const char *type)
{
  static const struct {
    guint status;
    AppwriteOutcome outcome;
    const char *type; /* NULL for any */
  } errors[] = {
      {HTTP_CONFLICT, APPWRITE_OUTCOME_EXISTS},
      {HTTP_NOT_FOUND, APPWRITE_OUTCOME_NO_TARGET, "user_target_not_found"},
      {HTTP_NOT_FOUND, APPWRITE_OUTCOME_NO_TOPIC, "topic_not_found"},
      {HTTP_NOT_FOUND, APPWRITE_OUTCOME_NO_SUBSCRIBER, "subscriber_not_found"},
      {HTTP_NOT_FOUND, APPWRITE_OUTCOME_NO_SESSION, "user_session_not_found"},
      {HTTP_UNAUTHORIZED, APPWRITE_OUTCOME_NO_SESSION, "general_unauthorized_scope"},
      {HTTP_UNAUTHORIZED, APPWRITE_OUTCOME_FORBIDDEN, "user_unauthorized"},
      {HTTP_UNAUTHORIZED, APPWRITE_OUTCOME_BAD_CREDENTIAL},
  };

  if (status >= HTTP_OK && status < HTTP_MULTIPLE_CHOICES)
    return APPWRITE_OUTCOME_DONE;
  for (gsize i = 0; type != NULL && i < G_N_ELEMENTS (errors); i++) {
    if (errors[i].status == status &&
        (errors[i].type == NULL || g_str_equal (errors[i].type, type)))
      return errors[i].outcome;
  }
  return APPWRITE_OUTCOME_FAILED;
}

void
appwrite_reply_parse (guint status, const char *body, gsize length, const char *secret,
                      AppwriteReply *reply)
{
  JsonObject *json = relay_json_parse_object (body, length);
  const char *type = relay_json_get_string (json, "type");
  const char *message = relay_json_get_string (json, "message");
  g_autoptr (GString) text = g_string_new (NULL);

  g_string_printf (text, "HTTP %u", status);
  if (type != NULL)
    g_string_append_printf (text, ", %s", type);
  if (message != NULL)
    g_string_append_printf (text, ": %s", message);
  g_string_replace (text, secret, "…", 0);
  for (char *at = text->str; *at != '\0'; at++) {
    if (g_ascii_iscntrl (*at))
      *at = ' ';
  }

  *reply = (AppwriteReply){
      classify (status, type), json,
      g_utf8_substring (text->str, 0,
                        MIN (g_utf8_strlen (text->str, -1), MAX_DESCRIPTION_CHARACTERS))};
  /* A page that some portal serves with status 200 proves nothing. */
  if (reply->outcome == APPWRITE_OUTCOME_DONE && length > 0 && json == NULL)
    reply->outcome = APPWRITE_OUTCOME_FAILED;
}

void
appwrite_reply_clear (AppwriteReply *reply)
{
  g_clear_pointer (&reply->json, json_object_unref);
  g_clear_pointer (&reply->description, g_free);
}

static const char *
get_id (JsonObject *object)
{
  const char *id = relay_json_get_id (object, "$id");

  return id != NULL && appwrite_id_is_valid (id) ? id : NULL;
}

const char *
appwrite_reply_get_target (const AppwriteReply *reply)
{
  return get_id (reply->json);
}

const char *
appwrite_reply_find_target (const AppwriteReply *reply, const char *target, const char *provider)
{
  JsonNode *list = reply->json != NULL ? json_object_get_member (reply->json, "targets") : NULL;
  JsonArray *targets =
      list != NULL && JSON_NODE_HOLDS_ARRAY (list) ? json_node_get_array (list) : NULL;

  for (guint i = 0; targets != NULL && i < json_array_get_length (targets); i++) {
    JsonNode *node = json_array_get_element (targets, i);
    JsonObject *item = JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;

    if ((g_strcmp0 (get_id (item), target) == 0 ||
         g_strcmp0 (relay_json_get_string (item, "identifier"), target) == 0) &&
        g_strcmp0 (relay_json_get_string (item, "providerId"), provider) == 0 &&
        !relay_json_get_boolean (item, "expired"))
      return get_id (item);
  }
  return NULL;
}
