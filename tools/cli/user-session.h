/* Makes, checks and ends a user's sessions on an Appwrite server. */
#pragma once

#include "appwrite/credential.h"
#include "appwrite/rest.h"

/* Each makes a session, which may still need a second factor. `created` gets the server's reply. */
gboolean cli_session_from_password (const AppwriteCaller *server, const char *email,
                                    const char *password, AppwriteReply *created, GError **error);
gboolean cli_session_from_token (const AppwriteCaller *server, const char *user_id,
                                 const char *token, AppwriteReply *created, GError **error);
/* Has a code sent to `email`, and asks for it. */
gboolean cli_session_from_email_code (const AppwriteCaller *server, const char *email,
                                      AppwriteReply *created, GError **error);
/* Through a browser, which Appwrite redirects to a loopback address (RFC 8252, 7.3). `provider` is
 * Appwrite's name for it, such as "github". */
gboolean cli_session_from_oauth (const AppwriteCaller *server, const char *provider,
                                 AppwriteReply *created, GError **error);

/* Whether --factor takes this name. */
gboolean cli_factor_is_known (const char *name);

/* Gets the user's account, which proves that the server takes the session or JWT. If a second
 * factor is due, it asks for `factor` or, for NULL, for the handiest one that the user has. */
gboolean cli_session_get_account (const AppwriteCaller *server, AppwriteCredentialKind kind,
                                  const char *secret, const char *factor, AppwriteReply *account,
                                  GError **error);

/* Whether the account has a live push target, such as a phone. */
gboolean cli_account_has_push_target (const AppwriteReply *account);

/* Ends the user's session with this `id`, or for NULL that of `secret`, if it can. */
void cli_session_delete (const AppwriteCaller *server, const char *secret, const char *id);
