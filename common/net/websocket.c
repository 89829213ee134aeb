/* Carries a byte stream in WebSocket messages.
 *
 * A SoupSession would do the handshake, but it gives no way to get between the WebSocket and its
 * socket afterwards. So the handshake is done here, and libsoup then runs on the throttled stream.
 * Its messages are collected, and handed over a turn's worth at a time: MQTT gives no meaning to
 * their bounds [MQTT-6.0.0-2], and each hand-over costs a commit. */
#include "config.h"

#include "net/websocket.h"

#include "net/failure.h"
#include "net/throttled-stream.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define SUBPROTOCOL "mqtt"
#define MAX_HEADERS_LENGTH ((gsize) 32 * 1024)
#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
/* libsoup holds a message until all of it has come. This is many times our largest packet. */
#define MAX_MESSAGE_SIZE ((gsize) 16 * 1024 * 1024)
/* The socket's last read may have gone beyond its share. */
#define MAX_HAND_OVER (RELAY_BYTES_PER_TURN + RELAY_BYTES_PER_TURN / 8)

typedef struct {
  RelayTransport transport;
  RelayTransportEvents events;
  gpointer user_data;
  GUri *uri;                  /* (owned) */
  RelaySocketOptions options; /* (owned) */
  char *first_refusal;        /* (owned) (nullable): of the path with its final slash */
  RelayTransport *socket;     /* (owned) */
  char *accept;        /* (owned) (nullable): the Sec-WebSocket-Accept that our request calls for */
  GString *answer;     /* (owned) (nullable): the handshake's, until it is complete */
  GIOStream *throttle; /* (owned) */
  SoupWebsocketConnection *soup; /* (owned): from the handshake on */

  GSource *pump;     /* (owned): ready while input is on its way or a loss is to be reported */
  GByteArray *input; /* (owned) (nullable): the messages, which wait from `handed` on */
  gsize handed;
  gsize unfinished; /* bytes read since the last message */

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

/* It is a closure's marshaller, since the generic one would take 3% of a burst's work. */
static void
on_message (GClosure *closure, GValue *result, guint count, const GValue *values, gpointer hint,
            gpointer marshal_data)
{
  WebSocket *self = closure->data;
  gsize length = 0;
  const guint8 *data = g_bytes_get_data (g_value_get_boxed (&values[2]), &length);

  /* [MQTT-6.0.0-1] */
  if (g_value_get_int (&values[1]) != SOUP_WEBSOCKET_DATA_BINARY)
    reject (self,
            g_strdup (_ ("The server sent text, which is not MQTT. Check the push endpoint.")));

  self->unfinished = 0;
  if (self->rejected || length == 0)
    return;
  if (!self->input)
    self->input = g_byte_array_new ();
  g_byte_array_append (self->input, data, (guint) length);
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

static void
hand_over (WebSocket *self)
{
  gsize count = MIN (self->input->len - self->handed, MAX_HAND_OVER);

  self->events.received (self->input->data + self->handed, count, self->user_data);
  self->handed += count;
  if (self->handed == self->input->len) {
    g_clear_pointer (&self->input, g_byte_array_unref);
    self->handed = 0;
  }
}

static gboolean
on_pump (gpointer user_data)
{
  WebSocket *self = user_data;

  /* libsoup finishes what has been read first. */
  if (count_undecoded (self) > 0)
    return G_SOURCE_CONTINUE;

  if (self->input && !self->paused)
    hand_over (self);
  if (self->closed || (self->input && !self->paused))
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
decode (WebSocket *self, const guint8 *data, gsize length)
{
  relay_throttled_stream_feed (self->throttle, data, length);
  set_pumping (self, TRUE);
  self->unfinished += length;
  /* libsoup's own limit is on a frame, of which a message can have any number. */
  if (self->unfinished > MAX_MESSAGE_SIZE)
    reject (self, g_strdup (_ ("The server sent a WebSocket message that is too large.")));
  else if (count_undecoded (self) + (self->input ? self->input->len : 0) >= RELAY_BYTES_PER_TURN)
    self->socket->set_paused (self->socket, TRUE);
}

static void
start_soup (WebSocket *self)
{
  GClosure *closure = g_closure_new_simple (sizeof (GClosure), self);

  self->soup = soup_websocket_connection_new (
      self->throttle, self->uri, SOUP_WEBSOCKET_CONNECTION_CLIENT, NULL, SUBPROTOCOL, NULL);
  soup_websocket_connection_set_max_incoming_payload_size (self->soup, MAX_MESSAGE_SIZE);
  g_closure_set_marshal (closure, on_message);
  g_signal_connect_closure (self->soup, "message", closure, FALSE);
  g_signal_connect (self->soup, "error", G_CALLBACK (on_error), self);
  g_signal_connect (self->soup, "closing", G_CALLBACK (on_closing), self);
}

static void dial (WebSocket *self);

static void
end_handshake (WebSocket *self)
{
  g_clear_pointer (&self->accept, g_free);
  if (self->answer)
    g_string_free (g_steal_pointer (&self->answer), TRUE);
}

static void
hang_up (WebSocket *self)
{
  end_handshake (self);
  relay_throttled_stream_release (self->throttle);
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
handle_refusal (WebSocket *self, guint status, char *reason)
{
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

static char *
describe_wrong_protocol (void)
{
  return g_strdup (
      _ ("The server does not speak WebSocket. Check the push endpoint's scheme and port."));
}

/* Returns NULL if the server has agreed. Anything but 101 is a fault, so no redirect is followed.
 */
static char *
find_fault (WebSocket *self, gsize length, guint *status)
{
  g_autoptr (SoupMessageHeaders) headers = soup_message_headers_new (SOUP_MESSAGE_HEADERS_RESPONSE);

  if (!soup_headers_parse_response (self->answer->str, (int) length, headers, NULL, status, NULL))
    return describe_wrong_protocol ();
  if (*status != SOUP_STATUS_SWITCHING_PROTOCOLS)
    return relay_reason_for_http_status (*status);
  if (!soup_message_headers_header_equals (headers, "Upgrade", "websocket") ||
      !soup_message_headers_header_contains (headers, "Connection", "upgrade") ||
      g_strcmp0 (soup_message_headers_get_one (headers, "Sec-WebSocket-Accept"), self->accept) != 0)
    return describe_wrong_protocol ();

  const char *extensions = soup_message_headers_get_list (headers, "Sec-WebSocket-Extensions");
  if (extensions && *extensions)
    return describe_wrong_protocol ();
  if (!soup_message_headers_header_equals (headers, "Sec-WebSocket-Protocol", SUBPROTOCOL))
    return g_strdup (
        _ ("The server's WebSocket does not offer the subprotocol mqtt. Check the push endpoint."));
  return NULL;
}

static void
read_answer (WebSocket *self, const guint8 *data, gsize length)
{
  GString *answer = g_string_append_len (self->answer, (const char *) data, (gssize) length);
  const char *end = memmem (answer->str, answer->len, "\r\n\r\n", 4);
  gsize headers_length = end ? (gsize) (end - answer->str) + 4 : 0;
  guint status = 0;
  char *fault = end ? find_fault (self, headers_length, &status) : NULL;

  if (fault) {
    handle_refusal (self, status, fault);
  } else if (end) {
    start_soup (self);
    decode (self, (const guint8 *) answer->str + headers_length, answer->len - headers_length);
    end_handshake (self);
    self->events.opened (self->user_data);
  } else if (answer->len > MAX_HEADERS_LENGTH ||
             memcmp (answer->str, "HTTP/", MIN (answer->len, 5)) != 0) {
    reject (self, describe_wrong_protocol ());
  }
}

static void
append_header (const char *name, const char *value, gpointer request)
{
  g_string_append_printf (request, "%s: %s\r\n", name, value);
}

static char *
compute_accept (SoupMessageHeaders *request)
{
  g_autofree char *text = g_strconcat (soup_message_headers_get_one (request, "Sec-WebSocket-Key"),
                                       ACCEPT_SUFFIX, NULL);
  g_autoptr (GChecksum) sha1 = g_checksum_new (G_CHECKSUM_SHA1);
  guint8 digest[20];
  gsize length = sizeof digest;

  g_checksum_update (sha1, (const guchar *) text, -1);
  g_checksum_get_digest (sha1, digest, &length);
  return g_base64_encode (digest, length);
}

/* Sends the HTTP request that opens a WebSocket (RFC 6455, 4.1). */
static void
on_socket_opened (gpointer user_data)
{
  WebSocket *self = user_data;
  /* Only its headers are used. For some real URLs, newer releases of libsoup would give NULL. */
  g_autoptr (SoupMessage) message = soup_message_new (SOUP_METHOD_GET, "http://localhost/");
  SoupMessageHeaders *headers = soup_message_get_request_headers (message);
  char protocol[] = SUBPROTOCOL;
  g_autoptr (GBytes) bytes = NULL;
  const char *path = g_uri_get_path (self->uri);
  const char *query = g_uri_get_query (self->uri);
  g_autofree char *authority =
      g_uri_join (G_URI_FLAGS_ENCODED, "ws", NULL, g_uri_get_host (self->uri),
                  g_uri_get_port (self->uri), "", NULL, NULL);
  GString *request = g_string_new (NULL);

  g_string_printf (request, "GET %s%s%s HTTP/1.1\r\n", *path ? path : "/", query ? "?" : "",
                   query ? query : "");
  append_header ("Host", authority + strlen ("ws://"), request);
  append_header ("User-Agent", "push-relay/" PACKAGE_VERSION, request);
  soup_websocket_client_prepare_handshake (message, NULL, (char *[]){protocol, NULL}, NULL);
  soup_message_headers_foreach (headers, append_header, request);
  bytes = g_string_free_to_bytes (g_string_append (request, "\r\n"));

  self->accept = compute_accept (headers);
  self->answer = g_string_new (NULL);
  self->socket->send (self->socket, bytes);
}

static void
on_socket_received (const guint8 *data, gsize length, gpointer user_data)
{
  WebSocket *self = user_data;

  if (self->answer)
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
  g_hash_table_unref (self->options.scopes);
  g_free (self->first_refusal);
  g_clear_pointer (&self->input, g_byte_array_unref);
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
      .scopes = g_hash_table_ref (options->scopes),
  };
  dial (self);
  self->pump = g_source_new (&pump_funcs, sizeof (GSource));
  g_source_set_callback (self->pump, on_pump, self, free_websocket);
  g_source_attach (self->pump, g_main_context_get_thread_default ());
  return &self->transport;
}
