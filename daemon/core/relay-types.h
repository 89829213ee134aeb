/* The arguments, results and signals of the calls in relay.h. */
#pragma once

#include "core/ports/desktop.h"

typedef enum {
  RELAY_STATE_SIGNED_OUT,
  RELAY_STATE_IDLE,
  RELAY_STATE_CONNECTING,
  RELAY_STATE_CONNECTED,
  RELAY_STATE_OFFLINE,
  RELAY_STATE_NEEDS_CREDENTIAL,
} RelayState;

typedef struct {
  void (*state_changed) (const char *app, RelayState state, gpointer user_data);
  void (*status_changed) (const char *app, gpointer user_data);
  void (*subscriptions_changed) (const char *app, gpointer user_data);
  void (*messages_available) (const char *app, gpointer user_data);
  void (*credential_expiring) (const char *app, gint64 expires, gpointer user_data);
  void (*connections_changed) (guint connections, gpointer user_data);
} RelayListener;

/* Each of these three is called exactly once, possibly before the call returns. With an error,
 * there is no result. */
typedef void (*RelayDoneFunc) (const GError *error, gpointer user_data);
typedef void (*RelaySubscribeFunc) (const char *const *topics, const GError *error,
                                    gpointer user_data);
/* `entries` holds RelayEntry items. */
typedef void (*RelayReceiveFunc) (GPtrArray *entries, const GError *error, gpointer user_data);

/* The options of subscriptions that a call gives; the others stay as they are. */
typedef struct {
  guint given;       /* RelayTopicFlags */
  guint flags;       /* the values of those */
  const char *title; /* (nullable); empty for none */
} RelayTopicChange;

typedef struct {
  RelayTopicChange change;
  gboolean wait;
  gboolean exclusive; /* SetSubscriptions: the app's other topics are dropped */
} RelaySubscribeOptions;

typedef enum {
  RELAY_PRESSES_DEFAULT, /* a call that only looks sees them all, and any other takes them */
  RELAY_PRESSES_TAKE,
  RELAY_PRESSES_LEAVE_OUT,
} RelayPresses;

typedef struct {
  guint64 after;
  gint64 timeout; /* µs, or RELAY_NEVER */
  guint limit;
  gboolean acknowledge;
  RelayPresses presses;
  /* The presses that do not fit both are left out. */
  guint64 presses_after;
  GStrv press_topics; /* (nullable): filters; NULL for all */
} RelayReadOptions;

typedef enum {
  RELAY_GRANT_PENDING,
  RELAY_GRANT_ACTIVE,
  RELAY_GRANT_DENIED,
} RelayGrant;

typedef struct {
  const char *topic;
  const RelayTopicOptions *options;
  RelayGrant grant;
  guint qos; /* when active */
} RelaySubscriptionStatus;

/* What it points to lasts until the next call. A signed-out app has only its state. */
typedef struct {
  RelayState state;
  const char *reason;
  const RelayAppRecord *record;
  const char *client_id;
  const char *session_id;
  const char *credential_store;
  gboolean keyring_locked;
  const char *target;
  const char *target_error;
  RelayCounters counters;
  RelayDesktopStatus desktop;
  GArray *subscriptions; /* (owned): RelaySubscriptionStatus, sorted by topic */
} RelayStatus;

static inline void
relay_status_clear (RelayStatus *status)
{
  g_clear_pointer (&status->subscriptions, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RelayStatus, relay_status_clear)
