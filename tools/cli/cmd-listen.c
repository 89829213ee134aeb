/* push-relay listen and inbox: take the messages that wait for an app, or only look at them.
 *
 * `listen` holds every entry, and acknowledges it only once a stream or a program has taken it. */
#include "config.h"

#include "app-option.h"
#include "mqtt/topic.h"
#include "output.h"
#include "subcommand.h"
#include "tools/doctor/advice.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNLIMITED (-1)
/* In characters. With a variable above 128 KiB, Linux would not start the program. */
#define MAX_VARIABLE_LENGTH 30000
#define CONNECT_TIMEOUT (10 * G_TIME_SPAN_SECOND)

/* Strips the values of --topic, which may be NULL. One that is no topic filter is a usage error. */
static gboolean
topics_check (GStrv filters, GError **error)
{
  for (; filters != NULL && *filters != NULL; filters++) {
    if (!mqtt_topic_filter_is_valid (g_strstrip (*filters)))
      return cli_usage_error (error, _ ("“%s” is not a topic."), *filters);
  }
  return TRUE;
}

/* Whether the message came on one of these topics, which may have wildcards. NULL is all. */
static gboolean
topics_select (GStrv filters, PushRelayMessage *message)
{
  return filters == NULL ||
         mqtt_topic_matches_any (filters, push_relay_message_get_topic (message));
}

static void
append (GString *line, const char *text, CliStyle style, gboolean colour)
{
  g_autofree char *styled = NULL;

  if (text == NULL || *text == '\0')
    return;
  styled = cli_styled (text, colour ? style : CLI_STYLE_PLAIN);
  g_string_append_printf (line, "%s%s", line->len > 0 ? "  " : "", styled);
}

/* Tabs and line breaks in JSON text are only layout, never part of a string. */
static char *
dup_data_on_one_line (PushRelayMessage *message)
{
  char *data = g_strdup (push_relay_message_get_data_json (message));

  return data != NULL ? g_strdelimit (data, "\t\n\r", ' ') : NULL;
}

/* NULL unless the entry stands for a button. */
static char *
describe_press (PushRelayMessage *message)
{
  const char *button = push_relay_message_get_button (message);
  const char *reply = push_relay_message_get_reply (message);

  if (button == NULL)
    return NULL;
  if (reply == NULL)
    return g_strdup_printf (_ ("(pressed %s)"), button);
  return g_strdup_printf (_ ("(pressed %s: “%s”)"), button, reply);
}

/* For a person: time, topic, title, body and data. */
static char *
format_text (PushRelayMessage *message, gboolean colour)
{
  const char *title = push_relay_message_get_title (message);
  const char *body = push_relay_message_get_body (message);
  const char *text = push_relay_message_get_text (message);
  g_autofree char *data = dup_data_on_one_line (message);
  g_autoptr (GDateTime) local = g_date_time_to_local (push_relay_message_get_time (message));
  g_autofree char *time = g_date_time_format (local, "%F %T");
  g_autofree char *press = describe_press (message);
  GString *line = g_string_new (NULL);

  append (line, time, CLI_STYLE_FAINT, colour);
  append (line, push_relay_message_get_topic (message), CLI_STYLE_GOOD, colour);
  if (push_relay_message_is_opened (message))
    append (line, _ ("(clicked)"), CLI_STYLE_WARNING, colour);
  append (line, press, CLI_STYLE_WARNING, colour);

  if (text == NULL) {
    g_autofree char *size =
        g_format_size (g_bytes_get_size (push_relay_message_get_payload (message)));
    g_autofree char *note = g_strdup_printf (_ ("(binary, %s)"), size);

    append (line, note, CLI_STYLE_FAINT, colour);
  } else if (title == NULL && body == NULL && data == NULL) {
    append (line, text, CLI_STYLE_PLAIN, colour);
  } else {
    append (line, title, CLI_STYLE_STRONG, colour);
    append (line, body, CLI_STYLE_PLAIN, colour);
    append (line, g_strcmp0 (data, "{}") != 0 ? data : NULL, CLI_STYLE_FAINT, colour);
  }
  return g_string_free (g_string_append_c (line, '\n'), FALSE);
}

