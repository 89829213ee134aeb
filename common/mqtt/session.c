/* A client session's life: what the server's packets and the passing of time mean for it. */
#include "config.h"

#include "mqtt/flags.h"
#include "mqtt/session-private.h"

#include <glib/gi18n-lib.h>

#define PING_TIMEOUT (10 * G_TIME_SPAN_SECOND)

/* How the first record starts when a TLS server answers plain text. */
#define TLS_ALERT 0x15
#define TLS_HANDSHAKE 0x16

MqttSession *
mqtt_session_new (const MqttConnectOptions *options, gint64 now)
{
  MqttSession *self = g_new0 (MqttSession, 1);
  gsize max_incoming = options->max_incoming;

  self->clean_start = options->clean_start;
  self->has_expiry = options->session_expiry > 0;
  self->decoder = mqtt_decoder_new (max_incoming > 0 ? max_incoming : MQTT_MAX_PACKET_SIZE);
  mqtt_decoder_truncate_large_messages (self->decoder);
  self->output = g_byte_array_new ();
  self->max_output = options->max_outgoing > 0 ? options->max_outgoing : G_MAXSIZE;
  self->subscription_ids = g_array_new (FALSE, FALSE, sizeof (guint32));
  self->requests = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->max_outgoing = options->max_outgoing > 0 ? options->max_outgoing : MQTT_MAX_PACKET_SIZE;
  self->keep_alive = options->keep_alive * G_TIME_SPAN_SECOND;
  self->last_output = now;
  mqtt_session_queue_connect (self, options);
  return self;
}

void
mqtt_session_free (MqttSession *self)
{
  mqtt_decoder_free (self->decoder);
  g_byte_array_unref (self->output);
  g_queue_clear_full (&self->full_output, (GDestroyNotify) g_bytes_unref);
  g_array_unref (self->subscription_ids);
  g_hash_table_unref (self->requests);
  g_clear_pointer (&self->user_properties, g_ptr_array_unref);
  g_free (self->reason);
  g_free (self);
}

void
mqtt_session_feed (MqttSession *self, const guint8 *data, gsize length, gint64 now)
{
  if (self->state == MQTT_SESSION_ENDED || length == 0)
    return;
  mqtt_decoder_feed (self->decoder, data, length);
  self->silent_since = now;
}

void
mqtt_session_fail (MqttSession *self, guint8 reason_code, const char *detail)
{
  /* Only a CONNACK may carry that code. */
  gboolean is_version = reason_code == MQTT_REASON_UNSUPPORTED_PROTOCOL_VERSION;
  MqttPacket disconnect = {
      .type = MQTT_PACKET_DISCONNECT,
      .reason_code = is_version ? MQTT_REASON_PROTOCOL_ERROR : reason_code,
  };

  mqtt_session_queue (self, &disconnect);
  self->state = MQTT_SESSION_ENDED;
  self->unreported_failure = reason_code;
  g_free (self->reason);
  self->reason = mqtt_reason_describe (reason_code, detail);
}

static gboolean
complain (const MqttPacket *packet, MqttError code, const char *complaint, GError **error)
{
  g_set_error (error, MQTT_ERROR, (int) code, "%s: %s", mqtt_packet_type_to_string (packet->type),
               complaint);
  return FALSE;
}

static gboolean
report_outcome (MqttSession *self, const MqttPacket *packet, MqttEventType type, MqttEvent *event)
{
  const char *detail = mqtt_properties_get_text (&packet->properties, MQTT_PROPERTY_REASON_STRING);

  event->type = type;
  event->reason_code = packet->reason_code;
  if (packet->reason_code == MQTT_REASON_SUCCESS && detail == NULL) {
    /* The common PUBACK, which should cost no allocation. */
    event->reason = type == MQTT_EVENT_DISCONNECTED ? "Normal disconnection" : "Success";
  } else {
    g_free (self->reason);
    event->reason = self->reason = mqtt_reason_describe (packet->reason_code, detail);
  }
  if (type == MQTT_EVENT_REFUSED || type == MQTT_EVENT_DISCONNECTED)
    self->state = MQTT_SESSION_ENDED;
  return TRUE;
}

static void
adopt_limits (MqttSession *self, const MqttProperties *limits)
{
  const MqttProperty *keep_alive = mqtt_properties_find (limits, MQTT_PROPERTY_SERVER_KEEP_ALIVE);
  gsize largest =
      mqtt_properties_get_number (limits, MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, G_MAXUINT32);

  if (keep_alive != NULL) /* [MQTT-3.2.2-21] */
    self->keep_alive = keep_alive->number * G_TIME_SPAN_SECOND;
  self->max_outgoing = MIN (self->max_outgoing, largest);
  self->receive_maximum =
      (guint16) mqtt_properties_get_number (limits, MQTT_PROPERTY_RECEIVE_MAXIMUM, G_MAXUINT16);
  self->maximum_qos = (guint8) mqtt_properties_get_number (limits, MQTT_PROPERTY_MAXIMUM_QOS, 1);
  self->has_subscription_ids =
      mqtt_properties_get_number (limits, MQTT_PROPERTY_SUBSCRIPTION_IDS_AVAILABLE, 1) != 0;
}

