/* Posts one notification with libnotify, whose calls block, on a thread of its own. */
#pragma once

#include "notifications/content.h"

#include <gio/gio.h>

#define RELAY_NOTIFICATIONS_NAME "org.freedesktop.Notifications"
#define RELAY_NOTIFICATIONS_PATH "/org/freedesktop/Notifications"
#define RELAY_CLICK_ACTION "default"

typedef struct RelayPost RelayPost;

/* Either `place` or `error` is NULL. */
typedef void (*RelayPostFunc) (const RelayPlace *place, const GError *error, gpointer user_data);

/* A RelayPlace's name for the owner of the server's bus name. Unique names start over with each
 * bus, so it includes the bus's own id. */
char *relay_name_server (GDBusConnection *bus, const char *owner);

/* `replaces` may be NULL, and counts only if that server still runs. `done` is called once from the
 * main loop, and may free the post. */
RelayPost *relay_post_start (GDBusConnection *bus, RelayContent *content,
                             const RelayPlace *replaces, RelayPostFunc done, gpointer user_data);
/* Spares the server the notification, unless it has been sent already. */
void relay_post_cancel (RelayPost *self);
/* Blocks for up to `time`, and calls `done` at once if the post has ended by then. */
void relay_post_wait (RelayPost *self, GTimeSpan time);
/* Returns at once; `done` is not called any more. */
void relay_post_free (RelayPost *self);
