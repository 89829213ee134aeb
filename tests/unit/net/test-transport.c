/* What core/transport.h promises, for each scheme. */
#include "net-rig.h"

#include "net/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

static void
test_both_ways (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  gsize length = 6 * MIB;
  g_autofree guint8 *data = rig_make_pattern (length);

  /* More than the kernel takes, so the later sends queue behind the first. */
  rig_send (rig, data, length - 2);
  rig_send (rig, data + length - 2, 1);
  rig_send (rig, data + length - 1, 1);
  rig_assert_payload (rig, data, length);

  rig_write_payload (rig, data, length);
  RUN_UNTIL (rig->received->len == length);
  g_assert_cmpmem (rig->received->data, length, data, length);
}

typedef struct {
  Rig *rig;
  gsize seen;
  gsize largest;
} Turns;

static gboolean
on_turn (gpointer user_data)
{
  Turns *turns = user_data;

  turns->largest = MAX (turns->largest, turns->rig->received->len - turns->seen);
  turns->seen = turns->rig->received->len;
  return G_SOURCE_CONTINUE;
}

static void
test_burst_leaves_room_for_others (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  gsize piece = 256;
  gsize length = 4 * MIB;
  g_autofree guint8 *data = rig_make_pattern (length);
  g_autoptr (GByteArray) frames = g_byte_array_new ();
  Turns turns = {rig};
  guint watcher = g_idle_add_full (G_PRIORITY_DEFAULT, on_turn, &turns, NULL);

  /* Many small messages, then one that is as large as all of them. */
  if (rig_is_websocket (rig)) {
    for (gsize done = 0; done < length / 2; done += piece)
      rig_append_frame (frames, FRAME_BINARY, data + done, piece);
    rig_append_frame (frames, FRAME_BINARY, data + length / 2, length / 2);
  } else {
    g_byte_array_append (frames, data, length);
  }
  rig_write (rig, frames->data, frames->len);
  RUN_UNTIL (turns.seen == length);
  g_source_remove (watcher);

  g_assert_cmpuint (turns.largest, <=, RELAY_BYTES_PER_TURN + RELAY_BYTES_PER_TURN / 8);
  g_assert_cmpmem (rig->received->data, length, data, length);
}

static void
test_last_words_come_before_the_loss (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  g_autofree guint8 *data = rig_make_pattern (MIB);

  rig_write_payload (rig, data, MIB);
  g_socket_shutdown (g_socket_connection_get_socket (rig->accepted), FALSE, TRUE, NULL);
  rig_assert_lost (rig, "closed the connection");
  g_assert_cmpmem (rig->received->data, rig->received->len, data, MIB);
  rig_send (rig, "ignored", 7);
}

static void
test_close_still_writes (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  g_autoptr (GByteArray) code = g_byte_array_new ();

  rig_send (rig, "DISCONNECT", 10);
  rig_close (rig);
  rig_write_payload (rig, "unread", 6);

  rig_assert_payload (rig, "DISCONNECT", 10);
  if (rig_is_websocket (rig))
    g_assert_cmphex (rig_read_frame (rig, code), ==, FRAME_CLOSE);
  rig_assert_end_of_stream (rig);
  g_assert_cmpuint (rig->received->len, ==, 0);
}

/* The rig fails on any event after close(). */
static void
test_close_inside_each_event (gconstpointer scheme)
{
  g_autofree guint8 *data = rig_make_pattern (MIB);

  for (RigEvent event = RIG_EVENT_OPENED; event <= RIG_EVENT_LOST; event++) {
    g_autoptr (Rig) rig = rig_new (scheme);

    rig->close_in = event;
    rig_dial (rig, NULL, "");
    rig_accept (rig);
    rig_open (rig);
    rig_write_payload (rig, data, MIB);
    rig_hang_up (rig);
    RUN_UNTIL (!rig->transport);
  }
}

static void
test_peer_that_never_reads (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  g_autofree guint8 *data = g_malloc0 (MIB);

  for (int i = 0; i < 40; i++)
    rig_send (rig, data, MIB);
  g_assert_null (rig->reason);
  rig_assert_lost (rig, "stopped reading");
}

