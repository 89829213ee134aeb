/* Keeps an app's push target and subscriber rows on the server in line with what it wants.
 *
 * Like an account, it reconciles: calls only edit what is wanted, and reconcile() starts the REST
 * calls that are missing, first for the target and then for its rows. One back-off serves them all.
 *
 * Any call may take effect without its reply reaching us. So ids are derived, which makes a repeat
 * harmless, and a row is stored as uncertain before its call is sent, so that it can always be
 * deleted again. A row that needs a look waits in a queue, and no change costs a pass over all.
 *
 * Apps that signed in with one session derive the same target, and so share its rows. Such siblings
 * never work on a row at the same time, and leave to each other the rows that one still wants. */
#include "config.h"

#include "core/account/push-target.h"

#include "appwrite/rest.h"
#include "core/ports/target-store.h"
#include "push-relay-error.h"
#include "util/log.h"

#include <glib/gi18n-lib.h>

#define MAX_CALLS 12
#define REFUSED_INTERVAL (15 * G_TIME_SPAN_MINUTE)
/* Appwrite's longest window. The reset time is by the server's clock, which may not be ours. */
#define MAX_RATE_LIMIT_SECONDS 3600

/* A target that was made with a JWT outlives its session, so deleting it is our job. A row with
 * this topic stands for such a target. */
#define TARGET_ITSELF ""

typedef struct {
  RelayPushTarget *keeper;
  char *target;
  char *topic;
  RelayRowState state; /* never RELAY_ROW_KEPT */
  gboolean may_exist;  /* FALSE until its first request */
  gboolean kept;       /* for a join that ran out of time */
  gboolean doubted;    /* it is asked for again if the broker's next answer is a denial */

  GQueue *queue; /* (nullable): the one that holds `link` */
  GList link;
  gboolean deleting;    /* of the call that is prepared or under way */
  gboolean asked_again; /* since that call began */
  AppwriteCall *call;   /* (owned) (nullable) */
} Row;

struct RelayPushTarget {
  const RelayContext *context;
  const char *app;
  GPtrArray *all;
  const RelayPushTargetEvents *events;
  gpointer user_data;
  RelaySchedule *schedule; /* (owned) */

  /* The sign-in. */
  char *endpoint;
  char *project;
  char *provider;
  RelayCredential *credential; /* (owned) (nullable) */

  /* As in RelayTargetRecord. */
  char *owner; /* (nullable): NULL without a provider */
  char *session;
  char *id;
  gboolean record_changed;

  AppwriteCall *call; /* (owned) (nullable): about the target itself, or the session */
  guint ids_taken;    /* by targets that are of no use to us */
  gboolean must_look; /* the account's listing tells whether the id is there, and ours */
  gboolean checked;   /* in this run */
  gboolean was_lost;  /* the target that is being made replaces one that went missing */

  GHashTable *joined;  /* a set of topics (owned) */
  GHashTable *rows;    /* a set of Row (owned), by target and topic */
  GQueue queue;        /* the rows that may need a call */
  GQueue outdated;     /* those of an earlier target that stay until their successor is made */
  GPtrArray *active;   /* the rows whose call is prepared or under way */
  GHashTable *unsaved; /* a set of Row (owned) that only name the rows that have changed */

  RelayRetryDelay delay;
  gint64 rate_limit_end;
  GError *last_error; /* (nullable) */

  RelayDoneFunc session_ended; /* (nullable): set while the session is being ended */
  gpointer session_ended_data;
};

/* Rows */

static guint
hash_row (gconstpointer row)
{
  return g_str_hash (((const Row *) row)->topic);
}

static gboolean
equal_rows (gconstpointer a, gconstpointer b)
{
  const Row *one = a, *other = b;

  return g_str_equal (one->topic, other->topic) && g_str_equal (one->target, other->target);
}

static Row *
new_row (RelayPushTarget *self, const char *target, const char *topic)
{
  Row *row = g_new (Row, 1);

  *row = (Row){self, g_strdup (target), g_strdup (topic), .link.data = row};
  return row;
}

static void
free_row (gpointer data)
{
  Row *row = data;

  g_clear_pointer (&row->call, appwrite_call_cancel);
  g_free (row->target);
  g_free (row->topic);
  g_free (row);
}

