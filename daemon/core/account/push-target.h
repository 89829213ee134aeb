/* The push target and subscriber rows that the daemon keeps on the server for one app. It does
 * nothing for an app without a provider. */
#pragma once

#include "core/account/auth-state.h"
#include "core/relay-context.h"
#include "core/relay-types.h"

typedef struct RelayPushTarget RelayPushTarget;

typedef struct {
  /* Its id or last error has changed. */
  void (*status_changed) (gpointer user_data);
  /* The server has made or refused the topic's row. `is_new`: it did not exist before. */
  void (*answered) (const char *topic, gboolean is_new, gpointer user_data);
  /* A call has failed, and will be retried. */
  void (*failed) (const GError *error, gpointer user_data);
  /* It has gone missing, so pushes may be lost. This comes once more when it has been made again.
   */
  void (*remade) (gpointer user_data);
} RelayPushTargetEvents;

/* `app` is borrowed. `all` holds every app's RelayPushTarget; this one adds and removes itself. */
RelayPushTarget *relay_push_target_new (const RelayContext *context, const char *app,
                                        GPtrArray *all, const RelayPushTargetEvents *events,
                                        gpointer user_data);
void relay_push_target_free (RelayPushTarget *self);
/* Inside a transaction, before the other calls. */
void relay_push_target_load (RelayPushTarget *self);

/* `credential` is NULL until the secret store gives it. */
void relay_push_target_set_sign_in (RelayPushTarget *self, const RelayAppRecord *record,
                                    RelayCredential *credential);
/* After a SignIn. The first call has the server asked whether the target is still there. */
void relay_push_target_check (RelayPushTarget *self);

void relay_push_target_set_joined (RelayPushTarget *self, const char *topic, gboolean joined);
/* For a call with `join`. A row that is not made is asked for again, within a second even after
 * failures. So is one that is made, if the broker's next answer for its topic is a denial. */
void relay_push_target_ask_again (RelayPushTarget *self, const char *topic);
void relay_push_target_note_answer (RelayPushTarget *self, const char *topic, RelayGrant grant);
/* For a call with `join` that is about to run out of time: the row stays for the next one. */
void relay_push_target_keep (RelayPushTarget *self, const char *topic);
void relay_push_target_network_changed (RelayPushTarget *self);

/* Both are empty when there is none. */
const char *relay_push_target_get_id (const RelayPushTarget *self);
const char *relay_push_target_get_last_error (const RelayPushTarget *self);
/* While the server's rate limit forbids any call, the error that said so; otherwise NULL. */
const GError *relay_push_target_get_rate_limit (const RelayPushTarget *self);
/* For a joined topic. `cause` is set for a denial. */
RelayGrant relay_push_target_get_answer (const RelayPushTarget *self, const char *topic,
                                         const char **cause);
/* Whether it has calls to make that need no new credential. */
gboolean relay_push_target_is_busy (const RelayPushTarget *self);

/* Ends the session on the server, with or without a provider. It needs an endpoint and a
 * credential, and does nothing while it is under way. `done` comes from the main loop, and may free
 * the target. */
void relay_push_target_end_session (RelayPushTarget *self, RelayDoneFunc done, gpointer user_data);
/* `done` is not called. A new credential does the same. */
void relay_push_target_cancel_end_session (RelayPushTarget *self);
