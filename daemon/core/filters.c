/* Brings the filters of one connection in line with the topics that are wanted. */
#include "core/filters.h"

#include "appwrite/broker-limits.h"
#include "core/pacing.h"
#include "mqtt/reason.h"

#define ANSWER_TIME (30 * G_TIME_SPAN_SECOND)
#define RETAINED_IF_NEW 1 /* Retain Handling: a resumed session has had its retained messages */

enum {
  SUBSCRIBE_BURST = 10,
  SUBSCRIBE_SECONDS = 3,
};
G_STATIC_ASSERT (SUBSCRIBE_BURST + 60 / SUBSCRIBE_SECONDS < APPWRITE_SUBSCRIBES_PER_MINUTE);
static const RelayRate subscribe_rate = {SUBSCRIBE_BURST,
                                         (gint64) SUBSCRIBE_SECONDS *G_USEC_PER_SEC};

typedef enum {
  FILTER_UNASKED,
  FILTER_ASKED,
  FILTER_GRANTED,
  FILTER_DOUBTED,
  FILTER_DENIED,
  FILTER_LEAVING,
} FilterState;

typedef struct {
  char *topic;
  FilterState state;
  gboolean held; /* granted on this connection, whatever was asked since */
  guint8 asked_qos;
  guint8 granted_qos;
  guint credential_number; /* as it was when asked */
} Filter;

typedef struct {
  guint16 packet_id;
  gint64 deadline;
  GPtrArray *filters; /* Filter (unowned): none is removed while asked or leaving */
} Request;

struct RelayFilters {
  gboolean appwrite;
  GHashTable *wanted;  /* topic → QoS */
  GHashTable *filters; /* topic → Filter (owned) */
  GPtrArray *requests; /* Request (owned), oldest first */
  GPtrArray *news;     /* (nullable): topics (owned) */
  RelayPacer pacer;
  guint credential_number; /* counts the changes of credential */
  gboolean have_doubts;
  gint64 look_again_at; /* comparing costs a pass over all topics */
};

static void
free_filter (gpointer data)
{
  Filter *filter = data;

  g_free (filter->topic);
  g_free (filter);
}

static void
free_request (gpointer data)
{
  Request *request = data;

  g_ptr_array_unref (request->filters);
  g_free (request);
}

RelayFilters *
relay_filters_new (gboolean appwrite)
{
  RelayFilters *self = g_new0 (RelayFilters, 1);

  self->appwrite = appwrite;
  self->wanted = g_hash_table_new (g_str_hash, g_str_equal);
  self->filters = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_filter);
  self->requests = g_ptr_array_new_with_free_func (free_request);
  return self;
}

void
relay_filters_free (RelayFilters *self)
{
  g_hash_table_unref (self->wanted);
  g_hash_table_unref (self->filters);
  g_ptr_array_unref (self->requests);
  g_clear_pointer (&self->news, g_ptr_array_unref);
  g_free (self);
}

void
relay_filters_set_wanted (RelayFilters *self, GHashTable *wanted)
{
  g_hash_table_unref (self->wanted);
  self->wanted = wanted;
  self->look_again_at = 0;
}

static gboolean
is_in_flight (const Filter *filter)
{
  return filter->state == FILTER_ASKED || filter->state == FILTER_LEAVING;
}

static void
conclude (RelayFilters *self, Filter *filter, FilterState state)
{
  filter->state = state;
  if (self->news == NULL)
    self->news = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (self->news, g_strdup (filter->topic));
}

static Request *
add_request (RelayFilters *self, guint16 packet_id, gint64 now)
{
  Request *request = g_new (Request, 1);

  *request = (Request){packet_id, now + ANSWER_TIME, g_ptr_array_new ()};
  g_ptr_array_add (self->requests, request);
  return request;
}

static Filter *
ensure_filter (RelayFilters *self, const char *topic)
{
  Filter *filter = g_hash_table_lookup (self->filters, topic);

  if (filter == NULL) {
    filter = g_new0 (Filter, 1);
    filter->topic = g_strdup (topic);
    g_hash_table_insert (self->filters, filter->topic, filter);
  }
  return filter;
}

