/* An app's subscriptions, and its Subscribe calls that wait.
 *
 * A waiting call is a request that is laid over the stored subscriptions. The sum of both is what
 * the app wants, and is kept in its member and its push target. A request is stored only when it
 * succeeds, so a failure has nothing to undo. One with `join` first waits for its subscriber rows,
 * and only then for the broker. */
#include "config.h"

#include "core/app/subscriptions.h"

#include "core/checks.h"
#include "core/limits.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* The interface promises 20 s, from the caller's side. */
#define CALL_TIMEOUT (19 * G_TIME_SPAN_SECOND)
#define MAX_TOPICS_NAMED 20
/* Each may cost a commit, and one SUBACK can decide a hundred. */
#define MAX_CALLS_PER_TURN 4

typedef struct {
  GPtrArray *topics; /* (owned): each once, in the order given, with a NULL after the last */
  GHashTable *set;   /* of the same strings (unowned) */
  guint given;       /* RelayTopicFlags */
  guint flags;
  char *title;      /* (nullable); empty for none */
  gboolean joining; /* it waits for its subscriber rows, and the broker is not asked yet */
  /* (nullable) For SetSubscriptions: the set of topics (owned) that later calls have stored, which
   * it does not drop. */
  GHashTable *spared;

  gint64 deadline;
  RelaySubscribeFunc done;
  gpointer user_data;
} Request;

struct RelaySubscriptions {
  const RelayAppRecord *record;
  RelayPushTarget *target;
  RelayAccount *account;
  RelayMember *member;
  GHashTable *stored;   /* topic (owned) → RelayTopicOptions (owned) */
  GQueue requests;      /* Request (owned), oldest first */
  GHashTable *released; /* the set of topics (owned) of the requests that were just answered */
  gboolean changed;     /* since SubscriptionsChanged was last sent */
};

static const RelayTopicOptions default_options = {RELAY_TOPIC_NOTIFY | RELAY_TOPIC_RETRY |
                                                  RELAY_TOPIC_INBOX};

static void
request_free (Request *self)
{
  g_hash_table_unref (self->set);
  g_ptr_array_unref (self->topics);
  g_clear_pointer (&self->spared, g_hash_table_unref);
  g_free (self->title);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_free)

static gboolean
passes_join (const Request *self)
{
  return (self->flags & RELAY_TOPIC_JOIN) != 0;
}

static gboolean
add_topic (Request *self, const RelayAccountInfo *account, const char *name, GError **error)
{
  g_autofree char *topic = g_strdup (name);

  if (account->kind->trims_topics)
    g_strstrip (topic);
  if (!relay_check_topic (topic, error))
    return FALSE;
  if (!g_hash_table_contains (self->set, topic)) {
    g_hash_table_add (self->set, topic);
    g_ptr_array_add (self->topics, g_steal_pointer (&topic));
  }
  return TRUE;
}

static gboolean
take_options (Request *self, const RelaySubscribeOptions *options, GError **error)
{
  const RelayTopicChange *change = &options->change;

  if (change->title != NULL &&
      !relay_check_length ("title", change->title, RELAY_MAX_TEXT_LENGTH, error))
    return FALSE;
  self->given = change->given;
  self->flags = change->flags & change->given;
  self->title = g_strdup (change->title);
  self->joining = options->wait && passes_join (self);
  if (options->exclusive)
    self->spared = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return TRUE;
}

/* For Subscribe and SetSubscriptions or, without `options`, for Unsubscribe. */
static Request *
request_new (const RelayAccountInfo *account, const char *const *names,
             const RelaySubscribeOptions *options, GError **error)
{
  g_autoptr (Request) self = g_new0 (Request, 1);
  const char *const own[] = {account->own_topic, NULL};

  self->topics = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  self->set = g_hash_table_new (g_str_hash, g_str_equal);
  if (options != NULL && !take_options (self, options, error))
    return NULL;

  if (names[0] == NULL && self->spared == NULL) {
    if (!account->kind->has_own_topic) {
      relay_refuse (error,
                    _ ("A sign-in with a password has no topic of its own. Name the topics."));
      return NULL;
    }
    names = own;
  }
  for (; *names != NULL; names++) {
    if (!add_topic (self, account, *names, error) ||
        (options != NULL && !relay_topic_quota_check_count (self->topics->len, error)))
      return NULL;
  }
  return g_steal_pointer (&self);
}

