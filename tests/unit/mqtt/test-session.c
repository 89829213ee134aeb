/* The client session against a scripted server, in virtual time. */
#include "scripted-server.h"

static const MqttAuthentication jwt = {"m", "jwt", "projectId", "p"};
static const MqttMessage message = {"t", (const guint8 *) "x", 1, .qos = 1};

static void
test_connect (void)
{
  MqttConnectOptions appwrite = {"c", .keep_alive = 60, .max_incoming = 256,
                                 .authentication = &jwt};
  MqttConnectOptions standard = {"c", TRUE, 30, 5, .username = "u", .password = "p"};
  g_autoptr (MqttSession) first = mqtt_session_new (&appwrite, 0);
  g_autoptr (MqttSession) second = mqtt_session_new (&standard, 0);

  expect_output (first, "10 2C 0004 'MQTT' 05 00 003C 1E 27 00000100 15 0001 'm' 16 0003 'jwt'"
                        "26 0009 'projectId' 0001 'p' 0001 'c'");
  expect_output (second, "10 19 0004 'MQTT' 05 C2 001E 05 11 00000005 0001 'c' 0001 'u' 0001 'p'");
  g_assert_cmpint (mqtt_session_get_deadline (first), ==, G_MAXINT64);

  feed (first, "20 03 01 00 00");
  g_assert_true (expect (first, MQTT_EVENT_CONNECTED).session_present);
  feed (second, "20 03 01 00 00");
  expect_failure (second, 0x82, "Clean Start");
}

static void
test_ended_by_server (void)
{
  g_autoptr (MqttSession) refused = start (&plain, NULL);
  g_autoptr (MqttSession) dropped = start (&plain, ACCEPT);

  feed (refused, "20 08 00 87 05 1F 0002 'no'");
  g_assert_cmpstr (expect (refused, MQTT_EVENT_REFUSED).reason, ==, "Not authorized (0x87): no");
  expect_output (refused, "");

  feed (dropped, "E0 01 96 30 04 0001 't' 00");
  g_assert_cmphex (expect (dropped, MQTT_EVENT_DISCONNECTED).reason_code, ==, 0x96);
  expect_output (dropped, "");
}

static void
test_bad_bytes (void)
{
  static const struct {
    const char *connack;
    const char *bytes;
    guint8 code;
    const char *words;
  } cases[] = {
      {NULL, "'H'", 0x82, "HTTP"},
      {NULL, "15 0303 0002 02 46", 0x82, "TLS"},
      {NULL, "'220 mail'", 0x82, "address and port"},
      {NULL, "30 04 0001 't' 00", 0x82, "address and port"},
      {NULL, "20 02 00 01", 0x84, "MQTT 3.1.1"},
      {NULL, "F0 06 18 04 15 0001 'm'", 0x82, "AUTH"},
      {ACCEPT, ACCEPT, 0x82, "twice"},
      {ACCEPT, "30 04 0001 FF 00", 0x81, "UTF-8"},
      {ACCEPT, "30 07 0001 't' 03 23 0001", 0x94, "Topic Alias"},
      {ACCEPT, "30 E607", 0x95, "1001 bytes is larger than the limit of 1000"},
      {ACCEPT, "34 06 0001 't' 0001 00", 0x9B, "QoS 2"},
      {ACCEPT, "40 02 0001", 0x82, "answers nothing"},
      {ACCEPT, "C0 00", 0x82, "PINGREQ"},
      {ACCEPT, "F0 00", 0x82, "AUTH"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (MqttSession) session = start (&plain, cases[i].connack);

    g_test_message ("%s", cases[i].bytes);
    feed (session, cases[i].bytes);
    expect_failure (session, cases[i].code, cases[i].words);
  }
}

static void
test_message (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);
  MqttMessage got;

  feed (session, "30 18 0001 't' 12 26 0001 'k' 0001 'v' 03 0001 'c' 26 0001 'k' 0001 'w' 'hi'"
                 "30 04 0001 'u' 00");
  got = expect (session, MQTT_EVENT_MESSAGE).message;
  g_assert_cmpstr (got.topic, ==, "t");
  g_assert_cmpmem (got.payload, got.payload_length, "hi", 2);
  g_assert_cmpstr (got.content_type, ==, "c");
  g_assert_cmpstrv (got.user_properties, ((const char *[]){"k", "v", "k", "w", NULL}));

  got = expect (session, MQTT_EVENT_MESSAGE).message;
  g_assert_null (got.content_type);
  g_assert_null (got.user_properties);
}

