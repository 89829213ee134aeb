/* libpush-relay: push messages for desktop apps. Include this header and no other. */
#pragma once

#include <gio/gio.h>

#include "push-relay-enum-types.h"
#include "push-relay-error.h"
#include "push-relay-version.h"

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

/**
 * PushRelayTopicState:
 * @PUSH_RELAY_TOPIC_STATE_UNKNOWN: a state that a later release has added
 * @PUSH_RELAY_TOPIC_STATE_PENDING: the broker has not answered yet
 * @PUSH_RELAY_TOPIC_STATE_ACTIVE: the broker has granted the topic
 * @PUSH_RELAY_TOPIC_STATE_DENIED: it was denied, and is asked for again on each new connection
 *
 * What has become of a subscription. Later releases may add states.
 *
 * Since: 0.2
 */
typedef enum {
  PUSH_RELAY_TOPIC_STATE_UNKNOWN,
  PUSH_RELAY_TOPIC_STATE_PENDING,
  PUSH_RELAY_TOPIC_STATE_ACTIVE,
  PUSH_RELAY_TOPIC_STATE_DENIED,
} PushRelayTopicState;

#define PUSH_RELAY_TYPE_ACCOUNT (push_relay_account_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayAccount, push_relay_account, PUSH_RELAY, ACCOUNT, GObject)

#define PUSH_RELAY_TYPE_APP_LIST (push_relay_app_list_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayAppList, push_relay_app_list, PUSH_RELAY, APP_LIST, GObject)

#define PUSH_RELAY_TYPE_BUTTON (push_relay_button_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayButton, push_relay_button, PUSH_RELAY, BUTTON, GObject)

#define PUSH_RELAY_TYPE_CLIENT (push_relay_client_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayClient, push_relay_client, PUSH_RELAY, CLIENT, GObject)

#define PUSH_RELAY_TYPE_MATCH (push_relay_match_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayMatch, push_relay_match, PUSH_RELAY, MATCH, GObject)

#define PUSH_RELAY_TYPE_MESSAGE (push_relay_message_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayMessage, push_relay_message, PUSH_RELAY, MESSAGE, GObject)

#define PUSH_RELAY_TYPE_OPTIONS (push_relay_options_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayOptions, push_relay_options, PUSH_RELAY, OPTIONS, GObject)

#define PUSH_RELAY_TYPE_STATUS (push_relay_status_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayStatus, push_relay_status, PUSH_RELAY, STATUS, GObject)

#define PUSH_RELAY_TYPE_SUBSCRIPTION (push_relay_subscription_get_type ())
G_DECLARE_FINAL_TYPE (PushRelaySubscription, push_relay_subscription, PUSH_RELAY, SUBSCRIPTION,
                      GObject)

#define PUSH_RELAY_TYPE_TOPIC (push_relay_topic_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayTopic, push_relay_topic, PUSH_RELAY, TOPIC, GObject)

/* The getters and setters of accounts, options, buttons, matches, statuses and messages. */
#include "push-relay-accessors.h"

PushRelayAccount *push_relay_account_new (const char *endpoint, const char *project);
PushRelayOptions *push_relay_options_new (void);
PushRelayButton *push_relay_button_new (const char *id, const char *label);
PushRelayMatch *push_relay_match_new (void);

GBytes *push_relay_message_get_payload (PushRelayMessage *self);
GDateTime *push_relay_message_get_time (PushRelayMessage *self);
gboolean push_relay_message_is_opened (PushRelayMessage *self);
GVariant *push_relay_message_get_user_properties (PushRelayMessage *self);
char *push_relay_message_dup_data_value (PushRelayMessage *self, const char *key);
void push_relay_message_hold (PushRelayMessage *self);

PushRelayState push_relay_status_get_state (PushRelayStatus *self);
GStrv push_relay_status_dup_topics (PushRelayStatus *self);
GVariant *push_relay_status_get_variant (PushRelayStatus *self);
const char *push_relay_status_get_app (PushRelayStatus *self);
GListModel *push_relay_status_get_subscriptions (PushRelayStatus *self);

