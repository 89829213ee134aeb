/* The core as the bus and main see it. A call edits what is wanted and may park its reply; the work
 * follows from the main loop. Errors are PUSH_RELAY_ERROR, and a call that fails changes nothing.
 * No callback may call back into the core, unless it says so. */
#pragma once

#include "core/app/app.h"

typedef struct Relay Relay;

/* Loads what was stored, and resumes it once the main loop runs. */
Relay *relay_new (const RelayContext *context, const RelayListener *listener, gpointer user_data,
                  GError **error);
/* Waiting calls end as cancelled. */
void relay_free (Relay *self);

/* Apps. The caller checks that a name is valid. */

gboolean relay_sign_in (Relay *self, const char *name, const RelaySignInOptions *options,
                        GError **error);
/* The app is gone at once, and its bytes leave the disk afterwards. */
gboolean relay_sign_out (Relay *self, const char *name, GError **error);
/* Calls `done` once the disk holds nothing of the apps that have signed out. */
void relay_await_erasure (Relay *self, RelayDoneFunc done, gpointer user_data);
/* Sorted, with borrowed names. */
GList *relay_list_apps (Relay *self);
RelayApp *relay_find_app (Relay *self, const char *name, GError **error);
/* Signs out the app, or for NULL each app, if it is a Flatpak whose data folder is gone. */
gboolean relay_sign_out_orphans (Relay *self, const char *name, GError **error);

/* Subscriptions and inboxes */

void relay_subscribe (Relay *self, const char *name, const char *const *topics,
                      const RelaySubscribeOptions *options, RelaySubscribeFunc done,
                      gpointer user_data);
gboolean relay_unsubscribe (Relay *self, const char *name, const char *const *topics,
                            GError **error);
void relay_receive (Relay *self, const char *name, const char *caller,
                    const RelayReadOptions *options, RelayReceiveFunc done, gpointer user_data);
/* Many megabytes take several turns of the main loop. After a failure, some of them may be gone. */
void relay_acknowledge (Relay *self, const char *name, const guint64 *ids, gsize count,
                        RelayDoneFunc done, gpointer user_data);

/* Status */

void relay_get_status (Relay *self, const char *name, RelayStatus *status);
guint relay_count_connections (Relay *self);
/* Whether nothing is subscribed, nobody waits, and no REST call or erasure is due. */
gboolean relay_is_idle (Relay *self);

/* What happens around the daemon */

/* A connection has made a call about the app. `only_asks`: for the status, as anybody may. */
void relay_note_call (Relay *self, const char *name, const char *caller, gboolean only_asks);
void relay_caller_left (Relay *self, const char *caller);
void relay_secrets_changed (Relay *self);
void relay_network_changed (Relay *self);
void relay_resumed (Relay *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Relay, relay_free)
