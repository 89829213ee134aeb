/* Exponential back-off with full jitter. */
#include "core/retry-delay.h"

#include "util/backoff.h"

#define FIRST_CEILING G_TIME_SPAN_SECOND
#define MAX_CEILING (5 * G_TIME_SPAN_MINUTE)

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
