/* Connects, then reads and writes without ever blocking or hogging the main loop. */
#include "config.h"

#include "net/socket.h"

#include "net/failure.h"
#include "net/proxy.h"

#include <glib/gi18n-lib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#define READ_SIZE ((gsize) 16 * 1024) /* the largest TLS record */
#define MAX_BACKLOG_SIZE ((gsize) 16 * 1024 * 1024)
#define LINGER_MS 2000

/* Counted, since an event may close it and a connect may outlive it. */
typedef struct {
  RelayTransport transport;
  RelayTransportEvents events;
  gpointer user_data;
  GHashTable *lingering;       /* (owned) */
  GHashTable *scopes;          /* (owned) */
  GCancellable *cancellable;   /* (owned) */
  GMainContext *context;       /* (owned) */
  GSocketConnectable *address; /* (owned) */
  RelayVerifier *verifier;     /* (owned) (nullable) */
  GError *error;               /* (owned) (nullable): why it could not connect */

  GIOStream *stream; /* (owned): from opening until it is lost */
  GSocket *socket;   /* (owned): the one under the stream */
  GSource *reader;   /* (owned) (nullable) */
  GSource *writer;   /* (owned) (nullable) */
  GSource *linger;   /* (owned) (nullable) */
  /* GBytes (owned). A TLS write that would block must be tried again from the same buffer, so they
   * are never moved or joined. */
  GQueue backlog;
  gsize backlog_size;
  gsize written; /* of the first */
  gboolean proxied;
  gboolean overflowed;
  gboolean closed;
} Socket;

static void
clear (gpointer data)
{
  Socket *self = data;

  g_hash_table_unref (self->lingering);
  g_hash_table_unref (self->scopes);
  g_object_unref (self->cancellable);
  g_main_context_unref (self->context);
  g_object_unref (self->address);
  g_clear_pointer (&self->verifier, relay_verifier_unref);
  g_clear_error (&self->error);
}

static void
socket_unref (Socket *self)
{
  g_rc_box_release_full (self, clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Socket, socket_unref)

static GSource *
start_source (Socket *self, GSource *source, GSourceFunc func)
{
  g_source_set_callback (source, func, self, NULL);
  g_source_attach (source, self->context);
  return source;
}

static void
stop_source (GSource **source)
{
  if (*source)
    g_source_destroy (*source);
  g_clear_pointer (source, g_source_unref);
}

static void
stop_writing (Socket *self)
{
  stop_source (&self->writer);
  g_queue_clear_full (&self->backlog, (GDestroyNotify) g_bytes_unref);
  self->backlog_size = self->written = 0;
}

static void
disconnect (Socket *self)
{
  stop_writing (self);
  stop_source (&self->reader);
  stop_source (&self->linger);
  /* First, so that the TLS goodbye cannot block on a peer that does not read. Closing it here
   * would have the OpenSSL back end wait on a closed socket. */
  if (self->socket)
    g_socket_shutdown (self->socket, TRUE, TRUE, NULL);
  g_clear_object (&self->socket);
  g_clear_object (&self->stream);
}

void
relay_socket_abandon (RelayTransport *transport)
{
  Socket *self = (Socket *) transport;

  disconnect (self);
  g_hash_table_remove (self->lingering, self);
  socket_unref (self);
}

static void
lose (Socket *self, const char *reason)
{
  if (self->closed) {
    relay_socket_abandon (&self->transport);
    return;
  }
  disconnect (self);
  self->events.lost (reason, self->user_data);
}

/* Returns how much it has read. */
static gsize
read_once (Socket *self, GPollableInputStream *input)
{
  guint8 buffer[READ_SIZE];
  g_autoptr (GError) error = NULL;
  gssize count =
      g_pollable_input_stream_read_nonblocking (input, buffer, sizeof buffer, NULL, &error);

  if (count > 0) {
    if (!self->closed)
      self->events.received (buffer, (gsize) count, self->user_data);
    return (gsize) count;
  }
  if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)) {
    g_autofree char *reason = relay_reason_for_loss (error);
    lose (self, reason);
  }
  return 0;
}

