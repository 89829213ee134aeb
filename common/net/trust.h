/* The certificates of ca-file, trusted beside the system's. */
#pragma once

#include <libsoup/soup.h>

typedef struct RelayTrust RelayTrust;

/* With a NULL `ca_file` it adds nothing. An error names the file. */
RelayTrust *relay_trust_new (const char *ca_file, GError **error);
RelayTrust *relay_trust_ref (RelayTrust *self);
void relay_trust_unref (RelayTrust *self);

/* Call before the handshake, or before the message is sent. Neither needs `self` to be kept. The
 * host name and the dates are checked as they are for the system's certificates. */
void relay_trust_apply_to_connection (RelayTrust *self, GTlsClientConnection *connection);
void relay_trust_apply_to_message (RelayTrust *self, SoupMessage *message);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayTrust, relay_trust_unref)
