/* The subscriptions that the broker holds for an account, or has been asked for. */
#pragma once

#include "core/account/member.h"
#include "core/relay-types.h"
#include "mqtt/session.h"

typedef struct RelayBrokerSubscriptions RelayBrokerSubscriptions;

typedef struct {
  /* The topic's grant has changed. */
  void (*answered) (const char *topic, gpointer user_data);
  /* A topic that is not desired is no longer in the broker's session. */
  void (*removed) (const char *topic, gpointer user_data);
  /* The first grant of the topic on this connection. */
  void (*granted) (const char *topic, guint qos, gpointer user_data);
} RelayBrokerSubscriptionEvents;

/* When a topic is to be asked for again. */
typedef enum {
  RELAY_RETRY_DENIED,     /* if it has been denied */
  RELAY_RETRY_ANY_DENIAL, /* also if the request in flight is denied */
  RELAY_RETRY_ALWAYS,     /* also if it is held: Appwrite drops a removed subscriber silently */
} RelayRetry;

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
void relay_broker_subscriptions_retry (RelayBrokerSubscriptions *self, const char *topic,
                                       RelayRetry when);

/* Sends the differences, as far as the rate limits allow. */
void relay_broker_subscriptions_reconcile (RelayBrokerSubscriptions *self);

/* Takes a SUBACK or UNSUBACK. */
void relay_broker_subscriptions_take_answer (RelayBrokerSubscriptions *self,
                                             const MqttEvent *event);
/* Puts off repeated SUBSCRIBEs while PUBACKs are on their way, as those messages would be replayed.
 */
void relay_broker_subscriptions_note_messages (RelayBrokerSubscriptions *self);

/* Counts a live message. Returns whether so many have come since the topic's first grant that the
 * repeated SUBSCRIBE can no longer bring one that was pushed during the first. */
gboolean relay_broker_subscriptions_count_message (RelayBrokerSubscriptions *self,
                                                   const char *topic);

/* The broker has hung up, so the topics that it has not answered are suspects. Returns whether the
 * search for a culprit has come a step further. */
gboolean relay_broker_subscriptions_blame (RelayBrokerSubscriptions *self);
/* Whether the topic is held back, as the broker hangs up on it. */
gboolean relay_topic_is_banned (const RelayAccountInfo *account, const char *topic);

/* Whether a denial waits for an AUTH, which tells whether the credential had run out. */
gboolean relay_broker_subscriptions_need_auth (RelayBrokerSubscriptions *self);
void relay_broker_subscriptions_reauthenticated (RelayBrokerSubscriptions *self,
                                                 gboolean same_credential);

/* When the oldest request counts as unanswered, or RELAY_NEVER. */
gint64 relay_broker_subscriptions_get_deadline (RelayBrokerSubscriptions *self);
/* The filters in the largest request without an answer, if no answered one had as many; or 0. */
guint relay_broker_subscriptions_get_untried_size (RelayBrokerSubscriptions *self);

/* How the topic stands at present. `granted_qos` may be NULL. */
RelayGrant relay_broker_subscriptions_get_grant (RelayBrokerSubscriptions *self, const char *topic,
                                                 guint *granted_qos);
/* The broker's answer to a request for that QoS or more; pending until there is one. */
RelayGrant relay_broker_subscriptions_get_answer (RelayBrokerSubscriptions *self, const char *topic,
                                                  guint qos);

/* The Subscription Identifier tells which filter a copy of a message is for. All filters without a
 * wildcard share this one, as no two of them overlap. */
#define RELAY_EXACT_SUBSCRIPTION_ID 1

guint32 relay_subscription_id_for_filter (const char *filter);

/* The topics that no app wants any more, but that a broker's lasting session may still hold. They
 * are stored until the broker confirms that they are gone, since their messages would fill the
 * session's queue. For a broker without lasting sessions, every call does nothing. */
typedef struct RelayStaleTopics RelayStaleTopics;

RelayStaleTopics *relay_stale_topics_new (const RelayAccountInfo *account);
void relay_stale_topics_free (RelayStaleTopics *self);

/* `app` is the last that wanted it. */
void relay_stale_topics_add (RelayStaleTopics *self, const char *topic, const char *app);
void relay_stale_topics_remove (RelayStaleTopics *self, const char *topic);
/* The app has signed out, so its topics are kept in memory only. */
void relay_stale_topics_forget_app (RelayStaleTopics *self, const char *app);

/* Stores the changes. After a failure, the next call tries again. */
void relay_stale_topics_save (RelayStaleTopics *self);
/* A topic may be listed twice. */
GStrv relay_stale_topics_list (RelayStaleTopics *self);
