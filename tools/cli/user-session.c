/* Makes, checks and ends a user's sessions on an Appwrite server. */
#include "config.h"

#include "user-session.h"

#include "appwrite/endpoint.h"
#include "input.h"
#include "output.h"
#include "subcommand.h"
#include "tools/publisher/envelope-writer.h"
#include "util/json-writer.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>
#include <unistd.h>

/* Appwrite allows about 10 attempts an hour. */
#define MAX_CODE_ATTEMPTS 3
#define BROWSER_SECONDS 300

typedef struct {
  const char *option; /* for --factor */
  const char *name;   /* in the API */
  const char *prompt;
} Factor;

/* In order of preference. A recovery code comes last, since it works only once. */
static const Factor factors[] = {
    {"totp", "totp", N_ ("Code from your authenticator app:")},
    {"email", "email", N_ ("Code from the e-mail that was just sent:")},
    {"phone", "phone", N_ ("Code from the text message that was just sent:")},
    {"recovery-code", "recoveryCode", N_ ("Recovery code:")},
};

static AppwriteCaller
as_user (const AppwriteCaller *server, AppwriteCredentialKind kind, const char *secret)
{
  return (AppwriteCaller){server->connector, server->endpoint, server->project,
                          kind == APPWRITE_CREDENTIAL_JWT ? "X-Appwrite-JWT" : "X-Appwrite-Session",
                          secret};
}

/* `fields` has the body's names and values in turn, and ends with NULL. */
static gboolean
call_with_fields (const AppwriteCaller *server, AppwriteRequest request, const char *const *fields,
                  AppwriteReply *response, GError **error)
{
  g_autoptr (JsonObject) object = json_object_new ();
  g_autoptr (RelaySecret) body = NULL;

  for (; *fields != NULL; fields += 2)
    json_object_set_string_member (object, fields[0], fields[1]);
  body = relay_json_write (object);
  request.body = body;
  return appwrite_call_sync (server, &request, response, error);
}

static gboolean
has_type (const AppwriteReply *response, const char *type)
{
  return g_strcmp0 (relay_json_get_string (response->json, "type"), type) == 0;
}

/* A code has only letters and digits. People type it in groups and in their own script's digits,
 * and paste it with quotes and invisible marks. */
static RelaySecret *
ask_for_code (const char *prompt, GError **error)
{
  g_autoptr (RelaySecret) typed = cli_ask (prompt, error);
  RelaySecret *code = typed != NULL ? g_utf8_normalize (typed, -1, G_NORMALIZE_NFKC) : NULL;
  char *end = code;

  if (code == NULL)
    return NULL;
  for (const char *at = code; *at != '\0';) {
    gunichar c = g_utf8_get_char (at);

    at = g_utf8_next_char (at);
    if (g_unichar_isdigit (c))
      *end++ = (char) ('0' + g_unichar_digit_value (c));
    else if (c < 0x80 && g_ascii_isalpha (c))
      *end++ = (char) c;
  }
  *end = '\0';
  return code;
}

/* Asks for a code, and sends it after `fields[2]`. Someone at a terminal may try again. */
static gboolean
call_with_code (const AppwriteCaller *server, AppwriteRequest request, const char *const fields[3],
                const char *prompt, AppwriteReply *response, GError **error)
{
  for (guint attempt = 1;; attempt++) {
    g_autoptr (RelaySecret) typed = ask_for_code (prompt, error);

    if (typed == NULL)
      return FALSE;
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
    appwrite_reply_clear (response);
  }
}

static gboolean
has_space_around (const char *text)
{
  return *text != '\0' && (g_ascii_isspace (*text) || g_ascii_isspace (text[strlen (text) - 1]));
}

gboolean
cli_session_from_password (const AppwriteCaller *server, const char *email, const char *password,
                           AppwriteReply *created, GError **error)
{
  const char *const fields[] = {"email", email, "password", password, NULL};

  if (call_with_fields (server, (AppwriteRequest){"POST", "/account/sessions/email"}, fields,
                        created, error))
    return TRUE;
  /* Spaces and quotes may be meant, so they are not stripped; but they are easily overlooked. */
  if (created->status == SOUP_STATUS_UNAUTHORIZED && has_space_around (password))
    cli_warn (_ ("The password begins or ends with a space, which counts as part of it."));
  else if (created->status == SOUP_STATUS_UNAUTHORIZED &&
           cli_is_quoted (password, strlen (password)))
    cli_warn (_ ("The password is in quotes, which count as part of it."));
  return FALSE;
}

gboolean
cli_session_from_token (const AppwriteCaller *server, const char *user_id, const char *token,
                        AppwriteReply *created, GError **error)
{
  const char *const fields[] = {"userId", user_id, "secret", token, NULL};

  if (call_with_fields (server, (AppwriteRequest){"POST", "/account/sessions/token"}, fields,
                        created, error))
    return TRUE;
  if (has_type (created, "user_invalid_token")) {
    g_clear_error (error);
    cli_fail (error, _ ("The token is not that of %s, has expired or was used already."), user_id);
  }
  return FALSE;
}

