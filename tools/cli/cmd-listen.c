/* push-relay listen: takes messages from the inbox, one at a time. */
#include "config.h"

#include "app-option.h"
#include "duration.h"
#include "format.h"
#include "inbox-reader.h"
#include "mqtt/topic.h"
#include "output.h"
#include "sink.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/eventfd.h>

#define UNLIMITED (-1)

typedef struct {
  PushRelayClient *client; /* (owned) */
  GStrv program;           /* (owned) (nullable) */
  GStrv topics;            /* (owned) (nullable) */
  gboolean json;
  gboolean drain;
  gboolean visible;
  GTimeSpan timeout; /* or 0 */
  gint64 remaining;  /* or UNLIMITED */
  gboolean done;
  gboolean timed_out;
  gboolean program_failed;
  char *last_problem; /* (owned) (nullable): what was last reported, until messages can arrive again
                       */
  GError *error;      /* (owned) (nullable) */
} Listener;

/* Readable from the first signal on. Unlike a signal source, it also ends the waits inside a
 * message's handler. */
static int stop_fd = -1;
static volatile sig_atomic_t signalled;

static void
listener_clear (Listener *self)
{
  g_clear_object (&self->client);
  g_strfreev (self->program);
  g_strfreev (self->topics);
  g_free (self->last_problem);
  g_clear_error (&self->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Listener, listener_clear)

static void
on_signal (int number)
{
  int saved = errno;

  signalled = TRUE;
  eventfd_write (stop_fd, 1);
  errno = saved;
}

static void
catch_signals (void)
{
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  /* The same signal again ends the command at once, which at worst repeats messages. */
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};

  stop_fd = eventfd (0, EFD_CLOEXEC);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++) {
    struct sigaction before;

    /* What nohup has set to be ignored stays so. */
    if (sigaction (numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
      sigaction (numbers[i], &action, NULL);
  }
}

static void
finish (Listener *self)
{
  self->done = TRUE;
  push_relay_client_stop_receiving (self->client);
}

static gboolean
on_stop (int fd, GIOCondition condition, gpointer self)
{
  finish (self);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_timeout (gpointer user_data)
{
  Listener *self = user_data;

  self->timed_out = TRUE;
  finish (self);
  return G_SOURCE_CONTINUE;
}

/* By its ready time, as an interval cannot be longer than 49 days. */
static guint
start_timer (Listener *self)
{
  guint id = g_timeout_add (0, on_timeout, self);

  g_source_set_ready_time (g_main_context_find_source_by_id (NULL, id),
                           g_get_monotonic_time () + self->timeout);
  return id;
}

static gboolean
print (Listener *self, PushRelayMessage *message, GError **error)
{
  g_autofree char *line =
      self->json ? cli_format_json (message) : cli_format_text (message, cli_has_colour (stdout));

  if (!cli_sink_write_line (STDOUT_FILENO, line, stop_fd, error))
    return FALSE;
  push_relay_client_acknowledge (self->client, message);
  return TRUE;
}

/* A message that the program fails on is passed over, and waits for the next `listen`: trying again
 * would spin, and stopping would let one bad message block all that follow. */
static gboolean
execute (Listener *self, PushRelayMessage *message, GError **error)
{
  const char *topic = push_relay_message_get_topic (message);
  g_autoptr (GError) cause = NULL;

  if (cli_sink_run_program ((const char *const *) self->program, message, stop_fd, &cause)) {
    push_relay_client_acknowledge (self->client, message);
    /* Programs can be slow, so not only at the end of the batch. What fails here is sent again. */
    push_relay_client_flush_sync (self->client, NULL, NULL);
    return TRUE;
  }
  if (cause->domain != G_SPAWN_EXIT_ERROR) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return FALSE;
  }
  cli_warn (_ ("%s failed with status %d. The message on %s stays in the inbox."), self->program[0],
            cause->code, topic);
  self->program_failed = TRUE;
  return TRUE;
}

static void
on_message (PushRelayClient *client, PushRelayMessage *message, Listener *self)
{
  gboolean handled;

  push_relay_message_hold (message);
  if (!cli_topics_select (self->topics, message))
    return;
  handled = !signalled && (self->program != NULL ? execute : print) (self, message, &self->error);
  if (handled && self->remaining != UNLIMITED)
    self->remaining--;
  if (!handled || self->remaining == 0)
    finish (self);
}

static void
report_problem (Listener *self, const char *problem)
{
  if (problem == NULL || *problem == '\0' || g_strcmp0 (problem, self->last_problem) == 0)
    return;
  cli_warn ("%s", problem);
  g_free (self->last_problem);
  self->last_problem = g_strdup (problem);
}

static void
on_failed (PushRelayClient *client, const GError *error, Listener *self)
{
  if (!self->drain) {
    report_problem (self, error->message);
  } else if (!self->done) {
    self->error = g_error_copy (error);
    finish (self);
  }
}

/* Silence must not look the same as a connection that is down. */
static void
on_state (PushRelayClient *client, GParamSpec *property, Listener *self)
{
  PushRelayState state = push_relay_client_get_state (client);

  if (state == PUSH_RELAY_STATE_SIGNED_OUT && !self->done) {
    cli_fail (&self->error, _ ("The app was signed out."));
    finish (self);
  } else if (state == PUSH_RELAY_STATE_CONNECTED && self->last_problem != NULL) {
    cli_warn (_ ("Connected."));
    g_clear_pointer (&self->last_problem, g_free);
  } else if (state == PUSH_RELAY_STATE_IDLE) {
    g_autofree char *hint = doctor_advise_subscribe (push_relay_client_get_status (client));

    report_problem (self, hint);
  } else if (state != PUSH_RELAY_STATE_CONNECTED) {
    report_problem (self, push_relay_client_get_reason (client));
  }
}

static void
receive (Listener *self)
{
  guint stop = g_unix_fd_add (stop_fd, G_IO_IN, on_stop, self);
  /* So that `listen | head -1` ends with head, and not only with the message after. */
  guint closed =
      self->program == NULL ? g_unix_fd_add (STDOUT_FILENO, G_IO_ERR | G_IO_HUP, on_stop, self) : 0;
  guint timer = self->timeout > 0 ? start_timer (self) : 0;

  g_signal_connect (self->client, "message", G_CALLBACK (on_message), self);
  g_signal_connect (self->client, "opened", G_CALLBACK (on_message), self);
  g_signal_connect (self->client, "pressed", G_CALLBACK (on_message), self);
  g_signal_connect (self->client, "failed", G_CALLBACK (on_failed), self);
  if (self->drain)
    g_signal_connect_swapped (self->client, "drained", G_CALLBACK (finish), self);
  else
    g_signal_connect (self->client, "notify::state", G_CALLBACK (on_state), self);
  push_relay_client_start_receiving (self->client);
  while (!self->done)
    g_main_context_iteration (NULL, TRUE);

  g_signal_handlers_disconnect_by_data (self->client, self);
  g_clear_handle_id (&timer, g_source_remove);
  g_clear_handle_id (&closed, g_source_remove);
  g_source_remove (stop);
}

static gboolean
conclude (Listener *self, GError **error)
{
  /* A reader that has had enough, or Ctrl-C, is how listening usually ends. */
  if (g_error_matches (self->error, G_FILE_ERROR, G_FILE_ERROR_PIPE) ||
      g_error_matches (self->error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_clear_error (&self->error);

  push_relay_client_flush_sync (self->client, NULL, self->error == NULL ? &self->error : NULL);
  if (self->error != NULL) {
    g_propagate_error (error, g_steal_pointer (&self->error));
    return FALSE;
  }
  if (self->timed_out && self->remaining > 0)
    return cli_fail (error, _ ("The time was up before --count was reached."));
  /* A shell's loop around --count must be able to tell an interruption. */
  return !self->program_failed && !(signalled && self->remaining > 0);
}

static gboolean
parse_program (Listener *self, const char *command, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree char *path = NULL;

  if (self->json)
    return cli_usage_error (error, _ ("Give only one of %s."), "--json, --exec");
  if (!g_shell_parse_argv (command, NULL, &self->program, &cause))
    return cli_usage_error (error, "--exec: %s", cause->message);
  /* Now, and not hours later with the first message. */
  path = g_find_program_in_path (self->program[0]);
  return path != NULL ||
         cli_fail (error, _ ("%s is not a program that can be run."), self->program[0]);
}

static gboolean
has_wildcard (const char *filter)
{
  return strpbrk (filter, "+#") != NULL;
}

static gboolean
parse (Listener *self, const CliSubcommand *subcommand, GStrv args, char **app, GError **error)
{
  g_autofree char *count = NULL;
  g_autofree char *timeout = NULL;
  g_autofree char *command = NULL;
  const GOptionEntry entries[] = {
      {"topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self->topics,
       N_ ("Take only this topic’s messages (repeatable)"), "TOPIC"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &self->json, N_ ("Print JSON")},
      {"exec", 0, 0, G_OPTION_ARG_FILENAME, &command,
       N_ ("Run this with each payload as its input"), "COMMAND"},
      {"count", 0, 0, G_OPTION_ARG_STRING, &count, N_ ("Exit after this many messages"), "N"},
      {"drain", 0, 0, G_OPTION_ARG_NONE, &self->drain, N_ ("Take what is waiting, then exit")},
      {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout,
       N_ ("Exit after this long, such as 30s or 5m"), "TIME"},
      {"visible", 0, 0, G_OPTION_ARG_NONE, &self->visible,
       N_ ("Show no notifications for these messages meanwhile")},
      CLI_APP_OPTION (app),
      {NULL},
  };

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL))
    return FALSE;
  if (count != NULL && !g_ascii_string_to_signed (count, 10, 1, G_MAXINT64, &self->remaining, NULL))
    return cli_usage_error (error, _ ("--count takes a whole number above 0."));
  for (GStrv topic = self->topics; self->visible && topic != NULL && *topic != NULL; topic++) {
    if (has_wildcard (*topic))
      return cli_usage_error (error, _ ("With --visible, a topic can have no wildcard."));
  }
  return cli_topics_check (self->topics, error) &&
         (timeout == NULL ||
          cli_parse_duration ("--timeout", timeout, TRUE, &self->timeout, error)) &&
         (command == NULL || parse_program (self, command, error));
}

static gboolean
overlaps_any (const char *filter, GStrv others)
{
  for (; *others != NULL; others++) {
    if (has_wildcard (filter) || mqtt_topic_matches (*others, filter))
      return TRUE;
  }
  return FALSE;
}

/* A mistyped topic would look the same as a quiet one. */
static void
warn_of_unknown_topics (const Listener *self, PushRelayStatus *status)
{
  g_auto (GStrv) subscribed = push_relay_status_dup_topics (status);

  for (GStrv topic = self->topics; topic != NULL && *topic != NULL; topic++) {
    if (!overlaps_any (*topic, subscribed))
      cli_warn (_ ("The app is not subscribed to %s."), *topic);
  }
}

static gboolean
suppress_notifications (const Listener *self, GError **error)
{
  g_autoptr (PushRelayMatch) match = push_relay_match_new ();

  if (self->topics == NULL) {
    push_relay_client_set_focused (self->client, TRUE);
    return TRUE;
  }
  push_relay_match_set_topics (match, (const char *const *) self->topics);
  return push_relay_client_set_visible_sync (self->client, match, NULL, error);
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_auto (Listener) self = {.remaining = UNLIMITED};
  g_autofree char *app = NULL;
  g_autoptr (PushRelayStatus) status = NULL;

  if (!parse (&self, subcommand, args, &app, error) ||
      (self.client = cli_app_new_signed_in (app, &status, error)) == NULL ||
      (self.visible && !suppress_notifications (&self, error)))
    return FALSE;
  warn_of_unknown_topics (&self, status);

  catch_signals ();
  if (!self.drain && isatty (STDOUT_FILENO) && isatty (STDERR_FILENO))
    cli_note (_ ("Waiting for messages. Press Ctrl-C to stop."));
  receive (&self);
  /* After the ^C that the terminal has echoed. */
  if (signalled && isatty (STDERR_FILENO))
    g_printerr ("\n");
  return conclude (&self, error);
}

const CliSubcommand cli_subcommand_listen = {
    .name = "listen",
    .summary = N_ ("Print messages as they come, or run a program for each"),
    .details = N_ ("This takes the messages: the app will not get them again.\nTo look without "
                   "taking, use “push-relay inbox”."),
    .examples = "  push-relay listen\n"
                "  push-relay listen --json --count 1 | jq -r .data.orderId\n"
                "  push-relay listen --topic builds --exec './on-push --verbose'\n",
    .run = run,
};
