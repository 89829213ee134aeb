/* One app's notifications, from waiting to gone. Memory leads and the store follows, so that a
 * flood costs no statement for each message and a failing disk causes no repeat. */
#pragma once

#include "core/ports/message.h"
#include "core/ports/notification-store.h"

#include "notifications/match.h"
#include "notifications/server.h"

RelayMessage *relay_message_copy_new (const RelayMessage *message);
void relay_message_copy_unref (RelayMessage *copy);

/* Some servers never report a notification closed. */
#define RELAY_MAX_SHOWN 64
/* How long a notification with buttons stays CLOSED. */
#define RELAY_LATE_PRESS_TIME (2 * G_TIME_SPAN_SECOND)

/* How long one with a reply field stays after another has popped up in its stead. Closing it would
 * discard a half-typed reply, and Plasma does not tell whether there is one. */
#define RELAY_TYPING_TIME (2 * G_TIME_SPAN_MINUTE)

typedef struct RelayTray RelayTray;

/* Reference-counted, and written by tray.c alone. Its topic, tag and id are match keys. */
typedef struct {
  RelayNotificationRecord record;
  RelayMessage *unstored; /* (owned) (nullable): its message, until the batch is committed */
  GCancellable *posting;  /* (owned) (nullable): while it is being posted */
  gint64 since;           /* monotonic: when it came, popped up or closed; 0 for long ago */
  gint64 close_at;        /* monotonic, or 0 */
  guint64 serial;         /* its place in the order of the app's messages */
  char *title;            /* (nullable): for a summary to show */
  RelayContent *content;  /* (owned) (nullable): of a notice, or of one with a reply field */
  gboolean has_reply_field;
  gboolean timed_out; /* it has been restored in Plasma's history, never to expire again */
  gboolean inherited; /* from an earlier run, and not yet posted by this one */
  gboolean keep_message;
  gboolean stored;
  gboolean dirty;
} RelayNotification;

RelayNotification *relay_notification_ref (RelayNotification *self);
void relay_notification_unref (RelayNotification *self);
/* Whether it is to be posted. */
gboolean relay_notification_is_pending (const RelayNotification *self);

/* `app` must outlive it. */
RelayTray *relay_tray_new (const RelayNotifierContext *context, const char *app);
void relay_tray_free (RelayTray *self);

/* RelayNotification items, oldest first. Any change to one of them may remove others. */
const GPtrArray *relay_tray_get_items (const RelayTray *self);
/* The same in a new array, for a loop that changes them. Some may be GONE by their turn. */
GPtrArray *relay_tray_dup_items (const RelayTray *self);
guint relay_tray_count (const RelayTray *self, RelayNotificationState state);
/* The newest one in that state that `record` would replace: by tag, or by kind for those without a
 * message. */
RelayNotification *relay_tray_find_replaced (const RelayTray *self,
                                             const RelayNotificationRecord *record,
                                             RelayNotificationState state);

/* Any of that kind, in whatever state. */
RelayNotification *relay_tray_find_kind (const RelayTray *self, RelayNotificationKind kind);

/* For a message that is only counted. */
guint64 relay_tray_take_serial (RelayTray *self);
/* These copy `record` and `title`. `message` is NULL or from relay_message_copy_new(). */
RelayNotification *relay_tray_add (RelayTray *self, const RelayNotificationRecord *record,
                                   RelayMessage *message, const char *title);
void relay_tray_load (RelayTray *self, const RelayNotificationRecord *record);

/* Takes `content`. It is in place of any earlier notice with that key. */
void relay_tray_add_notice (RelayTray *self, const char *key, RelayContent *content);

/* Returns what is cancelled if the notification is removed before the post ends. */
GCancellable *relay_tray_begin_post (RelayTray *self, RelayNotification *notification);
/* Unless the post has failed, what it replaces is closed. */
void relay_tray_end_post (RelayTray *self, RelayNotification *notification, RelayContent *content,
                          const RelayPostResult *result);
/* The daemon has survived preparing it. */
void relay_tray_clear_crashes (RelayTray *self, RelayNotification *notification);
/* For EXPIRED and RESTORING. */
void relay_tray_set_state (RelayTray *self, RelayNotification *notification,
                           RelayNotificationState state);
void relay_tray_restore_timed_out (RelayTray *self, RelayNotification *notification);
/* Its server has gone. It counts as SHOWN, at a place whose server has the empty name. */
void relay_tray_forget_place (RelayTray *self, RelayNotification *notification);

/* Takes it off the screen, or out of the queue. */
void relay_tray_withdraw (RelayTray *self, RelayNotification *notification);
/* Withdraws and removes those of that kind, and with that tag unless it is NULL. */
void relay_tray_withdraw_kind (RelayTray *self, RelayNotificationKind kind, const char *tag);
/* It has left the screen. */
void relay_tray_mark_closed (RelayTray *self, RelayNotification *notification);
/* Makes it GONE at once, and tells the server nothing. */
void relay_tray_remove (RelayTray *self, RelayNotification *notification);
/* Removes it after a click or a press, with any that it has just replaced. With `keep_stored`, its
 * row is left to the responder, which needs the message until the press is stored. */
void relay_tray_remove_answered (RelayTray *self, RelayNotification *notification,
                                 gboolean keep_stored);
/* Withdraws or removes those whose time is up, and lowers `wake_at` to when the next one's is. */
void relay_tray_close_due (RelayTray *self, gint64 *wake_at);

gboolean relay_tray_is_dirty (const RelayTray *self);
/* Inside a transaction, whose outcome the second call gives. */
void relay_tray_write (RelayTray *self);
void relay_tray_end_write (RelayTray *self, gboolean stored);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayNotification, relay_notification_unref)
