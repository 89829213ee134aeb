/* REST: the signed-in user, JWTs, and ending a session. */
#include "admission.h"
#include "push-targets.h"
#include "rest-caller.h"
#include "rest-routes.h"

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

const BrokerRoute broker_account_routes[] = {
    {"DELETE", "/v1/account/sessions/ID", delete_session},
    {"GET", "/v1/account", get_account},
    {"POST", "/v1/account/jwts", create_jwt, jwt_fields},
    {NULL},
};
