/* push-relay withdraw: closes an app's notifications. */
#include "config.h"

#include "app-option.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_auto (GStrv) topics = NULL;
  g_auto (GStrv) tags = NULL;
  g_auto (GStrv) ids = NULL;
  gboolean all = FALSE;
  const GOptionEntry entries[] = {
      {"topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &topics,
       N_ ("Notifications of this topic (repeatable)"), "TOPIC"},
      {"tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &tags,
       N_ ("The notification with this tag (repeatable)"), "TAG"},
      {"message-id", 0, 0, G_OPTION_ARG_STRING_ARRAY, &ids,
       N_ ("The notification of this message (repeatable)"), "ID"},
      {"all", 0, 0, G_OPTION_ARG_NONE, &all, N_ ("All notifications")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayMatch) match = push_relay_match_new ();

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL))
    return FALSE;
  if (all == (topics != NULL || tags != NULL || ids != NULL))
    return cli_usage_error (error, _ ("Say which: --topic, --tag or --message-id, or else --all."));
  if (!cli_require_each ("--topic", topics, error) ||
      !cli_require_each ("--message-id", ids, error) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL)
    return FALSE;
  if (all)
    return push_relay_client_withdraw_sync (client, NULL, NULL, error);

  push_relay_match_set_topics (match, (const char *const *) topics);
  push_relay_match_set_tags (match, (const char *const *) tags);
  push_relay_match_set_message_ids (match, (const char *const *) ids);
  return push_relay_client_withdraw_matching_sync (client, match, NULL, error);
}

const CliSubcommand cli_subcommand_withdraw = {
    .name = "withdraw",
    .summary = N_ ("Close an app’s notifications"),
    .examples = "  push-relay withdraw --tag order-42\n"
                "  push-relay withdraw --app org.example.Shop --all\n",
    .run = run,
};
