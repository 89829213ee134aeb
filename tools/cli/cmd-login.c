/* push-relay login: gets a credential and hands it to the daemon. */
#include "config.h"

#include "app-option.h"
#include "appwrite/endpoint.h"
#include "config/config-file.h"
#include "output.h"
#include "subcommand.h"
#include "user-session.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* The command line. Each is (owned) (nullable). */
typedef struct {
  char *app;
  char *endpoint;
  char *push_endpoint;
  char *project;
  char *client_id;
  char *email;
  char *username;
  char *password_file;
  char *session_file;
  char *jwt_file;
} Login;

static void
login_clear (Login *login)
{
  g_free (login->app);
  g_free (login->endpoint);
  g_free (login->push_endpoint);
  g_free (login->project);
  g_free (login->client_id);
  g_free (login->email);
  g_free (login->username);
  g_free (login->password_file);
  g_free (login->session_file);
  g_free (login->jwt_file);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Login, login_clear)

static gboolean
parse (Login *login, const CliSubcommand *subcommand, GStrv args, GError **error)
{
  const GOptionEntry entries[] = {
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &login->endpoint, N_ ("Appwrite’s API endpoint"),
       "URL"},
      {"project", 0, 0, G_OPTION_ARG_STRING, &login->project, N_ ("The project’s id"), "ID"},
      {"push-endpoint", 0, 0, G_OPTION_ARG_STRING, &login->push_endpoint,
       N_ ("The broker; wss://HOST:8084 if self-hosted"), "URL"},
      {"email", 0, 0, G_OPTION_ARG_STRING, &login->email,
       N_ ("Sign in with this address and a password"), "ADDRESS"},
      {"password-file", 0, 0, G_OPTION_ARG_FILENAME, &login->password_file,
       N_ ("Read the password from this file"), "FILE"},
      {"session-file", 0, 0, G_OPTION_ARG_FILENAME, &login->session_file,
       N_ ("Sign in with a session; - is standard input"), "FILE"},
      {"jwt-file", 0, 0, G_OPTION_ARG_FILENAME, &login->jwt_file,
       N_ ("Sign in with a JWT; - is standard input"), "FILE"},
      {"username", 0, 0, G_OPTION_ARG_STRING, &login->username,
       N_ ("Sign in to a standard MQTT 5 broker"), "NAME"},
      {"client-id", 0, 0, G_OPTION_ARG_STRING, &login->client_id, N_ ("Use this MQTT client id"),
       "ID"},
      CLI_APP_OPTION (&login->app),
      {NULL},
  };
  int tokens;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL))
    return FALSE;
  tokens = (login->session_file != NULL) + (login->jwt_file != NULL);
  if (tokens + (login->email != NULL) + (login->username != NULL) > 1)
    return cli_usage_error (error, _ ("Give only one of %s."),
                            "--email, --session-file, --jwt-file, --username");
  if (tokens > 0 && login->password_file != NULL)
    return cli_usage_error (error, _ ("Give only one of %s."),
                            "--password-file, --session-file, --jwt-file");
  return TRUE;
}

static gboolean
is_by_email (const Login *login)
{
  return login->session_file == NULL && login->jwt_file == NULL && login->username == NULL;
}

/* A person is asked for what is missing; a script is told. */
static gboolean
need (const char *option, char **value, const char *prompt, GError **error)
{
  if (*value == NULL && isatty (STDIN_FILENO) && (*value = cli_ask (prompt, error)) == NULL)
    return FALSE;
  return cli_require (option, *value != NULL ? g_strstrip (*value) : NULL, error);
}

/* The daemon checks it too, but only after the password has been typed and used. */
static gboolean
check_push_url (const Login *login, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree char *url = login->push_endpoint != NULL
                             ? appwrite_push_url_normalize (login->push_endpoint, &cause)
                             : appwrite_push_url_from_endpoint (login->endpoint, &cause);

  return url != NULL || cli_usage_error (error, "%s", cause->message);
}

static gboolean
complete (Login *login, GError **error)
{
  if (login->username != NULL)
    return cli_require ("--push-endpoint", login->push_endpoint, error) &&
           check_push_url (login, error);

  if ((is_by_email (login) || login->push_endpoint == NULL) &&
      !need ("--endpoint", &login->endpoint, _ ("API endpoint:"), error))
    return FALSE;
  return check_push_url (login, error) &&
         need ("--project", &login->project, _ ("Project id:"), error) &&
         (!is_by_email (login) || need ("--email", &login->email, _ ("E-mail:"), error));
}

