/* The real network behind core/transport.h: ws, wss, mqtt and mqtts. */
#pragma once

#include "core/transport.h"

/* `ca_file` (nullable) has PEM certificates to trust beside the system's. A transport is lost when
 * more than 16 MiB wait to be written. */
RelayDialer *relay_net_dialer_new (const char *ca_file, GError **error);

/* Close its transports first. What they have not written by now is dropped. */
void relay_net_dialer_free (RelayDialer *dialer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayDialer, relay_net_dialer_free)
