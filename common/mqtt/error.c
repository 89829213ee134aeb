/* The ways in which bytes can fail to be MQTT 5, and the reason code for each. */
#include "mqtt/error.h"

#include "mqtt/reason.h"

GQuark
mqtt_error_quark (void)
{
  return g_quark_from_static_string ("mqtt-error-quark");
}

guint8
mqtt_error_get_reason_code (const GError *error)
{
  g_return_val_if_fail (error->domain == MQTT_ERROR, MQTT_REASON_UNSPECIFIED_ERROR);

  switch ((MqttError) error->code) {
  case MQTT_ERROR_TRUNCATED:
  case MQTT_ERROR_TRAILING_BYTES:
  case MQTT_ERROR_BAD_INTEGER:
  case MQTT_ERROR_BAD_UTF8:
  case MQTT_ERROR_BAD_FLAGS:
  case MQTT_ERROR_BAD_TYPE:
  case MQTT_ERROR_UNKNOWN_PROPERTY:
    return MQTT_REASON_MALFORMED_PACKET;
  case MQTT_ERROR_REPEATED_PROPERTY:
  case MQTT_ERROR_BAD_VALUE:
  case MQTT_ERROR_UNEXPECTED_PACKET:
    return MQTT_REASON_PROTOCOL_ERROR;
  case MQTT_ERROR_BAD_TOPIC_NAME:
    return MQTT_REASON_TOPIC_NAME_INVALID;
  case MQTT_ERROR_BAD_TOPIC_ALIAS:
    return MQTT_REASON_TOPIC_ALIAS_INVALID;
  case MQTT_ERROR_UNSUPPORTED_VERSION:
    return MQTT_REASON_UNSUPPORTED_PROTOCOL_VERSION;
  case MQTT_ERROR_UNSUPPORTED_QOS:
    return MQTT_REASON_QOS_NOT_SUPPORTED;
  case MQTT_ERROR_TOO_LARGE:
    return MQTT_REASON_PACKET_TOO_LARGE;
  }
  g_return_val_if_reached (MQTT_REASON_UNSPECIFIED_ERROR);
}
