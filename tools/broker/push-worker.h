/* Decides who gets a push over MQTT, as Appwrite's Messaging worker does. */
#pragma once

#include "broker.h"

/* Lists of ids, each of which may be NULL. */
typedef struct {
  const char *const *users;
  const char *const *topics;
  const char *const *targets;
} BrokerAudience;

/* Returns the number of recipients, phones included. If that is 0, `failure` is Appwrite's reason.
 */
guint broker_send_push (Broker *broker, BrokerProject *project, const BrokerAudience *audience,
                        GBytes *payload, const char **failure);
