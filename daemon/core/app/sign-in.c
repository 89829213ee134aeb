/* Checks and normalises what SignIn is given. */
#include "config.h"

#include "core/app/sign-in.h"

#include "appwrite/endpoint.h"
#include "appwrite/rest.h"
#include "core/checks.h"
#include "core/limits.h"

#include <glib/gi18n-lib.h>

static gboolean
is_given (const char *value)
{
  return value != NULL && value[strspn (value, " \t\n\v\f\r")] != '\0';
}

static gboolean
parse_name (const char *key, const char *value, char **name, GError **error)
{
  *name = g_strstrip (g_strdup (value != NULL ? value : ""));
  return relay_check_wire_text (key, *name, error);
}

static gboolean
parse_url (const RelaySignInOptions *options, RelaySignIn *sign_in, GError **error)
{
  gboolean is_derived = !is_given (options->push_endpoint);
  const char *text = is_derived ? options->endpoint : options->push_endpoint;

  if (!is_given (text))
    return relay_refuse (
        error,
        _ ("Give “endpoint” (the Appwrite API endpoint) or “push-endpoint” (the broker’s URL)."));
  if (!relay_check_length (is_derived ? "endpoint" : "push-endpoint", text, RELAY_MAX_TEXT_LENGTH,
                           error))
    return FALSE;

  sign_in->dial_url =
      (is_derived ? appwrite_push_url_from_endpoint : appwrite_push_url_keep_slash) (text, error);
  if (sign_in->dial_url != NULL)
    sign_in->url = appwrite_push_url_normalize (sign_in->dial_url, error);
  return sign_in->url != NULL;
}

/* Beside “push-endpoint”, a bad “endpoint” is an error only where it is needed. */
static gboolean
parse_endpoint (const RelaySignInOptions *options, RelaySignIn *sign_in, GError **error)
{
  gboolean is_needed = *sign_in->provider != '\0';

  if (is_given (options->endpoint))
    sign_in->endpoint = appwrite_endpoint_normalize (options->endpoint, is_needed ? error : NULL);
  else if (is_needed)
    relay_refuse (error, _ ("“provider” needs “endpoint”, the Appwrite API endpoint. Give both."));
  if (sign_in->endpoint == NULL && !is_needed)
    sign_in->endpoint = g_strdup ("");
  return sign_in->endpoint != NULL;
}

static gboolean
parse_provider (const RelaySignInOptions *options, RelaySignIn *sign_in, GError **error)
{
  if (!parse_name ("provider", options->provider, &sign_in->provider, error))
    return FALSE;
  if (*sign_in->provider == '\0')
    return TRUE;
  if (sign_in->kind == APPWRITE_CREDENTIAL_PASSWORD)
    return relay_refuse (
        error, _ ("“provider” needs “session” or “jwt”. A standard broker has no push targets."));
  if (!appwrite_id_is_valid (sign_in->provider))
    return relay_refuse (
        error, _ ("“provider” is not an Appwrite id. Give the provider’s id, not its name."));
  return TRUE;
}

static gboolean
parse_password (const RelaySignInOptions *options, RelaySignIn *sign_in, GError **error)
{
  if (!is_given (options->username) || options->password == NULL)
    return relay_refuse (error, _ ("“username” and “password” go together. Give both."));
  if (!relay_check_length ("password", options->password, RELAY_MAX_CREDENTIAL_LENGTH, error))
    return FALSE;

  sign_in->kind = APPWRITE_CREDENTIAL_PASSWORD;
  sign_in->credential.secret = g_strdup (options->password);
  return parse_name ("username", options->username, &sign_in->credential.user_id, error);
}

static gboolean
parse_token (AppwriteCredentialKind kind, const char *key, const char *text, RelaySignIn *sign_in,
             GError **error)
{
  g_autoptr (RelaySecret) secret = NULL;

  if (*sign_in->project == '\0')
    return relay_refuse (error, _ ("Give “project”, the id of the Appwrite project."));

  sign_in->kind = kind;
  if (!relay_check_length (key, text, RELAY_MAX_CREDENTIAL_LENGTH, error))
    return FALSE;
  secret = kind == APPWRITE_CREDENTIAL_SESSION
               ? appwrite_session_from_cookies (text, sign_in->project, error)
               : g_strdup (text);
  return secret != NULL && appwrite_credential_parse (kind, secret, &sign_in->credential, error) &&
         relay_check_wire_text ("user-id", sign_in->credential.user_id, error);
}

static gboolean
parse_credential (const RelaySignInOptions *options, RelaySignIn *sign_in, GError **error)
{
  gboolean has_password =
      is_given (options->username) || (options->password != NULL && *options->password != '\0');

  if (!is_given (options->jwt) && !is_given (options->session) && !has_password)
    return relay_refuse (
        error,
        _ ("Give a credential: “session”, “jwt”, or “username” with “password”. The SDKs leave "
           "session.secret empty: the session is the cookie a_session_%s, which is also in the "
           "header X-Fallback-Cookies and in localStorage.cookieFallback."),
        *sign_in->project != '\0' ? sign_in->project : "PROJECT");
  if (is_given (options->jwt) + is_given (options->session) + has_password != 1)
    return relay_refuse (
        error, _ ("Give exactly one credential: “jwt”, “session”, or “username” with “password”."));
  if (is_given (options->jwt))
    return parse_token (APPWRITE_CREDENTIAL_JWT, "jwt", options->jwt, sign_in, error);
  if (is_given (options->session))
    return parse_token (APPWRITE_CREDENTIAL_SESSION, "session", options->session, sign_in, error);
  return parse_password (options, sign_in, error);
}

gboolean
relay_sign_in_parse (const RelaySignInOptions *options, RelaySignIn *sign_in, GError **error)
{
  *sign_in = (RelaySignIn){0};
  return parse_url (options, sign_in, error) &&
         parse_name ("project", options->project, &sign_in->project, error) &&
         parse_name ("client-id", options->client_id, &sign_in->client_id, error) &&
         parse_credential (options, sign_in, error) && parse_provider (options, sign_in, error) &&
         parse_endpoint (options, sign_in, error);
}

void
relay_sign_in_clear (RelaySignIn *sign_in)
{
  g_clear_pointer (&sign_in->url, g_free);
  g_clear_pointer (&sign_in->dial_url, g_free);
  g_clear_pointer (&sign_in->endpoint, g_free);
  g_clear_pointer (&sign_in->provider, g_free);
  g_clear_pointer (&sign_in->project, g_free);
  g_clear_pointer (&sign_in->client_id, g_free);
  appwrite_credential_clear (&sign_in->credential);
}
