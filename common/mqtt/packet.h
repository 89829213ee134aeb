/* MQTT 5 control packets, for both directions (MQTT 3). */
#pragma once

#include "mqtt/packet-type.h"
#include "mqtt/property.h"
#include "mqtt/reason.h"

/* A fixed header of five bytes, and the largest Remaining Length. */
#define MQTT_MAX_PACKET_SIZE (5U + 268435455U)

typedef struct {
  const char *topic; /* NULL: there is no will */
  const guint8 *payload;
  gsize payload_length;
  guint8 qos;
  gboolean retain;
  MqttProperties properties;
} MqttWill;

typedef struct {
  const char *client_id;
  gboolean clean_start;
  guint16 keep_alive;
  const char *username; /* (nullable) */
  const char *password; /* (nullable): binary data, with a NUL after it when decoded */
  gsize password_length;
  MqttWill will;
} MqttConnect;

typedef struct {
  const char *topic;
  const guint8 *payload; /* no NUL follows it */
  gsize payload_length;
  guint8 qos;
  gboolean dup;
  gboolean retain;
  gboolean truncated; /* it was too large: its properties and payload were discarded */
} MqttPublish;

/* An UNSUBSCRIBE has only the filter. Decoding does not judge a filter's syntax, since a server
 * answers that with a code for each. */
typedef struct {
  const char *filter;
  guint8 qos;
  guint8 retain_handling;
  gboolean no_local;
  gboolean retain_as_published;
} MqttSubscription;

/* It borrows all that it points to. Fields that its type lacks are ignored, or decoded as zero. */
typedef struct {
  MqttPacketType type;
  guint16 packet_id;
  guint8 reason_code; /* CONNACK, PUBACK, DISCONNECT, AUTH */
  MqttProperties properties;
  union {
    MqttConnect connect;
    struct {
      gboolean session_present;
    } connack;
    MqttPublish publish;
    struct {
      const MqttSubscription *items;
      gsize count;
    } filters; /* SUBSCRIBE, UNSUBSCRIBE */
    struct {
      const guint8 *items;
      gsize count;
    } codes; /* SUBACK, UNSUBACK */
  };
} MqttPacket;

/* Such as "CONNACK". */
const char *mqtt_packet_type_to_string (MqttPacketType type);

/* Its size on the wire; G_MAXSIZE if a field or the whole is too long for MQTT. */
gsize mqtt_packet_measure (const MqttPacket *packet);

/* Appends the packet in its shortest form. Returns FALSE, and appends nothing, if that would take
 * more than `largest` bytes or a field is too long for MQTT. Nothing else is checked. */
gboolean mqtt_packet_encode (const MqttPacket *packet, gsize largest, GByteArray *output);
