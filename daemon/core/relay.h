/* The core as the bus and main see it. A call edits what is wanted and may park its reply; the work
 * follows from the main loop. Errors are PUSH_RELAY_ERROR, and a call that fails changes nothing.
 * No callback may call back into the core. */
#pragma once

#include "core/ports/clock.h"
#include "core/ports/desktop.h"
#include "core/ports/secret-store.h"
#include "core/ports/store.h"
#include "core/sign-in-options.h"
#include "net/transport.h"

typedef struct Relay Relay;

/* All borrowed, for as long as the relay lives. */
typedef struct {
  RelayClock *clock;
  RelayConnector *connector;
  RelayStore *store;
  RelaySecretStore *secrets;
  RelayDesktop *desktop;
  const char *install_id;
  guint keep_alive; /* seconds */
} RelayContext;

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
  void (*subscriptions_changed) (const char *app, gpointer user_data);
  void (*messages_available) (const char *app, gpointer user_data);
  void (*credential_expiring) (const char *app, gint64 expires, gpointer user_data);
  void (*connections_changed) (guint connections, gpointer user_data);
} RelayListener;

/* Loads what was stored, and resumes it once the main loop runs. */
Relay *relay_new (const RelayContext *context, const RelayListener *listener, gpointer user_data,
                  GError **error);
/* Waiting calls end as cancelled. */
void relay_free (Relay *self);

/* Apps */

gboolean relay_sign_in (Relay *self, const char *name, const RelaySignInOptions *options,
                        GError **error);
gboolean relay_sign_out (Relay *self, const char *name, GError **error);
/* Sorted, with borrowed names. */
GPtrArray *relay_list_apps (Relay *self);

/* Subscriptions */

/* The options that a call gives; the others stay as they are. */
typedef struct {
  guint given;       /* RelayTopicFlags */
  guint flags;       /* the values of those */
  const char *title; /* (nullable); empty for none */
} RelayTopicChange;

/* Called exactly once, possibly before the call returns. `topics` is NULL with an error. */
typedef void (*RelaySubscribeFunc) (const char *const *topics, const GError *error,
                                    gpointer user_data);

void relay_subscribe (Relay *self, const char *name, const char *const *topics,
                      const RelayTopicChange *change, gboolean wait, RelaySubscribeFunc done,
                      gpointer user_data);
gboolean relay_unsubscribe (Relay *self, const char *name, const char *const *topics,
                            GError **error);

/* Inboxes */

typedef struct {
  guint64 after;
  gint64 timeout; /* µs, or RELAY_NEVER */
  guint limit;
  gboolean acknowledge;
} RelayReadOptions;

/* Called exactly once, possibly before the call returns. `entries` holds RelayEntry items, and is
 * NULL with an error. */
typedef void (*RelayReceiveFunc) (GPtrArray *entries, const GError *error, gpointer user_data);

void relay_receive (Relay *self, const char *name, const char *caller,
                    const RelayReadOptions *options, RelayReceiveFunc done, gpointer user_data);
gboolean relay_acknowledge (Relay *self, const char *name, const guint64 *ids, gsize count,
                            GError **error);

/* Notifications */

gboolean relay_set_muted (Relay *self, const char *name, gboolean muted, GError **error);
gboolean relay_set_focused (Relay *self, const char *name, const char *caller, gboolean focused,
                            GError **error);
/* A NULL tag withdraws all. */
gboolean relay_withdraw (Relay *self, const char *name, const char *tag, GError **error);

/* Status */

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
  const char *url;
  const char *project;
  const char *user_id;
  const char *client_id;
  const char *credential_store;
  gint64 expires;
  guint64 pending;
  guint64 dropped;
  gboolean muted;
  GArray *subscriptions; /* (owned): RelaySubscriptionStatus, by topic */
} RelayStatus;

void relay_get_status (Relay *self, const char *name, RelayStatus *status);
void relay_status_clear (RelayStatus *status);
guint relay_count_connections (Relay *self);
/* Whether nothing is subscribed, nobody waits and nobody holds a focus. */
gboolean relay_is_idle (Relay *self);

/* What happens around the daemon */

void relay_caller_left (Relay *self, const char *caller);
void relay_notification_opened (Relay *self, const char *name, const RelayMessage *message);
void relay_secrets_changed (Relay *self);
void relay_network_changed (Relay *self);
void relay_resumed (Relay *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Relay, relay_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RelayStatus, relay_status_clear)