static gboolean
handle_connack (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  if (self->state != MQTT_SESSION_CONNECTING) /* [MQTT-3.2.0-2] */
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "it came twice", error);
  if (mqtt_reason_is_failure (packet->reason_code))
    return report_outcome (self, packet, MQTT_EVENT_REFUSED, event);
  if (self->clean_start && packet->connack.session_present) /* [MQTT-3.2.2-2] */
    return complain (packet, MQTT_ERROR_BAD_VALUE, "a session is present after Clean Start", error);

  adopt_limits (self, &packet->properties);
  self->state = MQTT_SESSION_CONNECTED;
  event->type = MQTT_EVENT_CONNECTED;
  event->session_present = packet->connack.session_present;
  return TRUE;
}

static const char *const *
list_user_properties (MqttSession *self, const MqttProperties *properties)
{
  for (gsize i = 0; i < properties->count; i++) {
    if (properties->items[i].id != MQTT_PROPERTY_USER)
      continue;
    if (self->user_properties == NULL)
      self->user_properties = g_ptr_array_new_null_terminated (2, NULL, TRUE);
    g_ptr_array_add (self->user_properties, (gpointer) properties->items[i].name);
    g_ptr_array_add (self->user_properties, (gpointer) properties->items[i].text);
  }
  return self->user_properties != NULL ? (const char *const *) self->user_properties->pdata : NULL;
}

static void
list_subscription_ids (MqttSession *self, const MqttProperties *properties, MqttEvent *event)
{
  g_array_set_size (self->subscription_ids, 0);
  for (gsize i = 0; i < properties->count; i++) {
    if (properties->items[i].id == MQTT_PROPERTY_SUBSCRIPTION_ID)
      g_array_append_val (self->subscription_ids, properties->items[i].number);
  }
  event->subscription_ids = (const guint32 *) self->subscription_ids->data;
  event->n_subscription_ids = self->subscription_ids->len;
}

/* Incoming packet ids are not tracked: Appwrite reuses them, and sends any number at once. */
static gboolean
handle_publish (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  const MqttProperties *properties = &packet->properties;

  if (packet->publish.qos > 1)
    return complain (packet, MQTT_ERROR_UNSUPPORTED_QOS, "QoS 2 was not asked for", error);
  if (mqtt_properties_find (properties, MQTT_PROPERTY_TOPIC_ALIAS) != NULL) /* [MQTT-3.1.2-27] */
    return complain (packet, MQTT_ERROR_BAD_TOPIC_ALIAS, "no Topic Alias was allowed", error);

  event->type = MQTT_EVENT_MESSAGE;
  event->redelivered = packet->publish.dup;
  event->truncated = packet->publish.truncated;
  list_subscription_ids (self, properties, event);
  event->message = (MqttMessage){
      .topic = packet->publish.topic,
      .payload = packet->publish.payload,
      .payload_length = packet->publish.payload_length,
      .qos = packet->publish.qos,
      .content_type = mqtt_properties_get_text (properties, MQTT_PROPERTY_CONTENT_TYPE),
      .user_properties = list_user_properties (self, properties),
      .expiry = mqtt_properties_get_number (properties, MQTT_PROPERTY_MESSAGE_EXPIRY, 0),
  };
  return TRUE;
}

static gboolean
handle_answer (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  gpointer key = GUINT_TO_POINTER (packet->packet_id);
  const MqttRequest *request = g_hash_table_lookup (self->requests, key);

  if (request == NULL || request->answer != packet->type)
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "it answers nothing", error);
  if (packet->codes.count != request->n_codes) /* [MQTT-3.8.4-6] */
    return complain (packet, MQTT_ERROR_BAD_VALUE, "it has not one code for each filter", error);
  g_hash_table_remove (self->requests, key);

  if (packet->type == MQTT_PACKET_PUBACK) {
    self->unacknowledged--;
    return report_outcome (self, packet, MQTT_EVENT_PUBLISHED, event);
  }
  event->type =
      packet->type == MQTT_PACKET_SUBACK ? MQTT_EVENT_SUBSCRIBED : MQTT_EVENT_UNSUBSCRIBED;
  event->codes = packet->codes.items;
  event->n_codes = packet->codes.count;
  return TRUE;
}

static gboolean
handle_auth (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  if (!self->reauthenticating || packet->reason_code != MQTT_REASON_SUCCESS)
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "no such step was expected", error);

  self->reauthenticating = FALSE;
  event->type = MQTT_EVENT_REAUTHENTICATED;
  return TRUE;
}

