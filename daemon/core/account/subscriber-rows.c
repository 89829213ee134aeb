/* Compares the rows that are wanted with those that were made, one row at a time. */
#include "config.h"

#include "core/account/subscriber-rows.h"

#include <glib/gi18n-lib.h>

typedef struct {
  RelaySubscriberRows *rows;
  char *target;
  char *topic;
  RelayRowState state;
  gboolean may_exist; /* FALSE until its first request */

  GQueue *queue; /* (nullable): the one that holds `link` */
  GList link;
  gboolean deleting;    /* of the call that is prepared or under way */
  gboolean asked_again; /* since that call began */
  RelayRestCall *call;  /* (owned) (nullable) */
} Row;

struct RelaySubscriberRows {
  const char *app;
  GPtrArray *all;
  const RelaySubscriberRowEvents *events;
  gpointer user_data;

  char *owner; /* (nullable) */
  char *target;
  GHashTable *joined;  /* a set of topics (owned) */
  GHashTable *rows;    /* a set of Row (owned), by target and topic */
  GQueue queue;        /* the rows that may need a call */
  GQueue outdated;     /* those of an earlier target that stay until their successor is made */
  GPtrArray *active;   /* the rows whose call is prepared or under way */
  GHashTable *unsaved; /* a set of Row (owned) that only name the rows that have changed */
};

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
new_row (RelaySubscriberRows *self, const char *target, const char *topic)
{
  Row *row = g_new (Row, 1);

  *row = (Row){self, g_strdup (target), g_strdup (topic), .link.data = row};
  return row;
}

static void
free_row (gpointer data)
{
  Row *row = data;

  g_clear_pointer (&row->call, relay_rest_call_cancel);
  g_free (row->target);
  g_free (row->topic);
  g_free (row);
}

RelaySubscriberRows *
relay_subscriber_rows_new (const char *app, GPtrArray *all, const RelaySubscriberRowEvents *events,
                           gpointer user_data)
{
  RelaySubscriberRows *self = g_new (RelaySubscriberRows, 1);

  *self = (RelaySubscriberRows){
      app,
      all,
      events,
      user_data,
      .target = g_strdup (""),
      .joined = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
      .rows = g_hash_table_new_full (hash_row, equal_rows, free_row, NULL),
      .active = g_ptr_array_new (),
      .unsaved = g_hash_table_new_full (hash_row, equal_rows, free_row, NULL),
  };
  g_ptr_array_add (all, self);
  return self;
}

void
relay_subscriber_rows_free (RelaySubscriberRows *self)
{
  relay_subscriber_rows_cancel_calls (self);
  g_ptr_array_remove (self->all, self);
  g_ptr_array_unref (self->active);
  g_hash_table_unref (self->unsaved);
  g_hash_table_unref (self->rows);
  g_hash_table_unref (self->joined);
  g_free (self->owner);
  g_free (self->target);
  g_free (self);
}

static Row *
find_row (RelaySubscriberRows *self, const char *target, const char *topic)
{
  return g_hash_table_lookup (self->rows,
                              &(Row){.target = (char *) target, .topic = (char *) topic});
}

static gboolean
is_wanted (const RelaySubscriberRows *self, const Row *row)
{
  return g_str_equal (row->target, self->target) &&
         g_hash_table_contains (self->joined, row->topic);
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
  if (row->queue != &row->rows->queue)
    move_to (row, &row->rows->queue, g_queue_push_tail_link);
}

static Row *
ensure_row (RelaySubscriberRows *self, const char *target, const char *topic)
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
  g_hash_table_add (row->rows->unsaved, new_row (NULL, row->target, row->topic));
}

static void
load_row (const char *target, const char *topic, RelayRowState state, gpointer self)
{
  Row *row = ensure_row (self, target, topic);

  row->state = state;
  row->may_exist = TRUE;
}

void
relay_subscriber_rows_load (RelaySubscriberRows *self, RelayStore *store, const char *owner,
                            const char *target)
{
  relay_subscriber_rows_set_target (self, owner, target);
  relay_store_load_rows (store, self->app, load_row, self);
}

void
relay_subscriber_rows_save (RelaySubscriberRows *self, RelayStore *store)
{
  GHashTableIter iter;
  const Row *name;

  g_hash_table_iter_init (&iter, self->unsaved);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, NULL)) {
    const Row *row = g_hash_table_lookup (self->rows, name);

    if (row != NULL && row->may_exist)
      relay_store_save_row (store, self->app, row->target, row->topic, row->state);
    else
      relay_store_remove_row (store, self->app, name->target, name->topic);
  }
}

void
relay_subscriber_rows_saved (RelaySubscriberRows *self)
{
  g_hash_table_remove_all (self->unsaved);
}

void
relay_subscriber_rows_ask_again (RelaySubscriberRows *self, const char *topic)
{
  Row *row;

  if (*self->target == '\0' || !appwrite_id_is_valid (topic))
    return;
  row = ensure_row (self, self->target, topic);
  /* A call may be waiting, so it goes ahead of rows that keep failing. */
  move_to (row, &self->queue, g_queue_push_head_link);
  row->asked_again = TRUE;
  if (row->state != RELAY_ROW_UNCERTAIN)
    set_state (row, RELAY_ROW_UNCERTAIN);
}

