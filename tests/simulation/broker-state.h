/* What the model of the broker knows. */
#pragma once

#include "api-model.h"

typedef struct {
  guint number; /* its messageId */
  const char *project;
  const char *user;
  char *topic;
  GPtrArray *acknowledged_by; /* client ids, interned; it is replayed to all others */
} Push;

typedef struct {
  Network network;
  Api api;
  gint64 date;           /* the true wall clock, less the monotonic one */
  guint8 refuse_with;    /* for every CONNECT, unless 0 */
  guint max_filters;     /* in a SUBSCRIBE, as the plan allows */
  const char *bad_topic; /* (nullable): it hangs up on this one, as on any integer */
  gboolean grants_qos_0; /* as for a provider that is set so */
  GPtrArray *tickets;
  GPtrArray *pushes;
  GHashTable *packet_times; /* "type project user" → GArray of gint64 */
  guint seen[16];           /* by packet type */
} Model;

static inline gboolean
model_accepts (Model *self, const Ticket *ticket)
{
  return ticket->valid_until > self->network.clock->now;
}

/* Without a subscriber row. */
static inline gboolean
model_allows (const char *user, const char *topic)
{
  if (g_str_has_prefix (topic, "users/"))
    return g_str_equal (topic + strlen ("users/"), user);
  return g_str_has_prefix (topic, "news");
}
