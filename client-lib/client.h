/* The inside of a client, for the files that make it up. */
#pragma once

#include "private.h"
#include "receiver.h"

struct _PushRelayClient {
  GObject parent_instance;

  ClientContext context;
  ClientPendingAcks *acks;  /* (owned) NULL until initialised */
  ClientReceiver *receiver; /* (owned) NULL until initialised */

  guint signal_watch;
  guint owner_watch;
  PushRelayState state;
  char *reason; /* (owned) (nullable) */
  gboolean focused;
  gboolean expiry_known; /* no CredentialExpiring from before the client's time can matter */
};

/* Follows the daemon's signals, and its comings and goings. */
void client_watch_start (PushRelayClient *self);
void client_watch_stop (PushRelayClient *self);

void client_send_focus (PushRelayClient *self);

/* The result of `task` is the reply. */
void client_subscribe (PushRelayClient *client, const char *const *topics,
                       PushRelayOptions *options, GTask *task);
void client_unsubscribe (PushRelayClient *client, const char *const *topics, GTask *task);
