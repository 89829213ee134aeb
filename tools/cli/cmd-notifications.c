/* push-relay mute, unmute, withdraw and badge: what the desktop shows for an app. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"

#include <glib/gi18n-lib.h>

static gboolean
mute (PushRelayClient *client, GTimeSpan duration, GError **error)
{
  /* Rounded up, as 0 would unmute. */
  guint seconds = (guint) ((duration + G_TIME_SPAN_SECOND - 1) / G_TIME_SPAN_SECOND);

  if (seconds == 0)
    return push_relay_client_set_muted_sync (client, TRUE, NULL, error);
  return push_relay_client_mute_for_sync (client, seconds, NULL, error);
}

static gboolean
report (PushRelayClient *client, GError **error)
{
  g_autoptr (PushRelayStatus) status = push_relay_client_query_status_sync (client, NULL, error);
  g_autofree char *muting = NULL;

  if (status == NULL)
    return FALSE;
  muting = doctor_describe_muting (status, doctor_format_time);
  if (muting != NULL)
    /* Translators: %s is "Muted" or "Muted until" a time. */
    cli_say (_ ("%s. Messages still arrive."), muting);
  else
    cli_say (_ ("Notifications are on."));
  return TRUE;
}

static gboolean
run_mute (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_autofree char *time = NULL;
  const GOptionEntry entries[] = {
      {"for", 0, 0, G_OPTION_ARG_STRING, &time, N_ ("Only for this long, such as 90m, 8h or 2d"),
       "TIME"},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;
  GTimeSpan duration = 0;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (time != NULL && !cli_parse_duration ("--for", time, FALSE, &duration, error)) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL)
    return FALSE;
  return mute (client, duration, error) && report (client, error);
}

static gboolean
run_unmute (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {CLI_APP_OPTION (&app), {NULL}};
  g_autoptr (PushRelayClient) client = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL)
    return FALSE;
  return push_relay_client_set_muted_sync (client, FALSE, NULL, error) && report (client, error);
}

const CliSubcommand cli_subcommand_mute = {
    .name = "mute",
    .summary = N_ ("Turn an app’s notifications off"),
    .examples = "  push-relay mute --for 90m\n"
                "  push-relay mute --app org.example.Shop\n",
    .run = run_mute,
};

const CliSubcommand cli_subcommand_unmute = {
    .name = "unmute",
    .summary = N_ ("Turn an app’s notifications on again"),
    .examples = "  push-relay unmute\n"
                "  push-relay unmute --app org.example.Shop\n",
    .run = run_unmute,
};

static gboolean
run_withdraw (const CliSubcommand *subcommand, GStrv args, GError **error)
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
    return push_relay_client_withdraw_all_sync (client, NULL, error);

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
    .run = run_withdraw,
};

static gboolean
run_badge (const CliSubcommand *subcommand, GStrv args, GError **error)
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
    .run = run_badge,
};
