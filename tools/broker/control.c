/* The control API's commands, and its socket. A call's `data` is the BrokerListener. */
#include "control.h"

#include "admission.h"
#include "delivery.h"
#include "listener.h"
#include "mqtt-client.h"
#include "mqtt-dispatch.h"
#include "mqtt/topic.h"
#include "push-targets.h"
#include "request.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/un.h>

/* Users, their credentials and their push targets; API keys and providers */

#define YEAR (365 * 24 * 60 * 60)

static BrokerUser *
ensure_user (const BrokerCall *call)
{
  return broker_project_ensure_user (call->project, broker_call_get_text (call, "user"));
}

/* Credentials */

static void
issue_jwt (BrokerCall *call)
{
  const char *session = broker_call_get_text (call, "session");
  const BrokerUser *user = ensure_user (call);
  BrokerIdentity identity;

  if (session != NULL &&
      (!broker_check_session (call->broker, call->project->id, session, &identity) ||
       identity.user != user)) {
    broker_call_fail_invalid (call, "session", "a current session of the user");
    return;
  }

  g_autofree char *jwt = broker_issue_jwt (
      call->broker, call->project, user, session != NULL ? identity.session_id : NULL,
      broker_call_get_integer (call, "seconds", BROKER_JWT_SECONDS));
  json_object_set_string_member (call->answer, "jwt", jwt);
}

static void
issue_session (BrokerCall *call)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *session = broker_issue_session (call->broker, call->project, ensure_user (call),
                                                   &(BrokerSessionOptions){0}, &error);

  if (session != NULL)
    json_object_set_string_member (call->answer, "session", session);
  else
    broker_call_fail_error (call, error);
}

/* The ids of the user's sessions, or of the one that the call gives. */
static GStrv
choose_sessions (const BrokerCall *call)
{
  const char *session = broker_call_get_text (call, "session");
  g_auto (GStrv) all =
      broker_list_sessions (call->broker, call->project, ensure_user (call), FALSE);
  g_autofree char *given = session != NULL ? broker_hash_session (session) : NULL;
  g_autoptr (GStrvBuilder) chosen = g_strv_builder_new ();

  for (gsize i = 0; all[i] != NULL; i++) {
    if (given == NULL || g_str_equal (given, all[i]))
      g_strv_builder_add (chosen, all[i]);
  }
  return g_strv_builder_end (chosen);
}

static void
end_sessions (BrokerCall *call)
{
  g_auto (GStrv) ids = choose_sessions (call);
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; ids[i] != NULL && error == NULL; i++)
    broker_revoke_session (call->broker, call->project, ids[i], &error);
  if (error != NULL)
    broker_call_fail_error (call, error);
}

static void
expire_sessions (BrokerCall *call)
{
  g_auto (GStrv) ids = choose_sessions (call);
  g_autoptr (GError) error = NULL;

  for (gsize i = 0; ids[i] != NULL && error == NULL; i++)
    broker_expire_session (call->broker, ids[i], &error);
  if (error != NULL)
    broker_call_fail_error (call, error);
}

static void
issue_token (BrokerCall *call)
{
  g_autofree char *secret = broker_random_hex (16);

  broker_user_add_token (ensure_user (call), BROKER_TOKEN_SIGN_IN, secret,
                         broker_now (call->broker) + BROKER_TOKEN_SECONDS);
  json_object_set_string_member (call->answer, "secret", secret);
}

static void
issue_key (BrokerCall *call)
{
  g_autofree const char **scopes = broker_call_get_texts (call, "scopes");
  g_autofree char *key = broker_issue_api_key (call->broker, scopes);

  json_object_set_string_member (call->answer, "key", key);
}

/* Users */

/* FALSE if the call has failed. */
static gboolean
read_factors (BrokerCall *call, guint *factors)
{
  g_autofree const char **names = broker_call_get_texts (call, "factors");

  if (names == NULL && broker_call_get_boolean (call, "second-factor"))
    *factors = broker_factor_parse ("totp");
  for (gsize i = 0; names != NULL && names[i] != NULL; i++) {
    if (broker_factor_parse (names[i]) == 0) {
      broker_call_fail_invalid (call, "factors", "a list of totp, phone, email and recoveryCode");
      return FALSE;
    }
    *factors |= broker_factor_parse (names[i]);
  }
  return TRUE;
}

