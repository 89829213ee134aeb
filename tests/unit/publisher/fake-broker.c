/* A broker behind a fake transport, which answers only when a test tells it to. */
#include "fake-broker.h"

#include "tests/unit/mqtt/notation.h"

static FakeBroker *
get_broker (RelayTransport *transport)
{
  return G_STRUCT_MEMBER_P (transport, -G_STRUCT_OFFSET (FakeBroker, transport));
}

static void
take_bytes (RelayTransport *transport, GBytes *bytes)
{
  FakeBroker *self = get_broker (transport);
  g_autoptr (GError) error = NULL;
  MqttPacket packet;

  self->writes++;
  mqtt_decoder_feed (self->decoder, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  while (mqtt_decoder_next (self->decoder, &packet, &error)) {
    self->counts[packet.type]++;
    if (packet.type == MQTT_PACKET_CONNECT)
      self->password = g_strdup (packet.connect.password);
    else if (packet.type == MQTT_PACKET_PUBLISH)
      g_array_append_val (self->unanswered, packet.packet_id);
  }
  g_assert_no_error (error);
}

static void
close_transport (RelayTransport *transport)
{
  get_broker (transport)->events = NULL;
}

static RelayTransport *
dial (RelayConnector *connector, const char *url, const RelayTransportEvents *events,
      gpointer user_data)
{
  FakeBroker *self = (FakeBroker *) connector;
  guint dials = self->dials;

  fake_broker_clear (self);
  fake_broker_init (self);
  self->dials = dials + 1;
  self->events = events;
  self->user_data = user_data;
  return &self->transport;
}

void
fake_broker_init (FakeBroker *self)
{
  *self = (FakeBroker){
      .connector = {dial},
      .transport = {take_bytes, close_transport},
      .decoder = mqtt_decoder_new (MQTT_MAX_PACKET_SIZE),
      .unanswered = g_array_new (FALSE, FALSE, sizeof (guint16)),
  };
}

void
fake_broker_clear (FakeBroker *self)
{
  g_assert_null (self->events);
  mqtt_decoder_free (self->decoder);
  g_array_unref (self->unanswered);
  g_free (self->password);
}

void
fake_broker_say (FakeBroker *self, const char *bytes)
{
  g_autoptr (GByteArray) parsed = notation_parse (bytes);

  self->events->received (parsed->data, parsed->len, self->user_data);
}

void
fake_broker_answer (FakeBroker *self, guint index, guint8 reason_code)
{
  guint16 id = g_array_index (self->unanswered, guint16, index);
  const guint8 puback[] = {0x40, 3, id >> 8, id & 0xFF, reason_code};

  g_array_remove_index (self->unanswered, index);
  self->events->received (puback, sizeof puback, self->user_data);
}
