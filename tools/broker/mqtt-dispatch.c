/* Reads a client's packets, checks them against the limits, and hands each to its handler. */
#include "mqtt-dispatch.h"

#include "admission.h"
#include "appwrite/broker-limits.h"
#include "delivery.h"

#define TOO_LARGE "a packet over 64,000 bytes"
#define PARTIAL_PACKET "part of a packet after a whole one in a WebSocket message"

#define CONNECT_TIMEOUT_SECONDS 20
/* On top of the specification's one and a half keep-alives, for clients on a busy machine. */
#define KEEP_ALIVE_GRACE_SECONDS 5

typedef void (*Handler) (BrokerConnection *self, const MqttPacket *packet);

static void
on_ended (gpointer owner, const char *violation)
{
  BrokerConnection *self = owner;

  if (violation != NULL)
    broker_journal_add_violation (&self->broker->journal, violation);
  broker_connection_drop (self);
  broker_flush_connections (self->broker);
}

static void
handle_ping (BrokerConnection *self, const MqttPacket *packet)
{
  broker_connection_answer (self, MQTT_PACKET_PINGRESP, 0, 0, NULL);
}

static void
handle_disconnect (BrokerConnection *self, const MqttPacket *packet)
{
  broker_connection_close (self);
}

static const Handler handlers[BROKER_PACKET_TYPES] = {
    [MQTT_PACKET_CONNECT] = broker_handle_connect,
    [MQTT_PACKET_AUTH] = broker_handle_auth,
    [MQTT_PACKET_SUBSCRIBE] = broker_handle_subscribe,
    [MQTT_PACKET_UNSUBSCRIBE] = broker_handle_unsubscribe,
    [MQTT_PACKET_PUBLISH] = broker_handle_publish,
    [MQTT_PACKET_PUBACK] = broker_handle_puback,
    [MQTT_PACKET_PINGREQ] = handle_ping,
    [MQTT_PACKET_DISCONNECT] = handle_disconnect,
};

static gboolean
is_expected (const BrokerConnection *self, MqttPacketType type)
{
  if (type == MQTT_PACKET_CONNECT)
    return !self->input.connect_seen;
  return handlers[type] != NULL &&
         (type == MQTT_PACKET_DISCONNECT || self->identity.role != BROKER_ROLE_NONE);
}

static gboolean
is_too_large (const BrokerConnection *self, gsize size)
{
  return size > APPWRITE_MAX_PACKET_SIZE && self->identity.role != BROKER_ROLE_PUBLISHER;
}

static gboolean
is_owed_puback (const BrokerConnection *self, const MqttPacket *packet)
{
  return packet->type == MQTT_PACKET_PUBLISH && packet->publish.qos > 0 &&
         self->identity.role == BROKER_ROLE_PUBLISHER;
}

/* Whether the publisher has room for one more unanswered PUBLISH (MQTT 4.9). */
static gboolean
take_quota (BrokerConnection *self)
{
  guint in_flight = self->input.pubacks_held + self->pubacks_queued + 1;

  broker_journal_note_in_flight (&self->broker->journal, in_flight);
  return self->receive_maximum == 0 || in_flight <= self->receive_maximum;
}

static void
receive (BrokerConnection *self, const MqttPacket *packet)
{
  BrokerRecord *record = broker_journal_add (&self->broker->journal, self->id, packet);
  BrokerHold *hold = &self->broker->holds[packet->type];

  g_debug ("Connection %u sent %s", self->id, mqtt_packet_type_to_string (packet->type));
  if (is_too_large (self, record->size)) {
    broker_journal_add_violation (&self->broker->journal, TOO_LARGE);
    broker_connection_drop (self);
  } else if (!is_expected (self, packet->type)) {
    g_autofree char *violation =
        g_strconcat ("an unexpected ", mqtt_packet_type_to_string (packet->type), NULL);

    broker_connection_fail (self, violation, MQTT_REASON_PROTOCOL_ERROR, NULL);
  } else if (is_owed_puback (self, packet) && !take_quota (self)) {
    broker_connection_fail (self, "over the Receive Maximum", MQTT_REASON_RECEIVE_MAXIMUM_EXCEEDED,
                            NULL);
  } else if (hold->active) {
    if (hold->replay_first)
      broker_replay_early (self, packet);
    self->input.pubacks_held += is_owed_puback (self, packet);
    g_queue_push_tail (&hold->waiting, g_rc_box_acquire (record));
  } else {
    handlers[packet->type](self, packet);
  }
  self->input.connect_seen = TRUE;
}

