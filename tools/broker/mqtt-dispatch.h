/* The input of MQTT connections. */
#pragma once

#include "mqtt-client.h"

/* Takes the stream, and adds a connection on it to the broker. */
void broker_serve_mqtt (Broker *broker, BrokerStream *stream);

/* Whether requests of a type are held from now on. See BrokerHold. */
void broker_set_hold (Broker *broker, MqttPacketType type, gboolean active, gboolean replay_first);

/* Handles up to `count` held requests of a type, oldest or newest first. */
void broker_release_held (Broker *broker, MqttPacketType type, guint count, gboolean reverse);
