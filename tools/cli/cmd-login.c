/* push-relay login and logout: get a credential for the daemon, and take it back.
 *
 * Appwrite keeps ten sessions for a user, so one that is left behind pushes a real one out. A
 * session that `login` has made is therefore ended when it is given up, but one that was pasted
 * belongs to a browser or an app. To tell them apart, `login` leaves a note for the app with the
 * session's digest, which the daemon's status has too, and its id on the server. Neither is a
 * secret. */
#include "config.h"

#include "app-option.h"
#include "appwrite/endpoint.h"
#include "appwrite/rest.h"
#include "input.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/probe.h"
#include "user-session.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* The daemon stores the credential and makes the target after it has answered. */
#define KEYRING_TIMEOUT (3 * G_TIME_SPAN_SECOND)
#define TARGET_TIMEOUT (10 * G_TIME_SPAN_SECOND)

typedef enum {
  METHOD_PASSWORD,
  METHOD_CODE,
  METHOD_OAUTH,
  METHOD_TOKEN,
  METHOD_SESSION,
  METHOD_JWT,
  METHOD_USERNAME, /* to a standard broker */
} Method;

/* Each string is (owned) (nullable). */
typedef struct {
  Method method;
  char *app;
  char *endpoint;
  char *push_endpoint;
  char *project;
  char *provider;
  char *client_id;
  char *email;
  char *username;
  char *user;
  char *oauth;
  char *factor;
  char *password_file;
  char *session_file;
  char *jwt_file;
  char *token_file;
} Options;

static void
options_clear (Options *self)
{
  char *strings[] = {self->app,          self->endpoint,  self->push_endpoint, self->project,
                     self->provider,     self->client_id, self->email,         self->username,
                     self->user,         self->oauth,     self->factor,        self->password_file,
                     self->session_file, self->jwt_file,  self->token_file};

  for (gsize i = 0; i < G_N_ELEMENTS (strings); i++)
    g_free (strings[i]);
}

static gboolean
refuse_together (const char *one, const char *other, GError **error)
{
  g_autofree char *both = g_strjoin (", ", one, other, NULL);

  return cli_usage_error (error, _ ("Give only one of %s."), both);
}

static gboolean
choose_method (Options *self, gboolean code, GError **error)
{
  const struct {
    gboolean given;
    Method method;
    const char *option;
  } methods[] = {
      {self->email != NULL && !code, METHOD_PASSWORD, "--email"},
      {code, METHOD_CODE, "--code"},
      {self->oauth != NULL, METHOD_OAUTH, "--oauth"},
      {self->token_file != NULL, METHOD_TOKEN, "--token-file"},
      {self->session_file != NULL, METHOD_SESSION, "--session-file"},
      {self->jwt_file != NULL, METHOD_JWT, "--jwt-file"},
      {self->username != NULL, METHOD_USERNAME, "--username"},
  };
  const char *chosen = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (methods); i++) {
    if (!methods[i].given)
      continue;
    if (chosen != NULL)
      return refuse_together (chosen, methods[i].option, error);
    chosen = methods[i].option;
    self->method = methods[i].method;
  }
  if (self->password_file != NULL && self->method != METHOD_PASSWORD &&
      self->method != METHOD_USERNAME)
    return refuse_together ("--password-file", chosen, error);
  if (self->provider != NULL && self->method == METHOD_USERNAME)
    return refuse_together ("--provider", chosen, error);
  if (self->user != NULL && self->method != METHOD_TOKEN)
    return cli_usage_error (error, _ ("%s goes with %s."), "--user", "--token-file");
  return TRUE;
}

static gboolean
check_values (Options *self, GError **error)
{
  if (self->provider != NULL && *g_strstrip (self->provider) != '\0' &&
      !appwrite_id_is_valid (self->provider))
    return cli_usage_error (error, _ ("--provider takes the provider’s id, not its name."));
  if (self->factor != NULL && !cli_factor_is_known (g_strstrip (self->factor)))
    return cli_usage_error (error, _ ("--factor is totp, email, phone or recovery-code."));
  /* The Console shows "GitHub", and the API takes "github". */
  for (char *p = self->oauth; p != NULL && *p != '\0'; p++)
    *p = g_ascii_tolower (*p);
  return (self->oauth == NULL || cli_require ("--oauth", g_strstrip (self->oauth), error)) &&
         (self->user == NULL || cli_require ("--user", g_strstrip (self->user), error));
}