/* For a program: a JSON object. */
static char *
format_json (PushRelayMessage *message)
{
  g_autoptr (JsonObject) line = json_object_new ();
  g_autoptr (GDateTime) utc = g_date_time_to_utc (push_relay_message_get_time (message));
  g_autofree char *time = g_date_time_format (utc, "%FT%T.%fZ");
  g_autofree char *data = dup_data_on_one_line (message);
  const char *text = push_relay_message_get_text (message);
  gsize size;
  const guint8 *bytes = g_bytes_get_data (push_relay_message_get_payload (message), &size);
  g_autofree char *base64 = text == NULL ? g_base64_encode (bytes, size) : NULL;

  json_object_set_int_member (line, "id", (gint64) push_relay_message_get_entry_id (message));
  json_object_set_string_member (line, "time", time);
  json_object_set_string_member (line, "topic", push_relay_message_get_topic (message));
  json_object_set_int_member (line, "qos", push_relay_message_get_qos (message));
  json_object_set_boolean_member (line, "opened", push_relay_message_is_opened (message));
  if (push_relay_message_get_button (message) != NULL) {
    json_object_set_string_member (line, "button", push_relay_message_get_button (message));
    json_object_set_string_member (line, "reply", push_relay_message_get_reply (message));
  }
  json_object_set_string_member (line, "payload", text);
  json_object_set_string_member (line, "payloadBase64", base64);
  json_object_set_string_member (line, "messageId", push_relay_message_get_message_id (message));
  json_object_set_string_member (line, "title", push_relay_message_get_title (message));
  json_object_set_string_member (line, "body", push_relay_message_get_body (message));
  return cli_json_to_line (line, data != NULL ? data : "null", "\n");
}

/* A broken stream counts as writable: the write tells how it is broken. */
static gboolean
wait_until_writable (int fd, int stop_fd, GError **error)
{
  struct pollfd fds[] = {{fd, POLLOUT}, {stop_fd, POLLIN}};

  if (TEMP_FAILURE_RETRY (poll (fds, G_N_ELEMENTS (fds), -1)) < 0)
    return cli_fail_to_write (errno, error);
  if (fds[0].revents != 0)
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, g_strerror (EINTR));
  return FALSE;
}

/* A write to a pipe succeeds although nobody may ever read it: `head -1` would take one message and
 * lose all that fit into the pipe. So the pipe is cut to one buffer, which makes it writable only
 * when it is empty, and a line counts when it has left the pipe. */
/* Writes `line` to `fd`; to a pipe, it then waits until the reader has read it. Fails with
 * G_FILE_ERROR_PIPE if the reader left, and G_IO_ERROR_CANCELLED if `stop_fd` became readable. */
static gboolean
sink_write_line (int fd, const char *line, int stop_fd, GError **error)
{
  gboolean is_pipe = fcntl (fd, F_GETPIPE_SZ) > 0;
  gsize left = strlen (line);
  int unread = 0;

  /* Fails while it holds too much of another writer's, and is then a plain stream. */
  is_pipe = is_pipe && fcntl (fd, F_SETPIPE_SZ, PIPE_BUF) > 0;
  while (left > 0) {
    gssize written;

    if (!wait_until_writable (fd, stop_fd, error))
      return FALSE;
    /* No more than a writable pipe takes without blocking. */
    written = write (fd, line, MIN (left, PIPE_BUF));
    if (written < 0 && errno != EINTR && errno != EAGAIN)
      return cli_fail_to_write (errno, error);
    line += MAX (written, 0);
    left -= MAX (written, 0);
  }

  if (!is_pipe)
    return TRUE;
  if (!wait_until_writable (fd, stop_fd, error))
    return FALSE;
  if (poll (&(struct pollfd){fd}, 1, 0) > 0 && ioctl (fd, FIONREAD, &unread) == 0 && unread > 0)
    return cli_fail_to_write (EPIPE, error);
  return TRUE;
}

