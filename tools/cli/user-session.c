/* Makes, checks and ends a user's sessions on an Appwrite server. */
#include "config.h"

#include "user-session.h"

#include "input.h"
#include "output.h"
#include "subcommand.h"
#include "tools/publisher/envelope-writer.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>
#include <unistd.h>

#define SESSION_HEADER "X-Appwrite-Session"
/* Appwrite allows about 10 attempts an hour. */
#define MAX_CODE_ATTEMPTS 3
#define BROWSER_SECONDS 300

typedef struct {
  const char *option; /* for --factor */
  const char *flag;   /* in GET /account/mfa/factors */
  const char *name;   /* in a challenge */
  const char *prompt;
} Factor;

/* In order of preference. A recovery code comes last, since it works only once. */
static const Factor factors[] = {
    {"totp", "totp", "totp", N_ ("Code from your authenticator app:")},
    {"email", "email", "email", N_ ("Code from the e-mail that was just sent:")},
    {"phone", "phone", "phone", N_ ("Code from the text message that was just sent:")},
    {"recovery-code", "recoveryCode", "recoverycode", N_ ("Recovery code:")},
};

/* `fields` has the body's names and values in turn, and ends with NULL. */
static gboolean
call_with_fields (const CliServer *server, CliRequest request, const char *const *fields,
                  CliResponse *response, GError **error)
{
  g_autoptr (JsonObject) object = json_object_new ();
  g_autoptr (RelaySecret) body = NULL;

  for (; *fields != NULL; fields += 2)
    json_object_set_string_member (object, fields[0], fields[1]);
  body = relay_json_write (object);
  request.body = body;
  return cli_rest_call (server, &request, response, error);
}

static gboolean
has_type (const CliResponse *response, const char *type)
{
  return g_strcmp0 (cli_response_get (response, "type"), type) == 0;
}

/* Asks for a code, and sends it after `fields[2]`. Someone at a terminal may try again. */
static gboolean
call_with_code (const CliServer *server, CliRequest request, const char *const fields[3],
                const char *prompt, CliResponse *response, GError **error)
{
  for (guint attempt = 1;; attempt++) {
    g_autoptr (RelaySecret) typed = cli_ask (prompt, error);
    char *end = typed;

    if (typed == NULL)
      return FALSE;
    /* Authenticators and e-mails show a code in groups. */
    for (const char *p = typed; *p != '\0'; p++) {
      if (*p != ' ')
        *end++ = *p;
    }
    *end = '\0';

    if (call_with_fields (server, request,
                          (const char *const[]){fields[0], fields[1], fields[2], typed, NULL},
                          response, error))
      return TRUE;
    if (!has_type (response, "user_invalid_token"))
      return FALSE;
    g_clear_error (error);
    if (attempt == MAX_CODE_ATTEMPTS || !isatty (STDIN_FILENO))
      return cli_fail (error, _ ("The code is wrong, or has expired."));
    cli_warn (_ ("The code is wrong, or has expired."));
    cli_response_clear (response);
  }
}

static RelaySecret *
take_session (const CliResponse *response, GError **error)
{
  g_auto (AppwriteCredential) credential = {0};

  if (response->session == NULL) {
    cli_fail (error, _ ("The server accepted the sign-in, but sent no session cookie."));
    return NULL;
  }
  if (!appwrite_credential_parse (APPWRITE_CREDENTIAL_SESSION, response->session, &credential,
                                  error))
    return NULL;
  return g_steal_pointer (&credential.secret);
}

static gboolean
has_space_around (const char *text)
{
  return *text != '\0' && (g_ascii_isspace (*text) || g_ascii_isspace (text[strlen (text) - 1]));
}

RelaySecret *
cli_session_from_password (const CliServer *server, const char *email, const char *password,
                           GError **error)
{
  const char *const fields[] = {"email", email, "password", password, NULL};
  g_auto (CliResponse) response = {0};

  if (call_with_fields (server, (CliRequest){"POST", "/account/sessions/email"}, fields, &response,
                        error))
    return take_session (&response, error);
  /* Spaces and quotes may be meant, so they are not stripped; but they are easily overlooked. */
  if (response.status == CLI_HTTP_UNAUTHORIZED && has_space_around (password))
    cli_warn (_ ("The password begins or ends with a space, which counts as part of it."));
  else if (response.status == CLI_HTTP_UNAUTHORIZED && cli_is_quoted (password, strlen (password)))
    cli_warn (_ ("The password is in quotes, which count as part of it."));
  return NULL;
}

RelaySecret *
cli_session_from_token (const CliServer *server, const char *user_id, const char *token,
                        GError **error)
{
  const char *const fields[] = {"userId", user_id, "secret", token, NULL};
  g_auto (CliResponse) response = {0};

  if (call_with_fields (server, (CliRequest){"POST", "/account/sessions/token"}, fields, &response,
                        error))
    return take_session (&response, error);
  if (has_type (&response, "user_invalid_token")) {
    g_clear_error (error);
    cli_fail (error, _ ("The token is not that of %s, has expired or was used already."), user_id);
  }
  return NULL;
}

