/* A stream in memory for libsoup's WebSocket to run on. Given the socket itself, it would read
 * until that is dry, however long it takes, and queue its output without a bound. */
#pragma once

#include "net/transport.h"

#include <gio/gio.h>

/* What is written to the stream goes straight to `socket`. */
GIOStream *relay_throttled_stream_new (RelayTransport *socket);
/* Drops a reference. The stream may live on, but it no longer touches the socket. */
void relay_throttled_stream_release (GIOStream *stream);

/* The stream's reader gets these bytes, a limited amount for each turn of the main loop. */
void relay_throttled_stream_feed (GIOStream *stream, const guint8 *data, gsize length);
gsize relay_throttled_stream_count_unread (GIOStream *stream);
