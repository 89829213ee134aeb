/* Setting a TLS database would replace the system's, so ca-file is asked only about a certificate
 * that the system has turned down. */
#include "net/verifier.h"

#include "config/config-file.h"
#include "net/failure.h"
#include "net/trust-store.h"

struct RelayVerifier {
  char *ca_file;             /* (owned) (nullable) */
  char *config_problem;      /* (owned) (nullable) */
  GTlsCertificate *accepted; /* (owned) (nullable): by ca-file */
  char *refusal;             /* (owned) (nullable) */
  gboolean holds_store;
};

typedef struct {
  RelayVerifier *verifier;      /* (owned) */
  GIOStream *stream;            /* (owned) */
  GSocketConnectable *identity; /* (owned) */
  gboolean holds_store;
} Handshake;

RelayVerifier *
relay_verifier_new (const char *ca_file, const char *config_problem)
{
  RelayVerifier *self = g_atomic_rc_box_new0 (RelayVerifier);

  self->ca_file = ca_file ? g_canonicalize_filename (ca_file, NULL) : NULL;
  self->config_problem = g_strdup (config_problem);
  return self;
}

RelayVerifier *
relay_verifier_ref (RelayVerifier *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RelayVerifier *self = data;

  if (self->holds_store)
    relay_trust_store_release ();
  g_free (self->ca_file);
  g_free (self->config_problem);
  g_clear_object (&self->accepted);
  g_free (self->refusal);
}

void
relay_verifier_unref (RelayVerifier *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const char *
relay_verifier_get_refusal (RelayVerifier *self)
{
  return self->refusal;
}

/* `faults` are those that the system's trust store has found. */
static gboolean
accept_by_ca_file (RelayVerifier *self, GTlsCertificate *chain, const char *host,
                   GTlsCertificateFlags faults)
{
  g_autoptr (GSocketConnectable) identity = g_network_address_new (host, 0);
  g_autoptr (GTlsDatabase) anchors = NULL;
  g_autoptr (GError) error = NULL;

  if ((faults & RELAY_UNTRUSTED_ISSUER) && self->ca_file &&
      relay_config_check_ca_file (self->ca_file, &error))
    anchors = g_tls_file_database_new (self->ca_file, &error);
  if (anchors)
    faults =
        g_tls_database_verify_chain (anchors, chain, G_TLS_DATABASE_PURPOSE_AUTHENTICATE_SERVER,
                                     identity, NULL, G_TLS_DATABASE_VERIFY_NONE, NULL, NULL);
  if (anchors && faults == 0) {
    g_set_object (&self->accepted, chain);
    return TRUE;
  }

  g_free (self->refusal);
  self->refusal = relay_reason_for_certificate (chain, host, faults, self->ca_file,
                                                error ? error->message : self->config_problem);
  return FALSE;
}

static gboolean
on_connection_certificate (GTlsClientConnection *connection, GTlsCertificate *chain,
                           GTlsCertificateFlags faults, gpointer self)
{
  GSocketConnectable *identity = g_tls_client_connection_get_server_identity (connection);

  return accept_by_ca_file (self, chain,
                            g_network_address_get_hostname (G_NETWORK_ADDRESS (identity)), faults);
}

/* A resumed session is accepted unasked, although the certificate may have expired or left ca-file
 * since. Its faults are still worked out. */
static gboolean
is_still_acceptable (RelayVerifier *self, GTlsConnection *connection)
{
  GTlsCertificateFlags faults = g_tls_connection_get_peer_certificate_errors (connection);
  GTlsCertificate *chain = g_tls_connection_get_peer_certificate (connection);

  if (faults == 0 || (chain && chain == self->accepted))
    return TRUE;
  return chain &&
         on_connection_certificate (G_TLS_CLIENT_CONNECTION (connection), chain, faults, self);
}

static void
handshake_free (gpointer data)
{
  Handshake *handshake = data;

  if (handshake->holds_store)
    relay_trust_store_release ();
  relay_verifier_unref (handshake->verifier);
  g_object_unref (handshake->stream);
  g_object_unref (handshake->identity);
  g_free (handshake);
}

static void
on_handshake_done (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Handshake *handshake = g_task_get_task_data (task);
  GTlsConnection *connection = G_TLS_CONNECTION (source);
  GError *error = NULL;
  gboolean done = g_tls_connection_handshake_finish (connection, result, &error);

  g_signal_handlers_disconnect_by_data (connection, handshake->verifier);
  g_tls_connection_set_database (connection, NULL);
  if (!done)
    g_task_return_error (task, error);
  else if (!is_still_acceptable (handshake->verifier, connection))
    g_task_return_new_error (task, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE, "Bad certificate");
  else
    g_task_return_pointer (task, g_object_ref (connection), g_object_unref);
}

static void
on_connection_made (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GTask) task = user_data;
  Handshake *handshake = g_task_get_task_data (task);
  GError *error = NULL;
  g_autoptr (GTlsConnection) connection = g_task_propagate_pointer (G_TASK (result), &error);

  if (!connection) {
    g_task_return_error (task, error);
    return;
  }
  g_signal_connect (connection, "accept-certificate", G_CALLBACK (on_connection_certificate),
                    handshake->verifier);
  g_tls_connection_handshake_async (connection, G_PRIORITY_DEFAULT, g_task_get_cancellable (task),
                                    on_handshake_done, g_object_ref (task));
}

