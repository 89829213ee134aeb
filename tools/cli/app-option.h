/* The app that a subcommand acts for. */
#pragma once

#include "push-relay.h"

/* The --app option; `id` is a `char **`. */
#define CLI_APP_OPTION(id)                                                                       \
  {                                                                                              \
    "app", 0, 0, G_OPTION_ARG_STRING, (id), N_ ("Act for this app, not the command’s own"), "ID" \
  }

/* `id` may be NULL for the command's own. A bad one is a usage error. The daemon must answer. */
PushRelayClient *cli_app_new (const char *id, GError **error);

/* Likewise, but fails unless the app is signed in. `status` may be NULL. */
PushRelayClient *cli_app_new_signed_in (const char *id, PushRelayStatus **status, GError **error);

/* The app's status if it is signed in and the daemon answers, and otherwise NULL. */
PushRelayStatus *cli_app_find_sign_in (PushRelayClient *client);

/* Whether `endpoint`, as someone gave it, is NULL or the one that the app has signed in with. */
gboolean cli_app_has_endpoint (PushRelayStatus *status, const char *endpoint);

/* A usage error unless `id` is NULL or well-formed. It needs no bus. */
gboolean cli_app_check_id (const char *id, GError **error);

/* Says which apps are signed in, if --app named one that is not. */
void cli_app_suggest_known (const char *id);

typedef gboolean (*CliStatusFunc) (PushRelayStatus *status, gpointer user_data);

/* The first status for which `is_awaited` holds, or the last one when the time is up. */
PushRelayStatus *cli_app_wait_for_status (PushRelayClient *client, CliStatusFunc is_awaited,
                                          gpointer user_data, GTimeSpan timeout, GError **error);

typedef gboolean (*CliEntryFunc) (PushRelayMessage *message, gpointer user_data, GError **error);

/* Calls `func` for each entry whose id is above `after`, until it fails. */
gboolean cli_inbox_read (PushRelayClient *client, guint64 after, CliEntryFunc func,
                         gpointer user_data, GError **error);
