/* Chooses the transport for a URL, and gives each attempt the current settings. */
#include "net/connector.h"

#include "appwrite/endpoint.h"
#include "net/http-client.h"
#include "net/proxy.h"
#include "net/websocket.h"

typedef struct {
  RelayConnector connector;
  RelayLiveConfig *config; /* (nullable) */
  RelayConfig fixed;       /* the settings without a `config` */
  GHashTable *lingering;   /* (owned) */
  GHashTable *scopes;      /* (owned): as in RelaySocketOptions */
  SoupSession *shared;     /* (weak) (nullable): of the repeatable requests */
} NetConnector;

static const RelayConfig *
read_settings (NetConnector *self)
{
  return self->config ? relay_live_config_read (self->config) : &self->fixed;
}

static RelayVerifier *
new_verifier (NetConnector *self)
{
  const char *ca_file = read_settings (self)->ca_file;

  return relay_verifier_new (ca_file,
                             self->config ? relay_live_config_get_problem (self->config) : NULL);
}

static RelayTransport *
dial (RelayConnector *connector, const char *url, const RelayTransportEvents *events,
      gpointer user_data)
{
  NetConnector *self = (NetConnector *) connector;
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED, NULL);
  g_autoptr (GSocketConnectable) address = relay_proxy_address_for_url (url);
  g_autoptr (RelayVerifier) verifier =
      appwrite_push_url_is_secure (url) ? new_verifier (self) : NULL;
  RelaySocketOptions options = {address, verifier, self->lingering, self->scopes};

  return g_str_has_prefix (url, "ws") ? relay_websocket_new (uri, &options, events, user_data)
                                      : relay_socket_new (&options, events, user_data);
}

/* The most private scope that a request for that broker's account may reach. */
static RelayScope
get_reach (NetConnector *self, const char *broker_url)
{
  g_autoptr (GSocketConnectable) broker = relay_proxy_address_for_url (broker_url);
  const char *host = broker ? g_network_address_get_hostname (G_NETWORK_ADDRESS (broker)) : "";
  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (host);
  gpointer scope;

  if (g_hash_table_lookup_extended (self->scopes, host, NULL, &scope))
    return GPOINTER_TO_UINT (scope);
  return address ? relay_address_get_scope (address) : RELAY_SCOPE_PUBLIC;
}

static RelayHttpCall *
send_request (RelayConnector *connector, const RelayHttpRequest *request,
              RelayHttpCallback callback, gpointer user_data)
{
  NetConnector *self = (NetConnector *) connector;
  g_autoptr (RelayVerifier) verifier = new_verifier (self);
  /* The scope is checked as a connection is made, so such a request must make its own. */
  RelayHttpOptions options = {
      verifier, request->repeatable && !request->broker_url ? &self->shared : NULL,
      request->broker_url ? get_reach (self, request->broker_url) : RELAY_SCOPE_LOOPBACK};

  return relay_http_client_send (request, &options, callback, user_data);
}

static guint
get_keep_alive (RelayConnector *connector)
{
  return read_settings ((NetConnector *) connector)->keep_alive;
}

RelayConnector *
relay_net_connector_new_with_config (RelayLiveConfig *config)
{
  NetConnector *self = g_new0 (NetConnector, 1);

  self->connector = (RelayConnector){dial, send_request, get_keep_alive};
  self->config = config;
  self->fixed.keep_alive = RELAY_DEFAULT_KEEP_ALIVE;
  self->lingering = g_hash_table_new (NULL, NULL);
  self->scopes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return &self->connector;
}

RelayConnector *
relay_net_connector_new (const char *ca_file, GError **error)
{
  if (ca_file && !relay_config_check_ca_file (ca_file, error))
    return NULL;

  RelayConnector *connector = relay_net_connector_new_with_config (NULL);
  ((NetConnector *) connector)->fixed.ca_file = g_strdup (ca_file);
  return connector;
}

void
relay_net_connector_free (RelayConnector *connector)
{
  NetConnector *self = (NetConnector *) connector;

  g_list_free_full (g_hash_table_get_keys (self->lingering), (GDestroyNotify) relay_socket_abandon);
  g_hash_table_unref (self->lingering);
  g_hash_table_unref (self->scopes);
  g_clear_weak_pointer (&self->shared);
  relay_config_clear (&self->fixed);
  g_free (self);
}
