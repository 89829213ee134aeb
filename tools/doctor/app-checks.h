/* Judges an app's status. */
#pragma once

#include "push-relay.h"
#include "tools/doctor/reporter.h"

/* `broker_failed`: a finding about its broker has said why it is offline. `activatable` (nullable)
 * has the names that the bus can start. */
void doctor_check_app (const DoctorReporter *reporter, PushRelayStatus *status,
                       gboolean broker_failed, const char *const *activatable);
