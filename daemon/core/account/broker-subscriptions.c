/* Brings the subscriptions of one connection in line with the desired topics.
 *
 * Each topic has a record of what was asked and answered. plan() compares that with what is
 * desired, and puts the topic in the queue for its next packet, so that no change costs a pass over
 * all. The queues are sent in packets, as fast as rate-limits.c allows.
 *
 * Appwrite loses what is pushed while it handles a SUBSCRIBE, but replays it for a second one. So
 * each granted topic is asked for once more, a little later: the *repeat*.
 *
 * A broker may hang up on a topic that it cannot handle, as Appwrite does on "42". It would do so
 * on each connection, and cut off all apps. So the topics that were unanswered when a connection
 * was lost are *suspects*. The next connection sends one other topic first, to see that the broker
 * answers at all, and then the suspects, one packet at a time. An answer clears them; another loss
 * halves their packets. One that breaks the connection on its own is *banned* for a while, and
 * counts as denied. */
#include "core/account/broker-subscriptions.h"

#include "appwrite/rest.h"
#include "mqtt/topic.h"
#include "util/log.h"

#define ANSWER_TIMEOUT (30 * G_TIME_SPAN_SECOND)
#define REPEAT_DELAY (3 * G_TIME_SPAN_SECOND)
#define MAX_REPEAT_DELAY (10 * G_TIME_SPAN_SECOND)
#define QUIET_TIME (300 * G_TIME_SPAN_MILLISECOND)
#define MAX_REQUESTS 100
/* A network fails by chance too, so only a topic of the known kind is banned at once and for long.
 */
#define MAX_HANG_UPS 3
#define BAN_TIME (15 * G_TIME_SPAN_MINUTE)
#define INTEGER_BAN_TIME G_TIME_SPAN_DAY
#define RETAINED_IF_NEW 1 /* Retain Handling: a resumed session has had its retained messages */

typedef enum {
  TASK_SUBSCRIBE,
  TASK_PROBE, /* a SUBSCRIBE for suspects */
  TASK_REPEAT,
  TASK_UNSUBSCRIBE,
  N_TASKS
} Task;

typedef enum {
  ANSWER_NONE,
  ANSWER_GRANTED,
  ANSWER_DENIED_OR_EXPIRED,
  ANSWER_DENIED,
} Answer;

typedef struct {
  char *topic;
  GQueue *queue; /* (nullable): the one that holds `link` */
  GList link;
  gboolean in_flight;

  Answer answer;
  gboolean held; /* granted on this connection, whatever was asked since */
  gboolean inherited;
  gboolean repeat_due;
  gboolean denial_is_outdated; /* if the request in flight gets one */
  guint until_missed; /* live messages, from its first grant until its repeat is answered */
  guint8 asked_qos;
  guint8 granted_qos;
} Subscription;

typedef struct {
  guint packet_size;   /* the most filters that it may travel with, itself included */
  guint hang_ups;      /* with this topic alone */
  gint64 banned_until; /* 0 unless it is banned */
} Suspect;

typedef struct {
  Task task;
  guint16 packet_id;
  gint64 deadline;
  guint count;
  Subscription *subscriptions[]; /* (unowned): none is removed while in flight */
} Request;

struct RelayBrokerSubscriptions {
  const RelayAccountInfo *account;
  MqttSession *session;
  const RelayBrokerSubscriptionEvents *events;
  gpointer user_data;

  GHashTable *subscriptions; /* topic → Subscription (owned) */
  GQueue queues[N_TASKS];
  GPtrArray *requests; /* Request (owned), oldest first */
  guint max_filters;
  guint largest_answered; /* request, in filters */
  guint last_size;        /* of the last SUBSCRIBE that was no repeat */
  gboolean need_auth;
  gint64 repeat_at;
  gint64 repeat_by; /* however busy the connection is */
};

