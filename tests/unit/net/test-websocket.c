/* The handshake, and frames that libsoup alone would take badly. */
#include "net-rig.h"

#include "net/throttled-stream.h"

#include <string.h>

static char *
dial_for_request (Rig *rig, const char *path)
{
  rig_dial (rig, NULL, path);
  rig_accept (rig);
  return rig_read_headers (rig);
}

static void
test_request (void)
{
  const char *cases[][2] = {{"", "/"}, {"/v1/a%20b?c=%2F", "/v1/a%20b?c=%2F"}, {"?c", "/?c"}};

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("ws");
    g_autofree char *request = dial_for_request (rig, cases[i][0]);
    g_autofree char *start =
        g_strdup_printf ("GET %s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\n", cases[i][1], rig->port);

    g_assert_true (g_str_has_prefix (request, start));
    g_assert_nonnull (strstr (request, "\r\nSec-WebSocket-Protocol: mqtt\r\n"));
    g_assert_nonnull (strstr (request, "\r\nSec-WebSocket-Version: 13\r\n"));
  }
}

static void
test_answer_in_any_portions (void)
{
  for (gsize portion = 1; portion <= 1000; portion *= 10) {
    g_autoptr (Rig) rig = rig_new ("ws");
    g_autofree char *request = dial_for_request (rig, "");
    g_autofree char *answer = rig_build_answer (request, NULL);
    g_autofree char *all = g_strconcat (answer, "\x82\x02hi", NULL);

    for (gsize done = 0; done < strlen (all); done += portion)
      rig_write (rig, all + done, MIN (portion, strlen (all) - done));
    RUN_UNTIL (rig->received->len > 0);
    g_assert_cmpmem (rig->received->data, rig->received->len, "hi", 2);
  }
}

