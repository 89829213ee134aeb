/* When to send, and when to try again. Times are monotonic microseconds. */
#pragma once

#include "core/ports/clock.h"

/* `burst` at once, then one every `interval`. */
typedef struct {
  int burst;
  gint64 interval;
} RelayRate;

/* Zeroed, it allows a whole burst. */
typedef struct {
  gint64 rested_at; /* when it allows a whole burst again */
} RelayPacer;

gint64 relay_pacer_next_turn (const RelayPacer *self, const RelayRate *rate);
void relay_pacer_take_turn (RelayPacer *self, const RelayRate *rate, gint64 now);

/* Zeroed, it allows an attempt now. */
typedef struct {
  guint failures;
  gint64 next_attempt;
  gint64 next_early_attempt; /* for somebody who waits: a second after the last one began */
} RelayBackoff;

void relay_backoff_begin_attempt (RelayBackoff *self, gint64 now);
/* Draws the next wait, below a ceiling that doubles from 1 s to 5 minutes. */
void relay_backoff_fail (RelayBackoff *self, RelayClock *clock);
/* Cuts the present wait short; the ceiling stays. */
void relay_backoff_hurry (RelayBackoff *self);
void relay_backoff_reset (RelayBackoff *self);
gint64 relay_backoff_next_turn (const RelayBackoff *self, gboolean awaited);
