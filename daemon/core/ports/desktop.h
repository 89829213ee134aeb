/* What the core tells and asks the desktop, which alone decides about notifications. No call
 * blocks, fails or calls the listener. `app` is the full name, `ID` or `ID/profile`, of an app that
 * is signed in. `offer` and `write_batch` belong inside a transaction, all others outside. */
#pragma once

#include "appwrite/envelope.h"
#include "core/ports/store.h"

typedef struct RelayDesktop RelayDesktop;

/* One message, for all the apps that it is offered to. The core sets the first two fields, zeroes
 * the rest, and clears `envelope` after the last offer. */
typedef struct {
  const RelayMessage *message;
  const char *id;            /* (nullable): its `messageId` */
  AppwriteEnvelope envelope; /* parsed by the desktop, when the first app needs it */
  gboolean parsed;
} RelayArrival;

/* Why push has stopped, where only the person can help. */
typedef enum {
  RELAY_ALERT_SIGN_IN,        /* one notification for each app */
  RELAY_ALERT_KEYRING_LOCKED, /* one notification for all the apps that have it */
  RELAY_ALERT_DISK_FULL,      /* the same, and muting does not stop it */
} RelayAlert;

/* What a SignIn changes. */
typedef enum {
  RELAY_SAME_ACCOUNT,
  RELAY_OTHER_URL,  /* notifications, badge and alerts go */
  RELAY_OTHER_USER, /* and the muting too */
} RelayAccountChange;

/* The desktop's keys of GetStatus. */
typedef struct {
  gboolean muted;
  gint64 muted_until; /* seconds since 1970, or 0 */
  guint32 badge;
  const char *name; /* never NULL; lasts until the next call */
  gboolean uninstalled;
} RelayDesktopStatus;

/* Called from the main loop or from a D-Bus method, outside any transaction. */
typedef struct {
  /* A field of the app's RelayDesktopStatus has changed. */
  void (*status_changed) (const char *app, gpointer user_data);
  /* The app has gained or lost the focus. */
  void (*focus_changed) (const char *app, gpointer user_data);
  /* A click or a button has committed an entry to the app's inbox. Returns whether a Receive was
   * waiting, in which case the app need not be started. */
  gboolean (*entry_added) (const char *app, gpointer user_data);
  /* The person clicked the keyring's alert, so the keyring may prompt again. */
  void (*unlock_requested) (gpointer user_data);
  /* Whether the app is known to run, so that it need not be launched. */
  gboolean (*is_running) (const char *app, gpointer user_data);
  /* The person wants an app signed out that cannot be started. It may call `signed_out` at once. */
  void (*sign_out_requested) (const char *app, gpointer user_data);
} RelayDesktopListener;

struct RelayDesktop {
  /* Starts the app by D-Bus activation, unless the person has forbidden that. */
  void (*wake) (RelayDesktop *self, const char *app);

  /* NULL removes the listener. */
  void (*set_listener) (RelayDesktop *self, const RelayDesktopListener *listener,
                        gpointer user_data);

  /* A message that is new to the app, whatever the subscription's options say. Its id has been
   * noted in the store. */
  void (*offer) (RelayDesktop *self, const char *app, gint64 inbox,
                 const RelayTopicOptions *options, RelayArrival *arrival);
  /* The last call before the commit of each batch. */
  void (*write_batch) (RelayDesktop *self);
  /* Follows that commit at once, and says whether it worked. */
  void (*end_batch) (RelayDesktop *self, gboolean stored);

  /* Each follows its commit. At the end of a session the notifications and the badge go, while
   * muting and alerts stay; that call may be repeated. */
  void (*signed_in) (RelayDesktop *self, const char *app, RelayAccountChange change);
  void (*session_ended) (RelayDesktop *self, const char *app);
  void (*signed_out) (RelayDesktop *self, const char *app);

  /* Cheap to repeat: the person is told once until the alert is lowered, and of the sign-in at each
   * login until they have clicked or dismissed that. A muted app's alert may be ignored, so raise
   * it at each reconcile for as long as it applies. A sign-out lowers all. */
  void (*set_alert) (RelayDesktop *self, const char *app, RelayAlert alert, gboolean raised);
  /* A notification of the daemon's own, in the user's language. It is shown once for as long as
   * `key` has that text. A NULL `summary` withdraws it. */
  void (*set_notice) (RelayDesktop *self, const char *key, const char *summary, const char *body);

  /* Looks at the app's desktop file, so it is for GetStatus and not for each reconcile. */
  void (*read_status) (RelayDesktop *self, const char *app, RelayDesktopStatus *status);
  gboolean (*is_focused) (RelayDesktop *self, const char *app);

  /* The machine has slept, so a timed mute may be over. */
  void (*resumed) (RelayDesktop *self);
};
