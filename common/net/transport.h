/* A byte stream to a broker, whatever carries it. */
#pragma once

#include <glib.h>

typedef struct RelayTransport RelayTransport;
typedef struct RelayConnector RelayConnector;

/* Events come from the main loop, never from inside a call, and none comes after close(). */
typedef struct {
  void (*opened) (gpointer user_data);
  /* A bounded amount for each turn of the main loop, possibly in many calls. */
  void (*received) (const guint8 *data, gsize length, gpointer user_data);
  /* The last event, also when it never opened. The reason names the cause and any likely cure, but
   * not the URL. */
  void (*lost) (const char *reason, gpointer user_data);
} RelayTransportEvents;

struct RelayTransport {
  /* Only once opened. Does nothing once lost. */
  void (*send) (RelayTransport *self, GBytes *bytes);
  /* Frees it, in any state and from inside an event too. What was sent is still written, if the
   * peer takes it promptly. */
  void (*close) (RelayTransport *self);
};

struct RelayConnector {
  /* `url` is a normalised push URL. Giving up on a slow attempt is for the caller. */
  RelayTransport *(*connect) (RelayConnector *self, const char *url,
                              const RelayTransportEvents *events, gpointer user_data);
};