static void
test_replay_before_suback (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);
  const MqttSubscription filters[] = {{"t", 1}, {"u", 0, 2}};
  MqttEvent event;
  guint16 id;

  g_assert_cmpuint (mqtt_session_subscribe (session, filters, 2, 0, &id), ==, 2);
  expect_output (session, "82 0B 0001 00 0001 't' 01 0001 'u' 20");

  /* As Appwrite may: DUP on a first delivery, and one id again and again. */
  feed (session, "3A 06 0001 't' 0001 00 3A 06 0001 't' 0001 00 90 05 0001 00 01 80");
  for (int i = 0; i < 2; i++)
    mqtt_session_acknowledge (session, expect (session, MQTT_EVENT_MESSAGE).packet_id);
  event = expect (session, MQTT_EVENT_SUBSCRIBED);
  g_assert_cmpuint (event.packet_id, ==, id);
  notation_assert_bytes (event.codes, event.n_codes, "01 80");
  expect_output (session, "40 02 0001 40 02 0001");
}

static void
test_answer_must_fit_request (void)
{
  static const char *const answers[] = {"B0 04 0001 00 00", "90 05 0001 00 00 00",
                                        "B0 05 0002 00 00 00"};

  for (gsize i = 0; i < G_N_ELEMENTS (answers); i++) {
    g_autoptr (MqttSession) session = start (&plain, ACCEPT);
    guint16 id;

    mqtt_session_unsubscribe (session, (const char *[]){"t", "u"}, 2, &id);
    expect_output (session, "A2 09 0001 00 0001 't' 0001 'u'");
    feed (session, answers[i]);
    expect_failure (session, 0x82, "ACK");
  }
}

static void
test_filters_fill_a_packet (void)
{
  MqttSubscription filters[50];

  for (gsize i = 0; i < G_N_ELEMENTS (filters); i++)
    filters[i] = (MqttSubscription){"abcdefg", 1};

  /* Ten bytes a filter and five around them, or six past a Remaining Length of 127. */
  for (guint32 limit = 1; limit < 600; limit++) {
    g_autofree char *connack = g_strdup_printf ("20 08 00 00 05 27 %08X", limit);
    g_autoptr (MqttSession) session = start (&plain, connack);
    gsize expected = limit < 5 ? 0 : MIN ((limit - (limit > 130 ? 6 : 5)) / 10, 50);
    guint16 id;

    g_assert_cmpuint (mqtt_session_subscribe (session, filters, 50, 0, &id), ==, expected);
  }
}

static void
test_unannounced_limit (void)
{
  MqttConnectOptions options = {"c", .max_outgoing = 20};
  g_autoptr (MqttSession) session = start (&options, "20 08 00 00 05 27 00001000");
  guint16 id;

  g_assert_cmpuint (
      mqtt_session_unsubscribe (session, (const char *[]){"0123456789", "ab"}, 2, &id), ==, 1);
  skip_output (session);
  mqtt_session_reauthenticate (session, &jwt);
  g_assert_cmpint (mqtt_session_get_deadline (session), ==, 0);
  expect_failure (session, 0x95, "credential");
}

static void
test_output_is_cut_between_packets (void)
{
  g_autoptr (MqttSession) session = start (&(MqttConnectOptions){"c", .max_outgoing = 18}, ACCEPT);

  for (guint16 id = 1; id <= 5; id++)
    mqtt_session_acknowledge (session, id);
  expect_output (session, "40 02 0001 40 02 0002 40 02 0003 40 02 0004");
  expect_output (session, "40 02 0005");
}

static void
test_subscription_ids (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);
  g_autoptr (MqttSession) without = start (&plain, "20 05 00 00 02 29 00");
  MqttEvent event;
  guint16 id;

  mqtt_session_subscribe (session, &(MqttSubscription){"t"}, 1, 7, &id);
  expect_output (session, "82 09 0001 02 0B 07 0001 't' 00");
  mqtt_session_subscribe (without, &(MqttSubscription){"t"}, 1, 7, &id);
  expect_output (without, "82 07 0001 00 0001 't' 00");

  feed (session, "30 08 0001 't' 04 0B 07 0B 09");
  event = expect (session, MQTT_EVENT_MESSAGE);
  g_assert_cmpuint (event.n_subscription_ids, ==, 2);
  g_assert_cmpuint (event.subscription_ids[1], ==, 9);
}

static void
test_large_message_is_truncated (void)
{
  g_autofree char *rest = g_strnfill (2 * (gsize) 995, '0');
  g_autofree char *stream =
      g_strconcat ("32 E807 0001 't' 0009", rest, "30 05 0001 'u' 00 'x'", NULL);
  g_autoptr (GByteArray) bytes = notation_parse (stream);

  for (guint piece = 1; piece <= bytes->len; piece++) {
    g_autoptr (MqttSession) session = start (&plain, ACCEPT);
    g_autoptr (GString) seen = g_string_new (NULL);
    MqttEvent event;

    for (guint at = 0; at < bytes->len; at += piece) {
      mqtt_session_feed (session, bytes->data + at, MIN (piece, bytes->len - at), now);
      while (mqtt_session_next_event (session, now, &event))
        g_string_append_printf (seen, "%s %u %d %zu;", event.message.topic, event.packet_id,
                                event.truncated, event.message.payload_length);
    }
    g_assert_cmpstr (seen->str, ==, "t 9 1 0;u 0 0 1;");
  }
}

