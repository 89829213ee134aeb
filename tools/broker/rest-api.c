/* The calls of Appwrite's REST API that signing in, joining and sending need. */
#include "config.h"

#include "rest-api.h"

#include "admission.h"
#include "push-targets.h"
#include "push-worker.h"
#include "request.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

/* Who is calling. A check that returns FALSE has failed the call. */

/* The name of the project's session cookie. */
static char *
broker_call_build_cookie_name (const BrokerCall *call)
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

  g_autofree char *name = broker_call_build_cookie_name (call);
  g_autoptr (JsonObject) cookies = relay_json_parse_object (fallback, strlen (fallback));
  return g_strdup (relay_json_get_string (cookies, name));
}

static gboolean
broker_call_check_not_blocked (BrokerCall *call, const BrokerUser *user)
{
  if (user->blocked)
    broker_call_fail (call, SOUP_STATUS_FORBIDDEN, "user_blocked",
                      "The current user has been blocked.");
  return !user->blocked;
}

/* A user with a session or JWT. The first also takes one whose second factor is due. */
static gboolean
broker_call_identify_pending (BrokerCall *call, BrokerIdentity *identity)
{
  const char *jwt = broker_call_get_header (call, "X-Appwrite-JWT");
  g_autofree char *session = find_session (call);

  if (broker_check_jwt (call->broker, call->project->id, jwt, identity) ||
      broker_check_session (call->broker, call->project->id, session, identity))
    return broker_call_check_not_blocked (call, identity->user);
  if (jwt != NULL && *jwt != '\0' && !broker_jwt_is_current (call->broker, call->project->id, jwt))
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_jwt_invalid",
                      "The JWT is invalid or has expired.");
  else
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "general_unauthorized_scope",
                      "User (role: guests) missing scopes ([\"account\"])");
  return FALSE;
}

static gboolean
broker_call_identify (BrokerCall *call, BrokerIdentity *identity)
{
  if (!broker_call_identify_pending (call, identity))
    return FALSE;
  if (identity->pending)
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_more_factors_required",
                      "More factors are required to complete the sign in process.");
  return !identity->pending;
}

/* Whether it has a valid API key, whatever that key's scopes. */
static gboolean
broker_call_has_key (const BrokerCall *call)
{
  return broker_check_api_key (call->broker, broker_call_get_header (call, "X-Appwrite-Key"), NULL);
}

static gboolean
broker_call_check_scope (BrokerCall *call, const char *scope)
{
  if (broker_check_api_key (call->broker, broker_call_get_header (call, "X-Appwrite-Key"), scope))
    return TRUE;
  if (broker_call_has_key (call))
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "general_unauthorized_scope",
                      "The API key (role: applications) missing scopes ([\"%s\"])", scope);
  else
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_unauthorized", BROKER_UNAUTHORIZED);
  return FALSE;
}

/* The signed-in user, JWTs, and ending a session */

static void
delete_session (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;
  BrokerIdentity identity;

  if (!broker_call_identify_pending (call, &identity))
    return;

  /* Appwrite finds the current session by its secret, which a JWT does not have. */
  const char *id = g_str_equal (call->ids[0], "current") && !identity.by_jwt ? identity.session_id
                                                                             : call->ids[0];
  g_auto (GStrv) own = broker_list_sessions (call->broker, call->project, identity.user, FALSE);
  if (!g_strv_contains ((const char *const *) own, id))
    broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "user_session_not_found",
                      "The current user session could not be found.");
  else if (!broker_revoke_session (call->broker, call->project, id, &error))
    broker_call_fail_error (call, error);
  else
    call->status = SOUP_STATUS_NO_CONTENT;
}

/* A user's e-mail address is a target too, which clients must tell from the push targets. */
static JsonArray *
list_targets (const BrokerProject *project, const BrokerUser *user)
{
  JsonArray *list = json_array_new ();

  if (user->email != NULL) {
    JsonObject *object = json_object_new ();

    broker_target_describe (
        &(BrokerTarget){.id = user->id, .user = (BrokerUser *) user, .identifier = user->email},
        object);
    json_object_set_string_member (object, "providerType", "email");
    json_array_add_object_element (list, object);
  }
  for (guint i = 0; i < project->targets->len; i++) {
    const BrokerTarget *target = project->targets->pdata[i];

    if (target->user == user) {
      JsonObject *object = json_object_new ();

      broker_target_describe (target, object);
      json_array_add_object_element (list, object);
    }
  }
  return list;
}

