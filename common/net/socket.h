/* A TCP or TLS connection: the transport of mqtt and mqtts, and what ws and wss run on. */
#pragma once

#include "net/transport.h"
#include "net/verifier.h"

/* About how much a transport hands over in one turn of the main loop. */
#define RELAY_BYTES_PER_TURN ((gsize) 256 * 1024)

typedef struct {
  GSocketConnectable *address; /* its scheme chooses the proxy */
  RelayVerifier *verifier;     /* (nullable): NULL for no TLS */
  GHashTable *lingering; /* a set, which holds the socket from close() until it is really gone */
  GHashTable
      *scopes; /* host (owned) → the RelayScope at which it was last reached; it adds its own */
} RelaySocketOptions;

RelayTransport *relay_socket_new (const RelaySocketOptions *options,
                                  const RelayTransportEvents *events, gpointer user_data);

/* Ends a lingering socket now, and takes it out of its set. */
void relay_socket_abandon (RelayTransport *transport);
