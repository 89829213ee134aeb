/* One client's MQTT connection. Its output is queued until broker_flush_connections(). */
#pragma once

#include "credentials.h"
#include "stream.h"

/* The part of a connection that mqtt-dispatch.c writes. */
typedef struct {
  MqttDecoder *decoder;
  gboolean connect_seen;
  gint64 last_heard; /* monotonic */
  guint watchdog;
  guint pubacks_held;
} BrokerInput;

/* The part that delivery.c writes. */
typedef struct {
  BrokerRate subscribes;
  GHashTable *filters;  /* BrokerTopic → granted QoS */
  GHashTable *replayed; /* BrokerTopic → its last sequence when a held SUBSCRIBE was replayed to */
  GHashTable *in_flight; /* packet id → (owned) BrokerMessage */
  GQueue backlog;        /* (owned) BrokerMessages that wait for a free packet id */
  guint16 last_packet_id;
} BrokerDelivery;

typedef struct {
  Broker *broker; /* (unowned) */
  guint id;
  BrokerStream *stream;
  GByteArray *output;
  GArray *output_ends; /* guint: where each packet in the output ends */
  guint pubacks_queued;
  enum {
    BROKER_CONNECTION_OPEN,
    BROKER_CONNECTION_CLOSING,
    BROKER_CONNECTION_DROPPED,
  } state;
  gboolean silent;

  /* Set once it is accepted. */
  BrokerIdentity identity;
  char *credential;
  char *client_id;
  char *cursor_key;
  guint keep_alive;
  guint receive_maximum; /* as announced; 0 for none */

  BrokerInput input;
  BrokerDelivery delivery;
} BrokerConnection;

/* The connection is the broker's. */
BrokerConnection *broker_connection_new (Broker *broker, BrokerStream *stream);

/* Call after each event: writes what the connections have queued, and frees those that ended. */
void broker_flush_connections (Broker *broker);
void broker_drop_connections (Broker *broker);

/* Accepting takes both calls, and re-authentication only the first. */
void broker_connection_set_identity (BrokerConnection *self, const BrokerIdentity *identity,
                                     const char *credential);
void broker_connection_accept (BrokerConnection *self, const MqttConnect *connect);

/* Its credential has run out. */
void broker_connection_expire (BrokerConnection *self);

/* It stays open, but nothing more is read or sent. */
void broker_connection_silence (BrokerConnection *self);

/* Open and not silent. */
gboolean broker_connection_is_responsive (const BrokerConnection *self);

/* Accepted, open and not silent. */
gboolean broker_connection_is_live (const BrokerConnection *self);

void broker_connection_send (BrokerConnection *self, const MqttPacket *packet);
void broker_connection_send_raw (BrokerConnection *self, const guint8 *data, gsize length);

/* A packet that says only that, with a Reason String unless `reason` is NULL or empty. */
void broker_connection_answer (BrokerConnection *self, MqttPacketType type, guint16 packet_id,
                               guint8 code, const char *reason);

/* Ways to end it: after its output; with a DISCONNECT; at once. */
void broker_connection_close (BrokerConnection *self);
void broker_connection_disconnect (BrokerConnection *self, guint8 code, const char *reason);
void broker_connection_drop (BrokerConnection *self);

/* Notes the violation, then ends it with a CONNACK or DISCONNECT that has this code. */
void broker_connection_fail (BrokerConnection *self, const char *violation, guint8 code,
                             const char *reason);