/* It depends on the filter alone, since a session outlives the daemon. */
guint32
relay_subscription_id_for_filter (const char *filter)
{
  if (!mqtt_topic_filter_is_pattern (filter))
    return RELAY_EXACT_SUBSCRIPTION_ID;
  return RELAY_EXACT_SUBSCRIPTION_ID + 1 + g_str_hash (filter) % (MQTT_MAX_VARINT - 1);
}

static void
free_subscription (gpointer data)
{
  g_free (((Subscription *) data)->topic);
  g_free (data);
}

RelayBrokerSubscriptions *
relay_broker_subscriptions_new (const RelayAccountInfo *account, MqttSession *session,
                                guint max_filters, const RelayBrokerSubscriptionEvents *events,
                                gpointer user_data)
{
  RelayBrokerSubscriptions *self = g_new (RelayBrokerSubscriptions, 1);

  *self = (RelayBrokerSubscriptions){
      account,
      session,
      events,
      user_data,
      .subscriptions = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_subscription),
      .requests = g_ptr_array_new_with_free_func (g_free),
      .max_filters = max_filters,
  };
  return self;
}

void
relay_broker_subscriptions_free (RelayBrokerSubscriptions *self)
{
  g_hash_table_unref (self->subscriptions);
  g_ptr_array_unref (self->requests);
  g_free (self);
}

static void
dequeue (Subscription *subscription)
{
  if (subscription->queue != NULL)
    g_queue_unlink (g_steal_pointer (&subscription->queue), &subscription->link);
}

static gboolean
is_own (RelayBrokerSubscriptions *self, const Subscription *subscription)
{
  return subscription != NULL && g_str_equal (subscription->topic, self->account->own_topic);
}

static Suspect *
find_suspect (RelayBrokerSubscriptions *self, const Subscription *subscription)
{
  return g_hash_table_lookup (self->account->suspects, subscription->topic);
}

static void
enqueue (RelayBrokerSubscriptions *self, Subscription *subscription, Task task)
{
  GQueue *queue = subscription->queue = &self->queues[task];

  if (is_own (self, subscription))
    g_queue_push_head_link (queue, &subscription->link);
  else if (relay_desired_topics_is_awaited (self->account->desired, subscription->topic))
    g_queue_push_nth_link (queue, is_own (self, g_queue_peek_head (queue)) ? 1 : 0,
                           &subscription->link);
  else
    g_queue_push_tail_link (queue, &subscription->link);
}

/* Puts it in the queue for its next packet, or frees it. */
static void
plan (RelayBrokerSubscriptions *self, Subscription *subscription)
{
  int qos = relay_desired_topics_get_qos (self->account->desired, subscription->topic);

  dequeue (subscription);
  if (subscription->in_flight)
    return;

  if (qos == RELAY_NO_QOS && (subscription->held || subscription->inherited)) {
    enqueue (self, subscription, TASK_UNSUBSCRIBE);
  } else if (qos == RELAY_NO_QOS) {
    self->events->removed (subscription->topic, self->user_data);
    g_hash_table_remove (self->subscriptions, subscription->topic);
  } else if (subscription->answer == ANSWER_NONE || subscription->asked_qos != qos) {
    enqueue (self, subscription,
             find_suspect (self, subscription) != NULL ? TASK_PROBE : TASK_SUBSCRIBE);
  } else if (subscription->repeat_due) {
    enqueue (self, subscription, TASK_REPEAT);
  }
}

void
relay_broker_subscriptions_update (RelayBrokerSubscriptions *self, const char *topic,
                                   gboolean inherited)
{
  Subscription *subscription = g_hash_table_lookup (self->subscriptions, topic);

  if (subscription == NULL) {
    subscription = g_new (Subscription, 1);
    *subscription =
        (Subscription){g_strdup (topic), .link.data = subscription, .inherited = inherited};
    g_hash_table_insert (self->subscriptions, subscription->topic, subscription);
  }
  plan (self, subscription);
}

