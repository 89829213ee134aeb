/* Verifies the server's certificate for one connection attempt or request: against the system's
 * trust store and ca-file, both read for the attempt and given back after it. */
#pragma once

#include <libsoup/soup.h>

typedef struct RelayVerifier RelayVerifier;

/* Both may be NULL. `config_problem` is what is wrong with config.ini, which a person whose ca-file
 * has no effect needs to hear. */
RelayVerifier *relay_verifier_new (const char *ca_file, const char *config_problem);
RelayVerifier *relay_verifier_ref (RelayVerifier *self);
void relay_verifier_unref (RelayVerifier *self);

/* Does the TLS handshake on `stream`. The connection that it gives holds no trust store. */
void relay_verifier_handshake_async (RelayVerifier *self, GIOStream *stream,
                                     GSocketConnectable *identity, GCancellable *cancellable,
                                     GAsyncReadyCallback callback, gpointer user_data);
GIOStream *relay_verifier_handshake_finish (GAsyncResult *result, GError **error);

/* Prepares an https message, which may be sent from `callback` on. The trust store stays in memory
 * for as long as `self` does. */
void relay_verifier_prepare_message_async (RelayVerifier *self, SoupMessage *message,
                                           GAsyncReadyCallback callback, gpointer user_data);

/* Why it has refused a certificate, with the cure, or NULL if it has not. */
const char *relay_verifier_get_refusal (RelayVerifier *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayVerifier, relay_verifier_unref)