/* Returns MqttSubscription items. */
static GArray *
list_missing (RelayFilters *self)
{
  GArray *missing = g_array_new (FALSE, FALSE, sizeof (MqttSubscription));
  GHashTableIter iter;
  gpointer topic, qos;

  g_hash_table_iter_init (&iter, self->wanted);
  while (g_hash_table_iter_next (&iter, &topic, &qos)) {
    Filter *filter = ensure_filter (self, topic);
    MqttSubscription subscription = {filter->topic, (guint8) GPOINTER_TO_UINT (qos),
                                     self->appwrite ? 0 : RETAINED_IF_NEW};

    if (filter->state == FILTER_UNASKED ||
        (!is_in_flight (filter) && filter->asked_qos != subscription.qos))
      g_array_append_val (missing, subscription);
  }
  return missing;
}

/* Sends one packet, and returns how many of the subscriptions that has dealt with. */
static gsize
ask (RelayFilters *self, MqttSession *session, const MqttSubscription *subscriptions, gsize count,
     gint64 now)
{
  guint16 packet_id;
  gsize sent = mqtt_session_subscribe (session, subscriptions, count, 0, &packet_id);
  Request *request;

  if (sent == 0) {
    Filter *too_long = ensure_filter (self, subscriptions[0].filter);

    too_long->asked_qos = subscriptions[0].qos;
    conclude (self, too_long, FILTER_DENIED);
    return 1;
  }

  if (self->appwrite)
    relay_pacer_take_turn (&self->pacer, &subscribe_rate, now);
  request = add_request (self, packet_id, now);
  for (gsize i = 0; i < sent; i++) {
    Filter *filter = ensure_filter (self, subscriptions[i].filter);

    filter->state = FILTER_ASKED;
    filter->asked_qos = subscriptions[i].qos;
    filter->credential_number = self->credential_number;
    g_ptr_array_add (request->filters, filter);
  }
  return sent;
}

static gint64
subscribe_missing (RelayFilters *self, MqttSession *session, gint64 now)
{
  g_autoptr (GArray) missing = list_missing (self);

  for (gsize done = 0; done < missing->len;) {
    gint64 turn = relay_pacer_next_turn (&self->pacer, &subscribe_rate);

    if (turn > now)
      return turn;
    done += ask (self, session, &g_array_index (missing, MqttSubscription, done),
                 missing->len - done, now);
  }
  return RELAY_NEVER;
}

/* Forgets the unwanted filters that the broker does not hold, and returns the topics of the others.
 */
static GPtrArray *
list_surplus (RelayFilters *self)
{
  GPtrArray *surplus = g_ptr_array_new ();
  GHashTableIter iter;
  Filter *filter;

  g_hash_table_iter_init (&iter, self->filters);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &filter)) {
    if (is_in_flight (filter) || g_hash_table_contains (self->wanted, filter->topic))
      continue;
    if (filter->held)
      g_ptr_array_add (surplus, filter->topic);
    else
      g_hash_table_iter_remove (&iter);
  }
  return surplus;
}

static void
unsubscribe_surplus (RelayFilters *self, MqttSession *session, gint64 now)
{
  g_autoptr (GPtrArray) surplus = list_surplus (self);
  const char *const *topics = (const char *const *) surplus->pdata;

  for (gsize done = 0; done < surplus->len;) {
    guint16 packet_id;
    gsize end =
        done + mqtt_session_unsubscribe (session, topics + done, surplus->len - done, &packet_id);
    Request *request;

    /* Out of packet ids; the answer that frees one brings us back here. */
    if (end == done)
      return;
    for (request = add_request (self, packet_id, now); done < end; done++) {
      Filter *filter = ensure_filter (self, topics[done]);

      filter->state = FILTER_LEAVING;
      filter->held = FALSE;
      g_ptr_array_add (request->filters, filter);
    }
  }
}

