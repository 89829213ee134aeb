/* The part of the store that holds notifications, and what apps have set for them. Every call
 * belongs inside a transaction, whose commit reports any failure. */
#pragma once

#include "core/ports/message.h"

typedef struct RelayStore RelayStore;

typedef enum {
  RELAY_NOTIFICATION_MESSAGE,
  RELAY_NOTIFICATION_SUMMARY, /* counts the messages of a flood */
  RELAY_NOTIFICATION_SIGN_IN, /* asks the person to sign in again */
  RELAY_NOTIFICATION_NOTICE,  /* the daemon's own, known by its tag; never stored */
} RelayNotificationKind;

/* The values are stored on disk. */
typedef enum {
  RELAY_NOTIFICATION_WAITING = 0,
  RELAY_NOTIFICATION_SHOWN = 1,
  RELAY_NOTIFICATION_EXPIRED = 2,   /* timed out, but perhaps still in the server's history */
  RELAY_NOTIFICATION_RESTORING = 3, /* was shown, and is to be posted again quietly */
  RELAY_NOTIFICATION_CLOSED = 4,    /* kept a moment longer, for a press that is on its way */
  RELAY_NOTIFICATION_GONE = 5,
} RelayNotificationState;

/* What became of the earlier notification with the same tag. The values are stored on disk. */
typedef enum {
  RELAY_REPLACES_NOTHING = 0,
  RELAY_REPLACES_SHOWN = 1,
  RELAY_REPLACES_UNSHOWN = 2, /* it waited or was counted, so this one is a new popup */
} RelayReplacement;

/* Where a notification is on screen. */
typedef struct {
  char *server; /* (nullable): names one run of one notification server */
  guint32 id;   /* as that server gave it */
} RelayPlace;

/* A notification without its message. */
typedef struct {
  gint64 id; /* never used twice; 0 until it is stored */
  RelayNotificationKind kind;
  RelayNotificationState state;
  gint64 created; /* µs since 1970 */

  char *topic;          /* (nullable) */
  char *tag;            /* (nullable) */
  char *message_id;     /* (nullable) */
  char *fallback_title; /* (nullable): the subscription's `title` */
  gboolean report_opened;
  gboolean critical;
  RelayReplacement replacement;

  /* As it was posted. */
  RelayPlace place;
  guint64 count;     /* of a summary */
  GVariant *buttons; /* (nullable): RELAY_BUTTONS_TYPE */
  char *image_path;  /* (nullable) */

  guint crashes; /* how many runs of the daemon ended while they were preparing it */
} RelayNotificationRecord;

/* For each button: id, label, present, reply, placeholder. */
#define RELAY_BUTTONS_TYPE "a(ssbbs)"

/* The message of a notification, and where it came from. */
typedef struct {
  RelayMessage message;
  gint64 inbox;
  char *push_url;
  char *endpoint; /* empty when there is none */
} RelayNotificationBody;

typedef struct {
  gboolean muted;
  gint64 muted_until; /* seconds since 1970; 0 for no end */
  guint32 badge;
  gboolean had_desktop_file;
  gboolean asked_to_sign_in; /* and the person has clicked or dismissed that */
  char *name;                /* as its desktop file last gave it, or empty */
} RelayNotificationSettings;

/* The messages of one topic that a summary stands for. */
typedef struct {
  const char *topic;
  guint64 count;
  guint64 shown;  /* how many of them the summary on screen includes */
  gint64 updated; /* µs since 1970 */
} RelayTopicCount;

/* The strings are borrowed. */
typedef struct {
  void (*settings) (const char *app, const RelayNotificationSettings *settings, gpointer user_data);
  void (*notification) (const char *app, const RelayNotificationRecord *record, gpointer user_data);
  void (*count) (const char *app, const RelayTopicCount *count, gpointer user_data);
} RelayNotificationVisitor;

/* Notifications come oldest first. One of an account that its app has left comes as GONE. */
void relay_store_load_notifications (RelayStore *self, const RelayNotificationVisitor *visitor,
                                     gpointer user_data);

/* Adds it to the app's current account and returns its id. `message` may be NULL. */
gint64 relay_store_add_notification (RelayStore *self, const char *app,
                                     const RelayNotificationRecord *record,
                                     const RelayMessage *message);
/* Writes its state, its crashes and how it was posted. */
void relay_store_update_notification (RelayStore *self, const RelayNotificationRecord *record,
                                      gboolean keep_message);
void relay_store_set_notification_crashes (RelayStore *self, gint64 id, guint crashes);
void relay_store_remove_notification (RelayStore *self, gint64 id);

/* Returns NULL for a notification that is gone, or that has no message. */
RelayNotificationBody *relay_store_read_notification (RelayStore *self, gint64 id);
void relay_notification_body_free (RelayNotificationBody *body);

/* A count of 0 removes the topic. */
void relay_store_save_topic_count (RelayStore *self, const char *app, const RelayTopicCount *count);

void relay_store_save_notification_settings (RelayStore *self, const char *app,
                                             const RelayNotificationSettings *settings);

/* NULL removes the category. */
void relay_store_save_buttons (RelayStore *self, const char *app, const char *category,
                               GVariant *buttons);
/* Those of `category`, which may be NULL, or else those of "", or else NULL. */
GVariant *relay_store_read_buttons (RelayStore *self, const char *app, const char *category);
guint relay_store_count_other_categories (RelayStore *self, const char *app, const char *category);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (RelayNotificationBody, relay_notification_body_free)
