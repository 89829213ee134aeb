/* Finds how far a connection to a broker gets. These take a normalised push URL, send no
 * credential, and iterate the thread-default main context. */
#pragma once

#include "net/transport.h"

#include <gio/gio.h>

/* In the order in which a connection takes them. */
typedef enum {
  DOCTOR_STEP_DNS,
  DOCTOR_STEP_TCP,
  DOCTOR_STEP_TLS,
  DOCTOR_STEP_UPGRADE,
  DOCTOR_STEP_DONE,
} DoctorStep;

gboolean doctor_probe_has_step (const char *url, DoctorStep step);

/* Connects as the daemon does. Returns why that failed, or NULL if it worked. */
char *doctor_probe_connect (RelayConnector *connector, const char *url, GCancellable *cancellable);

/* After a direct connection has failed: the step at which it does. */
DoctorStep doctor_probe_find_failure (RelayConnector *connector, const char *url,
                                      GCancellable *cancellable);

/* The proxy that this process uses for `url`, without its password, or "" for none. */
char *doctor_probe_find_proxy (const char *url);
