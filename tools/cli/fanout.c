/* Runs the publisher for the publish subcommand: tokens in, results out. */
#include "config.h"

#include "fanout.h"

#include "results.h"
#include "subcommand.h"
#include "tools/publisher/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>

#define CHUNK (16 * 1024)

typedef struct {
  Publisher *publisher; /* (owned) */
  CliResults results;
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

  cli_results_write (&self->results, estimate_tokens (self));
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

gboolean
cli_fan_out (const PublisherOptions *options, RelayConnector *connector, GStrv tokens,
             const char *tokens_file, gboolean json, GError **error)
{
  Fanout self = {.fd = -1, .tokens_given = g_strv_length (tokens)};
  gboolean succeeded = FALSE;

  cli_results_init (&self.results, json);
  if (tokens_file == NULL || open_file (&self, tokens_file, &self.error)) {
    self.publisher = publisher_new (options, connector, cli_results_add, &self.results);
    for (gsize i = 0; tokens[i] != NULL; i++) {
      gsize length = strlen (tokens[i]);
      const char *token = publisher_trim (tokens[i], &length);

      publisher_add (self.publisher, token, length);
    }
    run_to_the_end (&self);
    publisher_free (self.publisher);
    succeeded = cli_results_finish (&self.results, self.error == NULL ? error : NULL);
  }
  cli_results_clear (&self.results);

  if (self.error == NULL)
    return succeeded;
  g_propagate_error (error, self.error);
  return FALSE;
}
