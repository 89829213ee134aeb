/* A stream in memory for libsoup's WebSocket to run on. Given the socket itself, it would read
 * until that is dry, however long it takes, and queue its output without a bound. */
#pragma once

#include "core/transport.h"

#include <gio/gio.h>

typedef struct RelayBridge RelayBridge;

/* What is written to the stream goes straight to `socket`. */
RelayBridge *relay_bridge_new (RelayTransport *socket);

/* The stream may live on, but it no longer touches the socket. */
void relay_bridge_free (RelayBridge *self);

GIOStream *relay_bridge_get_stream (RelayBridge *self);

/* The stream's reader gets these bytes, a bite for each turn of the main loop. */
void relay_bridge_feed (RelayBridge *self, const guint8 *data, gsize length);
gsize relay_bridge_count_unread (RelayBridge *self);
