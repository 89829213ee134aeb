/* The inside of a client, for its calls. */
#pragma once

#include "receiver.h"

struct _PushRelayClient {
  GObject parent_instance;

  ClientContext context;
  ClientPendingAcks *acks;  /* (owned) */
  ClientReceiver *receiver; /* (owned) */
  gboolean initialised;
  gboolean started;

  PushRelayState state;
  char *reason;            /* (owned) (nullable) */
  PushRelayStatus *status; /* (owned) (nullable) */
  GListStore *topics;      /* (owned) made when first asked for */
  gboolean expiry_known;   /* no CredentialExpiring from before the client's time can matter */

  gboolean status_wanted;
  gboolean status_asked;
  gboolean may_start;
  GSource *idle; /* (owned) (nullable) */

  gboolean focused;      /* as the app last said, on any thread */
  gboolean focus_wanted; /* the same, once the main context has heard of it */
  GVariant *visible;     /* (owned) (nullable) */
};

/* These two are ClientFuncs. */
void client_forget_account (gpointer client, gpointer data);
/* Keeps an a{sv} that the caller sends, or NULL, to send it again whenever the daemon may have lost
 * it. */
void client_remember_visible (gpointer client, gpointer match);
