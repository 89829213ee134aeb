/* Schedules the store's maintenance, and the parts of large acknowledgements. */
#include "core/upkeep.h"

#include "core/schedule.h"

#define EXPIRY_INTERVAL (6 * G_TIME_SPAN_HOUR)
/* After a suspend, reconnecting comes first. */
#define EXPIRY_DELAY G_TIME_SPAN_MINUTE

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
  GQueue waiters;          /* Waiter (owned), for erasure */
  GQueue acknowledgements; /* Acknowledgement (owned); they take turns */
};

static void
answer_waiters (RelayUpkeep *self, const GError *error)
{
  while (self->waiters.length > 0) {
    g_autofree Waiter *waiter = g_queue_pop_head (&self->waiters);

    waiter->done (error, waiter->user_data);
  }
}

static void
end_acknowledgement (Acknowledgement *acknowledgement, const GError *error)
{
  acknowledgement->waiter.done (error, acknowledgement->waiter.user_data);
  g_free (acknowledgement->app);
  g_free (acknowledgement->ids);
  g_free (acknowledgement);
}

static void
acknowledge_part (RelayUpkeep *self)
{
  RelayStore *store = self->context->store;
  Acknowledgement *next = g_queue_pop_head (&self->acknowledgements);
  g_autoptr (GError) error = NULL;

  relay_store_begin (store);
  if (next->count > 0)
    next->finished += relay_store_acknowledge (store, next->app, next->ids + next->finished,
                                               next->count - next->finished);
  if (relay_store_commit (store, &error) && next->finished < next->count)
    g_queue_push_tail (&self->acknowledgements, next);
  else
    end_acknowledgement (next, error);
}

void
relay_upkeep_check (RelayUpkeep *self)
{
  g_auto (GStrv) apps = relay_store_take_apps_with_drops (self->context->store);

  for (GStrv app = apps; app != NULL && *app != NULL; app++)
    self->dropped (*app, self->user_data);
  if (self->waiters.length > 0 || self->acknowledgements.length > 0 ||
      relay_store_needs_maintenance (self->context->store))
    relay_schedule_queue (self->schedule);
}

static void
maintain (gpointer user_data)
{
  RelayUpkeep *self = user_data;
  RelayStore *store = self->context->store;
  g_autoptr (GError) error = NULL;

  if (self->next_expiry <= self->schedule->now) {
    self->next_expiry = self->schedule->now + EXPIRY_INTERVAL;
    relay_store_start_expiry (store, self->schedule->date);
  }
  relay_schedule_wake_at (self->schedule, self->next_expiry);

  if (self->acknowledgements.length > 0)
    acknowledge_part (self);
  if ((self->waiters.length > 0 || relay_store_needs_maintenance (store)) &&
      !relay_store_maintain (store, &error))
    g_message ("Cannot remove old records for now: %s", error->message);
  if (error != NULL || !relay_store_is_erasing (store))
    answer_waiters (self, error);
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
  answer_waiters (self, error);
  while (self->acknowledgements.length > 0)
    end_acknowledgement (g_queue_pop_head (&self->acknowledgements), error);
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
  g_queue_push_tail (&self->waiters, g_memdup2 (&(Waiter){done, user_data}, sizeof (Waiter)));
  relay_schedule_queue (self->schedule);
}

void
relay_upkeep_resumed (RelayUpkeep *self)
{
  self->next_expiry = relay_now (self->context) + EXPIRY_DELAY;
  relay_schedule_queue (self->schedule);
}