/* A subscription's options once the request is stored. `stored` may be NULL; the title is borrowed.
 */
static RelayTopicOptions
merge_options (const Request *self, const RelayTopicOptions *stored)
{
  RelayTopicOptions options = stored != NULL ? *stored : default_options;

  options.flags = (options.flags & ~self->given) | self->flags;
  if (options.flags & RELAY_TOPIC_MUTED)
    options.flags &= ~(guint) RELAY_TOPIC_NOTIFY;
  if (self->title != NULL)
    options.title = *self->title != '\0' ? self->title : NULL;
  return options;
}

static gboolean
request_drops (const Request *self, const char *topic)
{
  return self->spared != NULL && !g_hash_table_contains (self->set, topic) &&
         !g_hash_table_contains (self->spared, topic);
}

static void
rename_topic (Request *self, const char *from, const char *to)
{
  guint index;

  if (self->spared != NULL && g_hash_table_remove (self->spared, from))
    g_hash_table_add (self->spared, g_strdup (to));
  if (!g_ptr_array_find_with_equal_func (self->topics, from, g_str_equal, &index))
    return;
  g_hash_table_remove (self->set, from);
  g_ptr_array_remove_index (self->topics, index);
  if (!g_hash_table_contains (self->set, to)) {
    g_ptr_array_insert (self->topics, (gint) index, g_strdup (to));
    g_hash_table_add (self->set, self->topics->pdata[index]);
  }
}

/* `later` has overtaken this request, and is stored. */
static void
spare_topics (Request *self, const Request *later)
{
  for (guint i = 0; self->spared != NULL && i < later->topics->len; i++)
    g_hash_table_add (self->spared, g_strdup (later->topics->pdata[i]));
}

static void
free_options (gpointer data)
{
  g_free (((RelayTopicOptions *) data)->title);
  g_free (data);
}

RelaySubscriptions *
relay_subscriptions_new (const RelayAppRecord *record, RelayPushTarget *target)
{
  RelaySubscriptions *self = g_new0 (RelaySubscriptions, 1);

  self->record = record;
  self->target = target;
  self->stored = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_options);
  self->released = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
relay_subscriptions_free (RelaySubscriptions *self)
{
  g_assert (self->requests.length == 0);
  g_hash_table_unref (self->stored);
  g_hash_table_unref (self->released);
  g_free (self);
}

void
relay_subscriptions_set_member (RelaySubscriptions *self, RelayAccount *account,
                                RelayMember *member)
{
  self->account = account;
  self->member = member;
  relay_member_set_awaiting (member, self->requests.length > 0);
}

gboolean
relay_subscriptions_are_empty (const RelaySubscriptions *self)
{
  return g_hash_table_size (self->stored) == 0;
}

/* Whether the topic needs a subscriber row. */
static gboolean
is_joined (const RelaySubscriptions *self, const char *topic)
{
  const RelayMember *member = self->member;
  const RelayMemberTopic *wanted = g_hash_table_lookup (member->topics, topic);

  return wanted != NULL && (wanted->options.flags & RELAY_TOPIC_JOIN) &&
         !g_str_equal (topic, member->account->own_topic);
}

/* A request only ever adds to what is stored: one that fails must not have cost a message. */
static void
update_topic (RelaySubscriptions *self, const char *topic)
{
  const RelayTopicOptions *stored = g_hash_table_lookup (self->stored, topic);
  RelayMemberTopic wanted = {stored != NULL ? *stored : (RelayTopicOptions){0},
                             .later = stored == NULL};
  gboolean is_wanted = stored != NULL;

  for (GList *link = self->requests.head; link != NULL; link = link->next) {
    const Request *request = link->data;

    if (g_hash_table_contains (request->set, topic)) {
      RelayTopicOptions merged = merge_options (request, stored);

      relay_topic_options_widen (&wanted.options, &merged);
      wanted.later &= request->joining;
      wanted.awaited = is_wanted = TRUE;
    }
  }
  relay_member_set_topic (self->member, topic, is_wanted ? &wanted : NULL);
  relay_push_target_set_joined (self->target, topic, is_joined (self, topic));
}

static void
update_topics (RelaySubscriptions *self, const Request *request)
{
  for (guint i = 0; i < request->topics->len; i++)
    update_topic (self, request->topics->pdata[i]);
}