static gboolean
options_parse (Options *self, const CliSubcommand *subcommand, GStrv args, GError **error)
{
  gboolean code = FALSE;
  const GOptionEntry entries[] = {
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &self->endpoint, N_ ("Appwrite’s API endpoint"),
       "URL"},
      {"project", 0, 0, G_OPTION_ARG_STRING, &self->project, N_ ("The project’s id"), "ID"},
      {"provider", 0, 0, G_OPTION_ARG_STRING, &self->provider,
       N_ ("Keep a push target on this Appwrite provider"), "ID"},
      {"push-endpoint", 0, 0, G_OPTION_ARG_STRING, &self->push_endpoint,
       N_ ("The broker (default: try the usual addresses)"), "URL"},
      {"email", 0, 0, G_OPTION_ARG_STRING, &self->email,
       N_ ("Sign in with this address and a password"), "ADDRESS"},
      {"password-file", 0, 0, G_OPTION_ARG_FILENAME, &self->password_file,
       N_ ("Read the password from this file"), "FILE"},
      {"code", 0, 0, G_OPTION_ARG_NONE, &code,
       N_ ("Get a code by e-mail; an unknown address is signed up")},
      {"oauth", 0, 0, G_OPTION_ARG_STRING, &self->oauth,
       N_ ("Sign in with the browser and a provider such as github"), "PROVIDER"},
      {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &self->token_file,
       N_ ("Sign in with a custom token; - is standard input"), "FILE"},
      {"user", 0, 0, G_OPTION_ARG_STRING, &self->user,
       N_ ("Whose token it is, unless the file says so"), "ID"},
      {"session-file", 0, 0, G_OPTION_ARG_FILENAME, &self->session_file,
       N_ ("Sign in with a session; - is standard input"), "FILE"},
      {"jwt-file", 0, 0, G_OPTION_ARG_FILENAME, &self->jwt_file,
       N_ ("Sign in with a JWT; - is standard input"), "FILE"},
      {"factor", 0, 0, G_OPTION_ARG_STRING, &self->factor,
       N_ ("The second factor: totp, email, phone or recovery-code"), "KIND"},
      {"username", 0, 0, G_OPTION_ARG_STRING, &self->username,
       N_ ("Sign in to a standard MQTT 5 broker"), "NAME"},
      {"client-id", 0, 0, G_OPTION_ARG_STRING, &self->client_id, N_ ("Use this MQTT client id"),
       "ID"},
      CLI_APP_OPTION (&self->app),
      {NULL},
  };

  return cli_parse (subcommand, args, NULL, error, entries, NULL) &&
         choose_method (self, code, error) && check_values (self, error);
}

static gboolean
set_default (char **value, const char *stored)
{
  if (*value != NULL || stored == NULL)
    return FALSE;
  *value = g_strdup (stored);
  return TRUE;
}

/* Takes what was left out from the app's sign-in, unless the options name another server. Returns
 * whether that decides where the password goes. */
static gboolean
options_take_stored (Options *self, PushRelayStatus *stored)
{
  const char *url = push_relay_status_get_url (stored);
  g_autofree char *given_url =
      self->push_endpoint != NULL ? appwrite_push_url_normalize (self->push_endpoint, NULL) : NULL;
  gboolean has_other_url = self->push_endpoint != NULL && g_strcmp0 (given_url, url) != 0;
  gboolean took_endpoint;

  if (!doctor_status_is_appwrite (stored)) {
    if (self->method == METHOD_PASSWORD && self->email == NULL && self->endpoint == NULL &&
        self->project == NULL) {
      self->method = METHOD_USERNAME;
      self->username = g_strdup (push_relay_status_get_user_id (stored));
    }
    return self->method == METHOD_USERNAME && set_default (&self->push_endpoint, url);
  }
  if (self->method == METHOD_USERNAME || !cli_app_has_endpoint (stored, self->endpoint) ||
      (has_other_url && self->endpoint == NULL && self->project != NULL))
    return FALSE;

  took_endpoint = set_default (&self->endpoint, doctor_status_get_text (stored, "endpoint"));
  set_default (&self->push_endpoint, url);
  set_default (&self->project, push_relay_status_get_project (stored));
  if (g_str_equal (cli_unwrap (self->project), push_relay_status_get_project (stored)))
    set_default (&self->provider, doctor_status_get_text (stored, "provider"));
  return took_endpoint;
}

