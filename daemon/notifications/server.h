/* The notification server: who it is at present, how it differs, posting to it, and what it
 * reports. */
#pragma once

#include "notifications/content.h"

#define RELAY_NOTIFICATIONS_NAME "org.freedesktop.Notifications"
#define RELAY_NOTIFICATIONS_PATH "/org/freedesktop/Notifications"

typedef struct RelayServer RelayServer;

typedef enum {
  RELAY_SERVER_UNKNOWN, /* nobody listens, or the answer is on its way */
  RELAY_SERVER_ABSENT,
  RELAY_SERVER_READY,
} RelayServerState;

/* Where a server differs from others. */
typedef enum {
  /* Its notifications lose their actions, or go, when the poster leaves the bus. */
  RELAY_SERVER_NEEDS_POSTER = 1 << 0,
  /* Posting one of its notifications again gives no popup. */
  RELAY_SERVER_RESTORES = 1 << 1,
  /* A new one of low urgency gives no popup either. */
  RELAY_SERVER_HAS_QUIET_URGENCY = 1 << 2,
  /* Popups move to a history, and it does not say when. */
  RELAY_SERVER_HAS_HISTORY = 1 << 3,
  /* One that is reported expired may still be in a list. */
  RELAY_SERVER_KEEPS_EXPIRED = 1 << 4,
  /* A `resident` one gives no popup while its app has the focus. */
  RELAY_SERVER_HIDES_RESIDENT = 1 << 5,
  /* It claims `inline-reply` even when that is off, and then shows no such button. */
  RELAY_SERVER_FEIGNS_REPLY = 1 << 6,
  /* It reads tags in the body, but shows entities as they are written. */
  RELAY_SERVER_LACKS_ENTITIES = 1 << 7,
} RelayServerQuirks;

/* As NotificationClosed gives them. */
typedef enum {
  RELAY_CLOSE_EXPIRED = 1,
  RELAY_CLOSE_DISMISSED = 2,
} RelayCloseReason;

/* The person acted on a notification, or it closed. */
typedef struct {
  RelayPlace place;
  char *key;   /* (nullable): of the action; NULL if it closed */
  char *reply; /* (nullable): the text that was typed */
  char *token; /* (nullable): for activation */
  RelayCloseReason reason;
} RelayReport;

typedef struct {
  RelayContent *content;
  const RelayPlace *replaces; /* (nullable): counts only if that server still runs */
  gboolean never_expires;
  GCancellable *cancellable; /* (nullable): spares the server it, unless it has been sent */
} RelayPostRequest;

typedef struct {
  gboolean forbidden; /* the person does not let the app notify, so it was not posted */
  GError *error;      /* (nullable) */
  RelayPlace place;
  RelayServerQuirks quirks;
  gboolean has_reply_field;
} RelayPostResult;

/* Called from the main loop, or from the calls that wait for a post or free the server. */
typedef struct {
  /* `server` is the name that its places have, or NULL when the last one has gone. */
  void (*changed) (const char *server, gpointer user_data);
  void (*posted) (const RelayPostResult *result, gpointer user_data);
  /* Returns whether it knows the place. */
  gboolean (*reported) (const RelayReport *report, gpointer user_data);
} RelayServerEvents;

gboolean relay_place_equal (const RelayPlace *a, const RelayPlace *b);
/* Goes to the server that gave the id, and to no successor of it. */
void relay_server_close (GDBusConnection *bus, const RelayPlace *place);

RelayServer *relay_server_new (const RelayNotifierContext *context, const RelayServerEvents *events,
                               gpointer user_data);
/* Abandons a post that is under way. */
void relay_server_free (RelayServer *self);

/* Servers broadcast what becomes of everybody's notifications, so listening costs wake-ups.
 * `changed` follows each start. */
void relay_server_set_listening (RelayServer *self, gboolean listening);
RelayServerState relay_server_get_state (const RelayServer *self);
/* Of the one that was seen last. */
RelayServerQuirks relay_server_get_quirks (const RelayServer *self);

/* Something waits while there is no server. Lowers `wake_at` to when it is to be called again. */
void relay_server_summon (RelayServer *self, gint64 *wake_at);

/* One at a time. `posted` follows, however long the server takes. */
void relay_server_post (RelayServer *self, const RelayPostRequest *request);
/* Blocks for up to `time`. Returns whether no post is under way any more. */
gboolean relay_server_wait_for_post (RelayServer *self, GTimeSpan time);
