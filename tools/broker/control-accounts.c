/* Control: users, their credentials and their push targets; API keys and providers. */
#include "control-routes.h"

#include "admission.h"
#include "push-targets.h"

#include <string.h>

#define YEAR (365 * 24 * 60 * 60)

static BrokerUser *
ensure_user (const BrokerCall *call)
{
  return broker_project_ensure_user (call->project, broker_call_get_text (call, "user"));
}

/* Credentials */

static void
issue_jwt (BrokerCall *call)
{
  const char *session = broker_call_get_text (call, "session");
  const BrokerUser *user = ensure_user (call);
  BrokerIdentity identity;

  if (session != NULL &&
      (!broker_check_session (call->broker, call->project->id, session, &identity) ||
       identity.user != user)) {
    broker_call_fail_invalid (call, "session", "a current session of the user");
    return;
  }

  g_autofree char *jwt = broker_issue_jwt (
      call->broker, call->project, user, session != NULL ? identity.session_id : NULL,
      broker_call_get_integer (call, "seconds", BROKER_JWT_SECONDS));
  json_object_set_string_member (call->answer, "jwt", jwt);
}

static void
issue_session (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *session = broker_issue_session (call->broker, call->project, ensure_user (call),
                                                   &(BrokerSessionOptions){0}, &error);

  if (session != NULL)
    json_object_set_string_member (call->answer, "session", session);
  else
    broker_call_fail_error (call, error);
}

/* The ids of the user's sessions, or of the one that the call gives. */
static GStrv
choose_sessions (const BrokerCall *call)
{
  const char *session = broker_call_get_text (call, "session");
  g_auto (GStrv) all =
      broker_list_sessions (call->broker, call->project, ensure_user (call), FALSE);
  g_autofree char *given = session != NULL ? broker_hash_session (session) : NULL;
  g_autoptr (GStrvBuilder) chosen = g_strv_builder_new ();

  for (gsize i = 0; all[i] != NULL; i++) {
    if (given == NULL || g_str_equal (given, all[i]))
      g_strv_builder_add (chosen, all[i]);
  }
  return g_strv_builder_end (chosen);
}

static void
end_sessions (BrokerCall *call)
{
  g_auto (GStrv) ids = choose_sessions (call);
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; ids[i] != NULL && error == NULL; i++)
    broker_revoke_session (call->broker, call->project, ids[i], &error);
  if (error != NULL)
    broker_call_fail_error (call, error);
}

static void
expire_sessions (BrokerCall *call)
{
  g_auto (GStrv) ids = choose_sessions (call);
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; ids[i] != NULL && error == NULL; i++)
    broker_expire_session (call->broker, ids[i], &error);
  if (error != NULL)
    broker_call_fail_error (call, error);
}

static void
issue_token (BrokerCall *call)
{
  g_autofree char *secret = broker_random_hex (16);

  broker_user_add_token (ensure_user (call), BROKER_TOKEN_SIGN_IN, secret,
                         broker_now (call->broker) + BROKER_TOKEN_SECONDS);
  json_object_set_string_member (call->answer, "secret", secret);
}

static void
issue_key (BrokerCall *call)
{
  g_autofree const char **scopes = broker_call_get_texts (call, "scopes");
  g_autofree char *key = broker_issue_api_key (call->broker, scopes);

  json_object_set_string_member (call->answer, "key", key);
}

/* Users */

/* FALSE if the call has failed. */
static gboolean
read_factors (BrokerCall *call, guint *factors)
{
  g_autofree const char **names = broker_call_get_texts (call, "factors");

  if (names == NULL && broker_call_get_boolean (call, "second-factor"))
    *factors = broker_factor_parse ("totp");
  for (gsize i = 0; names != NULL && names[i] != NULL; i++) {
    if (broker_factor_parse (names[i]) == 0) {
      broker_call_fail_invalid (call, "factors", "a list of totp, phone, email and recoveryCode");
      return FALSE;
    }
    *factors |= broker_factor_parse (names[i]);
  }
  return TRUE;
}

static void
add_user (BrokerCall *call)
{
  const char *email = broker_call_get_text (call, "email");
  const char *otp = broker_call_get_text (call, "otp");
  const BrokerUser *holder = broker_project_find_login (call->project, email);
  BrokerUser *user = ensure_user (call);
  guint factors = 0;

  if (holder != NULL && holder != user) {
    broker_call_fail_invalid (call, "email", "one that no other user has");
  } else if (read_factors (call, &factors)) {
    broker_user_set_login (user, email, broker_call_get_text (call, "password"));
    broker_user_set_factors (user, factors, otp != NULL ? otp : "123456");
  }
}

