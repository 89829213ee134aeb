/* Calls Appwrite's REST API. */
#include "config.h"

#include "rest-client.h"

#include "appwrite/credential.h"
#include "net/trust.h"
#include "secret.h"
#include "subcommand.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

#define TIMEOUT_SECONDS 20
#define MAX_ANSWER_SIZE (1024 * 1024)

/* One request under way. */
typedef struct {
  GCancellable *cancellable; /* (unowned) */
  char *buffer; /* (unowned): a byte more than MAX_ANSWER_SIZE, to tell when it is passed */
  gsize length;
  gboolean done;
  GError *error; /* (owned) */
} Exchange;

static char *
build_url (const char *endpoint, const char *path, GError **error)
{
  g_autofree char *base = g_strstrip (g_strdup (endpoint));
  g_autoptr (GUri) uri = g_uri_parse (base, G_URI_FLAGS_ENCODED, NULL);

  /* The error does not quote it, as a part may be secret. */
  if (uri == NULL ||
      !g_strv_contains ((const char *const[]){"http", "https", NULL}, g_uri_get_scheme (uri)) ||
      g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0' ||
      strpbrk (base, "@?# ") != NULL) {
    cli_usage_error (error,
                     _ ("The endpoint must be a URL such as https://fra.cloud.appwrite.io/v1."));
    return NULL;
  }
  return g_build_path ("/", base, path, NULL);
}

static gboolean
add_header (SoupMessage *message, const char *name, const char *value, GError **error)
{
  g_autoptr (RelaySecret) stripped = g_strstrip (g_strdup (value));

  for (const char *p = stripped; *p != '\0'; p++) {
    if (!g_ascii_isgraph (*p))
      return cli_fail (error, _ ("The value for %s has a space or a character that is not ASCII."),
                       name);
  }
  soup_message_headers_replace (soup_message_get_request_headers (message), name, stripped);
  return TRUE;
}

static SoupMessage *
build_message (const CliServer *server, const CliRequest *request, const char *url, GError **error)
{
  g_autoptr (RelayTrust) trust = relay_trust_new (server->ca_file, error);
  g_autoptr (SoupMessage) message = NULL;

  if (trust == NULL)
    return NULL;
  message = soup_message_new (request->method, url);
  relay_trust_apply_to_message (trust, message);
  /* A redirect would take the secret along, to any host and without TLS too. */
  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT);

  if (!add_header (message, "X-Appwrite-Project", server->project, error) ||
      (request->header != NULL && !add_header (message, request->header, request->secret, error)))
    return NULL;
  if (request->body != NULL) {
    char *copy = g_strdup (request->body);
    g_autoptr (GBytes) body =
        g_bytes_new_with_free_func (copy, strlen (copy), (GDestroyNotify) relay_secret_free, copy);

    soup_message_set_request_body_from_bytes (message, "application/json", body);
  }
  return g_steal_pointer (&message);
}

static void
on_read (GObject *stream, GAsyncResult *result, gpointer user_data)
{
  Exchange *exchange = user_data;

  g_input_stream_read_all_finish (G_INPUT_STREAM (stream), result, &exchange->length,
                                  &exchange->error);
  /* Or closing the stream would read all that is left of an endless answer. */
  g_cancellable_cancel (exchange->cancellable);
  g_input_stream_close (G_INPUT_STREAM (stream), exchange->cancellable, NULL);
  exchange->done = TRUE;
}

static void
on_sent (GObject *session, GAsyncResult *result, gpointer user_data)
{
  Exchange *exchange = user_data;
  g_autoptr (GInputStream) stream =
      soup_session_send_finish (SOUP_SESSION (session), result, &exchange->error);

  if (stream == NULL)
    exchange->done = TRUE;
  else
    g_input_stream_read_all_async (stream, exchange->buffer, MAX_ANSWER_SIZE + 1,
                                   G_PRIORITY_DEFAULT, exchange->cancellable, on_read, exchange);
}

static gboolean
on_timeout (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_CONTINUE;
}

