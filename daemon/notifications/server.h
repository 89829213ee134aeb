/* The notification server: who it is at present, what it reports, and how it differs. */
#pragma once

#include "core/ports/notification-store.h"
#include "notifications/content.h"

#include <gio/gio.h>

#define RELAY_NOTIFICATIONS_NAME "org.freedesktop.Notifications"
#define RELAY_NOTIFICATIONS_PATH "/org/freedesktop/Notifications"

typedef struct RelayServer RelayServer;

/* What a server does that no capability tells. */
typedef enum {
  /* Its notifications lose their actions, or go, when the poster leaves the bus. */
  RELAY_SERVER_NEEDS_POSTER = 1 << 0,
  /* Those of an app with a desktop file go. One of low urgency enters the list without a banner. */
  RELAY_SERVER_DROPS_WITH_POSTER = 1 << 1,
  /* Popups move to a history, where only `resident` ones keep their actions. It does not report
   * when one of those times out. */
  RELAY_SERVER_NEEDS_RESIDENT = 1 << 2,
  /* Replacing one in that history is known to give no popup. */
  RELAY_SERVER_REPLACES_UNSEEN = 1 << 3,
  /* One that is reported expired may still be in a list. */
  RELAY_SERVER_KEEPS_EXPIRED = 1 << 4,
} RelayServerQuirks;

/* The person acted on a notification, or it closed. */
typedef struct {
  RelayPlace place;
  char *key;        /* (nullable): of the action; NULL if it closed */
  char *reply;      /* (nullable): the text that was typed */
  char *token;      /* (nullable): for activation */
  gboolean expired; /* it closed by timing out */
} RelayReport;

/* Called from the main loop, or from relay_server_release(). `server` is a RelayPlace's name. */
typedef struct {
  void (*changed) (const char *server, gpointer user_data); /* NULL: there is none */
  void (*identified) (const char *server, RelayServerQuirks quirks, gpointer user_data);
  /* Returns whether it knows the place. */
  gboolean (*reported) (const RelayReport *report, gpointer user_data);
} RelayServerEvents;

/* A RelayPlace's name for the owner of the server's bus name. Unique names start over with each
 * bus, so it includes the bus's own id. */
char *relay_server_name_new (GDBusConnection *bus, const char *owner);
gboolean relay_place_equal (const RelayPlace *a, const RelayPlace *b);
/* From the answer to GetServerInformation. */
RelayServerQuirks relay_server_get_quirks (const char *name, const char *version);
/* Goes to the server that gave the id, and to no successor of it. */
void relay_server_close (GDBusConnection *bus, const RelayPlace *place);

RelayServer *relay_server_new (GDBusConnection *bus, const RelayServerEvents *events,
                               gpointer user_data);
void relay_server_free (RelayServer *self);

/* Servers broadcast what becomes of everybody's notifications, so listening costs wake-ups.
 * `changed` follows each start. */
void relay_server_set_listening (RelayServer *self, gboolean listening);
/* `identified` follows, with no quirks if that server does not answer. */
void relay_server_identify (RelayServer *self, const char *server);

/* A click can overtake the thread that posts. From `hold` to `release`, reports about unknown
 * places are kept back, and so are those about `replaces`, which may be NULL. */
void relay_server_hold (RelayServer *self, const RelayPlace *replaces);
void relay_server_release (RelayServer *self);

typedef struct RelayPost RelayPost;

typedef struct {
  RelayContent *content;
  const RelayPlace *replaces; /* (nullable): counts only if that server still runs */
  gboolean replaced_is_old;   /* so its popup may have timed out */
  GCancellable *cancellable;  /* spares the server the notification, unless it has been sent */
} RelayPostRequest;

typedef struct {
  GError *error; /* (nullable): if it is set, nothing else counts */
  RelayPlace place;
  RelayServerQuirks quirks;
} RelayPostResult;

typedef void (*RelayPostFunc) (const RelayPostResult *result, gpointer user_data);

/* Whether a notification with these buttons first goes without `resident`, so that the server
 * reports when its popup ends. Until then a replacement is made in place, which keeps a half-typed
 * reply. Then it is to be posted again, quietly, to have its actions in the history. */
gboolean relay_post_awaits_expiry (RelayServerQuirks quirks, GVariant *buttons);

/* `done` is called once from the main loop, and may free the post. */
RelayPost *relay_post_start (GDBusConnection *bus, const RelayPostRequest *request,
                             RelayPostFunc done, gpointer user_data);
/* Blocks for up to `time`, and calls `done` at once if the post has ended by then. */
void relay_post_wait (RelayPost *self, GTimeSpan time);
/* Returns at once; `done` is not called any more. */
void relay_post_free (RelayPost *self);
