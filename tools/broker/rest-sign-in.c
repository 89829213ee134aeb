/* REST: signing in with a password, an e-mail code, OAuth2 or a custom token, and second factors.
 */
#include "admission.h"
#include "rest-caller.h"
#include "rest-routes.h"
#include "util/json-writer.h"

#include <string.h>

#define MAX_LOGINS 10
#define OAUTH_TOKEN_SECONDS 60
#define CODE_DIGITS 6

/* Sessions */

static void
set_cookie (const BrokerCall *call, const char *session)
{
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (call->message);
  g_autofree char *name = broker_call_build_cookie_name (call);
  g_autofree char *value = g_uri_escape_string (session, NULL, FALSE);
  g_autofree char *cookie = g_strdup_printf ("%s=%s; path=/; httponly", name, value);
  g_autoptr (JsonObject) cookies = json_object_new ();

  soup_message_headers_append (headers, "Set-Cookie", cookie);
  json_object_set_string_member (cookies, name, session);

  g_autofree char *fallback = relay_json_write (cookies);
  soup_message_headers_replace (headers, "X-Fallback-Cookies", fallback);
}

static void
describe_session (BrokerCall *call, const BrokerIdentity *identity, const char *secret)
{
  broker_call_describe (call, identity->session_id);
  json_object_set_string_member (call->answer, "userId", identity->user->id);
  json_object_set_boolean_member (call->answer, "current", TRUE);
  json_object_set_string_member (call->answer, "secret", secret);
}

/* Appwrite ends a user's oldest session to make room for an 11th. */
static gboolean
make_room_for_login (BrokerCall *call, const BrokerUser *user, GError **error)
{
  g_auto (GStrv) logins = broker_list_sessions (call->broker, call->project, user, TRUE);

  return g_strv_length (logins) < MAX_LOGINS ||
         broker_revoke_session (call->broker, call->project, logins[0], error);
}

static void
create_session (BrokerCall *call, const BrokerUser *user, const char *provider)
{
  const BrokerSessionOptions options = {.login = TRUE, .pending = user->factors != 0};
  g_autoptr (GError) error = NULL;
  g_autofree char *session = NULL;
  BrokerIdentity identity;

  if (!broker_call_check_not_blocked (call, user))
    return;
  if (make_room_for_login (call, user, &error))
    session = broker_issue_session (call->broker, call->project, user, &options, &error);
  if (session == NULL) {
    broker_call_fail_error (call, error);
    return;
  }

  broker_check_session (call->broker, call->project->id, session, &identity);
  call->status = SOUP_STATUS_CREATED;
  set_cookie (call, session);
  describe_session (call, &identity, broker_call_has_key (call) ? session : "");
  json_object_set_string_member (call->answer, "provider", provider);
  json_object_set_string_member (call->answer, "providerUid", user->email ? user->email : "");
}

static void
create_password_session (BrokerCall *call)
{
  const BrokerUser *user =
      broker_project_find_login (call->project, broker_call_get_text (call, "email"));

  if (user != NULL &&
      broker_secrets_equal (broker_call_get_text (call, "password"), user->password))
    create_session (call, user, "email");
  else
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_invalid_credentials",
                      "Invalid credentials. Please check the email and password.");
}

static void
fail_token (BrokerCall *call)
{
  broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_invalid_token",
                    "Invalid token passed in the request.");
}

static void
create_token_session (BrokerCall *call)
{
  BrokerUser *user =
      g_hash_table_lookup (call->project->users, broker_call_get_text (call, "userId"));

  if (user != NULL &&
      broker_user_take_token (user, BROKER_TOKEN_SIGN_IN, broker_call_get_text (call, "secret"),
                              broker_now (call->broker)))
    create_session (call, user, "token");
  else
    fail_token (call);
}

/* Tokens */

static void
describe_token (BrokerCall *call, const BrokerUser *user, const char *secret)
{
  g_autofree char *id = broker_random_id ();

  call->status = SOUP_STATUS_CREATED;
  broker_call_describe (call, id);
  json_object_set_string_member (call->answer, "userId", user->id);
  json_object_set_string_member (call->answer, "secret", secret);
  json_object_set_string_member (call->answer, "phrase", "");
}