static Row *
find_row (const RelayPushTarget *self, const char *target, const char *topic)
{
  return g_hash_table_lookup (self->rows,
                              &(Row){.target = (char *) target, .topic = (char *) topic});
}

/* The target's id, or the one that it is about to be made with. That is derived, so that a repeat
 * after a crash, or another app of the session, makes no second target. */
static char *
get_intended_id (const RelayPushTarget *self)
{
  g_autofree char *attempt = g_strdup_printf ("%u", self->ids_taken);

  if (*self->id != '\0')
    return g_strdup (self->id);
  return appwrite_id_derive (
      (const char *const[]){self->context->install_id, self->session, attempt, NULL});
}

static gboolean
is_target_itself (const Row *row)
{
  return g_str_equal (row->topic, TARGET_ITSELF);
}

static gboolean
is_wanted (const RelayPushTarget *self, const Row *row)
{
  if (is_target_itself (row)) {
    g_autofree char *id = get_intended_id (self);

    return g_str_equal (row->target, id);
  }
  return g_str_equal (row->target, self->id) &&
         (row->kept || g_hash_table_contains (self->joined, row->topic));
}

static void
dequeue (Row *row)
{
  if (row->queue != NULL)
    g_queue_unlink (g_steal_pointer (&row->queue), &row->link);
}

static void
move_to (Row *row, GQueue *queue, void (*push) (GQueue *queue, GList *link))
{
  dequeue (row);
  row->queue = queue;
  push (queue, &row->link);
}

static void
enqueue (Row *row)
{
  if (row->queue != &row->keeper->queue)
    move_to (row, &row->keeper->queue, g_queue_push_tail_link);
}

static Row *
ensure_row (RelayPushTarget *self, const char *target, const char *topic)
{
  Row *row = find_row (self, target, topic);

  if (row == NULL) {
    row = new_row (self, target, topic);
    g_hash_table_add (self->rows, row);
  }
  enqueue (row);
  return row;
}

static void
set_state (Row *row, RelayRowState state)
{
  row->state = state;
  row->may_exist = TRUE;
  g_hash_table_add (row->keeper->unsaved, new_row (NULL, row->target, row->topic));
}

static void
set_kept (Row *row, gboolean kept)
{
  if (row != NULL && row->may_exist && row->kept != kept) {
    row->kept = kept;
    set_state (row, row->state);
    enqueue (row);
  }
}

/* Has the server asked for the topic's row, whatever it said before. */
static void
request_row (RelayPushTarget *self, const char *topic)
{
  Row *row;

  if (*self->id == '\0' || !appwrite_id_is_valid (topic))
    return;
  row = ensure_row (self, self->id, topic);
  /* A call may be waiting, so it goes ahead of rows that keep failing. */
  move_to (row, &self->queue, g_queue_push_head_link);
  row->asked_again = TRUE;
  row->doubted = FALSE;
  if (row->state != RELAY_ROW_UNCERTAIN)
    set_state (row, RELAY_ROW_UNCERTAIN);
}

static gboolean
rows_have_work (const RelayPushTarget *self)
{
  return self->queue.length > 0 || self->active->len > 0;
}

static gboolean
is_sibling (const RelayPushTarget *self, const RelayPushTarget *other)
{
  return other != self && self->owner != NULL && g_strcmp0 (other->owner, self->owner) == 0;
}

/* A DELETE of one app must not cross the POST of another. */
static gboolean
is_in_use (const Row *row)
{
  const RelayPushTarget *self = row->keeper;

  for (guint i = 0; i < self->all->len; i++) {
    RelayPushTarget *other = self->all->pdata[i];

    if ((other == self || is_sibling (self, other)) &&
        g_ptr_array_find_with_equal_func (other->active, row, equal_rows, NULL))
      return TRUE;
  }
  return FALSE;
}

