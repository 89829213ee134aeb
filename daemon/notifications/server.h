/* The notification server: what it reports, and who it is at present. */
#pragma once

#include "core/ports/notification-store.h"

#include <gio/gio.h>

typedef struct RelayServer RelayServer;

/* Called from the main loop, or from relay_server_release(). */
typedef struct {
  /* `server` is a RelayPlace's name for it, or NULL when there is none. */
  void (*changed) (const char *server, gpointer user_data);
  /* These two return whether they know the place. `token` may be NULL. */
  gboolean (*clicked) (const RelayPlace *place, const char *token, gpointer user_data);
  gboolean (*closed) (const RelayPlace *place, gpointer user_data);
} RelayServerEvents;

RelayServer *relay_server_new (GDBusConnection *bus, const RelayServerEvents *events,
                               gpointer user_data);
void relay_server_free (RelayServer *self);

/* Servers broadcast what becomes of everybody's notifications, so listening costs wake-ups.
 * `changed` follows each start. */
void relay_server_set_listening (RelayServer *self, gboolean listening);

/* A click can overtake the thread that posts. From `hold` to `release`, reports about unknown
 * places are kept back, and so are those about `replaces`, which may be NULL. */
void relay_server_hold (RelayServer *self, const RelayPlace *replaces);
void relay_server_release (RelayServer *self);

/* Goes to the server that gave the id, and to no successor of it. */
void relay_server_close (RelayServer *self, const RelayPlace *place);