void
relay_broker_subscriptions_retry (RelayBrokerSubscriptions *self, const char *topic,
                                  RelayRetry when)
{
  Subscription *subscription = g_hash_table_lookup (self->subscriptions, topic);

  if (subscription == NULL)
    return;
  subscription->denial_is_outdated |= when != RELAY_RETRY_DENIED;
  if (subscription->answer == ANSWER_DENIED || when == RELAY_RETRY_ALWAYS ||
      (subscription->answer == ANSWER_DENIED_OR_EXPIRED && when == RELAY_RETRY_ANY_DENIAL)) {
    subscription->answer = ANSWER_NONE;
    plan (self, subscription);
  }
}

static void
conclude (RelayBrokerSubscriptions *self, Subscription *subscription, Answer answer)
{
  if (subscription->answer != answer) {
    subscription->answer = answer;
    self->events->answered (subscription->topic, self->user_data);
  }
}

/* Queues one packet with as many from the head of the queue as it can hold. Returns how many. */
static guint
queue_packet (RelayBrokerSubscriptions *self, Task task, guint limit, guint16 *packet_id)
{
  gboolean is_standard = self->account->kind->session_expiry > 0;
  guint max = MIN (self->queues[task].length, MIN (limit, self->max_filters));
  g_autofree MqttSubscription *filters = g_new (MqttSubscription, max);
  g_autofree const char **topics = g_new (const char *, max);
  guint32 packet_subscription_id = 0;
  guint count = 0;

  for (GList *link = self->queues[task].head; count < max; link = link->next, count++) {
    const char *topic = topics[count] = ((Subscription *) link->data)->topic;
    guint32 id =
        is_standard && task != TASK_UNSUBSCRIBE ? relay_subscription_id_for_filter (topic) : 0;

    if (count > 0 && id != packet_subscription_id)
      break;
    packet_subscription_id = id;
    filters[count] = (MqttSubscription){
        topic, (guint8) relay_desired_topics_get_qos (self->account->desired, topic),
        is_standard ? RETAINED_IF_NEW : 0};
  }
  if (task == TASK_UNSUBSCRIBE)
    return (guint) mqtt_session_unsubscribe (self->session, topics, count, packet_id);
  return (guint) mqtt_session_subscribe (self->session, filters, count, packet_subscription_id,
                                         packet_id);
}

static void
begin_task (RelayBrokerSubscriptions *self, Subscription *subscription, Task task)
{
  dequeue (subscription);
  subscription->asked_qos =
      (guint8) relay_desired_topics_get_qos (self->account->desired, subscription->topic);
  subscription->repeat_due = subscription->denial_is_outdated = FALSE;
  if (task != TASK_REPEAT)
    subscription->answer = ANSWER_NONE;
  if (task == TASK_UNSUBSCRIBE)
    subscription->held = subscription->inherited = FALSE;
}

static void
deny_first (RelayBrokerSubscriptions *self, Task task)
{
  Subscription *first = g_queue_peek_head (&self->queues[task]);

  begin_task (self, first, task);
  conclude (self, first, ANSWER_DENIED);
  plan (self, first);
}

static void
send_request (RelayBrokerSubscriptions *self, Task task, guint limit)
{
  guint16 packet_id;
  guint count = queue_packet (self, task, limit, &packet_id);
  Request *request;

  /* It is too long for any packet. */
  if (count == 0) {
    deny_first (self, task);
    return;
  }

  request = g_malloc (sizeof (Request) + count * sizeof (Subscription *));
  *request = (Request){task, packet_id, self->account->schedule->now + ANSWER_TIMEOUT, count};
  g_ptr_array_add (self->requests, request);
  if (task == TASK_SUBSCRIBE)
    self->last_size = count;
  for (guint i = 0; i < count; i++) {
    request->subscriptions[i] = g_queue_peek_head (&self->queues[task]);
    begin_task (self, request->subscriptions[i], task);
    request->subscriptions[i]->in_flight = TRUE;
  }
}

