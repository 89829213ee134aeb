/* The ways in which bytes can fail to be MQTT 5. */
#pragma once

#include <glib.h>

typedef enum {
  MQTT_ERROR_TRUNCATED,      /* a field runs past the end of its packet or property list */
  MQTT_ERROR_TRAILING_BYTES, /* something follows the last field */
  MQTT_ERROR_BAD_INTEGER,    /* a variable byte integer is longer than it may be */
  MQTT_ERROR_BAD_UTF8,
  MQTT_ERROR_BAD_FLAGS,
  MQTT_ERROR_BAD_TYPE,
  MQTT_ERROR_UNKNOWN_PROPERTY, /* unknown altogether, or not for this kind of packet */
  MQTT_ERROR_REPEATED_PROPERTY,
  MQTT_ERROR_BAD_VALUE, /* well-formed, but forbidden */
  MQTT_ERROR_BAD_TOPIC_NAME,
  MQTT_ERROR_BAD_TOPIC_ALIAS,
  MQTT_ERROR_UNEXPECTED_PACKET,
  MQTT_ERROR_UNSUPPORTED_VERSION,
  MQTT_ERROR_UNSUPPORTED_QOS,
  MQTT_ERROR_TOO_LARGE,
} MqttError;

#define MQTT_ERROR (mqtt_error_quark ())

GQuark mqtt_error_quark (void);

/* The reason code with which a DISCONNECT or CONNACK answers an MQTT_ERROR. */
guint8 mqtt_error_get_reason_code (const GError *error);
