/* push-relay unsubscribe: drops topics. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

/* The daemon takes a topic that is not held in silence, which would hide a typing mistake. */
static void
report (PushRelayStatus *before, PushRelayStatus *after, GStrv asked)
{
  g_auto (GStrv) held = push_relay_status_dup_topics (before);
  g_auto (GStrv) left = push_relay_status_dup_topics (after);
  g_autofree char *own = g_strconcat ("users/", push_relay_status_get_user_id (before), NULL);

  for (GStrv topic = held; *topic != NULL; topic++) {
    if (!g_strv_contains ((const char *const *) left, *topic))
      cli_say (_ ("Unsubscribed from %s."), *topic);
  }
  for (GStrv topic = *asked != NULL ? asked : (char *[]){own, NULL}; *topic != NULL; topic++) {
    if (!g_strv_contains ((const char *const *) held, *topic) &&
        !g_strv_contains ((const char *const *) held, g_strstrip (*topic)))
      cli_warn (_ ("There was no subscription to %s."), *topic);
  }
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {CLI_APP_OPTION (&app), {NULL}};
  g_auto (GStrv) topics = NULL;
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) before = NULL;
  g_autoptr (PushRelayStatus) after = NULL;

  if (!cli_parse (subcommand, args, &topics, error, entries, NULL) ||
      (client = cli_app_new_signed_in (app, &before, error)) == NULL ||
      !push_relay_client_unsubscribe_sync (client, (const char *const *) topics, NULL, error) ||
      (after = push_relay_client_query_status_sync (client, NULL, error)) == NULL)
    return FALSE;
  report (before, after, topics);
  return TRUE;
}

const CliSubcommand cli_subcommand_unsubscribe = {
    .name = "unsubscribe",
    .operands = "[TOPIC…]",
    .summary = N_ ("Stop getting the messages sent to you, or to the given topics"),
    .examples = "  push-relay unsubscribe\n"
                "  push-relay unsubscribe offers orders\n",
    .run = run,
};
