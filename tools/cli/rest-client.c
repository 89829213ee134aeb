/* Calls Appwrite's REST API. */
#include "config.h"

#include "rest-client.h"

#include "appwrite/endpoint.h"
#include "config/config-file.h"
#include "subcommand.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>

#define HTTP_NO_CONTENT 204

/* One request under way. */
typedef struct {
  const char *url;
  const char *project;
  CliResponse *response;
  GError **error;
  gboolean done;
  gboolean succeeded;
} Exchange;

RelayConnector *
cli_connector_new (const char *ca_file, GError **error)
{
  g_auto (RelayConfig) config = {0};

  if (ca_file == NULL && !relay_config_load (&config, error))
    return NULL;
  return relay_net_connector_new (ca_file != NULL ? ca_file : config.ca_file, error);
}

char *
cli_rest_build_url (const char *endpoint, const char *path, GError **error)
{
  g_autofree char *base = appwrite_endpoint_normalize (endpoint, NULL);

  /* The error does not quote it, as a part may be secret. */
  if (base == NULL) {
    cli_usage_error (error,
                     _ ("The endpoint must be a URL such as https://fra.cloud.appwrite.io/v1."));
    return NULL;
  }
  return g_strconcat (base, path, NULL);
}

/* Strips `value` in place. */
static gboolean
check_header (const char *name, char *value, GError **error)
{
  for (const char *p = g_strstrip (value); *p != '\0'; p++) {
    if (!g_ascii_isgraph (*p))
      return cli_fail (error, _ ("The value for %s has a space or a character that is not ASCII."),
                       name);
  }
  return TRUE;
}

/* The cookie's Domain is not compared with the host: Appwrite behind a proxy may name another. */
static RelaySecret *
find_session (const RelayHttpReply *reply, const char *project)
{
  g_autofree char *prefix = g_strdup_printf ("a_session_%s=", project);

  for (const char *const *at = reply->headers; at != NULL && *at != NULL; at += 2) {
    if (g_ascii_strcasecmp (at[0], "Set-Cookie") == 0 && g_str_has_prefix (at[1], prefix)) {
      const char *value = at[1] + strlen (prefix);

      return g_strndup (value, strcspn (value, ";"));
    }
  }
  return NULL;
}

static gboolean
check_reply (const RelayHttpReply *reply, const char *url, const CliResponse *response,
             GError **error)
{
  const char *location = relay_http_reply_get_header (reply, "Location");
  const char *reason = cli_response_get (response, "message");
  guint class = reply->status / 100;

  if (reply->status == 0)
    return cli_fail (error, _ ("Cannot reach %s: %s"), url, reply->failure);
  if (class == 2 && (response->body != NULL || reply->status == HTTP_NO_CONTENT))
    return TRUE;
  if (class == 3 && location != NULL)
    return cli_fail (error, _ ("%s redirects to %s. Give the final address as the endpoint."), url,
                     location);
  if (reason != NULL)
    return cli_fail (error, _ ("Appwrite refused the request (HTTP %u): %s"), reply->status,
                     reason);
  if (class == 5)
    return cli_fail (error, _ ("The server at %s is down or busy (HTTP %u)."), url, reply->status);
  return cli_fail (
      error, _ ("%s does not answer as Appwrite does (HTTP %u). An endpoint usually ends in /v1."),
      url, reply->status);
}

static void
on_reply (const RelayHttpReply *reply, gpointer user_data)
{
  Exchange *exchange = user_data;

  if (reply->status != 0)
    *exchange->response = (CliResponse){
        .status = reply->status,
        .body = relay_json_parse_object (reply->body, reply->body_length),
        .session = find_session (reply, exchange->project),
    };
  exchange->succeeded = check_reply (reply, exchange->url, exchange->response, exchange->error);
  exchange->done = TRUE;
}

gboolean
cli_rest_call (const CliServer *server, const CliRequest *request, CliResponse *response,
               GError **error)
{
  g_autofree char *url = cli_rest_build_url (server->endpoint, request->path, error);
  g_autofree char *project = g_strdup (server->project);
  g_autoptr (RelaySecret) secret = g_strdup (request->secret);
  const char *const headers[] = {"X-Appwrite-Project", project, request->header, secret, NULL};
  const RelayHttpRequest http = {request->method, url, headers, request->body,
                                 request->timeout_seconds};
  Exchange exchange = {url, project, response, error};

  *response = (CliResponse){0};
  if (url == NULL || !check_header (headers[0], project, error) ||
      (request->header != NULL && !check_header (request->header, secret, error)))
    return FALSE;

  server->connector->request (server->connector, &http, on_reply, &exchange);
  while (!exchange.done)
    g_main_context_iteration (NULL, TRUE);
  return exchange.succeeded;
}

const char *
cli_response_get (const CliResponse *response, const char *member)
{
  return relay_json_get_string (response->body, member);
}

JsonArray *
cli_response_get_array (const CliResponse *response, const char *member)
{
  JsonNode *node = response->body != NULL ? json_object_get_member (response->body, member) : NULL;

  return node != NULL && JSON_NODE_HOLDS_ARRAY (node) ? json_node_get_array (node) : NULL;
}

void
cli_response_clear (CliResponse *response)
{
  g_clear_pointer (&response->body, json_object_unref);
  g_clear_pointer (&response->session, relay_secret_free);
}
