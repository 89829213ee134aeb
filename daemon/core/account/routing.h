/* Finds the apps that a message is for. */
#pragma once

#include "core/account/broker-subscriptions.h"

typedef struct RelayRouter RelayRouter;

typedef struct {
  const RelayMember *member;
  RelayTopicOptions options; /* of all its filters that match; the title is borrowed */
} RelayRecipient;

RelayRouter *relay_router_new (const RelayAccountInfo *account);
void relay_router_free (RelayRouter *self);

/* Returns the RelayRecipient items for a MQTT_EVENT_MESSAGE, which last until the next call. Only
 * apps with proof are among them. */
GArray *relay_router_route (RelayRouter *self, RelayBrokerSubscriptions *subscriptions,
                            const MqttEvent *event);
/* The next message is no copy of the last. */
void relay_router_reset (RelayRouter *self);
