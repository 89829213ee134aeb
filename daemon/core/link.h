/* One attempt to connect, and the connection that it becomes. All that belongs to it dies with it,
 * so nothing stale can reach its successor. */
#pragma once

#include "core/auth-state.h"
#include "core/filters.h"

typedef struct {
  const char *url;
  const char *project;
  const char *user_id;
  const char *client_id;
  gboolean proof_only; /* subscribes to nothing, and leaves nothing behind at the broker */
} RelayLinkTarget;

typedef struct {
  const RelayContext *context;
  RelayTimer *step; /* (unowned): set to fire when there is something to read */
  RelayTransport *transport;
  MqttSession *session;
  RelayFilters *filters;
  char *project;

  RelayCredential *credential;      /* (owned): the one in force, or in the CONNECT */
  RelayCredential *next_credential; /* (owned) (nullable): in an AUTH that awaits its answer */
  gboolean opened;
  gboolean connect_sent;
  gboolean accepted;
  gint64 accepted_at;
  gint64 answer_deadline; /* for the CONNACK or AUTH */
  char *lost;             /* (nullable): why the transport ended */
} RelayLink;

RelayLink *relay_link_new (const RelayContext *context, const RelayLinkTarget *target,
                           RelayCredential *credential, RelayTimer *step);
/* Says goodbye where it still can. `for_good`: the broker need keep nothing for this client. */
void relay_link_close (RelayLink *self, gboolean for_good);

/* The session's events, after the link has taken its share of them. The loss of the transport and a
 * missing answer come as MQTT_EVENT_FAILED. */
gboolean relay_link_next_event (RelayLink *self, gint64 now, MqttEvent *event);

/* Not for a password, which only a CONNECT can carry. */
void relay_link_reauthenticate (RelayLink *self, RelayCredential *credential, gint64 now);

/* Sends what is queued. Returns when the link next needs attention. */
gint64 relay_link_flush (RelayLink *self, gint64 now);
