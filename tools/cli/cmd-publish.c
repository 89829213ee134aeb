/* push-relay publish: sends a push to device tokens, straight through an MQTT 5 broker. Tokens go
 * to the publisher as they are read, and each result is printed as it comes. */
#include "config.h"

#include "input.h"
#include "messaging.h"
#include "output.h"
#include "subcommand.h"
#include "tools/publisher/publisher.h"
#include "util/json-writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

#define BAR_WIDTH 24
#define BAR_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define ERASE_LINE "\r\033[K"
#define CHUNK (16 * 1024)
#define DEFAULT_EXPIRY 86400

typedef struct {
  gboolean json;
  guint64 count;
  guint64 failures;

  GString *lines;   /* (owned): not written yet */
  GError *error;    /* (owned) (nullable): the first write that failed */
  gboolean has_bar; /* standard error is a UTF-8 terminal */
  gboolean bar_is_drawn;
  gint64 bar_time;
} Results;

static void
results_init (Results *self, gboolean json)
{
  *self = (Results){
      .json = json,
      .lines = g_string_new (NULL),
      .has_bar = isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0 &&
                 g_get_charset (NULL),
  };
}

static void
results_clear (Results *self)
{
  g_string_free (self->lines, TRUE);
  g_clear_error (&self->error);
}

/* A JsonObject for each line would cost more than sending the message. */
static char *
format_json (const char *token, gboolean accepted, const char *reason)
{
  GString *line = g_string_new ("{\"token\":");

  relay_json_append_string (line, token, RELAY_JSON_UTF8);
  g_string_append (line, accepted ? ",\"ok\":true,\"error\":" : ",\"ok\":false,\"error\":");
  if (reason != NULL)
    relay_json_append_string (line, reason, RELAY_JSON_UTF8);
  else
    g_string_append (line, "null");
  g_string_append_c (line, '}');
  return g_string_free (line, FALSE);
}

static char *
format_text (const char *token, gboolean accepted, const char *reason)
{
  /* Translators: what became of the message for one device token. */
  const char *outcome = accepted ? _ ("accepted") : _ ("failed");

  return g_strjoin (": ", token, outcome, reason, NULL);
}

/* A PublisherResultFunc, with the Results as its data. */
static void
results_add (const char *token, gboolean accepted, const char *reason, gpointer self)
{
  Results *results = self;
  g_autofree char *line = (results->json ? format_json : format_text) (token, accepted, reason);
  g_autofree char *escaped =
      results->json ? cli_escape_for_terminal (line) : cli_styled (line, CLI_STYLE_PLAIN);

  g_string_append_c (g_string_append (results->lines, escaped), '\n');
  results->count++;
  results->failures += !accepted;
}

static void
erase_bar (Results *self)
{
  if (self->bar_is_drawn)
    fputs (ERASE_LINE, stderr);
  self->bar_is_drawn = FALSE;
}

static void
draw_bar (Results *self, guint64 expected)
{
  g_autoptr (GString) bar = g_string_new (ERASE_LINE);

  if (expected > 0) {
    guint percent = (guint) MIN (100 * self->count / expected, 100);

    for (guint i = 0; i < BAR_WIDTH; i++)
      g_string_append (bar, i < percent * BAR_WIDTH / 100 ? "█" : "░");
    g_string_append_printf (bar, " %3u%%  ", percent);
  }
  g_string_append_printf (bar, "✓ %" G_GUINT64_FORMAT "  ✗ %" G_GUINT64_FORMAT,
                          self->count - self->failures, self->failures);
  fputs (bar->str, stderr);
  self->bar_is_drawn = TRUE;
  self->bar_time = g_get_monotonic_time ();
}

/* The sending goes on when nobody reads: who gets a push must not depend on `| head`. */
static void
write_lines (Results *self)
{
  if (self->lines->len > 0 && self->error == NULL) {
    if (self->bar_is_drawn && isatty (STDOUT_FILENO))
      erase_bar (self);
    fputs (self->lines->str, stdout);
    cli_flush (&self->error);
  }
  g_string_truncate (self->lines, 0);
}

/* Writes the new lines at once. `expected` is the likely number of tokens, or 0 if unknown. */
static void
results_write (Results *self, guint64 expected)
{
  write_lines (self);
  if (self->has_bar &&
      (!self->bar_is_drawn || g_get_monotonic_time () - self->bar_time >= BAR_INTERVAL))
    draw_bar (self, expected);
}