const char *push_relay_topic_get_name (PushRelayTopic *self);
PushRelayTopicState push_relay_topic_get_state (PushRelayTopic *self);
guint push_relay_topic_get_qos (PushRelayTopic *self);
PushRelayOptions *push_relay_topic_get_options (PushRelayTopic *self);

PushRelayAppList *push_relay_app_list_new (GError **error);
gboolean push_relay_app_list_get_loaded (PushRelayAppList *self);
const GError *push_relay_app_list_get_error (PushRelayAppList *self);

PushRelayClient *push_relay_client_new (const char *app, GError **error);

const char *push_relay_client_get_app (PushRelayClient *self);
PushRelayState push_relay_client_get_state (PushRelayClient *self);
const char *push_relay_client_get_reason (PushRelayClient *self);
gboolean push_relay_client_get_focused (PushRelayClient *self);
void push_relay_client_set_focused (PushRelayClient *self, gboolean focused);
PushRelayStatus *push_relay_client_get_status (PushRelayClient *self);
GListModel *push_relay_client_get_subscriptions (PushRelayClient *self);
void push_relay_client_refresh (PushRelayClient *self);

void push_relay_client_start_receiving (PushRelayClient *self);
void push_relay_client_stop_receiving (PushRelayClient *self);
void push_relay_client_select_presses (PushRelayClient *self, const char *const *topics,
                                       guint64 after);
void push_relay_client_acknowledge (PushRelayClient *self, PushRelayMessage *message);
void push_relay_client_decline (PushRelayClient *self, PushRelayMessage *message);

