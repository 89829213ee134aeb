/* A user's sessions on an Appwrite server. */
#pragma once

#include "appwrite/credential.h"
#include "rest-client.h"
#include "secret.h"

/* Returns the secret of a new session. */
RelaySecret *cli_session_create (const CliServer *server, const char *email, const char *password,
                                 GError **error);

/* Asks whether the server takes a session or JWT, which it does not while a second factor is due.
 */
gboolean cli_session_check (const CliServer *server, AppwriteCredentialKind kind,
                            const char *secret, GError **error);

/* Ends a session if it can. */
void cli_session_delete (const CliServer *server, const char *secret);
