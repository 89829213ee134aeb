/* At most RELAY_RATE_LIMIT notifications in any RELAY_RATE_WINDOW. All zeros is an unused one. */
#pragma once

#include "core/ports/clock.h"

#define RELAY_RATE_LIMIT 5
#define RELAY_RATE_WINDOW (10 * G_TIME_SPAN_SECOND)

typedef struct {
  gint64 free_at[RELAY_RATE_LIMIT]; /* a ring: when each that was shown stops counting */
  guint oldest;
  guint reserved;
} RelayRateLimit;

/* From when there is room for one more. RELAY_NEVER while all of it is reserved. */
static inline gint64
relay_rate_limit_get_free_time (const RelayRateLimit *self)
{
  if (self->reserved == RELAY_RATE_LIMIT)
    return RELAY_NEVER;
  return self->free_at[(self->oldest + self->reserved) % RELAY_RATE_LIMIT];
}

static inline void
relay_rate_limit_reserve (RelayRateLimit *self)
{
  self->reserved++;
}

static inline void
relay_rate_limit_release (RelayRateLimit *self)
{
  self->reserved--;
}

/* Counts a notification that was shown. Its reservation is still to be released. */
static inline void
relay_rate_limit_spend (RelayRateLimit *self, gint64 now)
{
  self->free_at[self->oldest] = now + RELAY_RATE_WINDOW;
  self->oldest = (self->oldest + 1) % RELAY_RATE_LIMIT;
}