/* A file and not a pipe, so that a program may read it late or not at all. */
static int
open_payload (GBytes *payload, GError **error)
{
  int fd = memfd_create ("payload", MFD_CLOEXEC);
  gsize size;
  const void *data = g_bytes_get_data (payload, &size);

  if (fd >= 0 && pwrite (fd, size > 0 ? data : "", size, 0) == (gssize) size)
    return fd;
  cli_fail_to_write (errno, error);
  if (fd >= 0)
    close (fd);
  return -1;
}

static gboolean
stop_program (int fd, GIOCondition condition, gpointer process)
{
  g_subprocess_send_signal (process, SIGTERM);
  return G_SOURCE_REMOVE;
}

static void
on_exited (GObject *process, GAsyncResult *result, gpointer exited)
{
  *(gboolean *) exited = TRUE;
}

/* In a context of its own, where no next message can overtake this one. */
static void
wait_for_exit (GSubprocess *process, int stop_fd)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GSource) stop = g_unix_fd_source_new (stop_fd, G_IO_IN);
  gboolean exited = FALSE;

  g_source_set_callback (stop, G_SOURCE_FUNC (stop_program), process, NULL);
  g_source_attach (stop, context);
  g_main_context_push_thread_default (context);
  g_subprocess_wait_async (process, NULL, on_exited, &exited);
  while (!exited)
    g_main_context_iteration (context, TRUE);
  g_main_context_pop_thread_default (context);
  g_source_destroy (stop);
}

/* NULL unsets it, so that the program never sees a value that the command has inherited. */
static void
set_variable (GSubprocessLauncher *launcher, const char *name, const char *value)
{
  g_autofree char *start = NULL;

  g_subprocess_launcher_unsetenv (launcher, name);
  if (value == NULL)
    return;
  start = g_utf8_substring (value, 0, MIN (g_utf8_strlen (value, -1), MAX_VARIABLE_LENGTH));
  g_subprocess_launcher_setenv (launcher, name, start, TRUE);
}

/* Runs `argv` with the payload as its standard input and the rest of the message in its
 * environment. It waits for the program, but passes on a SIGTERM when `stop_fd` becomes readable.
 * If it ran and failed, the error is a G_SPAWN_EXIT_ERROR. */
static gboolean
sink_run_program (const char *const *argv, PushRelayMessage *message, int stop_fd, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_NONE);
  g_autoptr (GSubprocess) process = NULL;
  int input = open_payload (push_relay_message_get_payload (message), error);

  if (input < 0)
    return FALSE;
  g_subprocess_launcher_take_stdin_fd (launcher, input);
  set_variable (launcher, "PUSH_RELAY_TOPIC", push_relay_message_get_topic (message));
  set_variable (launcher, "PUSH_RELAY_MESSAGE_ID", push_relay_message_get_message_id (message));
  set_variable (launcher, "PUSH_RELAY_TITLE", push_relay_message_get_title (message));
  set_variable (launcher, "PUSH_RELAY_BODY", push_relay_message_get_body (message));
  set_variable (launcher, "PUSH_RELAY_OPENED", push_relay_message_is_opened (message) ? "1" : NULL);
  set_variable (launcher, "PUSH_RELAY_BUTTON", push_relay_message_get_button (message));
  set_variable (launcher, "PUSH_RELAY_REPLY", push_relay_message_get_reply (message));
  process = g_subprocess_launcher_spawnv (launcher, argv, error);
  if (process == NULL)
    return FALSE;

  wait_for_exit (process, stop_fd);
  if (g_subprocess_get_successful (process))
    return TRUE;
  /* A signal is reported as 128 + its number, as in a shell, so that callers test one domain. */
  g_set_error_literal (error, G_SPAWN_EXIT_ERROR,
                       g_subprocess_get_if_exited (process)
                           ? g_subprocess_get_exit_status (process)
                           : 128 + g_subprocess_get_term_sig (process),
                       argv[0]);
  return FALSE;
}

