/* Apps as the desktop knows them. `app` is `ID` or `ID/profile`. */
#pragma once

#include <gio/gdesktopappinfo.h>

/* The command's app, under whose name the daemon posts its own notifications too. */
#define RELAY_COMMAND_APP "org.pushrelay.Command"
#define RELAY_SETTINGS_APP "org.pushrelay.Settings"

/* Returns NULL for an app without a desktop file. */
GDesktopAppInfo *relay_app_load_desktop_file (const char *app);

/* The command has no window, and cannot be started. */
gboolean relay_app_is_command (const char *app);
/* The app that a click presents: `app` itself or, for the command, the settings window. NULL where
 * that is not installed. */
const char *relay_app_get_click_target (const char *app);

/* Has the bus start the app, and nothing more. */
void relay_app_start (GDBusConnection *bus, const char *app);

/* Brings the app to the front, and starts it if it is closed. `token` may be NULL. It fails with
 * G_IO_ERROR_PENDING if the app runs, or is starting, but has not come to the front. */
void relay_app_present_async (GDBusConnection *bus, const char *app, const char *token,
                              GCancellable *cancellable, GAsyncReadyCallback callback,
                              gpointer user_data);
gboolean relay_app_present_finish (GAsyncResult *result, GError **error);
