/* Finds how far a connection to a broker gets. */
#pragma once

#include "net/transport.h"

/* In the order in which a connection takes them. */
typedef enum {
  CLI_STEP_DNS,
  CLI_STEP_TCP,
  CLI_STEP_TLS,
  CLI_STEP_UPGRADE,
  CLI_STEP_DONE,
} CliStep;

/* Whether a connection to that normalised push URL has the step. */
gboolean cli_probe_has_step (const char *url, CliStep step);

/* Returns the step that fails, with its `reason`, or CLI_STEP_DONE. Sends no credential. */
CliStep cli_probe (RelayConnector *connector, const char *url, char **reason);
