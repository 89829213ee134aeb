/* A listening socket. */
#include "port.h"

#define BACKLOG 1024
#define SOCKET_KEY "broker-socket"

static gboolean
on_incoming (BrokerPort *self, GSocketConnection *client)
{
  g_autoptr (GIOStream) stream =
      self->certificate != NULL
          ? g_tls_server_connection_new (G_IO_STREAM (client), self->certificate, NULL)
          : g_object_ref (G_IO_STREAM (client));

  if (stream != NULL)
    self->accept (g_socket_connection_get_socket (client), stream, self->data);
  return TRUE;
}

static gboolean
bind_socket (BrokerPort *self, GError **error)
{
  g_autoptr (GSocket) socket =
      g_socket_new (g_socket_address_get_family (self->address), G_SOCKET_TYPE_STREAM,
                    G_SOCKET_PROTOCOL_DEFAULT, error);
  if (socket == NULL || !g_socket_bind (socket, self->address, TRUE, error))
    return FALSE;

  g_autoptr (GSocketAddress) bound = g_socket_get_local_address (socket, error);
  if (bound == NULL)
    return FALSE;
  g_set_object (&self->address, bound);
  g_socket_set_listen_backlog (socket, BACKLOG);
  self->socket = g_steal_pointer (&socket);
  return TRUE;
}

gboolean
broker_port_open (BrokerPort *self, GError **error)
{
  if (self->service != NULL)
    return TRUE;
  if ((self->socket == NULL && !bind_socket (self, error)) ||
      !g_socket_listen (self->socket, error))
    return FALSE;
  self->service = g_socket_service_new ();
  g_signal_connect_swapped (self->service, "incoming", G_CALLBACK (on_incoming), self);
  return g_socket_listener_add_socket (G_SOCKET_LISTENER (self->service), self->socket, NULL,
                                       error);
}

static void
close_socket (BrokerPort *self)
{
  if (self->service != NULL) {
    g_signal_handlers_disconnect_by_data (self->service, self);
    g_socket_service_stop (self->service);
    g_socket_listener_close (G_SOCKET_LISTENER (self->service));
  }
  g_clear_object (&self->service);
  g_clear_object (&self->socket);
}

gboolean
broker_port_pause (BrokerPort *self, GError **error)
{
  close_socket (self);
  return bind_socket (self, error);
}

void
broker_port_clear (BrokerPort *self)
{
  close_socket (self);
  g_clear_object (&self->address);
}

guint16
broker_port_get_number (const BrokerPort *self)
{
  return g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (self->address));
}

/* libsoup closes a stream that it was handed after one response. A client that is not told so sends
 * its next request into the closing connection. */
static void
announce_close (SoupServer *server, SoupServerMessage *message)
{
  soup_message_headers_replace (soup_server_message_get_response_headers (message), "Connection",
                                "close");
}

SoupServer *
broker_http_server_new (void)
{
  SoupServer *server = soup_server_new (NULL, NULL);

  g_signal_connect (server, "request-read", G_CALLBACK (announce_close), NULL);
  return server;
}

/* The socket is attached to the local address, which is all that a request gives access to. */
void
broker_serve_http (SoupServer *server, GSocket *socket, GIOStream *stream)
{
  g_autoptr (GSocketAddress) local = g_socket_get_local_address (socket, NULL);
  g_autoptr (GSocketAddress) remote = g_socket_get_remote_address (socket, NULL);

  if (local == NULL || remote == NULL)
    return;
  g_object_set_data_full (G_OBJECT (local), SOCKET_KEY, g_object_ref (socket), g_object_unref);
  soup_server_accept_iostream (server, stream, local, remote, NULL);
}

GSocket *
broker_request_get_socket (SoupServerMessage *message)
{
  return g_object_get_data (G_OBJECT (soup_server_message_get_local_address (message)), SOCKET_KEY);
}
