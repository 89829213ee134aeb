/* Exponential back-off. */
#pragma once

#include <glib.h>

/* The delay that follows `delay`: twice as long, from `first` up to `max`. 0 starts over. */
static inline gint64
relay_backoff_double (gint64 delay, gint64 first, gint64 max)
{
  return CLAMP (2 * delay, first, max);
}