static gboolean
on_readable (GObject *input, gpointer user_data)
{
  g_autoptr (Socket) self = g_rc_box_acquire (user_data);

  if (self->overflowed) {
    lose (self, _ ("The server has stopped reading."));
    return G_SOURCE_REMOVE;
  }

  gsize total = 0;
  gsize count = 0;
  do {
    count = read_once (self, G_POLLABLE_INPUT_STREAM (input));
    total += count;
  } while (count > 0 && self->reader && total < RELAY_BYTES_PER_TURN);

  /* A broker that leaves Nagle's algorithm on, as Mosquitto does, sends its next answers only once
   * these are acknowledged, which the kernel would put off for 40 ms. */
  if (self->socket)
    g_socket_set_option (self->socket, IPPROTO_TCP, TCP_QUICKACK, 1, NULL);
  return G_SOURCE_CONTINUE;
}

static void
socket_set_paused (RelayTransport *transport, gboolean paused)
{
  Socket *self = (Socket *) transport;

  if (paused) {
    stop_source (&self->reader);
  } else if (self->stream && !self->reader) {
    GPollableInputStream *input =
        G_POLLABLE_INPUT_STREAM (g_io_stream_get_input_stream (self->stream));

    self->reader = start_source (self, g_pollable_input_stream_create_source (input, NULL),
                                 G_SOURCE_FUNC (on_readable));
    if (self->overflowed)
      g_source_set_ready_time (self->reader, 0);
  }
}

static GPollableOutputStream *
get_output (Socket *self)
{
  return G_POLLABLE_OUTPUT_STREAM (g_io_stream_get_output_stream (self->stream));
}

/* Returns whether all is dealt with. That is so after an error too: the reader reports the loss,
 * after it has read what the broker sent. */
static gboolean
write_backlog (Socket *self)
{
  while (self->backlog.length > 0) {
    g_autoptr (GError) error = NULL;
    gsize length = 0;
    const guint8 *data = g_bytes_get_data (self->backlog.head->data, &length);
    gssize count = g_pollable_output_stream_write_nonblocking (
        get_output (self), data + self->written, length - self->written, NULL, &error);

    if (count < 0)
      return !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK);
    self->backlog_size -= (gsize) count;
    self->written += (gsize) count;
    if (self->written == length) {
      g_bytes_unref (g_queue_pop_head (&self->backlog));
      self->written = 0;
    }
  }
  return TRUE;
}

static void
hang_up_when_written (Socket *self)
{
  if (self->closed && !self->writer)
    g_socket_shutdown (self->socket, FALSE, TRUE, NULL);
}

static gboolean
on_writable (GObject *output, gpointer self)
{
  if (write_backlog (self)) {
    stop_writing (self);
    hang_up_when_written (self);
  }
  return G_SOURCE_CONTINUE;
}

static void
socket_send (RelayTransport *transport, GBytes *bytes)
{
  Socket *self = (Socket *) transport;

  if (!self->stream || self->overflowed || g_bytes_get_size (bytes) == 0)
    return;

  g_queue_push_tail (&self->backlog, g_bytes_ref (bytes));
  self->backlog_size += g_bytes_get_size (bytes);
  if (!self->writer && write_backlog (self)) {
    stop_writing (self);
  } else if (self->backlog_size > MAX_BACKLOG_SIZE) {
    /* No event may come from inside a call, so this too is for the reader to report. */
    stop_writing (self);
    self->overflowed = TRUE;
    if (self->reader)
      g_source_set_ready_time (self->reader, 0);
  } else if (!self->writer) {
    self->writer =
        start_source (self, g_pollable_output_stream_create_source (get_output (self), NULL),
                      G_SOURCE_FUNC (on_writable));
  }
}

static gboolean
on_lingered (gpointer user_data)
{
  relay_socket_abandon (user_data);
  return G_SOURCE_REMOVE;
}

/* Closing a descriptor that has unread input resets the connection, and our last bytes may go down
 * with it. So it stays, and discards what comes, until the peer hangs up too. */
