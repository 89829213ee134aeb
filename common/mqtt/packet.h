/* MQTT 5 control packets, for both directions (MQTT 3). */
#pragma once

#include "mqtt/reason.h"

#define MQTT_MAX_VARINT 268435455U
/* A fixed header of five bytes, and the largest Remaining Length. */
#define MQTT_MAX_PACKET_SIZE (5U + MQTT_MAX_VARINT)

/* Types 5 to 7 belong to QoS 2, which is not supported. */
typedef enum {
  MQTT_PACKET_CONNECT = 1,
  MQTT_PACKET_CONNACK = 2,
  MQTT_PACKET_PUBLISH = 3,
  MQTT_PACKET_PUBACK = 4,
  MQTT_PACKET_SUBSCRIBE = 8,
  MQTT_PACKET_SUBACK = 9,
  MQTT_PACKET_UNSUBSCRIBE = 10,
  MQTT_PACKET_UNSUBACK = 11,
  MQTT_PACKET_PINGREQ = 12,
  MQTT_PACKET_PINGRESP = 13,
  MQTT_PACKET_DISCONNECT = 14,
  MQTT_PACKET_AUTH = 15,
} MqttPacketType;

/* Properties (MQTT 2.2.2). */
typedef enum {
  MQTT_PROPERTY_PAYLOAD_FORMAT = 0x01,
  MQTT_PROPERTY_MESSAGE_EXPIRY = 0x02,
  MQTT_PROPERTY_CONTENT_TYPE = 0x03,
  MQTT_PROPERTY_RESPONSE_TOPIC = 0x08,
  MQTT_PROPERTY_CORRELATION_DATA = 0x09,
  MQTT_PROPERTY_SUBSCRIPTION_ID = 0x0B,
  MQTT_PROPERTY_SESSION_EXPIRY = 0x11,
  MQTT_PROPERTY_ASSIGNED_CLIENT_ID = 0x12,
  MQTT_PROPERTY_SERVER_KEEP_ALIVE = 0x13,
  MQTT_PROPERTY_AUTHENTICATION_METHOD = 0x15,
  MQTT_PROPERTY_AUTHENTICATION_DATA = 0x16,
  MQTT_PROPERTY_REQUEST_PROBLEM_INFORMATION = 0x17,
  MQTT_PROPERTY_WILL_DELAY = 0x18,
  MQTT_PROPERTY_REQUEST_RESPONSE_INFORMATION = 0x19,
  MQTT_PROPERTY_RESPONSE_INFORMATION = 0x1A,
  MQTT_PROPERTY_SERVER_REFERENCE = 0x1C,
  MQTT_PROPERTY_REASON_STRING = 0x1F,
  MQTT_PROPERTY_RECEIVE_MAXIMUM = 0x21,
  MQTT_PROPERTY_TOPIC_ALIAS_MAXIMUM = 0x22,
  MQTT_PROPERTY_TOPIC_ALIAS = 0x23,
  MQTT_PROPERTY_MAXIMUM_QOS = 0x24,
  MQTT_PROPERTY_RETAIN_AVAILABLE = 0x25,
  MQTT_PROPERTY_USER = 0x26,
  MQTT_PROPERTY_MAXIMUM_PACKET_SIZE = 0x27,
  MQTT_PROPERTY_WILDCARDS_AVAILABLE = 0x28,
  MQTT_PROPERTY_SUBSCRIPTION_IDS_AVAILABLE = 0x29,
  MQTT_PROPERTY_SHARED_SUBSCRIPTIONS_AVAILABLE = 0x2A,
} MqttPropertyId;

/* The id says which of the other fields count. */
typedef struct {
  MqttPropertyId id;
  guint32 number;   /* any integer */
  const char *text; /* a string, binary data, or the value of a User Property */
  gsize length;     /* of binary data only, which also has a NUL after it when decoded */
  const char *name; /* of a User Property */
} MqttProperty;

/* In the order of the wire. It borrows the items. */
typedef struct {
  const MqttProperty *items;
  gsize count;
} MqttProperties;

/* The first with this id, or NULL. */
const MqttProperty *mqtt_properties_find (const MqttProperties *self, MqttPropertyId id);
guint32 mqtt_properties_get_number (const MqttProperties *self, MqttPropertyId id,
                                    guint32 fallback);
const char *mqtt_properties_get_text (const MqttProperties *self, MqttPropertyId id);

/* The value of the first User Property with this name, or NULL. */
const char *mqtt_properties_get_user (const MqttProperties *self, const char *name);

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
