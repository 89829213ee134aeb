/* The command line of `login`. */
#pragma once

#include "subcommand.h"

typedef enum {
  CLI_LOGIN_PASSWORD,
  CLI_LOGIN_CODE,
  CLI_LOGIN_OAUTH,
  CLI_LOGIN_TOKEN,
  CLI_LOGIN_SESSION,
  CLI_LOGIN_JWT,
  CLI_LOGIN_USERNAME, /* to a standard broker */
} CliLoginMethod;

/* Each string is (owned) (nullable). */
typedef struct {
  CliLoginMethod method;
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
} CliLoginOptions;

gboolean cli_login_options_parse (CliLoginOptions *self, const CliSubcommand *subcommand,
                                  GStrv args, GError **error);

/* Checks that the method has all that it needs. On a terminal, it asks for what is missing. */
gboolean cli_login_options_complete (CliLoginOptions *self, GError **error);

void cli_login_options_clear (CliLoginOptions *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CliLoginOptions, cli_login_options_clear)