/* On a thread, since a new connection reads all of the system's certificates. */
static void
make_connection (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Handshake *handshake = data;
  GError *error = NULL;
  GIOStream *connection = NULL;

  relay_trust_store_hold ();
  handshake->holds_store = TRUE;
  connection = g_tls_client_connection_new (handshake->stream, handshake->identity, &error);
  if (connection)
    g_task_return_pointer (task, connection, g_object_unref);
  else
    g_task_return_error (task, error);
}

void
relay_verifier_handshake_async (RelayVerifier *self, GIOStream *stream,
                                GSocketConnectable *identity, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer user_data)
{
  GTask *task = g_task_new (NULL, cancellable, callback, user_data);
  g_autoptr (GTask) making = g_task_new (NULL, cancellable, on_connection_made, task);
  Handshake handshake = {relay_verifier_ref (self), g_object_ref (stream), g_object_ref (identity)};

  g_task_set_task_data (task, g_memdup2 (&handshake, sizeof handshake), handshake_free);
  g_task_set_task_data (making, g_task_get_task_data (task), NULL);
  g_task_run_in_thread (making, make_connection);
}

GIOStream *
relay_verifier_handshake_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}

static gboolean
on_message_certificate (SoupMessage *message, GTlsCertificate *chain, GTlsCertificateFlags faults,
                        gpointer self)
{
  return accept_by_ca_file (self, chain, g_uri_get_host (soup_message_get_uri (message)), faults);
}

static void
on_message_event (SoupMessage *message, GSocketClientEvent event, GIOStream *connection,
                  gpointer self)
{
  g_autoptr (GIOStream) base = NULL;

  if (event != G_SOCKET_CLIENT_TLS_HANDSHAKED ||
      is_still_acceptable (self, G_TLS_CONNECTION (connection)))
    return;
  /* So that not a byte of the request leaves. */
  g_object_get (connection, "base-io-stream", &base, NULL);
  g_io_stream_close (base, NULL, NULL);
}

static void
release_verifier (gpointer self, GClosure *closure)
{
  relay_verifier_unref (self);
}

static void
hold_store (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  relay_trust_store_hold ();
  g_task_return_boolean (task, TRUE);
}

void
relay_verifier_prepare_message_async (RelayVerifier *self, SoupMessage *message,
                                      GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, callback, user_data);

  g_signal_connect_data (message, "accept-certificate", G_CALLBACK (on_message_certificate),
                         relay_verifier_ref (self), release_verifier, G_CONNECT_DEFAULT);
  g_signal_connect (message, "network-event", G_CALLBACK (on_message_event), self);
  self->holds_store = TRUE;
  g_task_set_task_data (task, relay_verifier_ref (self), (GDestroyNotify) relay_verifier_unref);
  g_task_run_in_thread (task, hold_store);
}
