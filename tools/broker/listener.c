/* Accepts clients, and turns them into links or REST calls. */
#include "listener.h"

#include "connection.h"
#include "rest.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

#define BACKLOG 1024
#define LARGEST_REQUEST (4 * 1024 * 1024)

static void
open_connection (const BrokerListener *self, BrokerLink *link)
{
  g_socket_set_option (link->socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
  broker_connection_open (self->broker, link);
}

static gboolean
on_tcp_client (BrokerListener *self, GSocketConnection *client)
{
  g_autoptr (GIOStream) stream =
      self->certificate != NULL
          ? g_tls_server_connection_new (G_IO_STREAM (client), self->certificate, NULL)
          : g_object_ref (G_IO_STREAM (client));

  if (stream != NULL)
    open_connection (self, broker_link_new_tcp (g_socket_connection_get_socket (client), stream));
  return TRUE;
}

static void
on_upgraded (BrokerListener *self, SoupServerMessage *message)
{
  g_autoptr (GSocket) socket = g_object_ref (soup_server_message_get_socket (message));
  g_autoptr (GUri) uri = g_uri_ref (soup_server_message_get_uri (message));
  g_autoptr (GIOStream) stream = soup_server_message_steal_connection (message);
  g_autoptr (SoupWebsocketConnection) websocket = soup_websocket_connection_new (
      stream, uri, SOUP_WEBSOCKET_CONNECTION_SERVER, NULL, "mqtt", NULL);

  open_connection (self, broker_link_new_websocket (socket, websocket));
}

static void
refuse_upgrade (SoupServerMessage *message, guint status)
{
  static const char page[] = "<!DOCTYPE html><title>Not a broker</title>\n";

  if (SOUP_STATUS_IS_REDIRECTION (status))
    soup_server_message_set_redirect (message, status, "/elsewhere");
  else
    soup_server_message_set_status (message, status, NULL);
  soup_server_message_set_response (message, "text/html", SOUP_MEMORY_STATIC, page, strlen (page));
}

/* Done by hand, since only the message knows the socket that a fault must cut. */
static void
upgrade (BrokerListener *self, SoupServerMessage *message)
{
  const char *offered = soup_message_headers_get_list (
      soup_server_message_get_request_headers (message), "Sec-WebSocket-Protocol");
  const char *protocols[] = {"mqtt", NULL};

  self->broker->journal.upgrades++;
  if (self->broker->settings.refuse_upgrade != 0) {
    refuse_upgrade (message, self->broker->settings.refuse_upgrade);
  } else if (offered == NULL || !soup_header_contains (offered, "mqtt")) {
    broker_journal_add_violation (&self->broker->journal,
                                  "a WebSocket without the mqtt subprotocol");
    refuse_upgrade (message, SOUP_STATUS_BAD_REQUEST);
  } else if (soup_websocket_server_process_handshake (message, NULL, (char **) protocols, NULL,
                                                      NULL)) {
    g_signal_connect_swapped (message, "wrote-informational", G_CALLBACK (on_upgraded), self);
  }
}

/* libsoup would keep a body of any size, from anybody. */
static void
on_request_headers (SoupServer *server, SoupServerMessage *message, const char *path,
                    GHashTable *query, gpointer data)
{
  SoupMessageHeaders *headers = soup_server_message_get_request_headers (message);

  if (soup_message_headers_get_encoding (headers) == SOUP_ENCODING_CHUNKED)
    soup_server_message_set_status (message, SOUP_STATUS_LENGTH_REQUIRED, NULL);
  else if (soup_message_headers_get_content_length (headers) > LARGEST_REQUEST)
    soup_server_message_set_status (message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE, NULL);
  else
    return;
  soup_message_body_set_accumulate (soup_server_message_get_request_body (message), FALSE);
}

static void
on_request (SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer data)
{
  BrokerListener *self = data;

  if (soup_message_headers_header_equals (soup_server_message_get_request_headers (message),
                                          "Upgrade", "websocket"))
    upgrade (self, message);
  else
    broker_rest_serve (self->broker, message);
}

static gboolean
bind_port (const BrokerListener *self, BrokerPort *port, GError **error)
{
  if (port->socket != NULL)
    return TRUE;

  g_autoptr (GSocketAddress) wanted = g_inet_socket_address_new (self->address, port->number);
  g_autoptr (GSocket) socket = g_socket_new (g_inet_address_get_family (self->address),
                                             G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, error);
  g_autoptr (GError) cause = NULL;
  if (socket == NULL)
    return FALSE;
  if (!g_socket_bind (socket, wanted, TRUE, &cause)) {
    g_set_error (error, cause->domain, cause->code, "%s. Choose another with %s.", cause->message,
                 cause->code == G_IO_ERROR_ADDRESS_IN_USE ||
                         cause->code == G_IO_ERROR_PERMISSION_DENIED
                     ? port->option
                     : "--address");
    return FALSE;
  }

  g_autoptr (GSocketAddress) bound = g_socket_get_local_address (socket, error);
  if (bound == NULL)
    return FALSE;
  port->number = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));
  port->socket = g_steal_pointer (&socket);
  g_socket_set_listen_backlog (port->socket, BACKLOG);
  return TRUE;
}

