/* A listening socket.
 *
 * HTTP clients come through it too, since the listener of libsoup 3.2 leaks every socket that it
 * accepts. */
#pragma once

#include <libsoup/soup.h>

/* The stream is the socket's, under TLS if the port has a certificate. */
typedef void (*BrokerAcceptFunc) (GSocket *socket, GIOStream *stream, gpointer data);

/* The owner sets the first four and zeroes the rest. */
typedef struct {
  GSocketAddress *address;      /* (owned): once bound, with the number that it got */
  GTlsCertificate *certificate; /* (unowned) (nullable) */
  BrokerAcceptFunc accept;
  gpointer data;
  GSocket *socket;         /* (owned): NULL until bound */
  GSocketService *service; /* (owned): NULL unless open */
} BrokerPort;

gboolean broker_port_open (BrokerPort *self, GError **error);

/* Refuses new clients, but keeps the address from other programs. */
gboolean broker_port_pause (BrokerPort *self, GError **error);
void broker_port_clear (BrokerPort *self);

guint16 broker_port_get_number (const BrokerPort *self);

SoupServer *broker_http_server_new (void);

/* Hands an accepted client to such a server, for one request. */
void broker_serve_http (SoupServer *server, GSocket *socket, GIOStream *stream);

/* The socket of such a client's request. */
GSocket *broker_request_get_socket (SoupServerMessage *message);
