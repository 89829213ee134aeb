/* Waiting Subscribe calls, and how each of them ends. */
#include "config.h"

#include "core/app/pending-subscribes.h"

#include "core/account/topic-quota.h"
#include "core/checks.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* The interface promises 20 s, from the caller's side. */
#define CALL_TIMEOUT (19 * G_TIME_SPAN_SECOND)
#define MAX_TOPICS_NAMED 20
/* Each may cost a commit, and one SUBACK can decide a hundred. */
#define MAX_CALLS_PER_TURN 4

typedef struct {
  RelayTopicRequest *request; /* (owned) */
  gint64 deadline;
  RelaySubscribeFunc done;
  gpointer user_data;
} Call;

struct RelayPendingSubscribes {
  const RelayRegistration *app;
  RelaySubscriptions *subscriptions;
  GQueue calls; /* Call (owned), oldest first */
};

RelayPendingSubscribes *
relay_pending_subscribes_new (RelaySubscriptions *subscriptions)
{
  RelayPendingSubscribes *self = g_new (RelayPendingSubscribes, 1);

  *self = (RelayPendingSubscribes){subscriptions->app, subscriptions};
  return self;
}

void
relay_pending_subscribes_free (RelayPendingSubscribes *self)
{
  g_assert (self->calls.length == 0);
  g_free (self);
}

static void
answer (RelayPendingSubscribes *self, GList *link, const GError *error)
{
  g_autofree Call *call = link->data;
  g_autoptr (RelayTopicRequest) request = call->request;

  g_queue_delete_link (&self->calls, link);
  relay_subscriptions_remove_request (self->subscriptions, request);
  relay_member_set_awaiting (self->app->member, self->calls.length > 0);
  call->done (error == NULL ? (const char *const *) request->topics->pdata : NULL, error,
              call->user_data);
}

static gboolean
unsubscribe_drops (const RelayTopicRequest *unsubscribe, const char *topic)
{
  return g_hash_table_contains (unsubscribe->set, topic);
}

typedef gboolean (*DropsFunc) (const RelayTopicRequest *request, const char *topic);

/* The first topic of the call in `link` that `request` drops, or NULL. */
static const char *
find_dropped (const GList *link, const RelayTopicRequest *request, DropsFunc drops)
{
  char **topic = (char **) ((const Call *) link->data)->request->topics->pdata;

  while (*topic != NULL && !drops (request, *topic))
    topic++;
  return *topic;
}

/* Cancels the calls before `end` (NULL for all) that wait for a topic which `request` drops. */
static void
cancel_dropped (RelayPendingSubscribes *self, const GList *end, const RelayTopicRequest *request,
                DropsFunc drops)
{
  for (GList *link = self->calls.head, *next; link != end; link = next) {
    const char *topic = find_dropped (link, request, drops);

    next = link->next;
    if (topic != NULL) {
      g_autoptr (GError) error = g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                              _ ("The app unsubscribed from %s meanwhile."), topic);

      answer (self, link, error);
    }
  }
}

/* Whether a later SetSubscriptions cancels the call, should that succeed. */
static gboolean
is_superseded (const GList *link)
{
  for (const GList *later = link->next; later != NULL; later = later->next) {
    const RelayTopicRequest *request = ((const Call *) later->data)->request;

    if (request->spared != NULL && find_dropped (link, request, relay_topic_request_drops) != NULL)
      return TRUE;
  }
  return FALSE;
}

static void
succeed (RelayPendingSubscribes *self, GList *link)
{
  const RelayTopicRequest *request = ((const Call *) link->data)->request;
  g_autoptr (GError) error = NULL;

  if (relay_subscriptions_store_request (self->subscriptions, request, &error) &&
      request->spared != NULL)
    cancel_dropped (self, link, request, relay_topic_request_drops);
  answer (self, link, error);
}

static gboolean
check_credential (const RelayRegistration *app, GError **error)
{
  const char *refusal = relay_registration_explain_credential (app);

  if (refusal != NULL)
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED, refusal);
  return refusal == NULL;
}

