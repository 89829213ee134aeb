/* JSON Web Tokens signed with HMAC-SHA256. */
#include "util/hs256.h"

#include "util/base64url.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <string.h>

static void
append_signature (GString *token, const guint8 *key, gsize key_length)
{
  guint8 digest[EVP_MAX_MD_SIZE];
  unsigned int length = 0;

  if (HMAC (EVP_sha256 (), key, (int) key_length, (const guint8 *) token->str, token->len, digest,
            &length) == NULL)
    g_error ("OpenSSL has no HMAC-SHA256");
  g_string_append_c (token, '.');
  relay_base64url_append (token, digest, length);
}

char *
relay_hs256_sign (const char *claims_json, const guint8 *key, gsize key_length)
{
  static const char header[] = "{\"typ\":\"JWT\",\"alg\":\"HS256\"}";
  GString *token = g_string_new (NULL);

  relay_base64url_append (token, header, strlen (header));
  g_string_append_c (token, '.');
  relay_base64url_append (token, claims_json, strlen (claims_json));
  append_signature (token, key, key_length);
  return g_string_free (token, FALSE);
}

/* The header is signed but never read, so a token cannot choose its own algorithm. */
char *
relay_hs256_verify (const char *token, const guint8 *key, gsize key_length)
{
  const char *first_dot = strchr (token, '.');
  const char *last_dot = strrchr (token, '.');

  if (first_dot == last_dot)
    return NULL;

  g_autoptr (GString) expected = g_string_new_len (token, last_dot - token);
  append_signature (expected, key, key_length);
  if (expected->len != strlen (token) || CRYPTO_memcmp (expected->str, token, expected->len) != 0)
    return NULL;

  g_autoptr (GBytes) claims =
      relay_base64url_decode (first_dot + 1, (gsize) (last_dot - first_dot - 1));
  return g_strdup (g_bytes_get_data (claims, NULL));
}
