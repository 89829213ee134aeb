/* A byte stream to a broker, whatever carries it. */
#pragma once

#include "net/http.h"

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
  /* Only once opened. Does nothing once lost. Over a WebSocket, each call is one message. */
  void (*send) (RelayTransport *self, GBytes *bytes);
  /* Frees it, in any state and from inside an event too. What was sent is still written, if the
   * peer takes it promptly. */
  void (*close) (RelayTransport *self);
  /* Only once opened. While paused, nothing is read: no bytes come, and no news of a loss. */
  void (*set_paused) (RelayTransport *self, gboolean paused);
};

struct RelayConnector {
  /* `url` is a normalised push URL, whose path may end in a slash: if the server refuses that path,
   * it is tried once without. Giving up on a slow attempt is for the caller. */
  RelayTransport *(*connect) (RelayConnector *self, const char *url,
                              const RelayTransportEvents *events, gpointer user_data);
  /* Copies what it needs of `request`. Trust and proxy are those of connect(). */
  RelayHttpCall *(*request) (RelayConnector *self, const RelayHttpRequest *request,
                             RelayHttpCallback callback, gpointer user_data);
  /* The keep-alive, in seconds, for a connection that is made now. */
  guint (*get_keep_alive) (RelayConnector *self);
};