guint
relay_broker_subscriptions_get_untried_size (RelayBrokerSubscriptions *self)
{
  guint largest = 0;

  for (guint i = 0; i < self->requests->len; i++)
    largest = MAX (largest, ((const Request *) self->requests->pdata[i])->count);
  return largest > self->largest_answered ? largest : 0;
}

/* A server may allow fewer filters than we think. Until it has answered one full packet, sending
 * more would only use up the rate limit. */
static gboolean
can_send (RelayBrokerSubscriptions *self, Task task)
{
  return self->queues[task].length > 0 && self->requests->len < MAX_REQUESTS &&
         relay_broker_subscriptions_get_untried_size (self) < self->max_filters;
}

static RelaySubscribeClass
get_class (RelayBrokerSubscriptions *self, Task task)
{
  const Subscription *first = g_queue_peek_head (&self->queues[task]);

  if (task == TASK_REPEAT)
    return RELAY_SUBSCRIBE_REPEAT;
  if (self->last_size == 0 && is_own (self, first))
    return RELAY_SUBSCRIBE_OWN;
  if (task == TASK_SUBSCRIBE && self->last_size != 0 &&
      MAX (self->last_size, self->queues[task].length) < self->max_filters)
    return RELAY_SUBSCRIBE_SMALL;
  return relay_desired_topics_is_awaited (self->account->desired, first->topic)
             ? RELAY_SUBSCRIBE_AWAITED
             : RELAY_SUBSCRIBE_FULL;
}

/* Sends one packet of up to `limit` filters, if it is time for it. */
static gboolean
subscribe (RelayBrokerSubscriptions *self, Task task, guint limit, gint64 not_before)
{
  const RelayAccountInfo *account = self->account;

  if (!can_send (self, task))
    return FALSE;
  if (account->kind->limits_subscribe_rate) {
    RelaySubscribeClass class = get_class (self, task);
    gint64 time =
        MAX (not_before, relay_rate_limits_get_subscribe_time (account->rate_limits, class));

    relay_schedule_wake_at (account->schedule, time);
    if (time > account->schedule->now)
      return FALSE;
    relay_rate_limits_count_subscribe (account->rate_limits, class, account->schedule->now);
  }
  send_request (self, task, limit);
  return TRUE;
}

static gboolean
is_probing (RelayBrokerSubscriptions *self)
{
  return self->requests->len > 0 &&
         ((const Request *) self->requests->pdata[0])->task == TASK_PROBE;
}

/* Those that are not above suspicion. */
static GPtrArray *
list_unanswered (RelayBrokerSubscriptions *self)
{
  GPtrArray *topics = g_ptr_array_new ();

  for (guint i = 0; i < self->requests->len; i++) {
    const Request *request = self->requests->pdata[i];

    for (guint j = 0; j < request->count && request->task != TASK_UNSUBSCRIBE; j++) {
      if (!request->subscriptions[j]->held && !is_own (self, request->subscriptions[j]))
        g_ptr_array_add (topics, request->subscriptions[j]->topic);
    }
  }
  return topics;
}

gboolean
relay_broker_subscriptions_blame (RelayBrokerSubscriptions *self)
{
  g_autoptr (GPtrArray) topics = list_unanswered (self);
  gboolean was_alone = is_probing (self) && topics->len == 1;
  gboolean has_progressed = is_probing (self) && (!was_alone || self->largest_answered > 0);

  for (guint i = 0; i < topics->len; i++) {
    const char *topic = topics->pdata[i];
    gboolean is_integer = g_ascii_string_to_signed (topic, 10, G_MININT64, G_MAXINT64, NULL, NULL);
    Suspect *suspect = g_hash_table_lookup (self->account->suspects, topic);

    if (suspect == NULL) {
      suspect = g_new0 (Suspect, 1);
      g_hash_table_insert (self->account->suspects, g_strdup (topic), suspect);
    }
    suspect->packet_size = is_integer ? 1 : MAX (topics->len / 2, 1);
    suspect->hang_ups += was_alone ? 1 : 0;
    if (was_alone && (is_integer || (has_progressed && suspect->hang_ups >= MAX_HANG_UPS))) {
      relay_message ("topic-banned", NULL,
                     "%s hangs up on the topic %s, which now counts as denied", self->account->url,
                     topic);
      suspect->banned_until =
          self->account->schedule->now + (is_integer ? INTEGER_BAN_TIME : BAN_TIME);
      return TRUE;
    }
  }
  return has_progressed;
}