void
relay_subscriptions_load (RelaySubscriptions *self, const char *topic,
                          const RelayTopicOptions *options)
{
  RelayTopicOptions *copy = g_new (RelayTopicOptions, 1);

  *copy = (RelayTopicOptions){options->flags, g_strdup (options->title)};
  g_hash_table_insert (self->stored, g_strdup (topic), copy);
  update_topic (self, topic);
}

static void
unload (RelaySubscriptions *self, const char *topic)
{
  self->changed |= g_hash_table_remove (self->stored, topic);
  update_topic (self, topic);
}

static void
release_topics (RelaySubscriptions *self)
{
  GHashTableIter iter;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->released);
  while (g_hash_table_iter_next (&iter, &topic, NULL))
    update_topic (self, topic);
  g_hash_table_remove_all (self->released);
}

static GPtrArray *
list_dropped (RelaySubscriptions *self, const Request *request)
{
  GPtrArray *dropped = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iter;
  gpointer topic;

  g_hash_table_iter_init (&iter, self->stored);
  while (request->spared != NULL && g_hash_table_iter_next (&iter, &topic, NULL)) {
    if (request_drops (request, topic))
      g_ptr_array_add (dropped, g_strdup (topic));
  }
  return dropped;
}

/* Stores `request` (nullable) and the removal of `dropped`, all or nothing. */
static gboolean
store_changes (RelaySubscriptions *self, const Request *request, GPtrArray *dropped, GError **error)
{
  RelayStore *store = self->member->account->context->store;
  g_autoptr (GPtrArray) changed = g_ptr_array_new ();

  relay_store_begin (store);
  for (guint i = 0; i < dropped->len; i++) {
    if (g_hash_table_contains (self->stored, dropped->pdata[i]))
      relay_store_remove_subscription (store, self->record->name, dropped->pdata[i]);
  }
  for (guint i = 0; request != NULL && i < request->topics->len; i++) {
    char *topic = request->topics->pdata[i];
    const RelayTopicOptions *stored = g_hash_table_lookup (self->stored, topic);
    RelayTopicOptions options = merge_options (request, stored);

    if (stored == NULL || stored->flags != options.flags ||
        g_strcmp0 (stored->title, options.title) != 0) {
      relay_store_save_subscription (store, self->record->name, topic, &options);
      g_ptr_array_add (changed, topic);
    }
  }
  if (!relay_store_commit (store, error))
    return FALSE;

  for (guint i = 0; i < dropped->len; i++)
    unload (self, dropped->pdata[i]);
  for (guint i = 0; i < changed->len; i++) {
    RelayTopicOptions options =
        merge_options (request, g_hash_table_lookup (self->stored, changed->pdata[i]));

    relay_subscriptions_load (self, changed->pdata[i], &options);
    self->changed = TRUE;
  }
  return TRUE;
}

/* What becomes of a stored subscription: its topic afterwards, or NULL if it is dropped. */
static const char *
change_subscription (const RelayUserChange *change, const char *topic, RelayTopicOptions *options)
{
  if (change->clears_join)
    options->flags &= ~(guint) RELAY_TOPIC_JOIN;
  if (!change->is_other_user)
    return topic;

  options->title = NULL;
  if (options->flags & RELAY_TOPIC_MUTED)
    options->flags = (options->flags & ~(guint) RELAY_TOPIC_MUTED) | RELAY_TOPIC_NOTIFY;
  return g_strcmp0 (topic, change->old_own_topic) == 0 ? change->new_own_topic : NULL;
}

void
relay_subscriptions_write_user_change (RelaySubscriptions *self, const RelayUserChange *change)
{
  RelayStore *store = self->member->account->context->store;
  const RelayTopicOptions *stored;
  GHashTableIter iter;
  gpointer topic;

  if (!change->clears_join)
    return;
  /* All go first, as the new own topic may have the name of one that is dropped. */
  g_hash_table_iter_init (&iter, self->stored);
  while (g_hash_table_iter_next (&iter, &topic, NULL))
    relay_store_remove_subscription (store, self->record->name, topic);

  g_hash_table_iter_init (&iter, self->stored);
  while (g_hash_table_iter_next (&iter, &topic, (gpointer *) &stored)) {
    RelayTopicOptions options = *stored;
    const char *kept = change_subscription (change, topic, &options);

    if (kept != NULL)
      relay_store_save_subscription (store, self->record->name, kept, &options);
  }
}

