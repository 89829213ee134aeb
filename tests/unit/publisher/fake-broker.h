/* A broker behind a fake transport, which answers only when a test tells it to. */
#pragma once

#include "mqtt/decoder.h"
#include "net/transport.h"

typedef struct {
  RelayConnector connector;
  guint dials;

  /* Of the latest connection. */
  RelayTransport transport;
  const RelayTransportEvents *events; /* NULL once it is closed */
  gpointer user_data;
  MqttDecoder *decoder; /* (owned) */
  char *password;       /* (owned) (nullable) */
  GArray *unanswered;   /* (owned) guint16: packet ids, oldest first */
  guint writes;
  guint counts[MQTT_PACKET_AUTH + 1]; /* of packets, by type */
} FakeBroker;

void fake_broker_init (FakeBroker *self);
void fake_broker_clear (FakeBroker *self);

/* Takes the notation of the codec's tests. */
void fake_broker_say (FakeBroker *self, const char *bytes);

/* A PUBACK for the PUBLISH at this index of `unanswered`. */
void fake_broker_answer (FakeBroker *self, guint index, guint8 reason_code);
