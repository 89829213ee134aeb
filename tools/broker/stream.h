/* One client's byte stream, over a WebSocket or plain TCP. */
#pragma once

#include <libsoup/soup.h>

typedef struct BrokerStream BrokerStream;

/* Called from the main loop only, and never once the stream has been closed or aborted. */
typedef struct {
  void (*received) (gpointer owner, const guint8 *data, gsize length);
  void (*ended) (gpointer owner, const char *violation); /* NULL if it simply went away */
} BrokerStreamEvents;

/* Each transport begins with this. The owner sets `events` and `owner`, and ends with one of the
 * two functions below; the stream then frees itself once its socket is done. */
struct BrokerStream {
  const char *transport;
  GSocket *socket; /* (owned) */
  void (*send) (BrokerStream *self, const guint8 *data, gsize length);
  void (*finish) (BrokerStream *self);
  const BrokerStreamEvents *events; /* NULL without an owner */
  gpointer owner;
};

BrokerStream *broker_stream_new_websocket (GSocket *socket, GIOStream *stream, GUri *uri);
BrokerStream *broker_stream_new_tcp (GSocket *socket, GIOStream *stream);

/* Sends what is queued first. */
static inline void
broker_stream_close (BrokerStream *self)
{
  self->events = NULL;
  self->finish (self);
}

/* Closes the socket at once. */
static inline void
broker_stream_abort (BrokerStream *self)
{
  self->events = NULL;
  g_socket_shutdown (self->socket, TRUE, TRUE, NULL);
}

/* For transports. */
static inline void
broker_stream_report_end (BrokerStream *self, const char *violation)
{
  if (self->events != NULL)
    self->events->ended (self->owner, violation);
}