static gboolean
sign_in (PushRelayClient *client, const Login *login, AppwriteCredentialKind kind,
         const char *secret, GError **error)
{
  g_autoptr (PushRelayAccount) account = push_relay_account_new (login->endpoint, login->project);

  push_relay_account_set_push_endpoint (account, login->push_endpoint);
  push_relay_account_set_client_id (account, login->client_id);
  if (kind == APPWRITE_CREDENTIAL_JWT) {
    push_relay_account_set_jwt (account, secret);
  } else if (kind == APPWRITE_CREDENTIAL_SESSION) {
    push_relay_account_set_session (account, secret);
  } else {
    push_relay_account_set_username (account, login->username);
    push_relay_account_set_password (account, secret);
  }
  return push_relay_client_sign_in_sync (client, account, NULL, error);
}

static gboolean
sign_in_by_password (PushRelayClient *client, const Login *login, const CliServer *server,
                     GError **error)
{
  g_autoptr (RelaySecret) password = cli_read_secret (login->password_file, _ ("Password:"), error);
  g_autoptr (RelaySecret) session = NULL;

  if (password == NULL)
    return FALSE;
  if (login->username != NULL)
    return sign_in (client, login, APPWRITE_CREDENTIAL_PASSWORD, password, error);

  session = cli_session_create (server, login->email, password, error);
  if (session == NULL)
    return FALSE;
  if (cli_session_check (server, APPWRITE_CREDENTIAL_SESSION, session, error) &&
      sign_in (client, login, APPWRITE_CREDENTIAL_SESSION, session, error))
    return TRUE;

  /* Appwrite limits a user's sessions, so a useless one would push out a real one. */
  cli_session_delete (server, session);
  return FALSE;
}

static gboolean
sign_in_by_token (PushRelayClient *client, const Login *login, const CliServer *server,
                  GError **error)
{
  gboolean jwt = login->jwt_file != NULL;
  AppwriteCredentialKind kind = jwt ? APPWRITE_CREDENTIAL_JWT : APPWRITE_CREDENTIAL_SESSION;
  g_autoptr (RelaySecret) text = jwt ? cli_read_secret (login->jwt_file, _ ("JWT:"), error)
                                     : cli_read_secret (login->session_file, _ ("Session:"), error);
  g_auto (AppwriteCredential) credential = {0};

  if (text == NULL || !appwrite_credential_parse (kind, text, &credential, error))
    return FALSE;
  /* The daemon would find out only at the first subscription, and not learn why. */
  if (server->endpoint != NULL && !cli_session_check (server, kind, credential.secret, error))
    return FALSE;
  return sign_in (client, login, kind, credential.secret, error);
}

static void
say_hint (char *hint)
{
  if (hint != NULL)
    cli_say ("%s", hint);
  g_free (hint);
}

static gboolean
report (PushRelayClient *client, const Login *login, GError **error)
{
  g_autoptr (PushRelayStatus) status = push_relay_client_query_status_sync (client, NULL, error);
  const char *url;

  if (status == NULL)
    return FALSE;
  url = push_relay_status_get_url (status);
  cli_say (_ ("Signed in as %s at %s."), push_relay_status_get_user_id (status), url);
  if (login->push_endpoint == NULL)
    say_hint (cli_self_hosted_hint (url));
  if (login->jwt_file != NULL)
    cli_say (_ ("A JWT expires within an hour. For lasting delivery, sign in with a password or a "
                "session."));
  if (push_relay_status_get_state (status) == PUSH_RELAY_STATE_IDLE)
    say_hint (cli_app_subscribe_hint (login->app));
  return TRUE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_auto (Login) login = {0};
  g_auto (RelayConfig) config = {0};
  g_autoptr (PushRelayClient) client = NULL;
  g_autofree char *version = NULL;
  CliServer server;

  if (!parse (&login, subcommand, args, error) ||
      (client = cli_app_new (login.app, error)) == NULL || !complete (&login, error) ||
      !relay_config_load (&config, error))
    return FALSE;
  /* Nobody should type a password only to learn that the daemon is missing. */
  version = push_relay_client_query_daemon_version_sync (client, NULL, error);
  if (version == NULL)
    return FALSE;

  server = (CliServer){login.endpoint, login.project, config.ca_file};
  if (login.session_file != NULL || login.jwt_file != NULL)
    return sign_in_by_token (client, &login, &server, error) && report (client, &login, error);
  return sign_in_by_password (client, &login, &server, error) && report (client, &login, error);
}

const CliSubcommand cli_subcommand_login = {
    .name = "login",
    .summary = N_ ("Sign in to an Appwrite project"),
    .examples = "  push-relay login\n"
                "  push-relay login --endpoint https://fra.cloud.appwrite.io/v1 --project shop \\\n"
                "      --email alice@example.org\n"
                "  push-relay login --push-endpoint wss://example.org:8084 --project shop \\\n"
                "      --session-file session.txt\n",
    .run = run,
};
