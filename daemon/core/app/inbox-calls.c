/* Hands inbox entries to Receive calls.
 *
 * Reading changes nothing, so each caller gets each entry. A press is the exception, as two callers
 * would both send its reply: the first that gets it holds it, and the others skip it. When the
 * holder leaves the bus, the press goes to the next call that wants it, even one whose `after` is
 * past it.
 *
 * A call with `acknowledge` deletes its entries without waiting for the disk. Its reply follows in
 * the account's reconcile, so that it shares one flush with the messages of that turn. */
#include "core/app/inbox-calls.h"

#include "core/checks.h"
#include "core/limits.h"
#include "mqtt/topic.h"
#include "push-relay-error.h"

typedef struct {
  char *caller;
  RelayReadOptions options; /* (owned); `presses` is the default only for a call that looks */
  gint64 deadline;
  RelayReceiveFunc done;
  gpointer user_data;
  GPtrArray *entries; /* (owned) (nullable): its answer */
} Call;

struct RelayInboxCalls {
  const RelayMember *member;
  RelayStore *store;
  gint64 inbox;
  GPtrArray *calls;    /* Call (owned), oldest first */
  GQueue unflushed;    /* Call (owned) */
  GHashTable *holders; /* a press's id (owned) → its caller (owned), or NULL once that has left */
};

static void
answer (Call *call, const GError *error)
{
  call->done (error == NULL ? call->entries : NULL, error, call->user_data);
  g_clear_pointer (&call->entries, g_ptr_array_unref);
  g_strfreev (call->options.press_topics);
  g_free (call->caller);
  g_free (call);
}

/* The entries are deleted whether or not the flush works, so the callers must get them. */
static void
flush (RelayInboxCalls *self)
{
  if (self->unflushed.length > 0)
    relay_store_flush (self->store, NULL);
  while (self->unflushed.length > 0)
    answer (g_queue_pop_head (&self->unflushed), NULL);
}

/* Those of one caller, or all for NULL. */
static void
fail (RelayInboxCalls *self, const char *caller, const GError *error)
{
  for (guint i = 0; i < self->calls->len;) {
    const Call *call = self->calls->pdata[i];

    if (caller == NULL || g_str_equal (call->caller, caller))
      answer (g_ptr_array_steal_index (self->calls, i), error);
    else
      i++;
  }
}

RelayInboxCalls *
relay_inbox_calls_new (void)
{
  RelayInboxCalls *self = g_new0 (RelayInboxCalls, 1);

  self->calls = g_ptr_array_new ();
  self->holders = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free);
  return self;
}

void
relay_inbox_calls_free (RelayInboxCalls *self, const GError *error)
{
  flush (self);
  fail (self, NULL, error);
  g_ptr_array_unref (self->calls);
  g_hash_table_unref (self->holders);
  g_free (self);
}

void
relay_inbox_calls_set_inbox (RelayInboxCalls *self, const RelayMember *member, gint64 inbox)
{
  flush (self);
  self->member = member;
  self->store = member->account->context->store;
  self->inbox = inbox;
}

static gboolean
wants_press (const RelayReadOptions *options, const RelayEntry *entry)
{
  return options->presses != RELAY_PRESSES_LEAVE_OUT && entry->id > options->presses_after &&
         (options->press_topics == NULL ||
          mqtt_topic_matches_any (options->press_topics, entry->message.topic));
}

static gboolean
must_skip (RelayInboxCalls *self, const Call *call, const RelayEntry *entry)
{
  const char *holder;

  if (entry->interaction.action == NULL)
    return FALSE;
  if (!wants_press (&call->options, entry))
    return TRUE;
  holder = g_hash_table_lookup (self->holders, &entry->id);
  return call->options.presses == RELAY_PRESSES_TAKE && holder != NULL &&
         !g_str_equal (holder, call->caller);
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return (*(RelayEntry *const *) a)->id < (*(RelayEntry *const *) b)->id ? -1 : 1;
}

/* Also forgets the presses that have been acknowledged. */
static void
add_abandoned_presses (RelayInboxCalls *self, Call *call)
{
  GHashTableIter iter;
  const guint64 *id;
  gpointer holder;

  g_hash_table_iter_init (&iter, self->holders);
  while (g_hash_table_iter_next (&iter, (gpointer *) &id, &holder)) {
    g_autoptr (GPtrArray) found = relay_store_read (self->store, self->inbox, *id - 1, 1);

    if (found->len == 0 || ((const RelayEntry *) found->pdata[0])->id != *id) {
      g_hash_table_iter_remove (&iter);
    } else if (holder == NULL && *id <= call->options.after &&
               wants_press (&call->options, found->pdata[0])) {
      g_ptr_array_add (call->entries, g_ptr_array_steal_index (found, 0));
      g_ptr_array_sort (call->entries, compare_ids);
      g_ptr_array_set_size (call->entries, (gint) MIN (call->entries->len, call->options.limit));
    }
  }
}

/* Deleting entries costs about as much again as sending them, in the same turn of the main loop. */
static void
keep_half_a_reply (GPtrArray *entries)
{
  gsize bytes = 0;

  for (guint i = 0; i < entries->len; i++) {
    bytes += ((const RelayEntry *) entries->pdata[i])->message.payload_length;
    if (i > 0 && bytes > RELAY_REPLY_BYTES / 2)
      g_ptr_array_set_size (entries, (gint) i);
  }
}

