/* The control API: JSON over HTTP on a Unix socket in the state folder. No web page can reach such
 * a socket, and its mode keeps other users out. */
#pragma once

#include "listener.h"

#define BROKER_CONTROL_SOCKET "control"

typedef struct BrokerControl BrokerControl;

BrokerControl *broker_control_new (BrokerListener *listener, GError **error);
void broker_control_free (BrokerControl *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BrokerControl, broker_control_free)
