/* Builds REST requests, makes the calls, and classifies their replies. */
#include "config.h"

#include "appwrite/rest.h"

#include "appwrite/endpoint.h"
#include "push-relay-error.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_ID_LENGTH 36
#define DERIVED_ID_LENGTH 32
#define MAX_QUOTED_CHARACTERS 300
/* Short enough that a waiting D-Bus call learns why, before its own time is up. */
#define DAEMON_TIMEOUT_SECONDS 15

enum {
  HTTP_NO_CONTENT = 204,
  HTTP_UNAUTHORIZED = 401,
  HTTP_FORBIDDEN = 403,
  HTTP_NOT_FOUND = 404,
  HTTP_CONFLICT = 409,
  HTTP_TOO_MANY_REQUESTS = 429,
};

struct AppwriteCall {
  char *endpoint;
  char *cookie;        /* how the session's starts */
  RelaySecret *secret; /* (nullable) */
  gboolean deletes;
  const char *member;
  RelayHttpCall *http; /* (owned) */
  AppwriteCallback callback;
  gpointer user_data;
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

/* Takes `path`. `fields` (nullable) has the body's names and values. Our ids are derived, so each
 * of these may arrive twice. */
static AppwriteRequest
new_request (const char *method, const char *path, const char *const *fields, const char *member)
{
  g_autoptr (JsonObject) body = json_object_new ();

  for (const char *const *at = fields; at != NULL && *at != NULL; at += 2)
    json_object_set_string_member (body, at[0], at[1]);
  return (AppwriteRequest){
      method, path, fields != NULL ? relay_json_write (body) : NULL, DAEMON_TIMEOUT_SECONDS,
      member, TRUE};
}

AppwriteRequest
appwrite_request_get_account (void)
{
  return new_request ("GET", g_strdup ("/account"), NULL, "targets");
}

AppwriteRequest
appwrite_request_create_target (const char *target, const char *provider)
{
  const char *const fields[] = {"targetId",   target,   "identifier", target,
                                "providerId", provider, NULL};

  return new_request ("POST", g_strdup ("/account/targets/push"), fields, "$id");
}

AppwriteRequest
appwrite_request_delete_target (const char *target)
{
  return new_request ("DELETE", g_strdup_printf ("/account/targets/%s/push", target), NULL, NULL);
}

AppwriteRequest
appwrite_request_create_subscriber (const char *topic, const char *target)
{
  g_autofree char *id = appwrite_id_derive ((const char *const[]){target, topic, NULL});
  const char *const fields[] = {"subscriberId", id, "targetId", target, NULL};

  return new_request ("POST", g_strdup_printf ("/messaging/topics/%s/subscribers", topic), fields,
                      "$id");
}

AppwriteRequest
appwrite_request_delete_subscriber (const char *topic, const char *target)
{
  g_autofree char *id = appwrite_id_derive ((const char *const[]){target, topic, NULL});

  return new_request ("DELETE", g_strdup_printf ("/messaging/topics/%s/subscribers/%s", topic, id),
                      NULL, NULL);
}

AppwriteRequest
appwrite_request_delete_session (const char *session)
{
  return new_request (
      "DELETE", g_strconcat ("/account/sessions/", session != NULL ? session : "current", NULL),
      NULL, NULL);
}

void
appwrite_request_clear (AppwriteRequest *request)
{
  g_free ((char *) request->path);
  g_free ((char *) request->body);
}

static const char *
get_id (JsonObject *object)
{
  const char *id = relay_json_get_id (object, "$id");

  return id != NULL && appwrite_id_is_valid (id) ? id : NULL;
}

/* A gateway or a captive portal may answer anything with status 200, which proves nothing. */
static gboolean
is_done (const AppwriteCall *call, const AppwriteReply *reply)
{
  if (call->deletes || reply->json == NULL)
    return reply->status == HTTP_NO_CONTENT && call->member == NULL;
  if (g_strcmp0 (call->member, "$id") == 0 && get_id (reply->json) == NULL)
    return FALSE;
  return reply->status / 100 == 2 &&
         (call->member == NULL || json_object_has_member (reply->json, call->member));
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
      {HTTP_FORBIDDEN, APPWRITE_OUTCOME_USER_BLOCKED, "user_blocked"},
  };

