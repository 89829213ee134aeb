/* The part of the store that holds notices: notifications that are still to be shown or clicked.
 * Every call belongs inside a transaction, whose commit reports any failure. */
#pragma once

#include "core/ports/message.h"

typedef struct RelayStore RelayStore;

/* The tags of the two notices that have no message. No message can have them, as they are not
 * UTF-8. One asks the person to sign in again; the other counts the messages that were folded. */
#define RELAY_SIGN_IN_TAG "\xffsign-in"
#define RELAY_FOLD_TAG "\xffmore"

/* How many ordinary notices of an app wait in full, and how many critical ones. */
#define RELAY_MAX_WAITING_NOTIFICATIONS 16

typedef struct {
  const RelayMessage *message; /* NULL for the sign-in notice */
  const char *tag;             /* (nullable) */
  const char *fallback_title;  /* (nullable): the subscription's `title` */
  gboolean report_opened;      /* the subscription's `opened` */
  gboolean critical;
  gint64 created; /* µs since 1970 */
} RelayNotification;

/* It takes the place of a waiting notice with the same tag. When too many wait, it is folded. */
void relay_store_add_notification (RelayStore *self, gint64 inbox, const RelayNotification *notice);
/* Those with that tag, or all for NULL. */
void relay_store_remove_notifications (RelayStore *self, const char *app, const char *tag);

/* The rest is for the desktop. */

/* Where a notification is on screen. */
typedef struct {
  char *server; /* names one run of one notification server */
  guint32 id;   /* as that server gave it */
} RelayPlace;

/* A stored notice without its message. */
typedef struct {
  gint64 id; /* never used twice */
  char *tag; /* (nullable) */
  gboolean critical;
  guint64 count;    /* of the messages that a fold stands for */
  RelayPlace place; /* empty while it waits */
} RelayNotificationHead;

typedef struct {
  RelayMessage message; /* its topic is NULL where there is none */
  char *fallback_title; /* (nullable) */
  gboolean report_opened;
  char *account_url;
  gint64 inbox;
} RelayNotificationBody;

gint64 relay_store_find_current_inbox (RelayStore *self, const char *app);
GStrv relay_store_list_apps_with_notifications (RelayStore *self);
/* Both return RelayNotificationHead items, oldest first. */
GPtrArray *relay_store_list_waiting_notifications (RelayStore *self, const char *app);
GPtrArray *relay_store_list_shown_notifications (RelayStore *self, const char *app);
/* Returns NULL for a notice that is gone. */
RelayNotificationBody *relay_store_read_notification (RelayStore *self, gint64 id);
void relay_notification_body_free (RelayNotificationBody *body);

/* Replaces a waiting notice by one more in the count of its app's waiting fold. */
void relay_store_fold_notification (RelayStore *self, gint64 id);
/* A fold goes on counting while it is being posted. `taken` is its count as it was read; both calls
 * leave the rest waiting. `count` is the number on screen. */
void relay_store_mark_notification_shown (RelayStore *self, gint64 id, const RelayPlace *place,
                                          guint64 count, guint64 taken);
void relay_store_remove_notification (RelayStore *self, gint64 id, guint64 taken);
void relay_store_expire_waiting_notifications (RelayStore *self, const char *app,
                                               gint64 created_before);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayNotificationBody, relay_notification_body_free)
