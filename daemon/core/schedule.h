/* When a reconcile function runs next: as soon as it is queued, or at the earliest deadline that
 * its last run named. */
#pragma once

#include "core/ports/clock.h"

typedef struct {
  gint64 now;  /* monotonic, when the present or last run began */
  gint64 date; /* the wall clock at that moment */

  /*< private >*/
  RelayClock *clock;
  RelayTimer *timer; /* (owned) */
  gint64 next_run;
  RelayTimerFunc reconcile;
  gpointer user_data;
} RelaySchedule;

/* `reconcile` is called from the main loop, and may free the schedule. */
RelaySchedule *relay_schedule_new (RelayClock *clock, RelayTimerFunc reconcile, gpointer user_data);
void relay_schedule_free (RelaySchedule *self);

void relay_schedule_queue (RelaySchedule *self);

/* For use during a run. Each ignores a time that has come, since this run is acting on it. */
void relay_schedule_wake_at (RelaySchedule *self, gint64 monotonic_time);
void relay_schedule_wake_on_date (RelaySchedule *self, gint64 date);