  for (gsize i = 0; type != NULL && i < G_N_ELEMENTS (errors); i++) {
    if (errors[i].status == status &&
        (errors[i].type == NULL || g_str_equal (errors[i].type, type)))
      return errors[i].outcome;
  }
  return APPWRITE_OUTCOME_FAILED;
}

/* The server's words on one short line, without the secret, should it quote the request. */
static char *
quote (const AppwriteCall *call, const char *words)
{
  g_autoptr (GString) text = g_string_new (words);

  if (call->secret != NULL && *call->secret != '\0')
    g_string_replace (text, call->secret, "…", 0);
  for (char *at = text->str; *at != '\0'; at++) {
    if (g_ascii_iscntrl (*at))
      *at = ' ';
  }
  return g_utf8_substring (text->str, 0,
                           MIN (g_utf8_strlen (text->str, -1), MAX_QUOTED_CHARACTERS));
}

static char *
explain (const AppwriteCall *call, const RelayHttpReply *http, JsonObject *json)
{
  const char *location = relay_http_reply_get_header (http, "Location");
  const char *type = relay_json_get_string (json, "type");
  const char *message = relay_json_get_string (json, "message");
  guint class = http->status / 100;
  g_autofree char *quoted = NULL;

  if (http->status == 0)
    return g_strdup_printf (_ ("Cannot reach the Appwrite API at %s: %s"), call->endpoint,
                            http->failure);
  if (class == 3 && location != NULL) {
    quoted = quote (call, location);
    return g_strdup_printf (_ ("%s redirects to %s. Give the final address as the endpoint."),
                            call->endpoint, quoted);
  }
  if (class != 2 && (message != NULL || type != NULL)) {
    quoted = quote (call, message != NULL ? message : type);
    return g_strdup_printf (_ ("Appwrite at %s refused the request (HTTP %u): %s"), call->endpoint,
                            http->status, quoted);
  }
  if (class == 5)
    return g_strdup_printf (_ ("The server at %s is down or busy (HTTP %u)."), call->endpoint,
                            http->status);
  return g_strdup_printf (
      _ ("%s does not answer as Appwrite does (HTTP %u). An endpoint usually ends in /v1."),
      call->endpoint, http->status);
}

/* The cookie's Domain is not compared with the host: Appwrite behind a proxy may name another. */
static RelaySecret *
find_session (const AppwriteCall *call, const RelayHttpReply *http)
{
  for (const char *const *at = http->headers; at != NULL && *at != NULL; at += 2) {
    if (g_ascii_strcasecmp (at[0], "Set-Cookie") == 0 && g_str_has_prefix (at[1], call->cookie)) {
      const char *value = at[1] + strlen (call->cookie);

      return g_strndup (value, strcspn (value, ";"));
    }
  }
  return NULL;
}

static void
free_call (AppwriteCall *self)
{
  g_free (self->endpoint);
  g_free (self->cookie);
  relay_secret_free (self->secret);
  g_free (self);
}

static void
on_reply (const RelayHttpReply *http, gpointer user_data)
{
  AppwriteCall *self = user_data;
  const char *reset = relay_http_reply_get_header (http, "X-RateLimit-Reset");
  g_auto (AppwriteReply) reply = {APPWRITE_OUTCOME_DONE, http->status,
                                  relay_json_parse_object (http->body, http->body_length),
                                  find_session (self, http)};

  if (http->status == HTTP_TOO_MANY_REQUESTS && reset != NULL)
    reply.rate_limit_reset = g_ascii_strtoll (reset, NULL, 10);
  if (!is_done (self, &reply)) {
    g_autofree char *text = explain (self, http, reply.json);
    AppwriteOutcome outcome = classify (http->status, relay_json_get_string (reply.json, "type"));
    gboolean refused = outcome == APPWRITE_OUTCOME_NO_SESSION ||
                       outcome == APPWRITE_OUTCOME_BAD_CREDENTIAL ||
                       outcome == APPWRITE_OUTCOME_USER_BLOCKED;

    reply.outcome = outcome;
    reply.error = g_error_new_literal (
        PUSH_RELAY_ERROR, refused ? PUSH_RELAY_ERROR_NOT_AUTHORIZED : PUSH_RELAY_ERROR_UNREACHABLE,
        text);
  }
  self->callback (&reply, self->user_data);
  free_call (self);
}

