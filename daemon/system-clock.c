/* The real clock, with timers in the default main context. */
#include "system-clock.h"

struct RelayTimer {
  GSource source;
  RelayTimerFunc func;
  gpointer user_data;
};

static gint64
get_monotonic (RelayClock *self)
{
  return g_get_monotonic_time ();
}

static gint64
get_wall (RelayClock *self)
{
  return g_get_real_time ();
}

static double
get_random (RelayClock *self)
{
  return g_random_double ();
}

static gboolean
dispatch (GSource *source, GSourceFunc unused, gpointer unused_data)
{
  RelayTimer *timer = (RelayTimer *) source;

  g_source_set_ready_time (source, -1);
  timer->func (timer->user_data);
  return G_SOURCE_CONTINUE;
}

static RelayTimer *
new_timer (RelayClock *self, RelayTimerFunc func, gpointer user_data)
{
  static GSourceFuncs funcs = {.dispatch = dispatch};
  RelayTimer *timer = (RelayTimer *) g_source_new (&funcs, sizeof (RelayTimer));

  timer->func = func;
  timer->user_data = user_data;
  g_source_attach (&timer->source, NULL);
  return timer;
}

static void
set_timer (RelayTimer *timer, gint64 monotonic_time)
{
  g_source_set_ready_time (&timer->source,
                           monotonic_time == RELAY_NEVER ? -1 : MAX (monotonic_time, 0));
}

static void
free_timer (RelayTimer *timer)
{
  g_source_destroy (&timer->source);
  g_source_unref (&timer->source);
}

RelayClock *
relay_system_clock_get (void)
{
  static RelayClock clock = {get_monotonic, get_wall, get_random, new_timer, set_timer, free_timer};

  return &clock;
}
