/* Appwrite's REST API in virtual time: push targets, subscriber rows and sessions. A request takes
 * effect after a delay, and its reply may be lost. Topics named "club…" need a subscriber row. */
#pragma once

#include "network.h"
#include "tickets.h"

typedef struct {
  char *id;
  char *identifier;
  const Ticket *made_with;
  gboolean abandoned; /* as for a row */
} ApiTarget;

typedef struct {
  char *id;
  const ApiTarget *target;
  char *topic;
  gboolean abandoned; /* by an app that can no longer delete it; set by the test */
} ApiRow;

typedef struct {
  Network *network;
  GPtrArray *tickets; /* (unowned) */
  GPtrArray *targets;
  GPtrArray *rows;
  gboolean one_target_per_session; /* as on newer servers */
  guint outage;                    /* an HTTP status for every request, unless 0 */
  gint64 rate_limit_end;           /* monotonic */
  gint64 latency;                  /* added to each request */
  guint requests;
  guint authorized_requests;
  guint open_calls;
} Api;

void api_init (Api *self, Network *network, GPtrArray *tickets);
void api_clear (Api *self);

/* A session's end leaves those that were made with its JWTs. */
void api_delete_targets (Api *self, guint session, gboolean also_of_jwts);
const ApiTarget *api_find_target (Api *self, const char *id);
const ApiRow *api_find_row (Api *self, const ApiTarget *target, const char *topic);
gboolean api_is_subscriber (Api *self, const Ticket *user, const char *topic);
