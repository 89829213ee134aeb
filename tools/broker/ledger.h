/* A topic with its ledger of messages, and its cursors. A cursor's key stands for one client id of
 * one user. */
#pragma once

#include <glib.h>

#define BROKER_LEDGER_SECONDS (7 * 24 * 60 * 60)

typedef struct {
  char *name;
  gboolean offered;        /* it is a Messaging topic, to which users can subscribe */
  gboolean joinable;       /* any user may make a subscriber row on it */
  guint8 qos;              /* the highest that is granted */
  GHashTable *subscribers; /* (owned) (nullable) ids of users who need no row; NULL for all */
  GQueue ledger;           /* (owned) the newest BrokerMessages, oldest first */
  gsize last_sequence;
  GHashTable *cursors;       /* (owned) */
  GHashTable *early_clients; /* (owned) the keys of those who came before it had a ledger */
} BrokerTopic;

typedef struct {
  BrokerTopic *topic; /* (unowned) */
  gsize sequence;     /* from 1 */
  gint64 expires;
  guint8 qos; /* the highest at which it is delivered */
  GBytes *payload;
  char *content_type; /* (nullable) */
} BrokerMessage;

BrokerMessage *broker_message_ref (BrokerMessage *self);
void broker_message_unref (BrokerMessage *self);

BrokerTopic *broker_topic_new (const char *name);
void broker_topic_free (BrokerTopic *self);

/* Makes it a Messaging topic, with `users` enrolled; NULL for everybody. */
void broker_topic_offer (BrokerTopic *self, guint8 qos, const char *const *users,
                         gboolean joinable);
void broker_topic_withdraw (BrokerTopic *self);
gboolean broker_topic_is_offered_to (const BrokerTopic *self, const char *user);

/* Adds a copy of `draft` with its topic and sequence, and keeps at least the newest `depth`. The
 * copy stays the ledger's. */
BrokerMessage *broker_topic_append (BrokerTopic *self, const BrokerMessage *draft, guint depth);

/* A new cursor starts at the newest message. A `lazy` topic has no ledger, and so gives no cursor,
 * until its first message. Returns how many messages the client has missed for that reason. */
gsize broker_topic_add_cursor (BrokerTopic *self, const char *cursor_key, gboolean lazy);
void broker_topic_forget_cursor (BrokerTopic *self, const char *cursor_key);

/* The newest `depth` messages past the cursor, oldest first and borrowed. The cursor
 * skips whatever lies before them, and `skipped` counts that. */
GPtrArray *broker_topic_replay (BrokerTopic *self, const char *cursor_key, guint depth, gint64 now,
                                gsize *skipped);

/* Moves the cursor over an unbroken run of acknowledged messages. */
void broker_message_acknowledge (const BrokerMessage *self, const char *cursor_key);