static const char *
require_member (const CliResponse *response, const char *member, GError **error)
{
  const char *value = cli_response_get (response, member);

  if (value == NULL)
    cli_fail (error, _ ("The server’s answer has no %s. Check the endpoint."), member);
  return value;
}

RelaySecret *
cli_session_from_email_code (const CliServer *server, const char *email, GError **error)
{
  const char *const fields[] = {"userId", "unique()", "email", email, NULL};
  g_autofree char *prompt = g_strdup_printf (_ ("Code sent to %s:"), email);
  g_auto (CliResponse) token = {0};
  g_auto (CliResponse) response = {0};
  const char *user_id;

  if (!call_with_fields (server, (CliRequest){"POST", "/account/tokens/email"}, fields, &token,
                         error) ||
      (user_id = require_member (&token, "userId", error)) == NULL ||
      !call_with_code (server, (CliRequest){"POST", "/account/sessions/token"},
                       (const char *const[]){"userId", user_id, "secret"}, prompt, &response,
                       error))
    return NULL;
  return take_session (&response, error);
}

gboolean
cli_factor_is_known (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (factors); i++) {
    if (g_str_equal (factors[i].option, name))
      return TRUE;
  }
  return FALSE;
}

static const Factor *
choose_factor (const CliServer *server, const char *session, const char *wanted, GError **error)
{
  const CliRequest request = {"GET", "/account/mfa/factors", SESSION_HEADER, session};
  g_auto (CliResponse) response = {0};
  g_autoptr (GString) others = g_string_new (NULL);

  if (!cli_rest_call (server, &request, &response, error))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (factors); i++) {
    if (!relay_json_get_boolean (response.body, factors[i].flag))
      continue;
    if (wanted == NULL || g_str_equal (wanted, factors[i].option))
      return &factors[i];
    g_string_append_printf (others, "%s%s", others->len > 0 ? ", " : "", factors[i].option);
  }
  if (others->len > 0)
    cli_fail (error, _ ("This account has no factor %s. It has: %s."), wanted, others->str);
  else
    cli_fail (error, _ ("This account needs a second factor of an unknown kind. Sign in with the "
                        "project’s own app, and give that session with --session-file."));
  return NULL;
}

static gboolean
pass_second_factor (const CliServer *server, const char *session, const char *wanted,
                    GError **error)
{
  const Factor *factor = choose_factor (server, session, wanted, error);
  const char *path = "/account/mfa/challenges";
  g_auto (CliResponse) challenge = {0};
  g_auto (CliResponse) response = {0};
  g_autofree char *prompt = NULL;
  const char *id;

  if (factor == NULL ||
      !call_with_fields (server, (CliRequest){"POST", path, SESSION_HEADER, session},
                         (const char *const[]){"factor", factor->name, NULL}, &challenge, error) ||
      (id = require_member (&challenge, "$id", error)) == NULL)
    return FALSE;
  prompt = g_strjoin (" ", _ ("This account needs a second factor."), _ (factor->prompt), NULL);
  return call_with_code (server, (CliRequest){"PUT", path, SESSION_HEADER, session},
                         (const char *const[]){"challengeId", id, "otp"}, prompt, &response, error);
}

gboolean
cli_session_get_account (const CliServer *server, AppwriteCredentialKind kind, const char *secret,
                         const char *factor, CliResponse *account, GError **error)
{
  gboolean is_jwt = kind == APPWRITE_CREDENTIAL_JWT;
  const CliRequest request = {"GET", "/account", is_jwt ? "X-Appwrite-JWT" : SESSION_HEADER,
                              secret};

  if (cli_rest_call (server, &request, account, error))
    return TRUE;

  if (!is_jwt && has_type (account, "user_more_factors_required")) {
    g_clear_error (error);
    cli_response_clear (account);
    return pass_second_factor (server, secret, factor, error) &&
           cli_rest_call (server, &request, account, error);
  }
  /* Appwrite treats a dead session as none, and speaks of a guest who lacks a scope. */
  if (has_type (account, "general_unauthorized_scope")) {
    g_clear_error (error);
    cli_fail (
        error,
        _ ("The server does not know this session. It has ended, or belongs to another project."));
  }
  return FALSE;
}

gboolean
cli_account_has_push_target (const CliResponse *account)
{
  JsonArray *targets = cli_response_get_array (account, "targets");

  for (guint i = 0; targets != NULL && i < json_array_get_length (targets); i++) {
    JsonNode *node = json_array_get_element (targets, i);
    JsonObject *target = JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;

    if (g_strcmp0 (relay_json_get_string (target, "providerType"), "push") == 0 &&
        !relay_json_get_boolean (target, "expired"))
      return TRUE;
  }
  return FALSE;
}

