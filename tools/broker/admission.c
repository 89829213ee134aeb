/* CONNECT and AUTH, and the ways in which access ends. */
#include "admission.h"

#include "appwrite/broker-limits.h"
#include "push-targets.h"

#include <string.h>

static const char *
get_method (const MqttPacket *packet)
{
  return mqtt_properties_get_text (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_METHOD);
}

/* The credential if it is good, else NULL. */
static const char *
authenticate (Broker *broker, const MqttPacket *packet, BrokerIdentity *identity)
{
  const char *method = get_method (packet);
  const char *project = mqtt_properties_get_user (&packet->properties, "projectId");
  const MqttProperty *data =
      mqtt_properties_find (&packet->properties, MQTT_PROPERTY_AUTHENTICATION_DATA);
  gboolean genuine = FALSE;

  if (method == NULL && packet->type == MQTT_PACKET_CONNECT)
    return broker_check_password (broker, &packet->connect, identity) ? packet->connect.password
                                                                      : NULL;
  if (data == NULL || strlen (data->text) != data->length)
    return NULL;
  if (g_strcmp0 (method, "appwrite-jwt") == 0)
    genuine = broker_check_jwt (broker, project, data->text, identity);
  else if (g_strcmp0 (method, "appwrite-session") == 0)
    genuine = broker_check_session (broker, project, data->text, identity);
  return genuine && !identity->pending && !identity->user->blocked ? data->text : NULL;
}

/* Answers a CONNECT or AUTH. Session Present is always 0, and only a test's settings or a
 * publisher's Receive Maximum are ever announced. */
static void
answer (BrokerConnection *connection, const MqttPacket *request, guint8 code, const char *reason)
{
  const BrokerSettings *settings = &connection->broker->settings;
  gboolean connack = request->type == MQTT_PACKET_CONNECT;
  const MqttProperty candidates[] = {
      {.id = MQTT_PROPERTY_AUTHENTICATION_METHOD, .text = get_method (request)},
      {.id = MQTT_PROPERTY_REASON_STRING, .text = reason},
      {.id = MQTT_PROPERTY_RECEIVE_MAXIMUM, .number = connection->receive_maximum},
      {.id = MQTT_PROPERTY_SERVER_KEEP_ALIVE, .number = settings->server_keep_alive},
      {.id = MQTT_PROPERTY_MAXIMUM_PACKET_SIZE, .number = settings->maximum_packet_size},
  };
  MqttProperty properties[G_N_ELEMENTS (candidates)];
  MqttPacket packet = {
      .type = connack ? MQTT_PACKET_CONNACK : MQTT_PACKET_AUTH,
      .reason_code = code,
      .properties = {properties, 0},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (candidates); i++) {
    if (candidates[i].text != NULL || (connack && candidates[i].number != 0))
      properties[packet.properties.count++] = candidates[i];
  }
  broker_connection_send (connection, &packet);
}

static void
refuse (BrokerConnection *connection, const MqttPacket *packet, guint8 code)
{
  const char *reason = NULL;

  if (code == MQTT_REASON_NOT_AUTHORIZED)
    reason = BROKER_UNAUTHORIZED;
  else if (code == MQTT_REASON_QUOTA_EXCEEDED)
    reason = BROKER_RATE_LIMITED;
  g_info ("Connection %u is refused: %s", connection->id, mqtt_reason_to_string (code));
  answer (connection, packet, code, reason);
  broker_connection_close (connection);
}

/* [MQTT-3.1.4-3], which only the per-device dialect follows: Appwrite keeps both connections. */
static void
take_over (BrokerConnection *connection)
{
  const GPtrArray *connections = connection->broker->connections;

  for (guint i = 0; i < connections->len; i++) {
    BrokerConnection *other = connections->pdata[i];

    if (other != connection && other->identity.user == connection->identity.user &&
        g_str_equal (other->client_id, connection->client_id))
      broker_connection_disconnect (other, MQTT_REASON_SESSION_TAKEN_OVER, NULL);
  }
}

