/* A second connection to the bus, for the Receive that waits. D-Bus cannot take a call back, but
 * the daemon forgets the calls of a connection that closes. A call left waiting would count against
 * the daemon's limit, and would keep `wake` from starting the app. */
#pragma once

#include "client-context.h"

typedef struct {
  const ClientContext *context;
  void (*opened) (gpointer user_data);
  gpointer user_data;

  GCancellable *opening; /* (owned) (nullable) */
  GDBusConnection *bus;  /* (owned) (nullable) */
} ClientPollConnection;

/* Returns NULL while it is being opened, and `opened` follows. Where no second connection can be
 * had, as to a bus that is not the session's, this is the context's own. */
GDBusConnection *client_poll_connection_ensure (ClientPollConnection *self);

/* Does not block. A call that was waiting fails soon, unless it is on the context's connection. */
void client_poll_connection_close (ClientPollConnection *self);
