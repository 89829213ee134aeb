/* Issues and checks credentials. */
#include "credentials.h"

#include "util/hs256.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <string.h>

gboolean
broker_secrets_equal (const char *given, const char *expected)
{
  if (given == NULL || expected == NULL)
    return FALSE;

  g_autofree char *left = g_compute_checksum_for_string (G_CHECKSUM_SHA256, given, -1);
  g_autofree char *right = g_compute_checksum_for_string (G_CHECKSUM_SHA256, expected, -1);
  return g_str_equal (left, right);
}

/* Sessions */

char *
broker_hash_session (const char *session)
{
  char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, session, -1);

  hash[sizeof ((BrokerIdentity *) NULL)->session_id - 1] = '\0';
  return hash;
}

char *
broker_issue_session (Broker *broker, const BrokerProject *project, const BrokerUser *user,
                      const BrokerSessionOptions *options, GError **error)
{
  GKeyFile *sessions = broker->folder->sessions;
  g_autoptr (JsonObject) content = json_object_new ();
  g_autofree char *secret = broker_random_hex (128);

  json_object_set_string_member (content, "id", user->id);
  json_object_set_string_member (content, "secret", secret);

  g_autofree char *text = relay_json_write (content);
  g_autofree char *session = g_base64_encode ((const guchar *) text, strlen (text));
  g_autofree char *id = broker_hash_session (session);
  g_key_file_set_string (sessions, id, "project", project->id);
  g_key_file_set_string (sessions, id, "user", user->id);
  g_key_file_set_boolean (sessions, id, "pending", options->pending);
  g_key_file_set_boolean (sessions, id, "login", options->login);
  return broker_folder_save_sessions (broker->folder, error) ? g_steal_pointer (&session) : NULL;
}

GStrv
broker_list_sessions (const Broker *broker, const BrokerProject *project, const BrokerUser *user,
                      gboolean only_logins)
{
  GKeyFile *sessions = broker->folder->sessions;
  g_auto (GStrv) ids = g_key_file_get_groups (sessions, NULL);
  g_autoptr (GStrvBuilder) found = g_strv_builder_new ();

  for (gsize i = 0; ids[i] != NULL; i++) {
    g_autofree char *project_id = g_key_file_get_string (sessions, ids[i], "project", NULL);
    g_autofree char *user_id = g_key_file_get_string (sessions, ids[i], "user", NULL);

    if (g_strcmp0 (project_id, project->id) == 0 && g_strcmp0 (user_id, user->id) == 0 &&
        (!only_logins || g_key_file_get_boolean (sessions, ids[i], "login", NULL)))
      g_strv_builder_add (found, ids[i]);
  }
  return g_strv_builder_end (found);
}

gboolean
broker_confirm_session (Broker *broker, const char *session_id, GError **error)
{
  g_key_file_remove_key (broker->folder->sessions, session_id, "pending", NULL);
  return broker_folder_save_sessions (broker->folder, error);
}

gboolean
broker_forget_session (Broker *broker, const char *session_id, GError **error)
{
  g_key_file_remove_group (broker->folder->sessions, session_id, NULL);
  return broker_folder_save_sessions (broker->folder, error);
}

static void
identify (BrokerIdentity *identity, BrokerRole role, BrokerProject *project, const char *user_id)
{
  *identity = (BrokerIdentity){
      .role = role,
      .project = project,
      .user = broker_project_ensure_user (project, user_id),
      .expires = G_MAXINT64,
  };
}

static gboolean
find_session (Broker *broker, const char *project_id, const char *id, BrokerIdentity *identity)
{
  GKeyFile *sessions = broker->folder->sessions;
  g_autofree char *project = g_key_file_get_string (sessions, id, "project", NULL);
  g_autofree char *user = g_key_file_get_string (sessions, id, "user", NULL);

  if (project == NULL || user == NULL || g_strcmp0 (project, project_id) != 0)
    return FALSE;
  identify (identity, BROKER_ROLE_USER, broker_ensure_project (broker, project), user);
  identity->pending = g_key_file_get_boolean (sessions, id, "pending", NULL);
  g_strlcpy (identity->session_id, id, sizeof identity->session_id);
  return TRUE;
}

gboolean
broker_check_session (Broker *broker, const char *project_id, const char *session,
                      BrokerIdentity *identity)
{
  g_autofree char *id = session != NULL ? broker_hash_session (session) : NULL;

  return id != NULL && find_session (broker, project_id, id, identity);
}

/* API keys. The one in the state folder has every scope. */

char *
broker_issue_api_key (Broker *broker, const char *const *scopes)
{
  char *key = broker_random_hex (32);

  g_hash_table_insert (broker->api_keys, g_strdup (key), g_strdupv ((GStrv) scopes));
  return key;
}