/* Leaves an unwanted row to an app that shares its target and wants it, if there is one. */
static gboolean
hand_over (const Row *row)
{
  Row name = {.target = row->target, .topic = row->topic};

  for (guint i = 0; i < row->keeper->all->len; i++) {
    RelayPushTarget *other = row->keeper->all->pdata[i];
    Row *twin = find_row (other, row->target, row->topic);

    if (is_sibling (row->keeper, other) && is_wanted (other, twin != NULL ? twin : &name)) {
      twin = ensure_row (other, row->target, row->topic);
      if (!twin->may_exist || twin->state == RELAY_ROW_NO_TOPIC)
        set_state (twin, RELAY_ROW_UNCERTAIN);
      relay_schedule_queue (other->schedule);
      return TRUE;
    }
  }
  return FALSE;
}

/* Deleting it sooner would leave the user without a row for a while. */
static gboolean
awaits_successor (RelayPushTarget *self, const Row *row)
{
  const Row *successor = find_row (self, self->id, row->topic);

  if (is_target_itself (row))
    return successor != row && rows_have_work (self);
  return successor != NULL && successor != row && successor->state == RELAY_ROW_UNCERTAIN &&
         is_wanted (self, successor);
}

/* Picks the rows for the next calls, so that no more than `max_calls` are under way. */
static void
prepare_rows (RelayPushTarget *self, guint max_calls)
{
  Row *row;

  for (GList *link = self->outdated.head, *next; link != NULL; link = next) {
    next = link->next;
    if (!awaits_successor (self, link->data))
      enqueue (link->data);
  }

  while (self->active->len < max_calls && (row = g_queue_peek_head (&self->queue)) != NULL &&
         !is_in_use (row)) {
    dequeue (row);
    row->asked_again = FALSE;
    row->deleting = !is_wanted (self, row);

    if (row->deleting && (!row->may_exist || row->state == RELAY_ROW_NO_TOPIC || hand_over (row))) {
      g_hash_table_steal (self->rows, row);
      g_hash_table_add (self->unsaved, row);
    } else if (awaits_successor (self, row)) {
      move_to (row, &self->outdated, g_queue_push_tail_link);
    } else if (row->deleting || (row->state == RELAY_ROW_UNCERTAIN && !is_target_itself (row))) {
      set_state (row, RELAY_ROW_UNCERTAIN);
      g_ptr_array_add (self->active, row);
    }
  }
  if (self->outdated.length > 0 && !rows_have_work (self))
    relay_schedule_queue (self->schedule);
}

static void
deactivate (Row *row)
{
  RelayPushTarget *self = row->keeper;

  g_ptr_array_remove (self->active, row);
  for (guint i = 0; i < self->all->len; i++) {
    RelayPushTarget *other = self->all->pdata[i];

    if (is_sibling (self, other) && other->queue.length > 0)
      relay_schedule_queue (other->schedule);
  }
}

/* What they were for stays to be done. */
static void
cancel_calls (RelayPushTarget *self)
{
  if (self->session_ended == NULL)
    g_clear_pointer (&self->call, appwrite_call_cancel);
  while (self->active->len > 0) {
    Row *row = self->active->pdata[0];

    g_clear_pointer (&row->call, appwrite_call_cancel);
    deactivate (row);
    enqueue (row);
  }
}

/* The target */

static void
replace (char **field, const char *value)
{
  g_autofree char *old = *field;

  *field = g_strdup (value);
}

/* A new owner forgets all rows, as its credential cannot delete them. A target needs rows of its
 * own, even under an id that it had before. */
static void
set_record (RelayPushTarget *self, const RelayTargetRecord *record)
{
  gboolean owner_changes = g_strcmp0 (self->owner, record->owner) != 0;
  gboolean id_changes = !g_str_equal (self->id, record->id);
  GHashTableIter iter;
  const char *topic;
  Row *row;

  cancel_calls (self);
  self->must_look = FALSE;
  replace (&self->owner, record->owner);
  replace (&self->session, record->session);
  replace (&self->id, record->id);
  self->record_changed = TRUE;

  g_hash_table_iter_init (&iter, self->rows);
  while (g_hash_table_iter_next (&iter, (gpointer *) &row, NULL)) {
    if (owner_changes) {
      dequeue (row);
      g_hash_table_iter_steal (&iter);
      g_hash_table_add (self->unsaved, row);
      continue;
    }
    set_kept (row, FALSE);
    if (row->state == RELAY_ROW_MADE && g_str_equal (row->target, self->id))
      set_state (row, RELAY_ROW_UNCERTAIN);
    enqueue (row);
  }
  g_hash_table_iter_init (&iter, self->joined);
  while (g_hash_table_iter_next (&iter, (gpointer *) &topic, NULL))
    request_row (self, topic);

  if (id_changes)
    self->events->status_changed (self->user_data);
  relay_schedule_queue (self->schedule);
}

