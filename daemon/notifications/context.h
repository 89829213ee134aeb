/* What the parts of the notifier work with. */
#pragma once

#include "core/ports/clock.h"
#include "core/ports/desktop.h"
#include "notifications/images.h"
#include "util/backoff.h"

#include <gio/gio.h>

typedef struct {
  GDBusConnection *bus;
  RelayStore *store;
  RelayClock *clock;
  RelayImages *images;
  RelayTimer *reconcile;
  GHashTable *apps;                     /* the name of each app that is signed in → its policy */
  const RelayDesktopListener *listener; /* (nullable) */
  gpointer listener_data;
} RelayNotifierContext;

static inline gint64
relay_notifier_now (const RelayNotifierContext *context)
{
  return context->clock->monotonic (context->clock);
}

static inline gint64
relay_notifier_date (const RelayNotifierContext *context)
{
  return context->clock->wall (context->clock);
}

static inline void
relay_notifier_queue_reconcile (const RelayNotifierContext *context)
{
  context->clock->set_timer (context->reconcile, 0);
}

/* The delay after one more failure of the server or the disk. */
static inline GTimeSpan
relay_notifier_next_delay (GTimeSpan delay)
{
  return relay_backoff_double (delay, G_TIME_SPAN_SECOND, 5 * G_TIME_SPAN_MINUTE);
}
