/* Appwrite's broker in virtual time. It answers each request after a delay of its own, so in any
 * order, and aborts the run when the client breaks a rule. */
#pragma once

#include "api-model.h"
#include "mqtt/decoder.h"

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
  gint64 date;        /* the true wall clock, less the monotonic one */
  guint8 refuse_with; /* for every CONNECT, unless 0 */
  guint max_filters;  /* in a SUBSCRIBE, as the plan allows */
  GPtrArray *tickets;
  GPtrArray *pushes;
  GHashTable *packet_times; /* "type project user" → GArray of gint64 */
  guint seen[16];           /* by packet type */
} Model;

/* The broker's side of a wire. */
typedef struct {
  Model *model;
  Wire *wire;
  MqttDecoder *decoder;
  GPtrArray *requests;
  const char *client_id; /* (nullable), interned */
  gboolean clean_start;
  const Ticket *named;  /* (nullable): in the CONNECT */
  const Ticket *ticket; /* (nullable): in force */
  gsize connack_end;
  gboolean has_subscribed;
  GHashTable *filters; /* topic (owned) → QoS */
} Peer;

void model_init (Model *self, FakeClock *clock);
void model_clear (Model *self);

/* `lifetime` is in µs; RELAY_NEVER gives a session. The strings are borrowed. */
Ticket *model_issue (Model *self, const char *project, const char *user, gint64 lifetime);
/* A JWT of the same session. */
Ticket *model_renew (Model *self, const Ticket *ticket, gint64 lifetime);
/* Its session ends, and the connections that run on it are told so. */
void model_revoke (Model *self, Ticket *ticket);
gboolean model_accepts (Model *self, const Ticket *ticket);
/* Without a subscriber row. */
gboolean model_allows (const char *user, const char *topic);

Push *model_push (Model *self, const char *project, const char *user, const char *topic);

/* The one connection of that client that has subscribed, or NULL. */
Peer *model_find_subscriber (Model *self, const char *project, const char *user,
                             const char *client_id);
void peer_disconnect (Peer *self, guint8 reason_code);
