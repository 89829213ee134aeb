/* One app's notifications, from waiting to gone. Memory leads and the store follows, so that a
 * flood costs no statement for each message and a failing disk causes no repeat. */
#pragma once

#include "core/ports/message.h"
#include "core/ports/notification-store.h"
#include "notifications/context.h"
#include "notifications/match.h"

RelayMessage *relay_message_copy_new (const RelayMessage *message);
RelayMessage *relay_message_copy_ref (RelayMessage *copy);
void relay_message_copy_unref (RelayMessage *copy);

/* Some servers never report a notification closed. */
#define RELAY_MAX_SHOWN 64
/* How long a notification with buttons stays CLOSED. */
#define RELAY_LATE_PRESS_TIME (2 * G_TIME_SPAN_SECOND)

typedef struct RelayTray RelayTray;

/* Reference-counted, and written by tray.c alone. Its topic, tag and id are match keys. */
typedef struct {
  RelayNotificationRecord record;
  RelayMessage *unstored; /* (owned) (nullable): its message, until the batch is committed */
  GCancellable *posting;  /* (owned) (nullable): while it is being posted */
  gint64 since;           /* monotonic: when it came, popped up or closed; 0 for long ago */
  gboolean inherited;     /* from an earlier run, and not yet posted by this one */
  gboolean keep_message;
  gboolean stored;
  gboolean dirty;
} RelayNotification;

/* How a notification came to be on screen. */
typedef struct {
  const RelayPlace *place;
  GVariant *buttons;      /* (nullable) */
  const char *image_path; /* (nullable) */
  gboolean may_be_restored;
} RelayPosted;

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

/* Both copy `record`. `message` is NULL or from relay_message_copy_new(). */
RelayNotification *relay_tray_add (RelayTray *self, const RelayNotificationRecord *record,
                                   RelayMessage *message);
void relay_tray_load (RelayTray *self, const RelayNotificationRecord *record);

/* Returns what is cancelled if the notification is removed before the post ends. */
GCancellable *relay_tray_begin_post (RelayTray *self, RelayNotification *notification);
/* `posted` is NULL after a failure. Otherwise what it replaces is closed. */
void relay_tray_end_post (RelayTray *self, RelayNotification *notification,
                          const RelayPosted *posted);
/* The daemon has survived preparing it. */
void relay_tray_clear_crashes (RelayTray *self, RelayNotification *notification);
/* For EXPIRED and RESTORING. */
void relay_tray_set_state (RelayTray *self, RelayNotification *notification,
                           RelayNotificationState state);

/* Takes it off the screen, or out of the queue. */
void relay_tray_withdraw (RelayTray *self, RelayNotification *notification);
/* It has left the screen. */
void relay_tray_mark_closed (RelayTray *self, RelayNotification *notification);
/* Makes it GONE at once, and tells the server nothing. */
void relay_tray_remove (RelayTray *self, RelayNotification *notification);
/* Removes those that have been CLOSED long enough, and returns when the next one has. */
gint64 relay_tray_remove_closed (RelayTray *self);

gboolean relay_tray_is_dirty (const RelayTray *self);
/* Inside a transaction, whose outcome the second call gives. */
void relay_tray_write (RelayTray *self);
void relay_tray_end_write (RelayTray *self, gboolean stored);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayNotification, relay_notification_unref)
