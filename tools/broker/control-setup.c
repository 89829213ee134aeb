/* Control: topics, messages and the devices of the per-device dialect. */
#include "control-routes.h"

#include "delivery.h"
#include "mqtt/topic.h"

#include <string.h>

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

#define PROJECT                \
  {                            \
    "project", BROKER_FIELD_ID \
  }
#define TOPIC                                    \
  {                                              \
    "topic", BROKER_FIELD_TEXT, .required = TRUE \
  }

const BrokerRoute broker_setup_routes[] = {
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
