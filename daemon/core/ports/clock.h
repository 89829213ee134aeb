/* Time, timers and chance, as the core sees them. Times are in microseconds. */
#pragma once

#include <glib.h>

#define RELAY_NEVER G_MAXINT64

typedef struct RelayClock RelayClock;
typedef struct RelayTimer RelayTimer;
typedef void (*RelayTimerFunc) (gpointer user_data);

struct RelayClock {
  gint64 (*monotonic) (RelayClock *self);
  gint64 (*wall) (RelayClock *self);
  double (*random) (RelayClock *self); /* in [0, 1) */

  /* A timer starts unset, and is unset again when it fires. It fires from the main loop, never from
   * inside set_timer(), and its callback may set or free it. */
  RelayTimer *(*new_timer) (RelayClock *self, RelayTimerFunc func, gpointer user_data);
  void (*set_timer) (RelayTimer *timer, gint64 monotonic_time); /* 0: soon; RELAY_NEVER: unset */
  void (*free_timer) (RelayTimer *timer);
};
