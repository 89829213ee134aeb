/* Checks and normalises what SignIn is given. */
#include "config.h"

#include "core/sign-in-options.h"

#include "appwrite/endpoint.h"
#include "core/checks.h"
#include "core/limits.h"
#include "push-relay-error.h"

#include <glib/gi18n-lib.h>

static gboolean
is_given (const char *value)
{
  return value != NULL && value[strspn (value, " \t\n\v\f\r")] != '\0';
}

static gboolean
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT, message);
  return FALSE;
}

static gboolean
parse_name (const char *key, const char *value, char **name, GError **error)
{
  *name = g_strstrip (g_strdup (value != NULL ? value : ""));
  return relay_check_wire_text (key, *name, error);
}

static gboolean
parse_url (const RelaySignInOptions *options, RelaySignIn *login, GError **error)
{
  if (is_given (options->push_endpoint)) {
    if (relay_check_length ("push-endpoint", options->push_endpoint, RELAY_MAX_TEXT_LENGTH, error))
      login->url = appwrite_push_url_normalize (options->push_endpoint, error);
  } else if (is_given (options->endpoint)) {
    if (relay_check_length ("endpoint", options->endpoint, RELAY_MAX_TEXT_LENGTH, error))
      login->url = appwrite_push_url_from_endpoint (options->endpoint, error);
  } else {
    refuse (
        error,
        _ ("Give “endpoint” (the Appwrite API endpoint) or “push-endpoint” (the broker’s URL)."));
  }
  return login->url != NULL;
}

static gboolean
parse_password (const RelaySignInOptions *options, RelaySignIn *login, GError **error)
{
  if (!is_given (options->username) || options->password == NULL)
    return refuse (error, _ ("“username” and “password” go together. Give both."));
  if (!relay_check_length ("password", options->password, RELAY_MAX_CREDENTIAL_LENGTH, error))
    return FALSE;

  login->kind = APPWRITE_CREDENTIAL_PASSWORD;
  login->credential.secret = g_strdup (options->password);
  return parse_name ("username", options->username, &login->credential.user_id, error);
}

static gboolean
parse_token (AppwriteCredentialKind kind, const char *key, const char *text, RelaySignIn *login,
             GError **error)
{
  if (*login->project == '\0')
    return refuse (error, _ ("Give “project”, the id of the Appwrite project."));

  login->kind = kind;
  return relay_check_length (key, text, RELAY_MAX_CREDENTIAL_LENGTH, error) &&
         appwrite_credential_parse (kind, text, &login->credential, error) &&
         relay_check_wire_text ("user-id", login->credential.user_id, error);
}

static gboolean
parse_credential (const RelaySignInOptions *options, RelaySignIn *login, GError **error)
{
  gboolean has_password =
      is_given (options->username) || (options->password != NULL && *options->password != '\0');

  if (is_given (options->jwt) + is_given (options->session) + has_password != 1)
    return refuse (
        error, _ ("Give exactly one credential: “jwt”, “session”, or “username” with “password”."));
  if (is_given (options->jwt))
    return parse_token (APPWRITE_CREDENTIAL_JWT, "jwt", options->jwt, login, error);
  if (is_given (options->session))
    return parse_token (APPWRITE_CREDENTIAL_SESSION, "session", options->session, login, error);
  return parse_password (options, login, error);
}

gboolean
relay_sign_in_parse (const RelaySignInOptions *options, RelaySignIn *login, GError **error)
{
  *login = (RelaySignIn){0};
  return parse_url (options, login, error) &&
         parse_name ("project", options->project, &login->project, error) &&
         parse_name ("client-id", options->client_id, &login->client_id, error) &&
         parse_credential (options, login, error);
}

void
relay_sign_in_clear (RelaySignIn *login)
{
  g_clear_pointer (&login->url, g_free);
  g_clear_pointer (&login->project, g_free);
  g_clear_pointer (&login->client_id, g_free);
  appwrite_credential_clear (&login->credential);
}
