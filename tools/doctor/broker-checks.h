/* Checks the way to a broker, and compares the result with the daemon's. */
#pragma once

#include "net/transport.h"
#include "tools/doctor/reporter.h"

#include <gio/gio.h>

/* Checks the reporter's `url`, given the status of the `apps` that use it. Returns whether it
 * reported a failure, which then explains why they are offline. */
gboolean doctor_check_broker (const DoctorReporter *reporter, RelayConnector *connector,
                              GPtrArray *apps, GCancellable *cancellable);
