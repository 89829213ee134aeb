/* A client's connection: its state, its output and its end. */
#include "mqtt-client.h"

/* The per-device dialect is not bound by Appwrite's limit, and carries whole envelopes. */
#define MAX_PACKET_SIZE (1024 * 1024)

gboolean
broker_connection_is_live (const BrokerConnection *self)
{
  return self->state == BROKER_CONNECTION_OPEN && !self->silent &&
         self->identity.role != BROKER_ROLE_NONE;
}

void
broker_connection_set_identity (BrokerConnection *self, const BrokerIdentity *identity,
                                const char *credential)
{
  self->identity = *identity;
  g_free (self->credential);
  self->credential = g_strdup (credential);
}

void
broker_connection_accept (BrokerConnection *self, const MqttConnect *connect)
{
  const BrokerSettings *settings = &self->broker->settings;

  /* All of a user's clients without an id share one, and so share their cursors. */
  self->client_id = g_strdup (connect->client_id);
  self->cursor_key = g_strconcat (self->identity.user->id, "/", connect->client_id, NULL);
  self->keep_alive =
      settings->server_keep_alive > 0 ? settings->server_keep_alive : connect->keep_alive;
  if (self->identity.role == BROKER_ROLE_PUBLISHER)
    self->receive_maximum = settings->receive_maximum;
}

void
broker_connection_expire (BrokerConnection *self)
{
  self->identity.expires = G_MININT64;
}

void
broker_connection_silence (BrokerConnection *self)
{
  self->silent = TRUE;
}

/* Output */

gboolean
broker_connection_is_responsive (const BrokerConnection *self)
{
  return self->state == BROKER_CONNECTION_OPEN && !self->silent;
}

void
broker_connection_send_raw (BrokerConnection *self, const guint8 *data, gsize length)
{
  if (!broker_connection_is_responsive (self) || length == 0)
    return;
  g_byte_array_append (self->output, data, (guint) length);
  g_array_append_val (self->output_ends, self->output->len);
}

void
broker_connection_send (BrokerConnection *self, const MqttPacket *packet)
{
  self->pubacks_queued += packet->type == MQTT_PACKET_PUBACK;
  if (broker_connection_is_responsive (self) &&
      mqtt_packet_encode (packet, MQTT_MAX_PACKET_SIZE, self->output))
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

/* FALSE if the connection has ended. */
static gboolean
flush (BrokerConnection *self)
{
  guint frame_size = self->broker->settings.frame_size;
  guint start = 0;

  for (guint i = 0; start < self->output->len; i++) {
    guint end = frame_size > 0 ? MIN (start + frame_size, self->output->len)
                               : g_array_index (self->output_ends, guint, i);

    self->stream->send (self->stream, self->output->data + start, end - start);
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
broker_connection_fail (BrokerConnection *self, const char *violation, guint8 code,
                        const char *reason)
{
  gboolean accepted = self->identity.role != BROKER_ROLE_NONE;

  broker_journal_add_violation (&self->broker->journal, violation);
  broker_connection_answer (self, accepted ? MQTT_PACKET_DISCONNECT : MQTT_PACKET_CONNACK, 0, code,
                            reason);
  broker_connection_close (self);
}

/* Lifetime */

BrokerConnection *
broker_connection_new (Broker *broker, BrokerStream *stream)
{
  BrokerConnection *self = g_new0 (BrokerConnection, 1);

  self->broker = broker;
  self->id = ++broker->last_connection_id;
  self->stream = stream;
  self->input.decoder = mqtt_decoder_new (MAX_PACKET_SIZE);
  self->output = g_byte_array_new ();
  self->output_ends = g_array_new (FALSE, FALSE, sizeof (guint));
  self->input.last_heard = g_get_monotonic_time ();
  self->delivery.filters = g_hash_table_new (NULL, NULL);
  self->delivery.replayed = g_hash_table_new (NULL, NULL);
  self->delivery.in_flight =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) broker_message_unref);
  g_ptr_array_add (broker->connections, self);
  return self;
}

static void
connection_free (BrokerConnection *self)
{
  g_debug ("Connection %u has ended", self->id);
  if (self->state == BROKER_CONNECTION_CLOSING)
    broker_stream_close (self->stream);
  else
    broker_stream_abort (self->stream);
  g_source_remove (self->input.watchdog);
  g_queue_clear_full (&self->delivery.backlog, (GDestroyNotify) broker_message_unref);
  g_hash_table_unref (self->delivery.in_flight);
  g_hash_table_unref (self->delivery.replayed);
  g_hash_table_unref (self->delivery.filters);
  g_array_unref (self->output_ends);
  g_byte_array_unref (self->output);
  mqtt_decoder_free (self->input.decoder);
  g_free (self->cursor_key);
  g_free (self->client_id);
  g_free (self->credential);
  g_free (self);
}

void
broker_flush_connections (Broker *broker)
{
  for (guint i = broker->connections->len; i-- > 0;) {
    if (!flush (broker->connections->pdata[i]))
      connection_free (g_ptr_array_steal_index (broker->connections, i));
  }
}

void
broker_drop_connections (Broker *broker)
{
  while (broker->connections->len > 0)
    connection_free (g_ptr_array_steal_index (broker->connections, broker->connections->len - 1));
}