static void
set_id (RelayPushTarget *self, const char *id)
{
  set_record (self, &(RelayTargetRecord){self->owner, self->session, id});
}

/* The target is gone from the server, for all apps that share it. The delay keeps a confused server
 * from causing a loop. */
static void
lose_target (RelayPushTarget *self)
{
  g_autofree char *id = g_strdup (self->id);

  for (guint i = 0; i < self->all->len && *id != '\0'; i++) {
    RelayPushTarget *other = self->all->pdata[i];

    if ((other == self || is_sibling (self, other)) && g_str_equal (other->id, id)) {
      set_id (other, "");
      other->was_lost = TRUE;
      other->events->remade (other->user_data);
      relay_retry_delay_fail (&other->delay, other->context->clock);
    }
  }
}

static void
set_last_error (RelayPushTarget *self, const GError *error)
{
  if (g_str_equal (relay_push_target_get_last_error (self), error != NULL ? error->message : ""))
    return;
  g_clear_error (&self->last_error);
  if (error != NULL) {
    relay_message ("target-failed", self->app, "%s", error->message);
    self->last_error = g_error_copy (error);
  }
  self->events->status_changed (self->user_data);
}

static void
back_off (RelayPushTarget *self, const GError *error)
{
  gint64 now = relay_now (self->context);

  /* Calls that were under way together count as one failure. */
  if (relay_retry_delay_get_end (&self->delay, FALSE) <= now)
    relay_retry_delay_fail (&self->delay, self->context->clock);
  if (error->code == PUSH_RELAY_ERROR_NOT_AUTHORIZED)
    relay_retry_delay_set_end (&self->delay, now + REFUSED_INTERVAL);
  set_last_error (self, error);
  /* No call waits for the check of a target that has all its rows. */
  if (*self->id == '\0' || rows_have_work (self))
    self->events->failed (error, self->user_data);
  relay_schedule_queue (self->schedule);
}

static GError *
explain (const AppwriteReply *reply)
{
  if (reply->error->code != PUSH_RELAY_ERROR_NOT_AUTHORIZED)
    return g_error_copy (reply->error);
  /* Translators: then what the server said. */
  return g_error_new (PUSH_RELAY_ERROR, reply->error->code,
                      _ ("The credential is no longer good. Sign in again. %s"),
                      reply->error->message);
}

static void
take_failure (RelayPushTarget *self, const AppwriteReply *reply)
{
  g_autoptr (GError) error = explain (reply);
  gint64 today = relay_date (self->context) / G_USEC_PER_SEC;
  gint64 seconds = CLAMP (reply->rate_limit_reset, today, today + MAX_RATE_LIMIT_SECONDS) - today;

  if (seconds > 0)
    self->rate_limit_end =
        MAX (self->rate_limit_end, relay_now (self->context) + seconds * G_USEC_PER_SEC);
  back_off (self, error);
}

static gboolean
uses_jwt (const RelayPushTarget *self)
{
  return self->credential->kind == APPWRITE_CREDENTIAL_JWT;
}

/* Takes the request. */
static AppwriteCall *
start_call (RelayPushTarget *self, AppwriteRequest request, AppwriteCallback callback,
            gpointer user_data)
{
  AppwriteCaller caller = {self->context->connector, self->endpoint, self->project,
                           uses_jwt (self) ? "X-Appwrite-JWT" : "X-Appwrite-Session",
                           self->credential->secret};
  AppwriteCall *call = appwrite_call_start (&caller, &request, callback, user_data);

  relay_debug ("rest-call", self->app, "Calling %s %s%s", request.method, self->endpoint,
               request.path);
  relay_retry_delay_begin_attempt (&self->delay, relay_now (self->context));
  appwrite_request_clear (&request);
  return call;
}

/* Returns whether the reply settles the row. */
static gboolean
take_deletion (Row *row, const AppwriteReply *reply)
{
  if (reply->outcome == APPWRITE_OUTCOME_FAILED ||
      g_error_matches (reply->error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED))
    return FALSE;
  /* Gone, or out of this user's reach. */
  row->may_exist = row->kept = FALSE;
  enqueue (row);
  return TRUE;
}

