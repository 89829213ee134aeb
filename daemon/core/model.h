/* The facts that the core keeps. Calls edit them; each account's step (step.c) acts on them. */
#pragma once

#include "core/link.h"

#define RELAY_PARALLEL_PROOFS 4

typedef struct RelayAccount RelayAccount;

/* A waiting Subscribe. It lies over the stored subscriptions and is stored only when it succeeds,
 * so that there is nothing to undo when it fails. */
typedef struct {
  GPtrArray *topics; /* (owned) */
  guint given;
  guint flags;
  char *title;
  gint64 deadline;
  RelaySubscribeFunc done;
  gpointer user_data;
} RelayClaim;

/* A waiting Receive. */
typedef struct {
  char *caller;
  RelayReadOptions options;
  gint64 deadline;
  RelayReceiveFunc done;
  gpointer user_data;
} RelayReader;

/* What a batch of messages did for an app. */
typedef enum {
  RELAY_NEWS_ENTRIES = 1 << 0,
  RELAY_NEWS_NOTIFICATIONS = 1 << 1,
  RELAY_NEWS_WAKE = 1 << 2,
} RelayNews;

typedef enum {
  RELAY_WAKE_FOR_MESSAGE = 1 << 0,
  RELAY_WAKE_FOR_CREDENTIAL = 1 << 1,
} RelayWakeCause;

typedef struct {
  guint wake_causes; /* RelayWakeCause */
  gint64 next_wake;
  gint64 next_expiry_signal;
  gint64 expiry_spacing;
  gboolean refusal_noted;
  gint64 ask_person_at;
} RelayReminders;

typedef struct {
  RelayAccount *account; /* (unowned) */

  /* As stored. */
  char *name;
  gint64 inbox;
  guint flags; /* RelayAppFlags */
  AppwriteCredentialKind kind;
  char *credential_key;
  gint64 expires;
  gint64 signed_in;
  GHashTable *subscriptions; /* topic (owned) → RelayTopicOptions (owned) */

  RelayCredential *credential; /* (owned) (nullable): NULL until the secret store gives it */
  RelaySecretState secret_state;
  GPtrArray *claims;  /* RelayClaim (owned), oldest first */
  GPtrArray *readers; /* RelayReader (owned), oldest first */
  GHashTable *focus;  /* the callers (owned) that show its messages themselves */

  /* The subscriptions with the claims laid over them; rebuilt on demand. */
  GHashTable *wants; /* (nullable): topic → RelayTopicOptions (owned); the strings are borrowed */
  GPtrArray *wildcards; /* (nullable): those of its topics that have one */

  guint batch_news;  /* RelayNews, not yet committed */
  gboolean readable; /* the inbox may have something for the readers */
  gboolean subscriptions_changed;
  RelayState announced_state;
  RelayReminders reminders;
} RelayApp;

struct RelayAccount {
  Relay *relay; /* (unowned) */
  char *url;
  char *project;
  char *user_id;
  char *client_id;
  /* A broker that accepts a password for a name has not said that its holder is the Appwrite user
   * of that id, so the two are different accounts. */
  gboolean by_password;
  char *own_topic;
  GPtrArray *apps; /* RelayApp (unowned) */

  RelayLink *link;                          /* (nullable): the one subscribed connection */
  RelayLink *proofs[RELAY_PARALLEL_PROOFS]; /* (nullable): short-lived, to try a credential */
  RelayBackoff backoff;
  char *trouble;          /* (nullable): why there is no connection */
  gboolean wants_changed; /* since the link was last told */

  /* Set from a failed commit until there is room for as much again. */
  GError *storage_failure;
  gsize storage_needed;
  gint64 next_storage_trial;

  RelayTimer *step;
  gint64 now;       /* when the present step began */
  gint64 next_step; /* the earliest deadline that it has met so far */
};

struct Relay {
  RelayContext context;
  const RelayListener *listener;
  gpointer user_data;
  GHashTable *apps;           /* name → RelayApp (owned) */
  GPtrArray *accounts;        /* RelayAccount (owned) */
  GHashTable *connect_pacers; /* project and user (owned) → RelayPacer (owned); outlive accounts */
  guint announced_connections;
  RelayTimer *expiry;
};

static inline gint64
relay_now (Relay *self)
{
  return self->context.clock->monotonic (self->context.clock);
}

static inline gint64
relay_date (Relay *self)
{
  return self->context.clock->wall (self->context.clock);
}
