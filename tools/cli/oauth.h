/* Signs in through a browser, which Appwrite redirects to a loopback address (RFC 8252, 7.3). */
#pragma once

#include "rest-client.h"

/* Returns the secret of a new session. `provider` is Appwrite's name for it, such as "github". */
RelaySecret *cli_session_from_oauth (const CliServer *server, const char *provider, GError **error);
