/* A user's sessions on an Appwrite server. */
#include "config.h"

#include "user-session.h"

#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

#define SESSION_HEADER "X-Appwrite-Session"

static RelaySecret *
encode_login (const char *email, const char *password)
{
  g_autoptr (JsonBuilder) builder = json_builder_new ();

  json_builder_begin_object (builder);
  cli_json_add_string (builder, "email", email);
  cli_json_add_string (builder, "password", password);
  json_builder_end_object (builder);
  return cli_json_to_string (builder);
}

static gboolean
has_space_around (const char *text)
{
  return *text != '\0' && (g_ascii_isspace (*text) || g_ascii_isspace (text[strlen (text) - 1]));
}

RelaySecret *
cli_session_create (const CliServer *server, const char *email, const char *password,
                    GError **error)
{
  g_autoptr (RelaySecret) body = encode_login (email, password);
  const CliRequest request = {.method = "POST", .path = "/account/sessions/email", .body = body};
  g_auto (CliResponse) answer = {0};
  g_auto (AppwriteCredential) credential = {0};

  if (!cli_rest_call (server, &request, &answer, error)) {
    /* They may be meant, so they are not stripped; but nobody sees them in a file. */
    if (answer.status == SOUP_STATUS_UNAUTHORIZED && has_space_around (password))
      cli_warn (_ ("The password begins or ends with a space, which counts as part of it."));
    return NULL;
  }
  if (answer.session == NULL) {
    cli_fail (error, _ ("The server accepted the password, but sent no session cookie."));
    return NULL;
  }
  if (!appwrite_credential_parse (APPWRITE_CREDENTIAL_SESSION, answer.session, &credential, error))
    return NULL;
  return g_steal_pointer (&credential.secret);
}

gboolean
cli_session_check (const CliServer *server, AppwriteCredentialKind kind, const char *secret,
                   GError **error)
{
  const CliRequest request = {
      .method = "GET",
      .path = "/account",
      .header = kind == APPWRITE_CREDENTIAL_JWT ? "X-Appwrite-JWT" : SESSION_HEADER,
      .secret = secret,
  };
  g_auto (CliResponse) answer = {0};
  g_autoptr (GError) cause = NULL;
  const char *type;

  if (cli_rest_call (server, &request, &answer, &cause))
    return TRUE;

  type = cli_response_get (&answer, "type");
  if (g_strcmp0 (type, "user_more_factors_required") == 0)
    return cli_fail (
        error,
        _ ("This account needs a second factor, which this command cannot ask for. Finish signing "
           "in with the project’s own app, and give that session with --session-file."));
  /* Appwrite takes a dead session for none, and speaks of a guest who lacks a scope. */
  if (g_strcmp0 (type, "general_unauthorized_scope") == 0)
    return cli_fail (
        error,
        _ ("The server does not know this session. It has ended, or belongs to another project."));
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

void
cli_session_delete (const CliServer *server, const char *secret)
{
  const CliRequest request = {"DELETE", "/account/sessions/current", SESSION_HEADER, secret};
  g_auto (CliResponse) answer = {0};

  cli_rest_call (server, &request, &answer, NULL);
}
