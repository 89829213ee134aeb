/* Calls Appwrite's REST API. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct {
  const char *endpoint; /* as somebody pasted it, such as https://fra.cloud.appwrite.io/v1 */
  const char *project;
  const char *ca_file; /* (nullable) trusted beside the system's certificates */
} CliServer;

typedef struct {
  const char *method;
  const char *path;   /* under the endpoint, such as "/account" */
  const char *header; /* (nullable) the header that carries `secret`, such as "X-Appwrite-Key" */
  const char *secret;
  const char *body; /* (nullable) JSON text */
} CliRequest;

typedef struct {
  guint status;   /* 0 if there was no answer */
  JsonNode *body; /* NULL unless it is a JSON object */
  char *session;  /* the project's session cookie, still percent-encoded, if one was set */
} CliResponse;

/* Waits for the answer, for a bounded time, and follows no redirect. Any status but 2xx is an error
 * that has Appwrite's message; `answer` is filled in then too. */
gboolean cli_rest_call (const CliServer *server, const CliRequest *request, CliResponse *answer,
                        GError **error);

/* A string member of the answer's body, or NULL. */
const char *cli_response_get (const CliResponse *answer, const char *member);

void cli_response_clear (CliResponse *answer);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CliResponse, cli_response_clear)
