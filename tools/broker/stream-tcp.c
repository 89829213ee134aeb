/* A link over TCP, with or without TLS. */
#include "stream.h"

/* How long a peer may take to close its side after we have closed ours. */
#define LINGER_SECONDS 5

/* A GRcBox, held by the read and the write that are under way. */
typedef struct {
  BrokerLink link;
  GIOStream *stream;   /* (owned) */
  GByteArray *queued;  /* (owned) */
  GByteArray *writing; /* (owned) (nullable) */
  gboolean finishing;
  guint linger;
  guint8 input[16384];
} TcpLink;

static void read_more (TcpLink *self);
static void write_more (TcpLink *self);

static void
clear (gpointer data)
{
  TcpLink *self = data;

  g_clear_handle_id (&self->linger, g_source_remove);
  g_byte_array_unref (self->queued);
  g_object_unref (self->stream);
  g_object_unref (self->link.socket);
}

static void
on_read (GObject *stream, GAsyncResult *result, gpointer data)
{
  TcpLink *self = data;
  gssize length = g_input_stream_read_finish (G_INPUT_STREAM (stream), result, NULL);

  if (length <= 0) {
    broker_link_report_end (&self->link, NULL);
    g_rc_box_release_full (self, clear);
    return;
  }
  if (self->link.events != NULL)
    self->link.events->received (self->link.owner, self->input, (gsize) length);
  read_more (self);
}

static void
read_more (TcpLink *self)
{
  g_input_stream_read_async (g_io_stream_get_input_stream (self->stream), self->input,
                             sizeof self->input, G_PRIORITY_DEFAULT, NULL, on_read, self);
}

static void
on_written (GObject *stream, GAsyncResult *result, gpointer data)
{
  TcpLink *self = data;

  g_clear_pointer (&self->writing, g_byte_array_unref);
  /* The read notices a broken socket too, and reports it. */
  if (g_output_stream_write_all_finish (G_OUTPUT_STREAM (stream), result, NULL, NULL))
    write_more (self);
  g_rc_box_release_full (self, clear);
}

static void
write_more (TcpLink *self)
{
  if (self->writing != NULL)
    return;
  if (self->queued->len == 0) {
    /* Closing both ways with input unread would reset the connection, and lose our last words. */
    if (self->finishing)
      g_socket_shutdown (self->link.socket, FALSE, TRUE, NULL);
    return;
  }
  self->writing = self->queued;
  self->queued = g_byte_array_new ();
  g_output_stream_write_all_async (g_io_stream_get_output_stream (self->stream),
                                   self->writing->data, self->writing->len, G_PRIORITY_DEFAULT,
                                   NULL, on_written, g_rc_box_acquire (self));
}

static void
send_bytes (BrokerLink *link, const guint8 *data, gsize length)
{
  TcpLink *self = (TcpLink *) link;

  g_byte_array_append (self->queued, data, (guint) length);
  write_more (self);
}

static gboolean
on_linger_over (gpointer data)
{
  TcpLink *self = data;

  self->linger = 0;
  broker_link_cut (&self->link);
  return G_SOURCE_REMOVE;
}

static void
finish (BrokerLink *link)
{
  TcpLink *self = (TcpLink *) link;

  self->finishing = TRUE;
  self->linger = g_timeout_add_seconds (LINGER_SECONDS, on_linger_over, self);
  write_more (self);
}

BrokerLink *
broker_link_new_tcp (GSocket *socket, GIOStream *stream)
{
  TcpLink *self = g_rc_box_new0 (TcpLink);

  self->link = (BrokerLink){"tcp", g_object_ref (socket), send_bytes, finish};
  self->stream = g_object_ref (stream);
  self->queued = g_byte_array_new ();
  read_more (self);
  return &self->link;
}