static gboolean
take_creation (Row *row, AppwriteOutcome outcome)
{
  RelayRowState state;

  if (outcome == APPWRITE_OUTCOME_DONE || outcome == APPWRITE_OUTCOME_EXISTS)
    state = RELAY_ROW_MADE;
  else if (outcome == APPWRITE_OUTCOME_FORBIDDEN)
    state = RELAY_ROW_FORBIDDEN;
  else if (outcome == APPWRITE_OUTCOME_NO_TOPIC)
    state = RELAY_ROW_NO_TOPIC;
  else
    return FALSE;

  if (!row->asked_again)
    set_state (row, state);
  row->keeper->events->answered (row->topic, outcome == APPWRITE_OUTCOME_DONE,
                                 row->keeper->user_data);
  return TRUE;
}

static void
on_row_reply (AppwriteReply *reply, gpointer user_data)
{
  Row *row = user_data;
  RelayPushTarget *self = row->keeper;

  row->call = NULL;
  deactivate (row);
  relay_schedule_queue (self->schedule);
  if (row->deleting ? take_deletion (row, reply) : take_creation (row, reply->outcome)) {
    relay_retry_delay_reset (&self->delay);
    set_last_error (self, NULL);
    return;
  }

  enqueue (row);
  if (reply->outcome == APPWRITE_OUTCOME_NO_TARGET)
    lose_target (self);
  else
    take_failure (self, reply);
}

static AppwriteRequest
build_row_request (const Row *row)
{
  if (is_target_itself (row))
    return appwrite_request_delete_target (row->target);
  return row->deleting ? appwrite_request_delete_subscriber (row->topic, row->target)
                       : appwrite_request_create_subscriber (row->topic, row->target);
}

static void
adopt_target (RelayPushTarget *self, const char *id)
{
  set_id (self, id);
  if (self->was_lost)
    self->events->remade (self->user_data);
  self->was_lost = FALSE;
}

static void
on_target_reply (AppwriteReply *reply, gpointer user_data)
{
  RelayPushTarget *self = user_data;

  self->call = NULL;
  relay_schedule_queue (self->schedule);
  if (reply->outcome == APPWRITE_OUTCOME_DONE) {
    adopt_target (self, appwrite_reply_get_target (reply));
    set_last_error (self, NULL);
  } else if (reply->outcome == APPWRITE_OUTCOME_EXISTS) {
    self->must_look = TRUE;
  } else {
    take_failure (self, reply);
  }
}

static void
on_listing (AppwriteReply *reply, gpointer user_data)
{
  RelayPushTarget *self = user_data;
  gboolean is_made = *self->id != '\0';
  g_autofree char *sought = get_intended_id (self);
  const char *found = appwrite_reply_find_target (reply, sought, self->provider);

  self->call = NULL;
  relay_schedule_queue (self->schedule);
  if (reply->outcome != APPWRITE_OUTCOME_DONE) {
    take_failure (self, reply);
    return;
  }

  self->must_look = FALSE;
  if (found == NULL && is_made) {
    relay_message ("target-gone", self->app, "The push target is gone, and is made again");
    lose_target (self);
  } else if (found == NULL) {
    /* The target of an expired session lingers, and holds the id. */
    self->ids_taken++;
    relay_retry_delay_fail (&self->delay, self->context->clock);
  } else if (!is_made) {
    adopt_target (self, found);
  }
  set_last_error (self, NULL);
}

/* Rows do not wait for the disk, which would take a flush for each. A power cut may then cost a
 * repeated call, or leave a few rows of a join that never finished. */