static void
add_user (BrokerCall *call)
{
  const char *email = broker_call_get_text (call, "email");
  const char *otp = broker_call_get_text (call, "otp");
  const BrokerUser *holder = broker_project_find_login (call->project, email);
  BrokerUser *user = ensure_user (call);
  guint factors = 0;

  if (holder != NULL && holder != user) {
    broker_call_fail_invalid (call, "email", "one that no other user has");
  } else if (read_factors (call, &factors)) {
    broker_user_set_login (user, email, broker_call_get_text (call, "password"));
    broker_user_set_factors (user, factors, otp != NULL ? otp : "123456");
  }
}

static void
block_user (BrokerCall *call)
{
  broker_block_user (call->broker, ensure_user (call),
                     json_object_get_boolean_member_with_default (call->body, "blocked", TRUE));
}

static void
choose_oauth_user (BrokerCall *call)
{
  broker_project_set_oauth_user (
      call->project, json_object_has_member (call->body, "user") ? ensure_user (call) : NULL);
}

/* Providers and targets */

static void
set_provider (BrokerCall *call)
{
  const char *id = broker_call_get_text (call, "id");
  const BrokerProvider provider = {
      .enabled = json_object_get_boolean_member_with_default (call->body, "enabled", TRUE),
      .qos = (guint8) broker_call_get_integer (call, "qos", 1),
      .expiry = (guint32) broker_call_get_integer (call, "expiry", BROKER_LEDGER_SECONDS),
  };

  broker_project_set_provider (call->project, id != NULL ? id : BROKER_DEFAULT_PROVIDER, &provider);
}

static void
set_phone (BrokerCall *call)
{
  broker_user_set_phone (call->project, ensure_user (call),
                         !broker_call_get_boolean (call, "remove"));
}

static void
change_target (BrokerCall *call)
{
  BrokerTarget *target = broker_target_find (call->project, broker_call_get_text (call, "id"));
  const char *topic = broker_call_get_text (call, "leave");

  if (target == NULL) {
    broker_call_fail_invalid (call, "id", "that of a target");
    return;
  }
  if (topic != NULL)
    broker_target_leave (target, g_hash_table_lookup (call->project->topics, topic));
  if (broker_call_get_boolean (call, "expire"))
    broker_target_expire (target);
  if (broker_call_get_boolean (call, "remove"))
    broker_target_remove (call->project, target);
}

#define PROJECT                \
  {                            \
    "project", BROKER_FIELD_ID \
  }
#define USER                                  \
  {                                           \
    "user", BROKER_FIELD_ID, .required = TRUE \
  }
#define SESSION                  \
  {                              \
    "session", BROKER_FIELD_TEXT \
  }

static const BrokerRoute broker_user_routes[] = {
    {"POST", "/jwt", issue_jwt,
     BROKER_FIELDS (PROJECT, USER, SESSION,
                    {"seconds", BROKER_FIELD_INTEGER, .max = YEAR, .min = -YEAR})},
    {"POST", "/session", issue_session, BROKER_FIELDS (PROJECT, USER)},
    {"POST", "/end-session", end_sessions, BROKER_FIELDS (PROJECT, USER, SESSION)},
    {"POST", "/expire-session", expire_sessions, BROKER_FIELDS (PROJECT, USER, SESSION)},
    {"POST", "/token", issue_token, BROKER_FIELDS (PROJECT, USER)},
    {"POST", "/key", issue_key, BROKER_FIELDS ({"scopes", BROKER_FIELD_TEXTS, .required = TRUE})},
    {"POST", "/user", add_user,
     BROKER_FIELDS (PROJECT, USER, {"email", BROKER_FIELD_TEXT, .required = TRUE},
                    {"password", BROKER_FIELD_TEXT, .required = TRUE},
                    {"second-factor", BROKER_FIELD_BOOLEAN}, {"factors", BROKER_FIELD_TEXTS},
                    {"otp", BROKER_FIELD_TEXT})},
    {"POST", "/block", block_user,
     BROKER_FIELDS (PROJECT, USER, {"blocked", BROKER_FIELD_BOOLEAN})},
    {"POST", "/oauth", choose_oauth_user, BROKER_FIELDS (PROJECT, {"user", BROKER_FIELD_ID})},
    {"POST", "/provider", set_provider,
     BROKER_FIELDS (PROJECT, {"id", BROKER_FIELD_ID}, {"enabled", BROKER_FIELD_BOOLEAN},
                    {"qos", BROKER_FIELD_INTEGER, .max = 1},
                    {"expiry", BROKER_FIELD_INTEGER, .max = BROKER_LEDGER_SECONDS})},
    {"POST", "/phone", set_phone, BROKER_FIELDS (PROJECT, USER, {"remove", BROKER_FIELD_BOOLEAN})},
    {"POST", "/target", change_target,
     BROKER_FIELDS (PROJECT, {"id", BROKER_FIELD_ID, .required = TRUE},
                    {"leave", BROKER_FIELD_TEXT}, {"expire", BROKER_FIELD_BOOLEAN},
                    {"remove", BROKER_FIELD_BOOLEAN})},
    {NULL},
};

