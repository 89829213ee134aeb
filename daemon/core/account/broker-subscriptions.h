/* The subscriptions that one connection holds or has asked for. */
#pragma once

#include "core/account/account-info.h"
#include "core/relay-types.h"
#include "mqtt/session.h"

typedef struct RelayBrokerSubscriptions RelayBrokerSubscriptions;

typedef struct {
  /* The topic's grant has changed. */
  void (*answered) (const char *topic, gpointer user_data);
  /* A topic that is not desired is no longer in the broker's session. */
  void (*removed) (const char *topic, gpointer user_data);
} RelayBrokerSubscriptionEvents;

/* The Subscription Identifier that all filters without a wildcard share, as no two overlap. */
#define RELAY_EXACT_SUBSCRIPTION_ID 1
/* It depends on the filter alone, since a session outlives the daemon. */
guint32 relay_subscription_id_for_filter (const char *filter);

/* For a session that has its CONNACK. `max_filters` is for each packet. */
RelayBrokerSubscriptions *
relay_broker_subscriptions_new (const RelayAccountInfo *account, MqttSession *session,
                                guint max_filters, const RelayBrokerSubscriptionEvents *events,
                                gpointer user_data);
void relay_broker_subscriptions_free (RelayBrokerSubscriptions *self);

/* Has the topic compared with what is desired. `inherited`: the broker's session may hold it from
 * an earlier connection. */
void relay_broker_subscriptions_update (RelayBrokerSubscriptions *self, const char *topic,
                                        gboolean inherited);
/* Has a denied topic asked for again. With `also_unanswered`, so is one whose denial is to come. */
void relay_broker_subscriptions_retry (RelayBrokerSubscriptions *self, const char *topic,
                                       gboolean also_unanswered);

/* Sends the differences, as far as the rate limits allow. */
void relay_broker_subscriptions_reconcile (RelayBrokerSubscriptions *self);

/* Takes a SUBACK or UNSUBACK. */
void relay_broker_subscriptions_take_answer (RelayBrokerSubscriptions *self,
                                             const MqttEvent *event);
/* Puts off repeated SUBSCRIBEs while PUBACKs are on their way, as those messages would be replayed.
 */
void relay_broker_subscriptions_note_messages (RelayBrokerSubscriptions *self);

/* Whether a denial waits for an AUTH, which tells whether the credential had run out. */
gboolean relay_broker_subscriptions_need_auth (RelayBrokerSubscriptions *self);
void relay_broker_subscriptions_reauthenticated (RelayBrokerSubscriptions *self,
                                                 gboolean same_credential);

/* When the oldest request counts as unanswered, or RELAY_NEVER. */
gint64 relay_broker_subscriptions_get_deadline (RelayBrokerSubscriptions *self);
/* The number of filters in the largest request that has no answer. */
guint relay_broker_subscriptions_get_largest_request (RelayBrokerSubscriptions *self);

/* How the topic stands at present. `granted_qos` may be NULL. */
RelayGrant relay_broker_subscriptions_get_grant (RelayBrokerSubscriptions *self, const char *topic,
                                                 guint *granted_qos);
/* The broker's answer to a request for that QoS or more; pending until there is one. */
RelayGrant relay_broker_subscriptions_get_answer (RelayBrokerSubscriptions *self, const char *topic,
                                                  guint qos);
