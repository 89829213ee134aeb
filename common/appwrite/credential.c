/* Reads the user id and the expiry out of a JWT or a session. */
#include "config.h"

#include "appwrite/credential.h"

#include "push-relay-error.h"
#include "util/base64url.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define MAX_USER_ID_LENGTH 255
#define END_OF_YEAR_9999 G_GINT64_CONSTANT (253402300799)

#define SESSION_COOKIE "a_session_"
#define COOKIE_DELIMITERS "; ,\"\t\r\n"

#define BASE64 G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/"
#define BASE64_URL G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_"

/* Decoders differ on stray characters and on padding in the middle. The broker must not be able to
 * read another user from a credential than we do, so neither is let through. */
static JsonObject *
decode_object (const char *text, gsize length, const char *alphabet)
{
  gsize digits = strspn (text, alphabet);

  if (digits == 0 || digits % 4 == 1 || digits + strspn (text + digits, "=") != length)
    return NULL;

  g_autoptr (GBytes) json = relay_base64url_decode (text, digits);
  return relay_json_parse_object (g_bytes_get_data (json, NULL), g_bytes_get_size (json));
}

static JsonObject *
decode_jwt (const char *jwt)
{
  const char *first_dot = strchr (jwt, '.');
  const char *second_dot = first_dot ? strchr (first_dot + 1, '.') : NULL;

  if (!second_dot || strchr (second_dot + 1, '.') || jwt[strspn (jwt, BASE64_URL ".=")] != '\0')
    return NULL;
  return decode_object (first_dot + 1, (gsize) (second_dot - first_dot - 1), BASE64_URL);
}

static gint64
read_expiry (JsonObject *claims)
{
  double seconds = relay_json_get_number (claims, "exp");

  return (gint64) CLAMP (seconds, 0, (double) END_OF_YEAR_9999);
}

static char *
read_session_id (JsonObject *claims)
{
  const char *id = relay_json_get_id (claims, "sessionId");

  return g_strdup (id != NULL ? id : "");
}

/* It becomes one level of a topic name, and part of a client id [MQTT-1.5.4]. */
static gboolean
user_id_is_usable (const char *user_id)
{
  if (!user_id || strpbrk (user_id, "/+#"))
    return FALSE;
  for (const char *at = user_id; *at; at = g_utf8_next_char (at)) {
    if (!g_unichar_isprint (g_utf8_get_char (at)))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_user_id (AppwriteCredentialKind kind, const char *user_id, GError **error)
{
  if (!user_id_is_usable (user_id)) {
    g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                         kind == APPWRITE_CREDENTIAL_JWT
                             ? _ ("No user id can be read from the JWT. Give the whole token from "
                                  "account.createJWT(), and nothing else.")
                             : _ ("No user id can be read from the session. Give its secret (the "
                                  "value of the a_session cookie), not its id or a JWT."));
    return FALSE;
  }
  if (strlen (user_id) > MAX_USER_ID_LENGTH) {
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_LIMIT_EXCEEDED,
                 _ ("The user id in the credential is longer than %d bytes."), MAX_USER_ID_LENGTH);
    return FALSE;
  }
  return TRUE;
}

gboolean
appwrite_credential_parse (AppwriteCredentialKind kind, const char *text,
                           AppwriteCredential *credential, GError **error)
{
  g_return_val_if_fail (kind != APPWRITE_CREDENTIAL_PASSWORD, FALSE);

  gboolean is_jwt = kind == APPWRITE_CREDENTIAL_JWT;
  g_autoptr (RelaySecret) pasted = g_strstrip (g_strdup (text));
  g_autoptr (RelaySecret) secret = g_uri_unescape_string (pasted, NULL);
  g_autoptr (JsonObject) claims = NULL;

  *credential = (AppwriteCredential){0};
  if (secret)
    claims = is_jwt ? decode_jwt (secret) : decode_object (secret, strlen (secret), BASE64);

  const char *user_id = relay_json_get_id (claims, is_jwt ? "userId" : "id");
  if (!check_user_id (kind, user_id, error))
    return FALSE;

  credential->session_id = is_jwt ? read_session_id (claims)
                                  : g_compute_checksum_for_string (G_CHECKSUM_SHA256, secret, -1);
  credential->secret = g_steal_pointer (&secret);
  credential->user_id = g_strdup (user_id);
  credential->expires = is_jwt ? read_expiry (claims) : 0;
  return TRUE;
}

void
appwrite_credential_clear (AppwriteCredential *credential)
{
  relay_secret_free (credential->secret);
  g_free (credential->user_id);
  g_free (credential->session_id);
  *credential = (AppwriteCredential){0};
}

static RelaySecret *
find_cookie (const char *text, const char *name)
{
  gsize length = strlen (name);

  for (const char *at = text; (at = strstr (at, name)) != NULL; at += length) {
    if (at[length] == '=' && (at == text || strchr (COOKIE_DELIMITERS ":", at[-1]) != NULL)) {
      const char *value = at + length + 1 + (at[length + 1] == '"');

      return g_strndup (value, strcspn (value, COOKIE_DELIMITERS));
    }
  }
  return NULL;
}

RelaySecret *
appwrite_session_from_cookies (const char *text, const char *project, GError **error)
{
  g_autofree char *name = g_strconcat (SESSION_COOKIE, project, NULL);
  const char *json = strchr (text, '{');
  g_autoptr (JsonObject) fallback = NULL;
  RelaySecret *session;

  /* Base64 has no underscore, so this is in no bare session. */
  if (strstr (text, SESSION_COOKIE) == NULL)
    return g_strdup (text);

  if (json != NULL)
    fallback = relay_json_parse_object (json, strlen (json));
  session = g_strdup (relay_json_get_string (fallback, name));
  if (session == NULL)
    session = find_cookie (text, name);
  if (session == NULL)
    g_set_error (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT,
                 _ ("The cookies given as the session have no %s. Check the project’s id."), name);
  return session;
}

const char *
appwrite_credential_method (AppwriteCredentialKind kind)
{
  g_return_val_if_fail (kind != APPWRITE_CREDENTIAL_PASSWORD, NULL);

  return kind == APPWRITE_CREDENTIAL_JWT ? "appwrite-jwt" : "appwrite-session";
}
