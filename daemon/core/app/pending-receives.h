/* Receive for one app, and its calls that wait. */
#pragma once

#include "core/app/registration.h"

typedef struct RelayPendingReceives RelayPendingReceives;

RelayPendingReceives *relay_pending_receives_new (const RelayRegistration *app);
/* Its calls must have ended. */
void relay_pending_receives_free (RelayPendingReceives *self);

void relay_pending_receives_add (RelayPendingReceives *self, const char *caller,
                                 const RelayReadOptions *options, RelayReceiveFunc done,
                                 gpointer user_data);
gboolean relay_pending_receives_are_waiting (const RelayPendingReceives *self);

/* The inbox may have something for the calls: it has new entries, or has become readable. */
void relay_pending_receives_note_entries (RelayPendingReceives *self);
/* Answers those that have something to read, or have waited long enough. For use in a reconcile. */
void relay_pending_receives_complete (RelayPendingReceives *self);
/* Those of one caller, or all for NULL. */
void relay_pending_receives_fail (RelayPendingReceives *self, const char *caller,
                                  const GError *error);
