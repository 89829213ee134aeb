/* Posts one notification with libnotify, whose calls block, on a thread of its own. */
#pragma once

#include "notifications/content.h"
#include "notifications/server.h"

typedef struct RelayPost RelayPost;

typedef struct {
  RelayContent *content;
  const RelayPlace *replaces; /* (nullable): counts only if that server still runs */
  gboolean replaced_is_old;   /* so its popup may have timed out */
  GCancellable *cancellable;  /* spares the server the notification, unless it has been sent */
} RelayPostRequest;

typedef struct {
  GError *error; /* (nullable): if it is set, nothing else counts */
  RelayPlace place;
  RelayServerQuirks quirks;
} RelayPostResult;

typedef void (*RelayPostFunc) (const RelayPostResult *result, gpointer user_data);

/* Whether a notification with these buttons first goes without `resident`, so that the server
 * reports when its popup ends. Until then a replacement is made in place, which keeps a half-typed
 * reply. Then it is to be posted again, quietly, to have its actions in the history. */
gboolean relay_post_awaits_expiry (RelayServerQuirks quirks, GVariant *buttons);

/* `done` is called once from the main loop, and may free the post. */
RelayPost *relay_post_start (GDBusConnection *bus, const RelayPostRequest *request,
                             RelayPostFunc done, gpointer user_data);
/* Blocks for up to `time`, and calls `done` at once if the post has ended by then. */
void relay_post_wait (RelayPost *self, GTimeSpan time);
/* Returns at once; `done` is not called any more. */
void relay_post_free (RelayPost *self);
