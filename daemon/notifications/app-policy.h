/* Everything about one app's notifications: its muting, badge and desktop file, what its callers
 * show themselves, and from these the decision whether a message gives a notification. */
#pragma once

#include "notifications/queue.h"

typedef struct RelayAppPolicy RelayAppPolicy;

RelayAppPolicy *relay_app_policy_new (const RelayNotifierContext *context, const char *app);
void relay_app_policy_free (RelayAppPolicy *self);
void relay_app_policy_load_settings (RelayAppPolicy *self, const RelayNotificationSettings *stored);
void relay_app_policy_load_notification (RelayAppPolicy *self,
                                         const RelayNotificationRecord *record);

const char *relay_app_policy_get_app (const RelayAppPolicy *self);
RelayTray *relay_app_policy_get_tray (const RelayAppPolicy *self);
RelayQueue *relay_app_policy_get_queue (const RelayAppPolicy *self);
guint32 relay_app_policy_get_badge (const RelayAppPolicy *self);
/* Whether it is muted or uninstalled. */
gboolean relay_app_policy_is_silenced (const RelayAppPolicy *self);
void relay_app_policy_read_status (RelayAppPolicy *self, RelayDesktopStatus *status);

/* Inside the batch's transaction. `copy` belongs to the caller, who starts it as NULL and keeps it
 * for as long as `arrival->parsed` shows that the message is the same. */
void relay_app_policy_offer (RelayAppPolicy *self, gint64 inbox, const RelayTopicOptions *options,
                             RelayArrival *arrival, RelayMessage **copy);

/* Whether the person should be asked to sign in again, and that they have clicked or dismissed the
 * request, so that it does not come at the next login. */
void relay_app_policy_set_sign_in_due (RelayAppPolicy *self, gboolean due);
void relay_app_policy_note_sign_in_seen (RelayAppPolicy *self);

void relay_app_policy_signed_in (RelayAppPolicy *self, RelayAccountChange change);
/* Takes back all that the user's messages have left: notifications, images and the badge. */
void relay_app_policy_clear_messages (RelayAppPolicy *self);
/* The same, and every other notification too. */
void relay_app_policy_leave_account (RelayAppPolicy *self);

/* These two commit, and change nothing if that fails. `until` is in seconds since 1970, or 0. */
gboolean relay_app_policy_save_mute (RelayAppPolicy *self, gboolean muted, gint64 until,
                                     GError **error);
gboolean relay_app_policy_save_badge (RelayAppPolicy *self, guint32 badge, GError **error);

gboolean relay_app_policy_is_focused (const RelayAppPolicy *self);
/* Whether some caller has the focus, or has said what it shows. */
gboolean relay_app_policy_has_callers (const RelayAppPolicy *self);
void relay_app_policy_set_focused (RelayAppPolicy *self, const char *caller, gboolean focused);
/* Takes `match`, which may be NULL. */
void relay_app_policy_set_visible (RelayAppPolicy *self, const char *caller, RelayMatch *match);

/* Lowers `wake_at` to when it has more to do. Returns whether the app's status has changed since
 * the last call. */
gboolean relay_app_policy_reconcile (RelayAppPolicy *self, gint64 *wake_at);

gboolean relay_app_policy_is_dirty (const RelayAppPolicy *self);
/* Inside a transaction, whose outcome the second call gives. */
void relay_app_policy_write (RelayAppPolicy *self);
void relay_app_policy_end_write (RelayAppPolicy *self, gboolean stored);
