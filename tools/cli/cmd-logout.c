/* push-relay logout: has the daemon erase an app. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {CLI_APP_OPTION (&app), {NULL}};
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) before = NULL;
  const char *project;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (client = cli_app_new (app, error)) == NULL ||
      (before = push_relay_client_query_status_sync (client, NULL, error)) == NULL ||
      !push_relay_client_sign_out_sync (client, NULL, error))
    return FALSE;

  if (push_relay_status_get_state (before) == PUSH_RELAY_STATE_SIGNED_OUT) {
    cli_say (_ ("Not signed in."));
    return TRUE;
  }
  cli_say (_ ("Signed out. The credential, subscriptions and waiting messages are erased."));
  /* To end the session takes its secret, which the daemon gives back to nobody, and a second copy
   * would be one more place to leak it from. */
  project = push_relay_status_get_project (before);
  if (project != NULL && *project != '\0')
    cli_say (_ ("Appwrite lists the session until it expires or is deleted there."));
  return TRUE;
}

const CliSubcommand cli_subcommand_logout = {
    .name = "logout",
    .summary = N_ ("Erase the credential, subscriptions and waiting messages"),
    .examples = "  push-relay logout\n"
                "  push-relay logout --app org.example.Shop\n",
    .run = run,
};
