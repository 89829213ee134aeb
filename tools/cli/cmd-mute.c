/* push-relay mute and unmute: turn an app’s notifications off and on. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  gboolean muted = subcommand == &cli_subcommand_mute;
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {CLI_APP_OPTION (&app), {NULL}};
  g_autoptr (PushRelayClient) client = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL ||
      !push_relay_client_set_muted_sync (client, muted, NULL, error))
    return FALSE;
  cli_say ("%s", muted ? _ ("Notifications are muted. Messages still arrive.")
                       : _ ("Notifications are on."));
  return TRUE;
}

const CliSubcommand cli_subcommand_mute = {
    .name = "mute",
    .summary = N_ ("Turn an app’s notifications off"),
    .examples = "  push-relay mute\n"
                "  push-relay mute --app org.example.Shop\n",
    .run = run,
};

const CliSubcommand cli_subcommand_unmute = {
    .name = "unmute",
    .summary = N_ ("Turn an app’s notifications on again"),
    .examples = "  push-relay unmute\n"
                "  push-relay unmute --app org.example.Shop\n",
    .run = run,
};
