/* Carries a byte stream in WebSocket messages. Input goes from the socket through the frame
 * splitter and the throttle to libsoup, whose messages are collected and handed over from a source
 * of our own. */
#include "config.h"

#include "net/websocket.h"

#include "net/failure.h"
#include "net/frame-splitter.h"
#include "net/handshake.h"
#include "net/throttled-stream.h"

#include <glib/gi18n-lib.h>

typedef struct {
  RelayTransport transport;
  RelayTransportEvents events;
  gpointer user_data;
  GUri *uri;                  /* (owned) */
  RelaySocketOptions options; /* (owned) */
  char *first_refusal;        /* (owned) (nullable): of the path with its final slash */
  RelayTransport *socket;     /* (owned) */
  RelayHandshake *handshake;  /* (owned): until the server has answered */
  RelayFrameSplitter splitter;
  RelayThrottledStream *throttle; /* (owned) */
  SoupWebsocketConnection *soup;  /* (owned): from the handshake on */

  GSource *pump;   /* (owned): ready while input is on its way or a loss is to be reported */
  GQueue messages; /* of GBytes */
  gsize waiting;   /* bytes in `messages` */

  char *reason;      /* (owned) (nullable): why it has ended, to be reported after the messages */
  gboolean rejected; /* the rest of the input does not count */
  gboolean paused;
  gboolean lost;
  gboolean closed;
} WebSocket;

static void
set_pumping (WebSocket *self, gboolean pumping)
{
  g_source_set_ready_time (self->pump, pumping ? 0 : -1);
}

/* Takes `reason`. A fault in the input comes before a loss that the socket has seen behind it. */
static void
reject (WebSocket *self, char *reason)
{
  if (self->rejected) {
    g_free (reason);
    return;
  }
  g_free (self->reason);
  self->reason = reason;
  self->rejected = TRUE;
  self->socket->set_paused (self->socket, TRUE);
  set_pumping (self, TRUE);
}

static gsize
count_undecoded (WebSocket *self)
{
  return self->rejected ? 0 : relay_throttled_stream_count_unread (self->throttle);
}

static void
on_message (SoupWebsocketConnection *soup, int type, GBytes *message, gpointer user_data)
{
  WebSocket *self = user_data;

  /* [MQTT-6.0.0-1] */
  if (type != SOUP_WEBSOCKET_DATA_BINARY)
    reject (self,
            g_strdup (_ ("The server sent text, which is not MQTT. Check the push endpoint.")));

  if (self->rejected || g_bytes_get_size (message) == 0)
    return;
  g_queue_push_tail (&self->messages, g_bytes_ref (message));
  self->waiting += g_bytes_get_size (message);
}

static void
on_error (SoupWebsocketConnection *soup, GError *error, gpointer user_data)
{
  reject (user_data, relay_reason_for_loss (error));
}

static void
on_closing (SoupWebsocketConnection *soup, gpointer user_data)
{
  reject (user_data, relay_reason_for_loss (NULL));
}

/* All that waits, since the socket pauses at a turn's worth. A rest would cost another commit. */
static void
hand_over (WebSocket *self)
{
  while (self->waiting > 0 && !self->closed && !self->paused) {
    g_autoptr (GBytes) message = g_queue_pop_head (&self->messages);
    gsize length = 0;
    const guint8 *data = g_bytes_get_data (message, &length);

    self->waiting -= length;
    self->events.received (data, length, self->user_data);
  }
}

static gboolean
on_pump (gpointer user_data)
{
  WebSocket *self = user_data;

  /* Each hand-over costs a commit, so let libsoup finish what has been read. */
  if (count_undecoded (self) > 0)
    return G_SOURCE_CONTINUE;

  hand_over (self);
  if (self->closed)
    return G_SOURCE_CONTINUE;

  set_pumping (self, FALSE);
  if (self->paused)
    return G_SOURCE_CONTINUE;
  if (self->reason) {
    self->lost = TRUE;
    self->events.lost (self->reason, self->user_data);
  } else {
    self->socket->set_paused (self->socket, FALSE);
  }
  return G_SOURCE_CONTINUE;
}

static void
feed_soup (const guint8 *data, gsize length, gpointer throttle)
{
  relay_throttled_stream_feed (throttle, data, length);
}

static void
decode (WebSocket *self, const guint8 *data, gsize length)
{
  if (length > 0)
    relay_frame_splitter_feed (&self->splitter, data, length, feed_soup, self->throttle);
  set_pumping (self, TRUE);
  if (count_undecoded (self) + self->waiting >= RELAY_BYTES_PER_TURN)
    self->socket->set_paused (self->socket, TRUE);
}

static void
start_soup (WebSocket *self)
{
  self->soup = soup_websocket_connection_new (relay_throttled_stream_get_stream (self->throttle),
                                              self->uri, SOUP_WEBSOCKET_CONNECTION_CLIENT, NULL,
                                              RELAY_SUBPROTOCOL, NULL);
  soup_websocket_connection_set_max_incoming_payload_size (self->soup, RELAY_MAX_FRAME_SIZE + 1);
  g_signal_connect (self->soup, "message", G_CALLBACK (on_message), self);
  g_signal_connect (self->soup, "error", G_CALLBACK (on_error), self);
  g_signal_connect (self->soup, "closing", G_CALLBACK (on_closing), self);
}

static void dial (WebSocket *self);

static void
hang_up (WebSocket *self)
{
  g_clear_pointer (&self->handshake, relay_handshake_free);
  relay_throttled_stream_free (self->throttle);
  self->socket->close (self->socket);
}