void push_relay_client_flush (PushRelayClient *self, GCancellable *cancellable,
                              GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_flush_finish (PushRelayClient *self, GAsyncResult *result,
                                         GError **error);
gboolean push_relay_client_flush_sync (PushRelayClient *self, GCancellable *cancellable,
                                       GError **error);

void push_relay_client_sign_in (PushRelayClient *self, PushRelayAccount *account,
                                GCancellable *cancellable, GAsyncReadyCallback callback,
                                gpointer user_data);
gboolean push_relay_client_sign_in_finish (PushRelayClient *self, GAsyncResult *result,
                                           GError **error);
gboolean push_relay_client_sign_in_sync (PushRelayClient *self, PushRelayAccount *account,
                                         GCancellable *cancellable, GError **error);

void push_relay_client_sign_out (PushRelayClient *self, GCancellable *cancellable,
                                 GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_sign_out_finish (PushRelayClient *self, GAsyncResult *result,
                                            GError **error);
gboolean push_relay_client_sign_out_sync (PushRelayClient *self, GCancellable *cancellable,
                                          GError **error);

void push_relay_client_subscribe (PushRelayClient *self, const char *const *topics,
                                  PushRelayOptions *options, GCancellable *cancellable,
                                  GAsyncReadyCallback callback, gpointer user_data);
PushRelaySubscription *push_relay_client_subscribe_finish (PushRelayClient *self,
                                                           GAsyncResult *result, GError **error);
PushRelaySubscription *push_relay_client_subscribe_sync (PushRelayClient *self,
                                                         const char *const *topics,
                                                         PushRelayOptions *options,
                                                         GCancellable *cancellable, GError **error);

void push_relay_client_unsubscribe (PushRelayClient *self, const char *const *topics,
                                    GCancellable *cancellable, GAsyncReadyCallback callback,
                                    gpointer user_data);
gboolean push_relay_client_unsubscribe_finish (PushRelayClient *self, GAsyncResult *result,
                                               GError **error);
gboolean push_relay_client_unsubscribe_sync (PushRelayClient *self, const char *const *topics,
                                             GCancellable *cancellable, GError **error);

void push_relay_client_set_muted (PushRelayClient *self, gboolean muted, GCancellable *cancellable,
                                  GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_set_muted_finish (PushRelayClient *self, GAsyncResult *result,
                                             GError **error);
gboolean push_relay_client_set_muted_sync (PushRelayClient *self, gboolean muted,
                                           GCancellable *cancellable, GError **error);

void push_relay_client_withdraw (PushRelayClient *self, const char *tag, GCancellable *cancellable,
                                 GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_withdraw_finish (PushRelayClient *self, GAsyncResult *result,
                                            GError **error);
gboolean push_relay_client_withdraw_sync (PushRelayClient *self, const char *tag,
                                          GCancellable *cancellable, GError **error);

void push_relay_client_withdraw_all (PushRelayClient *self, GCancellable *cancellable,
                                     GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_withdraw_all_finish (PushRelayClient *self, GAsyncResult *result,
                                                GError **error);
gboolean push_relay_client_withdraw_all_sync (PushRelayClient *self, GCancellable *cancellable,
                                              GError **error);

void push_relay_client_query_status (PushRelayClient *self, GCancellable *cancellable,
                                     GAsyncReadyCallback callback, gpointer user_data);
PushRelayStatus *push_relay_client_query_status_finish (PushRelayClient *self, GAsyncResult *result,
                                                        GError **error);
PushRelayStatus *push_relay_client_query_status_sync (PushRelayClient *self,
                                                      GCancellable *cancellable, GError **error);

void push_relay_client_list_apps (PushRelayClient *self, GCancellable *cancellable,
                                  GAsyncReadyCallback callback, gpointer user_data);
GStrv push_relay_client_list_apps_finish (PushRelayClient *self, GAsyncResult *result,
                                          GError **error);
GStrv push_relay_client_list_apps_sync (PushRelayClient *self, GCancellable *cancellable,
                                        GError **error);

void push_relay_client_query_daemon_version (PushRelayClient *self, GCancellable *cancellable,
                                             GAsyncReadyCallback callback, gpointer user_data);
char *push_relay_client_query_daemon_version_finish (PushRelayClient *self, GAsyncResult *result,
                                                     GError **error);
char *push_relay_client_query_daemon_version_sync (PushRelayClient *self, GCancellable *cancellable,
                                                   GError **error);

void push_relay_client_end_session (PushRelayClient *self, GCancellable *cancellable,
                                    GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_end_session_finish (PushRelayClient *self, GAsyncResult *result,
                                               GError **error);
gboolean push_relay_client_end_session_sync (PushRelayClient *self, GCancellable *cancellable,
                                             GError **error);

void push_relay_client_query_interface_version (PushRelayClient *self, GCancellable *cancellable,
                                                GAsyncReadyCallback callback, gpointer user_data);
guint push_relay_client_query_interface_version_finish (PushRelayClient *self, GAsyncResult *result,
                                                        GError **error);
guint push_relay_client_query_interface_version_sync (PushRelayClient *self,
                                                      GCancellable *cancellable, GError **error);

void push_relay_client_set_subscriptions (PushRelayClient *self, const char *const *topics,
                                          PushRelayOptions *options, GCancellable *cancellable,
                                          GAsyncReadyCallback callback, gpointer user_data);
GStrv push_relay_client_set_subscriptions_finish (PushRelayClient *self, GAsyncResult *result,
                                                  GError **error);
GStrv push_relay_client_set_subscriptions_sync (PushRelayClient *self, const char *const *topics,
                                                PushRelayOptions *options,
                                                GCancellable *cancellable, GError **error);

void push_relay_client_peek (PushRelayClient *self, guint64 after, guint limit,
                             GCancellable *cancellable, GAsyncReadyCallback callback,
                             gpointer user_data);
GPtrArray *push_relay_client_peek_finish (PushRelayClient *self, GAsyncResult *result,
                                          GError **error);
GPtrArray *push_relay_client_peek_sync (PushRelayClient *self, guint64 after, guint limit,
                                        GCancellable *cancellable, GError **error);

void push_relay_client_mute_for (PushRelayClient *self, guint seconds, GCancellable *cancellable,
                                 GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_mute_for_finish (PushRelayClient *self, GAsyncResult *result,
                                            GError **error);
gboolean push_relay_client_mute_for_sync (PushRelayClient *self, guint seconds,
                                          GCancellable *cancellable, GError **error);

void push_relay_client_withdraw_matching (PushRelayClient *self, PushRelayMatch *match,
                                          GCancellable *cancellable, GAsyncReadyCallback callback,
                                          gpointer user_data);
gboolean push_relay_client_withdraw_matching_finish (PushRelayClient *self, GAsyncResult *result,
                                                     GError **error);
gboolean push_relay_client_withdraw_matching_sync (PushRelayClient *self, PushRelayMatch *match,
                                                   GCancellable *cancellable, GError **error);

void push_relay_client_set_visible (PushRelayClient *self, PushRelayMatch *match,
                                    GCancellable *cancellable, GAsyncReadyCallback callback,
                                    gpointer user_data);
gboolean push_relay_client_set_visible_finish (PushRelayClient *self, GAsyncResult *result,
                                               GError **error);
gboolean push_relay_client_set_visible_sync (PushRelayClient *self, PushRelayMatch *match,
                                             GCancellable *cancellable, GError **error);

void push_relay_client_set_actions (PushRelayClient *self, const char *category,
                                    PushRelayButton **buttons, gsize n_buttons,
                                    GCancellable *cancellable, GAsyncReadyCallback callback,
                                    gpointer user_data);
gboolean push_relay_client_set_actions_finish (PushRelayClient *self, GAsyncResult *result,
                                               GError **error);
gboolean push_relay_client_set_actions_sync (PushRelayClient *self, const char *category,
                                             PushRelayButton **buttons, gsize n_buttons,
                                             GCancellable *cancellable, GError **error);

void push_relay_client_set_badge (PushRelayClient *self, guint count, GCancellable *cancellable,
                                  GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_client_set_badge_finish (PushRelayClient *self, GAsyncResult *result,
                                             GError **error);
gboolean push_relay_client_set_badge_sync (PushRelayClient *self, guint count,
                                           GCancellable *cancellable, GError **error);

void push_relay_client_query_daemon_proxy (PushRelayClient *self, const char *url,
                                           GCancellable *cancellable, GAsyncReadyCallback callback,
                                           gpointer user_data);
char *push_relay_client_query_daemon_proxy_finish (PushRelayClient *self, GAsyncResult *result,
                                                   GError **error);
char *push_relay_client_query_daemon_proxy_sync (PushRelayClient *self, const char *url,
                                                 GCancellable *cancellable, GError **error);

void push_relay_client_trace (PushRelayClient *self, gboolean all_apps, guint64 after,
                              GCancellable *cancellable, GAsyncReadyCallback callback,
                              gpointer user_data);
GVariant *push_relay_client_trace_finish (PushRelayClient *self, GAsyncResult *result,
                                          GError **error);
GVariant *push_relay_client_trace_sync (PushRelayClient *self, gboolean all_apps, guint64 after,
                                        GCancellable *cancellable, GError **error);

const char *const *push_relay_subscription_get_topics (PushRelaySubscription *self);

void push_relay_subscription_update (PushRelaySubscription *self, PushRelayOptions *options,
                                     GCancellable *cancellable, GAsyncReadyCallback callback,
                                     gpointer user_data);
gboolean push_relay_subscription_update_finish (PushRelaySubscription *self, GAsyncResult *result,
                                                GError **error);
gboolean push_relay_subscription_update_sync (PushRelaySubscription *self,
                                              PushRelayOptions *options, GCancellable *cancellable,
                                              GError **error);

void push_relay_subscription_drop (PushRelaySubscription *self, GCancellable *cancellable,
                                   GAsyncReadyCallback callback, gpointer user_data);
gboolean push_relay_subscription_drop_finish (PushRelaySubscription *self, GAsyncResult *result,
                                              GError **error);
gboolean push_relay_subscription_drop_sync (PushRelaySubscription *self, GCancellable *cancellable,
                                            GError **error);

#ifndef __GI_SCANNER__
/* For the Dart package, and no use to an app. See wake-up.c. */
typedef void (*PushRelayWakeFunc) (gint64 port, gpointer message);
void push_relay_iterate_and_wake (GMainContext *context, GCancellable *cancellable,
                                  PushRelayWakeFunc wake, gint64 port, gpointer message);
#endif

G_END_DECLS