typedef struct {
  PushRelayClient *client; /* (owned) */
  GStrv program;           /* (owned) (nullable) */
  GStrv topics;            /* (owned) (nullable) */
  gboolean json;
  gboolean drain;
  gboolean visible;
  gboolean clicks;
  gboolean only_new;
  guint64 last_old;  /* with `only_new`: the last entry that was there at the start */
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
      self->json ? format_json (message) : format_text (message, cli_has_colour (stdout));

  if (!sink_write_line (STDOUT_FILENO, line, stop_fd, error))
    return FALSE;
  push_relay_client_acknowledge (self->client, message);
  return TRUE;
}

/* A message that the program fails on is passed over, and waits for the next `listen`: trying again
 * would spin, and stopping would let one bad message block all that follow. Only a press is offered
 * again, a few times. */
static gboolean
execute (Listener *self, PushRelayMessage *message, GError **error)
{
  const char *topic = push_relay_message_get_topic (message);
  g_autoptr (GError) cause = NULL;

  if (sink_run_program ((const char *const *) self->program, message, stop_fd, &cause)) {
    push_relay_client_acknowledge (self->client, message);
    /* Programs can be slow, so not only at the end of the batch. What fails here is sent again. */
    push_relay_client_flush_sync (self->client, NULL, NULL);
    return TRUE;
  }
  if (cause->domain != G_SPAWN_EXIT_ERROR) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return FALSE;
  }
  cli_warn (push_relay_message_is_opened (message)
                ? _ ("%s failed with status %d. The click on %s is dropped.")
                : _ ("%s failed with status %d. The message on %s stays in the inbox."),
            self->program[0], cause->code, topic);
  push_relay_client_decline (self->client, message);
  self->program_failed = TRUE;
  return TRUE;
}

static void
on_message (PushRelayClient *client, PushRelayMessage *message, Listener *self)
{
  gboolean handled;

  push_relay_message_hold (message);
  if (!topics_select (self->topics, message) ||
      push_relay_message_get_entry_id (message) <= self->last_old)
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
  /* A click repeats a message that the program has had. */
  if (self->program == NULL || self->clicks)
    g_signal_connect (self->client, "opened", G_CALLBACK (on_message), self);
  g_signal_connect (self->client, "pressed", G_CALLBACK (on_message), self);
  g_signal_connect (self->client, "failed", G_CALLBACK (on_failed), self);
  if (self->drain)
    g_signal_connect_swapped (self->client, "drained", G_CALLBACK (finish), self);
  else
    g_signal_connect (self->client, "notify::state", G_CALLBACK (on_state), self);
  /* The client may know its state already. */
  if (!self->drain)
    on_state (self->client, NULL, self);
  push_relay_client_select_presses (self->client, (const char *const *) self->topics,
                                    self->last_old);
  push_relay_client_start_receiving (self->client);
  while (!self->done)
    g_main_context_iteration (NULL, TRUE);

  g_signal_handlers_disconnect_by_data (self->client, self);
  g_clear_handle_id (&timer, g_source_remove);
  g_clear_handle_id (&closed, g_source_remove);
  g_source_remove (stop);
}

static gboolean
has_settled (PushRelayStatus *status, gpointer user_data)
{
  return signalled || push_relay_status_get_state (status) != PUSH_RELAY_STATE_CONNECTING;
}

/* An empty inbox must not look the same as a sign-in that is dead, which a daemon that has just
 * started does not know yet. */