/* A file stands in for the mail, since a log is no place for a secret. */
static gboolean
send_code (BrokerCall *call, const BrokerUser *user, const char *code)
{
  g_autoptr (GError) error = NULL;

  if (!broker_folder_write (call->broker->folder, "code", code, &error)) {
    broker_call_fail_error (call, error);
    return FALSE;
  }
  g_message ("The code for %s is in %s/code", user->id, call->broker->folder->path);
  return TRUE;
}

/* An unknown address signs up. NULL if the call has failed. */
static BrokerUser *
ensure_email_user (BrokerCall *call)
{
  const char *email = broker_call_get_text (call, "email");
  BrokerUser *user = broker_project_find_login (call->project, email);
  g_autofree char *id = broker_call_choose_id (call, "userId");

  if (user != NULL)
    return user;
  if (strchr (email, '@') == NULL) {
    broker_call_fail_invalid (call, "email", "a valid email address");
    return NULL;
  }
  if (g_hash_table_contains (call->project->users, id)) {
    broker_call_fail (call, SOUP_STATUS_CONFLICT, "user_already_exists",
                      "A user with the same id, email, or phone already exists in this project.");
    return NULL;
  }
  g_message ("An unknown e-mail address has signed up as the new user %s", id);
  user = broker_project_ensure_user (call->project, id);
  broker_user_set_login (user, email, NULL);
  return user;
}

static void
create_email_token (BrokerCall *call)
{
  BrokerUser *user = ensure_email_user (call);
  g_autofree char *code = broker_random_digits (CODE_DIGITS);

  if (user == NULL || !send_code (call, user, code))
    return;
  broker_user_add_token (user, BROKER_TOKEN_SIGN_IN, code,
                         broker_now (call->broker) + BROKER_TOKEN_SECONDS);
  describe_token (call, user, broker_call_has_key (call) ? code : "");
}

static void
create_custom_token (BrokerCall *call)
{
  if (!broker_call_check_scope (call, "users.write"))
    return;

  BrokerUser *user = broker_project_ensure_user (call->project, call->ids[0]);
  g_autofree char *secret =
      broker_random_digits ((gsize) broker_call_get_integer (call, "length", CODE_DIGITS));
  broker_user_add_token (user, BROKER_TOKEN_SIGN_IN, secret,
                         broker_now (call->broker) +
                             broker_call_get_integer (call, "expire", BROKER_TOKEN_SECONDS));
  describe_token (call, user, secret);
}

/* OAuth2. No provider is asked: the browser is sent back at once, signed in as the chosen user. */

/* The project has the Web platform localhost. The server's own host needs none. */
static GUri *
parse_redirect (BrokerCall *call, const char *name)
{
  const char *url = broker_call_get_query (call, name);
  const char *own_host = g_uri_get_host (soup_server_message_get_uri (call->message));
  g_autoptr (GUri) uri = url != NULL ? g_uri_parse (url, SOUP_HTTP_URI_FLAGS, NULL) : NULL;
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;

  if (host != NULL && (g_str_equal (host, "localhost") || g_str_equal (host, own_host)))
    return g_steal_pointer (&uri);
  broker_call_fail_invalid (call, name, "a URL on a Web platform of the project: localhost");
  return NULL;
}

static void
redirect (BrokerCall *call, GUri *uri, const char *parameters)
{
  const char *given = g_uri_get_query (uri);
  g_autofree char *query = g_strconcat (given ? given : "", given ? "&" : "", parameters, NULL);
  g_autoptr (GUri) whole = soup_uri_copy (uri, SOUP_URI_QUERY, query, SOUP_URI_NONE);
  g_autofree char *location = g_uri_to_string (whole);

  call->status = SOUP_STATUS_FOUND;
  soup_message_headers_replace (soup_server_message_get_response_headers (call->message),
                                "Location", location);
}

static void
refuse_oauth (BrokerCall *call)
{
  g_autoptr (GUri) failure = parse_redirect (call, "failure");
  g_autoptr (JsonObject) error = json_object_new ();

  json_object_set_string_member (error, "message", "The OAuth2 provider refused: access_denied");
  json_object_set_string_member (error, "type", "user_oauth2_provider_error");
  json_object_set_int_member (error, "code", SOUP_STATUS_FAILED_DEPENDENCY);

  g_autofree char *text = relay_json_write (error);
  g_autofree char *parameters = soup_form_encode ("error", text, NULL);
  if (failure != NULL)
    redirect (call, failure, parameters);
}

