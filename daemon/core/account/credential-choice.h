/* Which of its apps' credentials an account connects with. All but the last are pure questions, as
 * of the start of the present reconcile. */
#pragma once

#include "core/account/member.h"

/* How good a credential is for the connection to run on, worst first. */
typedef enum {
  RELAY_RANK_UNUSABLE,
  RELAY_RANK_REFUSED, /* but due for another try */
  RELAY_RANK_UNPROVEN_APP,
  RELAY_RANK_PROVEN_APP,
  RELAY_RANK_EXPIRED, /* accepted although it looks expired */
  RELAY_RANK_ACCEPTED,
} RelayRank;

/* Who among the apps that need the connection holds a credential, and who does not. */
typedef struct {
  gboolean held;
  gboolean awaited; /* by a waiting call of an app that holds it */
  gboolean anyone_waits;
  gboolean anyone_active;
  gboolean others_depend; /* an app that does not hold it receives */
} RelayInterest;

RelayRank relay_rank_member (const RelayMember *member);
/* The best credential of `at_least` that rank, or NULL. Among equals, `present` (nullable) wins. */
RelayCredential *relay_choose_credential (const RelayAccountInfo *account, RelayRank at_least,
                                          const RelayCredential *present);
RelayInterest relay_find_interest (const RelayAccountInfo *account,
                                   const RelayCredential *credential);

/* Invalidates the accepted JWTs that have expired, since one would leave the connection open but
 * silent. Schedules a reconcile for when a rank next changes. */
void relay_age_credentials (const RelayAccountInfo *account);
