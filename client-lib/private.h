/* What the public types show only to each other. */
#pragma once

#include "daemon-call.h"
#include "push-relay.h"

/* These give a floating a{sv}. The options may be NULL. */
GVariant *client_account_to_variant (PushRelayAccount *self, GError **error);
GVariant *client_options_to_variant (PushRelayOptions *self, GError **error);

/* Takes a (tssuxa{sv}). */
PushRelayMessage *client_message_new (GVariant *entry);
gint64 client_message_get_received (PushRelayMessage *self);
gboolean client_message_is_held (PushRelayMessage *self);

/* Takes the reply to GetStatus. */
PushRelayStatus *client_status_new (GVariant *reply);

/* `asked` is what the app gave, and `resolved` what the daemon made of it. */
PushRelaySubscription *client_subscription_new (PushRelayClient *client, const char *const *asked,
                                                const char *const *resolved);
