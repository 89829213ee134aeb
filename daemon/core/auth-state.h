/* A credential, and what the broker last said of it. The apps of an account that give the same
 * bytes share one, and so share its verdict. */
#pragma once

#include "appwrite/credential.h"
#include "core/pacing.h"

typedef enum {
  RELAY_VERDICT_UNKNOWN,
  RELAY_VERDICT_ACCEPTED,
  RELAY_VERDICT_REFUSED,
} RelayVerdict;

typedef struct {
  AppwriteCredentialKind kind;
  char *secret;
  gint64 expires; /* µs since 1970, or RELAY_NEVER */

  RelayVerdict verdict;
  /* When a refused one is tried again, or an accepted one whose expiry has passed; monotonic. */
  gint64 ask_again_at;
  char *trouble;        /* (nullable): why it was refused, or why its proof did not get through */
  RelayBackoff backoff; /* between proofs */
} RelayCredential;

/* `expires` is in seconds since 1970, or 0. */
RelayCredential *relay_credential_new (AppwriteCredentialKind kind, const char *secret,
                                       gint64 expires);
RelayCredential *relay_credential_ref (RelayCredential *self);
void relay_credential_unref (RelayCredential *self);

/* Either may be NULL, which equals nothing. */
gboolean relay_credential_equal (const RelayCredential *a, const RelayCredential *b);

void relay_credential_accept (RelayCredential *self, RelayClock *clock);
void relay_credential_refuse (RelayCredential *self, RelayClock *clock, const char *reason);
/* Leaves the question open for the broker again. */
void relay_credential_doubt (RelayCredential *self);
/* To be called as it is put to the broker. */
void relay_credential_begin_attempt (RelayCredential *self, gint64 now);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayCredential, relay_credential_unref)
