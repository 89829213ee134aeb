/* A handle on the topics of one call to subscribe. Unreferencing it leaves them subscribed. */
#pragma once

#include <gio/gio.h>

#include "push-relay-options.h"

G_BEGIN_DECLS

#define PUSH_RELAY_TYPE_SUBSCRIPTION (push_relay_subscription_get_type ())
G_DECLARE_FINAL_TYPE (PushRelaySubscription, push_relay_subscription, PUSH_RELAY, SUBSCRIPTION,
                      GObject)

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

G_END_DECLS
