/* Remembers each message that the app was given until the daemon has deleted it, so that none is
 * given twice and no acknowledgement is lost. */
#pragma once

#include "daemon-call.h"

typedef struct ClientPendingAcks ClientPendingAcks;

ClientPendingAcks *client_pending_acks_new (const ClientContext *context);
void client_pending_acks_free (ClientPendingAcks *self);
/* Sends what is still due, and tries nothing again. */
void client_pending_acks_stop (ClientPendingAcks *self);

void client_pending_acks_add (ClientPendingAcks *self, PushRelayMessage *message);
gboolean client_pending_acks_contains (ClientPendingAcks *self, PushRelayMessage *message);
/* For the start of a read: one that began before an entry was deleted may still return it. */
void client_pending_acks_forget_deleted (ClientPendingAcks *self);
/* Stops containing it after a second, and then calls `due`. The wait doubles each time, and the
 * sixth time nothing happens. */
void client_pending_acks_offer_later (ClientPendingAcks *self, PushRelayMessage *message,
                                      ClientFunc due, gpointer owner);

/* Makes its acknowledgement due. Does nothing the second time, or if it was not added. */
void client_pending_acks_queue (ClientPendingAcks *self, PushRelayMessage *message);
/* Sends all that is due, without blocking. */
void client_pending_acks_send (ClientPendingAcks *self);
/* Likewise, but after the answer to a call that is under way, since each call costs the daemon a
 * write to disk. */
void client_pending_acks_send_soon (ClientPendingAcks *self);
/* Sends again what failed, as the daemon is back. */
void client_pending_acks_resume (ClientPendingAcks *self);

/* The result of `task` is a reply, once all that is queued is off the daemon's disk. */
void client_pending_acks_flush (ClientPendingAcks *self, GTask *task);

/* GDBus writes on another thread, and an app may exit right after a handler. This has exit() wait
 * until what was sent on `bus` has left the process, so that nothing else need wait for that. */
void client_flush_at_exit (GDBusConnection *bus);
