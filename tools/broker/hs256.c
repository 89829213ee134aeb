/* JSON Web Tokens signed with HMAC-SHA256. */
#include "hs256.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <string.h>

static void
append_base64url (GString *text, const void *data, gsize length)
{
  g_autofree char *encoded = g_base64_encode (data, length);

  g_strdelimit (encoded, "+", '-');
  g_strdelimit (encoded, "/", '_');
  g_string_append_len (text, encoded, (gssize) strcspn (encoded, "="));
}

static char *
decode_base64url (const char *text, gsize length)
{
  g_autofree char *padded =
      g_strdup_printf ("%.*s%.*s", (int) length, text, (int) (-length % 4), "===");
  gsize decoded_length = 0;

  g_strdelimit (padded, "-", '+');
  g_strdelimit (padded, "_", '/');
  g_autofree guchar *decoded = g_base64_decode (padded, &decoded_length);
  return g_strndup ((const char *) decoded, decoded_length);
}

static void
append_signature (GString *token, const guint8 *key, gsize key_length)
{
  guint8 digest[EVP_MAX_MD_SIZE];
  unsigned int length = 0;

  if (HMAC (EVP_sha256 (), key, (int) key_length, (const guint8 *) token->str, token->len, digest,
            &length) == NULL)
    g_error ("OpenSSL has no HMAC-SHA256");
  g_string_append_c (token, '.');
  append_base64url (token, digest, length);
}

char *
broker_hs256_sign (const char *claims_json, const guint8 *key, gsize key_length)
{
  static const char header[] = "{\"typ\":\"JWT\",\"alg\":\"HS256\"}";
  GString *token = g_string_new (NULL);

  append_base64url (token, header, strlen (header));
  g_string_append_c (token, '.');
  append_base64url (token, claims_json, strlen (claims_json));
  append_signature (token, key, key_length);
  return g_string_free (token, FALSE);
}

/* The header is signed but never read, so a token cannot choose its own algorithm. */
char *
broker_hs256_verify (const char *token, const guint8 *key, gsize key_length)
{
  const char *first_dot = strchr (token, '.');
  const char *last_dot = strrchr (token, '.');

  if (first_dot == last_dot)
    return NULL;

  g_autoptr (GString) expected = g_string_new_len (token, last_dot - token);
  append_signature (expected, key, key_length);
  if (expected->len != strlen (token) || CRYPTO_memcmp (expected->str, token, expected->len) != 0)
    return NULL;
  return decode_base64url (first_dot + 1, (gsize) (last_dot - first_dot - 1));
}