static void
get_account (BrokerCall *call)
{
  BrokerIdentity identity;

  if (!broker_call_identify (call, &identity))
    return;

  const BrokerUser *user = identity.user;
  broker_call_describe (call, user->id);
  json_object_set_string_member (call->answer, "name", user->id);
  json_object_set_string_member (call->answer, "email", user->email != NULL ? user->email : "");
  json_object_set_boolean_member (call->answer, "status", TRUE);
  json_object_set_boolean_member (call->answer, "mfa", user->factors != 0);
  json_object_set_array_member (call->answer, "targets", list_targets (call->project, user));
}

static void
create_jwt (BrokerCall *call)
{
  BrokerIdentity identity;

  if (!broker_call_identify (call, &identity))
    return;

  g_autofree char *jwt =
      broker_issue_jwt (call->broker, call->project, identity.user,
                        identity.session_id[0] != '\0' ? identity.session_id : NULL,
                        broker_call_get_integer (call, "duration", BROKER_JWT_SECONDS));
  call->status = SOUP_STATUS_CREATED;
  json_object_set_string_member (call->answer, "jwt", jwt);
}

static const BrokerField jwt_fields[] = {{"duration", BROKER_FIELD_INTEGER, .max = 3600}, {NULL}};

static const BrokerRoute broker_account_routes[] = {
    {"DELETE", "/v1/account/sessions/ID", delete_session},
    {"GET", "/v1/account", get_account},
    {"POST", "/v1/account/jwts", create_jwt, jwt_fields},
    {NULL},
};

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

static const BrokerRoute broker_sign_in_routes[] = {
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

/* Targets */

static void
answer_target (BrokerCall *call, const BrokerTarget *target)
{
  broker_target_describe (target, call->answer);
  broker_call_describe (call, target->id);
}

static void
fail_target_exists (BrokerCall *call)
{
  broker_call_fail (call, SOUP_STATUS_CONFLICT, "user_target_already_exists",
                    "A target with the same ID already exists.");
}

/* Of any user if `user` is NULL. NULL if the call has failed. */
static BrokerTarget *
find_target (BrokerCall *call, const char *id, const BrokerUser *user)
{
  BrokerTarget *target = broker_target_find (call->project, id);

  if (target != NULL && (user == NULL || target->user == user))
    return target;
  broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "user_target_not_found",
                    "The target could not be found.");
  return NULL;
}

static BrokerTarget *
find_session_target (const BrokerCall *call, const char *session_id, const char *provider_id)
{
  for (guint i = 0; i < call->project->targets->len; i++) {
    BrokerTarget *target = call->project->targets->pdata[i];

    if (g_strcmp0 (target->session_id, session_id) == 0 &&
        g_strcmp0 (target->provider_id, provider_id) == 0)
      return target;
  }
  return NULL;
}

/* An identifier is unique in the whole project. `target` may be NULL. */
static gboolean
is_identifier_taken (const BrokerCall *call, const BrokerTarget *target)
{
  const BrokerTarget *holder =
      broker_target_find_identifier (call->project, broker_call_get_text (call, "identifier"));

  return holder != NULL && holder != target;
}

static void
create_target (BrokerCall *call)
{
  const char *provider_id = broker_call_get_text (call, "providerId");
  const char *identifier = broker_call_get_text (call, "identifier");
  g_autofree char *id = broker_call_choose_id (call, "targetId");
  BrokerIdentity identity;

  if (!broker_call_identify (call, &identity))
    return;

  /* A target that is made with a JWT belongs to no session, and so outlasts the JWT's. */
  const char *session_id = identity.by_jwt ? NULL : identity.session_id;
  BrokerTarget *target = call->broker->settings.one_target_per_session && session_id != NULL
                             ? find_session_target (call, session_id, provider_id)
                             : NULL;
  if (broker_target_find (call->project, id) != NULL || is_identifier_taken (call, target)) {
    fail_target_exists (call);
    return;
  }
  if (target != NULL)
    broker_target_set_identifier (target, identifier);
  else
    target =
        broker_target_add (call->project, id, identity.user, provider_id, identifier, session_id);
  call->status = SOUP_STATUS_CREATED;
  answer_target (call, target);
}

/* NULL if the call has failed. */
static BrokerTarget *
find_own_target (BrokerCall *call)
{
  BrokerIdentity identity;

  return broker_call_identify (call, &identity) ? find_target (call, call->ids[0], identity.user)
                                                : NULL;
}

