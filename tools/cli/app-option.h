/* The app that a subcommand acts for. */
#pragma once

#include "push-relay.h"

#define CLI_DEFAULT_APP "org.pushrelay.Command"

/* The --app option; `id` is a `char **`. */
#define CLI_APP_OPTION(id)                                                                       \
  {                                                                                              \
    "app", 0, 0, G_OPTION_ARG_STRING, (id), N_ ("Act for this app, not the command’s own"), "ID" \
  }

/* `id` may be NULL for the default. A bad one is a usage error. */
PushRelayClient *cli_app_new (const char *id, GError **error);

/* Likewise, but fails unless the app is signed in. `status` may be NULL. */
PushRelayClient *cli_app_new_signed_in (const char *id, PushRelayStatus **status, GError **error);

/* The sentence that tells how to sign in, or how to subscribe. */
char *cli_app_login_hint (const char *id);
char *cli_app_subscribe_hint (const char *id);

/* App id → PushRelayStatus, in order, of `only` or else of every app. */
GTree *cli_app_query_all (const char *only, GError **error);

/* The app's topics that the broker has denied. */
GStrv cli_app_dup_denied_topics (PushRelayStatus *status);

/* Where a self-hosted Appwrite has its broker, as a sentence; NULL unless `url` looks like a
 * mistaken way to one. */
char *cli_self_hosted_hint (const char *url);