/* Appwrite drops the start of a packet that follows a whole one in a WebSocket message, and goes on
 * to misread the rest. */
static gboolean
would_lose_partial_packet (const BrokerConnection *self)
{
  return broker_connection_is_responsive (self) && self->identity.role == BROKER_ROLE_USER &&
         g_str_equal (self->stream->transport, "websocket");
}

static void
on_received (gpointer owner, const guint8 *data, gsize length)
{
  BrokerConnection *self = owner;
  g_autoptr (GError) error = NULL;
  MqttPacket packet;
  gsize unread = 0;
  guint packets = 0;

  if (self->silent)
    return;
  self->input.last_heard = g_get_monotonic_time ();
  mqtt_decoder_feed (self->input.decoder, data, length);
  for (; broker_connection_is_responsive (self) &&
         mqtt_decoder_next (self->input.decoder, &packet, &error);
       packets++)
    receive (self, &packet);

  mqtt_decoder_peek (self->input.decoder, &unread);
  if (error != NULL) {
    broker_connection_fail (self, error->message, mqtt_error_get_reason_code (error), NULL);
  } else if (broker_connection_is_responsive (self) && is_too_large (self, unread)) {
    on_ended (self, TOO_LARGE);
    return;
  } else if (packets > 0 && unread > 0 && would_lose_partial_packet (self)) {
    broker_connection_fail (self, PARTIAL_PACKET, MQTT_REASON_MALFORMED_PACKET, PARTIAL_PACKET);
  }
  broker_flush_connections (self->broker);
}

static BrokerConnection *
find_responsive (const Broker *broker, guint id)
{
  for (guint i = 0; i < broker->connections->len; i++) {
    BrokerConnection *connection = broker->connections->pdata[i];

    if (connection->id == id && broker_connection_is_responsive (connection))
      return connection;
  }
  return NULL;
}

void
broker_set_hold (Broker *broker, MqttPacketType type, gboolean active, gboolean replay_first)
{
  broker->holds[type].active = active;
  broker->holds[type].replay_first = replay_first && type == MQTT_PACKET_SUBSCRIBE;
}

void
broker_release_held (Broker *broker, MqttPacketType type, guint count, gboolean reverse)
{
  GQueue *waiting = &broker->holds[type].waiting;

  for (; count > 0 && waiting->length > 0; count--) {
    BrokerRecord *record = reverse ? g_queue_pop_tail (waiting) : g_queue_pop_head (waiting);
    BrokerConnection *self = find_responsive (broker, record->connection_id);

    if (self != NULL) {
      MqttPacket packet;
      MqttDecoder *decoder = broker_record_decode (record, &packet);

      self->input.pubacks_held -= is_owed_puback (self, &packet);
      self->input.last_heard = g_get_monotonic_time ();
      handlers[type](self, &packet);
      mqtt_decoder_free (decoder);
    }
    g_rc_box_release (record);
  }
}

static void
time_out (BrokerConnection *self)
{
  g_message ("Connection %u has missed its keep-alive", self->id);
  if (self->identity.role == BROKER_ROLE_USER)
    broker_connection_close (self); /* Appwrite sends no DISCONNECT. */
  else
    broker_connection_disconnect (self, MQTT_REASON_KEEP_ALIVE_TIMEOUT, NULL);
}

/* [MQTT-3.1.2-22] */
static gboolean
on_watchdog (gpointer data)
{
  BrokerConnection *self = data;
  gint64 quiet = (g_get_monotonic_time () - self->input.last_heard) / G_USEC_PER_SEC;

  if (!self->input.connect_seen && quiet >= CONNECT_TIMEOUT_SECONDS)
    broker_connection_close (self);
  else if (broker_connection_is_live (self) && self->keep_alive > 0 &&
           quiet >= self->keep_alive * 3 / 2 + KEEP_ALIVE_GRACE_SECONDS)
    time_out (self);
  broker_flush_connections (self->broker);
  return G_SOURCE_CONTINUE;
}

void
broker_serve_mqtt (Broker *broker, BrokerStream *stream)
{
  static const BrokerStreamEvents events = {on_received, on_ended};
  BrokerConnection *self = broker_connection_new (broker, stream);

  self->input.watchdog = g_timeout_add_seconds (1, on_watchdog, self);
  stream->events = &events;
  stream->owner = self;
}
