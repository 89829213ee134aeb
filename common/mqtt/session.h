/* The client's side of one MQTT 5 connection. Bytes and time go in; events, bytes and the next
 * deadline come out. Times are monotonic microseconds. */
#pragma once

#include "mqtt/packet.h"

typedef struct MqttSession MqttSession;

/* Enhanced authentication (MQTT 4.12), with at most one User Property. */
typedef struct {
  const char *method;
  const char *data;
  const char *property_name; /* (nullable) */
  const char *property_value;
} MqttAuthentication;

typedef struct {
  const char *client_id;
  gboolean clean_start;
  guint16 keep_alive;     /* seconds; Server Keep Alive wins */
  guint32 session_expiry; /* seconds; 0 leaves the property out */
  guint32 max_incoming; /* announced as Maximum Packet Size; a larger QoS 1 message is truncated */
  guint32 max_outgoing; /* a limit that the server has but may not announce; 0 for none */
  const char *username; /* (nullable) */
  const char *password; /* (nullable) */
  const MqttAuthentication *authentication; /* (nullable) */
} MqttConnectOptions;

typedef struct {
  const char *topic;
  const guint8 *payload;
  gsize payload_length;
  guint8 qos;
  const char *content_type;           /* (nullable) */
  const char *const *user_properties; /* (nullable): name, value, name, value, …, NULL */
  guint32 expiry;                     /* seconds; 0 leaves the property out */
} MqttMessage;

typedef enum {
  MQTT_EVENT_CONNECTED,  /* session_present */
  MQTT_EVENT_MESSAGE,    /* message, redelivered, truncated, subscription_ids; packet_id at QoS 1 */
  MQTT_EVENT_SUBSCRIBED, /* packet_id, codes: as many as the filters that were sent */
  MQTT_EVENT_UNSUBSCRIBED,    /* packet_id, codes: likewise */
  MQTT_EVENT_PUBLISHED,       /* packet_id, reason_code, reason */
  MQTT_EVENT_REAUTHENTICATED, /* the answer to mqtt_session_reauthenticate() */

  /* Each of these ends the session, and has reason_code and reason. */
  MQTT_EVENT_REFUSED,      /* by a CONNACK */
  MQTT_EVENT_DISCONNECTED, /* by the server's DISCONNECT */
  MQTT_EVENT_FAILED,       /* bad bytes or a silent server; our DISCONNECT is in the output */
} MqttEventType;

/* What it points to lasts until the next mqtt_session_feed() or mqtt_session_next_event(). */
typedef struct {
  MqttEventType type;
  guint16 packet_id;
  guint8 reason_code;
  const char *reason; /* for people: the code in words, then the server's Reason String if any */
  gboolean session_present;
  MqttMessage message;
  gboolean redelivered; /* the DUP flag */
  gboolean truncated;   /* it was too large, and only its topic and QoS are left */
  const guint32 *subscription_ids;
  gsize n_subscription_ids;
  const guint8 *codes;
  gsize n_codes;
} MqttEvent;

/* Queues the CONNECT. The options are not kept; their strings must be valid and fit a packet. */
MqttSession *mqtt_session_new (const MqttConnectOptions *options, gint64 now);
void mqtt_session_free (MqttSession *self);

/* Only buffers: the bytes are read by mqtt_session_next_event(). */
void mqtt_session_feed (MqttSession *self, const guint8 *data, gsize length, gint64 now);

/* Call until it returns FALSE, after feeding and at the deadline. It also keeps the connection
 * alive: a PINGREQ after three quarters of a keep-alive without output, and failure when nothing at
 * all comes in for 10 s (or one keep-alive, if shorter) while its answer is due. */
gboolean mqtt_session_next_event (MqttSession *self, gint64 now, MqttEvent *event);

/* G_MAXINT64 when there is none. Time-outs for CONNACK and other answers are the caller's. */
gint64 mqtt_session_get_deadline (MqttSession *self);

/* Whole packets to be sent, or NULL. Where the options gave `max_outgoing`, one call returns no
 * more than that, so call until NULL. */
GBytes *mqtt_session_take_output (MqttSession *self, gint64 now);

/* The calls from here on are for a connected session. Once it has ended they queue nothing. */

/* Each queues one packet with as many of the items as fit, and returns how many that is: 0 when the
 * first alone is too large for the server, or no packet id is free. A `subscription_id` other than
 * 0 is sent if the server takes them. */
gsize mqtt_session_subscribe (MqttSession *self, const MqttSubscription *subscriptions, gsize count,
                              guint32 subscription_id, guint16 *packet_id);
gsize mqtt_session_unsubscribe (MqttSession *self, const char *const *filters, gsize count,
                                guint16 *packet_id);

/* Queues a PUBLISH and returns 0, or says why it may not be sent: MQTT_REASON_PACKET_TOO_LARGE,
 * MQTT_REASON_QOS_NOT_SUPPORTED, or MQTT_REASON_RECEIVE_MAXIMUM_EXCEEDED until the next PUBACK. */
guint8 mqtt_session_publish (MqttSession *self, const MqttMessage *message, guint16 *packet_id);

/* How many messages the server allows to be unacknowledged on this connection. */
guint16 mqtt_session_get_receive_maximum (MqttSession *self);

void mqtt_session_acknowledge (MqttSession *self, guint16 packet_id);

/* Tests the connection now: a PINGREQ with the usual time-out, unless one awaits its answer. */
void mqtt_session_ping (MqttSession *self, gint64 now);

/* One at a time. The method may differ from the CONNECT's, as Appwrite allows. */
void mqtt_session_reauthenticate (MqttSession *self, const MqttAuthentication *authentication);

/* Ends the session; does nothing if it has ended. `discard` asks the server to drop a session that
 * was given an expiry. Allowed before the CONNACK too, where it queues nothing. */
void mqtt_session_disconnect (MqttSession *self, guint8 reason_code, gboolean discard);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MqttSession, mqtt_session_free)
