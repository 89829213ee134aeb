/* One app's muting and badge, and what is known of its desktop file. */
#pragma once

#include "core/ports/notification-store.h"
#include "notifications/context.h"

#include <gio/gdesktopappinfo.h>

/* Written by app-settings.c alone. */
typedef struct {
  const RelayNotifierContext *context;
  char *app;
  RelayNotificationSettings stored;
  char *name; /* (nullable): in its desktop file; NULL until that was looked for */
  gboolean uninstalled;

  gint64 batch_badge; /* from a message that is not committed yet, or -1 */
  gboolean dirty;
  gboolean status_changed;
} RelayAppSettings;

void relay_app_settings_init (RelayAppSettings *self, const RelayNotifierContext *context,
                              const char *app);
void relay_app_settings_clear (RelayAppSettings *self);
void relay_app_settings_load (RelayAppSettings *self, const RelayNotificationSettings *stored);

gboolean relay_app_settings_is_muted (const RelayAppSettings *self, gint64 date);
/* Returns the desktop file or NULL, and brings `name` and `uninstalled` up to date. */
GDesktopAppInfo *relay_app_settings_check_desktop_file (RelayAppSettings *self);

/* These two commit, and change nothing if that fails. `until` is in seconds since 1970, or 0. */
gboolean relay_app_settings_save_mute (RelayAppSettings *self, gboolean muted, gint64 until,
                                       GError **error);
gboolean relay_app_settings_save_badge (RelayAppSettings *self, guint32 badge, GError **error);

/* These are stored by the next write. The first counts only if that is committed. */
void relay_app_settings_set_batch_badge (RelayAppSettings *self, guint32 badge);
void relay_app_settings_set_asked_to_sign_in (RelayAppSettings *self, gboolean asked);
/* Clears what belonged to the account that the app has left. */
void relay_app_settings_leave_account (RelayAppSettings *self);

/* Ends a timed mute that is over, or lowers `wake_at` to its end. Returns whether the app's status
 * has changed since the last call. */
gboolean relay_app_settings_reconcile (RelayAppSettings *self, gint64 *wake_at);

gboolean relay_app_settings_is_dirty (const RelayAppSettings *self);
/* Inside a transaction, whose outcome the second call gives. */
void relay_app_settings_write (RelayAppSettings *self);
void relay_app_settings_end_write (RelayAppSettings *self, gboolean stored);
