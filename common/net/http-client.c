/* Makes HTTP requests with libsoup.
 *
 * Connections and the trust store take megabytes, so nothing holds them but the requests
 * themselves. A request that shares its session stays for a moment after its reply. So a run of
 * requests uses the same few connections, and all is given back a second after the last. */
#include "config.h"

#include "net/http-client.h"

#include "net/failure.h"
#include "util/wipe.h"

#include <glib/gi18n-lib.h>

#define READ_SIZE ((gsize) 64 * 1024)
#define LINGER_TIME G_TIME_SPAN_SECOND
/* Enough that no request spends its time waiting for a connection. Callers set the real limit. */
#define MAX_CONNECTIONS 256

/* Counted: the timer holds one reference, and each operation under way another. */
typedef struct {
  RelayHttpCall call;
  RelayHttpCallback callback; /* (nullable): NULL once it has ended */
  gpointer user_data;
  gsize max_body_size;
  gboolean shares_session;
  RelayScope reach;
  gboolean out_of_reach;     /* an address was left out for that */
  GCancellable *cancellable; /* (owned) */
  GSource *timer;            /* (owned) */
  GError *error;             /* (owned) (nullable): why the request did not get through */
  char *failure;             /* (owned) (nullable): what the timer reports */

  GSocketConnectable *address; /* (owned) (nullable) */
  RelayVerifier *verifier;     /* (owned) */
  SoupSession *session;        /* (owned) */
  SoupMessage *message;        /* (owned) (nullable) */
  GInputStream *stream;        /* (owned) (nullable) */
  GString *body;               /* (owned) */
} Exchange;

static void
clear (gpointer data)
{
  Exchange *self = data;

  /* Cancelled by now, or closing would read all that is left of an endless reply. */
  if (self->stream)
    g_input_stream_close (self->stream, self->cancellable, NULL);
  if (self->message)
    g_signal_handlers_disconnect_by_data (self->message, self);
  if (!self->shares_session)
    soup_session_abort (self->session);
  g_clear_object (&self->stream);
  g_clear_object (&self->message);
  g_clear_object (&self->session);
  g_clear_object (&self->address);
  relay_verifier_unref (self->verifier);
  g_object_unref (self->cancellable);
  g_source_unref (self->timer);
  g_clear_error (&self->error);
  g_string_free (self->body, TRUE);
  g_free (self->failure);
}

static void
exchange_unref (Exchange *self)
{
  g_rc_box_release_full (self, clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Exchange, exchange_unref)

/* `reply` is NULL when the caller has cancelled. */
static void
finish (Exchange *self, const RelayHttpReply *reply)
{
  RelayHttpCallback callback = g_steal_pointer (&self->callback);
  gboolean lingers = self->shares_session && reply && reply->status != 0;

  if (!callback)
    return;
  g_cancellable_cancel (self->cancellable);
  if (reply)
    callback (reply, self->user_data);
  if (lingers)
    g_source_set_ready_time (self->timer, g_get_monotonic_time () + LINGER_TIME);
  else
    g_source_destroy (self->timer);
}

static void
cancel (RelayHttpCall *call)
{
  finish ((Exchange *) call, NULL);
}

/* Takes `failure`. */
static void
fail (Exchange *self, char *failure)
{
  finish (self, &(RelayHttpReply){.failure = failure, .body = ""});
  g_free (failure);
}

static void
add_header (const char *name, const char *value, gpointer headers)
{
  g_ptr_array_add (headers, g_utf8_make_valid (name, -1));
  g_ptr_array_add (headers, g_utf8_make_valid (value, -1));
}

static void
on_closed (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Exchange) self = user_data;
  g_autoptr (GPtrArray) headers =
      g_ptr_array_new_null_terminated (1, (GDestroyNotify) relay_secret_free, TRUE);

  soup_message_headers_foreach (soup_message_get_response_headers (self->message), add_header,
                                headers);
  finish (self, &(RelayHttpReply){
                    .status = soup_message_get_status (self->message),
                    .headers = (const char *const *) headers->pdata,
                    .body = self->body->str,
                    .body_length = self->body->len,
                });
}

static gsize
get_announced_size (Exchange *self)
{
  return soup_message_headers_get_content_length (
      soup_message_get_response_headers (self->message));
}