/* Writes the rest and takes the bar away. Fails unless every token was accepted and said so. */
static gboolean
results_finish (Results *self, GError **error)
{
  write_lines (self);
  erase_bar (self);

  if (self->error != NULL) {
    g_propagate_error (error, g_steal_pointer (&self->error));
    return FALSE;
  }
  if (self->count == 0)
    return cli_fail (error, _ ("The file has no tokens."));
  if (self->failures > 0)
    return cli_fail (error, _ ("Failed tokens: %llu of %llu."), (unsigned long long) self->failures,
                     (unsigned long long) self->count);
  return TRUE;
}

typedef struct {
  Publisher *publisher; /* (owned) */
  Results results;
  GError *error;  /* (owned) (nullable): why not all tokens were read */
  gint64 stalled; /* time spent waiting for our reader, which must not count against the broker */

  const char *file_name;
  int fd; /* (owned): -1 when there is nothing more to read */
  guint fd_watch;
  PublisherTokenReader reader;
  guint64 file_size; /* 0 if unknown */
  guint64 bytes_read;
  guint64 tokens_read;
  guint64 tokens_given; /* as arguments */
} Fanout;

static void
stop_reading (Fanout *self)
{
  g_clear_handle_id (&self->fd_watch, g_source_remove);
  if (self->fd >= 0)
    close (self->fd);
  self->fd = -1;
}

static gboolean
fail_to_read (Fanout *self, GError **error)
{
  return cli_fail (error, _ ("Cannot read %s: %s"), self->file_name, g_strerror (errno));
}

static gboolean
open_file (Fanout *self, const char *path, GError **error)
{
  gboolean is_stdin = g_str_equal (path, "-");
  struct stat status;

  self->file_name = is_stdin ? _ ("standard input") : path;
  self->fd =
      is_stdin ? fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open (path, O_RDONLY | O_CLOEXEC);
  if (self->fd < 0)
    return fail_to_read (self, error);

  /* A folder opens, but to fail only at the first read would be after sending to the arguments. */
  if (fstat (self->fd, &status) != 0 || read (self->fd, &(char){0}, 0) != 0) {
    fail_to_read (self, error);
    stop_reading (self);
    return FALSE;
  }
  if (S_ISREG (status.st_mode))
    self->file_size = (guint64) status.st_size;
  /* The bar would write over what is typed. */
  if (isatty (self->fd))
    self->results.has_bar = FALSE;
  return TRUE;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer user_data)
{
  Fanout *self = user_data;
  char chunk[CHUNK];
  gssize length = TEMP_FAILURE_RETRY (read (fd, chunk, sizeof chunk));

  self->fd_watch = 0;
  if (length < 0) {
    fail_to_read (self, &self->error);
  } else {
    self->bytes_read += (gsize) length;
    self->tokens_read +=
        publisher_token_reader_feed (&self->reader, chunk, (gsize) length, self->publisher);
  }
  if (length <= 0)
    stop_reading (self);
  return G_SOURCE_REMOVE;
}

static gboolean
on_interrupt (gpointer user_data)
{
  Fanout *self = user_data;

  stop_reading (self);
  publisher_give_up (self->publisher, _ ("The command was interrupted."));
  if (self->error == NULL)
    cli_fail (&self->error, _ ("Interrupted. Tokens without a result were not sent."));
  return G_SOURCE_CONTINUE;
}

static gboolean
on_deadline (gpointer user_data)
{
  return G_SOURCE_CONTINUE;
}

/* To count a file's lines would take a second reading, so the part that is read stands for all. */
static guint64
estimate_tokens (Fanout *self)
{
  if (self->fd < 0)
    return self->tokens_given + self->tokens_read;
  if (self->file_size == 0 || self->bytes_read == 0)
    return 0;
  return self->tokens_given + self->tokens_read * self->file_size / self->bytes_read;
}

static void
write_results (Fanout *self)
{
  gint64 before = g_get_monotonic_time ();

  results_write (&self->results, estimate_tokens (self));
  self->stalled += g_get_monotonic_time () - before;
}

static void
wait_for_event (Fanout *self, gint64 longest)
{
  guint timer = g_timeout_add ((guint) CLAMP (longest / 1000 + 1, 0, G_MAXINT), on_deadline, NULL);

  if (self->fd >= 0 && self->fd_watch == 0 && publisher_wants_tokens (self->publisher))
    self->fd_watch = g_unix_fd_add (self->fd, G_IO_IN, on_readable, self);
  g_main_context_iteration (NULL, TRUE);
  g_source_remove (timer);
}

static void
run_to_the_end (Fanout *self)
{
  guint interrupt = g_unix_signal_add (SIGINT, on_interrupt, self);
  guint terminate = g_unix_signal_add (SIGTERM, on_interrupt, self);

  for (;;) {
    gint64 now = g_get_monotonic_time () - self->stalled;
    gint64 deadline = publisher_step (self->publisher, now);

    if (self->fd < 0 && publisher_is_idle (self->publisher))
      break;
    write_results (self);
    wait_for_event (self, deadline - now);
  }
  g_source_remove (interrupt);
  g_source_remove (terminate);
}

