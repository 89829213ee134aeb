/* Counts what is read from a pollable stream. */
#include "bounded-input.h"

/* libsoup parses nothing until a read would block. Without such pauses, a burst of small messages
 * would count as one large one. */
#define BYTES_BETWEEN_PAUSES ((gsize) 32 * 1024)

struct _BrokerBoundedInput {
  GFilterInputStream parent;
  gsize limit;
  gsize since_reset;
  gsize since_pause;
  gboolean paused;
};

static GPollableInputStream *
get_base (GPollableInputStream *stream)
{
  return G_POLLABLE_INPUT_STREAM (G_FILTER_INPUT_STREAM (stream)->base_stream);
}

static gssize
read_nonblocking (GPollableInputStream *stream, void *data, gsize size, GError **error)
{
  BrokerBoundedInput *self = BROKER_BOUNDED_INPUT (stream);

  self->paused = self->since_pause >= BYTES_BETWEEN_PAUSES;
  if (self->paused) {
    self->since_pause = 0;
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK, "Paused");
    return -1;
  }
  if (self->since_reset > self->limit) {
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "Too much input");
    return -1;
  }

  gssize count =
      g_pollable_input_stream_read_nonblocking (get_base (stream), data, size, NULL, error);
  self->since_reset += (gsize) MAX (count, 0);
  self->since_pause += (gsize) MAX (count, 0);
  return count;
}

static gboolean
is_readable (GPollableInputStream *stream)
{
  return g_pollable_input_stream_is_readable (get_base (stream));
}

/* After a pause, TLS may hold input for which the socket will not become readable again. */
static GSource *
create_source (GPollableInputStream *stream, GCancellable *cancellable)
{
  g_autoptr (GSource) child = BROKER_BOUNDED_INPUT (stream)->paused
                                  ? g_timeout_source_new (0)
                                  : g_pollable_input_stream_create_source (get_base (stream), NULL);

  return g_pollable_source_new_full (stream, child, cancellable);
}

static void
pollable_init (GPollableInputStreamInterface *iface)
{
  iface->is_readable = is_readable;
  iface->create_source = create_source;
  iface->read_nonblocking = read_nonblocking;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (BrokerBoundedInput, broker_bounded_input, G_TYPE_FILTER_INPUT_STREAM,
                               G_IMPLEMENT_INTERFACE (G_TYPE_POLLABLE_INPUT_STREAM, pollable_init))

static void
broker_bounded_input_class_init (BrokerBoundedInputClass *class)
{
}

static void
broker_bounded_input_init (BrokerBoundedInput *self)
{
}

BrokerBoundedInput *
broker_bounded_input_new (GInputStream *base, gsize limit)
{
  BrokerBoundedInput *self = g_object_new (broker_bounded_input_get_type (), "base-stream", base,
                                           "close-base-stream", FALSE, NULL);

  self->limit = limit;
  return self;
}

void
broker_bounded_input_reset (BrokerBoundedInput *self)
{
  self->since_reset = 0;
}
