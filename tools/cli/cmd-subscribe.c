/* push-relay subscribe: adds topics, or changes how they are treated. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

/* A switch that was not given leaves what an earlier call has set. */
#define UNSET (-1)

static gboolean
subscribe (PushRelayClient *client, GStrv topics, PushRelayOptions *options)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (PushRelaySubscription) subscription = push_relay_client_subscribe_sync (
      client, (const char *const *) topics, options, NULL, &cause);
  g_autofree char *hint = NULL;

  if (subscription != NULL) {
    for (const char *const *topic = push_relay_subscription_get_topics (subscription);
         *topic != NULL; topic++)
      cli_say (_ ("Subscribed to %s."), *topic);
    return TRUE;
  }

  if (g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED))
    hint = cli_app_login_hint (push_relay_client_get_app (client));
  else if (g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE) ||
           g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TIMED_OUT))
    hint = g_strdup (_ ("“push-relay doctor” may find the cause."));
  cli_warn ("%s", cause->message);
  if (hint != NULL)
    cli_warn ("%s", hint);
  return FALSE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_autofree char *title = NULL;
  gboolean notify = UNSET;
  gboolean inbox = UNSET;
  gboolean retry = UNSET;
  gboolean wait = TRUE;
  const GOptionEntry entries[] = {
      {"title", 0, 0, G_OPTION_ARG_STRING, &title, N_ ("The title for a message that has none"),
       "TEXT"},
      {"no-notify", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &notify,
       N_ ("Show no notifications")},
      {"notify", 0, 0, G_OPTION_ARG_NONE, &notify, N_ ("Undo the option above")},
      {"no-inbox", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &inbox,
       N_ ("Keep no messages for “listen”")},
      {"inbox", 0, 0, G_OPTION_ARG_NONE, &inbox, N_ ("Undo the option above")},
      {"no-retry", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &retry,
       N_ ("Skip what was sent while offline")},
      {"retry", 0, 0, G_OPTION_ARG_NONE, &retry, N_ ("Undo the option above")},
      {"no-wait", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &wait,
       N_ ("Return at once; the daemon keeps trying")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_auto (GStrv) topics = NULL;
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();

  if (!cli_parse (subcommand, args, &topics, error, entries, NULL) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL)
    return FALSE;

  push_relay_options_set_title (options, title);
  push_relay_options_set_wait (options, wait);
  if (notify != UNSET)
    push_relay_options_set_notifications (options, notify);
  if (inbox != UNSET)
    push_relay_options_set_inbox (options, inbox);
  if (retry != UNSET)
    push_relay_options_set_retry (options, retry);
  return subscribe (client, topics, options);
}

const CliSubcommand cli_subcommand_subscribe = {
    .name = "subscribe",
    .operands = "[TOPIC…]",
    .summary = N_ ("Get the messages sent to you, or to the given topics"),
    .examples = "  push-relay subscribe\n"
                "  push-relay subscribe --title Shop offers orders\n"
                "  push-relay subscribe --no-notify builds\n",
    .run = run,
};