static void
update_target (BrokerCall *call)
{
  BrokerTarget *target = find_own_target (call);

  if (target == NULL)
    return;
  if (is_identifier_taken (call, target)) {
    fail_target_exists (call);
    return;
  }
  broker_target_set_identifier (target, broker_call_get_text (call, "identifier"));
  answer_target (call, target);
}

static void
delete_target (BrokerCall *call)
{
  BrokerTarget *target = find_own_target (call);

  if (target == NULL)
    return;
  broker_target_remove (call->project, target);
  call->status = SOUP_STATUS_NO_CONTENT;
}

/* Subscribers */

/* The topic in the path, and the calling user, who is NULL for a server. NULL if the call has
 * failed. */
static BrokerTopic *
find_topic (BrokerCall *call, const BrokerUser **user)
{
  BrokerTopic *topic = g_hash_table_lookup (call->project->topics, call->ids[0]);
  BrokerIdentity identity = {0};

  if (broker_call_has_key (call) ? !broker_call_check_scope (call, "subscribers.write")
                                 : !broker_call_identify (call, &identity))
    return NULL;
  *user = identity.user;
  if (topic != NULL && topic->offered)
    return topic;
  broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "topic_not_found",
                    "Topic with the requested ID could not be found.");
  return NULL;
}

static void
create_subscriber (BrokerCall *call)
{
  const BrokerUser *user = NULL;
  BrokerTopic *topic = find_topic (call, &user);
  g_autofree char *id = broker_call_choose_id (call, "subscriberId");

  if (topic == NULL)
    return;
  if (user != NULL && !topic->joinable && !broker_topic_is_offered_to (topic, user->id)) {
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_unauthorized", BROKER_UNAUTHORIZED);
    return;
  }

  BrokerTarget *target = find_target (call, broker_call_get_text (call, "targetId"), user);
  if (target == NULL)
    return;
  if (g_hash_table_contains (target->rows, topic) ||
      broker_target_find_row (call->project, NULL, id) != NULL) {
    broker_call_fail (call, SOUP_STATUS_CONFLICT, "subscriber_already_exists",
                      "Subscriber with the request ID already exists.");
    return;
  }

  JsonObject *described = json_object_new ();
  broker_target_join (target, topic, id);
  broker_target_describe (target, described);
  call->status = SOUP_STATUS_CREATED;
  broker_call_describe (call, id);
  json_object_set_string_member (call->answer, "topicId", topic->name);
  json_object_set_string_member (call->answer, "targetId", target->id);
  json_object_set_object_member (call->answer, "target", described);
  json_object_set_string_member (call->answer, "userId", target->user->id);
  json_object_set_string_member (call->answer, "providerType", "push");
}

static void
delete_subscriber (BrokerCall *call)
{
  const BrokerUser *user = NULL;
  const BrokerTopic *topic = find_topic (call, &user);

  if (topic == NULL)
    return;

  BrokerTarget *target = broker_target_find_row (call->project, topic, call->ids[1]);
  if (target == NULL || (user != NULL && target->user != user)) {
    broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "subscriber_not_found",
                      "Subscriber with the request ID could not be found.");
    return;
  }
  broker_target_leave (target, topic);
  call->status = SOUP_STATUS_NO_CONTENT;
}

static const BrokerField target_fields[] = {
    {"targetId", BROKER_FIELD_NEW_ID, .required = TRUE},
    {"identifier", BROKER_FIELD_TEXT, .required = TRUE, .max = 255},
    {"providerId", BROKER_FIELD_ID},
    {NULL},
};

static const BrokerField subscriber_fields[] = {
    {"subscriberId", BROKER_FIELD_NEW_ID, .required = TRUE},
    {"targetId", BROKER_FIELD_ID, .required = TRUE},
    {NULL},
};

static const BrokerRoute broker_subscriber_routes[] = {
    {"POST", "/v1/account/targets/push", create_target, target_fields},
    {"PUT", "/v1/account/targets/ID/push", update_target,
     BROKER_FIELDS ({"identifier", BROKER_FIELD_TEXT, .required = TRUE, .max = 255})},
    {"DELETE", "/v1/account/targets/ID/push", delete_target},
    {"POST", "/v1/messaging/topics/TOPIC/subscribers", create_subscriber, subscriber_fields},
    {"DELETE", "/v1/messaging/topics/TOPIC/subscribers/ID", delete_subscriber},
    {NULL},
};