gboolean
broker_check_api_key (const Broker *broker, const char *key, const char *scope)
{
  const char *const *scopes = key != NULL ? g_hash_table_lookup (broker->api_keys, key) : NULL;

  return broker_secrets_equal (key, broker->folder->api_key) ||
         (scopes != NULL && (scope == NULL || g_strv_contains (scopes, scope)));
}

/* JWTs */

static char *
sign (const Broker *broker, JsonObject *claims)
{
  const char *key = broker->folder->jwt_key;
  g_autofree char *unique = broker_random_hex (8);

  json_object_set_string_member (claims, "jti", unique);

  g_autofree char *text = relay_json_write (claims);
  return relay_hs256_sign (text, (const guint8 *) key, strlen (key));
}

static JsonObject *
verify (const char *token, const char *key)
{
  g_autofree char *text =
      token != NULL ? relay_hs256_verify (token, (const guint8 *) key, strlen (key)) : NULL;

  return text != NULL ? relay_json_parse_object (text, strlen (text)) : NULL;
}

static gboolean
claim_is (JsonObject *claims, const char *name, const char *expected)
{
  return expected != NULL && g_strcmp0 (relay_json_get_string (claims, name), expected) == 0;
}

char *
broker_issue_jwt (Broker *broker, const BrokerProject *project, const BrokerUser *user,
                  const char *session_id, gint64 seconds)
{
  g_autoptr (JsonObject) claims = json_object_new ();

  json_object_set_string_member (claims, "userId", user->id);
  json_object_set_string_member (claims, "projectId", project->id);
  if (session_id != NULL)
    json_object_set_string_member (claims, "sessionId", session_id);
  json_object_set_int_member (claims, "exp", broker_now (broker) + seconds);
  return sign (broker, claims);
}

/* The claims of a user's JWT that has not expired, or NULL. */
static JsonObject *
read_jwt (const Broker *broker, const char *project_id, const char *jwt)
{
  g_autoptr (JsonObject) claims = verify (jwt, broker->folder->jwt_key);

  if (claims == NULL || !claim_is (claims, "projectId", project_id) ||
      relay_json_get_string (claims, "userId") == NULL ||
      relay_json_get_number (claims, "exp") <= (double) broker_now (broker))
    return NULL;
  return g_steal_pointer (&claims);
}

gboolean
broker_jwt_is_current (const Broker *broker, const char *project_id, const char *jwt)
{
  g_autoptr (JsonObject) claims = read_jwt (broker, project_id, jwt);

  return claims != NULL;
}

gboolean
broker_check_jwt (Broker *broker, const char *project_id, const char *jwt, BrokerIdentity *identity)
{
  g_autoptr (JsonObject) claims = read_jwt (broker, project_id, jwt);

  if (claims == NULL)
    return FALSE;

  const char *user_id = relay_json_get_string (claims, "userId");
  const char *session_id = relay_json_get_string (claims, "sessionId");
  if (session_id == NULL)
    identify (identity, BROKER_ROLE_USER, broker_ensure_project (broker, project_id), user_id);
  else if (!find_session (broker, project_id, session_id, identity))
    return FALSE;
  identity->by_jwt = TRUE;
  identity->expires = (gint64) relay_json_get_number (claims, "exp");
  return TRUE;
}

/* The per-device dialect */

char *
broker_issue_device_password (Broker *broker, const char *token)
{
  g_autoptr (JsonObject) claims = json_object_new ();

  json_object_set_string_member (claims, "sub", token);
  json_object_set_string_member (claims, "scope", "device");
  return sign (broker, claims);
}

static gboolean
check_publisher (Broker *broker, const MqttConnect *connect, BrokerIdentity *identity)
{
  g_autoptr (JsonObject) claims = verify (connect->password, broker->folder->server_key);

  if (claims == NULL || !claim_is (claims, "iss", "appwrite") ||
      !claim_is (claims, "scope", "server") || !claim_is (claims, "sub", connect->client_id) ||
      relay_json_get_number (claims, "exp") <= (double) broker_now (broker))
    return FALSE;
  identify (identity, BROKER_ROLE_PUBLISHER, broker->devices, "server");
  return TRUE;
}

gboolean
broker_check_password (Broker *broker, const MqttConnect *connect, BrokerIdentity *identity)
{
  if (g_strcmp0 (connect->username, "server") == 0)
    return check_publisher (broker, connect, identity);

  g_autoptr (JsonObject) claims = verify (connect->password, broker->folder->jwt_key);
  if (claims == NULL || !claim_is (claims, "scope", "device"))
    return FALSE;

  const char *token = relay_json_get_string (claims, "sub");
  if (token != NULL)
    identify (identity, BROKER_ROLE_DEVICE, broker->devices, token);
  return token != NULL;
}
