/* The transport of ws and wss. */
#pragma once

#include "net/socket.h"

RelayTransport *relay_websocket_new (GUri *uri, const RelaySocketOptions *options,
                                     const RelayTransportEvents *events, gpointer user_data);