gboolean
relay_topic_is_banned (const RelayAccountInfo *account, const char *topic)
{
  const Suspect *suspect = g_hash_table_lookup (account->suspects, topic);

  return suspect != NULL && suspect->banned_until != 0;
}

/* Ends a ban whose time is up. Returns whether the suspect can be forgotten. */
static gboolean
review_suspect (gpointer topic, gpointer value, gpointer user_data)
{
  RelayBrokerSubscriptions *self = user_data;
  Suspect *suspect = value;

  relay_schedule_wake_at (self->account->schedule, suspect->banned_until);
  if (suspect->banned_until != 0 && suspect->banned_until <= self->account->schedule->now) {
    suspect->banned_until = 0;
    relay_broker_subscriptions_retry (self, topic, RELAY_RETRY_DENIED);
  }
  return suspect->banned_until == 0 && !g_hash_table_contains (self->subscriptions, topic);
}

/* The banned come first, and those that have just failed last, so that none holds up the others. */
static int
compare_suspects (gconstpointer a, gconstpointer b, gpointer self)
{
  const Suspect *one = find_suspect (self, a), *other = find_suspect (self, b);

  if ((one->banned_until == 0) != (other->banned_until == 0))
    return one->banned_until == 0 ? 1 : -1;
  if (one->hang_ups != other->hang_ups)
    return one->hang_ups > other->hang_ups ? 1 : -1;
  return (int) one->packet_size - (int) other->packet_size;
}

/* Takes the next step with the suspects. Returns whether the other topics have to wait. */
static gboolean
probe (RelayBrokerSubscriptions *self)
{
  GQueue *queue = &self->queues[TASK_PROBE];

  g_hash_table_foreach_remove (self->account->suspects, review_suspect, self);
  g_queue_sort (queue, compare_suspects, self);
  while (queue->length > 0 && find_suspect (self, queue->head->data)->banned_until != 0)
    deny_first (self, TASK_PROBE);

  while (queue->length > 0 && self->requests->len == 0) {
    gboolean needs_witness = self->largest_answered == 0 && self->queues[TASK_SUBSCRIBE].length > 0;

    if (!(needs_witness ? subscribe (self, TASK_SUBSCRIBE, 1, 0)
                        : subscribe (self, TASK_PROBE,
                                     find_suspect (self, queue->head->data)->packet_size, 0)))
      break;
  }
  return queue->length > 0 || is_probing (self);
}

void
relay_broker_subscriptions_reconcile (RelayBrokerSubscriptions *self)
{
  while (can_send (self, TASK_UNSUBSCRIBE))
    send_request (self, TASK_UNSUBSCRIBE, G_MAXUINT);
  if (probe (self))
    return;
  while (subscribe (self, TASK_SUBSCRIBE, G_MAXUINT, 0))
    continue;
  while (subscribe (self, TASK_REPEAT, G_MAXUINT, MIN (self->repeat_at, self->repeat_by)))
    continue;
}