void
relay_subscriptions_apply_user_change (RelaySubscriptions *self, const RelayUserChange *change,
                                       gboolean new_member)
{
  g_autoptr (GHashTable) former = NULL;
  const RelayTopicOptions *stored;
  GHashTableIter iter;
  gpointer topic;

  if (!new_member && !change->clears_join)
    return;

  for (GList *link = self->requests.head; link != NULL; link = link->next) {
    Request *request = link->data;

    if (change->old_own_topic != NULL)
      rename_topic (request, change->old_own_topic, change->new_own_topic);
    if (change->clears_join) {
      request->flags &= ~(guint) RELAY_TOPIC_JOIN;
      request->joining = FALSE;
    }
  }

  /* A new member must never hear of a dropped topic, or its broker would be asked to end it. */
  former = self->stored;
  self->stored = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_options);
  g_hash_table_iter_init (&iter, former);
  while (g_hash_table_iter_next (&iter, &topic, (gpointer *) &stored)) {
    RelayTopicOptions options = *stored;
    const char *kept = change_subscription (change, topic, &options);

    self->changed |= options.flags != stored->flags;
    if (kept != topic)
      relay_push_target_set_joined (self->target, topic, FALSE);
    if (kept != NULL)
      relay_subscriptions_load (self, kept, &options);
  }
  for (GList *link = self->requests.head; link != NULL; link = link->next)
    update_topics (self, link->data);
  /* Also without subscriptions: a receiver learns from it that it faces another inbox. */
  self->changed |= new_member;
}

static RelaySubscriptionStatus
get_status (const RelaySubscriptions *self, const char *topic, const RelayTopicOptions *options)
{
  RelaySubscriptionStatus status = {topic, options, RELAY_GRANT_PENDING};
  RelayGrant row = RELAY_GRANT_ACTIVE;
  const char *cause;

  if (self->member->proven)
    status.grant = relay_account_get_grant (self->account, topic, &status.qos);
  if ((options->flags & RELAY_TOPIC_JOIN) && is_joined (self, topic))
    row = relay_push_target_get_answer (self->target, topic, &cause);
  /* Until the row is made, the broker's denial is not the last word. */
  if (row == RELAY_GRANT_DENIED ||
      (row == RELAY_GRANT_PENDING && status.grant == RELAY_GRANT_DENIED))
    status.grant = row;
  return status;
}

GArray *
relay_subscriptions_list (const RelaySubscriptions *self)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (RelaySubscriptionStatus));
  g_autoptr (GList) topics =
      g_list_sort (g_hash_table_get_keys (self->stored), (GCompareFunc) strcmp);

  for (const GList *topic = topics; topic != NULL; topic = topic->next) {
    RelaySubscriptionStatus status =
        get_status (self, topic->data, g_hash_table_lookup (self->stored, topic->data));

    g_array_append_val (list, status);
  }
  return list;
}

void
relay_subscriptions_note_answer (RelaySubscriptions *self, const char *topic)
{
  self->changed |= topic == NULL || g_hash_table_contains (self->stored, topic);
}

gboolean
relay_subscriptions_take_change (RelaySubscriptions *self)
{
  gboolean changed = self->changed;

  self->changed = FALSE;
  return changed;
}

/* The request's topics are still wanted until release_topics(), which looks at each of them once.
 */
static void
answer (RelaySubscriptions *self, GList *link, const GError *error)
{
  g_autoptr (Request) request = link->data;

  g_queue_delete_link (&self->requests, link);
  for (guint i = 0; i < request->topics->len; i++) {
    if (!g_hash_table_contains (self->released, request->topics->pdata[i]))
      g_hash_table_add (self->released, g_strdup (request->topics->pdata[i]));
  }
  relay_member_set_awaiting (self->member, self->requests.length > 0);
  request->done (error == NULL ? (const char *const *) request->topics->pdata : NULL, error,
                 request->user_data);
}

static gboolean
unsubscribe_drops (const Request *unsubscribe, const char *topic)
{
  return g_hash_table_contains (unsubscribe->set, topic);
}

typedef gboolean (*DropsFunc) (const Request *request, const char *topic);

/* The first topic of the call in `link` that `request` drops, or NULL. */
static const char *
find_dropped (const GList *link, const Request *request, DropsFunc drops)
{
  char **topic = (char **) ((const Request *) link->data)->topics->pdata;

  while (*topic != NULL && !drops (request, *topic))
    topic++;
  return *topic;
}

