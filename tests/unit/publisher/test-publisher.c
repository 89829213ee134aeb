/* The publisher against a scripted broker, in virtual time. */
#include "fake-broker.h"

#include "tools/publisher/publisher.h"

#define SECOND G_TIME_SPAN_SECOND
#define ACCEPT "20 03 00 00 00"
#define ACCEPT_WINDOW(hex) "20 06 00 00 03 21" hex

static FakeBroker broker;
static Publisher *publisher;
static GHashTable *results; /* token → "ok" or "no", then any reason */
static gint64 now;
static gint64 deadline;

static void
on_result (const char *token, gboolean accepted, const char *reason, gpointer user_data)
{
  char *result = g_strjoin (" ", accepted ? "ok" : "no", reason, NULL);

  g_assert_true (g_hash_table_insert (results, g_strdup (token), result));
}

static void
step (void)
{
  deadline = publisher_step (publisher, now);
}

static void
add_tokens (guint from, guint to)
{
  for (guint i = from; i < to; i++) {
    g_autofree char *token = g_strdup_printf ("%u", i);

    publisher_add (publisher, token, strlen (token));
  }
}

/* With the tokens "0", "1" and so on. */
static void
start_with (const char *payload, guint tokens)
{
  fake_broker_init (&broker);
  results = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  publisher = publisher_new (&(PublisherOptions){"mqtt://b", "key", payload}, &broker.connector,
                             on_result, NULL);
  now = 0;
  add_tokens (0, tokens);
  step ();
}

static void
start (guint tokens)
{
  start_with ("{}", tokens);
}

static void
finish (guint expected_results)
{
  g_assert_true (publisher_is_idle (publisher));
  g_assert_cmpuint (g_hash_table_size (results), ==, expected_results);
  publisher_free (publisher);
  g_hash_table_unref (results);
  fake_broker_clear (&broker);
}

static void
greet (const char *connack)
{
  broker.events->opened (broker.user_data);
  step ();
  fake_broker_say (&broker, connack);
  step ();
}

static void
lose (void)
{
  broker.events->lost ("Gone.", broker.user_data);
  step ();
}

static void
answer_all (void)
{
  while (broker.unanswered->len > 0)
    fake_broker_answer (&broker, 0, 0);
  step ();
}

static void
assert_results (guint from, guint to, const char *pattern)
{
  for (guint i = from; i < to; i++) {
    g_autofree char *token = g_strdup_printf ("%u", i);
    const char *result = g_hash_table_lookup (results, token);

    if (result == NULL || !g_pattern_match_simple (pattern, result))
      g_assert_cmpstr (result, ==, pattern);
  }
}

static void
test_answers_in_any_order (void)
{
  start (3);
  greet (ACCEPT);
  fake_broker_say (&broker, "40 09 0003 97 05 1F 0002 'no' 40 02 0001 40 03 0002 10");
  step ();
  assert_results (0, 1, "ok");
  assert_results (1, 2, "ok No matching subscribers (0x10)");
  assert_results (2, 3, "no Quota exceeded (0x97): no");
  finish (3);
  g_assert_cmpuint (broker.counts[MQTT_PACKET_DISCONNECT], ==, 1);
}

/* The first PUBLISH stays unanswered while the packet ids wrap around it. */
static void
test_past_the_wrap_of_packet_ids (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (7);
  guint added = 0;

  start (++added);
  greet (ACCEPT);
  while (added < 70000 || broker.unanswered->len > 1) {
    for (; added < 70000 && publisher_wants_tokens (publisher); added++)
      add_tokens (added, added + 1);
    step ();
    g_assert_cmpuint (broker.unanswered->len, <=, 256);
    g_assert_cmpuint (added - g_hash_table_size (results), <=, 512);
    for (int i = 0; i < 100 && broker.unanswered->len > 1; i++)
      fake_broker_answer (&broker, g_rand_int_range (rand, 1, (gint32) broker.unanswered->len), 0);
  }
  answer_all ();
  assert_results (0, 70000, "ok");
  g_assert_cmpuint (broker.writes, <=, 701);
  finish (70000);
}

static void
test_large_payload_narrows_the_window (void)
{
  g_autofree char *payload = g_strnfill (1500000, ' ');

  start_with (payload, 3);
  greet (ACCEPT);
  g_assert_cmpuint (broker.unanswered->len, ==, 2);
  answer_all ();
  answer_all ();
  finish (3);
}