static RelayTopicRequest *
check_call (RelayPendingSubscribes *self, const char *const *topics,
            const RelaySubscribeOptions *options, GError **error)
{
  const RelayMember *member = self->app->member;
  g_autoptr (RelayTopicRequest) request = NULL;

  if (options->wait && !relay_check_waiting_calls ("Subscribe", self->calls.length, error))
    return NULL;
  request = relay_topic_request_new (member->account, topics, options, error);
  if (request == NULL ||
      !relay_topic_quota_check (member->account, member, request->set, options->exclusive, error))
    return NULL;

  if (relay_topic_request_passes_join (request) && *self->app->record.provider == '\0') {
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                         _ ("“join” needs a push target. Sign in with “provider”, the id of the "
                            "project’s Appwrite push provider."));
    return NULL;
  }
  if (options->wait && request->topics->len > 0 && !check_credential (self->app, error))
    return NULL;
  return g_steal_pointer (&request);
}

void
relay_pending_subscribes_add (RelayPendingSubscribes *self, const char *const *topics,
                              const RelaySubscribeOptions *options, RelaySubscribeFunc done,
                              gpointer user_data)
{
  const RelayRegistration *app = self->app;
  g_autoptr (GError) error = NULL;
  RelayTopicRequest *request = check_call (self, topics, options, &error);
  Call call = {request, relay_now (app->context) + CALL_TIMEOUT, done, user_data};

  if (request == NULL) {
    done (NULL, error, user_data);
    return;
  }

  g_queue_push_tail (&self->calls, g_memdup2 (&call, sizeof call));
  relay_member_set_awaiting (app->member, TRUE);
  relay_subscriptions_add_request (self->subscriptions, request);
  for (guint i = 0; i < request->topics->len; i++) {
    const char *topic = request->topics->pdata[i];

    if (relay_topic_request_passes_join (request) &&
        relay_subscriptions_is_joined (self->subscriptions, topic))
      relay_push_target_ask_again (self->subscriptions->target, topic);
    else if (app->member->proven)
      relay_account_retry_topic (app->account, topic, RELAY_RETRY_DENIED);
  }
  relay_account_try_disk (app->account);

  if (!options->wait || request->topics->len == 0)
    succeed (self, self->calls.tail);
  relay_subscriptions_end_removals (self->subscriptions);
}

gboolean
relay_pending_subscribes_unsubscribe (RelayPendingSubscribes *self, const char *const *topics,
                                      GError **error)
{
  g_autoptr (RelayTopicRequest) request =
      relay_topic_request_new (self->app->member->account, topics, NULL, error);

  if (request == NULL || !relay_subscriptions_drop (self->subscriptions, request->topics, error))
    return FALSE;
  cancel_dropped (self, NULL, request, unsubscribe_drops);
  relay_subscriptions_end_removals (self->subscriptions);
  return TRUE;
}

/* `cause` is set if it is the REST API that denies the topic. */
static RelayGrant
get_answer (RelayPendingSubscribes *self, const RelayTopicRequest *request, const char *topic,
            const char **cause)
{
  RelayTopicOptions options =
      relay_topic_request_merge (request, g_hash_table_lookup (self->subscriptions->stored, topic));
  RelayGrant row = RELAY_GRANT_ACTIVE;
  RelayGrant answer;

  if (relay_subscriptions_is_joined (self->subscriptions, topic))
    row = relay_push_target_get_answer (self->subscriptions->target, topic, cause);
  if (request->joining)
    return row;

  answer =
      relay_account_get_answer (self->app->account, topic, relay_topic_options_get_qos (&options));
  /* The broker is asked again once the row is made. */
  return answer == RELAY_GRANT_DENIED && row == RELAY_GRANT_PENDING ? RELAY_GRANT_PENDING : answer;
}

/* Whether each topic has the answer that the request is waiting for; with an error if one is
 * denied. */