/* Cancels the calls before `end` (NULL for all) that wait for a topic which `request` drops. */
static void
cancel_dropped (RelaySubscriptions *self, const GList *end, const Request *request, DropsFunc drops)
{
  for (GList *link = self->requests.head, *next; link != end; link = next) {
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
    const Request *request = later->data;

    if (request->spared != NULL && find_dropped (link, request, request_drops) != NULL)
      return TRUE;
  }
  return FALSE;
}

static void
succeed (RelaySubscriptions *self, GList *link)
{
  const Request *request = link->data;
  g_autoptr (GPtrArray) dropped = list_dropped (self, request);
  g_autoptr (GError) error = NULL;

  if (store_changes (self, request, dropped, &error)) {
    for (GList *earlier = link->prev; earlier != NULL; earlier = earlier->prev)
      spare_topics (earlier->data, request);
    if (request->spared != NULL)
      cancel_dropped (self, link, request, request_drops);
  }
  answer (self, link, error);
}

static gboolean
check_credential (const char *refusal, GError **error)
{
  if (refusal != NULL)
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED, refusal);
  return refusal == NULL;
}

static Request *
check_call (RelaySubscriptions *self, const char *const *topics,
            const RelaySubscribeOptions *options, const char *refusal, GError **error)
{
  const RelayMember *member = self->member;
  g_autoptr (Request) request = NULL;

  if (options->wait && !relay_check_waiting_calls ("Subscribe", self->requests.length, error))
    return NULL;
  request = request_new (member->account, topics, options, error);
  if (request == NULL ||
      !relay_topic_quota_check (member->account, member, request->set, options->exclusive, error))
    return NULL;

  if (passes_join (request) && *self->record->provider == '\0') {
    relay_refuse (error, _ ("“join” needs a push target. Sign in with “provider”, the id of the "
                            "project’s Appwrite push provider."));
    return NULL;
  }
  if (options->wait && request->topics->len > 0 && !check_credential (refusal, error))
    return NULL;
  return g_steal_pointer (&request);
}

void
relay_subscriptions_add (RelaySubscriptions *self, const char *const *topics,
                         const RelaySubscribeOptions *options, const char *refusal,
                         RelaySubscribeFunc done, gpointer user_data)
{
  g_autoptr (GError) error = NULL;
  Request *request = check_call (self, topics, options, refusal, &error);

  if (request == NULL) {
    done (NULL, error, user_data);
    return;
  }

  request->deadline = relay_now (self->member->account->context) + CALL_TIMEOUT;
  request->done = done;
  request->user_data = user_data;
  g_queue_push_tail (&self->requests, request);
  relay_member_set_awaiting (self->member, TRUE);
  update_topics (self, request);
  for (guint i = 0; i < request->topics->len; i++) {
    const char *topic = request->topics->pdata[i];

    if (passes_join (request) && is_joined (self, topic)) {
      relay_push_target_ask_again (self->target, topic);
      relay_push_target_note_answer (self->target, topic,
                                     relay_account_get_grant (self->account, topic, NULL));
    } else if (self->member->proven) {
      relay_account_retry_topic (self->account, topic, RELAY_RETRY_DENIED);
    }
  }
  relay_account_try_disk (self->account);

  if (!options->wait || request->topics->len == 0)
    succeed (self, self->requests.tail);
  release_topics (self);
}

gboolean
relay_subscriptions_unsubscribe (RelaySubscriptions *self, const char *const *topics,
                                 GError **error)
{
  g_autoptr (Request) request = request_new (self->member->account, topics, NULL, error);

  if (request == NULL || !store_changes (self, NULL, request->topics, error))
    return FALSE;
  cancel_dropped (self, NULL, request, unsubscribe_drops);
  release_topics (self);
  return TRUE;
}

/* `cause` is set if it is the REST API that denies the topic. */
static RelayGrant
get_answer (RelaySubscriptions *self, const Request *request, const char *topic, const char **cause)
{
  RelayTopicOptions options = merge_options (request, g_hash_table_lookup (self->stored, topic));
  RelayGrant row = RELAY_GRANT_ACTIVE;
  RelayGrant answer;

  if (is_joined (self, topic))
    row = relay_push_target_get_answer (self->target, topic, cause);
  if (request->joining)
    return row;

  answer = relay_account_get_answer (self->account, topic, relay_topic_options_get_qos (&options));
  /* The broker is asked again once the row is made. */
  return answer == RELAY_GRANT_DENIED && row == RELAY_GRANT_PENDING ? RELAY_GRANT_PENDING : answer;
}

