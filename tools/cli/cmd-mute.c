/* push-relay mute and unmute: turn an app’s notifications off and on. */
#include "config.h"

#include "app-option.h"
#include "duration.h"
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
