/* A network in virtual time, which delays, cuts up and loses what it carries. */
#pragma once

#include "net/transport.h"
#include "tests/support/fake-clock.h"

typedef struct Network Network;

typedef struct {
  RelayTransport transport;
  Network *network;
  const RelayTransportEvents *events;
  gpointer user_data;
  gpointer server_data;
  guint number;
  RelayTimer *timer;
  GByteArray *downstream; /* on its way to the client */
  gsize delivered;        /* in all */
  gboolean opened;
  gboolean ending; /* once `downstream` has arrived */
  gboolean silent; /* a dead connection: nothing passes, and nobody is told */
} Wire;

struct Network {
  RelayConnector connector;
  FakeClock *clock;
  gboolean rough; /* otherwise all arrives whole, after a millisecond */
  gboolean down;
  guint dials;
  GPtrArray *wires; /* those that the client has not closed */

  /* The server's side. */
  void (*accept) (Wire *wire, gpointer server);
  void (*receive) (Wire *wire, GBytes *bytes);
  void (*forget) (Wire *wire);
  gpointer server;
  gpointer api;
};

void network_init (Network *self, FakeClock *clock);
void network_clear (Network *self);
/* When something that starts now is done. */
gint64 network_draw_time (Network *self);

gboolean wire_is_working (const Wire *self);
void wire_write (Wire *self, const guint8 *data, gsize length);
/* `cleanly`: what was written still arrives. */
void wire_end (Wire *self, gboolean cleanly);
