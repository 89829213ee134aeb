/* What each simulated app has been promised, kept apart from the core. */
#pragma once

#include "core-rig.h"

#define ACTORS 4

/* Two spellings of one broker. */
#define URLS 2

/* A subscription that a call has stored. */
typedef struct {
  guint qos;
  gboolean joined;
  guint call;          /* the number of the latest call that named it */
  gboolean has_cursor; /* it has been seen active, so the broker replays for it */
} Held;

typedef struct {
  const char *client_id; /* (nullable) */
  guint url;
  gboolean provider;
} SignInWay;

typedef struct {
  const char *name;
  const Ticket *ticket; /* (nullable): NULL while signed out */
  SignInWay way;
  const char *client_id;      /* interned: the one in force */
  GPtrArray *shown;           /* every Ticket that it has given for its present account */
  GHashTable *topics;         /* topic (owned) → Held (owned) */
  GHashTable *received[URLS]; /* Push → entry id */
  GPtrArray *due;             /* Push items that were sent while it held their topic */
  guint offered;              /* the count of its messages at the last check */
  guint calls;
  guint join_cleared_at; /* the count of calls when a SignIn last cleared `join` */
  gboolean keeps_rows;   /* a join of it has run out of time */
  gboolean was_sealed;   /* it has had a session that was no good */
} Actor;

typedef struct {
  Rig *rig;
  Actor all[ACTORS];
  GPtrArray *calls; /* Call (owned) */
} Actors;

void actors_init (Actors *self, guint32 seed);
void actors_clear (Actors *self);

/* Each makes the call, and notes what it promises if it succeeds. */
void actors_sign_in (Actors *self, Actor *actor, const Ticket *ticket, SignInWay way);
void actors_sign_out (Actors *self, Actor *actor);
void actors_subscribe (Actors *self, Actor *actor, const char *const *topics,
                       const RelaySubscribeOptions *options);
void actors_unsubscribe (Actors *self, Actor *actor, const char *const *topics);
void actors_receive (Actors *self, Actor *actor, gint64 timeout, gboolean acknowledge);
void actors_push (Actors *self, const Ticket *to, const char *topic);

/* The broker would refuse its session, which seals its inbox. */
gboolean actor_may_be_sealed (Actors *self, const Actor *actor);
gboolean actor_may_have_proof (const Actor *actor);
