/* All that the core uses of the world. */
#pragma once

#include "core/ports/clock.h"
#include "core/ports/desktop.h"
#include "core/ports/secret-store.h"
#include "core/ports/store.h"
#include "net/transport.h"

/* All borrowed, for as long as the relay lives. */
typedef struct {
  RelayClock *clock;
  RelayConnector *connector;
  RelayStore *store;
  RelaySecretStore *secrets;
  RelayDesktop *desktop;
  const char *install_id;
  /* Whether the Flatpak data folder that held this marker has been deleted. */
  gboolean (*is_data_deleted) (const char *marker);
} RelayContext;

static inline gint64
relay_now (const RelayContext *context)
{
  return context->clock->monotonic (context->clock);
}

static inline gint64
relay_date (const RelayContext *context)
{
  return context->clock->wall (context->clock);
}
