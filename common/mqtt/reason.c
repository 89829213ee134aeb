/* Reason codes in words (MQTT 2.4), and the one for each error. */
#include "mqtt/reason.h"

#define MAX_DETAIL_LENGTH 300 /* characters */

static const struct {
  guint8 code;
  const char *words;
} reasons[] = {
    {MQTT_REASON_SUCCESS, "Success"},
    {MQTT_REASON_GRANTED_QOS_1, "Granted QoS 1"},
    {MQTT_REASON_GRANTED_QOS_2, "Granted QoS 2"},
    {MQTT_REASON_DISCONNECT_WITH_WILL, "Disconnect with will"},
    {MQTT_REASON_NO_MATCHING_SUBSCRIBERS, "No matching subscribers"},
    {MQTT_REASON_NO_SUBSCRIPTION_EXISTED, "No subscription existed"},
    {MQTT_REASON_CONTINUE_AUTHENTICATION, "Continue authentication"},
    {MQTT_REASON_REAUTHENTICATE, "Re-authenticate"},
    {MQTT_REASON_UNSPECIFIED_ERROR, "Unspecified error"},
    {MQTT_REASON_MALFORMED_PACKET, "Malformed packet"},
    {MQTT_REASON_PROTOCOL_ERROR, "Protocol error"},
    {MQTT_REASON_IMPLEMENTATION_SPECIFIC_ERROR, "Implementation specific error"},
    {MQTT_REASON_UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version"},
    {MQTT_REASON_CLIENT_ID_NOT_VALID, "Client id not valid"},
    {MQTT_REASON_BAD_USER_NAME_OR_PASSWORD, "Bad user name or password"},
    {MQTT_REASON_NOT_AUTHORIZED, "Not authorized"},
    {MQTT_REASON_SERVER_UNAVAILABLE, "Server unavailable"},
    {MQTT_REASON_SERVER_BUSY, "Server busy"},
    {MQTT_REASON_BANNED, "Banned"},
    {MQTT_REASON_SERVER_SHUTTING_DOWN, "Server shutting down"},
    {MQTT_REASON_BAD_AUTHENTICATION_METHOD, "Bad authentication method"},
    {MQTT_REASON_KEEP_ALIVE_TIMEOUT, "Keep-alive timeout"},
    {MQTT_REASON_SESSION_TAKEN_OVER, "Session taken over"},
    {MQTT_REASON_TOPIC_FILTER_INVALID, "Topic filter invalid"},
    {MQTT_REASON_TOPIC_NAME_INVALID, "Topic name invalid"},
    {MQTT_REASON_PACKET_ID_IN_USE, "Packet id in use"},
    {MQTT_REASON_PACKET_ID_NOT_FOUND, "Packet id not found"},
    {MQTT_REASON_RECEIVE_MAXIMUM_EXCEEDED, "Receive maximum exceeded"},
    {MQTT_REASON_TOPIC_ALIAS_INVALID, "Topic alias invalid"},
    {MQTT_REASON_PACKET_TOO_LARGE, "Packet too large"},
    {MQTT_REASON_MESSAGE_RATE_TOO_HIGH, "Message rate too high"},
    {MQTT_REASON_QUOTA_EXCEEDED, "Quota exceeded"},
    {MQTT_REASON_ADMINISTRATIVE_ACTION, "Administrative action"},
    {MQTT_REASON_PAYLOAD_FORMAT_INVALID, "Payload format invalid"},
    {MQTT_REASON_RETAIN_NOT_SUPPORTED, "Retain not supported"},
    {MQTT_REASON_QOS_NOT_SUPPORTED, "QoS not supported"},
    {MQTT_REASON_USE_ANOTHER_SERVER, "Use another server"},
    {MQTT_REASON_SERVER_MOVED, "Server moved"},
    {MQTT_REASON_SHARED_SUBSCRIPTIONS_NOT_SUPPORTED, "Shared subscriptions not supported"},
    {MQTT_REASON_CONNECTION_RATE_EXCEEDED, "Connection rate exceeded"},
    {MQTT_REASON_MAXIMUM_CONNECT_TIME, "Maximum connect time"},
    {MQTT_REASON_SUBSCRIPTION_IDS_NOT_SUPPORTED, "Subscription ids not supported"},
    {MQTT_REASON_WILDCARDS_NOT_SUPPORTED, "Wildcard subscriptions not supported"},
};

const char *
mqtt_reason_to_string (guint8 code)
{
  for (gsize i = 0; i < G_N_ELEMENTS (reasons); i++) {
    if (reasons[i].code == code)
      return reasons[i].words;
  }
  return "Unknown reason";
}

char *
mqtt_reason_describe (guint8 code, const char *detail)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%s (0x%02X)", mqtt_reason_to_string (code), code);
  if (detail == NULL || *detail == '\0')
    return g_string_free (text, FALSE);

  g_string_append (text, ": ");
  for (int i = 0; *detail != '\0' && i < MAX_DETAIL_LENGTH;
       i++, detail = g_utf8_next_char (detail)) {
    gunichar character = g_utf8_get_char (detail);

    g_string_append_unichar (text, g_unichar_iscntrl (character) ? ' ' : character);
  }
  if (*detail != '\0')
    g_string_append (text, "…");
  return g_string_free (text, FALSE);
}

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