static void
test_publish_limits (void)
{
  g_autoptr (MqttSession) session = start (&plain, "20 0B 00 00 08 21 0001 27 00000020");
  g_autoptr (MqttSession) qos_0 = start (&plain, "20 05 00 00 02 24 00");
  MqttMessage rich = {"t", NULL, 0, 1, "c", (const char *[]){"k", "v", NULL}, 9};
  guint16 id;

  g_assert_cmpuint (mqtt_session_get_receive_maximum (session), ==, 1);
  g_assert_cmphex (mqtt_session_publish (session, &rich, &id), ==, 0);
  g_assert_cmphex (mqtt_session_publish (session, &message, &id), ==, 0x93);
  expect_output (session, "32 16 0001 't' 0001 10 02 00000009 03 0001 'c' 26 0001 'k' 0001 'v'");

  feed (session, "40 03 0001 10");
  g_assert_cmpstr (expect (session, MQTT_EVENT_PUBLISHED).reason, ==,
                   "No matching subscribers (0x10)");
  rich.topic = "0123456789";
  g_assert_cmphex (mqtt_session_publish (session, &rich, &id), ==, 0x95);
  g_assert_cmphex (mqtt_session_publish (session, &message, &id), ==, 0);
  g_assert_cmphex (mqtt_session_publish (qos_0, &message, &id), ==, 0x9B);
}

static void
test_packet_ids (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);
  guint16 id;

  for (guint expected = 1; expected <= 65535; expected++) {
    g_assert_cmphex (mqtt_session_publish (session, &message, &id), ==, 0);
    g_assert_cmpuint (id, ==, expected);
  }
  g_assert_cmpuint (mqtt_session_subscribe (session, &(MqttSubscription){"t"}, 1, 0, &id), ==, 0);

  feed (session, "40 02 0007");
  expect (session, MQTT_EVENT_PUBLISHED);
  g_assert_cmphex (mqtt_session_publish (session, &message, &id), ==, 0);
  g_assert_cmpuint (id, ==, 7);
}

static void
test_reauthenticate (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);

  for (int i = 0; i < 2; i++) {
    mqtt_session_reauthenticate (session, &jwt);
    expect_output (session, "F0 1B 19 19 15 0001 'm' 16 0003 'jwt' 26 0009 'projectId' 0001 'p'");
    feed (session, i == 0 ? "F0 00" : "F0 06 00 04 15 0001 'm'");
    expect (session, MQTT_EVENT_REAUTHENTICATED);
  }
}

static void
test_disconnect (void)
{
  MqttConnectOptions lasting = {"c", .session_expiry = 5};
  g_autoptr (MqttSession) early = start (&lasting, NULL);
  g_autoptr (MqttSession) kept = start (&lasting, ACCEPT);
  g_autoptr (MqttSession) discarded = start (&lasting, ACCEPT);

  mqtt_session_disconnect (early, 0, TRUE);
  feed (early, ACCEPT);
  expect_output (early, "");
  mqtt_session_disconnect (kept, 0, FALSE);
  expect_output (kept, "E0 00");
  mqtt_session_disconnect (discarded, 0, TRUE);
  expect_output (discarded, "E0 07 00 05 11 00000000");
}

/* Goes to the deadline, which must be this second, and sees that nothing happens before it. */
int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mqtt/session/connect", test_connect);
  g_test_add_func ("/mqtt/session/ended-by-server", test_ended_by_server);
  g_test_add_func ("/mqtt/session/bad-bytes", test_bad_bytes);
  g_test_add_func ("/mqtt/session/message", test_message);
  g_test_add_func ("/mqtt/session/replay-before-suback", test_replay_before_suback);
  g_test_add_func ("/mqtt/session/answer-must-fit-request", test_answer_must_fit_request);
  g_test_add_func ("/mqtt/session/filters-fill-a-packet", test_filters_fill_a_packet);
  g_test_add_func ("/mqtt/session/unannounced-limit", test_unannounced_limit);
  g_test_add_func ("/mqtt/session/output-is-cut-between-packets",
                   test_output_is_cut_between_packets);
  g_test_add_func ("/mqtt/session/subscription-ids", test_subscription_ids);
  g_test_add_func ("/mqtt/session/large-message-is-truncated", test_large_message_is_truncated);
  g_test_add_func ("/mqtt/session/publish-limits", test_publish_limits);
  g_test_add_func ("/mqtt/session/packet-ids", test_packet_ids);
  g_test_add_func ("/mqtt/session/reauthenticate", test_reauthenticate);
  g_test_add_func ("/mqtt/session/disconnect", test_disconnect);
  return g_test_run ();
}
