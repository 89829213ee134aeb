/* One attempt to connect, and the connection that it becomes. All that belongs to it dies with it,
 * so nothing stale can reach its successor. It queues the account's reconcile when there is
 * something to read. */
#pragma once

#include "core/account/broker-subscriptions.h"

typedef struct {
  const RelayAccountInfo *account;
  RelayTransport *transport;               /* (owned) */
  MqttSession *session;                    /* (owned) */
  RelayBrokerSubscriptions *subscriptions; /* (owned) (nullable): until it starts to subscribe */

  RelayCredential *credential;      /* (owned): the one in force, or in the CONNECT */
  RelayCredential *next_credential; /* (owned) (nullable): in an AUTH that awaits its answer */
  gboolean opened;
  gboolean connect_sent;
  gboolean paused;
  gboolean accepted;
  gint64 accepted_at;
  gint64 answer_deadline; /* for the CONNACK or AUTH */
  char *loss;             /* (nullable): why the transport ended */
} RelayConnection;

/* With a `proof_client_id`, it only tries the credential, and leaves nothing at the broker. */
RelayConnection *relay_connection_new (const RelayAccountInfo *account, RelayCredential *credential,
                                       const char *proof_client_id);
/* Sends DISCONNECT where it still can, and frees the connection. */
void relay_connection_close (RelayConnection *self);
/* Likewise, and has the broker discard the session. */
void relay_connection_close_for_good (RelayConnection *self);

/* Once it is accepted. */
void relay_connection_start_subscribing (RelayConnection *self, guint max_filters,
                                         const RelayBrokerSubscriptionEvents *events,
                                         gpointer user_data);

/* The session's events, after the connection has acted on those that concern it, such as the
 * broker's judgement of its credential. The loss of the transport and a missing answer come as
 * MQTT_EVENT_FAILED. */
gboolean relay_connection_next_event (RelayConnection *self, MqttEvent *event);
gboolean relay_event_refuses_credential (const MqttEvent *event);
/* Why it ended, for people. */
char *relay_connection_describe_end (const RelayConnection *self, const MqttEvent *event);

void relay_connection_reauthenticate (RelayConnection *self, RelayCredential *credential);

void relay_connection_set_paused (RelayConnection *self, gboolean paused);

/* Sends what is queued, and schedules the next deadline. */
void relay_connection_flush (RelayConnection *self);
