/* Keeps one timer on the earliest deadline, and draws the delays between attempts. */
#include "core/schedule.h"

#include "util/backoff.h"

#define FIRST_CEILING G_TIME_SPAN_SECOND
#define MAX_CEILING (5 * G_TIME_SPAN_MINUTE)

static void
run (gpointer user_data)
{
  RelaySchedule *self = user_data;

  self->now = self->clock->monotonic (self->clock);
  self->date = self->clock->wall (self->clock);
  self->next_run = RELAY_NEVER;
  self->reconcile (self->user_data);
}

RelaySchedule *
relay_schedule_new (RelayClock *clock, RelayTimerFunc reconcile, gpointer user_data)
{
  RelaySchedule *self = g_new (RelaySchedule, 1);

  *self = (RelaySchedule){
      .clock = clock,
      .timer = clock->new_timer (clock, run, self),
      .next_run = RELAY_NEVER,
      .reconcile = reconcile,
      .user_data = user_data,
  };
  return self;
}

void
relay_schedule_free (RelaySchedule *self)
{
  self->clock->free_timer (self->timer);
  g_free (self);
}

static void
advance_to (RelaySchedule *self, gint64 time)
{
  if (time < self->next_run) {
    self->next_run = time;
    self->clock->set_timer (self->timer, time);
  }
}

void
relay_schedule_queue (RelaySchedule *self)
{
  advance_to (self, 0);
}

void
relay_schedule_wake_at (RelaySchedule *self, gint64 monotonic_time)
{
  if (monotonic_time > self->now)
    advance_to (self, monotonic_time);
}

void
relay_schedule_wake_on_date (RelaySchedule *self, gint64 date)
{
  if (date != RELAY_NEVER)
    relay_schedule_wake_at (self, self->now + (date - self->date));
}

gint64
relay_retry_delay_get_end (const RelayRetryDelay *self, gboolean awaited)
{
  return awaited ? MIN (self->next_attempt, self->next_awaited_attempt) : self->next_attempt;
}

void
relay_retry_delay_begin_attempt (RelayRetryDelay *self, gint64 now)
{
  self->next_attempt = 0;
  self->next_awaited_attempt = now + G_TIME_SPAN_SECOND;
}

void
relay_retry_delay_fail (RelayRetryDelay *self, RelayClock *clock)
{
  self->ceiling = relay_backoff_double (self->ceiling, FIRST_CEILING, MAX_CEILING);
  self->next_attempt =
      clock->monotonic (clock) + (gint64) (clock->random (clock) * (double) self->ceiling);
}

void
relay_retry_delay_set_end (RelayRetryDelay *self, gint64 time)
{
  self->next_attempt = time;
}

void
relay_retry_delay_hurry (RelayRetryDelay *self)
{
  self->next_attempt = relay_retry_delay_get_end (self, TRUE);
}

void
relay_retry_delay_reset (RelayRetryDelay *self)
{
  self->ceiling = 0;
  self->next_attempt = 0;
}
