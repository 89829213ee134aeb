/* What the public types show only to each other. */
#pragma once

#include "daemon-call.h"
#include "push-relay.h"

typedef struct ClientEnvelope ClientEnvelope;

/* Takes a (tssuxa{sv}). */
PushRelayMessage *client_message_new (GVariant *entry);
void client_message_install_properties (GObjectClass *object_class);
gboolean client_message_is_held (PushRelayMessage *self);
/* Such a message was not emitted, and can be acknowledged all the same. */
void client_message_set_peeked (PushRelayMessage *self);
gboolean client_message_is_peeked (PushRelayMessage *self);
ClientEnvelope *client_message_ensure_envelope (PushRelayMessage *self);

/* `text` may be NULL. */
ClientEnvelope *client_envelope_new (const char *text);
void client_envelope_free (ClientEnvelope *self);

/* Takes the reply to GetStatus. */
PushRelayStatus *client_status_new (const char *app, GVariant *reply);
void client_status_install_properties (GObjectClass *object_class);

/* Brings a sorted list of PushRelayTopic into line with a status's a{sv}. A topic that stays keeps
 * its object. */
void client_topics_update (GListStore *topics, GVariant *status);

/* `asked` is what the app gave, and `resolved` what the daemon made of it. */
PushRelaySubscription *client_subscription_new (PushRelayClient *client, const char *const *asked,
                                                const char *const *resolved);