static void
test_too_large_for_the_broker (void)
{
  start (11);
  greet ("20 08 00 00 05 27 0000002B"); /* room for a token of one digit */
  answer_all ();
  assert_results (0, 10, "ok");
  assert_results (10, 11, "no Packet too large (0x95)");
  finish (11);
}

/* Properties that the publisher has no use for must not hide those after them. */
static void
test_fault_properties_lost_after_an_unknown_one (void)
{
  start (5);
  greet ("20 16 00 00 13 22 000A 26 0001 'k' 0001 'v' 2A 00 1A 0001 'r' 21 0002");
  g_assert_cmpuint (broker.unanswered->len, ==, 2);
  fake_broker_answer (&broker, 0, 0);
  lose ();

  /* One that MQTT does not know has no known length, so to go on would be a guess. */
  greet ("20 08 00 00 05 7E 00 21 0002");
  assert_results (2, 5, "no Not sent. Malformed packet*0x7E is unknown");
  finish (5);
}

static void
test_fault_cut_off_integer (void)
{
  start (2);
  greet ("20 03 00 00 80");
  assert_results (0, 2, "no Not sent. *variable byte integer is cut off");
  g_assert_cmpuint (broker.counts[MQTT_PACKET_PUBLISH], ==, 0);
  finish (2);
}

static void
test_fault_bytes_left_for_the_next_connection (void)
{
  start (2);
  greet (ACCEPT_WINDOW ("0001"));
  fake_broker_answer (&broker, 0, 0);
  fake_broker_say (&broker, "40 02 00");
  lose ();

  greet (ACCEPT);
  answer_all ();
  assert_results (0, 2, "ok");
  finish (2);
}

static void
test_fault_receive_maximum_only_shrinks (void)
{
  static const struct {
    const char *connack;
    guint window;
  } rounds[] = {{ACCEPT_WINDOW ("000A"), 10},
                {ACCEPT_WINDOW ("0002"), 2},
                {ACCEPT_WINDOW ("0032"), 50},
                {ACCEPT, 256}};
  g_autoptr (GHashTable) passwords = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  start (10 + 2 + 50 + 256 + 1);
  for (gsize i = 0; i < G_N_ELEMENTS (rounds); i++) {
    greet (rounds[i].connack);
    g_assert_cmpuint (broker.unanswered->len, ==, rounds[i].window);
    g_assert_true (g_hash_table_add (passwords, g_strdup (broker.password)));
    fake_broker_answer (&broker, 0, 0);
    lose ();
  }
  lose ();
  finish (319);
}

static void
test_fault_space_before_the_endpoint (void)
{
  static const char *const cases[][2] = {
      {" mqtt://b:1884\n", "mqtt://b:1884"},
      {" b ", "mqtts://b"},
      {"\tB:8884", "mqtts://b:8884"},
      {"[::1]:1", "mqtts://[::1]:1"},
      {"wss://b/mqtt", "wss://b/mqtt"},
      {" ", NULL},
      {"b:x", NULL},
      {"https://b", NULL},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *url = publisher_parse_endpoint (cases[i][0], NULL);

    g_assert_cmpstr (url, ==, cases[i][1]);
  }
}

static void
test_fault_unsent_tokens_get_no_result (void)
{
  start (10);
  greet (ACCEPT_WINDOW ("0003"));
  fake_broker_answer (&broker, 0, 0);
  lose ();
  lose ();
  add_tokens (10, 12);
  step ();
  assert_results (0, 1, "ok");
  assert_results (1, 3, "no Sent, but not confirmed. Gone.");
  assert_results (3, 12, "no Not sent. Gone.");
  g_assert_cmpuint (broker.dials, ==, 2);
  finish (12);
}

static void
test_no_second_connection (void)
{
  static const char *const cases[][2] = {
      {"E0 01 8B", "*Server shutting down*"},             /* no work was done */
      {"40 02 0001 E0 01 96", "*Message rate too high*"}, /* it would only be too fast again */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    start (5);
    greet (ACCEPT_WINDOW ("0002"));
    fake_broker_say (&broker, cases[i][0]);
    step ();
    assert_results (1, 5, cases[i][1]);
    g_assert_cmpuint (broker.dials, ==, 1);
    finish (5);
  }
}

static void
test_repeated_answer (void)
{
  start (2);
  greet (ACCEPT);
  fake_broker_say (&broker, "40 02 0001 40 02 0001");
  step ();
  assert_results (0, 1, "ok");
  assert_results (1, 2, "no Sent, but not confirmed. Protocol error*");
  finish (2);
}

