/* Asks the server to end one app's session. */
#pragma once

#include "core/app/registration.h"

typedef struct RelayEndSession RelayEndSession;

RelayEndSession *relay_end_session_new (const RelayRegistration *app);
/* Its calls must have ended. */
void relay_end_session_free (RelayEndSession *self);

/* Calls that overlap share one request. Without an error, `done` comes from the main loop and may
 * free the app. */
void relay_end_session_add (RelayEndSession *self, RelayDoneFunc done, gpointer user_data);
/* Sends the request once the secret store has given the credential. */
void relay_end_session_reconcile (RelayEndSession *self);
void relay_end_session_fail (RelayEndSession *self, const GError *error);
