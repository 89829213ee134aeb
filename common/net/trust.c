/* Setting a TLS database would replace the system's, so ca-file is asked only about a certificate
 * that the system has turned down. */
#include "config.h"

#include "net/trust.h"

#include <glib/gi18n-lib.h>

struct RelayTrust {
  GTlsDatabase *anchors; /* (owned) (nullable) */
};

static GTlsDatabase *
load_anchors (const char *path, GError **error)
{
  /* A database takes a file without certificates in silence. */
  g_autoptr (GError) cause = NULL;
  g_autolist (GTlsCertificate) certificates = g_tls_certificate_list_new_from_file (path, &cause);

  if (certificates)
    return g_tls_file_database_new (path, error);

  g_autofree char *name = g_filename_display_name (path);
  if (cause)
    g_set_error (error, cause->domain, cause->code, _ ("The ca-file %s cannot be read: %s"), name,
                 cause->message);
  else
    g_set_error (error, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE,
                 _ ("The ca-file %s has no certificate in PEM format."), name);
  return NULL;
}

RelayTrust *
relay_trust_new (const char *ca_file, GError **error)
{
  g_autoptr (RelayTrust) self = g_rc_box_new0 (RelayTrust);

  if (ca_file) {
    g_autofree char *path = g_canonicalize_filename (ca_file, NULL);

    self->anchors = load_anchors (path, error);
    if (!self->anchors)
      return NULL;
  }
  return g_steal_pointer (&self);
}

RelayTrust *
relay_trust_ref (RelayTrust *self)
{
  return g_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  RelayTrust *self = data;

  g_clear_object (&self->anchors);
}

void
relay_trust_unref (RelayTrust *self)
{
  g_rc_box_release_full (self, clear);
}

static gboolean
verify (GTlsDatabase *anchors, GTlsCertificate *chain, GSocketConnectable *identity)
{
  /* Without an identity, GIO would skip the check of the host name. */
  return identity &&
         g_tls_database_verify_chain (anchors, chain, G_TLS_DATABASE_PURPOSE_AUTHENTICATE_SERVER,
                                      identity, NULL, G_TLS_DATABASE_VERIFY_NONE, NULL, NULL) == 0;
}

static gboolean
on_connection_certificate (GTlsClientConnection *connection, GTlsCertificate *chain,
                           GTlsCertificateFlags errors, gpointer anchors)
{
  return verify (anchors, chain, g_tls_client_connection_get_server_identity (connection));
}

static gboolean
on_message_certificate (SoupMessage *message, GTlsCertificate *chain, GTlsCertificateFlags errors,
                        gpointer anchors)
{
  g_autoptr (GSocketConnectable) identity =
      g_network_address_new (g_uri_get_host (soup_message_get_uri (message)), 0);

  return verify (anchors, chain, identity);
}

static void
release_anchors (gpointer anchors, GClosure *closure)
{
  g_object_unref (anchors);
}

static void
apply (RelayTrust *self, gpointer instance, GCallback handler)
{
  if (self->anchors)
    g_signal_connect_data (instance, "accept-certificate", handler, g_object_ref (self->anchors),
                           release_anchors, G_CONNECT_DEFAULT);
}

void
relay_trust_apply_to_connection (RelayTrust *self, GTlsClientConnection *connection)
{
  apply (self, connection, G_CALLBACK (on_connection_certificate));
}

void
relay_trust_apply_to_message (RelayTrust *self, SoupMessage *message)
{
  apply (self, message, G_CALLBACK (on_message_certificate));
}
