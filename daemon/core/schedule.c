/* Keeps one timer on the earliest deadline. */
#include "core/schedule.h"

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
