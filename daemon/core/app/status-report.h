/* What an app is told of itself. None of it is kept: all is worked out when it is asked for. */
#pragma once

#include "core/app/subscriptions.h"

/* `reason` may be set to NULL. */
RelayState relay_app_get_state (const RelayRegistration *app, const char **reason);
/* All zero while it has no proof. */
RelayCounters relay_app_get_counters (const RelayRegistration *app);
void relay_app_get_status (const RelaySubscriptions *subscriptions, RelayStatus *status);
