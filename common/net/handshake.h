/* The HTTP exchange that opens a WebSocket (RFC 6455, 4.1), without I/O. */
#pragma once

#include <glib.h>

#define RELAY_SUBPROTOCOL "mqtt"

typedef struct RelayHandshake RelayHandshake;

RelayHandshake *relay_handshake_new (GUri *uri);
void relay_handshake_free (RelayHandshake *self);

GBytes *relay_handshake_build_request (RelayHandshake *self);

/* Takes more of the answer. Once the server has agreed, returns what came after its headers, which
 * may be nothing. Until then it returns NULL, with `reason` set if the handshake has failed. */
GBytes *relay_handshake_feed (RelayHandshake *self, const guint8 *data, gsize length,
                              char **reason);

/* The HTTP status of the answer, or 0 without one. */
guint relay_handshake_get_status (RelayHandshake *self);