/* NULL if the path is no different without final slashes. */
static GUri *
strip_final_slashes (GUri *uri)
{
  g_autofree char *path = g_strdup (g_uri_get_path (uri));

  if (!g_str_has_suffix (path, "/") || g_str_equal (path, "/"))
    return NULL;
  for (gsize end = strlen (path); end > 0 && path[end - 1] == '/'; end--)
    path[end - 1] = '\0';
  return g_uri_build (g_uri_get_flags (uri), g_uri_get_scheme (uri), NULL, g_uri_get_host (uri),
                      g_uri_get_port (uri), path, g_uri_get_query (uri), NULL);
}

/* Takes `reason`. If both paths are refused, the answer to the one that was given counts. */
static void
handle_refusal (WebSocket *self, char *reason)
{
  guint status = relay_handshake_get_status (self->handshake);
  gboolean of_path = status >= SOUP_STATUS_OK && !relay_http_status_is_outage (status);
  GUri *other = of_path ? strip_final_slashes (self->uri) : NULL;

  if (other) {
    self->first_refusal = reason;
    g_uri_unref (self->uri);
    self->uri = other;
    hang_up (self);
    dial (self);
  } else if (of_path && self->first_refusal) {
    g_free (reason);
    reject (self, g_steal_pointer (&self->first_refusal));
  } else {
    reject (self, reason);
  }
}

static void
read_answer (WebSocket *self, const guint8 *data, gsize length)
{
  char *reason = NULL;
  g_autoptr (GBytes) rest = relay_handshake_feed (self->handshake, data, length, &reason);

  if (reason)
    handle_refusal (self, reason);
  if (!rest)
    return;

  g_clear_pointer (&self->handshake, relay_handshake_free);
  start_soup (self);
  decode (self, g_bytes_get_data (rest, NULL), g_bytes_get_size (rest));
  self->events.opened (self->user_data);
}

static void
on_socket_opened (gpointer user_data)
{
  WebSocket *self = user_data;
  g_autoptr (GBytes) request = relay_handshake_build_request (self->handshake);

  self->socket->send (self->socket, request);
}

static void
on_socket_received (const guint8 *data, gsize length, gpointer user_data)
{
  WebSocket *self = user_data;

  if (self->handshake)
    read_answer (self, data, length);
  else
    decode (self, data, length);
}

static void
on_socket_lost (const char *reason, gpointer user_data)
{
  WebSocket *self = user_data;

  self->reason = g_strdup (reason);
  set_pumping (self, TRUE);
}

static void
dial (WebSocket *self)
{
  static const RelayTransportEvents events = {on_socket_opened, on_socket_received, on_socket_lost};

  self->handshake = relay_handshake_new (self->uri);
  self->socket = relay_socket_new (&self->options, &events, self);
  self->throttle = relay_throttled_stream_new (self->socket);
}

static gboolean
is_open (WebSocket *self)
{
  return self->soup &&
         soup_websocket_connection_get_state (self->soup) == SOUP_WEBSOCKET_STATE_OPEN;
}

static void
websocket_send (RelayTransport *transport, GBytes *bytes)
{
  WebSocket *self = (WebSocket *) transport;
  gsize length = 0;
  const guint8 *data = g_bytes_get_data (bytes, &length);

  if (!self->lost && is_open (self) && length > 0)
    soup_websocket_connection_send_binary (self->soup, data, length);
}

static void
websocket_close (RelayTransport *transport)
{
  WebSocket *self = (WebSocket *) transport;

  self->closed = TRUE;
  if (self->soup)
    g_signal_handlers_disconnect_by_data (self->soup, self);
  if (is_open (self))
    soup_websocket_connection_close (self->soup, SOUP_WEBSOCKET_CLOSE_NORMAL, NULL);
  g_clear_object (&self->soup);
  hang_up (self);

  GSource *pump = self->pump;
  g_source_destroy (pump);
  g_source_unref (pump);
}

/* The socket goes on until a turn's worth of bytes is waiting. */
static void
websocket_set_paused (RelayTransport *transport, gboolean paused)
{
  WebSocket *self = (WebSocket *) transport;

  if (self->paused && !paused && !self->lost)
    set_pumping (self, TRUE);
  self->paused = paused;
}

/* The pump owns the memory, which therefore lasts through an event that closes the transport. */
static void
free_websocket (gpointer data)
{
  WebSocket *self = data;

  g_object_unref (self->options.address);
  g_clear_pointer (&self->options.verifier, relay_verifier_unref);
  g_hash_table_unref (self->options.lingering);
  g_free (self->first_refusal);
  g_queue_clear_full (&self->messages, (GDestroyNotify) g_bytes_unref);
  g_uri_unref (self->uri);
  g_free (self->reason);
  g_free (self);
}

static gboolean
dispatch_pump (GSource *source, GSourceFunc callback, gpointer user_data)
{
  return callback (user_data);
}

RelayTransport *
relay_websocket_new (GUri *uri, const RelaySocketOptions *options,
                     const RelayTransportEvents *events, gpointer user_data)
{
  static GSourceFuncs pump_funcs = {.dispatch = dispatch_pump};
  WebSocket *self = g_new0 (WebSocket, 1);

  self->transport = (RelayTransport){websocket_send, websocket_close, websocket_set_paused};
  self->events = *events;
  self->user_data = user_data;
  self->uri = g_uri_ref (uri);
  self->options = (RelaySocketOptions){
      .address = g_object_ref (options->address),
      .verifier = options->verifier ? relay_verifier_ref (options->verifier) : NULL,
      .lingering = g_hash_table_ref (options->lingering),
  };
  dial (self);
  self->pump = g_source_new (&pump_funcs, sizeof (GSource));
  g_source_set_callback (self->pump, on_pump, self, free_websocket);
  g_source_attach (self->pump, g_main_context_get_thread_default ());
  return &self->transport;
}