/* A person is asked for what is missing; a script gets an error. */
static gboolean
need (const char *option, char **value, const char *prompt, GError **error)
{
  if (*value == NULL && isatty (STDIN_FILENO) && (*value = cli_ask (prompt, error)) == NULL)
    return FALSE;
  return cli_require (option, cli_unwrap (*value), error);
}

/* The daemon checks them too, but only after the password has been typed and used. */
static gboolean
check_urls (const Options *self, GError **error)
{
  return cli_check_url (self->push_endpoint, appwrite_push_url_normalize, error) &&
         (self->method == METHOD_USERNAME ||
          cli_check_url (self->endpoint, appwrite_endpoint_normalize, error));
}

/* Checks that the method has all that it needs. On a terminal, it asks for what is missing. */
static gboolean
options_complete (Options *self, GError **error)
{
  gboolean has_credential = self->method == METHOD_SESSION || self->method == METHOD_JWT;
  gboolean needs_api;

  if (g_strcmp0 (self->provider, "") == 0)
    g_clear_pointer (&self->provider, g_free);
  needs_api = !has_credential || self->push_endpoint == NULL || self->provider != NULL;
  if (self->method == METHOD_USERNAME)
    return cli_require ("--push-endpoint", self->push_endpoint, error) && check_urls (self, error);

  if ((needs_api && !need ("--endpoint", &self->endpoint, _ ("API endpoint:"), error)) ||
      !check_urls (self, error) || !need ("--project", &self->project, _ ("Project id:"), error))
    return FALSE;
  if (self->method == METHOD_CODE)
    cli_note (_ ("If the project does not know the address, Appwrite signs up a new user."));
  return (self->method != METHOD_PASSWORD && self->method != METHOD_CODE) ||
         need ("--email", &self->email, _ ("E-mail:"), error);
}

static char *
get_note_path (PushRelayStatus *status)
{
  g_autofree char *name = g_uri_escape_string (push_relay_status_get_app (status), NULL, FALSE);

  return g_build_filename (g_get_user_state_dir (), "push-relay-command", name, NULL);
}

static void
write_note (PushRelayStatus *status, const char *digest, const char *id)
{
  g_autofree char *path = get_note_path (status);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *note = g_strjoin (" ", digest, id != NULL ? id : "", NULL);
  g_autoptr (GError) error = NULL;

  g_mkdir_with_parents (folder, 0700);
  if (!g_file_set_contents (path, note, -1, &error))
    cli_warn (_ ("To end this session, “logout” will need --end-session. %s"), error->message);
}

/* The server's id of the app's session if `login` has made it, and otherwise NULL. */
static char *
read_note (PushRelayStatus *status)
{
  const char *digest = push_relay_status_get_session_id (status);
  g_autofree char *start = g_strconcat (digest, " ", NULL);
  g_autofree char *path = get_note_path (status);
  g_autofree char *note = NULL;

  if (digest == NULL || !g_file_get_contents (path, &note, NULL, NULL) ||
      !g_str_has_prefix (note, start))
    return NULL;
  return g_strdup (note + strlen (start));
}

typedef struct {
  Options options;
  PushRelayClient *client; /* (owned) */
  AppwriteCaller server;   /* its connector is (owned) */
  char *found_url;         /* (owned) (nullable): a broker that is not at the derived URL */
  GStrv search_failures;   /* (owned) (nullable): one for each URL, if no broker was found */
  PushRelayStatus *before; /* (owned) (nullable): the sign-in that this one replaces */
  AppwriteReply account;   /* empty without an endpoint */
} Login;

