/* push-relay badge: shows or sets the number on an app's launcher icon. */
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
  g_auto (GStrv) operands = NULL;
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) status = NULL;
  guint32 count = 0;

  if (!cli_parse (subcommand, args, &operands, error, entries, NULL))
    return FALSE;
  if (g_strv_length (operands) > 1)
    return cli_usage_error (error, _ ("“%s” takes one number."), subcommand->name);
  if ((*operands != NULL && !cli_parse_number ("badge", *operands, G_MAXINT32, &count, error)) ||
      (client = cli_app_new_signed_in (app, &status, error)) == NULL)
    return FALSE;
  if (*operands != NULL)
    return push_relay_client_set_badge_sync (client, count, NULL, error);
  cli_say ("%u", push_relay_status_get_badge (status));
  return TRUE;
}

const CliSubcommand cli_subcommand_badge = {
    .name = "badge",
    .operands = "[COUNT]",
    .summary = N_ ("Show or set the number on an app’s launcher icon"),
    .examples = "  push-relay badge --app org.example.Shop 3\n"
                "  push-relay badge --app org.example.Shop 0\n",
    .run = run,
};
