/* Appwrite's broker in virtual time. It answers each request after a delay of its own, so in any
 * order, and aborts the run when the client breaks a rule. */
#pragma once

#include "peer.h"

void model_init (Model *self, FakeClock *clock);
void model_clear (Model *self);

/* `lifetime` is in µs; RELAY_NEVER gives a session. The strings are borrowed. */
Ticket *model_issue (Model *self, const char *project, const char *user, gint64 lifetime);
/* A JWT of the same session. */
Ticket *model_renew (Model *self, const Ticket *ticket, gint64 lifetime);
/* Its session ends, and the connections that run on it are told so. */
void model_revoke (Model *self, Ticket *ticket);

Push *model_push (Model *self, const char *project, const char *user, const char *topic);
