/* Accepts clients, and turns them into streams or REST calls. */
#include "listener.h"

#include "mqtt-dispatch.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

#define MAX_REQUEST_SIZE (4 * 1024 * 1024)

static void
send_at_once (GSocket *socket)
{
  g_socket_set_option (socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
}

static void
on_mqtt_client (GSocket *socket, GIOStream *stream, gpointer data)
{
  const BrokerListener *self = data;

  send_at_once (socket);
  broker_serve_mqtt (self->broker, broker_stream_new_tcp (socket, stream));
}

static void
on_http_client (GSocket *socket, GIOStream *stream, gpointer data)
{
  const BrokerListener *self = data;

  send_at_once (socket);
  broker_serve_http (self->server, socket, stream);
}

static void
on_upgraded (BrokerListener *self, SoupServerMessage *message)
{
  g_autoptr (GSocket) socket = g_object_ref (broker_request_get_socket (message));
  g_autoptr (GUri) uri = g_uri_ref (soup_server_message_get_uri (message));
  g_autoptr (GIOStream) stream = soup_server_message_steal_connection (message);

  broker_serve_mqtt (self->broker, broker_stream_new_websocket (socket, stream, uri));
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

  broker_journal_count_upgrade (&self->broker->journal);
  /* It says "close", to which the handshake would only add "Upgrade". */
  soup_message_headers_remove (soup_server_message_get_response_headers (message), "Connection");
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
  else if (soup_message_headers_get_content_length (headers) > MAX_REQUEST_SIZE)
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
    broker_rest_faults_serve (self->rest, message);
}

static gboolean
open_port (BrokerPort *port, const char *option, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (broker_port_open (port, &cause))
    return TRUE;

  gboolean is_port =
      cause->code == G_IO_ERROR_ADDRESS_IN_USE || cause->code == G_IO_ERROR_PERMISSION_DENIED;
  g_set_error (error, cause->domain, cause->code, "%s. Choose another with %s.", cause->message,
               is_port ? option : "--address");
  return FALSE;
}

gboolean
broker_listener_start (BrokerListener *self, GError **error)
{
  return open_port (&self->http, "--port", error) && open_port (&self->mqtt, "--mqtt-port", error);
}

static void
drop_clients (BrokerListener *self)
{
  soup_server_disconnect (self->server);
  broker_drop_connections (self->broker);
}

gboolean
broker_listener_stop (BrokerListener *self, GError **error)
{
  gboolean paused =
      broker_port_pause (&self->http, error) && broker_port_pause (&self->mqtt, error);

  drop_clients (self);
  return paused;
}

BrokerListener *
broker_listener_new (Broker *broker, GInetAddress *address, GTlsCertificate *certificate,
                     guint16 http_port, guint16 mqtt_port)
{
  BrokerListener *self = g_new0 (BrokerListener, 1);

  self->broker = broker;
  g_set_object (&self->certificate, certificate);
  self->http = (BrokerPort){g_inet_socket_address_new (address, http_port), certificate,
                            on_http_client, self};
  self->mqtt = (BrokerPort){g_inet_socket_address_new (address, mqtt_port), certificate,
                            on_mqtt_client, self};
  self->rest = broker_rest_faults_new (broker);
  self->server = broker_http_server_new ();
  soup_server_add_early_handler (self->server, NULL, on_request_headers, NULL, NULL);
  soup_server_add_handler (self->server, NULL, on_request, self, NULL);
  return self;
}

void
broker_listener_free (BrokerListener *self)
{
  broker_port_clear (&self->http);
  broker_port_clear (&self->mqtt);
  drop_clients (self);
  broker_rest_faults_free (self->rest);
  g_object_unref (self->server);
  g_clear_object (&self->certificate);
  g_free (self);
}