static gboolean
listen_on_port (const BrokerListener *self, BrokerPort *port, GError **error)
{
  return bind_port (self, port, error) && g_socket_listen (port->socket, error);
}

gboolean
broker_listener_start (BrokerListener *self, GError **error)
{
  if (self->server != NULL)
    return TRUE;
  if (!listen_on_port (self, &self->http, error) || !listen_on_port (self, &self->mqtt, error))
    return FALSE;

  self->server = soup_server_new ("tls-certificate", self->certificate, NULL);
  soup_server_add_early_handler (self->server, NULL, on_request_headers, NULL, NULL);
  soup_server_add_handler (self->server, NULL, on_request, self, NULL);
  self->service = g_socket_service_new ();
  g_signal_connect_swapped (self->service, "incoming", G_CALLBACK (on_tcp_client), self);
  return soup_server_listen_socket (self->server, self->http.socket,
                                    self->certificate != NULL ? SOUP_SERVER_LISTEN_HTTPS : 0,
                                    error) &&
         g_socket_listener_add_socket (G_SOCKET_LISTENER (self->service), self->mqtt.socket, NULL,
                                       error);
}

static void
close_ports (BrokerListener *self)
{
  if (self->server != NULL) {
    soup_server_disconnect (self->server);
    g_signal_handlers_disconnect_by_data (self->service, self);
    g_socket_service_stop (self->service);
    g_socket_listener_close (G_SOCKET_LISTENER (self->service));
  }
  g_clear_object (&self->server);
  g_clear_object (&self->service);
  g_clear_object (&self->http.socket);
  g_clear_object (&self->mqtt.socket);
  g_ptr_array_set_size (self->broker->connections, 0);
}

gboolean
broker_listener_stop (BrokerListener *self, GError **error)
{
  close_ports (self);
  return bind_port (self, &self->http, error) && bind_port (self, &self->mqtt, error);
}

BrokerListener *
broker_listener_new (Broker *broker, GInetAddress *address, GTlsCertificate *certificate,
                     guint16 http_port, guint16 mqtt_port)
{
  BrokerListener *self = g_new0 (BrokerListener, 1);

  self->broker = broker;
  self->address = g_object_ref (address);
  g_set_object (&self->certificate, certificate);
  self->http = (BrokerPort){"--port", http_port};
  self->mqtt = (BrokerPort){"--mqtt-port", mqtt_port};
  broker->listener = self;
  return self;
}

void
broker_listener_free (BrokerListener *self)
{
  close_ports (self);
  self->broker->listener = NULL;
  g_clear_object (&self->certificate);
  g_object_unref (self->address);
  g_free (self);
}