gboolean
cli_session_from_email_code (const AppwriteCaller *server, const char *email,
                             AppwriteReply *created, GError **error)
{
  const char *const fields[] = {"userId", "unique()", "email", email, NULL};
  g_autofree char *prompt = g_strdup_printf (_ ("Code sent to %s:"), email);
  g_auto (AppwriteReply) token = {0};

  return call_with_fields (server,
                           (AppwriteRequest){"POST", "/account/tokens/email", .member = "userId"},
                           fields, &token, error) &&
         call_with_code (server, (AppwriteRequest){"POST", "/account/sessions/token"},
                         (const char *const[]){
                             "userId", relay_json_get_string (token.json, "userId"), "secret"},
                         prompt, created, error);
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
choose_factor (const AppwriteCaller *user, const char *wanted, GError **error)
{
  const AppwriteRequest request = {"GET", "/account/mfa/factors"};
  g_auto (AppwriteReply) response = {0};
  g_autoptr (GString) others = g_string_new (NULL);

  if (!appwrite_call_sync (user, &request, &response, error))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (factors); i++) {
    if (!relay_json_get_boolean (response.json, factors[i].name))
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
pass_second_factor (const AppwriteCaller *user, const char *wanted, GError **error)
{
  const Factor *factor = choose_factor (user, wanted, error);
  const char *path = "/account/mfa/challenges";
  g_auto (AppwriteReply) challenge = {0};
  g_auto (AppwriteReply) response = {0};
  g_autofree char *prompt = NULL;

  if (factor == NULL ||
      !call_with_fields (user, (AppwriteRequest){"POST", path, .member = "$id"},
                         (const char *const[]){"factor", factor->name, NULL}, &challenge, error))
    return FALSE;
  prompt = g_strjoin (" ", _ ("This account needs a second factor."), _ (factor->prompt), NULL);
  return call_with_code (
      user, (AppwriteRequest){"PUT", path},
      (const char *const[]){"challengeId", relay_json_get_string (challenge.json, "$id"), "otp"},
      prompt, &response, error);
}

gboolean
cli_session_get_account (const AppwriteCaller *server, AppwriteCredentialKind kind,
                         const char *secret, const char *factor, AppwriteReply *account,
                         GError **error)
{
  const AppwriteCaller user = as_user (server, kind, secret);
  const AppwriteRequest request = {"GET", "/account", .member = "$id"};

  if (appwrite_call_sync (&user, &request, account, error))
    return TRUE;

  if (kind == APPWRITE_CREDENTIAL_SESSION && has_type (account, "user_more_factors_required")) {
    g_clear_error (error);
    appwrite_reply_clear (account);
    return pass_second_factor (&user, factor, error) &&
           appwrite_call_sync (&user, &request, account, error);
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
cli_account_has_push_target (const AppwriteReply *account)
{
  JsonArray *targets = relay_json_get_array (account->json, "targets");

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
cli_session_delete (const AppwriteCaller *server, const char *secret, const char *id)
{
  const AppwriteCaller user = as_user (server, APPWRITE_CREDENTIAL_SESSION, secret);
  g_auto (AppwriteRequest) request = appwrite_request_delete_session (id);
  g_auto (AppwriteReply) response = {0};

  appwrite_call_sync (&user, &request, &response, NULL);
}

typedef struct {
  const AppwriteCaller *server;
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
build_start_url (const Redirect *self, SoupServer *listener, const char *provider)
{
  GSList *uris = soup_server_get_uris (listener);
  /* Appwrite knows a project's platforms by host name, and 127.0.0.1 is not "localhost" to it. */
  g_autofree char *back =
      g_strdup_printf ("http://localhost:%d%s", g_uri_get_port (uris->data), self->path);
  g_autofree char *query =
      soup_form_encode ("project", self->server->project, "success", back, "failure", back, NULL);
  g_autofree char *name = g_uri_escape_string (provider, NULL, FALSE);
  g_autofree char *endpoint = appwrite_endpoint_normalize (self->server->endpoint, NULL);

  g_slist_free_full (uris, (GDestroyNotify) g_uri_unref);
  return g_strdup_printf ("%s/account/tokens/oauth2/%s?%s", endpoint, name, query);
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
  /* On both kinds of address where the machine has both, as "localhost" may mean either. */
  if (!soup_server_listen_local (listener, 0, 0, NULL) &&
      !soup_server_listen_local (listener, 0, SOUP_SERVER_LISTEN_IPV4_ONLY, error))
    return FALSE;

  url = build_start_url (self, listener, provider);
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

gboolean
cli_session_from_oauth (const AppwriteCaller *server, const char *provider, AppwriteReply *created,
                        GError **error)
{
  g_autofree char *id = publisher_make_id ();
  g_auto (Redirect) self = {server, g_strconcat ("/", id, NULL)};
  const char *user_id;
  const char *secret;
  const char *refusal;

  if (!wait_for_redirect (&self, provider, error))
    return FALSE;
  user_id = g_hash_table_lookup (self.query, "userId");
  secret = g_hash_table_lookup (self.query, "secret");
  if (user_id != NULL && secret != NULL)
    return cli_session_from_token (server, user_id, secret, created, error);

  refusal = g_hash_table_lookup (self.query, "error");
  report_refusal (refusal != NULL ? refusal : _ ("Appwrite sent no token."), error);
  return FALSE;
}
