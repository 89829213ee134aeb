/* Schedules the store's maintenance, and the parts of large acknowledgements. */
#include "core/upkeep.h"

#include "core/schedule.h"
#include "util/log.h"

#define EXPIRY_INTERVAL (6 * G_TIME_SPAN_HOUR)
#define UNCLAIMED_TIME (30 * G_TIME_SPAN_DAY)

typedef struct {
  RelayDoneFunc done;
  gpointer user_data;
} Waiter;

typedef struct {
  char *app;    /* (owned) */
  guint64 *ids; /* (owned) */
  gsize count;
  gsize finished;
  Waiter waiter;
} Acknowledgement;

struct RelayUpkeep {
  const RelayContext *context;
  RelayEntriesDropped dropped;
  gpointer user_data;
  RelaySchedule *schedule; /* (owned) */
  gint64 next_expiry;
  RelayDateWatch date;
  RelayRetryDelay retry;   /* of maintenance that failed */
  GQueue unflushed;        /* Waiter (owned), for the acknowledgements that are committed */
  GQueue waiters;          /* Waiter (owned), for erasure */
  GQueue acknowledgements; /* Acknowledgement (owned); they take turns */
};

static void
add_waiter (GQueue *waiters, Waiter waiter)
{
  g_queue_push_tail (waiters, g_memdup2 (&waiter, sizeof waiter));
}

static void
answer_waiters (GQueue *waiters, const GError *error)
{
  for (guint count = waiters->length; count > 0; count--) {
    g_autofree Waiter *waiter = g_queue_pop_head (waiters);

    waiter->done (error, waiter->user_data);
  }
}

static void
end_acknowledgement (RelayUpkeep *self, Acknowledgement *acknowledgement, const GError *error)
{
  if (error != NULL)
    acknowledgement->waiter.done (error, acknowledgement->waiter.user_data);
  else
    add_waiter (&self->unflushed, acknowledgement->waiter);
  g_free (acknowledgement->app);
  g_free (acknowledgement->ids);
  g_free (acknowledgement);
}

/* One flush serves all that was committed since the last, and is free after a batch's. */
static void
flush_acknowledgements (RelayUpkeep *self)
{
  g_autoptr (GError) error = NULL;

  if (self->unflushed.length > 0)
    relay_store_flush (self->context->store, &error);
  answer_waiters (&self->unflushed, error);
}

static void
acknowledge_part (RelayUpkeep *self)
{
  RelayStore *store = self->context->store;
  Acknowledgement *next = g_queue_pop_head (&self->acknowledgements);
  g_autoptr (GError) error = NULL;

  relay_store_begin_unflushed (store);
  if (next->count > 0)
    next->finished += relay_store_acknowledge (store, next->app, next->ids + next->finished,
                                               next->count - next->finished);
  if (relay_store_commit (store, &error) && next->finished < next->count)
    g_queue_push_tail (&self->acknowledgements, next);
  else
    end_acknowledgement (self, next, error);
}

static gboolean
is_maintenance_due (RelayUpkeep *self)
{
  return self->waiters.length > 0 ||
         (relay_store_needs_maintenance (self->context->store) &&
          relay_now (self->context) >= relay_retry_delay_get_end (&self->retry, FALSE));
}

void
relay_upkeep_check (RelayUpkeep *self)
{
  g_auto (GStrv) apps = relay_store_take_apps_with_drops (self->context->store);

  for (GStrv app = apps; app != NULL && *app != NULL; app++)
    self->dropped (*app, self->user_data);
  if (self->unflushed.length > 0 || self->acknowledgements.length > 0 || is_maintenance_due (self))
    relay_schedule_queue (self->schedule);
}

static void
expire_if_due (RelayUpkeep *self)
{
  RelaySecretStore *secrets = self->context->secrets;

  if (relay_date_is_settled (&self->date, self->context->clock) &&
      self->next_expiry <= self->schedule->now) {
    self->next_expiry = self->schedule->now + EXPIRY_INTERVAL;
    relay_store_start_expiry (self->context->store, self->schedule->date);
    if (secrets->expire != NULL)
      secrets->expire (secrets, self->schedule->date - UNCLAIMED_TIME);
  }
  relay_schedule_wake_at (self->schedule, MAX (self->next_expiry, self->date.settles_at));
}

static void
maintain (gpointer user_data)
{
  RelayUpkeep *self = user_data;
  RelayStore *store = self->context->store;
  g_autoptr (GError) error = NULL;

  if (self->acknowledgements.length > 0)
    acknowledge_part (self);
  flush_acknowledgements (self);

  expire_if_due (self);
  if (is_maintenance_due (self) && relay_store_maintain (store, &error) &&
      !relay_store_needs_maintenance (store))
    relay_retry_delay_reset (&self->retry);
  if (error != NULL) {
    relay_message ("upkeep-failed", NULL, "Cannot remove old records for now: %s", error->message);
    relay_retry_delay_fail (&self->retry, self->context->clock);
  }
  relay_schedule_wake_at (self->schedule, relay_retry_delay_get_end (&self->retry, FALSE));
  if (error != NULL || !relay_store_is_erasing (store))
    answer_waiters (&self->waiters, error);
  relay_upkeep_check (self);
}

RelayUpkeep *
relay_upkeep_new (const RelayContext *context, RelayEntriesDropped dropped, gpointer user_data)
{
  RelayUpkeep *self = g_new (RelayUpkeep, 1);

  *self = (RelayUpkeep){context, dropped, user_data,
                        relay_schedule_new (context->clock, maintain, self)};
  relay_schedule_queue (self->schedule);
  return self;
}

void
relay_upkeep_free (RelayUpkeep *self, const GError *error)
{
  flush_acknowledgements (self);
  answer_waiters (&self->waiters, error);
  while (self->acknowledgements.length > 0)
    end_acknowledgement (self, g_queue_pop_head (&self->acknowledgements), error);
  relay_schedule_free (self->schedule);
  g_free (self);
}

void
relay_upkeep_acknowledge (RelayUpkeep *self, const char *app, const guint64 *ids, gsize count,
                          RelayDoneFunc done, gpointer user_data)
{
  Acknowledgement *acknowledgement = g_new (Acknowledgement, 1);

  *acknowledgement = (Acknowledgement){g_strdup (app), g_memdup2 (ids, count * sizeof *ids), count,
                                       .waiter = {done, user_data}};
  g_queue_push_tail (&self->acknowledgements, acknowledgement);
  /* One turn can bring many calls, and is not to do a part of each. */
  if (self->acknowledgements.length == 1)
    acknowledge_part (self);
  relay_upkeep_check (self);
}

void
relay_upkeep_await_erasure (RelayUpkeep *self, RelayDoneFunc done, gpointer user_data)
{
  if (!relay_store_is_erasing (self->context->store)) {
    done (NULL, user_data);
    return;
  }
  add_waiter (&self->waiters, (Waiter){done, user_data});
  relay_schedule_queue (self->schedule);
}

void
relay_upkeep_resumed (RelayUpkeep *self)
{
  self->next_expiry = 0;
  relay_schedule_queue (self->schedule);
}