static void
test_other_answers (void)
{
  const char *cases[][2] = {
      {"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<html>", "captive portal"},
      {"HTTP/1.0 511 Network Authentication Required\r\n\r\n", "captive portal"},
      {"HTTP/1.1 404 Not Found\r\n\r\n", "port and path"},
      {"HTTP/1.1 400 Bad Request\r\n\r\n", "Upgrade header"},
      {"HTTP/1.1 403 Forbidden\r\n\r\n", "denies access"},
      {"HTTP/1.1 502 Bad Gateway\r\n\r\n", "that the broker is running"},
      {"HTTP/1.1 503 \xff\r\n\r\n", "busy (HTTP 503)"},
      {"SSH-2.0-OpenSSH\r\n", "does not speak WebSocket"},
      {"HTTP/9\r\n\r\n", "does not speak WebSocket"},
      {"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Protocol: "
       "mqtt\r\nSec-WebSocket-Accept: d3Jvbmc=\r\n\r\n",
       "does not speak WebSocket"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("ws");

    g_free (dial_for_request (rig, ""));
    rig_write_text (rig, cases[i][0]);
    rig_assert_lost (rig, cases[i][1]);
    g_assert_false (rig->opened);
  }
}

static void
test_other_terms (void)
{
  const char *cases[][2] = {
      {"", "subprotocol"},
      {"Sec-WebSocket-Protocol: chat\r\n", "subprotocol"},
      {"Sec-WebSocket-Protocol: mqtt\r\nSec-WebSocket-Extensions: x\r\n", "does not speak"},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("ws");
    g_autofree char *request = dial_for_request (rig, "");
    g_autofree char *answer = rig_build_answer (request, cases[i][0]);

    rig_write_text (rig, answer);
    rig_assert_lost (rig, cases[i][1]);
    g_assert_false (rig->opened);
  }
}

static void
test_no_redirect (void)
{
  g_autoptr (Rig) rig = rig_new ("wss");
  g_autofree char *answer = g_strdup_printf (
      "HTTP/1.1 302 Found\r\nLocation: ws://127.0.0.1:%u/\r\nContent-Length: 0\r\n\r\n", rig->port);

  rig_dial (rig, NULL, "");
  rig_accept (rig);
  rig_start_tls (rig, rig->certificate);
  g_free (rig_read_headers (rig));
  rig_write_text (rig, answer);
  rig_assert_lost (rig, "redirect (HTTP 302)");
}

static void
test_endless_headers (void)
{
  g_autoptr (Rig) rig = rig_new ("ws");

  g_free (dial_for_request (rig, ""));
  rig_write_text (rig, "HTTP/1.1 101 Switching Protocols\r\n");
  for (int i = 0; i < 2000; i++)
    rig_write_text (rig, "X-Padding: and so on and so forth\r\n");
  rig_assert_lost (rig, "does not speak WebSocket");
}

static void
test_fragments_and_empty_frames (void)
{
  g_autoptr (Rig) rig = rig_new_open ("ws");
  g_autoptr (GByteArray) pong = g_byte_array_new ();

  rig_write_frame (rig, FRAME_BINARY, "", 0);
  rig_write_frame (rig, FRAME_FIRST_BINARY, "ab", 2);
  rig_write_frame (rig, FRAME_PING, "there?", 6);
  rig_write_frame (rig, FRAME_CONTINUATION, "", 0);
  rig_write_frame (rig, FRAME_LAST, "c", 1);

  RUN_UNTIL (rig->received->len == 3);
  g_assert_cmpmem (rig->received->data, rig->received->len, "abc", 3);
  g_assert_cmphex (rig_read_frame (rig, pong), ==, FRAME_PONG);
  g_assert_cmpmem (pong->data, pong->len, "there?", 6);
}

static void
test_frames_that_end_it (void)
{
  const char *cases[][2] = {
      {"\x81\x02hi", "text"},
      {"\x88\x02\x03\xe9", "closed the connection"},
      {"\x83\x01x", "broke"},                                /* an unknown opcode */
      {"\x82\x81maskx", "broke"},                            /* masked */
      {"\x80\x01x", "broke"},                                /* the end of nothing */
      {"\x82\x7f\x01\x01\x01\x01\x01\x01\x01\x01", "broke"}, /* an endless frame */
      {"\x89\x7f\x7f\xff\xff\xff\xff\xff\xff\xff", "broke"}, /* an endless ping */
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new_open ("ws");
    g_autofree char *frames = g_strconcat ("\x82\x02ok", cases[i][0], "\x82\x02no", NULL);

    rig_write_text (rig, frames);
    rig_assert_lost (rig, cases[i][1]);
    g_assert_cmpmem (rig->received->data, rig->received->len, "ok", 2);
    rig_send (rig, "ignored", 7);
  }
}

static void
test_message_inside_another (void)
{
  g_autoptr (Rig) rig = rig_new_open ("ws");

  rig_write_frame (rig, FRAME_FIRST_BINARY, "ok", 2);
  rig_write_frame (rig, FRAME_BINARY, "no", 2);
  rig_assert_lost (rig, "broke");
  g_assert_cmpuint (rig->received->len, ==, 0);
}

static void
test_endless_fragments (void)
{
  g_autoptr (Rig) rig = rig_new_open ("ws");
  g_autofree guint8 *data = g_malloc0 (MIB);

  for (int i = 0; i < 20; i++)
    rig_write_frame (rig, i == 0 ? FRAME_FIRST_BINARY : FRAME_CONTINUATION, data, MIB);
  rig_assert_lost (rig, "too large");
}

static void
test_size_limit_is_for_each_message (void)
{
  g_autoptr (Rig) rig = rig_new_open ("ws");
  g_autofree guint8 *data = rig_make_pattern (20 * MIB);

  for (gsize done = 0; done < 20 * MIB; done += 4 * MIB)
    g_assert_true (rig_write_frame (rig, FRAME_BINARY, data + done, 4 * MIB));
  RUN_UNTIL (rig->received->len == 20 * MIB || rig->reason);
  g_assert_cmpmem (rig->received->data, rig->received->len, data, 20 * MIB);
}

static void
test_each_send_is_one_message (void)
{
  g_autoptr (Rig) rig = rig_new_open ("ws");
  g_autofree guint8 *data = rig_make_pattern (90000);
  const gsize sizes[] = {2, 90000, 64000};

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    rig_send (rig, data, sizes[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (GByteArray) message = g_byte_array_new ();

    g_assert_cmphex (rig_read_frame (rig, message), ==, FRAME_BINARY);
    g_assert_cmpmem (message->data, message->len, data, sizes[i]);
  }
}

/* Returns the next request. */
static char *
refuse_and_accept_again (Rig *rig)
{
  rig_write_text (rig, "HTTP/1.1 404 Not Found\r\n\r\n");
  rig_assert_end_of_stream (rig);
  rig_hang_up (rig);
  rig_accept (rig);
  return rig_read_headers (rig);
}

static void
test_without_the_final_slash (void)
{
  g_autoptr (Rig) rig = rig_new ("ws");
  g_autofree char *first = dial_for_request (rig, "/push/?a=%2F");
  g_autofree char *second = refuse_and_accept_again (rig);
  g_autofree char *answer = rig_build_answer (second, NULL);

  g_assert_true (g_str_has_prefix (first, "GET /push/?a=%2F "));
  g_assert_true (g_str_has_prefix (second, "GET /push?a=%2F "));
  rig_write_text (rig, answer);
  RUN_UNTIL (rig->opened);
  rig_send (rig, "hi", 2);
  rig_assert_payload (rig, "hi", 2);
}

static void
test_both_paths_refused (void)
{
  const char *cases[][2] = {{"HTTP/1.1 301 Moved\r\n\r\n", "HTTP 404"},
                            {"HTTP/1.1 503 Busy\r\n\r\n", "HTTP 503"}};

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (Rig) rig = rig_new ("ws");

    g_free (dial_for_request (rig, "/push/"));
    g_free (refuse_and_accept_again (rig));
    rig_write_text (rig, cases[i][0]);
    rig_assert_lost (rig, cases[i][1]);
  }
}

/* What keeps the cost linear with the releases of libsoup that read all before they decode. */
static void
test_throttle_limits_each_read (void)
{
  GIOStream *throttle = relay_throttled_stream_new (NULL);
  GPollableInputStream *input = G_POLLABLE_INPUT_STREAM (g_io_stream_get_input_stream (throttle));
  g_autofree guint8 *data = g_malloc0 (MIB);
  int portions = 0;

  relay_throttled_stream_feed (throttle, data, MIB);
  for (; relay_throttled_stream_count_unread (throttle) > 0; portions++) {
    while (g_pollable_input_stream_read_nonblocking (input, data, 1024, NULL, NULL) > 0)
      continue;
  }
  g_assert_cmpint (portions, ==, 32);
  relay_throttled_stream_release (throttle);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/websocket/request", test_request);
  g_test_add_func ("/websocket/answer-in-any-portions", test_answer_in_any_portions);
  g_test_add_func ("/websocket/other-answers", test_other_answers);
  g_test_add_func ("/websocket/other-terms", test_other_terms);
  g_test_add_func ("/websocket/no-redirect", test_no_redirect);
  g_test_add_func ("/websocket/endless-headers", test_endless_headers);
  g_test_add_func ("/websocket/fragments-and-empty-frames", test_fragments_and_empty_frames);
  g_test_add_func ("/websocket/frames-that-end-it", test_frames_that_end_it);
  g_test_add_func ("/websocket/message-inside-another", test_message_inside_another);
  g_test_add_func ("/websocket/endless-fragments", test_endless_fragments);
  g_test_add_func ("/websocket/size-limit-is-for-each-message",
                   test_size_limit_is_for_each_message);
  g_test_add_func ("/websocket/each-send-is-one-message", test_each_send_is_one_message);
  g_test_add_func ("/websocket/without-the-final-slash", test_without_the_final_slash);
  g_test_add_func ("/websocket/both-paths-refused", test_both_paths_refused);
  g_test_add_func ("/websocket/throttle-limits-each-read", test_throttle_limits_each_read);
  return g_test_run ();
}
