/* One app's link to the Push Relay daemon. */
#pragma once

#include <gio/gio.h>

#include "push-relay-account.h"
#include "push-relay-button.h"
#include "push-relay-match.h"
#include "push-relay-message.h"
#include "push-relay-options.h"
#include "push-relay-status.h"
#include "push-relay-subscription.h"

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_CLIENT (push_relay_client_get_type ())
G_DECLARE_FINAL_TYPE (PushRelayClient, push_relay_client, PUSH_RELAY, CLIENT, GObject)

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
void push_relay_client_acknowledge (PushRelayClient *self, PushRelayMessage *message);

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

G_END_DECLS
