/* Adds the credential to a request, and words its failure. */
#include "config.h"

#include "core/account/rest-call.h"

#include "core/limits.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

/* Short enough that a waiting call learns why, before its own time is up. */
#define TIMEOUT_SECONDS 15
#define MAX_REPLY_SIZE (256 * RELAY_KIB)
#define HTTP_TOO_MANY_REQUESTS 429
/* Appwrite's longest window. The reset time is by the server's clock, which may not be ours. */
#define MAX_RATE_LIMIT_SECONDS 3600

struct RelayRestCall {
  const RelayContext *context;
  char *endpoint;
  RelaySecret *secret;
  RelayHttpCall *http; /* (owned) */
  RelayRestCallback callback;
  gpointer user_data;
};

static void
free_call (RelayRestCall *self)
{
  g_free (self->endpoint);
  relay_secret_free (self->secret);
  g_free (self);
}

static gint64
get_retry_time (const RelayContext *context, const RelayHttpReply *reply)
{
  const char *reset = relay_http_reply_get_header (reply, "X-RateLimit-Reset");
  gint64 today = relay_date (context) / G_USEC_PER_SEC;
  gint64 end;

  if (reply->status != HTTP_TOO_MANY_REQUESTS || reset == NULL)
    return 0;
  end = CLAMP (g_ascii_strtoll (reset, NULL, 10), today, today + MAX_RATE_LIMIT_SECONDS);
  return relay_now (context) + (end - today) * G_USEC_PER_SEC;
}

static GError *
explain (const RelayRestCall *self, const RelayHttpReply *http, const AppwriteReply *reply)
{
  if (http->status == 0)
    return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE,
                        _ ("Cannot reach the Appwrite API at %s: %s"), self->endpoint,
                        http->failure);
  if (reply->outcome == APPWRITE_OUTCOME_NO_SESSION ||
      reply->outcome == APPWRITE_OUTCOME_BAD_CREDENTIAL)
    return g_error_new (
        PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED,
        _ ("The Appwrite API at %s refused the credential. Sign in again. It said: %s"),
        self->endpoint, reply->description);
  return g_error_new (PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE,
                      _ ("The Appwrite API at %s did not do as asked. It said: %s"), self->endpoint,
                      reply->description);
}

static void
on_reply (const RelayHttpReply *http, gpointer user_data)
{
  RelayRestCall *self = user_data;
  RelayRestResult result = {.retry_at = get_retry_time (self->context, http)};
  g_autoptr (GError) error = NULL;

  if (http->status != 0)
    appwrite_reply_parse (http->status, http->body, http->body_length, self->secret, &result.reply);
  error = explain (self, http, &result.reply);
  result.error = error;
  self->callback (&result, self->user_data);

  appwrite_reply_clear (&result.reply);
  free_call (self);
}

RelayRestCall *
relay_rest_call_start (const RelayRestCaller *caller, AppwriteRequest request,
                       RelayRestCallback callback, gpointer user_data)
{
  RelayRestCall *self = g_new (RelayRestCall, 1);
  RelayConnector *connector = caller->context->connector;
  g_autofree char *url = g_strconcat (caller->endpoint, request.path, NULL);
  const char *const headers[] = {
      "X-Appwrite-Project",
      caller->project,
      caller->credential->kind == APPWRITE_CREDENTIAL_JWT ? "X-Appwrite-JWT" : "X-Appwrite-Session",
      caller->credential->secret,
      NULL,
  };
  RelayHttpRequest http = {request.method,  url,           headers, request.body,
                           TIMEOUT_SECONDS, MAX_REPLY_SIZE};

  g_debug ("Calling %s %s", request.method, url);
  *self = (RelayRestCall){caller->context,
                          g_strdup (caller->endpoint),
                          g_strdup (caller->credential->secret),
                          connector->request (connector, &http, on_reply, self),
                          callback,
                          user_data};
  appwrite_request_clear (&request);
  return self;
}

void
relay_rest_call_cancel (RelayRestCall *self)
{
  relay_http_call_cancel (self->http);
  free_call (self);
}
