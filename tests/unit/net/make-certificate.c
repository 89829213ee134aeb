/* Makes test certificates with OpenSSL. */
#include "make-certificate.h"

#include <glib/gstdio.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#define DAY (24L * 60 * 60)

static X509 *
sign (EVP_PKEY *key, const char *name, int days)
{
  X509 *x509 = X509_new ();
  X509_NAME *subject = X509_get_subject_name (x509);
  X509_EXTENSION *extension = X509V3_EXT_conf_nid (NULL, NULL, NID_subject_alt_name, name);

  X509_set_version (x509, X509_VERSION_3);
  ASN1_INTEGER_set (X509_get_serialNumber (x509), g_random_int_range (1, G_MAXINT32));
  X509_gmtime_adj (X509_getm_notBefore (x509), -10 * DAY);
  X509_gmtime_adj (X509_getm_notAfter (x509), days * DAY);
  X509_NAME_add_entry_by_txt (subject, "O", MBSTRING_ASC, (const guchar *) "Test", -1, -1, 0);
  X509_set_issuer_name (x509, subject);
  X509_set_pubkey (x509, key);
  X509_add_ext (x509, extension, -1);
  X509_EXTENSION_free (extension);
  g_assert_cmpint (X509_sign (x509, key, EVP_sha256 ()), >, 0);
  return x509;
}

Certificate *
certificate_new (const char *name, int days)
{
  Certificate *self = g_new0 (Certificate, 1);
  EVP_PKEY *key = EVP_PKEY_Q_keygen (NULL, NULL, "EC", "P-256");
  X509 *x509 = sign (key, name, days);
  FILE *file = fdopen (g_file_open_tmp ("push-relay-XXXXXX.pem", &self->file, NULL), "w");
  g_autoptr (GError) error = NULL;

  PEM_write_X509 (file, x509);
  PEM_write_PrivateKey (file, key, NULL, NULL, 0, NULL, NULL);
  fclose (file);
  X509_free (x509);
  EVP_PKEY_free (key);

  self->tls = g_tls_certificate_new_from_file (self->file, &error);
  g_assert_no_error (error);
  return self;
}

void
certificate_free (Certificate *self)
{
  g_unlink (self->file);
  g_free (self->file);
  g_object_unref (self->tls);
  g_free (self);
}
