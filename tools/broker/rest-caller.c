/* Identifies the user or the server that makes a REST call. */
#include "rest-caller.h"

#include "util/json.h"

#include <string.h>

char *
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

gboolean
broker_call_check_not_blocked (BrokerCall *call, const BrokerUser *user)
{
  if (user->blocked)
    broker_call_fail (call, SOUP_STATUS_FORBIDDEN, "user_blocked",
                      "The current user has been blocked.");
  return !user->blocked;
}

gboolean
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

gboolean
broker_call_identify (BrokerCall *call, BrokerIdentity *identity)
{
  if (!broker_call_identify_pending (call, identity))
    return FALSE;
  if (identity->pending)
    broker_call_fail (call, SOUP_STATUS_UNAUTHORIZED, "user_more_factors_required",
                      "More factors are required to complete the sign in process.");
  return !identity->pending;
}

gboolean
broker_call_has_key (const BrokerCall *call)
{
  return broker_check_api_key (call->broker, broker_call_get_header (call, "X-Appwrite-Key"), NULL);
}

gboolean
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
