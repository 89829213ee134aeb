/* A signed-in app. */
#pragma once

#include "core/account/account.h"
#include "core/app/inbox-calls.h"
#include "core/app/sign-in.h"
#include "core/app/subscriptions.h"

typedef struct RelayApp RelayApp;

/* What all apps share. */
typedef struct {
  RelayContext context;
  const RelayListener *listener;
  gpointer user_data;
  RelayAccounts *accounts;
  GPtrArray *push_targets;     /* of every app */
  RelaySchedule *orphan_check; /* signs out the Flatpaks whose data is gone */
} RelayAppEnvironment;

/* Inside the transaction that loads the store. */
RelayApp *relay_app_load (const RelayAppEnvironment *environment, const RelayAppRecord *stored,
                          gint64 inbox);
/* `app` is NULL for one that is not signed in. Returns it, or the new app, or NULL on failure. */
RelayApp *relay_app_sign_in (const RelayAppEnvironment *environment, RelayApp *app,
                             const char *name, const RelaySignInOptions *options, GError **error);
/* Its waiting calls fail with `error`. */
void relay_app_free (RelayApp *self, const GError *error);

/* The record's name lasts as long as the app, and its other strings until the next call. */
const RelayAppRecord *relay_app_get_record (const RelayApp *self);
RelaySubscriptions *relay_app_get_subscriptions (RelayApp *self);
void relay_app_get_status (const RelayApp *self, RelayStatus *status);
/* Whether it has something that the daemon must stay for. */
gboolean relay_app_is_busy (const RelayApp *self);
/* Whether a connection that has read its inbox is still on the bus. */
gboolean relay_app_is_running (const RelayApp *self);
/* Whether it is a Flatpak whose data folder has been deleted. */
gboolean relay_app_is_orphaned (const RelayApp *self);

/* A marker is a file in a Flatpak's data folder. */
void relay_app_set_data_marker (RelayApp *self, const char *marker);
/* In format 1, two accounts could have one client id. The later one is given a suffix as it is
 * loaded, which it must keep when the other goes. Should this fail, the next start works out the
 * same. */
void relay_app_store_suffix (RelayApp *self);
/* Stores the URL that its account dials, if another app's SignIn has changed that. */
void relay_app_adopt_dial_url (RelayApp *self);

void relay_app_subscribe (RelayApp *self, const char *const *topics,
                          const RelaySubscribeOptions *options, RelaySubscribeFunc done,
                          gpointer user_data);
void relay_app_receive (RelayApp *self, const char *caller, const RelayReadOptions *options,
                        RelayReceiveFunc done, gpointer user_data);
/* Only ends the session on the server. Without an error, `done` comes from the main loop and may
 * free the app. */
void relay_app_end_session (RelayApp *self, RelayDoneFunc done, gpointer user_data);

/* As in relay.h. */
void relay_app_note_call (RelayApp *self, const char *caller, gboolean only_asks);
void relay_app_caller_left (RelayApp *self, const char *caller);
/* Asks the secret store, unless it has its credential. */
void relay_app_fetch_credential (RelayApp *self);
void relay_app_network_changed (RelayApp *self);
void relay_app_queue_reconcile (const RelayApp *self);
/* Entries were committed to its inbox. Returns whether a waiting Receive has got them. */
gboolean relay_app_note_entries (RelayApp *self);
/* Has StatusChanged sent soon. */
void relay_app_note_status_change (RelayApp *self);
