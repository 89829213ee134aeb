/* One HTTP request and its reply, whatever carries them. RelayConnector makes the request. */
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
