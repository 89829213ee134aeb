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

/* A date can be years off until the network has set it, and nothing may be deleted for its age
 * meanwhile. Start with zeros. */
typedef struct {
  gint64 offset;     /* of the wall clock from the monotonic one */
  gint64 settles_at; /* monotonic */
} RelayDateWatch;

/* Whether an hour has passed since the first call, and since the call that last found the wall
 * clock to have jumped. A suspend looks like a jump. */
static inline gboolean
relay_date_is_settled (RelayDateWatch *watch, RelayClock *clock)
{
  gint64 now = clock->monotonic (clock);
  gint64 offset = clock->wall (clock) - now;

  if (watch->settles_at == 0 || ABS (offset - watch->offset) > G_TIME_SPAN_MINUTE)
    watch->settles_at = now + G_TIME_SPAN_HOUR;
  watch->offset = offset;
  return now >= watch->settles_at;
}