static void
take_code (RelayBrokerSubscriptions *self, Subscription *subscription, Task task, guint8 code)
{
  const RelayAccountInfo *account = self->account;

  g_hash_table_remove (account->suspects, subscription->topic);
  subscription->until_missed = 0;
  if (!mqtt_reason_is_failure (code)) {
    subscription->granted_qos = code;
    subscription->repeat_due =
        task != TASK_REPEAT && code > 0 && account->kind->loses_during_subscribe;
    if (!subscription->held) {
      subscription->until_missed = subscription->repeat_due ? account->kind->replay_depth : 0;
      self->events->granted (subscription->topic, code, self->user_data);
    }
    subscription->held = TRUE;
    if (subscription->repeat_due)
      self->repeat_at = account->schedule->now + REPEAT_DELAY;
    if (self->queues[TASK_REPEAT].length == 0)
      self->repeat_by = account->schedule->now + MAX_REPEAT_DELAY;
    conclude (self, subscription, ANSWER_GRANTED);
  } else if (subscription->denial_is_outdated) {
    subscription->answer = ANSWER_NONE;
  } else if (account->kind->denies_when_expired) {
    subscription->answer = ANSWER_DENIED_OR_EXPIRED;
    self->need_auth = TRUE;
  } else {
    conclude (self, subscription, ANSWER_DENIED);
  }
}

void
relay_broker_subscriptions_take_answer (RelayBrokerSubscriptions *self, const MqttEvent *event)
{
  g_autofree Request *request = NULL;
  guint index = 0;

  /* The session has checked that it answers a request, with one code for each filter. */
  while (((const Request *) self->requests->pdata[index])->packet_id != event->packet_id)
    index++;
  request = g_ptr_array_steal_index (self->requests, index);

  self->largest_answered = MAX (self->largest_answered, request->count);
  for (guint i = 0; i < request->count; i++) {
    request->subscriptions[i]->in_flight = FALSE;
    if (request->task != TASK_UNSUBSCRIBE)
      take_code (self, request->subscriptions[i], request->task, event->codes[i]);
    plan (self, request->subscriptions[i]);
  }
}

void
relay_broker_subscriptions_note_messages (RelayBrokerSubscriptions *self)
{
  self->repeat_at = MAX (self->repeat_at, relay_now (self->account->context) + QUIET_TIME);
}

gboolean
relay_broker_subscriptions_count_message (RelayBrokerSubscriptions *self, const char *topic)
{
  Subscription *subscription = self->queues[TASK_REPEAT].length + self->requests->len > 0
                                   ? g_hash_table_lookup (self->subscriptions, topic)
                                   : NULL;

  return subscription != NULL && subscription->until_missed > 0 &&
         --subscription->until_missed == 0;
}

gboolean
relay_broker_subscriptions_need_auth (RelayBrokerSubscriptions *self)
{
  return self->need_auth;
}

void
relay_broker_subscriptions_reauthenticated (RelayBrokerSubscriptions *self,
                                            gboolean same_credential)
{
  g_autoptr (GList) all = g_hash_table_get_values (self->subscriptions);

  self->need_auth = FALSE;
  for (GList *item = all; item != NULL; item = item->next) {
    Subscription *subscription = item->data;

    subscription->denial_is_outdated |= !same_credential;
    if (subscription->answer == ANSWER_DENIED_OR_EXPIRED && same_credential) {
      conclude (self, subscription, ANSWER_DENIED);
    } else if (subscription->answer == ANSWER_DENIED_OR_EXPIRED) {
      subscription->answer = ANSWER_NONE;
      plan (self, subscription);
    }
  }
}

gint64
relay_broker_subscriptions_get_deadline (RelayBrokerSubscriptions *self)
{
  return self->requests->len > 0 ? ((const Request *) self->requests->pdata[0])->deadline
                                 : RELAY_NEVER;
}

RelayGrant
relay_broker_subscriptions_get_grant (RelayBrokerSubscriptions *self, const char *topic,
                                      guint *granted_qos)
{
  const Subscription *subscription = g_hash_table_lookup (self->subscriptions, topic);

  if (subscription == NULL)
    return RELAY_GRANT_PENDING;
  if (subscription->answer == ANSWER_DENIED)
    return RELAY_GRANT_DENIED;
  if (granted_qos != NULL)
    *granted_qos = subscription->granted_qos;
  return subscription->held ? RELAY_GRANT_ACTIVE : RELAY_GRANT_PENDING;
}