AppwriteCall *
appwrite_call_start (const AppwriteCaller *caller, const AppwriteRequest *request,
                     AppwriteCallback callback, gpointer user_data)
{
  AppwriteCall *self = g_new (AppwriteCall, 1);
  g_autofree char *url = g_strconcat (caller->endpoint, request->path, NULL);
  const char *const headers[] = {"X-Appwrite-Project", caller->project, caller->header,
                                 caller->secret, NULL};
  RelayHttpRequest http = {request->method,
                           url,
                           headers,
                           request->body,
                           request->timeout_seconds,
                           .repeatable = request->repeatable};

  *self = (AppwriteCall){
      .endpoint = g_strdup (caller->endpoint),
      .cookie = g_strdup_printf ("a_session_%s=", caller->project),
      .secret = g_strdup (caller->secret),
      .deletes = g_str_equal (request->method, "DELETE"),
      .member = request->member,
      .http = caller->connector->request (caller->connector, &http, on_reply, self),
      .callback = callback,
      .user_data = user_data,
  };
  return self;
}

void
appwrite_call_cancel (AppwriteCall *self)
{
  relay_http_call_cancel (self->http);
  free_call (self);
}

/* Strips `value` in place. */
static gboolean
check_header (const char *name, char *value, GError **error)
{
  const char *at = g_strstrip (value);

  while (g_ascii_isgraph (*at))
    at++;
  if (*at != '\0')
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                 _ ("The value for %s has a space or a character that is not ASCII."), name);
  return *at == '\0';
}

static void
steal_reply (AppwriteReply *reply, gpointer destination)
{
  *(AppwriteReply *) destination = *reply;
  *reply = (AppwriteReply){0};
}

gboolean
appwrite_call_sync (const AppwriteCaller *caller, const AppwriteRequest *request,
                    AppwriteReply *reply, GError **error)
{
  g_autofree char *endpoint = appwrite_endpoint_normalize (caller->endpoint, NULL);
  g_autofree char *project = g_strdup (caller->project);
  g_autoptr (RelaySecret) secret = g_strdup (caller->secret);

  *reply = (AppwriteReply){0};
  if (endpoint == NULL) {
    g_set_error_literal (
        error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
        _ ("The endpoint must be a URL such as https://fra.cloud.appwrite.io/v1."));
    return FALSE;
  }
  if (!check_header ("X-Appwrite-Project", project, error) ||
      (caller->header != NULL && !check_header (caller->header, secret, error)))
    return FALSE;

  appwrite_call_start (
      &(AppwriteCaller){caller->connector, endpoint, project, caller->header, secret}, request,
      steal_reply, reply);
  while (reply->outcome != APPWRITE_OUTCOME_DONE && reply->error == NULL)
    g_main_context_iteration (g_main_context_get_thread_default (), TRUE);
  if (reply->error != NULL)
    g_propagate_error (error, g_error_copy (reply->error));
  return reply->error == NULL;
}

void
appwrite_reply_clear (AppwriteReply *reply)
{
  g_clear_pointer (&reply->json, json_object_unref);
  g_clear_pointer (&reply->session, relay_secret_free);
  g_clear_error (&reply->error);
}

const char *
appwrite_reply_get_target (const AppwriteReply *reply)
{
  return get_id (reply->json);
}

const char *
appwrite_reply_find_target (const AppwriteReply *reply, const char *target, const char *provider)
{
  JsonArray *targets = relay_json_get_array (reply->json, "targets");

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
