/* The options with which publish and send make up a message. */
#pragma once

#include "tools/publisher/envelope-writer.h"

/* A table for cli_parse() that fills `envelope` and `body_file`. Free it with g_free(). */
GOptionEntry *cli_compose_options (PublisherEnvelope *envelope, char **body_file);

/* After parsing: brings the values to their normal form and reads `body_file`, which may be NULL.
 */
gboolean cli_compose_finish (PublisherEnvelope *envelope, const char *body_file, GError **error);

/* A usage error if more than one of these paths, which may be NULL, is "-". */
gboolean cli_compose_check_stdin (const char *key_file, const char *body_file,
                                  const char *tokens_file, GError **error);
