/* Pings, and a server that falls silent. */
#include "scripted-server.h"

static void
reach_deadline (MqttSession *session, gint64 second)
{
  g_assert_cmpint (mqtt_session_get_deadline (session), ==, second * SECOND);
  now = second * SECOND - 1;
  expect_output (session, "");
  now++;
}

static void
test_keep_alive (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);

  /* Only what we send puts a ping off. */
  now = 20 * SECOND;
  mqtt_session_acknowledge (session, 1);
  skip_output (session);
  now = 50 * SECOND;
  feed (session, "D0 00");
  reach_deadline (session, 65);
  expect_output (session, "C0 00");

  feed (session, "D0 00");
  expect_output (session, "");
  reach_deadline (session, 110);
  expect_output (session, "C0 00");
  reach_deadline (session, 120);
  expect_failure (session, 0x8D, "stopped answering");
}

/* The answer may be stuck behind a large message on a slow link. */
static void
test_slow_link_is_alive (void)
{
  g_autoptr (MqttSession) session = start (&plain, ACCEPT);

  feed (session, "30 7F");
  reach_deadline (session, 45);
  expect_output (session, "C0 00");
  for (now = 50 * SECOND; now <= 90 * SECOND; now += 5 * SECOND) {
    feed (session, "00");
    expect_output (session, now == 90 * SECOND ? "C0 00" : "");
  }
  reach_deadline (session, 100);
  expect_failure (session, 0x8D, "stopped answering");
}

static void
test_server_keep_alive (void)
{
  g_autoptr (MqttSession) session = start (&plain, "20 06 00 00 03 13 0008");

  reach_deadline (session, 6);
  expect_output (session, "C0 00");
  reach_deadline (session, 12);
  expect_output (session, "C0 00");
  reach_deadline (session, 14);
  expect_failure (session, 0x8D, "stopped answering");
}

static void
test_ping_without_keep_alive (void)
{
  g_autoptr (MqttSession) session = start (&plain, "20 06 00 00 03 13 0000");

  g_assert_cmpint (mqtt_session_get_deadline (session), ==, G_MAXINT64);
  mqtt_session_ping (session, now = 100 * SECOND);
  mqtt_session_ping (session, now = 105 * SECOND);
  expect_output (session, "C0 00");
  reach_deadline (session, 110);
  expect_failure (session, 0x8D, "stopped answering");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mqtt/session/keep-alive", test_keep_alive);
  g_test_add_func ("/mqtt/session/slow-link-is-alive", test_slow_link_is_alive);
  g_test_add_func ("/mqtt/session/server-keep-alive", test_server_keep_alive);
  g_test_add_func ("/mqtt/session/ping-without-keep-alive", test_ping_without_keep_alive);
  return g_test_run ();
}
