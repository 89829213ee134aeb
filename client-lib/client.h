/* The inside of a client, for the files that make it up. */
#pragma once

#include "private.h"
#include "receiver.h"
#include "watch.h"

struct _PushRelayClient {
  GObject parent_instance;

  ClientContext context;
  ClientPendingAcks *acks;  /* (owned) */
  ClientReceiver *receiver; /* (owned) */
  ClientWatch *watch;       /* (owned) */
  gboolean initialised;
  gboolean focused;
};

void client_install_signals (GType type);

/* The result of `task` is the reply. */
void client_subscribe (PushRelayClient *self, const char *const *topics, PushRelayOptions *options,
                       GTask *task);
void client_unsubscribe (PushRelayClient *self, const char *const *topics, GTask *task);
