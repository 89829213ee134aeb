/* A credential, and what the broker last said of it. The apps of an account that give the same
 * bytes share one, and so share its state. */
#pragma once

#include "appwrite/credential.h"
#include "core/schedule.h"

typedef enum {
  RELAY_AUTH_UNKNOWN,
  RELAY_AUTH_ACCEPTED,
  RELAY_AUTH_REFUSED,
} RelayAuthState;

typedef struct {
  AppwriteCredentialKind kind;
  RelaySecret *secret;
  char *session_id; /* (nullable): as in AppwriteCredential */
  gint64 expires;   /* µs since 1970, or RELAY_NEVER */

  RelayAuthState state;
  /* When a refused one is tried again, or an accepted one whose expiry has passed; monotonic. */
  gint64 ask_again_at;
  char *last_error; /* (nullable): why it was refused, or why its proof did not get through */
  RelayRetryDelay proof_delay;
} RelayCredential;

RelayCredential *relay_credential_new (AppwriteCredentialKind kind, const char *secret);
RelayCredential *relay_credential_ref (RelayCredential *self);
void relay_credential_unref (RelayCredential *self);

/* Either may be NULL, which equals nothing. */
gboolean relay_credential_equal (const RelayCredential *a, const RelayCredential *b);

/* Takes NULL, which is in no state. */
static inline gboolean
relay_credential_is (const RelayCredential *self, RelayAuthState state)
{
  return self != NULL && self->state == state;
}

/* Takes NULL too. A JWT or a password that is refused says nothing about the user's sign-in. */
static inline gboolean
relay_credential_is_ended_session (const RelayCredential *self)
{
  return relay_credential_is (self, RELAY_AUTH_REFUSED) &&
         self->kind == APPWRITE_CREDENTIAL_SESSION;
}

void relay_credential_accept (RelayCredential *self, RelayClock *clock);
void relay_credential_refuse (RelayCredential *self, RelayClock *clock, const char *reason);
/* Forgets the broker's answer, so that it is asked again. */
void relay_credential_invalidate (RelayCredential *self);

/* To be called as it is put to the broker. */
void relay_credential_begin_attempt (RelayCredential *self, gboolean is_proof, gint64 now);
/* Its proof ended without an answer. */
void relay_credential_fail_proof (RelayCredential *self, RelayClock *clock, const char *reason);
void relay_credential_reset_proof_delay (RelayCredential *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayCredential, relay_credential_unref)