/* Whether each topic has the answer that the request is waiting for; with an error if one is
 * denied. */
static gboolean
is_answered (RelaySubscriptions *self, const Request *request, GError **error)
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
    if (cause == NULL)
      cause = relay_account_explain_denial (self->account, *topic);
    if (cause != NULL)
      g_string_append_printf (names, " (%s)", cause);
  }
  if (denied > MAX_TOPICS_NAMED)
    g_string_append_printf (names, ", … (%u)", denied);

  if (denied > 0 && request->joining)
    relay_fail (error, PUSH_RELAY_ERROR_TOPIC_DENIED, _ ("Cannot join %s."), names->str);
  else if (denied > 0)
    /* Translators: the topics, then a sentence of advice. */
    relay_fail (error, PUSH_RELAY_ERROR_TOPIC_DENIED, _ ("The broker denied %s. %s"), names->str,
                _ (self->member->account->kind->denial_hint));
  return TRUE;
}

static gboolean
is_authorized (const RelaySubscriptions *self)
{
  return relay_account_is_connected (self->account) && self->member->proven &&
         relay_credential_is (self->member->credential, RELAY_AUTH_ACCEPTED);
}

/* Whether what the call waits for is over; with an error if it fails. */
static gboolean
is_decided (RelaySubscriptions *self, const Request *request, const char *refusal, GError **error)
{
  const RelayAccountInfo *account = self->member->account;
  gboolean joining = request->joining;
  const GError *obstacle = relay_account_get_storage_failure (self->account);

  if (!check_credential (refusal, error) ||
      ((joining || is_authorized (self)) && is_answered (self, request, error)))
    return TRUE;

  if (obstacle == NULL && joining)
    obstacle = relay_push_target_get_rate_limit (self->target);
  if (obstacle != NULL)
    g_propagate_error (error, g_error_copy (obstacle));
  else if (request->deadline <= account->schedule->now)
    g_set_error (
        error, PUSH_RELAY_ERROR,
        joining ? PUSH_RELAY_ERROR_UNREACHABLE : PUSH_RELAY_ERROR_TIMED_OUT,
        _ ("%s did not confirm the subscription in time. Try again, or subscribe without waiting."),
        joining ? self->record->endpoint : account->url);
  else
    return FALSE;
  return TRUE;
}

/* So that the same call can go on from there. */
static void
keep_rows (RelaySubscriptions *self, const Request *request)
{
  for (guint i = 0; i < request->topics->len; i++)
    relay_push_target_keep (self->target, request->topics->pdata[i]);
}

void
relay_subscriptions_reconcile (RelaySubscriptions *self, const char *refusal)
{
  RelaySchedule *schedule = self->member->account->schedule;
  guint completed = 0;

  /* A call that succeeds cancels only earlier ones, so `next` stays valid. Any change to a call
   * queues another reconcile. */
  for (GList *link = self->requests.head, *next; link != NULL && completed < MAX_CALLS_PER_TURN;
       link = next) {
    Request *request = link->data;
    g_autoptr (GError) error = NULL;

    next = link->next;
    if ((request->deadline > schedule->now && is_superseded (link)) ||
        !is_decided (self, request, refusal, &error)) {
      relay_schedule_wake_at (schedule, request->deadline);
      continue;
    }

    if (error != NULL) {
      if (passes_join (request) && request->deadline <= schedule->now)
        keep_rows (self, request);
      answer (self, link, error);
    } else if (request->joining) {
      request->joining = FALSE;
      update_topics (self, request);
    } else {
      succeed (self, link);
    }
    completed++;
  }
  release_topics (self);
}

void
relay_subscriptions_fail (RelaySubscriptions *self, const GError *error)
{
  while (self->requests.head != NULL)
    answer (self, self->requests.head, error);
  release_topics (self);
}

void
relay_subscriptions_fail_joining (RelaySubscriptions *self, const GError *error)
{
  for (GList *link = self->requests.head, *next; link != NULL; link = next) {
    next = link->next;
    if (((const Request *) link->data)->joining)
      answer (self, link, error);
  }
  release_topics (self);
}
