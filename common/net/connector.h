/* The real network behind net/transport.h: ws, wss, mqtt and mqtts. */
#pragma once

#include "net/transport.h"

/* `ca_file` (nullable) has PEM certificates to trust beside the system's. A transport is lost when
 * more than 16 MiB wait to be written. */
RelayConnector *relay_net_connector_new (const char *ca_file, GError **error);

/* Close its transports first. What they have not written by now is dropped. */
void relay_net_connector_free (RelayConnector *connector);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayConnector, relay_net_connector_free)