static void on_read (GObject *stream, GAsyncResult *result, gpointer user_data);

static void
read_more (Exchange *self)
{
  if (MAX (self->body->len, get_announced_size (self)) > self->max_body_size) {
    g_autofree char *size = g_format_size_full (self->max_body_size, G_FORMAT_SIZE_IEC_UNITS);

    fail (self, g_strdup_printf (_ ("The server's reply is larger than %s."), size));
    return;
  }
  g_input_stream_read_bytes_async (self->stream, READ_SIZE, G_PRIORITY_DEFAULT, self->cancellable,
                                   on_read, g_rc_box_acquire (self));
}

static void
on_read (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Exchange) self = user_data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) part = g_input_stream_read_bytes_finish (self->stream, result, &error);

  if (part && g_bytes_get_size (part) > 0) {
    g_string_append_len (self->body, g_bytes_get_data (part, NULL),
                         (gssize) g_bytes_get_size (part));
    read_more (self);
  } else if (!part || self->body->len < get_announced_size (self)) {
    /* libsoup takes a connection that closes early for the end of the body. */
    fail (self, relay_reason_for_loss (error));
  } else {
    /* This frees the connection for the next request. */
    g_input_stream_close_async (self->stream, G_PRIORITY_DEFAULT, self->cancellable, on_closed,
                                g_rc_box_acquire (self));
  }
}

static gboolean
is_cut_off (const GError *error)
{
  return error->domain == SOUP_SESSION_ERROR ||
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT) ||
         g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
}

static void
on_proxy_known (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Exchange) self = user_data;
  g_autofree char *proxy = relay_proxy_look_up_finish (result);

  fail (self, relay_reason_for_connecting (self->error, proxy));
}

static void
on_response (GObject *session, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Exchange) self = user_data;

  self->stream = soup_session_send_finish (self->session, result, &self->error);
  if (!self->callback)
    return;
  if (self->stream)
    read_more (self);
  else if (relay_verifier_get_refusal (self->verifier))
    fail (self, g_strdup (relay_verifier_get_refusal (self->verifier)));
  else if (self->out_of_reach)
    fail (self,
          g_strdup (_ ("The server is at a more private address than the account’s broker.")));
  else if (is_cut_off (self->error))
    fail (self, relay_reason_for_loss (self->error));
  else
    relay_proxy_look_up_async (self->address, on_proxy_known, g_rc_box_acquire (self));
}

/* Each address of the host comes here just before it is dialled, so a name that resolves to
 * something else the second time gains nothing. */
static void
on_network_event (SoupMessage *message, GSocketClientEvent event, GIOStream *stream,
                  gpointer user_data)
{
  Exchange *self = user_data;
  g_autoptr (GSocketAddress) peer = NULL;

  if (event != G_SOCKET_CLIENT_CONNECTING)
    return;
  peer = g_socket_connection_get_remote_address (G_SOCKET_CONNECTION (stream), NULL);
  if (G_IS_PROXY_ADDRESS (peer) ||
      (peer && relay_address_get_scope (g_inet_socket_address_get_address (
                   G_INET_SOCKET_ADDRESS (peer))) >= self->reach))
    return;
  self->out_of_reach = TRUE;
  g_socket_close (g_socket_connection_get_socket (G_SOCKET_CONNECTION (stream)), NULL);
}

static SoupSession *
get_session (SoupSession **shared)
{
  SoupSession *session;

  if (shared && *shared)
    return g_object_ref (*shared);
  session =
      soup_session_new_with_options ("user-agent", "push-relay/" PACKAGE_VERSION, "max-conns",
                                     MAX_CONNECTIONS, "max-conns-per-host", MAX_CONNECTIONS, NULL);
  if (shared)
    g_set_weak_pointer (shared, session);
  return session;
}

static void
send_message (Exchange *self)
{
  if (self->reach > RELAY_SCOPE_LOOPBACK)
    g_signal_connect (self->message, "network-event", G_CALLBACK (on_network_event), self);
  soup_session_send_async (self->session, self->message, G_PRIORITY_DEFAULT, self->cancellable,
                           on_response, g_rc_box_acquire (self));
}