static void
login_clear (Login *self)
{
  appwrite_reply_clear (&self->account);
  g_strfreev (self->search_failures);
  g_free (self->found_url);
  g_clear_pointer (&self->server.connector, relay_net_connector_free);
  g_clear_object (&self->before);
  g_clear_object (&self->client);
  options_clear (&self->options);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Login, login_clear)

static void
report_search_failures (const Login *self)
{
  cli_warn (_ ("No broker answers at the usual addresses."));
  for (GStrv line = self->search_failures; *line != NULL; line++)
    cli_note ("  %s", *line);
}

/* Where none answers, the derived URL stays: the broker may only be down for a while. */
static gboolean
find_broker (Login *self, GError **error)
{
  g_auto (GStrv) urls = doctor_list_broker_urls (self->options.endpoint);
  g_autofree char *derived = appwrite_push_url_from_endpoint (self->options.endpoint, NULL);
  g_autoptr (GStrvBuilder) failures = g_strv_builder_new ();

  if (derived != NULL && urls[1] == NULL)
    return TRUE;
  for (GStrv url = urls; *url != NULL; url++) {
    g_autofree char *reason = doctor_probe_connect (self->server.connector, *url, NULL);
    g_autofree char *line = NULL;

    if (reason == NULL) {
      self->found_url = g_strcmp0 (*url, derived) != 0 ? g_strdup (*url) : NULL;
      return TRUE;
    }
    line = g_strjoin (": ", *url, reason, NULL);
    g_strv_builder_add (failures, line);
  }
  self->search_failures = g_strv_builder_end (failures);
  if (derived != NULL)
    return TRUE;
  report_search_failures (self);
  return cli_fail (error, _ ("Give the broker’s URL with --push-endpoint."));
}

static gboolean
sign_in (Login *self, AppwriteCredentialKind kind, const char *secret, GError **error)
{
  const Options *options = &self->options;
  g_autoptr (PushRelayAccount) account =
      push_relay_account_new (options->endpoint, options->project);

  push_relay_account_set_push_endpoint (account, self->found_url != NULL ? self->found_url
                                                                         : options->push_endpoint);
  push_relay_account_set_client_id (account, options->client_id);
  if (options->provider != NULL)
    push_relay_account_set_provider (account, options->provider);
  if (kind == APPWRITE_CREDENTIAL_JWT) {
    push_relay_account_set_jwt (account, secret);
  } else if (kind == APPWRITE_CREDENTIAL_SESSION) {
    push_relay_account_set_session (account, secret);
  } else {
    push_relay_account_set_username (account, options->username);
    push_relay_account_set_password (account, secret);
  }
  return push_relay_client_sign_in_sync (self->client, account, NULL, error);
}

/* The daemon would notice a bad credential only at the first subscription, and not learn why. */
static gboolean
check_credential (Login *self, AppwriteCredentialKind kind, const char *secret, GError **error)
{
  return self->server.endpoint == NULL ||
         cli_session_get_account (&self->server, kind, secret, self->options.factor, &self->account,
                                  error);
}

/* The file has the JSON that Appwrite gave the app's server, or only its secret. */
static gboolean
create_session_from_token_file (const Login *self, AppwriteReply *created, GError **error)
{
  g_autoptr (RelaySecret) text =
      cli_read_secret_text (self->options.token_file, _ ("Token:"), error);
  g_autoptr (JsonObject) token = NULL;
  const char *user = self->options.user;
  const char *secret;

  if (text == NULL)
    return FALSE;
  secret = cli_unwrap (text);
  token = relay_json_parse_object (text, strlen (text));
  if (token != NULL) {
    secret = relay_json_get_string (token, "secret");
    user = user != NULL ? user : relay_json_get_string (token, "userId");
  }
  if (secret == NULL || (token == NULL && strpbrk (secret, "{\" \t\r\n") != NULL))
    return cli_fail (error,
                     _ ("A token file must have the token’s secret alone, or a JSON object with "
                        "userId and secret."));
  if (user == NULL)
    return cli_usage_error (error, _ ("Say whose token it is, with --user."));
  return cli_session_from_token (&self->server, user, secret, created, error);
}

