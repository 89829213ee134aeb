/* Makes and loads the broker's certificate. */
#include "certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#define KEY_FILE "certificate-key.pem"
#define DAY (24L * 60 * 60)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BIO, BIO_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (X509_EXTENSION, X509_EXTENSION_free)

static gboolean
add_extension (X509 *certificate, int id, const char *value)
{
  g_autoptr (X509_EXTENSION) extension = X509V3_EXT_conf_nid (NULL, NULL, id, value);

  return extension != NULL && X509_add_ext (certificate, extension, -1);
}

/* It is no CA, so whoever trusts it trusts its key for these names only. */
static gboolean
fill_in (X509 *certificate, EVP_PKEY *key, const char *address)
{
  g_autofree char *names = g_strconcat ("DNS:localhost,DNS:push.localhost,IP:", address, NULL);
  g_autofree char *id = broker_random_hex (4);
  g_autofree char *title = g_strconcat ("Push Relay local broker ", id, NULL);
  X509_NAME *name = X509_get_subject_name (certificate);

  return X509_set_version (certificate, X509_VERSION_3) &&
         ASN1_INTEGER_set_int64 (X509_get_serialNumber (certificate), g_get_real_time ()) &&
         X509_gmtime_adj (X509_getm_notBefore (certificate), -DAY) &&
         X509_gmtime_adj (X509_getm_notAfter (certificate), 365 * DAY) &&
         X509_NAME_add_entry_by_txt (name, "CN", MBSTRING_ASC, (const guint8 *) title, -1, -1, 0) &&
         X509_set_issuer_name (certificate, name) && X509_set_pubkey (certificate, key) &&
         add_extension (certificate, NID_basic_constraints, "critical,CA:FALSE") &&
         add_extension (certificate, NID_ext_key_usage, "serverAuth") &&
         add_extension (certificate, NID_subject_alt_name, names) &&
         X509_sign (certificate, key, EVP_sha256 ()) > 0;
}

static gboolean
save (const BrokerFolder *folder, const char *name, BIO *pem, GError **error)
{
  char *data = NULL;
  long length = BIO_get_mem_data (pem, &data);
  g_autofree char *text = g_strndup (data, (gsize) length);

  return broker_folder_write (folder, name, text, error);
}

static gboolean
generate (const BrokerFolder *folder, const char *address, GError **error)
{
  g_autoptr (EVP_PKEY) key = EVP_PKEY_Q_keygen (NULL, NULL, "EC", "P-256");
  g_autoptr (X509) certificate = X509_new ();
  g_autoptr (BIO) key_pem = BIO_new (BIO_s_mem ());
  g_autoptr (BIO) certificate_pem = BIO_new (BIO_s_mem ());

  if (key == NULL || certificate == NULL || !fill_in (certificate, key, address) ||
      !PEM_write_bio_PrivateKey (key_pem, key, NULL, NULL, 0, NULL, NULL) ||
      !PEM_write_bio_X509 (certificate_pem, certificate)) {
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "OpenSSL could not make a certificate.");
    return FALSE;
  }
  return save (folder, KEY_FILE, key_pem, error) &&
         save (folder, BROKER_CERTIFICATE_FILE, certificate_pem, error);
}

GTlsCertificate *
broker_certificate_load (const BrokerFolder *folder, const char *address, GError **error)
{
  g_autofree char *path = broker_folder_build_path (folder, BROKER_CERTIFICATE_FILE);
  g_autofree char *key_path = broker_folder_build_path (folder, KEY_FILE);
  g_autoptr (GSocketConnectable) identity = g_network_address_new (address, 0);
  g_autoptr (GTlsCertificate) kept = g_tls_certificate_new_from_files (path, key_path, NULL);

  if (kept != NULL && g_tls_certificate_verify (kept, identity, NULL) == 0)
    return g_steal_pointer (&kept);
  if (!generate (folder, address, error))
    return NULL;
  return g_tls_certificate_new_from_files (path, key_path, error);
}
