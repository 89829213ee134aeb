/* Keeps a client and the daemon up to date with each other, across the daemon's restarts. */
#pragma once

#include "push-relay-status.h"
#include "receiver.h"

typedef struct ClientWatch ClientWatch;

ClientWatch *client_watch_new (ClientContext *context, ClientReceiver *receiver,
                               ClientPendingAcks *acks);
void client_watch_free (ClientWatch *self);

void client_watch_start (ClientWatch *self);
/* Takes back the focus and what is visible, since the process may stay on the bus. */
void client_watch_stop (ClientWatch *self);

/* Asks for the status soon. Calls that come close together share one request. */
void client_watch_refresh (ClientWatch *self, gboolean may_start);
/* The credential has been replaced, so a CredentialExpiring that was missed no longer matters. */
void client_watch_forget_expiry (ClientWatch *self);

/* Sends the focus, now and whenever the daemon may have lost it. */
void client_watch_set_focused (ClientWatch *self, gboolean focused);
/* Keeps an a{sv} that the caller sends, or NULL, to send it again likewise. */
void client_watch_set_visible (ClientWatch *self, GVariant *match);

PushRelayState client_watch_get_state (ClientWatch *self);
const char *client_watch_get_reason (ClientWatch *self);
PushRelayStatus *client_watch_get_status (ClientWatch *self);
GListModel *client_watch_ensure_topics (ClientWatch *self);
