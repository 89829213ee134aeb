/* What the daemon knew of an app at one moment. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/**
 * PushRelayState:
 * @PUSH_RELAY_STATE_UNKNOWN: not known yet, or a state that a later release has added
 * @PUSH_RELAY_STATE_UNAVAILABLE: the daemon is not installed or not running
 * @PUSH_RELAY_STATE_SIGNED_OUT: the daemon does not know the app
 * @PUSH_RELAY_STATE_IDLE: signed in, without subscriptions
 * @PUSH_RELAY_STATE_CONNECTING: connecting for the first time, or having the credential checked
 * @PUSH_RELAY_STATE_CONNECTED: messages can arrive
 * @PUSH_RELAY_STATE_OFFLINE: the broker cannot be reached, and the daemon keeps trying
 * @PUSH_RELAY_STATE_NEEDS_CREDENTIAL: the credential is refused, expired or in a locked keyring
 *
 * Whether an app is getting its messages. Later releases may add states.
 */
typedef enum {
  PUSH_RELAY_STATE_UNKNOWN,
  PUSH_RELAY_STATE_UNAVAILABLE,
  PUSH_RELAY_STATE_SIGNED_OUT,
  PUSH_RELAY_STATE_IDLE,
  PUSH_RELAY_STATE_CONNECTING,
  PUSH_RELAY_STATE_CONNECTED,
  PUSH_RELAY_STATE_OFFLINE,
  PUSH_RELAY_STATE_NEEDS_CREDENTIAL,
} PushRelayState;

#define PUSH_RELAY_TYPE_STATUS (push_relay_status_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayStatus, push_relay_status, PUSH_RELAY, STATUS, GObject)

PushRelayState push_relay_status_get_state (PushRelayStatus *self);
const char *push_relay_status_get_reason (PushRelayStatus *self);
const char *push_relay_status_get_url (PushRelayStatus *self);
const char *push_relay_status_get_project (PushRelayStatus *self);
const char *push_relay_status_get_user_id (PushRelayStatus *self);
gint64 push_relay_status_get_expires (PushRelayStatus *self);
guint64 push_relay_status_get_pending (PushRelayStatus *self);
guint64 push_relay_status_get_dropped (PushRelayStatus *self);
gboolean push_relay_status_get_muted (PushRelayStatus *self);
GStrv push_relay_status_dup_topics (PushRelayStatus *self);
GVariant *push_relay_status_get_variant (PushRelayStatus *self);

const char *push_relay_status_get_app (PushRelayStatus *self);
const char *push_relay_status_get_client_id (PushRelayStatus *self);
const char *push_relay_status_get_credential_store (PushRelayStatus *self);
gint64 push_relay_status_get_muted_until (PushRelayStatus *self);
gint64 push_relay_status_get_missed (PushRelayStatus *self);
gint64 push_relay_status_get_last_received (PushRelayStatus *self);
const char *push_relay_status_get_target (PushRelayStatus *self);
const char *push_relay_status_get_target_error (PushRelayStatus *self);
guint push_relay_status_get_badge (PushRelayStatus *self);
const char *push_relay_status_get_name (PushRelayStatus *self);
gboolean push_relay_status_get_uninstalled (PushRelayStatus *self);
GListModel *push_relay_status_get_subscriptions (PushRelayStatus *self);
const char *push_relay_status_get_endpoint (PushRelayStatus *self);
const char *push_relay_status_get_provider (PushRelayStatus *self);
gboolean push_relay_status_get_keyring_locked (PushRelayStatus *self);

G_END_DECLS
