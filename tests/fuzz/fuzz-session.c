/* Whatever a server sends between a client's calls, the session's events keep their promises and
 * its output is valid MQTT. */
#include "fuzz.h"

#include "mqtt/decoder.h"
#include "mqtt/session.h"
#include "mqtt/topic.h"

typedef struct {
  MqttSession *session;
  MqttDecoder *server;
  gint64 now;
  gboolean connected;
  gboolean reauthenticating;
  gboolean ended;
} Run;

static const MqttAuthentication authentication = {"appwrite-jwt", "a.b.c", "projectId", "shop"};
static const MqttSubscription subscriptions[] = {{"users/ada", 1}, {"news", 0}};
static const char *const filters[] = {"users/ada", "news"};

static void
check_message (Run *run, const MqttEvent *event)
{
  const MqttMessage *message = &event->message;

  g_assert_true (run->connected);
  g_assert_true (mqtt_topic_name_is_valid (message->topic));
  g_assert_cmpuint (message->qos, <=, 1);
  fuzz_check_text (message->topic);
  fuzz_check_text (message->content_type);
  for (const char *const *text = message->user_properties; text && *text; text++)
    fuzz_check_text (*text);

  /* Copied so that AddressSanitizer sees each byte read. */
  g_bytes_unref (g_bytes_new (message->payload, message->payload_length));
  if (message->qos == 1)
    mqtt_session_acknowledge (run->session, event->packet_id);
}

static void
check_event (Run *run, const MqttEvent *event)
{
  g_assert_false (run->ended);
  fuzz_check_text (event->reason);

  switch (event->type) {
  case MQTT_EVENT_CONNECTED:
    g_assert_false (run->connected);
    run->connected = TRUE;
    break;
  case MQTT_EVENT_MESSAGE:
    check_message (run, event);
    break;
  case MQTT_EVENT_SUBSCRIBED:
  case MQTT_EVENT_UNSUBSCRIBED:
    g_assert_cmpuint (event->n_codes, >=, 1);
    g_assert_cmpuint (event->n_codes, <=, G_N_ELEMENTS (filters));
    break;
  case MQTT_EVENT_PUBLISHED:
    g_assert_true (run->connected);
    break;
  case MQTT_EVENT_REAUTHENTICATED:
    g_assert_true (run->reauthenticating);
    run->reauthenticating = FALSE;
    break;
  default:
    g_assert_nonnull (event->reason);
    run->ended = TRUE;
  }
}

static void
settle (Run *run)
{
  MqttEvent event;
  MqttPacket packet;
  g_autoptr (GError) error = NULL;

  while (mqtt_session_next_event (run->session, run->now, &event))
    check_event (run, &event);

  g_autoptr (GBytes) output = mqtt_session_take_output (run->session, run->now);
  /* A deadline that has passed would spin the main loop. */
  g_assert_cmpint (mqtt_session_get_deadline (run->session), >, run->now);
  if (!output)
    return;

  mqtt_decoder_feed (run->server, g_bytes_get_data (output, NULL), g_bytes_get_size (output));
  while (mqtt_decoder_next (run->server, &packet, &error))
    continue;
  g_assert_no_error (error);
}

static void
call (Run *run, FuzzStep step, guint8 argument)
{
  MqttMessage message = {.topic = "news", .qos = argument % 2};
  guint16 packet_id = 0;

  switch (step) {
  case FUZZ_STEP_SUBSCRIBE:
    mqtt_session_subscribe (run->session, subscriptions, 1 + argument % 2, argument, &packet_id);
    break;
  case FUZZ_STEP_UNSUBSCRIBE:
    mqtt_session_unsubscribe (run->session, filters, 1 + argument % 2, &packet_id);
    break;
  case FUZZ_STEP_PUBLISH:
    mqtt_session_publish (run->session, &message, &packet_id);
    break;
  case FUZZ_STEP_REAUTHENTICATE:
    if (!run->reauthenticating)
      mqtt_session_reauthenticate (run->session, &authentication);
    run->reauthenticating = TRUE;
    break;
  case FUZZ_STEP_PING:
    mqtt_session_ping (run->session, run->now);
    break;
  default:
    mqtt_session_disconnect (run->session, 0, argument % 2);
    run->ended = TRUE;
  }
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  MqttConnectOptions options = {
      .client_id = "ada-1",
      .keep_alive = 60,
      .session_expiry = 600,
      .max_incoming = 1024,
      .authentication = &authentication,
  };
  g_autoptr (MqttSession) session = mqtt_session_new (&options, 1);
  g_autoptr (MqttDecoder) server = mqtt_decoder_new (MQTT_MAX_PACKET_SIZE);
  Run run = {.session = session, .server = server, .now = 1};

  settle (&run);
  for (gsize at = 0; at + 2 <= size;) {
    FuzzStep step = data[at++] % FUZZ_N_STEPS;
    guint8 argument = data[at++];

    if (step == FUZZ_STEP_FEED) {
      gsize length = MIN (argument, size - at);
      mqtt_session_feed (session, data + at, length, run.now);
      at += length;
    } else if (step == FUZZ_STEP_WAIT) {
      run.now += (gint64) argument * G_USEC_PER_SEC;
    } else if (run.connected) {
      call (&run, step, argument);
    }
    settle (&run);
  }
  return 0;
}
