/* What an account and its apps know of each other. To its account, an app is a member: a
 * credential, proof, and the topics that it wants. Each setter queues the account's reconcile. */
#pragma once

#include "core/account/auth-state.h"
#include "core/account/rate-limits.h"
#include "core/relay-context.h"

/* All that differs between Appwrite's broker and a standard one. */
typedef struct {
  gboolean has_own_topic;      /* users/<id>, which follows a change of user */
  gboolean trims_topics;       /* its topics have no spaces, so any came with a paste */
  gboolean can_reauthenticate; /* with AUTH; otherwise a new credential takes a new connection */
  /* Subscriptions outlive a connection for this many seconds. Such a broker also has wildcards,
   * Subscription Identifiers and retained messages. */
  guint32 session_expiry;
  guint32 max_packet_size; /* that it enforces without announcing it; 0 for none */
  guint max_filters;       /* in one packet */
  gboolean limits_subscribe_rate;
  gboolean denies_when_expired;    /* every topic, once the connection's credential has run out */
  gboolean loses_during_subscribe; /* what is pushed while it handles a SUBSCRIBE */
  guint replay_depth;              /* it replays no more for each topic; 0 for no such limit */
  const char *denial_hint;         /* untranslated */
} RelayBrokerKind;

/* The topics of all members, counted so that one change costs one look-up. */
typedef struct {
  GHashTable
      *counts; /* topic (owned) → how it is wanted (owned), if only later; private to member.c */
  gsize bytes; /* of their names */
  /* `app` has changed the topic's QoS, or whether it is awaited. */
  void (*changed) (const char *topic, const char *app, gpointer user_data);
  gpointer user_data;
} RelayDesiredTopics;

#define RELAY_NO_QOS (-1)

/* The QoS to ask the broker for, or RELAY_NO_QOS. */
int relay_desired_topics_get_qos (RelayDesiredTopics *self, const char *topic);
gboolean relay_desired_topics_is_awaited (RelayDesiredTopics *self, const char *topic);

/* Only account.c writes it. */
typedef struct {
  const RelayContext *context;
  /* A broker that accepts a password for a name has not said that its holder is the Appwrite user
   * of that id, so the kind is part of the account's identity. */
  const RelayBrokerKind *kind;
  char *url;
  char *project;
  char *user_id;
  char *client_id;

  char *dial_url;     /* `url` as the latest SignIn wrote it */
  char *own_topic;    /* users/<id>; a topic like any other on a standard broker */
  GPtrArray *members; /* RelayMember (unowned) */
  RelayDesiredTopics *desired;
  RelaySchedule *schedule;      /* (owned) */
  RelayRateLimits *rate_limits; /* (unowned): shared with the user's other accounts */
  GHashTable *suspects; /* (owned): for broker-subscriptions.c, which adds and removes them */
} RelayAccountInfo;

/* Called during the account's reconcile, with the member's `user_data`. None may free a member. */
typedef struct {
  /* The broker has accepted its credential. It has proof once that is stored. */
  gboolean (*store_proof) (gpointer user_data, GError **error);
  /* The broker has granted or denied a topic that it wants. */
  void (*topic_answered) (const char *topic, gpointer user_data);
  /* A connection attempt that it needed has failed. */
  void (*unreachable) (const GError *error, gpointer user_data);

  /* These two come inside a transaction. `deliver` returns whether the message was new. */
  gboolean (*deliver) (const RelayTopicOptions *options, RelayArrival *arrival, gpointer user_data);
  void (*missed) (gpointer user_data);
  /* That transaction is committed, but perhaps not yet on disk; or its commit has failed. */
  void (*end_batch) (gboolean stored, gpointer user_data);

  /* The account has done what it can for now. */
  void (*reconcile) (gpointer user_data);
  /* The broker has refused its session, so it has no proof until it stores one again. */
  void (*drop_proof) (gpointer user_data);
} RelayMemberEvents;

typedef struct {
  RelayTopicOptions options; /* owns its title */
  gboolean later;            /* neither asked for nor delivered yet */
  gboolean awaited;          /* by a call */
  /* Not for the app to set: it was held before the present connection. */
  gboolean resumed;
} RelayMemberTopic;

typedef struct {
  const RelayAccountInfo *account;
  char *app;
  const RelayMemberEvents *events;
  gpointer user_data;

  RelayCredential *credential; /* (owned) (nullable): NULL until the secret store gives it */
  gboolean proven;
  gboolean awaiting;    /* a Subscribe call waits for the broker */
  GHashTable *topics;   /* topic (owned) → RelayMemberTopic (owned) */
  GHashTable *patterns; /* the set of those topics that match others too (unowned) */

  gboolean missed;   /* and that is yet to be stored */
  gboolean compared; /* with what its inbox last had, since its proof last changed */
} RelayMember;

/* For account.c. Apps use relay_account_add_member(). */
RelayMember *relay_member_new (const RelayAccountInfo *account, const char *app,
                               const RelayMemberEvents *events, gpointer user_data);
void relay_member_free (RelayMember *self);

void relay_member_set_credential (RelayMember *self, RelayCredential *credential);
void relay_member_set_proven (RelayMember *self);
void relay_member_drop_proof (RelayMember *self);
/* It may have missed messages. Its account has that stored soon. */
void relay_member_note_missed (RelayMember *self);
void relay_member_set_awaiting (RelayMember *self, gboolean awaiting);
/* Copies `wanted`. NULL drops the topic. */
void relay_member_set_topic (RelayMember *self, const char *topic, const RelayMemberTopic *wanted);

/* For account.c. `test` tells which topics were held until now; NULL means that none ever was. */
void relay_member_mark_resumed (RelayMember *self,
                                gboolean (*test) (const char *topic, gpointer user_data),
                                gpointer user_data);

/* Whether it needs a connection. */
static inline gboolean
relay_member_is_active (const RelayMember *self)
{
  return g_hash_table_size (self->topics) > 0;
}

static inline guint
relay_topic_options_get_qos (const RelayTopicOptions *options)
{
  return (options->flags & RELAY_TOPIC_RETRY) ? 1 : 0;
}

/* Adds what `more` asks for. The title is borrowed. */
static inline void
relay_topic_options_widen (RelayTopicOptions *options, const RelayTopicOptions *more)
{
  options->flags |= more->flags;
  if (options->title == NULL)
    options->title = more->title;
}

/* Whether the account has room for the member's topics and the set `more` (nullable); with
 * `exclusive`, for `more` alone. The member may still belong to another account. */
gboolean relay_topic_quota_check (const RelayAccountInfo *account, const RelayMember *member,
                                  GHashTable *more, gboolean exclusive, GError **error);

/* For a call that names too many, before all of them are looked at. */
gboolean relay_topic_quota_check_count (guint topics, GError **error);
