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
  gint64 expiry_told;      /* what was emitted without a signal, which may still follow */
  char *awaited_user;      /* (owned) (nullable) holds a pause of the receiver */

  gboolean status_wanted;
  gboolean status_asked;
  gboolean may_start;
  GSource *idle; /* (owned) (nullable) */

  gboolean focused;      /* as the app last said, on any thread */
  gboolean focus_wanted; /* the same, once the main context has heard of it */
  GVariant *visible;     /* (owned) (nullable) */
};

/* These are ClientFuncs. */

/* Ends the pause of a call that has changed the account. `user` is NULL unless a sign-in has
 * failed: then it is whom that was for, and the pause lasts until the status names the same. */
void client_end_account_change (gpointer client, gpointer user);
/* Keeps an a{sv} that the caller sends, or NULL, to send it again whenever the daemon may have lost
 * it. */
void client_remember_visible (gpointer client, gpointer match);

/* Names a user for the above. Either may be NULL. */
char *client_name_user (const char *project, const char *user_id);
