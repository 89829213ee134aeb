/* A RelayClock whose time passes only when a test says so. */
#include "tests/support/fake-clock.h"

#define SOME_DATE (G_GINT64_CONSTANT (1800000000) * G_USEC_PER_SEC)

struct RelayTimer {
  FakeClock *clock;
  gint64 due;
  RelayTimerFunc func;
  gpointer user_data;
};

static gint64
get_monotonic (RelayClock *clock)
{
  return ((FakeClock *) clock)->now;
}

static gint64
get_wall (RelayClock *clock)
{
  return ((FakeClock *) clock)->now + ((FakeClock *) clock)->date;
}

static double
get_random (RelayClock *clock)
{
  return g_rand_double (((FakeClock *) clock)->rand);
}

static RelayTimer *
new_timer (RelayClock *clock, RelayTimerFunc func, gpointer user_data)
{
  RelayTimer *timer = g_new (RelayTimer, 1);

  *timer = (RelayTimer){(FakeClock *) clock, RELAY_NEVER, func, user_data};
  g_ptr_array_add (timer->clock->timers, timer);
  return timer;
}

static void
set_timer (RelayTimer *timer, gint64 monotonic_time)
{
  timer->due = MAX (monotonic_time, timer->clock->now);
}

static void
free_timer (RelayTimer *timer)
{
  g_ptr_array_remove (timer->clock->timers, timer);
  g_free (timer);
}

FakeClock *
fake_clock_new (guint32 seed)
{
  FakeClock *self = g_new (FakeClock, 1);

  *self = (FakeClock){
      .clock = {get_monotonic, get_wall, get_random, new_timer, set_timer, free_timer},
      .now = G_TIME_SPAN_SECOND,
      .date = SOME_DATE,
      .rand = g_rand_new_with_seed (seed),
      .timers = g_ptr_array_new (),
  };
  return self;
}

void
fake_clock_free (FakeClock *self)
{
  g_assert_cmpuint (self->timers->len, ==, 0);
  g_ptr_array_unref (self->timers);
  g_rand_free (self->rand);
  g_free (self);
}

gboolean
fake_clock_fire_next (FakeClock *self, gint64 until)
{
  RelayTimer *next = NULL;

  for (guint i = 0; i < self->timers->len; i++) {
    RelayTimer *timer = self->timers->pdata[i];

    if (timer->due <= until && (next == NULL || timer->due < next->due))
      next = timer;
  }

  self->now = MAX (self->now, next != NULL ? next->due : until);
  if (next == NULL)
    return FALSE;
  next->due = RELAY_NEVER;
  next->func (next->user_data);
  return TRUE;
}

void
fake_clock_advance (FakeClock *self, gint64 span)
{
  gint64 until = self->now + span;

  while (fake_clock_fire_next (self, until))
    ;
}

gint64
fake_clock_next_due (FakeClock *self)
{
  gint64 due = RELAY_NEVER;

  for (guint i = 0; i < self->timers->len; i++)
    due = MIN (due, ((RelayTimer *) self->timers->pdata[i])->due);
  return due;
}