/* The time-out is for the whole exchange: libsoup's own starts again with each byte. */
static gboolean
send_and_read (SoupMessage *message, const char *url, CliResponse *answer, GError **error)
{
  g_autoptr (SoupSession) session =
      soup_session_new_with_options ("user-agent", "push-relay/" PACKAGE_VERSION, NULL);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autofree char *buffer = g_malloc (MAX_ANSWER_SIZE + 1);
  Exchange exchange = {.cancellable = cancellable, .buffer = buffer};
  guint timeout = g_timeout_add_seconds (TIMEOUT_SECONDS, on_timeout, cancellable);
  g_autoptr (GError) cause = NULL;

  soup_session_send_async (session, message, G_PRIORITY_DEFAULT, cancellable, on_sent, &exchange);
  while (!exchange.done)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timeout);
  cause = exchange.error;

  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return cli_fail (error, _ ("%s did not answer in time."), url);
  if (g_error_matches (cause, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE))
    return cli_fail (error,
                     _ ("The certificate of %s is not trusted. If it is self-signed, name its PEM "
                        "file as ca-file in ~/.config/push-relay/config.ini."),
                     url);
  if (cause != NULL)
    return cli_fail (error, _ ("Cannot reach %s: %s"), url, cause->message);

  answer->status = soup_message_get_status (message);
  if (exchange.length <= MAX_ANSWER_SIZE)
    answer->body = relay_json_parse (buffer, exchange.length);
  if (answer->body != NULL && !JSON_NODE_HOLDS_OBJECT (answer->body))
    g_clear_pointer (&answer->body, json_node_unref);
  return TRUE;
}

/* Not through SoupCookie, which drops a cookie whose Domain is not the host: Appwrite behind a
 * proxy may name another. */
static char *
find_session (SoupMessage *message, const char *project)
{
  g_autofree char *id = g_strstrip (g_strdup (project));
  g_autofree char *prefix = g_strdup_printf ("a_session_%s=", id);
  SoupMessageHeadersIter iter;
  const char *name;
  const char *value;

  soup_message_headers_iter_init (&iter, soup_message_get_response_headers (message));
  while (soup_message_headers_iter_next (&iter, &name, &value)) {
    if (g_ascii_strcasecmp (name, "Set-Cookie") == 0 && g_str_has_prefix (value, prefix)) {
      value += strlen (prefix);
      return g_strndup (value, strcspn (value, ";"));
    }
  }
  return NULL;
}

static gboolean
check_answer (SoupMessage *message, const char *url, const CliResponse *answer, GError **error)
{
  const char *location =
      soup_message_headers_get_one (soup_message_get_response_headers (message), "Location");
  const char *reason = cli_response_get (answer, "message");

  if (SOUP_STATUS_IS_SUCCESSFUL (answer->status) &&
      (answer->body != NULL || answer->status == SOUP_STATUS_NO_CONTENT))
    return TRUE;
  if (SOUP_STATUS_IS_REDIRECTION (answer->status) && location != NULL)
    return cli_fail (error, _ ("%s redirects to %s. Give the final address as the endpoint."), url,
                     location);
  if (reason != NULL)
    return cli_fail (error, _ ("Appwrite refused the request (HTTP %u): %s"), answer->status,
                     reason);
  return cli_fail (
      error, _ ("%s does not answer as Appwrite does (HTTP %u). An endpoint usually ends in /v1."),
      url, answer->status);
}

gboolean
cli_rest_call (const CliServer *server, const CliRequest *request, CliResponse *answer,
               GError **error)
{
  g_autofree char *url = build_url (server->endpoint, request->path, error);
  g_autoptr (SoupMessage) message =
      url != NULL ? build_message (server, request, url, error) : NULL;

  *answer = (CliResponse){0};
  if (message == NULL || !send_and_read (message, url, answer, error))
    return FALSE;
  answer->session = find_session (message, server->project);
  return check_answer (message, url, answer, error);
}

const char *
cli_response_get (const CliResponse *answer, const char *member)
{
  return answer->body != NULL ? relay_json_get_string (json_node_get_object (answer->body), member)
                              : NULL;
}

void
cli_response_clear (CliResponse *answer)
{
  g_clear_pointer (&answer->body, json_node_unref);
  g_clear_pointer (&answer->session, relay_secret_free);
}
