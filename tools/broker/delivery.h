/* Subscriptions, and the way of a message from its sender to its PUBACK. */
#pragma once

#include "mqtt-client.h"

/* Enters a message in the topic's ledger and queues it for the topic's connections. */
void broker_publish (Broker *broker, BrokerTopic *topic, GBytes *payload);

void broker_handle_subscribe (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_unsubscribe (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_publish (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_puback (BrokerConnection *connection, const MqttPacket *packet);
