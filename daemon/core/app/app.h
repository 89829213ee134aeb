/* A signed-in app: its parts, and how they answer to its account. */
#pragma once

#include "core/app/credential-expiry.h"
#include "core/app/end-session.h"
#include "core/app/pending-receives.h"
#include "core/app/pending-subscribes.h"

/* All its pointers are owned. */
typedef struct {
  RelayRegistration *registration;
  RelayPushTarget *target;
  RelaySubscriptions *subscriptions;
  RelayPendingSubscribes *subscribes;
  RelayPendingReceives *receives;
  RelayEndSession *end_session;
  RelayWakeUp wake_up;
  RelayCredentialExpiry expiry;

  guint batch_news;      /* what the open batch has done for it */
  gint64 last_connected; /* as stored */
  RelayState announced_state;
  gboolean status_changed;
} RelayApp;

/* It needs a record before any other call. */
RelayApp *relay_app_new (const RelayAppEnvironment *environment, const char *name);
/* Its waiting calls fail with `error`. */
void relay_app_free (RelayApp *self, const GError *error);

/* Inside the transaction that loads the store. */
void relay_app_load (RelayApp *self, const RelayAppRecord *record, gint64 inbox,
                     RelayAccount *account);
/* After the commit of a SignIn. */
void relay_app_apply_sign_in (RelayApp *self, const RelayAppRecord *record, gint64 inbox,
                              RelayAccount *account, RelayCredential *credential,
                              const RelayUserChange *user_change);
void relay_app_fetch_credential (RelayApp *self);

void relay_app_receive (RelayApp *self, const char *caller, const RelayReadOptions *options,
                        RelayReceiveFunc done, gpointer user_data);
/* Entries were committed to its inbox. Returns whether a Receive was waiting. */
gboolean relay_app_note_entries (RelayApp *self);
/* Has StatusChanged sent soon. */
void relay_app_note_status_change (RelayApp *self);

/* Whether it has something that the daemon must stay for. */
gboolean relay_app_is_busy (const RelayApp *self);