static void
create_oauth_token (BrokerCall *call)
{
  g_autoptr (GUri) success = parse_redirect (call, "success");
  BrokerUser *user = call->project->oauth_user;

  if (success == NULL)
    return;
  if (user == NULL) {
    refuse_oauth (call);
    return;
  }

  g_autofree char *secret = broker_random_hex (32);
  g_autofree char *parameters = soup_form_encode ("secret", secret, "userId", user->id, NULL);
  broker_user_add_token (user, BROKER_TOKEN_SIGN_IN, secret,
                         broker_now (call->broker) + OAUTH_TOKEN_SECONDS);
  redirect (call, success, parameters);
}

/* Second factors. Each of a user's takes the same fixed code. */

static void
list_factors (BrokerCall *call)
{
  BrokerIdentity identity;

  if (!broker_call_identify_pending (call, &identity))
    return;
  for (guint i = 0; broker_factor_names[i] != NULL; i++)
    json_object_set_boolean_member (call->answer, broker_factor_names[i],
                                    (identity.user->factors & 1U << i) != 0);
}

static void
create_challenge (BrokerCall *call)
{
  BrokerIdentity identity;

  if (!broker_call_identify_pending (call, &identity))
    return;

  BrokerUser *user = identity.user;
  const char *factor = broker_call_get_text (call, "factor");
  if ((user->factors & broker_factor_parse (factor)) == 0) {
    broker_call_fail_invalid (call, "factor", "one that the user has");
    return;
  }
  if (!send_code (call, user, user->otp))
    return;

  g_autofree char *id = broker_random_id ();
  /* Appwrite takes "recoverycode" here, and then finds every answer wrong. */
  if (g_strv_contains (broker_factor_names, factor))
    broker_user_add_token (user, BROKER_TOKEN_CHALLENGE, id,
                           broker_now (call->broker) + BROKER_TOKEN_SECONDS);
  call->status = SOUP_STATUS_CREATED;
  broker_call_describe (call, id);
  json_object_set_string_member (call->answer, "userId", user->id);
}

static void
complete_challenge (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;
  BrokerIdentity identity;

  if (!broker_call_identify_pending (call, &identity))
    return;
  /* A wrong code leaves the challenge open for another try. */
  if (!broker_secrets_equal (broker_call_get_text (call, "otp"), identity.user->otp) ||
      !broker_user_take_token (identity.user, BROKER_TOKEN_CHALLENGE,
                               broker_call_get_text (call, "challengeId"),
                               broker_now (call->broker)))
    fail_token (call);
  else if (!broker_confirm_session (call->broker, identity.session_id, &error))
    broker_call_fail_error (call, error);
  else
    describe_session (call, &identity, "");
}

#define TEXT(name)                            \
  {                                           \
    name, BROKER_FIELD_TEXT, .required = TRUE \
  }

const BrokerRoute broker_sign_in_routes[] = {
    {"POST", "/v1/account/sessions/email", create_password_session,
     BROKER_FIELDS (TEXT ("email"), TEXT ("password"))},
    {"POST", "/v1/account/sessions/token", create_token_session,
     BROKER_FIELDS ({"userId", BROKER_FIELD_ID, .required = TRUE}, TEXT ("secret"))},
    {"POST", "/v1/account/tokens/email", create_email_token,
     BROKER_FIELDS ({"userId", BROKER_FIELD_NEW_ID, .required = TRUE}, TEXT ("email"),
                    {"phrase", BROKER_FIELD_BOOLEAN})},
    {"GET", "/v1/account/tokens/oauth2/PROVIDER", create_oauth_token},
    {"POST", "/v1/users/USER/tokens", create_custom_token,
     BROKER_FIELDS ({"length", BROKER_FIELD_INTEGER, .max = 128, .min = 4},
                    {"expire", BROKER_FIELD_INTEGER, .max = 31536000, .min = 60})},
    {"GET", "/v1/account/mfa/factors", list_factors},
    {"POST", "/v1/account/mfa/challenges", create_challenge, BROKER_FIELDS (TEXT ("factor"))},
    {"PUT", "/v1/account/mfa/challenges", complete_challenge,
     BROKER_FIELDS (TEXT ("challengeId"), TEXT ("otp"))},
    {NULL},
};
