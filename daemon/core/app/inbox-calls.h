/* Receive for one app, and its calls that wait. */
#pragma once

#include "core/account/account.h"

typedef struct RelayInboxCalls RelayInboxCalls;

/* It needs an inbox before any other call. */
RelayInboxCalls *relay_inbox_calls_new (void);
/* Its waiting calls fail with `error`. */
void relay_inbox_calls_free (RelayInboxCalls *self, const GError *error);
void relay_inbox_calls_set_inbox (RelayInboxCalls *self, const RelayMember *member, gint64 inbox);

void relay_inbox_calls_receive (RelayInboxCalls *self, const char *caller,
                                const RelayReadOptions *options, RelayReceiveFunc done,
                                gpointer user_data);
gboolean relay_inbox_calls_are_waiting (const RelayInboxCalls *self);

/* The inbox has new entries, or has become readable. Returns whether a waiting call has got any. */
gboolean relay_inbox_calls_offer (RelayInboxCalls *self);
/* Answers those that have waited long enough, or for the disk. */
void relay_inbox_calls_reconcile (RelayInboxCalls *self);
/* Ends the caller's calls. Returns whether it leaves a press behind. */
gboolean relay_inbox_calls_caller_left (RelayInboxCalls *self, const char *caller);

/* Such a call may be somebody else's look at the inbox. */
static inline gboolean
relay_read_only_looks (const RelayReadOptions *options)
{
  return options->timeout == 0 && !options->acknowledge && options->presses != RELAY_PRESSES_TAKE;
}