static gboolean
check_sign_in (Listener *self, GError **error)
{
  g_autoptr (PushRelayStatus) status = cli_app_wait_for_status (
      self->client, has_settled, NULL,
      self->timeout > 0 ? MIN (self->timeout, CONNECT_TIMEOUT) : CONNECT_TIMEOUT, error);
  g_autofree char *login = doctor_advise_login (push_relay_client_get_app (self->client));

  if (status == NULL || push_relay_status_get_state (status) != PUSH_RELAY_STATE_NEEDS_CREDENTIAL)
    return status != NULL;
  cli_warn ("%s", push_relay_status_get_reason (status));
  if (!push_relay_status_get_keyring_locked (status))
    cli_warn ("%s", login);
  return FALSE;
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
  if (self->drain && !check_sign_in (self, error))
    return FALSE;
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
      {"clicks", 0, 0, G_OPTION_ARG_NONE, &self->clicks,
       N_ ("Run it again when a notification is clicked")},
      {"new", 0, 0, G_OPTION_ARG_NONE, &self->only_new, N_ ("Leave what is waiting in the inbox")},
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
  if (self->clicks && command == NULL)
    return cli_usage_error (error, _ ("%s goes with %s."), "--clicks", "--exec");
  if (self->only_new && self->drain)
    return cli_usage_error (error, _ ("Give only one of %s."), "--new, --drain");
  if (count != NULL && !g_ascii_string_to_signed (count, 10, 1, G_MAXINT64, &self->remaining, NULL))
    return cli_usage_error (error, _ ("--count takes a whole number above 0."));
  for (GStrv topic = self->topics; self->visible && topic != NULL && *topic != NULL; topic++) {
    if (has_wildcard (*topic))
      return cli_usage_error (error, _ ("With --visible, a topic can have no wildcard."));
  }
  return topics_check (self->topics, error) &&
         (timeout == NULL ||
          cli_parse_duration ("--timeout", timeout, TRUE, &self->timeout, error)) &&
         (command == NULL || parse_program (self, command, error));
}

static gboolean
overlaps_any (const char *filter, GStrv others)
{
  return has_wildcard (filter) ? *others != NULL : mqtt_topic_matches_any (others, filter);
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
note_as_old (PushRelayMessage *message, gpointer self, GError **error)
{
  ((Listener *) self)->last_old = push_relay_message_get_entry_id (message);
  return TRUE;
}

static gboolean
run_listen (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_auto (Listener) self = {.remaining = UNLIMITED};
  g_autofree char *app = NULL;
  g_autoptr (PushRelayStatus) status = NULL;

  if (!parse (&self, subcommand, args, &app, error) ||
      (self.client = cli_app_new_signed_in (app, &status, error)) == NULL ||
      (self.only_new && !cli_inbox_read (self.client, 0, note_as_old, &self, error)) ||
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
    .run = run_listen,
};

typedef struct {
  GStrv topics; /* (nullable) */
  gboolean json;
  gboolean printed_any;
} Listing;

static gboolean
print_entry (PushRelayMessage *message, gpointer user_data, GError **error)
{
  Listing *self = user_data;
  g_autofree char *line = NULL;

  if (!topics_select (self->topics, message))
    return TRUE;
  line = self->json ? format_json (message) : format_text (message, cli_has_colour (stdout));
  self->printed_any = TRUE;
  fputs (line, stdout);
  return cli_flush (error);
}

static gboolean
run_inbox (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_auto (GStrv) topics = NULL;
  Listing listing = {0};
  const GOptionEntry entries[] = {
      {"topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &topics, N_ ("Only this topic (repeatable)"),
       "TOPIC"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &listing.json, N_ ("Print JSON")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) || !topics_check (topics, error) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL)
    return FALSE;
  listing.topics = topics;
  if (!cli_inbox_read (client, 0, print_entry, &listing, error))
    return FALSE;
  if (!listing.printed_any && !listing.json && isatty (STDOUT_FILENO))
    cli_say (_ ("No messages are waiting."));
  return TRUE;
}

const CliSubcommand cli_subcommand_inbox = {
    .name = "inbox",
    .summary = N_ ("List the waiting messages, without taking them"),
    .examples = "  push-relay inbox\n"
                "  push-relay inbox --app org.example.Shop --json\n",
    .run = run_inbox,
};
