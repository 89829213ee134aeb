/* push-relay subscribe and unsubscribe: add topics, change how they are treated, and drop them. */
#include "config.h"

#include "app-option.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"
#include "tools/doctor/app-query.h"

#include <glib/gi18n-lib.h>

/* A switch that was not given leaves what an earlier call has set. */
#define UNSET (-1)

typedef struct {
  GStrv plain;    /* (owned) (nullable): ID=LABEL */
  GStrv reply;    /* (owned) (nullable): likewise */
  char *category; /* (owned) (nullable) */
  gboolean none;
} ButtonOptions;

static void
button_options_clear (ButtonOptions *self)
{
  g_strfreev (self->plain);
  g_strfreev (self->reply);
  g_free (self->category);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ButtonOptions, button_options_clear)

static gboolean
add_buttons (GPtrArray *buttons, GStrv values, gboolean reply, GError **error)
{
  for (; values != NULL && *values != NULL; values++) {
    g_auto (GStrv) parts = g_strsplit (*values, "=", 2);
    PushRelayButton *button;

    if (g_strv_length (parts) != 2 || *g_strstrip (parts[0]) == '\0' ||
        *g_strstrip (parts[1]) == '\0')
      return cli_usage_error (error, _ ("A button is ID=LABEL, such as 'read=Mark as read'."));
    button = push_relay_button_new (parts[0], parts[1]);
    push_relay_button_set_reply (button, reply);
    g_ptr_array_add (buttons, button);
  }
  return TRUE;
}

static gboolean
parse_buttons (const ButtonOptions *options, GPtrArray *buttons, GError **error)
{
  if (!add_buttons (buttons, options->reply, TRUE, error) ||
      !add_buttons (buttons, options->plain, FALSE, error))
    return FALSE;
  if (options->none && buttons->len > 0)
    return cli_usage_error (error, _ ("Give only one of %s."), "--button, --no-buttons");
  if (options->category != NULL && !options->none && buttons->len == 0)
    return cli_usage_error (error, _ ("%s goes with %s."), "--category", "--button");
  return TRUE;
}

/* The daemon's message names its own keys, which are flags here. */
static char *
advise_joining (PushRelayStatus *status, gboolean joins)
{
  if (push_relay_status_get_provider (status) == NULL)
    return doctor_advise_command (_ ("To join, run “%s”, then subscribe with --join."),
                                  push_relay_status_get_app (status), "login --provider ID");
  return joins ? NULL : g_strdup (_ ("To join, subscribe with --join."));
}

static char *
find_cure (const GError *cause, PushRelayClient *client, PushRelayStatus *status, gboolean joins)
{
  if (doctor_status_is_appwrite (status) &&
      (g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED) ||
       (joins && g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_INVALID_ARGUMENT))))
    return advise_joining (status, joins);
  if (g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED))
    return doctor_advise_login (push_relay_client_get_app (client));
  if (g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_UNREACHABLE) ||
      g_error_matches (cause, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TIMED_OUT))
    return g_strdup (_ ("“push-relay doctor” may find the cause."));
  return NULL;
}

static gboolean
subscribe (PushRelayClient *client, PushRelayStatus *status, GStrv topics,
           PushRelayOptions *options)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (PushRelaySubscription) subscription = push_relay_client_subscribe_sync (
      client, (const char *const *) topics, options, NULL, &cause);
  g_autofree char *cure = NULL;

  if (subscription != NULL) {
    for (const char *const *topic = push_relay_subscription_get_topics (subscription);
         *topic != NULL; topic++)
      cli_say (_ ("Subscribed to %s."), *topic);
    return TRUE;
  }

  cure = find_cure (cause, client, status, push_relay_options_get_join (options));
  cli_warn ("%s", cause->message);
  if (cure != NULL)
    cli_warn ("%s", cure);
  return FALSE;
}

static void
set_if_given (PushRelayOptions *options, void (*set) (PushRelayOptions *, gboolean), gboolean value)
{
  if (value != UNSET)
    set (options, value);
}

