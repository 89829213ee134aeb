/* The two pollable halves of the throttled stream. */
#include "net/throttled-stream.h"

#include <string.h>

/* Some releases of libsoup move all that they have read for each frame that they take from it. */
#define PORTION ((gsize) 32 * 1024)

G_DECLARE_FINAL_TYPE (RelayThrottledStreamInput, relay_throttled_stream_input, RELAY,
                      THROTTLED_STREAM_INPUT, GInputStream)
G_DECLARE_FINAL_TYPE (RelayThrottledStreamOutput, relay_throttled_stream_output, RELAY,
                      THROTTLED_STREAM_OUTPUT, GOutputStream)

struct _RelayThrottledStreamInput {
  GInputStream parent;
  GByteArray *buffer; /* (owned) (nullable): never empty from `position` on */
  gsize position;
  gsize bitten;    /* since the reader last had to wait */
  GSource *source; /* (owned) (nullable): the one that the reader waits on */
};

struct _RelayThrottledStreamOutput {
  GOutputStream parent;
  RelayTransport *socket; /* (nullable) */
};

static gssize
input_read (GInputStream *stream, void *data, gsize size, GCancellable *cancellable, GError **error)
{
  RelayThrottledStreamInput *self = RELAY_THROTTLED_STREAM_INPUT (stream);

  if (!self->buffer || self->bitten >= PORTION) {
    self->bitten = 0;
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK, "No more for now");
    return -1;
  }

  gsize count = MIN (size, self->buffer->len - self->position);
  memcpy (data, self->buffer->data + self->position, count);
  self->position += count;
  self->bitten += count;
  if (self->position == self->buffer->len) {
    g_clear_pointer (&self->buffer, g_byte_array_unref);
    self->position = 0;
  }
  return (gssize) count;
}

static gssize
input_read_nonblocking (GPollableInputStream *stream, void *data, gsize size, GError **error)
{
  return input_read (G_INPUT_STREAM (stream), data, size, NULL, error);
}

static gboolean
input_is_readable (GPollableInputStream *stream)
{
  return RELAY_THROTTLED_STREAM_INPUT (stream)->buffer != NULL;
}

/* libsoup asks for a new source each time it has to wait, and uses it once. */
static GSource *
input_create_source (GPollableInputStream *stream, GCancellable *cancellable)
{
  RelayThrottledStreamInput *self = RELAY_THROTTLED_STREAM_INPUT (stream);
  GSource *source = g_pollable_source_new (G_OBJECT (stream));

  g_clear_pointer (&self->source, g_source_unref);
  self->source = g_source_ref (source);
  if (self->buffer)
    g_source_set_ready_time (source, 0);
  return source;
}

static void
input_pollable_init (GPollableInputStreamInterface *iface)
{
  iface->is_readable = input_is_readable;
  iface->create_source = input_create_source;
  iface->read_nonblocking = input_read_nonblocking;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (RelayThrottledStreamInput, relay_throttled_stream_input,
                               G_TYPE_INPUT_STREAM,
                               G_IMPLEMENT_INTERFACE (G_TYPE_POLLABLE_INPUT_STREAM,
                                                      input_pollable_init))

static void
relay_throttled_stream_input_class_init (RelayThrottledStreamInputClass *class)
{
  G_INPUT_STREAM_CLASS (class)->read_fn = input_read;
}

static void
relay_throttled_stream_input_init (RelayThrottledStreamInput *self)
{
}

static gssize
output_write (GOutputStream *stream, const void *data, gsize size, GCancellable *cancellable,
              GError **error)
{
  RelayThrottledStreamOutput *self = RELAY_THROTTLED_STREAM_OUTPUT (stream);
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);

  if (self->socket)
    self->socket->send (self->socket, bytes);
  return (gssize) size;
}

static gboolean
output_is_writable (GPollableOutputStream *stream)
{
  return TRUE;
}

static GSource *
output_create_source (GPollableOutputStream *stream, GCancellable *cancellable)
{
  GSource *source = g_pollable_source_new (G_OBJECT (stream));

  g_source_set_ready_time (source, 0);
  return source;
}

static void
output_pollable_init (GPollableOutputStreamInterface *iface)
{
  iface->is_writable = output_is_writable;
  iface->create_source = output_create_source;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (RelayThrottledStreamOutput, relay_throttled_stream_output,
                               G_TYPE_OUTPUT_STREAM,
                               G_IMPLEMENT_INTERFACE (G_TYPE_POLLABLE_OUTPUT_STREAM,
                                                      output_pollable_init))

static void
relay_throttled_stream_output_class_init (RelayThrottledStreamOutputClass *class)
{
  G_OUTPUT_STREAM_CLASS (class)->write_fn = output_write;
}

static void
relay_throttled_stream_output_init (RelayThrottledStreamOutput *self)
{
}

GIOStream *
relay_throttled_stream_new (RelayTransport *socket)
{
  g_autoptr (GInputStream) input = g_object_new (relay_throttled_stream_input_get_type (), NULL);
  g_autoptr (GOutputStream) output = g_object_new (relay_throttled_stream_output_get_type (), NULL);

  RELAY_THROTTLED_STREAM_OUTPUT (output)->socket = socket;
  return g_simple_io_stream_new (input, output);
}

static RelayThrottledStreamInput *
get_input (GIOStream *stream)
{
  return RELAY_THROTTLED_STREAM_INPUT (g_io_stream_get_input_stream (stream));
}

void
relay_throttled_stream_release (GIOStream *stream)
{
  /* The source holds the input, so this cannot wait until that is finalized. */
  g_clear_pointer (&get_input (stream)->source, g_source_unref);
  g_clear_pointer (&get_input (stream)->buffer, g_byte_array_unref);
  RELAY_THROTTLED_STREAM_OUTPUT (g_io_stream_get_output_stream (stream))->socket = NULL;
  g_object_unref (stream);
}

void
relay_throttled_stream_feed (GIOStream *stream, const guint8 *data, gsize length)
{
  RelayThrottledStreamInput *input = get_input (stream);

  if (length == 0)
    return;
  if (!input->buffer)
    input->buffer = g_byte_array_new ();
  if (input->position > input->buffer->len / 2) {
    g_byte_array_remove_range (input->buffer, 0, (guint) input->position);
    input->position = 0;
  }
  g_byte_array_append (input->buffer, data, (guint) length);
  if (input->source)
    g_source_set_ready_time (input->source, 0);
}

gsize
relay_throttled_stream_count_unread (GIOStream *stream)
{
  const RelayThrottledStreamInput *input = get_input (stream);

  return input->buffer ? input->buffer->len - input->position : 0;
}
