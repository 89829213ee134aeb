/* Control: settings and faults. */
#include "control-routes.h"

#include "listener.h"
#include "mqtt-dispatch.h"

#include <string.h>

/* Each setting: its member of BrokerSettings, then its field. */
#define SETTINGS(X)                                                                      \
  X (replay_depth, "replay-depth", BROKER_FIELD_INTEGER, .max = BROKER_MAX_REPLAY_DEPTH) \
  X (receive_maximum, "receive-maximum", BROKER_FIELD_INTEGER, .max = G_MAXUINT16)       \
  X (server_keep_alive, "server-keep-alive", BROKER_FIELD_INTEGER, .max = G_MAXUINT16)   \
  X (maximum_packet_size, "maximum-packet-size", BROKER_FIELD_INTEGER,                   \
     .max = MQTT_MAX_PACKET_SIZE)                                                        \
  X (frame_size, "frame-size", BROKER_FIELD_INTEGER, .max = MQTT_MAX_PACKET_SIZE)        \
  X (denial_code, "denial-code", BROKER_FIELD_INTEGER, .max = 0xFF, .min = 0x80)         \
  X (refuse_connect, "refuse-connect", BROKER_FIELD_INTEGER, .max = 0xFF)                \
  X (refuse_upgrade, "refuse-upgrade", BROKER_FIELD_INTEGER, .max = 599)                 \
  X (drop_after_connack, "drop-after-connack", BROKER_FIELD_BOOLEAN, .max = 1)           \
  X (one_target_per_session, "one-target-per-session", BROKER_FIELD_BOOLEAN, .max = 1)   \
  X (max_filters, "max-filters", BROKER_FIELD_INTEGER, .max = G_MAXINT32)                \
  X (subscribes_per_user, "subscribes-per-user", BROKER_FIELD_BOOLEAN, .max = 1)         \
  X (drop_before_connack, "drop-before-connack", BROKER_FIELD_BOOLEAN, .max = 1)         \
  X (processing_reads, "processing-reads", BROKER_FIELD_INTEGER, .max = G_MAXINT32)
#define AS_FIELD(member, ...) {__VA_ARGS__},
#define AS_POINTER(member, ...) &call->broker->settings.member,

static const BrokerField setting_fields[] = {SETTINGS (AS_FIELD){NULL}};

static void
configure (BrokerCall *call)
{
  guint *values[] = {SETTINGS (AS_POINTER)};
  gint64 status = broker_call_get_integer (call, "refuse-upgrade", 0);

  if (status > 0 && status < SOUP_STATUS_OK) {
    broker_call_fail_invalid (call, "refuse-upgrade", "0, or an HTTP status from 200 to 599");
    return;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    *values[i] = (guint) broker_call_get_integer (call, setting_fields[i].name, *values[i]);
}

static void
add_rest_fault (BrokerCall *call)
{
  static const char *const kinds[BROKER_REST_FAULT_KINDS] = {
      [BROKER_REST_FAULT_STATUS] = "status",     [BROKER_REST_FAULT_HANG] = "hang",
      [BROKER_REST_FAULT_DROP] = "drop",         [BROKER_REST_FAULT_OVERSIZE] = "oversize",
      [BROKER_REST_FAULT_REDIRECT] = "redirect",
  };
  const BrokerListener *listener = call->data;
  const BrokerRestFault fault = {
      .kind = broker_call_choose (call, "kind", kinds, BROKER_REST_FAULT_KINDS),
      .method = broker_call_get_text (call, "method"),
      .path = broker_call_get_text (call, "path"),
      .count = (guint) broker_call_get_integer (call, "count", 0),
      .after = broker_call_get_boolean (call, "after"),
      .status = (guint) broker_call_get_integer (call, "status", SOUP_STATUS_SERVICE_UNAVAILABLE),
      .type = broker_call_get_text (call, "type"),
      .reset = (guint) broker_call_get_integer (call, "reset", 60),
  };

  if (fault.kind != 0)
    broker_rest_faults_add (listener->rest, &fault);
}

static void
restore_rest (BrokerCall *call)
{
  const BrokerListener *listener = call->data;

  broker_rest_faults_clear (listener->rest);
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
    broker_set_hold (call->broker, type, TRUE, broker_call_get_boolean (call, "replay-first"));
}

static void
release (BrokerCall *call)
{
  MqttPacketType type =
      broker_call_choose (call, "answer", broker_answer_names, BROKER_PACKET_TYPES);

  if (type == 0)
    return;
  if (!json_object_has_member (call->body, "count"))
    broker_set_hold (call->broker, type, FALSE, FALSE);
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
    broker_connection_silence (chosen->pdata[i]);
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

static const BrokerField rest_fault_fields[] = {
    {"kind", BROKER_FIELD_TEXT, .required = TRUE},
    {"method", BROKER_FIELD_TEXT},
    {"path", BROKER_FIELD_TEXT},
    {"count", BROKER_FIELD_INTEGER, .max = G_MAXINT32, .min = 1},
    {"after", BROKER_FIELD_BOOLEAN},
    {"status", BROKER_FIELD_INTEGER, .max = 599, .min = 400},
    {"type", BROKER_FIELD_TEXT},
    {"reset", BROKER_FIELD_INTEGER, .max = G_MAXINT32},
    {NULL},
};

const BrokerRoute broker_fault_routes[] = {
    {"POST", "/rest-fault", add_rest_fault, rest_fault_fields},
    {"POST", "/rest-restore", restore_rest},
    {"POST", "/configure", configure, setting_fields},
    {"POST", "/clock", move_clock,
     BROKER_FIELDS ({"advance", BROKER_FIELD_INTEGER, TRUE, .max = G_MAXINT32, .min = G_MININT32})},
    {"POST", "/hold", hold, BROKER_FIELDS (ANSWER, {"replay-first", BROKER_FIELD_BOOLEAN})},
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
