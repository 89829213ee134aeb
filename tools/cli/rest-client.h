/* Calls Appwrite's REST API. */
#pragma once

#include "net/connector.h"
#include "util/wipe.h"

#include <json-glib/json-glib.h>

typedef struct {
  const char *endpoint; /* as somebody pasted it, such as https://fra.cloud.appwrite.io/v1 */
  const char *project;
  RelayConnector *connector;
} CliServer;

typedef struct {
  const char *method;
  const char *path;   /* under the endpoint, such as "/account" */
  const char *header; /* (nullable) the header that carries `secret`, such as "X-Appwrite-Key" */
  const char *secret;
  const char *body;      /* (nullable) JSON text */
  guint timeout_seconds; /* 0 for the default */
} CliRequest;

typedef struct {
  guint status;         /* 0 if there was no answer */
  JsonObject *body;     /* NULL unless it is a JSON object */
  RelaySecret *session; /* the project's session cookie, still percent-encoded, if one was set */
} CliResponse;

#define CLI_HTTP_UNAUTHORIZED 401

/* Trusts `ca_file` or, for NULL, the one in the settings, beside the system's certificates. */
RelayConnector *cli_connector_new (const char *ca_file, GError **error);

/* The URL of `path`. A bad endpoint is a usage error. */
char *cli_rest_build_url (const char *endpoint, const char *path, GError **error);

/* Waits for the response, for a bounded time, and follows no redirect. Any status but 2xx is an
 * error that has Appwrite's message; `response` is filled in then too. */
gboolean cli_rest_call (const CliServer *server, const CliRequest *request, CliResponse *response,
                        GError **error);

/* A string member of the body, or NULL. */
const char *cli_response_get (const CliResponse *response, const char *member);

/* An array in the body, or NULL. */
JsonArray *cli_response_get_array (const CliResponse *response, const char *member);

void cli_response_clear (CliResponse *response);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CliResponse, cli_response_clear)