static void
read_entries (RelayInboxCalls *self, Call *call)
{
  gboolean takes = call->options.presses == RELAY_PRESSES_TAKE && self->member->proven;
  guint64 after = call->options.after;
  gboolean found;

  do {
    g_clear_pointer (&call->entries, g_ptr_array_unref);
    call->entries = relay_store_read (self->store, self->inbox, after,
                                      self->member->proven ? call->options.limit : 0);
    found = call->entries->len > 0;
    for (guint i = call->entries->len; i > 0; i--) {
      const RelayEntry *entry = call->entries->pdata[i - 1];

      after = MAX (after, entry->id);
      if (must_skip (self, call, entry))
        g_ptr_array_remove_index (call->entries, i - 1);
    }
  } while (found && call->entries->len == 0);

  if (takes)
    add_abandoned_presses (self, call);
  if (call->options.acknowledge)
    keep_half_a_reply (call->entries);
  for (guint i = 0; takes && i < call->entries->len; i++) {
    const RelayEntry *entry = call->entries->pdata[i];

    if (entry->interaction.action != NULL)
      g_hash_table_insert (self->holders, g_memdup2 (&entry->id, sizeof entry->id),
                           g_strdup (call->caller));
  }
}

/* Answers the calls from `first` on that have entries or are out of time, and returns whether any
 * had entries. All read before any acknowledges, so that each gets an entry that they were waiting
 * for. */
static gboolean
serve (RelayInboxCalls *self, guint first)
{
  gint64 now = relay_now (self->member->account->context);
  g_autoptr (GPtrArray) answered = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  gboolean any_entries = FALSE;

  relay_store_begin_unflushed (self->store);
  for (guint i = first; i < self->calls->len;) {
    Call *call = self->calls->pdata[i];

    read_entries (self, call);
    any_entries |= call->entries->len > 0;
    if (call->entries->len > 0 || call->deadline <= now)
      g_ptr_array_add (answered, g_ptr_array_steal_index (self->calls, i));
    else
      i++;
  }
  for (guint i = 0; i < answered->len; i++) {
    const Call *call = answered->pdata[i];

    if (call->options.acknowledge)
      relay_store_consume (self->store, self->inbox, call->entries);
  }
  relay_store_commit (self->store, &error);

  for (guint i = 0; i < answered->len; i++) {
    Call *call = answered->pdata[i];

    if (error == NULL && call->options.acknowledge && call->entries->len > 0)
      g_queue_push_tail (&self->unflushed, call);
    else
      answer (call, error);
  }
  if (error != NULL)
    fail (self, NULL, error);
  return any_entries && error == NULL;
}

void
relay_inbox_calls_receive (RelayInboxCalls *self, const char *caller,
                           const RelayReadOptions *options, RelayReceiveFunc done,
                           gpointer user_data)
{
  gint64 now = relay_now (self->member->account->context);
  g_autoptr (GError) error = NULL;
  Call *call;

  if (options->timeout != 0 && !relay_check_waiting_calls ("Receive", self->calls->len, &error)) {
    done (NULL, error, user_data);
    return;
  }

  call = g_new (Call, 1);
  *call = (Call){g_strdup (caller), *options, now + MIN (options->timeout, RELAY_NEVER - now), done,
                 user_data};
  call->options.press_topics = g_strdupv (options->press_topics);
  if (options->presses == RELAY_PRESSES_DEFAULT && !relay_read_only_looks (options))
    call->options.presses = RELAY_PRESSES_TAKE;
  g_ptr_array_add (self->calls, call);
  serve (self, self->calls->len - 1);
  relay_schedule_queue (self->member->account->schedule);
}

gboolean
relay_inbox_calls_are_waiting (const RelayInboxCalls *self)
{
  return self->calls->len > 0 || self->unflushed.length > 0;
}

gboolean
relay_inbox_calls_offer (RelayInboxCalls *self)
{
  return self->calls->len > 0 && serve (self, 0);
}

void
relay_inbox_calls_reconcile (RelayInboxCalls *self)
{
  RelaySchedule *schedule = self->member->account->schedule;
  gboolean is_due = FALSE;

  for (guint i = 0; i < self->calls->len; i++) {
    const Call *call = self->calls->pdata[i];

    is_due |= call->deadline <= schedule->now;
    relay_schedule_wake_at (schedule, call->deadline);
  }
  if (is_due)
    serve (self, 0);
  flush (self);
}

gboolean
relay_inbox_calls_caller_left (RelayInboxCalls *self, const char *caller)
{
  /* Nobody is left to read it, so it is not translated. */
  g_autoptr (GError) error = g_error_new_literal (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_CANCELLED,
                                                  "The caller has left the bus.");
  gboolean left_press = FALSE;
  GHashTableIter iter;
  gpointer holder;

  fail (self, caller, error);
  g_hash_table_iter_init (&iter, self->holders);
  while (g_hash_table_iter_next (&iter, NULL, &holder)) {
    if (g_strcmp0 (holder, caller) == 0) {
      g_hash_table_iter_replace (&iter, NULL);
      left_press = TRUE;
    }
  }
  return left_press;
}
