/* Short steps for tests that script the core in virtual time. */
#pragma once

#include "push-relay-error.h"
#include "tests/simulation/core-rig.h"
#include "tests/simulation/trace.h"

#define SHOP "org.example.Shop"
#define MAIL "org.example.Mail"
#define OWN "users/ada"

#define SECONDS(count) ((count) *G_TIME_SPAN_SECOND)
#define MINUTES(count) ((count) *G_TIME_SPAN_MINUTE)

/* Of Ada's: a JWT, or a session for RELAY_NEVER. */
Ticket *issue (Rig *rig, gint64 lifetime);
Ticket *forge (Rig *rig);

/* Each lets a tenth of a second pass, in which a calm broker has answered. */
void sign_in (Rig *rig, const char *app, const Ticket *ticket);
void push (Rig *rig, const char *topic);

void wait_for_answer (Call *call);
/* Waits for the answer. `flags` are set beside the defaults. */
gboolean try_subscribe (Rig *rig, const char *app, const char *topic, guint flags, GError **error);
/* Signs in and subscribes to the own topic. */
void join (Rig *rig, const char *app, const Ticket *ticket, guint flags);
/* Receives and acknowledges what is there, and returns how much that was. */
guint take (Rig *rig, const char *app);

gboolean has_missed (Rig *rig, const char *app);
RelayGrant get_grant (Rig *rig, const char *app, const char *topic);

/* The only connection. */
Peer *get_peer (Rig *rig);
void assert_state (Rig *rig, const char *app, RelayState state, const char *part_of_reason);
