/* A stream over TCP, with or without TLS. */
#include "stream.h"

/* How long a peer may take to close its side after we have closed ours. */
#define LINGER_SECONDS 5

/* A GRcBox, held by the read and the write that are under way. */
typedef struct {
  BrokerStream base;
  GIOStream *stream;   /* (owned) */
  GByteArray *queued;  /* (owned) */
  GByteArray *writing; /* (owned) (nullable) */
  gboolean finishing;
  guint linger;
  guint8 input[16384];
} TcpStream;

static void read_more (TcpStream *self);
static void write_more (TcpStream *self);

static void
clear (gpointer data)
{
  TcpStream *self = data;

  g_clear_handle_id (&self->linger, g_source_remove);
  g_byte_array_unref (self->queued);
  g_object_unref (self->stream);
  g_object_unref (self->base.socket);
}

static void
on_read (GObject *stream, GAsyncResult *result, gpointer data)
{
  TcpStream *self = data;
  gssize length = g_input_stream_read_finish (G_INPUT_STREAM (stream), result, NULL);

  if (length <= 0) {
    broker_stream_report_end (&self->base, NULL);
    g_rc_box_release_full (self, clear);
    return;
  }
  if (self->base.events != NULL)
    self->base.events->received (self->base.owner, self->input, (gsize) length);
  read_more (self);
}

static void
read_more (TcpStream *self)
{
  g_input_stream_read_async (g_io_stream_get_input_stream (self->stream), self->input,
                             sizeof self->input, G_PRIORITY_DEFAULT, NULL, on_read, self);
}

static void
on_written (GObject *stream, GAsyncResult *result, gpointer data)
{
  TcpStream *self = data;

  g_clear_pointer (&self->writing, g_byte_array_unref);
  /* The read notices a broken socket too, and reports it. */
  if (g_output_stream_write_all_finish (G_OUTPUT_STREAM (stream), result, NULL, NULL))
    write_more (self);
  g_rc_box_release_full (self, clear);
}

static void
write_more (TcpStream *self)
{
  if (self->writing != NULL)
    return;
  if (self->queued->len == 0) {
    /* Closing both ways with input unread would reset the connection, and lose what we wrote last.
     */
    if (self->finishing)
      g_socket_shutdown (self->base.socket, FALSE, TRUE, NULL);
    return;
  }
  self->writing = self->queued;
  self->queued = g_byte_array_new ();
  g_output_stream_write_all_async (g_io_stream_get_output_stream (self->stream),
                                   self->writing->data, self->writing->len, G_PRIORITY_DEFAULT,
                                   NULL, on_written, g_rc_box_acquire (self));
}

static void
send_bytes (BrokerStream *base, const guint8 *data, gsize length)
{
  TcpStream *self = (TcpStream *) base;

  g_byte_array_append (self->queued, data, (guint) length);
  write_more (self);
}

static gboolean
on_linger_over (gpointer data)
{
  TcpStream *self = data;

  self->linger = 0;
  broker_stream_abort (&self->base);
  return G_SOURCE_REMOVE;
}

static void
finish (BrokerStream *base)
{
  TcpStream *self = (TcpStream *) base;

  self->finishing = TRUE;
  self->linger = g_timeout_add_seconds (LINGER_SECONDS, on_linger_over, self);
  write_more (self);
}

BrokerStream *
broker_stream_new_tcp (GSocket *socket, GIOStream *stream)
{
  TcpStream *self = g_rc_box_new0 (TcpStream);

  self->base = (BrokerStream){"tcp", g_object_ref (socket), send_bytes, finish};
  self->stream = g_object_ref (stream);
  self->queued = g_byte_array_new ();
  read_more (self);
  return &self->base;
}
