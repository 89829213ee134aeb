/* A SecretService that tells of its prompts. libsecret reports a dismissed prompt as a success, and
 * never finishes a call whose prompt ends without a result; here both are errors. */
#pragma once

#include <libsecret/secret.h>

G_DECLARE_FINAL_TYPE (RelayKeyringSession, relay_keyring_session, RELAY, KEYRING_SESSION,
                      SecretService)

/* The signal "prompt" (gboolean open) comes when a prompt starts and when it ends. A call whose
 * prompt was dismissed fails with SECRET_ERROR_IS_LOCKED. */

/* Unlocks a collection or an item, as libsecret does, but without its leak at each prompt. */
void relay_keyring_session_unlock_async (RelayKeyringSession *self, const char *path,
                                         GCancellable *cancellable, GAsyncReadyCallback callback,
                                         gpointer user_data);
gboolean relay_keyring_session_unlock_finish (GAsyncResult *result, GError **error);

/* libsecret leaves that to the end of the bus connection. */
void relay_keyring_session_close (RelayKeyringSession *self);