void
relay_subscriber_rows_set_target (RelaySubscriberRows *self, const char *owner, const char *target)
{
  GHashTableIter iter;
  gpointer key;

  relay_subscriber_rows_cancel_calls (self);
  if (g_strcmp0 (owner, self->owner) != 0) {
    g_hash_table_iter_init (&iter, self->rows);
    while (g_hash_table_iter_next (&iter, &key, NULL)) {
      dequeue (key);
      g_hash_table_iter_steal (&iter);
      g_hash_table_add (self->unsaved, key);
    }
  }
  g_free (self->owner);
  g_free (self->target);
  self->owner = g_strdup (owner);
  self->target = g_strdup (target);

  g_hash_table_iter_init (&iter, self->rows);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    enqueue (key);
  g_hash_table_iter_init (&iter, self->joined);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    relay_subscriber_rows_ask_again (self, key);
}

void
relay_subscriber_rows_set_joined (RelaySubscriberRows *self, const char *topic, gboolean joined)
{
  gboolean changed = joined ? g_hash_table_add (self->joined, g_strdup (topic))
                            : g_hash_table_remove (self->joined, topic);

  if (changed && *self->target != '\0' && appwrite_id_is_valid (topic))
    ensure_row (self, self->target, topic);
}

static gboolean
is_sibling (const RelaySubscriberRows *self, const RelaySubscriberRows *other)
{
  return other != self && self->owner != NULL && g_strcmp0 (other->owner, self->owner) == 0;
}

/* A DELETE of one app must not cross the POST of another. */
static gboolean
is_in_use (const Row *row)
{
  const RelaySubscriberRows *self = row->rows;

  for (guint i = 0; i < self->all->len; i++) {
    RelaySubscriberRows *other = self->all->pdata[i];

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
  for (guint i = 0; i < row->rows->all->len; i++) {
    RelaySubscriberRows *other = row->rows->all->pdata[i];

    if (is_sibling (row->rows, other) && is_wanted (other, row)) {
      Row *twin = ensure_row (other, row->target, row->topic);

      if (!twin->may_exist || twin->state == RELAY_ROW_NO_TOPIC)
        set_state (twin, RELAY_ROW_UNCERTAIN);
      other->events->needs_reconcile (other->user_data);
      return TRUE;
    }
  }
  return FALSE;
}

/* Deleting it sooner would leave the user without a row for a while. */
static gboolean
awaits_successor (RelaySubscriberRows *self, const Row *row)
{
  const Row *successor = find_row (self, self->target, row->topic);

  return successor != NULL && successor != row && successor->state == RELAY_ROW_UNCERTAIN &&
         is_wanted (self, successor);
}

void
relay_subscriber_rows_prepare (RelaySubscriberRows *self, guint max_calls)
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
    } else if (row->deleting || row->state == RELAY_ROW_UNCERTAIN) {
      set_state (row, RELAY_ROW_UNCERTAIN);
      g_ptr_array_add (self->active, row);
    }
  }
}

static void
deactivate (Row *row)
{
  RelaySubscriberRows *self = row->rows;

  g_ptr_array_remove (self->active, row);
  for (guint i = 0; i < self->all->len; i++) {
    RelaySubscriberRows *other = self->all->pdata[i];

    if (is_sibling (self, other) && other->queue.length > 0)
      other->events->needs_reconcile (other->user_data);
  }
}

/* Returns whether the outcome settles the row. */
static gboolean
take_deletion (Row *row, AppwriteOutcome outcome)
{
  if (outcome == APPWRITE_OUTCOME_FAILED || outcome == APPWRITE_OUTCOME_NO_SESSION ||
      outcome == APPWRITE_OUTCOME_BAD_CREDENTIAL)
    return FALSE;
  /* Gone, or out of this user's reach. */
  row->may_exist = FALSE;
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
  row->rows->events->answered (row->topic, outcome == APPWRITE_OUTCOME_DONE, row->rows->user_data);
  return TRUE;
}

static void
on_result (const RelayRestResult *result, gpointer user_data)
{
  Row *row = user_data;
  RelaySubscriberRows *self = row->rows;
  gboolean settled = (row->deleting ? take_deletion : take_creation) (row, result->reply.outcome);

  row->call = NULL;
  deactivate (row);
  if (!settled)
    enqueue (row);
  self->events->call_ended (settled ? NULL : result, self->user_data);
}

guint
relay_subscriber_rows_send (RelaySubscriberRows *self, const RelayRestCaller *caller)
{
  guint started = 0;

  for (guint i = 0; i < self->active->len; i++) {
    Row *row = self->active->pdata[i];

    if (row->call != NULL)
      continue;
    row->call = relay_rest_call_start (
        caller,
        (row->deleting ? appwrite_request_delete_subscriber
                       : appwrite_request_create_subscriber) (row->topic, row->target),
        on_result, row);
    started++;
  }
  return started;
}

void
relay_subscriber_rows_cancel_calls (RelaySubscriberRows *self)
{
  while (self->active->len > 0) {
    Row *row = self->active->pdata[0];

    g_clear_pointer (&row->call, relay_rest_call_cancel);
    deactivate (row);
    enqueue (row);
  }
}

gboolean
relay_subscriber_rows_have_work (const RelaySubscriberRows *self)
{
  return self->queue.length > 0 || self->active->len > 0;
}

RelayGrant
relay_subscriber_rows_get_answer (RelaySubscriberRows *self, const char *topic, const char **cause)
{
  const Row *row = find_row (self, self->target, topic);
  RelayRowState state = row != NULL ? row->state : RELAY_ROW_UNCERTAIN;

  if (state == RELAY_ROW_NO_TOPIC || !appwrite_id_is_valid (topic))
    *cause = _ ("the project has no topic with this id");
  else if (state == RELAY_ROW_FORBIDDEN)
    *cause = _ ("the topic’s “subscribe” roles do not include this user");
  else
    return state == RELAY_ROW_MADE ? RELAY_GRANT_ACTIVE : RELAY_GRANT_PENDING;
  return RELAY_GRANT_DENIED;
}
