/* A RelayClock whose time passes only when a test says so. */
#pragma once

#include "core/ports/clock.h"

typedef struct {
  RelayClock clock;
  gint64 now;  /* monotonic */
  gint64 date; /* added to it for the wall clock */
  GRand *rand;
  GPtrArray *timers;
} FakeClock;

FakeClock *fake_clock_new (guint32 seed);
void fake_clock_free (FakeClock *self);

/* Moves to the earliest timer that is due by `until`, and fires it. Without one, moves to `until`
 * and returns FALSE. */
gboolean fake_clock_fire_next (FakeClock *self, gint64 until);
void fake_clock_advance (FakeClock *self, gint64 span);
/* When the earliest timer is due, or RELAY_NEVER. */
gint64 fake_clock_next_due (FakeClock *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FakeClock, fake_clock_free)