static void
admit (BrokerConnection *connection, const MqttConnect *connect, const BrokerIdentity *identity)
{
  broker_connection_accept (connection, connect);
  if (connect->clean_start)
    broker_project_forget_cursor (identity->project, connection->cursor_key);
  if (identity->role != BROKER_ROLE_USER)
    take_over (connection);
  g_info ("Connection %u is accepted for %s", connection->id,
          identity->role == BROKER_ROLE_DEVICE ? "a device" : identity->user->id);
}

void
broker_handle_connect (BrokerConnection *connection, const MqttPacket *packet)
{
  Broker *broker = connection->broker;
  BrokerIdentity identity;
  const char *credential = authenticate (broker, packet, &identity);

  if (broker->settings.drop_before_connack) {
    broker_connection_drop (connection);
  } else if (broker->settings.refuse_connect != 0) {
    refuse (connection, packet, (guint8) broker->settings.refuse_connect);
  } else if (credential == NULL) {
    refuse (connection, packet, MQTT_REASON_NOT_AUTHORIZED);
  } else if (identity.role == BROKER_ROLE_USER &&
             !broker_rate_allows (&identity.user->connects, APPWRITE_CONNECTS_PER_MINUTE,
                                  broker_now (broker))) {
    broker_journal_add_violation (&broker->journal, "over 128 CONNECTs a minute");
    refuse (connection, packet, MQTT_REASON_QUOTA_EXCEEDED);
  } else {
    broker_connection_set_identity (connection, &identity, credential);
    admit (connection, &packet->connect, &identity);
    answer (connection, packet, MQTT_REASON_SUCCESS, NULL);
    if (broker->settings.drop_after_connack)
      broker_connection_drop (connection);
  }
}

void
broker_handle_auth (BrokerConnection *connection, const MqttPacket *packet)
{
  BrokerIdentity identity;
  const char *credential = authenticate (connection->broker, packet, &identity);

  if (packet->reason_code != MQTT_REASON_REAUTHENTICATE) {
    broker_connection_fail (connection, "an AUTH without reason 0x19", MQTT_REASON_PROTOCOL_ERROR,
                            NULL);
  } else if (credential == NULL || identity.user != connection->identity.user) {
    broker_connection_disconnect (connection, MQTT_REASON_NOT_AUTHORIZED, BROKER_UNAUTHORIZED);
  } else {
    broker_connection_set_identity (connection, &identity, credential);
    answer (connection, packet, MQTT_REASON_SUCCESS, NULL);
  }
}

void
broker_block_user (Broker *broker, BrokerUser *user, gboolean blocked)
{
  broker_user_set_blocked (user, blocked);
  for (guint i = 0; i < broker->connections->len && blocked; i++) {
    BrokerConnection *connection = broker->connections->pdata[i];

    if (connection->identity.user == user)
      broker_connection_disconnect (connection, MQTT_REASON_NOT_AUTHORIZED, BROKER_UNAUTHORIZED);
  }
}

gboolean
broker_revoke_session (Broker *broker, BrokerProject *project, const char *session_id,
                       GError **error)
{
  for (guint i = 0; i < broker->connections->len; i++) {
    BrokerConnection *connection = broker->connections->pdata[i];

    if (g_str_equal (connection->identity.session_id, session_id))
      broker_connection_disconnect (connection, MQTT_REASON_NOT_AUTHORIZED, BROKER_UNAUTHORIZED);
  }
  broker_targets_remove_session (project, session_id);
  return broker_forget_session (broker, session_id, error);
}

gboolean
broker_expire_session (Broker *broker, const char *session_id, GError **error)
{
  for (guint i = 0; i < broker->connections->len; i++) {
    BrokerConnection *connection = broker->connections->pdata[i];

    if (g_str_equal (connection->identity.session_id, session_id))
      broker_connection_expire (connection);
  }
  return broker_forget_session (broker, session_id, error);
}
