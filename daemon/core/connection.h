/* Which connections an account has, and on which credential. */
#pragma once

#include "core/model.h"

/* Takes the next step towards what is wanted: connect, prove, re-authenticate or close. */
void relay_connection_reconcile (RelayAccount *self);
void relay_connection_flush (RelayAccount *self);

/* Closes the link in `slot`, if any: the account's own, or one of its proofs. */
void relay_connection_close (RelayLink **slot);
void relay_connection_close_all (RelayAccount *self);

/* Keeps the account off the broker until `bytes` can be stored. Takes the error. */
void relay_connection_wait_for_room (RelayAccount *self, GError *error, gsize bytes);

/* Whether some app that needs the connection has a credential that is not known to be bad. */
gboolean relay_connection_is_possible (RelayAccount *self);