static void
socket_close (RelayTransport *transport)
{
  Socket *self = (Socket *) transport;

  self->closed = TRUE;
  g_cancellable_cancel (self->cancellable);
  if (!self->stream) {
    socket_unref (self);
    return;
  }

  g_hash_table_add (self->lingering, self);
  self->linger = start_source (self, g_timeout_source_new (LINGER_MS), on_lingered);
  socket_set_paused (transport, FALSE);
  hang_up_when_written (self);
}

/* Takes `stream`. */
static void
open_stream (Socket *self, GIOStream *stream)
{
  self->stream = stream;
  if (self->closed) {
    disconnect (self);
    return;
  }
  socket_set_paused (&self->transport, FALSE);
  self->events.opened (self->user_data);
}

/* Takes `reason`. */
static void
fail_to_open (Socket *self, char *reason)
{
  disconnect (self);
  if (!self->closed)
    self->events.lost (reason, self->user_data);
  g_free (reason);
}

static void
on_handshake_done (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Socket) self = user_data;
  GIOStream *stream = relay_verifier_handshake_finish (result, &self->error);
  const char *refusal = relay_verifier_get_refusal (self->verifier);

  if (stream)
    open_stream (self, stream);
  else
    fail_to_open (self,
                  refusal ? g_strdup (refusal) : relay_reason_for_connecting (self->error, NULL));
}

static void
on_proxy_known (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Socket) self = user_data;
  g_autofree char *proxy = relay_proxy_look_up_finish (result);

  fail_to_open (self, relay_reason_for_connecting (self->error, proxy));
}

static void
on_client_event (GSocketClient *client, GSocketClientEvent event, GSocketConnectable *connectable,
                 GIOStream *connection, gpointer self)
{
  ((Socket *) self)->proxied |= event == G_SOCKET_CLIENT_PROXY_NEGOTIATED;
}

/* A proxy hides where the host is. */
static void
note_scope (Socket *self)
{
  const char *host = g_network_address_get_hostname (G_NETWORK_ADDRESS (self->address));
  g_autoptr (GSocketAddress) peer =
      self->proxied ? NULL : g_socket_get_remote_address (self->socket, NULL);

  if (peer)
    g_hash_table_insert (self->scopes, g_strdup (host),
                         GUINT_TO_POINTER (relay_address_get_scope (
                             g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (peer)))));
  else
    g_hash_table_remove (self->scopes, host);
}

static void
on_connected (GObject *client, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (Socket) self = user_data;
  g_autoptr (GSocketConnection) connection =
      g_socket_client_connect_finish (G_SOCKET_CLIENT (client), result, &self->error);

  if (self->closed)
    return;
  if (!connection) {
    relay_proxy_look_up_async (self->address, on_proxy_known, g_rc_box_acquire (self));
    return;
  }

  self->socket = g_object_ref (g_socket_connection_get_socket (connection));
  note_scope (self);
  /* Writes are batched already, and Nagle's algorithm would hold back the next PUBACKs. */
  g_socket_set_option (self->socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
  /* TLS is not left to GSocketClient, so that attempts while offline read no trust store. */
  if (self->verifier)
    relay_verifier_handshake_async (self->verifier, G_IO_STREAM (connection), self->address,
                                    self->cancellable, on_handshake_done, g_rc_box_acquire (self));
  else
    open_stream (self, G_IO_STREAM (g_steal_pointer (&connection)));
}

RelayTransport *
relay_socket_new (const RelaySocketOptions *options, const RelayTransportEvents *events,
                  gpointer user_data)
{
  g_autoptr (GSocketClient) client = g_socket_client_new ();
  Socket *self = g_rc_box_new0 (Socket);

  self->transport = (RelayTransport){socket_send, socket_close, socket_set_paused};
  self->events = *events;
  self->user_data = user_data;
  self->lingering = g_hash_table_ref (options->lingering);
  self->scopes = g_hash_table_ref (options->scopes);
  self->cancellable = g_cancellable_new ();
  self->context = g_main_context_ref_thread_default ();
  self->address = g_object_ref (options->address);
  self->verifier = options->verifier ? relay_verifier_ref (options->verifier) : NULL;
  g_signal_connect (client, "event", G_CALLBACK (on_client_event), self);
  g_socket_client_connect_async (client, self->address, self->cancellable, on_connected,
                                 g_rc_box_acquire (self));
  return &self->transport;
}
