/* Chooses the transport for a URL. */
#include "net/connector.h"

#include "appwrite/endpoint.h"
#include "net/http-client.h"
#include "net/websocket.h"

typedef struct {
  RelayConnector connector;
  RelayTrust *trust;     /* (owned) */
  GHashTable *lingering; /* (owned) */
} NetConnector;

static GSocketConnectable *
new_address (const char *url, GUri *uri, const char *scheme)
{
  int port = g_uri_get_port (uri);

  return g_object_new (G_TYPE_NETWORK_ADDRESS, "scheme", scheme, "hostname", g_uri_get_host (uri),
                       "port", port > 0 ? port : appwrite_push_url_get_default_port (url), NULL);
}

static RelayTransport *
dial (RelayConnector *connector, const char *url, const RelayTransportEvents *events,
      gpointer user_data)
{
  NetConnector *self = (NetConnector *) connector;
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  gboolean secure = appwrite_push_url_is_secure (url);
  gboolean is_websocket = g_str_has_prefix (url, "ws");

  /* Proxy settings have no entry for WebSockets: like a browser, use the one for the web. */
  const char *web_scheme = secure ? "https" : "http";
  g_autoptr (GSocketConnectable) address =
      new_address (url, uri, is_websocket ? web_scheme : g_uri_get_scheme (uri));
  RelaySocketOptions options = {address, secure, self->trust, self->lingering};

  return is_websocket ? relay_websocket_new (uri, &options, events, user_data)
                      : relay_socket_new (&options, events, user_data);
}

static RelayHttpCall *
send_request (RelayConnector *connector, const RelayHttpRequest *request,
              RelayHttpCallback callback, gpointer user_data)
{
  return relay_http_client_send (request, ((NetConnector *) connector)->trust, callback, user_data);
}

RelayConnector *
relay_net_connector_new (const char *ca_file, GError **error)
{
  RelayTrust *trust = relay_trust_new (ca_file, error);

  if (!trust)
    return NULL;

  NetConnector *self = g_new0 (NetConnector, 1);
  self->connector.connect = dial;
  self->connector.request = send_request;
  self->trust = trust;
  self->lingering = g_hash_table_new (NULL, NULL);
  return &self->connector;
}

void
relay_net_connector_free (RelayConnector *connector)
{
  NetConnector *self = (NetConnector *) connector;

  g_list_free_full (g_hash_table_get_keys (self->lingering), (GDestroyNotify) relay_socket_abandon);
  g_hash_table_unref (self->lingering);
  relay_trust_unref (self->trust);
  g_free (self);
}