static gboolean
save (RelayPushTarget *self)
{
  RelayStore *store = self->context->store;
  g_autoptr (GError) error = NULL;
  GHashTableIter iter;
  const Row *name;

  (self->record_changed ? relay_store_begin : relay_store_begin_unflushed) (store);
  if (self->record_changed)
    relay_store_save_target (
        store, self->app,
        self->owner != NULL ? &(RelayTargetRecord){self->owner, self->session, self->id} : NULL);
  g_hash_table_iter_init (&iter, self->unsaved);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, NULL)) {
    const Row *row = g_hash_table_lookup (self->rows, name);

    if (row != NULL && row->may_exist)
      relay_store_save_row (store, self->app, row->target, row->topic,
                            row->kept && row->state == RELAY_ROW_MADE ? RELAY_ROW_KEPT
                                                                      : row->state);
    else
      relay_store_remove_row (store, self->app, name->target, name->topic);
  }
  if (!relay_store_commit (store, &error)) {
    cancel_calls (self);
    if (relay_retry_delay_get_end (&self->delay, FALSE) <= self->schedule->now)
      back_off (self, error);
    return FALSE;
  }

  self->record_changed = FALSE;
  g_hash_table_remove_all (self->unsaved);
  if (g_error_matches (self->last_error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_STORAGE_FAILED))
    set_last_error (self, NULL);
  return TRUE;
}

static void
reconcile (gpointer user_data)
{
  RelayPushTarget *self = user_data;
  gint64 time = MAX (self->rate_limit_end, relay_retry_delay_get_end (&self->delay, FALSE));
  gboolean may_call = self->owner != NULL && self->credential != NULL &&
                      self->session_ended == NULL && time <= self->schedule->now;
  g_autofree char *id = get_intended_id (self);
  Row *itself = find_row (self, id, TARGET_ITSELF);

  relay_schedule_wake_at (self->schedule, time);
  if (may_call && uses_jwt (self) && (itself == NULL || !itself->may_exist))
    set_state (itself = ensure_row (self, id, TARGET_ITSELF), RELAY_ROW_UNCERTAIN);
  if (may_call && *self->id != '\0')
    prepare_rows (self, self->last_error != NULL ? 1 : MAX_CALLS);
  if (!save (self) || !may_call)
    return;

  for (guint i = 0; i < self->active->len; i++) {
    Row *row = self->active->pdata[i];

    if (row->call == NULL)
      row->call = start_call (self, build_row_request (row), on_row_reply, row);
  }
  if (self->call != NULL || (itself != NULL && is_in_use (itself)))
    return;
  if (self->must_look)
    self->call = start_call (self, appwrite_request_get_account (), on_listing, self);
  else if (*self->id == '\0')
    self->call = start_call (self, appwrite_request_create_target (id, self->provider),
                             on_target_reply, self);
}

RelayPushTarget *
relay_push_target_new (const RelayContext *context, const char *app, GPtrArray *all,
                       const RelayPushTargetEvents *events, gpointer user_data)
{
  RelayPushTarget *self = g_new (RelayPushTarget, 1);

  *self = (RelayPushTarget){
      context,
      app,
      all,
      events,
      user_data,
      relay_schedule_new (context->clock, reconcile, self),
      .session = g_strdup (""),
      .id = g_strdup (""),
      .joined = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
      .rows = g_hash_table_new_full (hash_row, equal_rows, free_row, NULL),
      .active = g_ptr_array_new (),
      .unsaved = g_hash_table_new_full (hash_row, equal_rows, free_row, NULL),
  };
  g_ptr_array_add (all, self);
  return self;
}

void
relay_push_target_free (RelayPushTarget *self)
{
  self->session_ended = NULL;
  cancel_calls (self);
  g_ptr_array_remove (self->all, self);
  g_ptr_array_unref (self->active);
  g_hash_table_unref (self->unsaved);
  g_hash_table_unref (self->rows);
  g_hash_table_unref (self->joined);
  relay_schedule_free (self->schedule);
  g_clear_pointer (&self->credential, relay_credential_unref);
  g_clear_error (&self->last_error);
  g_free (self->endpoint);
  g_free (self->project);
  g_free (self->provider);
  g_free (self->owner);
  g_free (self->session);
  g_free (self->id);
  g_free (self);
}

static void
load_record (const RelayTargetRecord *record, gpointer user_data)
{
  RelayPushTarget *self = user_data;

  replace (&self->owner, record->owner);
  replace (&self->session, record->session);
  replace (&self->id, record->id);
}

static void
load_row (const char *target, const char *topic, RelayRowState state, gpointer self)
{
  Row *row = ensure_row (self, target, topic);

  row->kept = state == RELAY_ROW_KEPT;
  row->state = row->kept ? RELAY_ROW_MADE : state;
  row->may_exist = TRUE;
}