RelayGrant
relay_broker_subscriptions_get_answer (RelayBrokerSubscriptions *self, const char *topic, guint qos)
{
  const Subscription *subscription = g_hash_table_lookup (self->subscriptions, topic);

  if (subscription == NULL || subscription->asked_qos < qos)
    return RELAY_GRANT_PENDING;
  if (subscription->answer == ANSWER_DENIED)
    return RELAY_GRANT_DENIED;
  return subscription->answer == ANSWER_GRANTED ? RELAY_GRANT_ACTIVE : RELAY_GRANT_PENDING;
}

struct RelayStaleTopics {
  RelayStore *store;
  char *key;           /* (nullable): names the account in the store, without naming the user */
  GHashTable *changes; /* topic (owned) → the app that dropped it (owned), or NULL to remove it */
  GHashTable *unstored; /* the set of those (owned) whose app has signed out */
};

RelayStaleTopics *
relay_stale_topics_new (const RelayAccountInfo *account)
{
  const char *const identity[] = {account->url, account->user_id, account->client_id, NULL};
  RelayStaleTopics *self = g_new (RelayStaleTopics, 1);

  *self = (RelayStaleTopics){
      account->context->store,
      account->kind->session_expiry > 0 ? appwrite_id_derive (identity) : NULL,
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  return self;
}

void
relay_stale_topics_free (RelayStaleTopics *self)
{
  g_free (self->key);
  g_hash_table_unref (self->changes);
  g_hash_table_unref (self->unstored);
  g_free (self);
}

void
relay_stale_topics_add (RelayStaleTopics *self, const char *topic, const char *app)
{
  if (self->key != NULL)
    g_hash_table_insert (self->changes, g_strdup (topic), g_strdup (app));
}

void
relay_stale_topics_remove (RelayStaleTopics *self, const char *topic)
{
  g_hash_table_remove (self->unstored, topic);
  relay_stale_topics_add (self, topic, NULL);
}

void
relay_stale_topics_forget_app (RelayStaleTopics *self, const char *app)
{
  GHashTableIter iter;
  gpointer topic, dropped_by;

  g_hash_table_iter_init (&iter, self->changes);
  while (g_hash_table_iter_next (&iter, &topic, &dropped_by)) {
    if (g_strcmp0 (dropped_by, app) == 0) {
      g_hash_table_add (self->unstored, g_strdup (topic));
      g_hash_table_iter_remove (&iter);
    }
  }
}

void
relay_stale_topics_save (RelayStaleTopics *self)
{
  GHashTableIter iter;
  gpointer topic, app;

  if (g_hash_table_size (self->changes) == 0)
    return;

  relay_store_begin (self->store);
  g_hash_table_iter_init (&iter, self->changes);
  while (g_hash_table_iter_next (&iter, &topic, &app)) {
    if (app != NULL)
      relay_store_add_leftover (self->store, self->key, app, topic);
    else
      relay_store_remove_leftover (self->store, self->key, topic);
  }
  if (relay_store_commit (self->store, NULL))
    g_hash_table_remove_all (self->changes);
}

GStrv
relay_stale_topics_list (RelayStaleTopics *self)
{
  g_autoptr (GStrvBuilder) topics = g_strv_builder_new ();
  g_autofree gpointer *changed = g_hash_table_get_keys_as_array (self->changes, NULL);
  g_autofree gpointer *unstored = g_hash_table_get_keys_as_array (self->unstored, NULL);

  if (self->key != NULL) {
    g_auto (GStrv) stored = NULL;

    relay_store_begin (self->store);
    stored = relay_store_list_leftovers (self->store, self->key);
    relay_store_commit (self->store, NULL);
    g_strv_builder_addv (topics, (const char **) stored);
  }
  g_strv_builder_addv (topics, (const char **) changed);
  g_strv_builder_addv (topics, (const char **) unstored);
  return g_strv_builder_end (topics);
}
