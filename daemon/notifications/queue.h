/* One app's waiting notifications: which is posted next, which are only counted, and when to try
 * again. A `fate` is the word that the trace gives a message. */
#pragma once

#include "notifications/tray.h"

/* How many ordinary notifications of an app wait in full. Critical ones have as many places of
 * their own, and so have replacements of those that were never shown. */
#define RELAY_MAX_WAITING_NOTIFICATIONS 16
/* The longest that the rate limit holds back a replacement. Its image may take 3 seconds more. */
#define RELAY_REPLACEMENT_TIMEOUT (6 * G_TIME_SPAN_SECOND)

typedef struct RelayQueue RelayQueue;

/* Gives the app's desktop file or NULL, and returns FALSE if the app is uninstalled. */
typedef gboolean (*RelayFindAppFunc) (gpointer user_data, RelayDesktopFile **file);

/* `app` and `tray` must outlive it. */
RelayQueue *relay_queue_new (const RelayNotifierContext *context, const char *app, RelayTray *tray,
                             RelayFindAppFunc find_app, gpointer user_data);
void relay_queue_free (RelayQueue *self);
void relay_queue_load_count (RelayQueue *self, const RelayTopicCount *stored);

/* As relay_app_policy_offer(), for a message that is parsed and is to give a notification. */
void relay_queue_add_message (RelayQueue *self, const RelayTopicOptions *options,
                              const RelayArrival *arrival, RelayMessage **copy);
gboolean relay_queue_has_work (const RelayQueue *self);

/* Returns what to post now, and its content, both borrowed. Otherwise it returns NULL, and lowers
 * `wake_at` if there is a time at which that may change. Nothing of the app may be being posted. */
RelayNotification *relay_queue_next (RelayQueue *self, RelayContent **content, gint64 *wake_at);
/* Tells what became of it, unless it is GONE. */
void relay_queue_end_post (RelayQueue *self, RelayNotification *notification, RelayContent *content,
                           const RelayPostResult *result);
/* In place of relay_queue_next(), while there is no server. Returns whether any waits. */
gboolean relay_queue_wait_for_server (RelayQueue *self, gint64 *wake_at);
/* A new server has come. */
void relay_queue_retry_now (RelayQueue *self);

/* Those that fit, or all for NULL, whether they are shown, waiting or counted. */
void relay_queue_withdraw (RelayQueue *self, const RelayMatch *match);
/* Withdraws those of all messages, and leaves no room for a late press. */
void relay_queue_clear_messages (RelayQueue *self);
/* Removes all that waits, counted or in full. */
void relay_queue_drop_waiting (RelayQueue *self, const char *fate);

/* These include the tray. The second belongs inside a transaction, whose outcome the third gives.
 */
gboolean relay_queue_is_dirty (const RelayQueue *self);
void relay_queue_write (RelayQueue *self);
void relay_queue_end_write (RelayQueue *self, gboolean stored);
