/* The network as its users see it: byte streams to a broker, and HTTP requests. */
#pragma once

#include <glib.h>

#define RELAY_HTTP_DEFAULT_TIMEOUT_SECONDS 20
#define RELAY_HTTP_DEFAULT_MAX_BODY_SIZE ((gsize) 1024 * 1024)

/* No redirect is followed, no cookie is kept and no challenge is answered. */
typedef struct {
  const char *method;
  const char *url; /* http or https; any other text is a failure */
  /* (nullable): name, value, name, value, …, NULL. A value that is not printable ASCII is a
   * failure. */
  const char *const *headers;
  const char *body;      /* (nullable): JSON text */
  guint timeout_seconds; /* for the whole exchange; 0 for the default */
  gsize max_body_size;   /* of the reply; 0 for the default */
  /* It does no harm if it arrives twice, so it may take a connection that another request has left
   * open, and that the server may be closing. All such requests come from one main context. */
  gboolean repeatable;
  /* (nullable): a push URL. The request then dials no address that is more private than the one at
   * which that broker was last reached, or only a public one if it never was. A proxy is not
   * checked. */
  const char *broker_url;
} RelayHttpRequest;

typedef struct {
  guint status; /* 0 if there is no complete reply, and then only `failure` is set */
  /* Names the cause and any likely cure, but neither the URL nor the value of a header. */
  const char *failure;
  const char *const *headers; /* (nullable): name, value, …, NULL. A name may repeat. */
  const char *body;           /* followed by a NUL */
  gsize body_length;
} RelayHttpReply;

/* Called once, from the main loop and never from inside a call. The reply lasts until it returns.
 * The RelayHttpCall is gone by then, and must not be cancelled. */
typedef void (*RelayHttpCallback) (const RelayHttpReply *reply, gpointer user_data);

typedef struct RelayHttpCall RelayHttpCall;

struct RelayHttpCall {
  /* Frees it. The callback is not called. */
  void (*cancel) (RelayHttpCall *self);
};

static inline void
relay_http_call_cancel (RelayHttpCall *call)
{
  call->cancel (call);
}

/* The value of the first header of that name, or NULL. */
static inline const char *
relay_http_reply_get_header (const RelayHttpReply *reply, const char *name)
{
  for (const char *const *at = reply->headers; at != NULL && *at != NULL; at += 2) {
    if (g_ascii_strcasecmp (at[0], name) == 0)
      return at[1];
  }
  return NULL;
}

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
