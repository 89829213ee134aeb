/* Starting programs, and whether that is allowed. `app` is `ID` or `ID/profile`. */
#pragma once

#include <gio/gio.h>

/* The command's app, under whose name the daemon posts its own notifications too. */
#define RELAY_COMMAND_APP "org.pushrelay.Command"
#define RELAY_SETTINGS_APP "org.pushrelay.Settings"

/* The command has no window, and cannot be started. */
gboolean relay_app_is_command (const char *app);
/* The app that a click presents: `app` itself or, for the command, the settings window. NULL where
 * that is not installed. */
const char *relay_app_get_click_target (const char *app);

/* Whether the portals' permission store lets the app notify. It blocks, so it is for a thread. */
gboolean relay_app_may_notify (GDBusConnection *bus, const char *app);
/* Has the bus start the app, if that store lets it run in the background. */
void relay_app_wake (GDBusConnection *bus, const char *app);

typedef enum {
  RELAY_START_PRESENT = 1 << 0,         /* it is brought to the front too */
  RELAY_START_BY_DESKTOP_FILE = 1 << 1, /* where the bus cannot do it */
} RelayStartFlags;

/* Starts the app, for a person who has asked for it. `token` may be NULL. An app that runs, or is
 * starting, counts as a success even if it has not come to the front. */
void relay_app_start_async (GDBusConnection *bus, const char *app, RelayStartFlags flags,
                            const char *token, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data);
gboolean relay_app_start_finish (GAsyncResult *result, GError **error);

/* Whether the bus could start a notification server without harm: there is a display, and it is not
 * that of a shell which is its own server. It blocks, so it is for a thread. */
gboolean relay_session_may_start_server (GDBusConnection *bus);
