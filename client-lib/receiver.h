/* Reads the inbox in batches, and hands each message to the app's handlers. */
#pragma once

#include "pending-acks.h"

typedef struct ClientReceiver ClientReceiver;

ClientReceiver *client_receiver_new (const ClientContext *context, ClientPendingAcks *acks);
void client_receiver_free (ClientReceiver *self);

void client_receiver_start (ClientReceiver *self);
void client_receiver_stop (ClientReceiver *self);
gboolean client_receiver_is_receiving (ClientReceiver *self);

/* Forgets what was read and not handed over, and reads from the oldest entry again. Due whenever
 * the app may have another inbox: ids grow across all of them, so a cursor from one would hide the
 * older entries of another. */
void client_receiver_rewind (ClientReceiver *self);

/* Acknowledges a message that the app held, or peeked at. */
void client_receiver_acknowledge (ClientReceiver *self, PushRelayMessage *message);
