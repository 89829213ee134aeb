/* Reads a client's packets and hands each to its handler; queues what goes back. */
#include "mqtt-client.h"

#include "admission.h"
#include "appwrite/broker-limits.h"
#include "delivery.h"

/* The per-device dialect is not bound by Appwrite's limit, and carries whole envelopes. */
#define MAX_PACKET_SIZE (1024 * 1024)
#define TOO_LARGE "a packet over 64,000 bytes"

#define SECONDS_FOR_CONNECT 20
/* On top of the specification's one and a half keep-alives, for clients on a busy machine. */
#define KEEP_ALIVE_GRACE_SECONDS 5

typedef void (*Handler) (BrokerConnection *self, const MqttPacket *packet);

gboolean
broker_connection_is_live (const BrokerConnection *self)
{
  return self->state == BROKER_CONNECTION_OPEN && !self->silent &&
         self->identity.role != BROKER_ROLE_NONE;
}

/* Output */

static gboolean
is_listening (const BrokerConnection *self)
{
  return self->state == BROKER_CONNECTION_OPEN && !self->silent;
}

void
broker_connection_send_raw (BrokerConnection *self, const guint8 *data, gsize length)
{
  if (!is_listening (self) || length == 0)
    return;
  g_byte_array_append (self->output, data, (guint) length);
  g_array_append_val (self->output_ends, self->output->len);
}

void
broker_connection_send (BrokerConnection *self, const MqttPacket *packet)
{
  if (is_listening (self) && mqtt_packet_encode (packet, MQTT_MAX_PACKET_SIZE, self->output))
    g_array_append_val (self->output_ends, self->output->len);
}

void
broker_connection_answer (BrokerConnection *self, MqttPacketType type, guint16 packet_id,
                          guint8 code, const char *reason)
{
  MqttProperty property = {.id = MQTT_PROPERTY_REASON_STRING, .text = reason};
  MqttPacket packet = {
      .type = type,
      .packet_id = packet_id,
      .reason_code = code,
      .properties = {&property, reason != NULL && *reason != '\0' ? 1 : 0},
  };

  broker_connection_send (self, &packet);
}

gboolean
broker_connection_flush (BrokerConnection *self)
{
  guint frame_size = self->broker->settings.frame_size;
  guint start = 0;

  for (guint i = 0; start < self->output->len; i++) {
    guint end = frame_size > 0 ? MIN (start + frame_size, self->output->len)
                               : g_array_index (self->output_ends, guint, i);

    self->link->send (self->link, self->output->data + start, end - start);
    start = end;
  }
  g_byte_array_set_size (self->output, 0);
  g_array_set_size (self->output_ends, 0);
  self->pubacks_queued = 0;
  return self->state == BROKER_CONNECTION_OPEN;
}

/* Endings */

void
broker_connection_close (BrokerConnection *self)
{
  if (self->state == BROKER_CONNECTION_OPEN)
    self->state = self->silent ? BROKER_CONNECTION_DROPPED : BROKER_CONNECTION_CLOSING;
}

void
broker_connection_drop (BrokerConnection *self)
{
  self->state = BROKER_CONNECTION_DROPPED;
}

void
broker_connection_disconnect (BrokerConnection *self, guint8 code, const char *reason)
{
  broker_connection_answer (self, MQTT_PACKET_DISCONNECT, 0, code, reason);
  broker_connection_close (self);
}

void
broker_connection_punish (BrokerConnection *self, const char *violation, guint8 code,
                          const char *reason)
{
  gboolean accepted = self->identity.role != BROKER_ROLE_NONE;

  broker_journal_add_violation (&self->broker->journal, violation);
  broker_connection_answer (self, accepted ? MQTT_PACKET_DISCONNECT : MQTT_PACKET_CONNACK, 0, code,
                            reason);
  broker_connection_close (self);
}

static void
on_ended (gpointer owner, const char *violation)
{
  BrokerConnection *self = owner;

  if (violation != NULL)
    broker_journal_add_violation (&self->broker->journal, violation);
  broker_connection_drop (self);
  broker_settle (self->broker);
}

/* Input */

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
    return !self->asked;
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
  BrokerJournal *journal = &self->broker->journal;
  guint in_flight = self->pubacks_held + self->pubacks_queued + 1;

  journal->most_in_flight = MAX (journal->most_in_flight, in_flight);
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

    broker_connection_punish (self, violation, MQTT_REASON_PROTOCOL_ERROR, NULL);
  } else if (is_owed_puback (self, packet) && !take_quota (self)) {
    broker_connection_punish (self, "over the Receive Maximum",
                              MQTT_REASON_RECEIVE_MAXIMUM_EXCEEDED, NULL);
  } else if (hold->active) {
    self->pubacks_held += is_owed_puback (self, packet);
    g_queue_push_tail (&hold->waiting, g_rc_box_acquire (record));
  } else {
    handlers[packet->type](self, packet);
  }
  self->asked = TRUE;
}