/* Images: "BUCKET:FILE" is the file storage/BUCKET/FILE in the state folder. */

#define IMAGE_PATH_PREFIX "/v1/storage/buckets/"

static char *
sign_image_path (const Broker *broker, const char *path)
{
  const char *key = broker->folder->jwt_key;

  return g_compute_hmac_for_string (G_CHECKSUM_SHA256, (const guchar *) key, strlen (key), path,
                                    -1);
}

/* NULL unless the image is two ids with a colon between them. */
static char *
broker_build_image_url (const BrokerCall *call, const char *image)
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

/* Answers the request, and returns TRUE, if it is for the URL of a message's image. */
static gboolean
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

  /* The signature shows that broker_build_image_url() made this path, from two valid ids. */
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

static const BrokerRoute broker_messaging_routes[] = {
    {"POST", "/v1/messaging/messages/push", create_push, push_fields},
    {"GET", "/v1/messaging/messages/ID", get_message},
    {NULL},
};

/* Routing */

/* A page on localhost, or one that is not on the web: a file, whose origin is "null", or an app's
 * own scheme. */
static gboolean
is_local_origin (const char *origin)
{
  static const char *const hosts[] = {"localhost", "127.0.0.1", "::1", NULL};
  g_autoptr (GUri) uri = origin != NULL ? g_uri_parse (origin, G_URI_FLAGS_NONE, NULL) : NULL;

  if (uri == NULL)
    return g_strcmp0 (origin, "null") == 0;
  return !g_strv_contains ((const char *const[]){"http", "https", NULL}, g_uri_get_scheme (uri)) ||
         (g_uri_get_host (uri) != NULL && g_strv_contains (hosts, g_uri_get_host (uri)));
}

/* Lets an app under development read the answers. */
static void
allow_local_pages (const BrokerCall *call)
{
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (call->message);
  const char *origin = broker_call_get_header (call, "Origin");
  const char *wanted = broker_call_get_header (call, "Access-Control-Request-Headers");

  soup_message_headers_replace (headers, "Vary", "Origin");
  if (!is_local_origin (origin))
    return;
  soup_message_headers_replace (headers, "Access-Control-Allow-Origin", origin);
  soup_message_headers_replace (headers, "Access-Control-Allow-Credentials", "true");
  soup_message_headers_replace (headers, "Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
  soup_message_headers_replace (headers, "Access-Control-Expose-Headers", "X-Fallback-Cookies");
  if (wanted != NULL)
    soup_message_headers_replace (headers, "Access-Control-Allow-Headers", wanted);
}

static gboolean
find_project (BrokerCall *call)
{
  const char *id = broker_call_get_header (call, "X-Appwrite-Project");

  /* A browser that is sent to sign in cannot set a header. */
  if (id == NULL)
    id = broker_call_get_query (call, "project");
  call->project = id != NULL ? g_hash_table_lookup (call->broker->projects, id) : NULL;
  if (call->project == NULL)
    broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "project_not_found",
                      "Project with the requested ID could not be found. This broker's is \"%s\".",
                      call->broker->project->id);
  return call->project != NULL;
}

static void
get_version (BrokerCall *call)
{
  json_object_set_string_member (call->answer, "version", "push-relay-broker " PACKAGE_VERSION);
}

void
broker_rest_serve (Broker *broker, SoupServerMessage *message)
{
  static const BrokerRoute public_routes[] = {{"GET", "/v1/health/version", get_version}, {NULL}};
  static const BrokerRoute *const tables[] = {public_routes,           broker_account_routes,
                                              broker_sign_in_routes,   broker_subscriber_routes,
                                              broker_messaging_routes, NULL};

  if (broker_rest_serve_image (broker, message))
    return;

  g_auto (BrokerCall) call;
  broker_call_init (&call, broker, message);
  allow_local_pages (&call);

  const BrokerRoute *route = broker_call_route (&call, tables);
  if (soup_server_message_get_method (message) == SOUP_METHOD_OPTIONS)
    call.status = SOUP_STATUS_NO_CONTENT;
  else if (route == NULL)
    broker_call_fail (&call, SOUP_STATUS_NOT_FOUND, "general_route_not_found",
                      "The local broker has no such route. Its endpoint ends in /v1, and "
                      "push-relay-broker(1) lists its calls.");
  else if (route == public_routes ||
           (find_project (&call) && broker_call_read_body (&call, route->fields)))
    route->handle (&call);
}