/* Whether the packet makes an event. */
static gboolean
handle_packet (MqttSession *self, const MqttPacket *packet, MqttEvent *event, GError **error)
{
  *event = (MqttEvent){.packet_id = packet->packet_id};

  switch (packet->type) {
  case MQTT_PACKET_CONNACK:
    return handle_connack (self, packet, event, error);
  case MQTT_PACKET_PUBLISH:
    return handle_publish (self, packet, event, error);
  case MQTT_PACKET_PUBACK:
  case MQTT_PACKET_SUBACK:
  case MQTT_PACKET_UNSUBACK:
    return handle_answer (self, packet, event, error);
  case MQTT_PACKET_AUTH:
    return handle_auth (self, packet, event, error);
  case MQTT_PACKET_DISCONNECT:
    return report_outcome (self, packet, MQTT_EVENT_DISCONNECTED, event);
  case MQTT_PACKET_PINGRESP:
    self->ping_unanswered = FALSE;
    return FALSE;
  default:
    return complain (packet, MQTT_ERROR_UNEXPECTED_PACKET, "only a client may send it", error);
  }
}

/* A wrong port or scheme shows in the first byte. What follows could look like a length, and so
 * keep us waiting. */
static gboolean
check_greeting (MqttSession *self, GError **error)
{
  gsize length;
  const guint8 *greeting = mqtt_decoder_peek (self->decoder, &length);
  guint type = length > 0 ? greeting[0] >> MQTT_HEADER_TYPE_SHIFT : MQTT_PACKET_CONNACK;
  const char *complaint;

  if (type == MQTT_PACKET_CONNACK || type == MQTT_PACKET_AUTH || type == MQTT_PACKET_DISCONNECT)
    return TRUE;

  if (greeting[0] == 'H')
    complaint = _ ("The server answered with HTTP. Try a ws:// or wss:// address.");
  else if (greeting[0] == TLS_ALERT || greeting[0] == TLS_HANDSHAKE)
    complaint = _ ("The server answered with TLS. Try an mqtts:// or wss:// address.");
  else
    complaint = _ ("The server did not answer as an MQTT broker does. Check the address and port.");
  g_set_error_literal (error, MQTT_ERROR, MQTT_ERROR_UNEXPECTED_PACKET, complaint);
  return FALSE;
}

static gboolean
read_event (MqttSession *self, MqttEvent *event)
{
  g_autoptr (GError) error = NULL;
  MqttPacket packet;

  if (self->state == MQTT_SESSION_CONNECTING)
    check_greeting (self, &error);
  while (error == NULL && mqtt_decoder_next (self->decoder, &packet, &error)) {
    if (handle_packet (self, &packet, event, &error))
      return TRUE;
  }

  if (g_error_matches (error, MQTT_ERROR, MQTT_ERROR_UNSUPPORTED_VERSION))
    mqtt_session_fail (self, mqtt_error_get_reason_code (error),
                       _ ("The broker speaks MQTT 3.1.1, but MQTT 5 is needed."));
  else if (error != NULL)
    mqtt_session_fail (self, mqtt_error_get_reason_code (error), error->message);
  return FALSE;
}

static gint64
get_silence_deadline (MqttSession *self)
{
  if (!self->ping_unanswered)
    return G_MAXINT64;
  if (self->keep_alive == 0)
    return self->silent_since + PING_TIMEOUT;
  return self->silent_since + MIN (self->keep_alive, PING_TIMEOUT);
}

gint64
mqtt_session_get_deadline (MqttSession *self)
{
  gint64 silence_deadline = get_silence_deadline (self);

  if (self->unreported_failure != 0)
    return 0;
  if (self->state != MQTT_SESSION_CONNECTED)
    return G_MAXINT64;
  if (self->keep_alive == 0)
    return silence_deadline;
  /* Early, since proxies cut an idle connection at 60 s, which is also the usual keep-alive. */
  return MIN (self->last_output + self->keep_alive / 4 * 3, silence_deadline);
}

static void
queue_ping (MqttSession *self, gint64 now)
{
  mqtt_session_queue (self, &(MqttPacket){.type = MQTT_PACKET_PINGREQ});
  self->last_output = now;
  if (!self->ping_unanswered)
    self->silent_since = now;
  self->ping_unanswered = TRUE;
}

void
mqtt_session_ping (MqttSession *self, gint64 now)
{
  if (self->state == MQTT_SESSION_CONNECTED && !self->ping_unanswered)
    queue_ping (self, now);
}

static void
keep_alive (MqttSession *self, gint64 now)
{
  if (self->state != MQTT_SESSION_CONNECTED || now < mqtt_session_get_deadline (self))
    return;

  if (now >= get_silence_deadline (self))
    mqtt_session_fail (self, MQTT_REASON_KEEP_ALIVE_TIMEOUT, _ ("The broker stopped answering."));
  else
    queue_ping (self, now); /* [MQTT-3.1.2-20] */
}

gboolean
mqtt_session_next_event (MqttSession *self, gint64 now, MqttEvent *event)
{
  g_clear_pointer (&self->user_properties, g_ptr_array_unref);
  if (self->state != MQTT_SESSION_ENDED && read_event (self, event))
    return TRUE;

  keep_alive (self, now);
  if (self->unreported_failure == 0)
    return FALSE;

  *event = (MqttEvent){
      .type = MQTT_EVENT_FAILED,
      .reason_code = self->unreported_failure,
      .reason = self->reason,
  };
  self->unreported_failure = 0;
  return TRUE;
}