gint64
relay_filters_reconcile (RelayFilters *self, MqttSession *session, gint64 now)
{
  if (self->look_again_at <= now) {
    unsubscribe_surplus (self, session, now);
    self->look_again_at = subscribe_missing (self, session, now);
  }
  return self->look_again_at;
}

gint64
relay_filters_get_deadline (RelayFilters *self)
{
  const Request *oldest = self->requests->len > 0 ? self->requests->pdata[0] : NULL;

  return oldest != NULL ? oldest->deadline : RELAY_NEVER;
}

static void
take_code (RelayFilters *self, Filter *filter, guint8 code, gboolean may_be_expiry)
{
  gboolean was_leaving = filter->state == FILTER_LEAVING;

  if (!was_leaving && !mqtt_reason_is_failure (code)) {
    filter->held = TRUE;
    filter->granted_qos = code;
    conclude (self, filter, FILTER_GRANTED);
  } else if (was_leaving || filter->credential_number != self->credential_number) {
    filter->state = FILTER_UNASKED;
  } else if (may_be_expiry) {
    filter->state = FILTER_DOUBTED;
    self->have_doubts = TRUE;
  } else {
    conclude (self, filter, FILTER_DENIED);
  }
}

void
relay_filters_take_answer (RelayFilters *self, const MqttEvent *event, gboolean may_be_expiry)
{
  for (guint i = 0; i < self->requests->len; i++) {
    Request *request = self->requests->pdata[i];

    if (request->packet_id != event->packet_id)
      continue;
    g_assert (request->filters->len == event->n_codes);
    for (gsize j = 0; j < event->n_codes; j++)
      take_code (self, request->filters->pdata[j], event->codes[j], may_be_expiry);
    g_ptr_array_remove_index (self->requests, i);
    self->look_again_at = 0;
    return;
  }
}

gboolean
relay_filters_have_doubts (RelayFilters *self)
{
  return self->have_doubts;
}

void
relay_filters_reauthenticated (RelayFilters *self, gboolean same_credential)
{
  GHashTableIter iter;
  Filter *filter;

  g_hash_table_iter_init (&iter, self->filters);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &filter)) {
    if (filter->state == FILTER_DOUBTED && same_credential)
      conclude (self, filter, FILTER_DENIED);
    else if (filter->state == FILTER_DOUBTED)
      filter->state = FILTER_UNASKED;
  }
  if (!same_credential)
    self->credential_number++;
  self->have_doubts = FALSE;
  self->look_again_at = 0;
}

GPtrArray *
relay_filters_take_news (RelayFilters *self)
{
  return g_steal_pointer (&self->news);
}

void
relay_filters_forget_denial (RelayFilters *self, const char *topic)
{
  Filter *filter = g_hash_table_lookup (self->filters, topic);

  if (filter != NULL && filter->state == FILTER_DENIED) {
    filter->state = FILTER_UNASKED;
    self->look_again_at = 0;
  }
}

RelayGrant
relay_filters_get_grant (RelayFilters *self, const char *topic, guint *granted_qos)
{
  const Filter *filter = g_hash_table_lookup (self->filters, topic);

  if (filter == NULL)
    return RELAY_GRANT_PENDING;
  if (filter->state == FILTER_DENIED)
    return RELAY_GRANT_DENIED;
  if (granted_qos != NULL)
    *granted_qos = filter->granted_qos;
  return filter->held ? RELAY_GRANT_ACTIVE : RELAY_GRANT_PENDING;
}

RelayGrant
relay_filters_get_answer (RelayFilters *self, const char *topic, guint qos)
{
  const Filter *filter = g_hash_table_lookup (self->filters, topic);

  if (filter == NULL || filter->asked_qos < qos)
    return RELAY_GRANT_PENDING;
  if (filter->state == FILTER_DENIED)
    return RELAY_GRANT_DENIED;
  return filter->state == FILTER_GRANTED ? RELAY_GRANT_ACTIVE : RELAY_GRANT_PENDING;
}
