/* Control: settings and faults. */
#include "control-routes.h"

#include "listener.h"
#include "mqtt-dispatch.h"

#include <string.h>

static const BrokerField setting_fields[] = {
    {"replay-depth", BROKER_FIELD_INTEGER, .max = BROKER_MAX_REPLAY_DEPTH},
    {"receive-maximum", BROKER_FIELD_INTEGER, .max = G_MAXUINT16},
    {"server-keep-alive", BROKER_FIELD_INTEGER, .max = G_MAXUINT16},
    {"maximum-packet-size", BROKER_FIELD_INTEGER, .max = MQTT_MAX_PACKET_SIZE},
    {"frame-size", BROKER_FIELD_INTEGER, .max = MQTT_MAX_PACKET_SIZE},
    {"denial-code", BROKER_FIELD_INTEGER, .max = 0xFF, .min = 0x80},
    {"refuse-connect", BROKER_FIELD_INTEGER, .max = 0xFF},
    {"refuse-upgrade", BROKER_FIELD_INTEGER, .max = 599},
    {"drop-after-connack", BROKER_FIELD_BOOLEAN},
    {NULL},
};

static void
configure (BrokerCall *call)
{
  BrokerSettings *settings = &call->broker->settings;
  guint *values[] = {
      &settings->replay_depth,        &settings->receive_maximum, &settings->server_keep_alive,
      &settings->maximum_packet_size, &settings->frame_size,      &settings->denial_code,
      &settings->refuse_connect,      &settings->refuse_upgrade,  &settings->drop_after_connack,
  };
  gint64 status = broker_call_get_integer (call, "refuse-upgrade", 0);

  G_STATIC_ASSERT (G_N_ELEMENTS (values) + 1 == G_N_ELEMENTS (setting_fields));
  if (status > 0 && status < SOUP_STATUS_OK) {
    broker_call_fail_invalid (call, "refuse-upgrade", "0, or an HTTP status from 200 to 599");
    return;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    *values[i] = (guint) broker_call_get_integer (call, setting_fields[i].name, *values[i]);
}

static void
move_clock (BrokerCall *call)
{
  call->broker->clock_offset += broker_call_get_integer (call, "advance", 0);
}

static void
hold (BrokerCall *call)
{
  MqttPacketType type =
      broker_call_choose (call, "answer", broker_answer_names, BROKER_PACKET_TYPES);

  if (type != 0)
    call->broker->holds[type].active = TRUE;
}

static void
release (BrokerCall *call)
{
  MqttPacketType type =
      broker_call_choose (call, "answer", broker_answer_names, BROKER_PACKET_TYPES);

  if (type == 0)
    return;
  if (!json_object_has_member (call->body, "count"))
    call->broker->holds[type].active = FALSE;
  broker_release_held (call->broker, type,
                       (guint) broker_call_get_integer (call, "count", G_MAXUINT),
                       broker_call_get_boolean (call, "reverse"));
}

static void
reject_token (BrokerCall *call)
{
  const char *given = broker_call_get_text (call, "reason");
  const char *reason = given != NULL ? given : "";
  guint8 code = (guint8) broker_call_get_integer (call, "code", MQTT_REASON_NOT_AUTHORIZED);
  g_autofree char *topic =
      g_strconcat (BROKER_DEVICE_TOPIC_PREFIX, broker_call_get_text (call, "token"), NULL);

  if (code == MQTT_REASON_SUCCESS) {
    g_hash_table_remove (call->broker->rejections, topic);
    return;
  }

  BrokerRejection *rejection = g_malloc (sizeof *rejection + strlen (reason) + 1);
  rejection->code = code;
  g_stpcpy (rejection->reason, reason);
  g_hash_table_insert (call->broker->rejections, g_steal_pointer (&topic), rejection);
}

/* The connection that the call names, or all. */
static GPtrArray *
choose_connections (const BrokerCall *call)
{
  const GPtrArray *all = call->broker->connections;
  GPtrArray *chosen = g_ptr_array_new ();

  for (guint i = 0; i < all->len; i++) {
    BrokerConnection *connection = all->pdata[i];

    if (broker_call_get_integer (call, "connection", connection->id) == connection->id)
      g_ptr_array_add (chosen, connection);
  }
  json_object_set_int_member (call->answer, "connections", chosen->len);
  return chosen;
}

static void
drop (BrokerCall *call)
{
  g_autoptr (GPtrArray) chosen = choose_connections (call);

  for (guint i = 0; i < chosen->len; i++)
    broker_connection_drop (chosen->pdata[i]);
}

static void
disconnect (BrokerCall *call)
{
  g_autoptr (GPtrArray) chosen = choose_connections (call);

  for (guint i = 0; i < chosen->len; i++)
    broker_connection_disconnect (chosen->pdata[i],
                                  (guint8) broker_call_get_integer (call, "code", 0),
                                  broker_call_get_text (call, "reason"));
}

static void
silence (BrokerCall *call)
{
  g_autoptr (GPtrArray) chosen = choose_connections (call);

  for (guint i = 0; i < chosen->len; i++)
    ((BrokerConnection *) chosen->pdata[i])->silent = TRUE;
}

static void
send_raw (BrokerCall *call)
{
  g_autoptr (GPtrArray) chosen = choose_connections (call);
  gsize length = 0;
  g_autofree guchar *data = g_base64_decode (broker_call_get_text (call, "base64"), &length);

  for (guint i = 0; i < chosen->len; i++)
    broker_connection_send_raw (chosen->pdata[i], data, length);
}

static void
stop (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;

  if (!broker_listener_stop (call->data, &error))
    broker_call_fail_error (call, error);
}

static void
start (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;

  if (!broker_listener_start (call->data, &error))
    broker_call_fail_error (call, error);
}

#define ANSWER                                    \
  {                                               \
    "answer", BROKER_FIELD_TEXT, .required = TRUE \
  }
#define CONNECTION                                       \
  {                                                      \
    "connection", BROKER_FIELD_INTEGER, .max = G_MAXUINT \
  }
#define CODE                                  \
  {                                           \
    "code", BROKER_FIELD_INTEGER, .max = 0xFF \
  }
#define REASON                                \
  {                                           \
    "reason", BROKER_FIELD_TEXT, .max = 10000 \
  }

const BrokerRoute broker_fault_routes[] = {
    {"POST", "/configure", configure, setting_fields},
    {"POST", "/clock", move_clock,
     BROKER_FIELDS ({"advance", BROKER_FIELD_INTEGER, TRUE, .max = G_MAXINT32, .min = G_MININT32})},
    {"POST", "/hold", hold, BROKER_FIELDS (ANSWER)},
    {"POST", "/release", release,
     BROKER_FIELDS (ANSWER, {"count", BROKER_FIELD_INTEGER, .max = G_MAXUINT},
                    {"reverse", BROKER_FIELD_BOOLEAN})},
    {"POST", "/reject", reject_token,
     BROKER_FIELDS ({"token", BROKER_FIELD_TEXT, .required = TRUE}, CODE, REASON)},
    {"POST", "/drop", drop, BROKER_FIELDS (CONNECTION)},
    {"POST", "/disconnect", disconnect, BROKER_FIELDS (CONNECTION, CODE, REASON)},
    {"POST", "/silence", silence, BROKER_FIELDS (CONNECTION)},
    {"POST", "/raw", send_raw,
     BROKER_FIELDS (CONNECTION, {"base64", BROKER_FIELD_TEXT, .required = TRUE})},
    {"POST", "/stop", stop},
    {"POST", "/start", start},
    {NULL},
};
