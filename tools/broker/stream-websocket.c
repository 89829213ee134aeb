/* A stream over a WebSocket: each send is one binary message. */
#include "stream.h"

#include "appwrite/broker-limits.h"
#include "bounded-input.h"

#define TOO_LARGE "a WebSocket message over 64,000 bytes"

/* Between two whole messages. It leaves room for the headers of one-byte fragments. */
#define MAX_UNPARSED_BYTES ((gsize) 8 * APPWRITE_MAX_PACKET_SIZE)

typedef struct {
  BrokerStream base;
  SoupWebsocketConnection *websocket; /* (owned) */
  GIOStream *stream;                  /* (owned): what the WebSocket runs on */
  BrokerBoundedInput *input;          /* (owned) */
} WebsocketStream;

static gboolean
is_open (const WebsocketStream *self)
{
  return soup_websocket_connection_get_state (self->websocket) == SOUP_WEBSOCKET_STATE_OPEN;
}

static void
send_message (BrokerStream *base, const guint8 *data, gsize length)
{
  WebsocketStream *self = (WebsocketStream *) base;

  if (is_open (self))
    soup_websocket_connection_send_binary (self->websocket, data, length);
}

static void
finish (BrokerStream *base)
{
  WebsocketStream *self = (WebsocketStream *) base;

  if (is_open (self))
    soup_websocket_connection_close (self->websocket, SOUP_WEBSOCKET_CLOSE_NORMAL, NULL);
}

static void
on_message (WebsocketStream *self, int type, GBytes *message)
{
  gsize length = 0;
  const guint8 *data = g_bytes_get_data (message, &length);

  broker_bounded_input_reset (self->input);
  if (type != SOUP_WEBSOCKET_DATA_BINARY)
    broker_stream_report_end (&self->base, "a WebSocket text message");
  else if (length > APPWRITE_MAX_PACKET_SIZE)
    broker_stream_report_end (&self->base, TOO_LARGE);
  else if (self->base.events != NULL && length > 0)
    self->base.events->received (self->base.owner, data, length);
}

/* libsoup closes the connection after each error. */
static void
on_error (WebsocketStream *self, const GError *error)
{
  if (g_error_matches (error, SOUP_WEBSOCKET_ERROR, SOUP_WEBSOCKET_CLOSE_TOO_BIG) ||
      g_error_matches (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE))
    broker_stream_report_end (&self->base, TOO_LARGE);
}

static gboolean
release (gpointer data)
{
  WebsocketStream *self = data;

  broker_stream_report_end (&self->base, NULL);
  g_signal_handlers_disconnect_by_data (self->websocket, self);
  g_object_unref (self->websocket);
  g_object_unref (self->input);
  g_object_unref (self->stream);
  g_object_unref (self->base.socket);
  g_free (self);
  return G_SOURCE_REMOVE;
}

/* libsoup may be in the middle of a send, and goes on using the connection after its signal. */
static void
on_closed (WebsocketStream *self)
{
  g_idle_add_full (G_PRIORITY_DEFAULT, release, self, NULL);
}

BrokerStream *
broker_stream_new_websocket (GSocket *socket, GIOStream *stream, GUri *uri)
{
  BrokerBoundedInput *input =
      broker_bounded_input_new (g_io_stream_get_input_stream (stream), MAX_UNPARSED_BYTES);
  g_autoptr (GIOStream) bounded =
      g_simple_io_stream_new (G_INPUT_STREAM (input), g_io_stream_get_output_stream (stream));
  SoupWebsocketConnection *websocket = soup_websocket_connection_new (
      bounded, uri, SOUP_WEBSOCKET_CONNECTION_SERVER, NULL, "mqtt", NULL);
  WebsocketStream *self = g_new0 (WebsocketStream, 1);

  self->base = (BrokerStream){"websocket", g_object_ref (socket), send_message, finish};
  self->websocket = websocket;
  self->stream = g_object_ref (stream);
  self->input = input;
  g_signal_connect_swapped (websocket, "message", G_CALLBACK (on_message), self);
  g_signal_connect_swapped (websocket, "error", G_CALLBACK (on_error), self);
  g_signal_connect_swapped (websocket, "closed", G_CALLBACK (on_closed), self);
  return &self->base;
}
