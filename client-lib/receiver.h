/* Reads the inbox in batches, and hands each entry to the app's handlers. */
#pragma once

#include "pending-acks.h"

typedef struct ClientReceiver ClientReceiver;

ClientReceiver *client_receiver_new (const ClientContext *context, ClientPendingAcks *acks);
void client_receiver_free (ClientReceiver *self);

void client_receiver_start (ClientReceiver *self);
void client_receiver_stop (ClientReceiver *self);
/* `selection` is an a{sv} of Receive's options. Gives up the presses that were read. */
void client_receiver_select_presses (ClientReceiver *self, GVariant *selection);
/* For entries that no read was waiting for. Returns FALSE if it is not receiving. */
gboolean client_receiver_look_again (ClientReceiver *self);

/* Forgets what was read and not handed over, and reads from the oldest entry again. Due whenever
 * the app may have another inbox: ids grow across all of them, so a cursor from one would hide the
 * older entries of another. */
void client_receiver_rewind (ClientReceiver *self);

/* Nothing is read or handed over until each pause has had its resume, which rewinds. Any thread may
 * pause. */
void client_receiver_pause (ClientReceiver *self);
void client_receiver_resume (ClientReceiver *self);

/* Acknowledges a message that the app held, or peeked at. */
void client_receiver_acknowledge (ClientReceiver *self, PushRelayMessage *message);
/* Deals with one that the app has failed on. */
void client_receiver_decline (ClientReceiver *self, PushRelayMessage *message);