void
cli_session_delete (const CliServer *server, const char *secret)
{
  const CliRequest request = {"DELETE", "/account/sessions/current", SESSION_HEADER, secret};
  g_auto (CliResponse) response = {0};

  cli_rest_call (server, &request, &response, NULL);
}

typedef struct {
  const CliServer *server;
  char *path;        /* (owned): random, so that no other page or user can send us a token */
  GHashTable *query; /* (owned) (nullable): of the redirect, once that has come */
  gboolean done;
} Redirect;

static void
redirect_clear (Redirect *self)
{
  g_free (self->path);
  g_clear_pointer (&self->query, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Redirect, redirect_clear)

static void
on_finished (Redirect *self)
{
  self->done = TRUE;
}

static gboolean
on_timeout (gpointer self)
{
  on_finished (self);
  return G_SOURCE_CONTINUE;
}

static void
on_request (SoupServer *listener, SoupServerMessage *message, const char *path, GHashTable *query,
            gpointer user_data)
{
  Redirect *self = user_data;
  const char *page = _ ("You can close this tab, and go back to the terminal.");

  if (!g_str_equal (path, self->path) || query == NULL || self->query != NULL) {
    soup_server_message_set_status (message, SOUP_STATUS_NOT_FOUND, NULL);
    return;
  }
  self->query = g_hash_table_ref (query);
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_server_message_set_response (message, "text/plain; charset=utf-8", SOUP_MEMORY_COPY, page,
                                    strlen (page));
  g_signal_connect_swapped (message, "finished", G_CALLBACK (on_finished), self);
}

static char *
build_start_url (const Redirect *self, SoupServer *listener, const char *provider, GError **error)
{
  GSList *uris = soup_server_get_uris (listener);
  /* Appwrite knows a project's platforms by host name, and 127.0.0.1 is not "localhost" to it. */
  g_autofree char *back =
      g_strdup_printf ("http://localhost:%d%s", g_uri_get_port (uris->data), self->path);
  g_autofree char *query =
      soup_form_encode ("project", self->server->project, "success", back, "failure", back, NULL);
  g_autofree char *name = g_uri_escape_string (provider, NULL, FALSE);
  g_autofree char *path = g_strdup_printf ("/account/tokens/oauth2/%s?%s", name, query);

  g_slist_free_full (uris, (GDestroyNotify) g_uri_unref);
  return cli_rest_build_url (self->server->endpoint, path, error);
}

static void
open_browser (const char *url)
{
  gboolean opened = g_app_info_launch_default_for_uri (url, NULL, NULL);

  cli_note ("%s", opened ? _ ("Finish signing in with your browser. If none opens, go to:")
                         : _ ("To sign in, open this address in a browser on this machine:"));
  cli_note ("  %s", url);
  cli_note (_ ("If Appwrite calls the redirect invalid, add the Web platform “localhost” to the "
               "project."));
}

static gboolean
wait_for_redirect (Redirect *self, const char *provider, GError **error)
{
  g_autoptr (SoupServer) listener = soup_server_new (NULL, NULL);
  g_autofree char *url = NULL;
  guint timeout;

  soup_server_add_handler (listener, NULL, on_request, self, NULL);
  if (!soup_server_listen_local (listener, 0, 0, error) ||
      (url = build_start_url (self, listener, provider, error)) == NULL)
    return FALSE;

  open_browser (url);
  timeout = g_timeout_add_seconds (BROWSER_SECONDS, on_timeout, self);
  while (!self->done)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timeout);
  soup_server_disconnect (listener);
  return self->query != NULL ||
         cli_fail (error, _ ("The browser did not come back within 5 minutes."));
}

/* `text` is Appwrite's error as JSON, or the provider's own words. */
static void
report_refusal (const char *text, GError **error)
{
  g_autoptr (JsonObject) object = relay_json_parse_object (text, strlen (text));
  const char *message = relay_json_get_string (object, "message");

  cli_fail (error, _ ("Signing in with the browser failed: %s"), message != NULL ? message : text);
}

RelaySecret *
cli_session_from_oauth (const CliServer *server, const char *provider, GError **error)
{
  g_autofree char *id = publisher_make_id ();
  g_auto (Redirect) self = {server, g_strconcat ("/", id, NULL)};
  const char *user_id;
  const char *secret;
  const char *refusal;

  if (!wait_for_redirect (&self, provider, error))
    return NULL;
  user_id = g_hash_table_lookup (self.query, "userId");
  secret = g_hash_table_lookup (self.query, "secret");
  if (user_id != NULL && secret != NULL)
    return cli_session_from_token (server, user_id, secret, error);

  refusal = g_hash_table_lookup (self.query, "error");
  report_refusal (refusal != NULL ? refusal : _ ("Appwrite sent no token."), error);
  return NULL;
}
