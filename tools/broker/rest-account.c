/* REST: logging in and out, the signed-in user, and JWTs. */
#include "rest-routes.h"

#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

static char *
build_cookie_name (const BrokerCall *call)
{
  return g_strconcat ("a_session_", call->project->id, NULL);
}

/* A browser's SDK keeps the session in a header of its own where cookies would be third-party. */
static char *
find_session (const BrokerCall *call)
{
  const char *header = broker_call_get_header (call, "X-Appwrite-Session");
  const char *fallback = broker_call_get_header (call, "X-Fallback-Cookies");

  if (header != NULL && *header != '\0')
    return g_strdup (header);
  if (fallback == NULL)
    return NULL;

  g_autofree char *name = build_cookie_name (call);
  g_autoptr (JsonObject) cookies = relay_json_parse_object (fallback, strlen (fallback));
  return g_strdup (relay_json_get_string (cookies, name));
}

static gboolean
check_not_blocked (BrokerCall *call, const BrokerUser *user)
{
  if (user->blocked)
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_blocked",
                      "The current user has been blocked.");
  return !user->blocked;
}

static gboolean
identify (BrokerCall *call, BrokerIdentity *identity)
{
  const char *jwt = broker_call_get_header (call, "X-Appwrite-JWT");
  g_autofree char *session = find_session (call);

  if (broker_check_jwt (call->broker, call->project->id, jwt, identity) ||
      broker_check_session (call->broker, call->project->id, session, identity))
    return check_not_blocked (call, identity->user);
  if (jwt != NULL && *jwt != '\0')
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_jwt_invalid",
                      "The JWT is invalid or has expired.");
  else
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "general_unauthorized_scope",
                      "User (role: guests) missing scopes ([\"account\"])");
  return FALSE;
}

static gboolean
identify_fully (BrokerCall *call, BrokerIdentity *identity)
{
  if (!identify (call, identity))
    return FALSE;
  if (identity->pending)
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_more_factors_required",
                      "More factors are required to complete the sign in process.");
  return !identity->pending;
}

static void
set_cookie (const BrokerCall *call, const char *session)
{
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (call->message);
  g_autofree char *name = build_cookie_name (call);
  g_autofree char *value = g_uri_escape_string (session, NULL, FALSE);
  g_autofree char *cookie = g_strdup_printf ("%s=%s; path=/; httponly", name, value);
  g_autoptr (JsonObject) cookies = json_object_new ();

  soup_message_headers_append (headers, "Set-Cookie", cookie);
  json_object_set_string_member (cookies, name, session);

  g_autofree char *fallback = relay_json_write (cookies);
  soup_message_headers_replace (headers, "X-Fallback-Cookies", fallback);
}

static void
create_session (BrokerCall *call)
{
  Broker *broker = call->broker;
  const BrokerUser *user =
      broker_project_find_login (call->project, broker_call_get_text (call, "email"));
  g_autoptr (GError) error = NULL;
  BrokerIdentity identity;

  if (user == NULL ||
      !broker_secrets_equal (broker_call_get_text (call, "password"), user->password)) {
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_invalid_credentials",
                      "Invalid credentials. Please check the email and password.");
    return;
  }
  if (!check_not_blocked (call, user))
    return;

  g_autofree char *session =
      broker_issue_session (broker, call->project, user, user->second_factor, &error);
  if (session == NULL) {
    broker_call_fail_error (call, error);
    return;
  }

  gboolean has_key = broker_secrets_equal (broker_call_get_header (call, "X-Appwrite-Key"),
                                           broker->folder->api_key);
  broker_check_session (broker, call->project->id, session, &identity);
  call->status = SOUP_STATUS_CREATED;
  set_cookie (call, session);
  broker_call_describe (call, identity.session_id);
  json_object_set_string_member (call->answer, "userId", user->id);
  json_object_set_string_member (call->answer, "provider", "email");
  json_object_set_string_member (call->answer, "providerUid", user->email);
  json_object_set_boolean_member (call->answer, "current", TRUE);
  json_object_set_string_member (call->answer, "secret", has_key ? session : "");
}

static void
delete_session (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;
  BrokerIdentity identity;

  if (!identify (call, &identity))
    return;
  if (identity.session_id[0] == '\0')
    broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "user_session_not_found",
                      "The current user session could not be found.");
  else if (!broker_end_session (call->broker, identity.session_id, &error))
    broker_call_fail_error (call, error);
  else
    call->status = SOUP_STATUS_NO_CONTENT;
}

static void
get_account (BrokerCall *call)
{
  BrokerIdentity identity;

  if (!identify_fully (call, &identity))
    return;

  const BrokerUser *user = identity.user;
  broker_call_describe (call, user->id);
  json_object_set_string_member (call->answer, "name", user->id);
  json_object_set_string_member (call->answer, "email", user->email != NULL ? user->email : "");
  json_object_set_boolean_member (call->answer, "status", TRUE);
  json_object_set_boolean_member (call->answer, "mfa", user->second_factor);
}

static void
create_jwt (BrokerCall *call)
{
  BrokerIdentity identity;

  if (!identify_fully (call, &identity))
    return;

  g_autofree char *jwt =
      broker_issue_jwt (call->broker, call->project, identity.user,
                        identity.session_id[0] != '\0' ? identity.session_id : NULL,
                        broker_call_get_integer (call, "duration", BROKER_JWT_SECONDS));
  call->status = SOUP_STATUS_CREATED;
  json_object_set_string_member (call->answer, "jwt", jwt);
}

static const BrokerField login_fields[] = {
    {"email", BROKER_FIELD_TEXT, .required = TRUE},
    {"password", BROKER_FIELD_TEXT, .required = TRUE},
    {NULL},
};

static const BrokerField jwt_fields[] = {{"duration", BROKER_FIELD_INTEGER, .max = 3600}, {NULL}};

const BrokerRoute broker_account_routes[] = {
    {"POST", "/v1/account/sessions/email", create_session, login_fields},
    {"DELETE", "/v1/account/sessions/current", delete_session},
    {"GET", "/v1/account", get_account},
    {"POST", "/v1/account/jwts", create_jwt, jwt_fields},
    {NULL},
};
