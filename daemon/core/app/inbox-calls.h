/* Receive for one app, and its calls that wait. */
#pragma once

#include "core/account/account.h"

typedef struct RelayInboxCalls RelayInboxCalls;

/* It needs an inbox before any other call. */
RelayInboxCalls *relay_inbox_calls_new (void);
void relay_inbox_calls_set_inbox (RelayInboxCalls *self, const RelayMember *member, gint64 inbox);
/* Its calls must have ended. */
void relay_inbox_calls_free (RelayInboxCalls *self);

void relay_inbox_calls_receive (RelayInboxCalls *self, const char *caller,
                                const RelayReadOptions *options, RelayReceiveFunc done,
                                gpointer user_data);
gboolean relay_inbox_calls_are_waiting (const RelayInboxCalls *self);

/* The inbox may have something for the calls: it has new entries, or has become readable. */
void relay_inbox_calls_note_entries (RelayInboxCalls *self);
/* Answers those that have something to read, or have waited long enough. For use in a reconcile. */
void relay_inbox_calls_reconcile (RelayInboxCalls *self);
/* Those of one caller, or all for NULL. */
void relay_inbox_calls_fail (RelayInboxCalls *self, const char *caller, const GError *error);
