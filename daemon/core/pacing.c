/* Rate limits, and back-off with full jitter. */
#include "core/pacing.h"

#define FIRST_CEILING G_TIME_SPAN_SECOND
#define LAST_CEILING (5 * G_TIME_SPAN_MINUTE)

gint64
relay_pacer_next_turn (const RelayPacer *self, const RelayRate *rate)
{
  return self->rested_at - (rate->burst - 1) * rate->interval;
}

void
relay_pacer_take_turn (RelayPacer *self, const RelayRate *rate, gint64 now)
{
  self->rested_at = MAX (self->rested_at, now) + rate->interval;
}

void
relay_backoff_begin_attempt (RelayBackoff *self, gint64 now)
{
  self->next_attempt = 0;
  self->next_early_attempt = now + G_TIME_SPAN_SECOND;
}

void
relay_backoff_fail (RelayBackoff *self, RelayClock *clock)
{
  gint64 ceiling = MIN (FIRST_CEILING << self->failures, LAST_CEILING);

  if (ceiling < LAST_CEILING)
    self->failures++;
  self->next_attempt =
      clock->monotonic (clock) + (gint64) (clock->random (clock) * (double) ceiling);
}

void
relay_backoff_hurry (RelayBackoff *self)
{
  self->next_attempt = relay_backoff_next_turn (self, TRUE);
}

void
relay_backoff_reset (RelayBackoff *self)
{
  self->failures = 0;
  self->next_attempt = 0;
}

gint64
relay_backoff_next_turn (const RelayBackoff *self, gboolean awaited)
{
  return awaited ? MIN (self->next_attempt, self->next_early_attempt) : self->next_attempt;
}
