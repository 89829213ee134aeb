/* The topic filters that one connection holds or has asked for. */
#pragma once

#include "core/relay.h"
#include "mqtt/session.h"

typedef struct RelayFilters RelayFilters;

/* `appwrite`: whether Appwrite's limits apply. */
RelayFilters *relay_filters_new (gboolean appwrite);
void relay_filters_free (RelayFilters *self);

/* Takes a table of topic (owned) → QoS (GUINT_TO_POINTER). */
void relay_filters_set_wanted (RelayFilters *self, GHashTable *wanted);

/* Sends the difference between what is wanted and what is held, as far as the limits allow. Returns
 * when it can go on, or RELAY_NEVER. */
gint64 relay_filters_reconcile (RelayFilters *self, MqttSession *session, gint64 now);

/* When the oldest request counts as unanswered, or RELAY_NEVER. */
gint64 relay_filters_get_deadline (RelayFilters *self);

/* Takes a SUBACK or UNSUBACK. With `may_be_expiry`, a denial is only a doubt until the next AUTH:
 * Appwrite denies every topic to a JWT that has expired, which the local clock may not show. */
void relay_filters_take_answer (RelayFilters *self, const MqttEvent *event, gboolean may_be_expiry);
gboolean relay_filters_have_doubts (RelayFilters *self);
void relay_filters_reauthenticated (RelayFilters *self, gboolean same_credential);

/* Returns the topics that were granted or denied since the last call, or NULL. */
GPtrArray *relay_filters_take_news (RelayFilters *self);

/* Has a denied topic asked for again. */
void relay_filters_forget_denial (RelayFilters *self, const char *topic);

/* How the topic stands at present. */
RelayGrant relay_filters_get_grant (RelayFilters *self, const char *topic, guint *granted_qos);
/* The broker's answer to a request for that QoS or more; pending until there is one. */
RelayGrant relay_filters_get_answer (RelayFilters *self, const char *topic, guint qos);