static void
on_prepared (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Exchange) self = user_data;

  if (self->callback)
    send_message (self);
}

static gboolean
on_timer (gpointer user_data)
{
  Exchange *self = user_data;

  fail (self, g_strdup (self->failure ? self->failure : _ ("The server did not answer in time.")));
  return G_SOURCE_REMOVE;
}

static gboolean
is_printable (const char *text)
{
  while (g_ascii_isprint (*text))
    text++;
  return *text == '\0';
}

static SoupMessage *
new_message (const char *method, const char *url)
{
  g_autoptr (GUri) uri = g_uri_parse (url, SOUP_HTTP_URI_FLAGS | G_URI_FLAGS_PARSE_RELAXED, NULL);
  const char *host = uri ? g_uri_get_host (uri) : NULL;

  /* libsoup 3.6.6 refuses these hosts, and older ones put them into the request. */
  if (!host || *host == '\0' || !is_printable (host) || strpbrk (host, " <>[\\]^|") ||
      !g_strv_contains ((const char *const[]){"http", "https", NULL}, g_uri_get_scheme (uri)))
    return NULL;
  return soup_message_new_from_uri (method, uri);
}

static SoupMessage *
build_message (const RelayHttpRequest *request, char **failure)
{
  g_autoptr (SoupMessage) message = new_message (request->method, request->url);

  if (!message) {
    *failure = g_strdup (_ ("The address is not a valid http or https URL."));
    return NULL;
  }
  /* A redirect would take a secret along, to any host and without TLS too. */
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  if (request->repeatable)
    soup_message_add_flags (message, SOUP_MESSAGE_IDEMPOTENT);
  /* It would answer a challenge with the user and password of the URL. */
  soup_message_disable_feature (message, SOUP_TYPE_AUTH_MANAGER);
  /* The size must be the one announced. */
  soup_message_disable_feature (message, SOUP_TYPE_CONTENT_DECODER);

  for (const char *const *at = request->headers; at && *at; at += 2) {
    if (!is_printable (at[1])) {
      *failure = g_strdup_printf (
          _ ("The value for %s has a line break or a character that is not ASCII."), at[0]);
      return NULL;
    }
    soup_message_headers_replace (soup_message_get_request_headers (message), at[0], at[1]);
  }
  if (request->body) {
    char *copy = g_strdup (request->body);
    g_autoptr (GBytes) body =
        g_bytes_new_with_free_func (copy, strlen (copy), (GDestroyNotify) relay_secret_free, copy);

    soup_message_set_request_body_from_bytes (message, "application/json", body);
  }
  return g_steal_pointer (&message);
}

RelayHttpCall *
relay_http_client_send (const RelayHttpRequest *request, const RelayHttpOptions *options,
                        RelayHttpCallback callback, gpointer user_data)
{
  Exchange *self = g_rc_box_new0 (Exchange);
  guint seconds =
      request->timeout_seconds ? request->timeout_seconds : RELAY_HTTP_DEFAULT_TIMEOUT_SECONDS;

  self->call.cancel = cancel;
  self->callback = callback;
  self->user_data = user_data;
  self->max_body_size =
      request->max_body_size ? request->max_body_size : RELAY_HTTP_DEFAULT_MAX_BODY_SIZE;
  self->cancellable = g_cancellable_new ();
  self->body = g_string_new (NULL);
  self->verifier = relay_verifier_ref (options->verifier);
  self->reach = options->reach;
  self->shares_session = options->shared != NULL;
  self->session = get_session (options->shared);
  self->address = relay_proxy_address_for_url (request->url);
  self->message = build_message (request, &self->failure);
  /* libsoup's own time-out starts again with each byte. */
  self->timer = g_timeout_source_new (self->message ? seconds * 1000 : 0);
  g_source_set_callback (self->timer, on_timer, self, (GDestroyNotify) exchange_unref);
  g_source_attach (self->timer, g_main_context_get_thread_default ());

  if (self->message &&
      g_str_equal (g_uri_get_scheme (soup_message_get_uri (self->message)), "https"))
    relay_verifier_prepare_message_async (self->verifier, self->message, on_prepared,
                                          g_rc_box_acquire (self));
  else if (self->message)
    send_message (self);
  return &self->call;
}
