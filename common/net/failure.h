/* Puts a failure of the network in words that a person can act on. */
#pragma once

#include <glib.h>

char *relay_reason_for_connecting (const GError *error);

/* `error` is NULL when the peer just hung up. */
char *relay_reason_for_loss (const GError *error);

/* The answer to a WebSocket handshake was this status, and not 101. */
char *relay_reason_for_http_status (guint status);
