/* Who may connect, and stay connected: CONNECT and AUTH. */
#pragma once

#include "mqtt-client.h"

void broker_handle_connect (BrokerConnection *connection, const MqttPacket *packet);
void broker_handle_auth (BrokerConnection *connection, const MqttPacket *packet);

/* Each disconnects at once whoever loses access by it. An ended session takes its targets along. */
void broker_block_user (Broker *broker, BrokerUser *user, gboolean blocked);
gboolean broker_revoke_session (Broker *broker, BrokerProject *project, const char *session_id,
                                GError **error);

/* A session that has run out leaves its connections open, and its targets in place. */
gboolean broker_expire_session (Broker *broker, const char *session_id, GError **error);
