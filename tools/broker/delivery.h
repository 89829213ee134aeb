/* Subscriptions, and the way of a message from its sender to its PUBACK. */
#pragma once

#include "mqtt-client.h"

/* Enters a message in the topic's ledger and queues it for the topic's connections. */
void broker_publish (Broker *broker, BrokerTopic *topic, GBytes *payload);

/* Likewise, within the provider's QoS and expiry. */
void broker_publish_via (Broker *broker, BrokerTopic *topic, GBytes *payload,
                         const BrokerProvider *provider);

/* The first half of a SUBSCRIBE that is being held. As on Appwrite, a push that comes before the
 * second half is neither replayed nor delivered. */
void broker_replay_early (BrokerConnection *connection, const MqttPacket *packet);

void broker_handle_subscribe (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_unsubscribe (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_publish (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_puback (BrokerConnection *connection, const MqttPacket *packet);
