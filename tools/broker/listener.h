/* The broker's two ports: HTTP for REST and WebSocket, and MQTT over TCP. */
#pragma once

#include "broker.h"
#include "port.h"
#include "rest-faults.h"

typedef struct {
  Broker *broker;               /* (unowned) */
  GTlsCertificate *certificate; /* (owned) (nullable) */
  BrokerPort http;
  BrokerPort mqtt;
  SoupServer *server;     /* (owned) */
  BrokerRestFaults *rest; /* (owned) */
} BrokerListener;

/* A port of 0 is a free one, chosen at the first start. */
BrokerListener *broker_listener_new (Broker *broker, GInetAddress *address,
                                     GTlsCertificate *certificate, guint16 http_port,
                                     guint16 mqtt_port);
void broker_listener_free (BrokerListener *self);

gboolean broker_listener_start (BrokerListener *self, GError **error);

/* Drops all connections and refuses new ones, but keeps hold of the ports. */
gboolean broker_listener_stop (BrokerListener *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BrokerListener, broker_listener_free)
