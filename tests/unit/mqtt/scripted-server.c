/* Feeds a session, and checks what comes out. */
#include "scripted-server.h"

const MqttConnectOptions plain = {"c", .keep_alive = 60, .max_incoming = 1000};
gint64 now;

void
feed (MqttSession *session, const char *notation)
{
  g_autoptr (GByteArray) bytes = notation_parse (notation);

  mqtt_session_feed (session, bytes->data, bytes->len, now);
}

MqttEvent
expect (MqttSession *session, MqttEventType type)
{
  MqttEvent event;

  g_assert_true (mqtt_session_next_event (session, now, &event));
  g_assert_cmpint (event.type, ==, type);
  return event;
}

void
expect_output (MqttSession *session, const char *notation)
{
  g_autoptr (GBytes) output = NULL;
  MqttEvent event;

  g_assert_false (mqtt_session_next_event (session, now, &event));
  output = mqtt_session_take_output (session, now);
  if (output == NULL)
    g_assert_cmpstr ("", ==, notation);
  else
    notation_assert_bytes (g_bytes_get_data (output, NULL), g_bytes_get_size (output), notation);
}

void
skip_output (MqttSession *session)
{
  g_bytes_unref (mqtt_session_take_output (session, now));
}

MqttSession *
start (const MqttConnectOptions *options, const char *connack)
{
  MqttSession *session = mqtt_session_new (options, now = 0);

  skip_output (session);
  if (connack != NULL) {
    feed (session, connack);
    expect (session, MQTT_EVENT_CONNECTED);
  }
  return session;
}

void
expect_failure (MqttSession *session, guint8 code, const char *words)
{
  MqttEvent event = expect (session, MQTT_EVENT_FAILED);
  /* Only a server may send these three. */
  guint8 sent = code == 0x84 || code == 0x9B ? 0x82 : code;
  g_autofree char *disconnect = g_strdup_printf ("E0 01 %02X", code == 0x8D ? 0x80 : sent);

  g_assert_cmphex (event.reason_code, ==, code);
  g_assert_nonnull (strstr (event.reason, words));

  /* Nothing follows a DISCONNECT [MQTT-3.14.4-1]. */
  mqtt_session_acknowledge (session, 1);
  mqtt_session_disconnect (session, 0, FALSE);
  feed (session, "30 04 0001 't' 00");
  expect_output (session, disconnect);
  g_assert_cmpint (mqtt_session_get_deadline (session), ==, G_MAXINT64);
}
