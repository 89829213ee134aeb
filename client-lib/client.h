/* The inside of a client, for the files that make it up. */
#pragma once

#include "receiver.h"
#include "watch.h"

typedef struct _PushRelayClient PushRelayClient;
typedef struct _PushRelayOptions PushRelayOptions;
typedef struct _PushRelaySubscription PushRelaySubscription;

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

/* `asked` is what the app gave, and `resolved` what the daemon made of it. */
PushRelaySubscription *client_subscription_new (PushRelayClient *client, const char *const *asked,
                                                const char *const *resolved);
