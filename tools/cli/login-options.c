/* The command line of `login`. */
#include "config.h"

#include "login-options.h"

#include "app-option.h"
#include "appwrite/endpoint.h"
#include "appwrite/rest.h"
#include "input.h"
#include "output.h"
#include "user-session.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

void
cli_login_options_clear (CliLoginOptions *self)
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
choose_method (CliLoginOptions *self, gboolean code, GError **error)
{
  const struct {
    gboolean given;
    CliLoginMethod method;
    const char *option;
  } methods[] = {
      {self->email != NULL && !code, CLI_LOGIN_PASSWORD, "--email"},
      {code, CLI_LOGIN_CODE, "--code"},
      {self->oauth != NULL, CLI_LOGIN_OAUTH, "--oauth"},
      {self->token_file != NULL, CLI_LOGIN_TOKEN, "--token-file"},
      {self->session_file != NULL, CLI_LOGIN_SESSION, "--session-file"},
      {self->jwt_file != NULL, CLI_LOGIN_JWT, "--jwt-file"},
      {self->username != NULL, CLI_LOGIN_USERNAME, "--username"},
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
  if (self->password_file != NULL && self->method != CLI_LOGIN_PASSWORD &&
      self->method != CLI_LOGIN_USERNAME)
    return refuse_together ("--password-file", chosen, error);
  if (self->provider != NULL && self->method == CLI_LOGIN_USERNAME)
    return refuse_together ("--provider", chosen, error);
  if (self->user != NULL && self->method != CLI_LOGIN_TOKEN)
    return cli_usage_error (error, _ ("%s goes with %s."), "--user", "--token-file");
  return TRUE;
}

static gboolean
check_values (CliLoginOptions *self, GError **error)
{
  if (self->provider != NULL && !appwrite_id_is_valid (g_strstrip (self->provider)))
    return cli_usage_error (error, _ ("--provider takes the provider’s id, not its name."));
  if (self->factor != NULL && !cli_factor_is_known (g_strstrip (self->factor)))
    return cli_usage_error (error, _ ("--factor is totp, email, phone or recovery-code."));
  /* The Console shows "GitHub", and the API takes "github". */
  for (char *p = self->oauth; p != NULL && *p != '\0'; p++)
    *p = g_ascii_tolower (*p);
  return (self->oauth == NULL || cli_require ("--oauth", g_strstrip (self->oauth), error)) &&
         (self->user == NULL || cli_require ("--user", g_strstrip (self->user), error));
}

gboolean
cli_login_options_parse (CliLoginOptions *self, const CliSubcommand *subcommand, GStrv args,
                         GError **error)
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
check_urls (const CliLoginOptions *self, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (self->push_endpoint != NULL)
    g_free (appwrite_push_url_normalize (self->push_endpoint, &cause));
  if (cause == NULL && self->endpoint != NULL && self->method != CLI_LOGIN_USERNAME)
    g_free (appwrite_endpoint_normalize (self->endpoint, &cause));
  return cause == NULL || cli_usage_error (error, "%s", cause->message);
}

gboolean
cli_login_options_complete (CliLoginOptions *self, GError **error)
{
  gboolean has_credential = self->method == CLI_LOGIN_SESSION || self->method == CLI_LOGIN_JWT;
  gboolean needs_api = !has_credential || self->push_endpoint == NULL || self->provider != NULL;

  if (self->method == CLI_LOGIN_USERNAME)
    return cli_require ("--push-endpoint", self->push_endpoint, error) && check_urls (self, error);

  if ((needs_api && !need ("--endpoint", &self->endpoint, _ ("API endpoint:"), error)) ||
      !check_urls (self, error) || !need ("--project", &self->project, _ ("Project id:"), error))
    return FALSE;
  if (self->method == CLI_LOGIN_CODE)
    cli_note (_ ("If the project does not know the address, Appwrite signs up a new user."));
  return (self->method != CLI_LOGIN_PASSWORD && self->method != CLI_LOGIN_CODE) ||
         need ("--email", &self->email, _ ("E-mail:"), error);
}
