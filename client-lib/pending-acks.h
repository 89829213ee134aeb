/* Remembers each message that the app was given until the daemon has deleted it, so that none is
 * given twice and no acknowledgement is lost. */
#pragma once

#include "daemon-call.h"
#include "push-relay-message.h"

typedef struct ClientReceipts ClientReceipts;

ClientReceipts *client_receipts_new (const ClientLink *link);
/* Sends what is still due, without waiting for the answer. */
void client_receipts_free (ClientReceipts *self);

void client_receipts_add (ClientReceipts *self, PushRelayMessage *message);
gboolean client_receipts_contains (ClientReceipts *self, PushRelayMessage *message);

/* Makes its acknowledgement due. Does nothing the second time, or without a receipt. */
void client_receipts_settle (ClientReceipts *self, PushRelayMessage *message);
/* When it returns, all that was due has left the process. */
void client_receipts_send (ClientReceipts *self);
/* Sends again what failed, as the daemon is back. */
void client_receipts_resume (ClientReceipts *self);

/* The result of `task` is a reply, once all that is settled is off the daemon's disk. */
void client_receipts_flush (ClientReceipts *self, GTask *task);
