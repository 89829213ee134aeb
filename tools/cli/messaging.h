/* Makes up a message from options, sends it through Appwrite's API, and learns what became of it.
 */
#pragma once

#include "appwrite/rest.h"
#include "tools/publisher/envelope-writer.h"

/* A table for cli_parse() that fills `envelope` and `body_file`. Free it with g_free(). */
GOptionEntry *cli_compose_options (PublisherEnvelope *envelope, char **body_file);

/* After parsing: brings the values to their normal form and reads `body_file`, which may be NULL.
 */
gboolean cli_compose_finish (PublisherEnvelope *envelope, const char *body_file, GError **error);

/* A usage error if more than one of these paths, which may be NULL, is "-". */
gboolean cli_compose_check_stdin (const char *key_file, const char *body_file,
                                  const char *tokens_file, GError **error);

/* A `server` here has this header, with an API key as its secret. */
#define CLI_KEY_HEADER "X-Appwrite-Key"

typedef enum {
  CLI_DELIVERY_UNKNOWN, /* it may well have been sent */
  CLI_DELIVERY_SENT,
  CLI_DELIVERY_FAILED,
} CliDeliveryState;

typedef struct {
  CliDeliveryState state;
  char *reason;     /* (owned) (nullable): Appwrite's errors, or why the state is unknown */
  const char *cure; /* (nullable) */
} CliDelivery;

/* Returns the message's id. Appwrite accepts a message before it looks for a recipient. */
char *cli_message_post (const AppwriteCaller *server, const PublisherEnvelope *envelope,
                        const PublisherAudience *audience, GError **error);

/* Waits up to 10 seconds until Appwrite has processed the message. */
CliDelivery cli_message_wait (const AppwriteCaller *server, const char *id);

void cli_delivery_clear (CliDelivery *delivery);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CliDelivery, cli_delivery_clear)