static void
on_received (gpointer owner, const guint8 *data, gsize length)
{
  BrokerConnection *self = owner;
  g_autoptr (GError) error = NULL;
  MqttPacket packet;
  gsize unread = 0;

  if (self->silent)
    return;
  self->last_heard = g_get_monotonic_time ();
  mqtt_decoder_feed (self->decoder, data, length);
  while (is_listening (self) && mqtt_decoder_next (self->decoder, &packet, &error))
    receive (self, &packet);

  mqtt_decoder_peek (self->decoder, &unread);
  if (error != NULL) {
    broker_connection_punish (self, error->message, mqtt_error_get_reason_code (error), NULL);
  } else if (is_listening (self) && is_too_large (self, unread)) {
    on_ended (self, TOO_LARGE);
    return;
  }
  broker_settle (self->broker);
}

static BrokerConnection *
find_listening (const Broker *broker, guint id)
{
  for (guint i = 0; i < broker->connections->len; i++) {
    BrokerConnection *connection = broker->connections->pdata[i];

    if (connection->id == id && is_listening (connection))
      return connection;
  }
  return NULL;
}

void
broker_release_held (Broker *broker, MqttPacketType type, guint count, gboolean reverse)
{
  GQueue *waiting = &broker->holds[type].waiting;

  for (; count > 0 && waiting->length > 0; count--) {
    BrokerRecord *record = reverse ? g_queue_pop_tail (waiting) : g_queue_pop_head (waiting);
    BrokerConnection *self = find_listening (broker, record->connection_id);

    if (self != NULL) {
      MqttPacket packet;
      MqttDecoder *decoder = broker_record_decode (record, &packet);

      self->pubacks_held -= is_owed_puback (self, &packet);
      self->last_heard = g_get_monotonic_time ();
      handlers[type](self, &packet);
      mqtt_decoder_free (decoder);
    }
    g_rc_box_release (record);
  }
}

/* Life */

/* [MQTT-3.1.2-22] */
static gboolean
on_watchdog (gpointer data)
{
  BrokerConnection *self = data;
  gint64 quiet = (g_get_monotonic_time () - self->last_heard) / G_USEC_PER_SEC;

  if (!self->asked && quiet >= SECONDS_FOR_CONNECT)
    broker_connection_close (self);
  else if (broker_connection_is_live (self) && self->keep_alive > 0 &&
           quiet >= self->keep_alive * 3 / 2 + KEEP_ALIVE_GRACE_SECONDS)
    broker_connection_disconnect (self, MQTT_REASON_KEEP_ALIVE_TIMEOUT, NULL);
  broker_settle (self->broker);
  return G_SOURCE_CONTINUE;
}

void
broker_connection_open (Broker *broker, BrokerLink *link)
{
  static const BrokerLinkEvents events = {on_received, on_ended};
  BrokerConnection *self = g_new0 (BrokerConnection, 1);

  self->broker = broker;
  self->id = ++broker->last_connection_id;
  self->link = link;
  self->decoder = mqtt_decoder_new (MAX_PACKET_SIZE);
  self->output = g_byte_array_new ();
  self->output_ends = g_array_new (FALSE, FALSE, sizeof (guint));
  self->last_heard = g_get_monotonic_time ();
  self->watchdog = g_timeout_add_seconds (1, on_watchdog, self);
  self->filters = g_hash_table_new (NULL, NULL);
  self->in_flight = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) broker_message_unref);
  link->events = &events;
  link->owner = self;
  g_ptr_array_add (broker->connections, self);
}

void
broker_connection_free (BrokerConnection *self)
{
  g_debug ("Connection %u has ended", self->id);
  if (self->state == BROKER_CONNECTION_CLOSING)
    broker_link_close (self->link);
  else
    broker_link_cut (self->link);
  g_source_remove (self->watchdog);
  g_queue_clear_full (&self->backlog, (GDestroyNotify) broker_message_unref);
  g_hash_table_unref (self->in_flight);
  g_hash_table_unref (self->filters);
  g_array_unref (self->output_ends);
  g_byte_array_unref (self->output);
  mqtt_decoder_free (self->decoder);
  g_free (self->reader);
  g_free (self->client_id);
  g_free (self->credential);
  g_free (self);
}
