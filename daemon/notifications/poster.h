/* Posts what the apps' queues offer, one notification at a time, and follows what becomes of it. */
#pragma once

#include "notifications/app-policy.h"
#include "notifications/responder.h"

typedef struct RelayPoster RelayPoster;

/* `responder` must outlive it. */
RelayPoster *relay_poster_new (const RelayNotifierContext *context, RelayResponder *responder);
/* It waits a second at most for the server. */
void relay_poster_free (RelayPoster *self);

void relay_poster_add_app (RelayPoster *self, RelayAppPolicy *app);
/* Nothing may be left in its tray. */
void relay_poster_remove_app (RelayPoster *self, RelayAppPolicy *app);

/* Starts the next post if there is none, and lowers `wake_at` to when it has more to do. */
void relay_poster_reconcile (RelayPoster *self, gint64 *wake_at);
gboolean relay_poster_is_posting (const RelayPoster *self);
/* Whether a notification is still to be posted, or would lose its use if the daemon left. */
gboolean relay_poster_is_busy (const RelayPoster *self);
