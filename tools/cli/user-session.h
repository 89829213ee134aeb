/* Makes, checks and ends a user's sessions on an Appwrite server. */
#pragma once

#include "appwrite/credential.h"
#include "rest-client.h"

/* Each returns the secret of a new session, which may still need a second factor. */
RelaySecret *cli_session_from_password (const CliServer *server, const char *email,
                                        const char *password, GError **error);
RelaySecret *cli_session_from_token (const CliServer *server, const char *user_id,
                                     const char *token, GError **error);
/* Has a code sent to `email`, and asks for it. */
RelaySecret *cli_session_from_email_code (const CliServer *server, const char *email,
                                          GError **error);

/* Whether --factor takes this name. */
gboolean cli_factor_is_known (const char *name);

/* Gets the user's account, which proves that the server takes the session or JWT. If a second
 * factor is due, it asks for `factor` or, for NULL, for the handiest one that the user has. */
gboolean cli_session_get_account (const CliServer *server, AppwriteCredentialKind kind,
                                  const char *secret, const char *factor, CliResponse *account,
                                  GError **error);

/* Whether the account has a live push target, such as a phone. */
gboolean cli_account_has_push_target (const CliResponse *account);

/* Ends a session if it can. */
void cli_session_delete (const CliServer *server, const char *secret);

/* Returns the secret of a new session. `provider` is Appwrite's name for it, such as "github". */
RelaySecret *cli_session_from_oauth (const CliServer *server, const char *provider, GError **error);
