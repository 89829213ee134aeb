/* The options with which publish and send make up a message. */
#pragma once

#include "tools/publisher/envelope-writer.h"

/* A table for cli_parse() that fills `envelope`. Free it with g_free(). */
GOptionEntry *cli_compose_options (PublisherEnvelope *envelope);

/* After parsing: brings the values to their normal form, or sets a usage error. */
gboolean cli_compose_check (PublisherEnvelope *envelope, GError **error);

/* Sets a usage error unless the value of `option` is a decimal number from 0 to `largest`. */
gboolean cli_compose_parse_number (const char *option, char *text, guint32 largest, guint32 *number,
                                   GError **error);

/* Without --ca-file, `*ca_file` becomes that of the settings, if they have one. */
gboolean cli_compose_default_ca_file (char **ca_file, GError **error);