static gboolean
create_session (const Login *self, AppwriteReply *created, GError **error)
{
  const Options *options = &self->options;
  g_autoptr (RelaySecret) password = NULL;

  switch (options->method) {
  case METHOD_CODE:
    return cli_session_from_email_code (&self->server, options->email, created, error);
  case METHOD_OAUTH:
    return cli_session_from_oauth (&self->server, options->oauth, created, error);
  case METHOD_TOKEN:
    return create_session_from_token_file (self, created, error);
  default:
    password = cli_read_secret (options->password_file, _ ("Password:"), error);
    return password != NULL &&
           cli_session_from_password (&self->server, options->email, password, created, error);
  }
}

/* A call that fails may have left the daemon with the session all the same, as when a keyring
 * rejects it. So the daemon's status decides whether it is ended, and without one it is not. */
static gboolean
hand_over_session (Login *self, const AppwriteCredential *session, const char *id, GError **error)
{
  g_autofree char *former = self->before != NULL ? read_note (self->before) : NULL;
  gboolean signed_in = sign_in (self, APPWRITE_CREDENTIAL_SESSION, session->secret, error);
  g_autoptr (PushRelayStatus) status =
      push_relay_client_query_status_sync (self->client, NULL, NULL);

  if (status == NULL)
    return signed_in;
  if (!signed_in &&
      g_strcmp0 (push_relay_status_get_session_id (status), session->session_id) != 0) {
    cli_session_delete (&self->server, session->secret, NULL);
    return FALSE;
  }
  write_note (status, session->session_id, id);
  if (former != NULL && appwrite_id_is_valid (former) &&
      cli_app_has_endpoint (self->before, self->server.endpoint) &&
      g_str_equal (push_relay_status_get_user_id (self->before), session->user_id))
    cli_session_delete (&self->server, session->secret, former);
  return signed_in;
}

static gboolean
sign_in_with_new_session (Login *self, GError **error)
{
  g_auto (AppwriteReply) created = {0};
  g_auto (AppwriteCredential) session = {0};

  if (!create_session (self, &created, error))
    return FALSE;
  if (created.session == NULL)
    return cli_fail (error, _ ("The server accepted the sign-in, but sent no session cookie."));
  if (!appwrite_credential_parse (APPWRITE_CREDENTIAL_SESSION, created.session, &session, error))
    return FALSE;
  if (check_credential (self, APPWRITE_CREDENTIAL_SESSION, session.secret, error))
    return hand_over_session (self, &session, relay_json_get_string (created.json, "$id"), error);
  cli_session_delete (&self->server, session.secret, NULL);
  return FALSE;
}

/* Cookies may take several lines, as indented JSON or as headers, and a browser's console copies
 * their JSON as a string. */
static RelaySecret *
read_session (const Options *options, GError **error)
{
  g_autoptr (RelaySecret) text =
      cli_unwrap (cli_read_secret_text (options->session_file, _ ("Session:"), error));
  g_autoptr (RelaySecret) cookies =
      text != NULL && g_str_has_prefix (text, "{\\\"") ? g_strcompress (text) : g_strdup (text);
  const char *json = cookies != NULL ? strchr (cookies, '{') : NULL;
  g_autoptr (JsonObject) parsed =
      json != NULL ? relay_json_parse_object (json, strlen (json)) : NULL;
  g_autoptr (RelaySecret) session = NULL;

  if (json != NULL && parsed == NULL && strstr (json, "\"a_session_") != NULL)
    cli_fail (error,
              _ ("The cookies are not valid JSON. Copy them again, with nothing around them."));
  else if (cookies != NULL)
    session = appwrite_session_from_cookies (cookies, options->project, error);
  if (session != NULL && !cli_check_one_line (options->session_file, session, error))
    return NULL;
  return g_steal_pointer (&session);
}