void
relay_push_target_load (RelayPushTarget *self)
{
  relay_store_load_target (self->context->store, self->app, load_record, self);
  relay_store_load_rows (self->context->store, self->app, load_row, self);
}

void
relay_push_target_set_sign_in (RelayPushTarget *self, const RelayAppRecord *record,
                               RelayCredential *credential)
{
  g_autoptr (RelayCredential) old = self->credential;
  g_autofree char *owner = NULL;
  g_autofree char *session = NULL;
  gboolean same_owner;

  if (*record->provider != '\0')
    owner = appwrite_id_derive (
        (const char *const[]){record->endpoint, record->project, record->user_id, NULL});
  if (owner != NULL && credential != NULL)
    session = appwrite_id_derive (
        (const char *const[]){owner, record->provider, credential->session_id, NULL});
  same_owner = g_strcmp0 (owner, self->owner) == 0;

  self->credential = credential != NULL ? relay_credential_ref (credential) : NULL;
  /* The refusal of the old credential must not be taken for one of the new. */
  if (credential != old) {
    self->session_ended = NULL;
    cancel_calls (self);
    relay_retry_delay_hurry (&self->delay);
  }
  replace (&self->endpoint, record->endpoint);
  replace (&self->project, record->project);
  replace (&self->provider, record->provider);
  if (!same_owner || (session != NULL && !g_str_equal (session, self->session))) {
    /* A session that has ended has taken its target along. */
    self->was_lost = same_owner && (self->was_lost ||
                                    (*self->id != '\0' && relay_credential_is_ended_session (old)));
    self->rate_limit_end = same_owner ? self->rate_limit_end : 0;
    self->ids_taken = 0;
    set_record (self, &(RelayTargetRecord){owner, session != NULL ? session : "", ""});
    set_last_error (self, NULL);
    relay_retry_delay_reset (&self->delay);
  }
  relay_schedule_queue (self->schedule);
}

void
relay_push_target_check (RelayPushTarget *self)
{
  self->must_look |= !self->checked && *self->id != '\0';
  self->checked = TRUE;
  relay_schedule_queue (self->schedule);
}

void
relay_push_target_set_joined (RelayPushTarget *self, const char *topic, gboolean joined)
{
  gboolean changed = joined ? g_hash_table_add (self->joined, g_strdup (topic))
                            : g_hash_table_remove (self->joined, topic);

  if (*self->id == '\0' || !appwrite_id_is_valid (topic))
    return;
  /* A kept row outlasts the end of the call that made it, and the loading of subscriptions, which
   * comes before the credential. It outlasts no later word on its topic. */
  if (joined || (!changed && self->credential != NULL))
    set_kept (find_row (self, self->id, topic), FALSE);
  if (changed)
    ensure_row (self, self->id, topic);
  relay_schedule_queue (self->schedule);
}

void
relay_push_target_keep (RelayPushTarget *self, const char *topic)
{
  if (g_hash_table_contains (self->joined, topic))
    set_kept (find_row (self, self->id, topic), TRUE);
}

void
relay_push_target_ask_again (RelayPushTarget *self, const char *topic)
{
  Row *row = find_row (self, self->id, topic);

  if (row != NULL && row->state == RELAY_ROW_MADE) {
    row->doubted = TRUE;
    return;
  }
  request_row (self, topic);
  relay_retry_delay_hurry (&self->delay);
  relay_schedule_queue (self->schedule);
}

void
relay_push_target_note_answer (RelayPushTarget *self, const char *topic, RelayGrant grant)
{
  Row *row = find_row (self, self->id, topic);

  if (row == NULL || !row->doubted || grant == RELAY_GRANT_PENDING)
    return;
  row->doubted = FALSE;
  if (grant == RELAY_GRANT_DENIED) {
    set_state (row, RELAY_ROW_UNCERTAIN);
    relay_push_target_ask_again (self, topic);
  }
}

void
relay_push_target_network_changed (RelayPushTarget *self)
{
  if (g_error_matches (self->last_error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE)) {
    relay_retry_delay_reset (&self->delay);
    relay_schedule_queue (self->schedule);
  }
}

