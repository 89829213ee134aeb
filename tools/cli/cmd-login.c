/* push-relay login: finds the broker, gets a credential and hands it to the daemon. */
#include "config.h"

#include "app-option.h"
#include "appwrite/endpoint.h"
#include "input.h"
#include "login-options.h"
#include "oauth.h"
#include "output.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"
#include "tools/doctor/probe.h"
#include "user-session.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>

/* The daemon stores the credential and makes the target after it has answered. */
#define KEYRING_TIMEOUT (3 * G_TIME_SPAN_SECOND)
#define TARGET_TIMEOUT (10 * G_TIME_SPAN_SECOND)

typedef struct {
  CliLoginOptions options;
  PushRelayClient *client; /* (owned) */
  CliServer server;        /* its connector is (owned) */
  char *found_url;         /* (owned) (nullable): a broker that is not at the derived URL */
  GStrv search_failures;   /* (owned) (nullable): one for each URL, if no broker was found */
  CliResponse account;     /* empty without an endpoint */
} Login;

static void
login_clear (Login *self)
{
  cli_response_clear (&self->account);
  g_strfreev (self->search_failures);
  g_free (self->found_url);
  g_clear_pointer (&self->server.connector, relay_net_connector_free);
  g_clear_object (&self->client);
  cli_login_options_clear (&self->options);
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
  const CliLoginOptions *options = &self->options;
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
check_and_sign_in (Login *self, AppwriteCredentialKind kind, const char *secret, GError **error)
{
  return (self->server.endpoint == NULL ||
          cli_session_get_account (&self->server, kind, secret, self->options.factor,
                                   &self->account, error)) &&
         sign_in (self, kind, secret, error);
}

/* The file has the JSON that Appwrite gave the app's server, or only its secret. */
static RelaySecret *
create_session_from_token_file (const Login *self, GError **error)
{
  g_autoptr (RelaySecret) text =
      cli_read_secret_text (self->options.token_file, _ ("Token:"), error);
  g_autoptr (JsonObject) token = NULL;
  const char *user = self->options.user;
  const char *secret;

  if (text == NULL)
    return NULL;
  secret = cli_unwrap (text);
  token = relay_json_parse_object (text, strlen (text));
  if (token != NULL) {
    secret = relay_json_get_string (token, "secret");
    user = user != NULL ? user : relay_json_get_string (token, "userId");
  }
  if (secret == NULL || (token == NULL && strpbrk (secret, "{\" \t\r\n") != NULL)) {
    cli_fail (error, _ ("A token file must have the token’s secret alone, or a JSON object with "
                        "userId and secret."));
    return NULL;
  }
  if (user == NULL) {
    cli_usage_error (error, _ ("Say whose token it is, with --user."));
    return NULL;
  }
  return cli_session_from_token (&self->server, user, secret, error);
}

static RelaySecret *
create_session (const Login *self, GError **error)
{
  const CliLoginOptions *options = &self->options;
  g_autoptr (RelaySecret) password = NULL;

  switch (options->method) {
  case CLI_LOGIN_CODE:
    return cli_session_from_email_code (&self->server, options->email, error);
  case CLI_LOGIN_OAUTH:
    return cli_session_from_oauth (&self->server, options->oauth, error);
  case CLI_LOGIN_TOKEN:
    return create_session_from_token_file (self, error);
  default:
    password = cli_read_secret (options->password_file, _ ("Password:"), error);
    return password != NULL
               ? cli_session_from_password (&self->server, options->email, password, error)
               : NULL;
  }
}

static gboolean
sign_in_with_new_session (Login *self, GError **error)
{
  g_autoptr (RelaySecret) session = create_session (self, error);

  if (session == NULL)
    return FALSE;
  if (check_and_sign_in (self, APPWRITE_CREDENTIAL_SESSION, session, error))
    return TRUE;
  /* Appwrite limits a user's sessions, so a useless one would push out a real one. */
  cli_session_delete (&self->server, session);
  return FALSE;
}

static RelaySecret *
read_session (const CliLoginOptions *options, GError **error)
{
  g_autoptr (RelaySecret) text =
      cli_unwrap (cli_read_secret (options->session_file, _ ("Session:"), error));

  return text != NULL ? appwrite_session_from_cookies (text, options->project, error) : NULL;
}

static gboolean
sign_in_with_given_credential (Login *self, GError **error)
{
  gboolean is_jwt = self->options.method == CLI_LOGIN_JWT;
  AppwriteCredentialKind kind = is_jwt ? APPWRITE_CREDENTIAL_JWT : APPWRITE_CREDENTIAL_SESSION;
  g_autoptr (RelaySecret) text =
      is_jwt ? cli_unwrap (cli_read_secret (self->options.jwt_file, _ ("JWT:"), error))
             : read_session (&self->options, error);
  g_auto (AppwriteCredential) credential = {0};

  return text != NULL && appwrite_credential_parse (kind, text, &credential, error) &&
         check_and_sign_in (self, kind, credential.secret, error);
}

static gboolean
sign_in_by_method (Login *self, GError **error)
{
  g_autoptr (RelaySecret) password = NULL;

  switch (self->options.method) {
  case CLI_LOGIN_USERNAME:
    password = cli_read_secret (self->options.password_file, _ ("Password:"), error);
    return password != NULL && sign_in (self, APPWRITE_CREDENTIAL_PASSWORD, password, error);
  case CLI_LOGIN_SESSION:
  case CLI_LOGIN_JWT:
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
    cli_say (_ ("This machine is a push target on the provider %s."), self->options.provider);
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
  if (self->options.method == CLI_LOGIN_JWT)
    cli_say (_ ("A JWT expires within an hour. For lasting delivery, sign in with a password or a "
                "session."));
  if (push_relay_status_get_state (status) == PUSH_RELAY_STATE_IDLE)
    say_hint (doctor_advise_subscribe (status));
  return TRUE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_auto (Login) self = {0};
  CliLoginOptions *options = &self.options;
  g_autofree char *version = NULL;

  if (!cli_login_options_parse (options, subcommand, args, error) ||
      (self.client = cli_app_new (options->app, error)) == NULL ||
      !cli_login_options_complete (options, error))
    return FALSE;
  self.server = (CliServer){options->endpoint, options->project, cli_connector_new (NULL, error)};
  if (self.server.connector == NULL)
    return FALSE;
  /* Nobody should type a password only to learn that the daemon is missing. */
  version = push_relay_client_query_daemon_version_sync (self.client, NULL, error);

  return version != NULL && (options->push_endpoint != NULL || find_broker (&self, error)) &&
         sign_in_by_method (&self, error) && report (&self, error);
}

const CliSubcommand cli_subcommand_login = {
    .name = "login",
    .summary = N_ ("Sign in to an Appwrite project"),
    .examples =
        "  push-relay login\n"
        "  push-relay login --endpoint https://fra.cloud.appwrite.io/v1 --project shop \\\n"
        "      --provider push --email alice@example.org\n"
        "  push-relay login --endpoint https://example.org/v1 --project shop --oauth github\n"
        "  push-relay login --push-endpoint wss://example.org:8084 --project shop \\\n"
        "      --session-file session.txt\n",
    .run = run,
};