static gboolean
is_answered (RelayPendingSubscribes *self, const RelayTopicRequest *request, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  guint denied = 0;

  /* From the end, where the topics that are answered last are. */
  for (guint i = request->topics->len; i > 0; i--) {
    const char *cause = NULL;

    if (get_answer (self, request, request->topics->pdata[i - 1], &cause) == RELAY_GRANT_PENDING)
      return FALSE;
  }
  for (char **topic = (char **) request->topics->pdata; *topic != NULL; topic++) {
    const char *cause = NULL;

    if (get_answer (self, request, *topic, &cause) != RELAY_GRANT_DENIED ||
        ++denied > MAX_TOPICS_NAMED)
      continue;
    g_string_append_printf (names, "%s%s", denied > 1 ? ", " : "", *topic);
    if (cause != NULL)
      g_string_append_printf (names, " (%s)", cause);
  }
  if (denied > MAX_TOPICS_NAMED)
    g_string_append_printf (names, ", … (%u)", denied);

  if (denied > 0 && request->joining)
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED, _ ("Cannot join %s."),
                 names->str);
  else if (denied > 0)
    /* Translators: the topics, then a sentence of advice. */
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED,
                 _ ("The broker denied %s. %s"), names->str,
                 _ (self->app->member->account->kind->denial_hint));
  return TRUE;
}

static gboolean
is_authorized (const RelayRegistration *app)
{
  return relay_account_is_connected (app->account) && app->member->proven &&
         relay_credential_is (app->member->credential, RELAY_AUTH_ACCEPTED);
}

/* Whether what the call waits for is over; with an error if it fails. */
static gboolean
is_decided (RelayPendingSubscribes *self, const Call *call, GError **error)
{
  const RelayRegistration *app = self->app;
  const RelayAccountInfo *account = app->member->account;
  gboolean joining = call->request->joining;
  const GError *obstacle = relay_account_get_storage_failure (app->account);

  if (!check_credential (app, error) ||
      ((joining || is_authorized (app)) && is_answered (self, call->request, error)))
    return TRUE;

  if (obstacle == NULL && joining)
    obstacle = relay_push_target_get_rate_limit (self->subscriptions->target);
  if (obstacle != NULL)
    g_propagate_error (error, g_error_copy (obstacle));
  else if (call->deadline <= account->schedule->now)
    g_set_error (
        error, PUSH_RELAY_ERROR,
        joining ? PUSH_RELAY_ERROR_UNREACHABLE : PUSH_RELAY_ERROR_TIMED_OUT,
        _ ("%s did not confirm the subscription in time. Try again, or subscribe without waiting."),
        joining ? app->record.endpoint : account->url);
  else
    return FALSE;
  return TRUE;
}

void
relay_pending_subscribes_complete (RelayPendingSubscribes *self)
{
  RelaySchedule *schedule = self->app->member->account->schedule;
  guint completed = 0;

  /* A call that succeeds cancels only earlier ones, so `next` stays valid. Any change to a call
   * queues another reconcile. */
  for (GList *link = self->calls.head, *next; link != NULL && completed < MAX_CALLS_PER_TURN;
       link = next) {
    Call *call = link->data;
    g_autoptr (GError) error = NULL;

    next = link->next;
    if ((call->deadline > schedule->now && is_superseded (link)) ||
        !is_decided (self, call, &error)) {
      relay_schedule_wake_at (schedule, call->deadline);
      continue;
    }

    if (error != NULL)
      answer (self, link, error);
    else if (call->request->joining)
      relay_subscriptions_end_joining (self->subscriptions, call->request);
    else
      succeed (self, link);
    completed++;
  }
  relay_subscriptions_end_removals (self->subscriptions);
}

void
relay_pending_subscribes_fail (RelayPendingSubscribes *self, const GError *error)
{
  while (self->calls.head != NULL)
    answer (self, self->calls.head, error);
  relay_subscriptions_end_removals (self->subscriptions);
}

void
relay_pending_subscribes_fail_joining (RelayPendingSubscribes *self, const GError *error)
{
  for (GList *link = self->calls.head, *next; link != NULL; link = next) {
    next = link->next;
    if (((const Call *) link->data)->request->joining)
      answer (self, link, error);
  }
  relay_subscriptions_end_removals (self->subscriptions);
}