static gboolean
sign_in_with_given_credential (Login *self, GError **error)
{
  gboolean is_jwt = self->options.method == METHOD_JWT;
  AppwriteCredentialKind kind = is_jwt ? APPWRITE_CREDENTIAL_JWT : APPWRITE_CREDENTIAL_SESSION;
  g_autoptr (RelaySecret) text =
      is_jwt ? cli_unwrap (cli_read_secret (self->options.jwt_file, _ ("JWT:"), error))
             : read_session (&self->options, error);
  g_auto (AppwriteCredential) credential = {0};

  return text != NULL && appwrite_credential_parse (kind, text, &credential, error) &&
         check_credential (self, kind, credential.secret, error) &&
         sign_in (self, kind, credential.secret, error);
}

static gboolean
sign_in_by_method (Login *self, GError **error)
{
  g_autoptr (RelaySecret) password = NULL;

  switch (self->options.method) {
  case METHOD_USERNAME:
    password = cli_read_secret (self->options.password_file, _ ("Password:"), error);
    return password != NULL && sign_in (self, APPWRITE_CREDENTIAL_PASSWORD, password, error);
  case METHOD_SESSION:
  case METHOD_JWT:
    return sign_in_with_given_credential (self, error);
  default:
    return sign_in_with_new_session (self, error);
  }
}

static void
say_hint (char *hint)
{
  if (hint != NULL)
    cli_say ("%s", hint);
  g_free (hint);
}

static gboolean
is_stored (PushRelayStatus *status, gpointer user_data)
{
  return !doctor_status_is_in_memory (status);
}

static gboolean
has_target_or_error (PushRelayStatus *status, gpointer user_data)
{
  return doctor_status_get_text (status, "target") != NULL ||
         doctor_status_get_text (status, "target-error") != NULL;
}

static gboolean
report_target (const Login *self, GError **error)
{
  g_autoptr (PushRelayStatus) status =
      cli_app_wait_for_status (self->client, has_target_or_error, NULL, TARGET_TIMEOUT, error);

  if (status == NULL)
    return FALSE;
  if (doctor_status_get_text (status, "target") != NULL)
    cli_say (_ ("This machine is a push target on the provider %s. That id is not verified: to "
                "test it, run “push-relay doctor --key-file FILE”."),
             self->options.provider);
  else if (doctor_status_get_text (status, "target-error") != NULL)
    cli_warn (_ ("The push target is not made yet, and the daemon keeps trying. %s"),
              push_relay_status_get_target_error (status));
  else
    cli_warn (_ ("The push target is still being made."));
  return TRUE;
}

static gboolean
report (const Login *self, GError **error)
{
  g_autoptr (PushRelayStatus) status =
      cli_app_wait_for_status (self->client, is_stored, NULL, KEYRING_TIMEOUT, error);
  const char *user;

  if (status == NULL)
    return FALSE;
  user = push_relay_status_get_user_id (status);
  if (self->found_url != NULL)
    cli_say (_ ("Found the broker at %s."), self->found_url);
  cli_say (_ ("Signed in as %s at %s."), user, push_relay_status_get_url (status));
  if (self->search_failures != NULL) {
    report_search_failures (self);
    say_hint (doctor_advise_self_hosted (push_relay_status_get_url (status)));
  }
  if (doctor_status_is_in_memory (status))
    cli_warn (_ ("The sign-in is only in memory, and will be lost when you log out unless the "
                 "keyring is unlocked first."));
  if (self->options.provider != NULL && !report_target (self, error))
    return FALSE;
  if (self->options.provider == NULL && cli_account_has_push_target (&self->account))
    cli_warn (_ ("%s has a push target, such as a phone, so Appwrite may send nothing here. %s"),
              user, doctor_advise_provider (NULL));
  if (self->options.method == METHOD_JWT)
    cli_say (_ ("A JWT expires within an hour. For lasting delivery, sign in with a password or a "
                "session."));
  if (push_relay_status_get_state (status) == PUSH_RELAY_STATE_IDLE)
    say_hint (doctor_advise_subscribe (status));
  return TRUE;
}

