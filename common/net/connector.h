/* The real network behind net/transport.h: ws, wss, mqtt, mqtts and HTTP. Everything runs on the
 * thread-default main context of the call that starts it. A transport is lost when more than 16 MiB
 * wait to be written. */
#pragma once

#include "config/live-config.h"
#include "net/transport.h"

/* `ca_file` (nullable) has PEM certificates to trust beside the system's. */
RelayConnector *relay_net_connector_new (const char *ca_file, GError **error);

/* Reads `config`, which must outlive it, for each attempt. */
RelayConnector *relay_net_connector_new_with_config (RelayLiveConfig *config);

/* Close its transports first. What they have not written by now is dropped. */
void relay_net_connector_free (RelayConnector *connector);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayConnector, relay_net_connector_free)
