/* Control: what the broker has seen. */
#include "control-routes.h"

#include "mqtt-client.h"
#include "push-targets.h"

static const char *const packet_names[BROKER_PACKET_TYPES] = {
    [MQTT_PACKET_CONNECT] = "connect",         [MQTT_PACKET_PUBLISH] = "publish",
    [MQTT_PACKET_PUBACK] = "puback",           [MQTT_PACKET_SUBSCRIBE] = "subscribe",
    [MQTT_PACKET_UNSUBSCRIBE] = "unsubscribe", [MQTT_PACKET_PINGREQ] = "pingreq",
    [MQTT_PACKET_DISCONNECT] = "disconnect",   [MQTT_PACKET_AUTH] = "auth",
};

static guint
count_unacknowledged (const BrokerConnection *connection)
{
  return g_hash_table_size (connection->delivery.in_flight) + connection->delivery.backlog.length;
}

static void
add_filter (gpointer topic, gpointer qos, gpointer filters)
{
  json_object_set_int_member (filters, ((BrokerTopic *) topic)->name, GPOINTER_TO_UINT (qos));
}

static JsonObject *
describe_connection (const BrokerConnection *connection)
{
  const BrokerIdentity *identity = &connection->identity;
  gboolean accepted = identity->role != BROKER_ROLE_NONE;
  JsonObject *object = json_object_new ();
  JsonObject *filters = json_object_new ();

  json_object_set_int_member (object, "id", connection->id);
  json_object_set_string_member (object, "transport", connection->stream->transport);
  json_object_set_boolean_member (object, "accepted", accepted);
  json_object_set_boolean_member (object, "silent", connection->silent);
  json_object_set_string_member (object, "client-id", connection->client_id);
  json_object_set_string_member (object, "project",
                                 identity->role == BROKER_ROLE_USER ? identity->project->id : NULL);
  json_object_set_string_member (object, "user", accepted ? identity->user->id : NULL);
  json_object_set_string_member (object, "credential", connection->credential);
  g_hash_table_foreach (connection->delivery.filters, add_filter, filters);
  json_object_set_object_member (object, "filters", filters);
  json_object_set_int_member (object, "unacknowledged", count_unacknowledged (connection));
  return object;
}

static void
list_connections (BrokerCall *call)
{
  const GPtrArray *connections = call->broker->connections;
  JsonArray *list = json_array_new ();

  for (guint i = 0; i < connections->len; i++)
    json_array_add_object_element (list, describe_connection (connections->pdata[i]));
  json_object_set_array_member (call->answer, "connections", list);
}

static void
list_received (BrokerCall *call)
{
  MqttPacketType type = broker_call_choose (call, "kind", packet_names, BROKER_PACKET_TYPES);

  if (type == 0)
    return;

  JsonArray *list = json_array_new ();
  for (const GList *link = call->broker->journal.records[type].head; link != NULL;
       link = link->next)
    json_array_add_object_element (list, broker_record_describe (link->data));
  json_object_set_array_member (call->answer, "packets", list);
}

static void
list_calls (BrokerCall *call)
{
  JsonArray *list = json_array_new ();

  for (const GList *link = call->broker->journal.calls.head; link != NULL; link = link->next)
    json_array_add_object_element (list, json_object_ref (link->data));
  json_object_set_array_member (call->answer, "calls", list);
}

static void
add_row (gpointer topic, gpointer id, gpointer rows)
{
  json_object_set_string_member (rows, ((BrokerTopic *) topic)->name, id);
}

static void
list_targets (BrokerCall *call)
{
  JsonArray *list = json_array_new ();

  for (guint i = 0; i < call->project->targets->len; i++) {
    const BrokerTarget *target = call->project->targets->pdata[i];
    JsonObject *object = json_object_new ();
    JsonObject *rows = json_object_new ();

    json_object_set_string_member (object, "id", target->id);
    json_object_set_string_member (object, "user", target->user->id);
    json_object_set_string_member (object, "provider", target->provider_id);
    json_object_set_string_member (object, "identifier", target->identifier);
    json_object_set_string_member (object, "session-id", target->session_id);
    json_object_set_boolean_member (object, "expired", target->expired);
    g_hash_table_foreach (target->rows, add_row, rows);
    json_object_set_object_member (object, "topics", rows);
    json_array_add_object_element (list, object);
  }
  json_object_set_array_member (call->answer, "targets", list);
}

static JsonArray *
list_texts (const GQueue *texts)
{
  JsonArray *list = json_array_new ();

  for (const GList *link = texts->head; link != NULL; link = link->next)
    json_array_add_string_element (list, link->data);
  return list;
}

static void
get_status (BrokerCall *call)
{
  const Broker *broker = call->broker;
  JsonObject *received = json_object_new ();
  JsonObject *held = json_object_new ();
  gint64 unacknowledged = 0;

  json_object_set_int_member (received, "upgrade", broker->journal.upgrades);
  for (gsize type = 0; type < BROKER_PACKET_TYPES; type++) {
    if (packet_names[type] != NULL)
      json_object_set_int_member (received, packet_names[type], broker->journal.counts[type]);
    if (broker_answer_names[type] != NULL)
      json_object_set_int_member (held, broker_answer_names[type],
                                  broker->holds[type].waiting.length);
  }
  for (guint i = 0; i < broker->connections->len; i++) {
    if (broker_connection_is_live (broker->connections->pdata[i]))
      unacknowledged += count_unacknowledged (broker->connections->pdata[i]);
  }
  json_object_set_object_member (call->answer, "received", received);
  json_object_set_object_member (call->answer, "held", held);
  json_object_set_array_member (call->answer, "violations",
                                list_texts (&broker->journal.violations));
  json_object_set_array_member (call->answer, "losses", list_texts (&broker->journal.losses));
  json_object_set_int_member (call->answer, "unacknowledged", unacknowledged);
  json_object_set_int_member (call->answer, "most-in-flight", broker->journal.max_in_flight);
}

const BrokerRoute broker_inspection_routes[] = {
    {"POST", "/connections", list_connections},
    {"POST", "/received", list_received,
     BROKER_FIELDS ({"kind", BROKER_FIELD_TEXT, .required = TRUE})},
    {"POST", "/calls", list_calls},
    {"POST", "/targets", list_targets, BROKER_FIELDS ({"project", BROKER_FIELD_ID})},
    {"POST", "/status", get_status},
    {NULL},
};
