/* Properties (MQTT 2.2.2). */
#pragma once

#include <glib.h>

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
