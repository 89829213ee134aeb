/* Routes REST requests. */
#include "rest-router.h"

#include "config.h"
#include "rest-images.h"
#include "rest-routes.h"

/* A page on localhost, or one that is not on the web: a file, whose origin is "null", or an app's
 * own scheme. */
static gboolean
is_local_origin (const char *origin)
{
  static const char *const hosts[] = {"localhost", "127.0.0.1", "::1", NULL};
  g_autoptr (GUri) uri = origin != NULL ? g_uri_parse (origin, G_URI_FLAGS_NONE, NULL) : NULL;

  if (uri == NULL)
    return g_strcmp0 (origin, "null") == 0;
  return !g_strv_contains ((const char *const[]){"http", "https", NULL}, g_uri_get_scheme (uri)) ||
         (g_uri_get_host (uri) != NULL && g_strv_contains (hosts, g_uri_get_host (uri)));
}

/* Lets an app under development read the answers. */
static void
allow_local_pages (const BrokerCall *call)
{
  SoupMessageHeaders *headers = soup_server_message_get_response_headers (call->message);
  const char *origin = broker_call_get_header (call, "Origin");
  const char *wanted = broker_call_get_header (call, "Access-Control-Request-Headers");

  soup_message_headers_replace (headers, "Vary", "Origin");
  if (!is_local_origin (origin))
    return;
  soup_message_headers_replace (headers, "Access-Control-Allow-Origin", origin);
  soup_message_headers_replace (headers, "Access-Control-Allow-Credentials", "true");
  soup_message_headers_replace (headers, "Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
  soup_message_headers_replace (headers, "Access-Control-Expose-Headers", "X-Fallback-Cookies");
  if (wanted != NULL)
    soup_message_headers_replace (headers, "Access-Control-Allow-Headers", wanted);
}

static gboolean
find_project (BrokerCall *call)
{
  const char *id = broker_call_get_header (call, "X-Appwrite-Project");

  /* A browser that is sent to sign in cannot set a header. */
  if (id == NULL)
    id = broker_call_get_query (call, "project");
  call->project = id != NULL ? g_hash_table_lookup (call->broker->projects, id) : NULL;
  if (call->project == NULL)
    broker_call_fail (call, SOUP_STATUS_NOT_FOUND, "project_not_found",
                      "Project with the requested ID could not be found. This broker's is \"%s\".",
                      call->broker->project->id);
  return call->project != NULL;
}

static void
get_version (BrokerCall *call)
{
  json_object_set_string_member (call->answer, "version", "push-relay-broker " PACKAGE_VERSION);
}

void
broker_rest_serve (Broker *broker, SoupServerMessage *message)
{
  static const BrokerRoute public_routes[] = {{"GET", "/v1/health/version", get_version}, {NULL}};
  static const BrokerRoute *const tables[] = {public_routes,           broker_account_routes,
                                              broker_sign_in_routes,   broker_subscriber_routes,
                                              broker_messaging_routes, NULL};

  if (broker_rest_serve_image (broker, message))
    return;

  g_auto (BrokerCall) call;
  broker_call_init (&call, broker, message);
  allow_local_pages (&call);

  const BrokerRoute *route = broker_call_route (&call, tables);
  if (soup_server_message_get_method (message) == SOUP_METHOD_OPTIONS)
    call.status = SOUP_STATUS_NO_CONTENT;
  else if (route == NULL)
    broker_call_fail (&call, SOUP_STATUS_NOT_FOUND, "general_route_not_found",
                      "The local broker has no such route. Its endpoint ends in /v1, and "
                      "push-relay-broker(1) lists its calls.");
  else if (route == public_routes ||
           (find_project (&call) && broker_call_read_body (&call, route->fields)))
    route->handle (&call);
}