static void
block_user (BrokerCall *call)
{
  broker_block_user (call->broker, ensure_user (call),
                     json_object_get_boolean_member_with_default (call->body, "blocked", TRUE));
}

static void
choose_oauth_user (BrokerCall *call)
{
  broker_project_set_oauth_user (
      call->project, json_object_has_member (call->body, "user") ? ensure_user (call) : NULL);
}

/* Providers and targets */

static void
set_provider (BrokerCall *call)
{
  const char *id = broker_call_get_text (call, "id");
  const BrokerProvider provider = {
      .enabled = json_object_get_boolean_member_with_default (call->body, "enabled", TRUE),
      .qos = (guint8) broker_call_get_integer (call, "qos", 1),
      .expiry = (guint32) broker_call_get_integer (call, "expiry", BROKER_LEDGER_SECONDS),
  };

  broker_project_set_provider (call->project, id != NULL ? id : BROKER_DEFAULT_PROVIDER, &provider);
}

static void
set_phone (BrokerCall *call)
{
  broker_user_set_phone (call->project, ensure_user (call),
                         !broker_call_get_boolean (call, "remove"));
}

static void
change_target (BrokerCall *call)
{
  BrokerTarget *target = broker_target_find (call->project, broker_call_get_text (call, "id"));
  const char *topic = broker_call_get_text (call, "leave");

  if (target == NULL) {
    broker_call_fail_invalid (call, "id", "that of a target");
    return;
  }
  if (topic != NULL)
    broker_target_leave (target, g_hash_table_lookup (call->project->topics, topic));
  if (broker_call_get_boolean (call, "expire"))
    broker_target_expire (target);
  if (broker_call_get_boolean (call, "remove"))
    broker_target_remove (call->project, target);
}

#define PROJECT                \
  {                            \
    "project", BROKER_FIELD_ID \
  }
#define USER                                  \
  {                                           \
    "user", BROKER_FIELD_ID, .required = TRUE \
  }
#define SESSION                  \
  {                              \
    "session", BROKER_FIELD_TEXT \
  }

const BrokerRoute broker_user_routes[] = {
    {"POST", "/jwt", issue_jwt,
     BROKER_FIELDS (PROJECT, USER, SESSION,
                    {"seconds", BROKER_FIELD_INTEGER, .max = YEAR, .min = -YEAR})},
    {"POST", "/session", issue_session, BROKER_FIELDS (PROJECT, USER)},
    {"POST", "/end-session", end_sessions, BROKER_FIELDS (PROJECT, USER, SESSION)},
    {"POST", "/expire-session", expire_sessions, BROKER_FIELDS (PROJECT, USER, SESSION)},
    {"POST", "/token", issue_token, BROKER_FIELDS (PROJECT, USER)},
    {"POST", "/key", issue_key, BROKER_FIELDS ({"scopes", BROKER_FIELD_TEXTS, .required = TRUE})},
    {"POST", "/user", add_user,
     BROKER_FIELDS (PROJECT, USER, {"email", BROKER_FIELD_TEXT, .required = TRUE},
                    {"password", BROKER_FIELD_TEXT, .required = TRUE},
                    {"second-factor", BROKER_FIELD_BOOLEAN}, {"factors", BROKER_FIELD_TEXTS},
                    {"otp", BROKER_FIELD_TEXT})},
    {"POST", "/block", block_user,
     BROKER_FIELDS (PROJECT, USER, {"blocked", BROKER_FIELD_BOOLEAN})},
    {"POST", "/oauth", choose_oauth_user, BROKER_FIELDS (PROJECT, {"user", BROKER_FIELD_ID})},
    {"POST", "/provider", set_provider,
     BROKER_FIELDS (PROJECT, {"id", BROKER_FIELD_ID}, {"enabled", BROKER_FIELD_BOOLEAN},
                    {"qos", BROKER_FIELD_INTEGER, .max = 1},
                    {"expiry", BROKER_FIELD_INTEGER, .max = BROKER_LEDGER_SECONDS})},
    {"POST", "/phone", set_phone, BROKER_FIELDS (PROJECT, USER, {"remove", BROKER_FIELD_BOOLEAN})},
    {"POST", "/target", change_target,
     BROKER_FIELDS (PROJECT, {"id", BROKER_FIELD_ID, .required = TRUE},
                    {"leave", BROKER_FIELD_TEXT}, {"expire", BROKER_FIELD_BOOLEAN},
                    {"remove", BROKER_FIELD_BOOLEAN})},
    {NULL},
};