/* Topics, messages and the devices of the per-device dialect */

#define MAX_BURST_BYTES (1024 * 1024 * 1024)

static void
issue_device (BrokerCall *call)
{
  const char *given = broker_call_get_text (call, "token");
  g_autofree char *token = given != NULL ? g_strdup (given) : broker_random_hex (16);
  g_autofree char *topic = g_strconcat (BROKER_DEVICE_TOPIC_PREFIX, token, NULL);

  if (*token == '\0' || strpbrk (token, "/+#") != NULL) {
    broker_call_fail_invalid (call, "token", "one level of a topic name, without /, + or #");
    return;
  }

  g_autofree char *password = broker_issue_device_password (call->broker, token);
  broker_project_ensure_topic (call->broker->devices, topic);
  json_object_set_string_member (call->answer, "token", token);
  json_object_set_string_member (call->answer, "username", "device");
  json_object_set_string_member (call->answer, "password", password);
  json_object_set_string_member (call->answer, "topic", topic);
}

static gboolean
check_topic (BrokerCall *call, const char *member, const char *name)
{
  gboolean valid = mqtt_topic_name_is_valid (name);

  if (!valid)
    broker_call_fail_invalid (call, member, "a topic name without wildcards");
  return valid;
}

static void
change_topics (BrokerCall *call)
{
  g_autofree const char **added = broker_call_get_texts (call, "add");
  g_autofree const char **removed = broker_call_get_texts (call, "remove");
  g_autofree const char **users = broker_call_get_texts (call, "users");

  for (gsize i = 0; added != NULL && added[i] != NULL; i++) {
    if (!check_topic (call, "add", added[i]))
      return;
  }
  for (gsize i = 0; removed != NULL && removed[i] != NULL; i++)
    broker_topic_withdraw (broker_project_ensure_topic (call->project, removed[i]));
  for (gsize i = 0; added != NULL && added[i] != NULL; i++)
    broker_topic_offer (broker_project_ensure_topic (call->project, added[i]),
                        (guint8) broker_call_get_integer (call, "qos", 1), users,
                        broker_call_get_boolean (call, "joinable"));
}

/* NULL if the call has failed. */
static BrokerTopic *
get_topic (BrokerCall *call)
{
  const char *name = broker_call_get_text (call, "topic");
  gboolean for_device = g_str_has_prefix (name, BROKER_DEVICE_TOPIC_PREFIX);

  if (!check_topic (call, "topic", name))
    return NULL;
  return broker_project_ensure_topic (for_device ? call->broker->devices : call->project, name);
}

static void
publish_bytes (BrokerCall *call, BrokerTopic *topic, gpointer data, gsize length)
{
  g_autoptr (GBytes) payload = g_bytes_new_take (data, length);

  broker_publish (call->broker, topic, payload);
}

static void
publish (BrokerCall *call)
{
  BrokerTopic *topic = get_topic (call);
  const char *text = broker_call_get_text (call, "text");
  g_autofree const char **encoded = broker_call_get_texts (call, "base64");

  if (topic == NULL)
    return;
  if (text == NULL && encoded == NULL)
    broker_call_fail_invalid (call, "text", "given, unless `base64` is");
  if (text != NULL)
    publish_bytes (call, topic, g_strdup (text), strlen (text));
  for (gsize i = 0; encoded != NULL && encoded[i] != NULL; i++) {
    gsize length = 0;
    guchar *data = g_base64_decode (encoded[i], &length);

    publish_bytes (call, topic, data, length);
  }
}

static GString *
build_numbered_envelope (const char *prefix, guint number, gsize size)
{
  static const char end[] = "\"}";
  GString *text = g_string_sized_new (size);

  g_string_printf (text, "{\"messageId\":\"%s%08u\",\"data\":{\"n\":%u},\"padding\":\"", prefix,
                   number, number);
  while (text->len + strlen (end) < size)
    g_string_append_c (text, 'x');
  return g_string_append (text, end);
}

static void
burst (BrokerCall *call)
{
  BrokerTopic *topic = get_topic (call);
  gint64 count = broker_call_get_integer (call, "count", 0);
  gint64 size = broker_call_get_integer (call, "size", 250);
  /* Like Appwrite's own ids, they begin with the time and so ascend. */
  g_autofree char *prefix = g_strdup_printf ("%" G_GINT64_MODIFIER "x", g_get_real_time ());

  if (topic == NULL)
    return;
  if (count * size > MAX_BURST_BYTES) {
    broker_call_fail_invalid (call, "count", "small enough for the burst to fit in 1 GiB");
    return;
  }
  for (guint number = 0; number < count; number++) {
    g_autoptr (GBytes) payload =
        g_string_free_to_bytes (build_numbered_envelope (prefix, number, (gsize) size));

    broker_publish (call->broker, topic, payload);
  }
  json_object_set_string_member (call->answer, "prefix", prefix);
}

