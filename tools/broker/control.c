/* Serves the control socket. */
#include "control.h"

#include "control-routes.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/un.h>

struct BrokerControl {
  char *path;
  BrokerPort port;
  SoupServer *server;
};

static void
on_request (SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer listener)
{
  Broker *broker = ((BrokerListener *) listener)->broker;
  const BrokerRoute *tables[] = {broker_user_routes, broker_setup_routes, broker_fault_routes,
                                 broker_inspection_routes, NULL};
  g_auto (BrokerCall) call;

  broker_call_init (&call, broker, message);
  call.data = listener;

  const BrokerRoute *route = broker_call_route (&call, tables);
  if (route == NULL) {
    broker_call_fail (&call, SOUP_STATUS_NOT_FOUND, "general_route_not_found",
                      "There is no such command. Each is a POST; see push-relay-broker(1).");
  } else if (broker_call_read_body (&call, route->fields)) {
    call.project = broker_ensure_project (broker, broker_call_get_text (&call, "project"));
    route->handle (&call);
  }
}

static void
on_client (GSocket *socket, GIOStream *stream, gpointer server)
{
  broker_serve_http (server, socket, stream);
}

BrokerControl *
broker_control_new (BrokerListener *listener, GError **error)
{
  g_autofree char *path =
      broker_folder_build_path (listener->broker->folder, BROKER_CONTROL_SOCKET);

  /* GLib would cut the path short, and so put the socket somewhere else. */
  if (strlen (path) >= sizeof ((struct sockaddr_un *) NULL)->sun_path) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FILENAME_TOO_LONG,
                 "The path %s is too long for a socket. Choose a shorter --state-dir.", path);
    return NULL;
  }

  g_autoptr (BrokerControl) self = g_new0 (BrokerControl, 1);
  self->path = g_steal_pointer (&path);
  self->server = broker_http_server_new ();
  soup_server_add_handler (self->server, NULL, on_request, listener, NULL);

  /* We hold the folder's lock, so any socket there is left from a crash. */
  g_unlink (self->path);
  self->port = (BrokerPort){g_unix_socket_address_new (self->path), NULL, on_client, self->server};
  return broker_port_open (&self->port, error) ? g_steal_pointer (&self) : NULL;
}

void
broker_control_free (BrokerControl *self)
{
  broker_port_clear (&self->port);
  soup_server_disconnect (self->server);
  g_object_unref (self->server);
  g_unlink (self->path);
  g_free (self->path);
  g_free (self);
}
