/* REST: a user's push targets, and their subscriber rows on topics. */
#include "push-targets.h"
#include "rest-caller.h"
#include "rest-routes.h"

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

const BrokerRoute broker_subscriber_routes[] = {
    {"POST", "/v1/account/targets/push", create_target, target_fields},
    {"PUT", "/v1/account/targets/ID/push", update_target,
     BROKER_FIELDS ({"identifier", BROKER_FIELD_TEXT, .required = TRUE, .max = 255})},
    {"DELETE", "/v1/account/targets/ID/push", delete_target},
    {"POST", "/v1/messaging/topics/TOPIC/subscribers", create_subscriber, subscriber_fields},
    {"DELETE", "/v1/messaging/topics/TOPIC/subscribers/ID", delete_subscriber},
    {NULL},
};