/* Sends to `tokens`, then to those in `tokens_file` (nullable; "-" is standard input) as they come.
 * Fails unless all were accepted. */
static gboolean
fan_out (const PublisherOptions *options, RelayConnector *connector, GStrv tokens,
         const char *tokens_file, gboolean json, GError **error)
{
  Fanout self = {.fd = -1, .tokens_given = g_strv_length (tokens)};
  gboolean succeeded = FALSE;

  results_init (&self.results, json);
  if (tokens_file == NULL || open_file (&self, tokens_file, &self.error)) {
    self.publisher = publisher_new (options, connector, results_add, &self.results);
    for (gsize i = 0; tokens[i] != NULL; i++) {
      gsize length = strlen (tokens[i]);
      const char *token = publisher_trim (tokens[i], &length);

      publisher_add (self.publisher, token, length);
    }
    run_to_the_end (&self);
    publisher_free (self.publisher);
    succeeded = results_finish (&self.results, self.error == NULL ? error : NULL);
    if (*self.reader.heading != '\0')
      cli_note (_ ("The line “%s” was taken as a heading, and not sent."), self.reader.heading);
  }
  results_clear (&self.results);

  if (self.error == NULL)
    return succeeded;
  g_propagate_error (error, self.error);
  return FALSE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *endpoint = NULL;
  g_autofree char *key_file = NULL;
  g_autofree char *ca_file = NULL;
  g_autofree char *tokens_file = NULL;
  g_autofree char *body_file = NULL;
  g_autofree char *seconds = NULL;
  gboolean json = FALSE;
  g_auto (PublisherEnvelope) envelope = {0};
  g_autofree GOptionEntry *message_entries = cli_compose_options (&envelope, &body_file);
  const GOptionEntry entries[] = {
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint,
       N_ ("The broker; HOST[:PORT] alone means TLS"), "URL"},
      {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &key_file, N_ ("Read the signing key from FILE"),
       "FILE"},
      {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &ca_file, N_ ("Also trust the certificates in FILE"),
       "FILE"},
      {"tokens-file", 0, 0, G_OPTION_ARG_FILENAME, &tokens_file,
       N_ ("Read a token from each line of FILE (- is standard input)"), "FILE"},
      {"expiry", 0, 0, G_OPTION_ARG_STRING, &seconds,
       N_ ("How long the broker keeps it (default: 86400; 0: no limit)"), "SECONDS"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON")},
      {NULL},
  };
  g_auto (GStrv) tokens = NULL;
  guint32 expiry = DEFAULT_EXPIRY;
  g_autofree char *url = NULL;
  g_autofree char *payload = NULL;
  g_autoptr (RelaySecret) key = NULL;
  g_autoptr (RelayConnector) connector = NULL;

  if (!cli_parse (subcommand, args, &tokens, error, entries, message_entries, NULL) ||
      !cli_require ("--endpoint", endpoint, error) || !cli_require ("--key-file", key_file, error))
    return FALSE;
  if (tokens[0] == NULL && tokens_file == NULL)
    return cli_usage_error (error, _ ("Say whom it is for, with tokens or --tokens-file."));
  if (!cli_compose_check_stdin (key_file, body_file, tokens_file, error) ||
      !cli_compose_finish (&envelope, body_file, error) ||
      (seconds != NULL && !cli_parse_number ("--expiry", seconds, G_MAXUINT32, &expiry, error)) ||
      !cli_check_url (endpoint, publisher_parse_endpoint, error) ||
      (key = cli_read_secret (key_file, _ ("Signing key:"), error)) == NULL ||
      (connector = cli_connector_new (ca_file, error)) == NULL)
    return FALSE;

  url = publisher_parse_endpoint (endpoint, NULL);
  payload = publisher_envelope_to_payload (&envelope);
  return fan_out (&(PublisherOptions){url, g_strstrip (key), payload, expiry}, connector, tokens,
                  tokens_file, json, error);
}

const CliSubcommand cli_subcommand_publish = {
    .name = "publish",
    .operands = "[TOKEN…]",
    .summary = N_ ("Send a push to device tokens through an MQTT 5 broker"),
    .details =
        N_ ("This is for standard brokers, such as Mosquitto. Appwrite’s refuses it: use “send”."),
    .examples =
        "  push-relay publish --endpoint mqtts://push.example.org --key-file server.key \\\n"
        "    --title Shipped --body 'It is on its way' --tokens-file tokens.txt\n",
    .run = run,
};
