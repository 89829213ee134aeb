/* Apps as the desktop knows them. `app` is `ID` or `ID/profile`. */
#pragma once

#include <gio/gdesktopappinfo.h>

/* Returns NULL for an app without a desktop file. */
GDesktopAppInfo *relay_app_load_desktop_file (const char *app);

/* Has the bus start the app, and nothing more. */
void relay_app_start (GDBusConnection *bus, const char *app);

/* Brings the app to the front, and starts it if it is closed. `token` may be NULL. */
void relay_app_present_async (GDBusConnection *bus, const char *app, const char *token,
                              GCancellable *cancellable, GAsyncReadyCallback callback,
                              gpointer user_data);
gboolean relay_app_present_finish (GAsyncResult *result, GError **error);
