/* What each simulated app has been promised, kept apart from the core and checked against it. */
#pragma once

#include "core-rig.h"

#define ACTORS 4

typedef struct {
  const char *name;
  const Ticket *ticket;  /* (nullable): NULL while signed out */
  const char *client_id; /* interned */
  GPtrArray *shown;      /* every Ticket that it has given for its present account */
  GHashTable *topics;    /* topic (owned) → QoS */
  GHashTable *received;  /* Push → entry id */
  GPtrArray *due;        /* Push items that were sent while it held their topic */
  guint presented;       /* the count of its notifications at the last check */
} Actor;

typedef struct {
  Rig *rig;
  Actor actors[ACTORS];
  GPtrArray *calls; /* Call (owned) */
} Ledger;

void ledger_init (Ledger *self, guint32 seed);
void ledger_clear (Ledger *self);

/* Each makes the call, and notes what it promises if it succeeds. */
void ledger_sign_in (Ledger *self, Actor *actor, const Ticket *ticket, const char *client_id);
void ledger_sign_out (Ledger *self, Actor *actor);
void ledger_subscribe (Ledger *self, Actor *actor, const char *const *topics, guint qos,
                       gboolean wait);
void ledger_unsubscribe (Ledger *self, Actor *actor, const char *const *topics);
void ledger_receive (Ledger *self, Actor *actor, gint64 timeout, gboolean acknowledge);
void ledger_push (Ledger *self, const Ticket *to, const char *topic);

/* What must hold at every moment. */
void ledger_check (Ledger *self);
/* What must hold once the world has been calm for a while. */
void ledger_check_settled (Ledger *self);