const char *
relay_push_target_get_id (const RelayPushTarget *self)
{
  return self->id;
}

const char *
relay_push_target_get_last_error (const RelayPushTarget *self)
{
  return self->last_error != NULL ? self->last_error->message : "";
}

const GError *
relay_push_target_get_rate_limit (const RelayPushTarget *self)
{
  return self->rate_limit_end > relay_now (self->context) ? self->last_error : NULL;
}

RelayGrant
relay_push_target_get_answer (const RelayPushTarget *self, const char *topic, const char **cause)
{
  const Row *row = find_row (self, self->id, topic);
  RelayRowState state = row != NULL ? row->state : RELAY_ROW_UNCERTAIN;

  if (state == RELAY_ROW_NO_TOPIC || !appwrite_id_is_valid (topic))
    *cause = _ ("the project has no topic with this id");
  else if (state == RELAY_ROW_FORBIDDEN)
    *cause = _ ("the topic’s “subscribe” roles do not include this user");
  else
    return state == RELAY_ROW_MADE ? RELAY_GRANT_ACTIVE : RELAY_GRANT_PENDING;
  return RELAY_GRANT_DENIED;
}

gboolean
relay_push_target_is_busy (const RelayPushTarget *self)
{
  return self->owner != NULL && self->credential != NULL &&
         (*self->id == '\0' || self->call != NULL || rows_have_work (self)) &&
         !g_error_matches (self->last_error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED);
}

/* Ending the session */

/* With a JWT, "current" names no session. */
static const char *
get_session_id (const RelayPushTarget *self)
{
  const char *id = self->credential->session_id;

  return uses_jwt (self) && appwrite_id_is_valid (id) ? id : NULL;
}

static void
on_session_deleted (AppwriteReply *reply, gpointer user_data)
{
  RelayPushTarget *self = user_data;
  RelayDoneFunc done = self->session_ended;
  AppwriteOutcome outcome = reply->outcome;
  gboolean is_named = !uses_jwt (self) || get_session_id (self) != NULL;
  gboolean is_over = outcome == APPWRITE_OUTCOME_DONE || outcome == APPWRITE_OUTCOME_USER_BLOCKED;
  g_autoptr (GError) error = NULL;

  if (!is_over && outcome != APPWRITE_OUTCOME_FAILED &&
      self->credential->expires <= relay_date (self->context))
    error =
        g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED,
                             _ ("The JWT has expired, so it cannot end its session. Sign in with a "
                                "new one, or only sign out."));
  else if (!is_over && !(is_named && outcome == APPWRITE_OUTCOME_NO_SESSION))
    error = explain (reply);

  self->call = NULL;
  relay_push_target_cancel_end_session (self);
  done (error, self->session_ended_data);
}

static void
delete_session (RelayPushTarget *self)
{
  self->call = start_call (self, appwrite_request_delete_session (get_session_id (self)),
                           on_session_deleted, self);
}

static void
on_target_deleted (AppwriteReply *reply, gpointer user_data)
{
  RelayPushTarget *self = user_data;

  if (reply->outcome == APPWRITE_OUTCOME_FAILED) {
    on_session_deleted (reply, self);
    return;
  }
  if (reply->outcome == APPWRITE_OUTCOME_DONE)
    lose_target (self);
  delete_session (self);
}

void
relay_push_target_end_session (RelayPushTarget *self, RelayDoneFunc done, gpointer user_data)
{
  g_autofree char *id = get_intended_id (self);

  if (self->session_ended != NULL)
    return;
  cancel_calls (self);
  self->session_ended = done;
  self->session_ended_data = user_data;
  /* The JWT's target goes first, as the JWT is no good afterwards. */
  if (self->owner != NULL && uses_jwt (self))
    self->call = start_call (self, appwrite_request_delete_target (id), on_target_deleted, self);
  else
    delete_session (self);
}

void
relay_push_target_cancel_end_session (RelayPushTarget *self)
{
  if (self->session_ended == NULL)
    return;
  self->session_ended = NULL;
  cancel_calls (self);
  /* Only the server knows whether the target has survived. */
  self->must_look |= uses_jwt (self) && *self->id != '\0';
  relay_schedule_queue (self->schedule);
}
