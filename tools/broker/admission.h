/* Who may connect, and stay connected: CONNECT and AUTH. */
#pragma once

#include "mqtt-client.h"

void broker_handle_connect (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_auth (BrokerConnection *connection, const MqttPacket *packet);
