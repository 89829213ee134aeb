/* One client's byte stream, over a WebSocket or plain TCP. */
#pragma once

#include <libsoup/soup.h>

typedef struct BrokerLink BrokerLink;

/* Called from the main loop only, and never once the link has been closed or cut. */
typedef struct {
  void (*received) (gpointer owner, const guint8 *data, gsize length);
  void (*ended) (gpointer owner, const char *violation); /* NULL if it simply went away */
} BrokerLinkEvents;

/* Each transport begins with this. The owner sets `events` and `owner`, and ends with one of the
 * two functions below; the link then frees itself once its socket is done. */
struct BrokerLink {
  const char *transport;
  GSocket *socket; /* (owned) */
  void (*send) (BrokerLink *self, const guint8 *data, gsize length);
  void (*finish) (BrokerLink *self);
  const BrokerLinkEvents *events; /* NULL without an owner */
  gpointer owner;
};

BrokerLink *broker_link_new_websocket (GSocket *socket, SoupWebsocketConnection *websocket);
BrokerLink *broker_link_new_tcp (GSocket *socket, GIOStream *stream);

/* Sends what is queued first. */
static inline void
broker_link_close (BrokerLink *self)
{
  self->events = NULL;
  self->finish (self);
}

/* Ends it without a word. */
static inline void
broker_link_cut (BrokerLink *self)
{
  self->events = NULL;
  g_socket_shutdown (self->socket, TRUE, TRUE, NULL);
}

/* For transports. */
static inline void
broker_link_report_end (BrokerLink *self, const char *violation)
{
  if (self->events != NULL)
    self->events->ended (self->owner, violation);
}