#define TOPIC                                    \
  {                                              \
    "topic", BROKER_FIELD_TEXT, .required = TRUE \
  }

static const BrokerRoute broker_setup_routes[] = {
    {"POST", "/device", issue_device, BROKER_FIELDS ({"token", BROKER_FIELD_TEXT, .max = 1000})},
    {"POST", "/topics", change_topics,
     BROKER_FIELDS (PROJECT, {"add", BROKER_FIELD_TEXTS}, {"remove", BROKER_FIELD_TEXTS},
                    {"users", BROKER_FIELD_IDS}, {"joinable", BROKER_FIELD_BOOLEAN},
                    {"qos", BROKER_FIELD_INTEGER, .max = 1})},
    {"POST", "/publish", publish,
     BROKER_FIELDS (PROJECT, TOPIC, {"text", BROKER_FIELD_TEXT}, {"base64", BROKER_FIELD_TEXTS})},
    {"POST", "/burst", burst,
     BROKER_FIELDS (PROJECT, TOPIC,
                    {"count", BROKER_FIELD_INTEGER, .required = TRUE, .max = 1000000},
                    {"size", BROKER_FIELD_INTEGER, .max = 1000000})},
    {NULL},
};

/* Settings and faults */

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

static const BrokerRoute broker_fault_routes[] = {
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

/* What the broker has seen */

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

static const BrokerRoute broker_inspection_routes[] = {
    {"POST", "/connections", list_connections},
    {"POST", "/received", list_received,
     BROKER_FIELDS ({"kind", BROKER_FIELD_TEXT, .required = TRUE})},
    {"POST", "/calls", list_calls},
    {"POST", "/targets", list_targets, BROKER_FIELDS ({"project", BROKER_FIELD_ID})},
    {"POST", "/status", get_status},
    {NULL},
};

/* The socket */

struct BrokerControl {
  char *path;
  BrokerPort port;
  SoupServer *server;
};

static void
on_request (SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer listener)
{
  Broker *broker = ((BrokerListener *) listener)->broker;
  const BrokerRoute *tables[] = {broker_user_routes, broker_setup_routes, broker_fault_routes,
                                 broker_inspection_routes, NULL};
  g_auto (BrokerCall) call;

  broker_call_init (&call, broker, message);
  call.data = listener;

  const BrokerRoute *route = broker_call_route (&call, tables);
  if (route == NULL) {
    broker_call_fail (&call, SOUP_STATUS_NOT_FOUND, "general_route_not_found",
                      "There is no such command. Each is a POST; see push-relay-broker(1).");
  } else if (broker_call_read_body (&call, route->fields)) {
    call.project = broker_ensure_project (broker, broker_call_get_text (&call, "project"));
    route->handle (&call);
  }
}

static void
on_client (GSocket *socket, GIOStream *stream, gpointer server)
{
  broker_serve_http (server, socket, stream);
}

BrokerControl *
broker_control_new (BrokerListener *listener, GError **error)
{
  g_autofree char *path =
      broker_folder_build_path (listener->broker->folder, BROKER_CONTROL_SOCKET);

  /* GLib would cut the path short, and so put the socket somewhere else. */
  if (strlen (path) >= sizeof ((struct sockaddr_un *) NULL)->sun_path) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FILENAME_TOO_LONG,
                 "The path %s is too long for a socket. Choose a shorter --state-dir.", path);
    return NULL;
  }

  g_autoptr (BrokerControl) self = g_new0 (BrokerControl, 1);
  self->path = g_steal_pointer (&path);
  self->server = broker_http_server_new ();
  soup_server_add_handler (self->server, NULL, on_request, listener, NULL);

  /* We hold the folder's lock, so any socket there is left from a crash. */
  g_unlink (self->path);
  self->port = (BrokerPort){g_unix_socket_address_new (self->path), NULL, on_client, self->server};
  return broker_port_open (&self->port, error) ? g_steal_pointer (&self) : NULL;
}

void
broker_control_free (BrokerControl *self)
{
  broker_port_clear (&self->port);
  soup_server_disconnect (self->server);
  g_object_unref (self->server);
  g_unlink (self->path);
  g_free (self->path);
  g_free (self);
}
