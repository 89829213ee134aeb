/* The state that the session's receiving and sending halves share. */
#pragma once

#include "mqtt/decoder.h"
#include "mqtt/session.h"

typedef enum {
  MQTT_SESSION_CONNECTING,
  MQTT_SESSION_CONNECTED,
  MQTT_SESSION_ENDED,
} MqttSessionState;

/* One of our packets that awaits its answer. */
typedef struct {
  MqttPacketType answer;
  gsize n_codes;
} MqttRequest;

struct MqttSession {
  MqttSessionState state;
  gboolean clean_start;
  gboolean has_expiry;
  gboolean reauthenticating;

  MqttDecoder *decoder;       /* (owned) */
  GByteArray *output;         /* (owned) */
  GQueue full_output;         /* GBytes (owned): what precedes `output` */
  gsize max_output;           /* for one mqtt_session_take_output() */
  GArray *subscription_ids;   /* (owned): guint32, of the last event */
  GPtrArray *user_properties; /* (owned) (nullable): of the last event */
  char *reason;               /* (owned) (nullable): likewise */
  guint8 unreported_failure;  /* its reason code, or 0 */

  GHashTable *requests; /* (owned): packet id → MqttRequest */
  guint16 last_packet_id;
  guint16 unacknowledged; /* PUBLISH packets among the requests */

  gsize max_outgoing;
  guint16 receive_maximum;
  guint8 maximum_qos;
  gboolean has_subscription_ids;

  gint64 keep_alive; /* 0 for none */
  gint64 last_output;
  gint64 silent_since; /* the later of the last input and the first unanswered PINGREQ */
  gboolean ping_unanswered;
};

void mqtt_session_queue_connect (MqttSession *self, const MqttConnectOptions *options);

/* FALSE if the packet is too large for the server. */
gboolean mqtt_session_queue (MqttSession *self, const MqttPacket *packet);

/* Ends the session, with MQTT_EVENT_FAILED as its next event. */
void mqtt_session_fail (MqttSession *self, guint8 reason_code, const char *detail);
