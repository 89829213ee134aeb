/* Runs the publisher for the publish subcommand: tokens in, results out. */
#pragma once

#include "tools/publisher/publisher.h"

/* Sends to `tokens`, then to those in `tokens_file` (nullable; "-" is standard input) as they come.
 * Fails unless all were accepted. */
gboolean cli_fan_out (const PublisherOptions *options, RelayConnector *connector, GStrv tokens,
                      const char *tokens_file, gboolean json, GError **error);
