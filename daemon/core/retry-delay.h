/* When to try a connection or a REST call again. Times are monotonic microseconds. */
#pragma once

#include "core/ports/clock.h"

/* Zeroed, it allows an attempt now. The fields are private. */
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
