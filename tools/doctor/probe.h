/* Finds where a broker may be, and how far a connection to it gets. A `url` is a normalised push
 * URL. The probes send no credential, and iterate the thread-default main context. */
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

/* The normalised push URLs for an http or https API endpoint, most likely first: the one that the
 * SDKs derive (not for an IP address), then those of a self-hosted server, which all use TLS.
 * Appwrite Cloud has only the first. Empty if `endpoint` is no such URL. */
GStrv doctor_list_broker_urls (const char *endpoint);

/* Where a self-hosted Appwrite has its broker. NULL unless `url` is what the SDKs derive from the
 * endpoint of such a server, which means that no push endpoint was given. */
char *doctor_advise_self_hosted (const char *url);
