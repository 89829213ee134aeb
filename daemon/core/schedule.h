/* When things happen next: a reconcile, and another try after a failure. Times are monotonic
 * microseconds. */
#pragma once

#include "core/ports/clock.h"

/* Runs a function as soon as it is queued, or at the earliest deadline that its last run named. */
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

/* Exponential back-off with full jitter. Zeroed, it allows an attempt now. The fields are private.
 */
typedef struct {
  gint64 ceiling;
  gint64 next_attempt;
  gint64 next_awaited_attempt;
} RelayRetryDelay;

/* When the next attempt may start. If a call waits for it, that is at most a second after the last
 * one began. */
gint64 relay_retry_delay_get_end (const RelayRetryDelay *self, gboolean awaited);

void relay_retry_delay_begin_attempt (RelayRetryDelay *self, gint64 now);
/* Draws the next delay, below a ceiling that doubles from 1 s to 5 minutes. */
void relay_retry_delay_fail (RelayRetryDelay *self, RelayClock *clock);
/* Replaces the present delay; the ceiling stays. */
void relay_retry_delay_set_end (RelayRetryDelay *self, gint64 time);
/* Shortens the present delay to that of an awaited attempt; the ceiling stays. */
void relay_retry_delay_hurry (RelayRetryDelay *self);
void relay_retry_delay_reset (RelayRetryDelay *self);
