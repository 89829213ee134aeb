/* What the parts of an account know of it. Only account.c writes it. */
#pragma once

#include "core/account/broker-kind.h"
#include "core/account/desired-topics.h"
#include "core/account/rate-limits.h"
#include "core/relay-context.h"
#include "core/schedule.h"

typedef struct {
  const RelayContext *context;
  /* A broker that accepts a password for a name has not said that its holder is the Appwrite user
   * of that id, so the kind is part of the account's identity. */
  const RelayBrokerKind *kind;
  char *url;
  char *project;
  char *user_id;
  char *client_id;

  char *dial_url;               /* `url` as the latest SignIn wrote it */
  char *own_topic;              /* users/<id>; a topic like any other on a standard broker */
  GPtrArray *members;           /* RelayMember (unowned) */
  RelayDesiredTopics *desired;  /* (owned) */
  RelaySchedule *schedule;      /* (owned) */
  RelayRateLimits *rate_limits; /* (unowned): shared with the user's other accounts */
} RelayAccountInfo;