static void
test_time_outs (void)
{
  start (4);
  greet (ACCEPT_WINDOW ("0002"));
  now = 14 * SECOND;
  fake_broker_answer (&broker, 0, 0);
  step ();
  g_assert_cmpint (deadline, ==, 29 * SECOND);

  now = deadline;
  step ();
  assert_results (1, 3, "no Sent, but not confirmed. *in time.");
  g_assert_cmpint (deadline, ==, 44 * SECOND);

  now = deadline;
  step ();
  assert_results (3, 4, "no Not sent. *in time.");
  finish (4);
}

static void
test_slow_tokens (void)
{
  start (0);
  g_assert_cmpuint (broker.dials, ==, 0);
  add_tokens (0, 1);
  step ();
  greet (ACCEPT);
  answer_all ();

  now = deadline;
  step ();
  g_assert_cmpint (now, ==, 30 * SECOND * 3 / 4);
  g_assert_cmpuint (broker.counts[MQTT_PACKET_PINGREQ], ==, 1);

  fake_broker_say (&broker, "D0 00");
  add_tokens (1, 2);
  step ();
  g_assert_cmpint (deadline, ==, now + 15 * SECOND);
  answer_all ();
  assert_results (0, 2, "ok");
  finish (2);
}

static void
test_token_file_in_any_portions (void)
{
  static const char file[] = "\xEF\xBB\xBF"
                             "0\r\n\r\n \t\n 1\t\r2\xC2\xA0\n\xEF\xBB\xBF"
                             "3\na/b\nx\0y\n4";

  for (gsize portion = 1; portion < sizeof file; portion++) {
    PublisherTokenReader reader = {0};
    guint count = 0;

    start (0);
    for (gsize at = 0; at < sizeof file - 1; at += portion)
      count += publisher_token_reader_feed (&reader, file + at, MIN (portion, sizeof file - 1 - at),
                                            publisher);
    count += publisher_token_reader_feed (&reader, "", 0, publisher);
    step ();
    greet (ACCEPT);
    answer_all ();
    assert_results (0, 5, "ok");
    g_assert_nonnull (strstr (g_hash_table_lookup (results, "x\xEF\xBF\xBDy"), "UTF-8"));
    g_assert_cmpuint (count, ==, 7);
    finish (7);
  }
}

static void
test_endless_line (void)
{
  g_autofree char *line = g_strnfill (100000, 'x');
  PublisherTokenReader reader = {0};

  start (0);
  g_assert_cmpuint (publisher_token_reader_feed (&reader, line, strlen (line), publisher), ==, 1);
  line[PUBLISHER_MAX_TOKEN_LENGTH] = '\0';
  g_assert_nonnull (strstr (g_hash_table_lookup (results, line), "4,096 bytes"));

  g_assert_cmpuint (publisher_token_reader_feed (&reader, "x\n0\n", 4, publisher), ==, 1);
  publisher_give_up (publisher, "Enough.");
  assert_results (0, 1, "no Not sent. Enough.");
  finish (2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/publisher/answers-in-any-order", test_answers_in_any_order);
  g_test_add_func ("/publisher/past-the-wrap-of-packet-ids", test_past_the_wrap_of_packet_ids);
  g_test_add_func ("/publisher/large-payload-narrows-the-window",
                   test_large_payload_narrows_the_window);
  g_test_add_func ("/publisher/too-large-for-the-broker", test_too_large_for_the_broker);
  g_test_add_func ("/publisher/fault/properties-lost-after-an-unknown-one",
                   test_fault_properties_lost_after_an_unknown_one);
  g_test_add_func ("/publisher/fault/cut-off-integer", test_fault_cut_off_integer);
  g_test_add_func ("/publisher/fault/bytes-left-for-the-next-connection",
                   test_fault_bytes_left_for_the_next_connection);
  g_test_add_func ("/publisher/fault/receive-maximum-only-shrinks",
                   test_fault_receive_maximum_only_shrinks);
  g_test_add_func ("/publisher/fault/space-before-the-endpoint",
                   test_fault_space_before_the_endpoint);
  g_test_add_func ("/publisher/fault/unsent-tokens-get-no-result",
                   test_fault_unsent_tokens_get_no_result);
  g_test_add_func ("/publisher/no-second-connection", test_no_second_connection);
  g_test_add_func ("/publisher/repeated-answer", test_repeated_answer);
  g_test_add_func ("/publisher/time-outs", test_time_outs);
  g_test_add_func ("/publisher/slow-tokens", test_slow_tokens);
  g_test_add_func ("/publisher/token-file-in-any-portions", test_token_file_in_any_portions);
  g_test_add_func ("/publisher/endless-line", test_endless_line);
  return g_test_run ();
}
