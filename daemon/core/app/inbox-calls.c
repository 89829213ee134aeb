/* Hands inbox entries to Receive calls. */
#include "core/app/inbox-calls.h"

#include "core/checks.h"
#include "core/limits.h"

typedef struct {
  char *caller;
  RelayReadOptions options;
  gint64 deadline;
  RelayReceiveFunc done;
  gpointer user_data;
  GPtrArray *entries; /* (owned) (nullable): its answer */
} Call;

struct RelayInboxCalls {
  const RelayMember *member;
  gint64 inbox;
  GPtrArray *calls; /* Call (owned), oldest first */
  gboolean has_news;
};

RelayInboxCalls *
relay_inbox_calls_new (void)
{
  RelayInboxCalls *self = g_new0 (RelayInboxCalls, 1);

  self->calls = g_ptr_array_new ();
  return self;
}

void
relay_inbox_calls_set_inbox (RelayInboxCalls *self, const RelayMember *member, gint64 inbox)
{
  self->member = member;
  self->inbox = inbox;
  self->has_news = TRUE;
}

void
relay_inbox_calls_free (RelayInboxCalls *self)
{
  g_assert (self->calls->len == 0);
  g_ptr_array_unref (self->calls);
  g_free (self);
}

static void
answer (Call *call, const GError *error)
{
  call->done (error == NULL ? call->entries : NULL, error, call->user_data);
  g_clear_pointer (&call->entries, g_ptr_array_unref);
  g_free (call->caller);
  g_free (call);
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

/* Answers the calls from `first` on that have entries or are out of time. All read before any
 * acknowledges, so that each of them gets an entry that they were waiting for. */
static void
serve (RelayInboxCalls *self, guint first, gint64 now)
{
  RelayStore *store = self->member->account->context->store;
  g_autoptr (GPtrArray) answered = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  gboolean acknowledges = FALSE;

  for (guint i = first; i < self->calls->len; i++)
    acknowledges |= ((const Call *) self->calls->pdata[i])->options.acknowledge;
  /* Changing the kind of transaction has a cost, and a batch comes before or after this one. */
  (acknowledges ? relay_store_begin : relay_store_begin_unflushed) (store);
  for (guint i = first; i < self->calls->len;) {
    Call *call = self->calls->pdata[i];

    call->entries = relay_store_read (store, self->inbox, call->options.after,
                                      self->member->proven ? call->options.limit : 0);
    if (call->options.acknowledge)
      keep_half_a_reply (call->entries);
    if (call->entries->len > 0 || call->deadline <= now) {
      g_ptr_array_add (answered, g_ptr_array_steal_index (self->calls, i));
    } else {
      g_clear_pointer (&call->entries, g_ptr_array_unref);
      i++;
    }
  }
  for (guint i = 0; i < answered->len; i++) {
    const Call *call = answered->pdata[i];

    if (call->options.acknowledge)
      relay_store_consume (store, self->inbox, call->entries);
  }
  relay_store_commit (store, &error);

  for (guint i = 0; i < answered->len; i++)
    answer (answered->pdata[i], error);
  if (error != NULL)
    relay_inbox_calls_fail (self, NULL, error);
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
  g_ptr_array_add (self->calls, call);
  /* Earlier calls that have not seen the news go first, or this one could take their entry. */
  serve (self, self->has_news ? 0 : self->calls->len - 1, now);
  self->has_news = FALSE;
  relay_schedule_queue (self->member->account->schedule);
}

gboolean
relay_inbox_calls_are_waiting (const RelayInboxCalls *self)
{
  return self->calls->len > 0;
}

void
relay_inbox_calls_note_entries (RelayInboxCalls *self)
{
  self->has_news = TRUE;
}

void
relay_inbox_calls_reconcile (RelayInboxCalls *self)
{
  RelaySchedule *schedule = self->member->account->schedule;
  gboolean is_due = self->has_news;

  self->has_news = FALSE;
  for (guint i = 0; i < self->calls->len; i++)
    is_due |= ((const Call *) self->calls->pdata[i])->deadline <= schedule->now;
  if (is_due && self->calls->len > 0)
    serve (self, 0, schedule->now);
  for (guint i = 0; i < self->calls->len; i++)
    relay_schedule_wake_at (schedule, ((const Call *) self->calls->pdata[i])->deadline);
}

void
relay_inbox_calls_fail (RelayInboxCalls *self, const char *caller, const GError *error)
{
  for (guint i = 0; i < self->calls->len;) {
    const Call *call = self->calls->pdata[i];

    if (caller == NULL || g_str_equal (call->caller, caller))
      answer (g_ptr_array_steal_index (self->calls, i), error);
    else
      i++;
  }
}
