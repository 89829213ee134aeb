/* Starts an app that is closed, once in 10 seconds at most. */
#pragma once

#include "core/app/registration.h"

typedef enum {
  RELAY_WAKE_FOR_MESSAGE = 1 << 0,
  RELAY_WAKE_FOR_CREDENTIAL = 1 << 1,
} RelayWakeCause;

/* Zeroed, it has no cause. The fields are private. */
typedef struct {
  guint causes;
  gint64 not_before;
} RelayWakeUp;

void relay_wake_up_add_cause (RelayWakeUp *self, RelayWakeCause cause);
void relay_wake_up_remove_cause (RelayWakeUp *self, RelayWakeCause cause);
void relay_wake_up_reconcile (RelayWakeUp *self, const RelayRegistration *app);