/* The descriptor that is connected to the rig's server, or -1. */
static int
find_descriptor (Rig *rig)
{
  for (int fd = 0; fd < 256; fd++) {
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;

    if (getpeername (fd, (struct sockaddr *) &address, &size) == 0 &&
        address.sin_family == AF_INET && ntohs (address.sin_port) == rig->port)
      return fd;
  }
  return -1;
}

static void
test_no_delay (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  int value = 0;
  socklen_t size = sizeof value;

  g_assert_no_errno (getsockopt (find_descriptor (rig), IPPROTO_TCP, TCP_NODELAY, &value, &size));
  g_assert_true (value);
}

static void
test_idle_has_no_timer (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  GMainContext *context = g_main_context_default ();
  int timeout = 0;

  rig_send (rig, "ping", 4);
  rig_write_payload (rig, "pong", 4);
  RUN_UNTIL (rig->received->len == 4);

  g_main_context_acquire (context);
  while (timeout == 0) {
    int priority = 0;

    g_main_context_iteration (context, FALSE);
    g_main_context_prepare (context, &priority);
    g_main_context_query (context, priority, &timeout, NULL, 0);
  }
  g_main_context_release (context);
  g_assert_cmpint (timeout, ==, -1);
}

static void
test_descriptor_goes_with_the_connector (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);

  rig_close (rig);
  g_assert_cmpint (find_descriptor (rig), >=, 0);
  g_clear_pointer (&rig->connector, relay_net_connector_free);
  /* The handshake's thread may hold the last reference. The main loop must not be needed. */
  for (gint64 end = g_get_monotonic_time () + G_TIME_SPAN_MINUTE; find_descriptor (rig) != -1;) {
    g_assert_cmpint (g_get_monotonic_time (), <, end);
    g_usleep (1000);
  }
}

static void
test_close_while_connecting (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new (scheme);

  rig_dial (rig, NULL, "");
  rig_close (rig);

  /* The server never says a word, and never hangs up. Threads take part, so nothing may wake us. */
  rig_dial (rig, NULL, "");
  rig_accept (rig);
  g_assert_cmpint (find_descriptor (rig), >=, 0);
  rig_close (rig);
  while (find_descriptor (rig) >= 0) {
    if (!g_main_context_iteration (NULL, FALSE))
      g_usleep (1000);
  }
}

static void
set_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;
}

static void
test_pause (gconstpointer scheme)
{
  g_autoptr (Rig) rig = rig_new_open (scheme);
  gboolean waited = FALSE;

  rig->transport->set_paused (rig->transport, TRUE);
  rig_write_payload (rig, "later", 5);
  rig_hang_up (rig);
  g_timeout_add_once (50, set_flag, &waited);
  RUN_UNTIL (waited);
  g_assert_cmpuint (rig->received->len, ==, 0);
  g_assert_null (rig->reason);

  rig->transport->set_paused (rig->transport, FALSE);
  RUN_UNTIL (rig->reason);
  g_assert_cmpmem (rig->received->data, rig->received->len, "later", 5);
}

int
main (int argc, char **argv)
{
  const char *schemes[] = {"mqtt", "mqtts", "ws", "wss"};
  const struct {
    const char *name;
    GTestDataFunc func;
  } tests[] = {
      {"both-ways", test_both_ways},
      {"burst-leaves-room-for-others", test_burst_leaves_room_for_others},
      {"last-words-come-before-the-loss", test_last_words_come_before_the_loss},
      {"close-still-writes", test_close_still_writes},
      {"close-inside-each-event", test_close_inside_each_event},
      {"peer-that-never-reads", test_peer_that_never_reads},
      {"pause", test_pause},
      {"no-delay", test_no_delay},
      {"idle-has-no-timer", test_idle_has_no_timer},
      {"descriptor-goes-with-the-connector", test_descriptor_goes_with_the_connector},
      {"close-while-connecting", test_close_while_connecting},
  };

  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (schemes); i++) {
    for (gsize j = 0; j < G_N_ELEMENTS (tests); j++) {
      g_autofree char *path = g_strdup_printf ("/%s/%s", schemes[i], tests[j].name);
      g_test_add_data_func (path, schemes[i], tests[j].func);
    }
  }
  return g_test_run ();
}