static gboolean
run_subscribe (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_autofree char *title = NULL;
  gboolean join = UNSET;
  gboolean notify = UNSET;
  gboolean inbox = UNSET;
  gboolean retry = UNSET;
  gboolean withdraws = UNSET;
  gboolean wait = TRUE;
  g_auto (ButtonOptions) given = {0};
  const char *undo = N_ ("Undo the option above");
  const GOptionEntry entries[] = {
      {"join", 0, 0, G_OPTION_ARG_NONE, &join,
       N_ ("First make the user a subscriber on the server")},
      {"no-join", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &join, undo},
      {"title", 0, 0, G_OPTION_ARG_STRING, &title, N_ ("The title for a message that has none"),
       "TEXT"},
      {"no-notify", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &notify,
       N_ ("Show no notifications")},
      {"notify", 0, 0, G_OPTION_ARG_NONE, &notify, undo},
      {"no-inbox", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &inbox,
       N_ ("Keep no messages for “listen”")},
      {"inbox", 0, 0, G_OPTION_ARG_NONE, &inbox, undo},
      {"no-retry", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &retry,
       N_ ("Skip what was sent while offline")},
      {"retry", 0, 0, G_OPTION_ARG_NONE, &retry, undo},
      {"silent-withdraws", 0, 0, G_OPTION_ARG_NONE, &withdraws,
       N_ ("A tagged message without text closes its notification")},
      {"no-silent-withdraws", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &withdraws, undo},
      {"button", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.plain,
       N_ ("Put a button on the app’s notifications (repeatable)"), "ID=LABEL"},
      {"reply-button", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.reply,
       N_ ("Add a button that asks for a line of text"), "ID=LABEL"},
      {"no-buttons", 0, 0, G_OPTION_ARG_NONE, &given.none, N_ ("Remove the buttons")},
      {"category", 0, 0, G_OPTION_ARG_STRING, &given.category,
       N_ ("The buttons are for messages sent with this action"), "ACTION"},
      {"no-wait", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &wait,
       N_ ("Return at once; the daemon keeps trying")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_auto (GStrv) topics = NULL;
  g_autoptr (GPtrArray) buttons = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) status = NULL;
  g_autoptr (PushRelayOptions) options = push_relay_options_new ();

  if (!cli_parse (subcommand, args, &topics, error, entries, NULL) ||
      !parse_buttons (&given, buttons, error) ||
      (client = cli_app_new_signed_in (app, &status, error)) == NULL)
    return FALSE;
  /* First, so that the messages which the broker replays have them too. */
  if ((given.none || buttons->len > 0) &&
      !push_relay_client_set_actions_sync (
          client, given.category, (PushRelayButton **) buttons->pdata, buttons->len, NULL, error))
    return FALSE;

  push_relay_options_set_title (options, title);
  push_relay_options_set_wait (options, wait);
  set_if_given (options, push_relay_options_set_join, join);
  set_if_given (options, push_relay_options_set_notifications, notify);
  /* A topic that was muted in the settings window would stay silent. */
  if (notify == TRUE)
    push_relay_options_set_muted (options, FALSE);
  set_if_given (options, push_relay_options_set_inbox, inbox);
  set_if_given (options, push_relay_options_set_retry, retry);
  set_if_given (options, push_relay_options_set_silent_withdraws, withdraws);
  return subscribe (client, status, topics, options);
}

const CliSubcommand cli_subcommand_subscribe = {
    .name = "subscribe",
    .operands = "[TOPIC…]",
    .summary = N_ ("Get the messages sent to you, or to the given topics"),
    .examples = "  push-relay subscribe\n"
                "  push-relay subscribe --join --title Shop offers orders\n"
                "  push-relay subscribe --reply-button reply=Reply --button 'read=Mark as read'\n"
                "  push-relay subscribe --no-notify builds\n",
    .run = run_subscribe,
};

/* The daemon takes a topic that is not held in silence, which would hide a typing mistake. */
static void
report_dropped (PushRelayStatus *before, PushRelayStatus *after, GStrv asked)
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
run_unsubscribe (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  const GOptionEntry entries[] = {CLI_APP_OPTION (&app), {NULL}};
  g_auto (GStrv) topics = NULL;
  g_autoptr (PushRelayClient) client = NULL;
  g_autoptr (PushRelayStatus) before = NULL;
  g_autoptr (PushRelayStatus) after = NULL;

  if (!cli_parse (subcommand, args, &topics, error, entries, NULL) ||
      (client = cli_app_new_signed_in (app, &before, error)) == NULL ||
      !push_relay_client_unsubscribe_sync (
          client, *topics != NULL ? (const char *const *) topics : NULL, NULL, error) ||
      (after = push_relay_client_query_status_sync (client, NULL, error)) == NULL)
    return FALSE;
  report_dropped (before, after, topics);
  return TRUE;
}

const CliSubcommand cli_subcommand_unsubscribe = {
    .name = "unsubscribe",
    .operands = "[TOPIC…]",
    .summary = N_ ("Stop getting the messages sent to you, or to the given topics"),
    .examples = "  push-relay unsubscribe\n"
                "  push-relay unsubscribe offers orders\n",
    .run = run_unsubscribe,
};