static gboolean
run_login (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_auto (Login) self = {0};
  Options *options = &self.options;
  g_autoptr (GError) no_daemon = NULL;

  if (!options_parse (options, subcommand, args, error) || !cli_app_check_id (options->app, error))
    return FALSE;
  self.client = cli_app_new (options->app, &no_daemon);
  self.before = cli_app_find_sign_in (self.client);
  if (self.before != NULL && options_take_stored (options, self.before))
    cli_say (_ ("Signing in at %s, as before."),
             options->endpoint != NULL ? options->endpoint : options->push_endpoint);
  if (!options_complete (options, error))
    return FALSE;
  /* After any mistake in the options, but before someone types a password in vain. */
  if (self.client == NULL)
    return cli_fail (error, "%s", no_daemon->message);

  self.server =
      (AppwriteCaller){cli_connector_new (NULL, error), options->endpoint, options->project};
  return self.server.connector != NULL &&
         (options->push_endpoint != NULL || find_broker (&self, error)) &&
         sign_in_by_method (&self, error) && report (&self, error);
}

const CliSubcommand cli_subcommand_login = {
    .name = "login",
    .summary = N_ ("Sign in to an Appwrite project"),
    .details = N_ ("The endpoints, the project and the provider default to the app’s last ones."),
    .examples =
        "  push-relay login\n"
        "  push-relay login --endpoint https://fra.cloud.appwrite.io/v1 --project shop \\\n"
        "      --provider push --email alice@example.org\n"
        "  push-relay login --endpoint https://example.org/v1 --project shop --oauth github\n"
        "  push-relay login --push-endpoint wss://example.org:8084 --project shop \\\n"
        "      --session-file session.txt\n",
    .run = run_login,
};

static gboolean
sign_out (PushRelayClient *client, PushRelayStatus *status, gboolean must_end, gboolean keep,
          GError **error)
{
  g_autofree char *made_here = read_note (status);
  g_autofree char *note = get_note_path (status);
  g_autoptr (GError) cause = NULL;
  gboolean ended = (must_end || (made_here != NULL && !keep)) &&
                   push_relay_client_end_session_sync (client, NULL, &cause);

  if (must_end && !ended) {
    cli_warn ("%s", cause->message);
    return cli_fail (
        error,
        _ ("The app is still signed in. Without --end-session, it is signed out only here."));
  }
  if (!ended && !push_relay_client_sign_out_sync (client, NULL, error))
    return FALSE;
  unlink (note);

  cli_say (_ ("Signed out. The credential, subscriptions and waiting messages are erased."));
  if (cause != NULL)
    cli_warn (_ ("The session could not be ended on the server. %s"), cause->message);
  if (ended)
    cli_say (_ ("The session has ended on the server too."));
  else if (doctor_status_is_appwrite (status))
    cli_say (_ ("Appwrite lists the session until it expires or is deleted there."));
  return TRUE;
}

static gboolean
run_logout (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  gboolean end = FALSE;
  gboolean keep = FALSE;
  const GOptionEntry entries[] = {
      {"end-session", 0, 0, G_OPTION_ARG_NONE, &end,
       N_ ("End the session on the server, whoever made it")},
      {"keep-session", 0, 0, G_OPTION_ARG_NONE, &keep, N_ ("Leave the session on the server")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) status = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (end && keep && !refuse_together ("--end-session", "--keep-session", error)) ||
      (client = cli_app_new (app, error)) == NULL ||
      (status = push_relay_client_query_status_sync (client, NULL, error)) == NULL)
    return FALSE;
  if (push_relay_status_get_state (status) != PUSH_RELAY_STATE_SIGNED_OUT)
    return sign_out (client, status, end, keep, error);
  cli_say (_ ("Not signed in."));
  cli_app_suggest_known (app);
  return TRUE;
}

const CliSubcommand cli_subcommand_logout = {
    .name = "logout",
    .summary = N_ ("Erase the credential, subscriptions and waiting messages"),
    .details = N_ ("A session that “push-relay login” has made is ended on the server too."),
    .examples = "  push-relay logout\n"
                "  push-relay logout --app org.example.Shop\n",
    .run = run_logout,
};
