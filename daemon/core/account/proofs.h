/* The short-lived connections that try a credential, so that its refusal cannot cost the other apps
 * the account's connection. */
#pragma once

#include "core/account/connection.h"

#define RELAY_MAX_PROOFS 4

/* Zeroed, it has none. The fields are private. */
typedef struct {
  RelayConnection *slots[RELAY_MAX_PROOFS]; /* (owned) (nullable) */
} RelayProofs;

gboolean relay_proofs_are_trying (const RelayProofs *self, const RelayCredential *credential);

/* Starts one for each credential that needs it, as far as slots and limits allow. */
void relay_proofs_start (RelayProofs *self, const RelayAccountInfo *account);
/* Ends those that have their answer, or that are of no more use. */
void relay_proofs_read (RelayProofs *self, const RelayAccountInfo *account);
void relay_proofs_flush (RelayProofs *self);
void relay_proofs_close (RelayProofs *self);

/* Fails the waiting calls of the apps that hold `credential`, or of all apps for NULL. */
void relay_report_unreachable (const RelayAccountInfo *account, const RelayCredential *credential,
                               const char *reason);
