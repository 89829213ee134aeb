/* What publish prints: a line for each token, and a progress bar on a terminal. */
#include "config.h"

#include "results.h"

#include "output.h"
#include "subcommand.h"
#include "util/json-writer.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#define BAR_WIDTH 24
#define BAR_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define ERASE_LINE "\r\033[K"

void
cli_results_init (CliResults *self, gboolean json)
{
  *self = (CliResults){
      .json = json,
      .lines = g_string_new (NULL),
      .has_bar = isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0 &&
                 g_get_charset (NULL),
  };
}

void
cli_results_clear (CliResults *self)
{
  g_string_free (self->lines, TRUE);
  g_clear_error (&self->error);
}

/* A JsonBuilder for each line would cost more than sending the message. */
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

void
cli_results_add (const char *token, gboolean accepted, const char *reason, gpointer self)
{
  CliResults *results = self;
  g_autofree char *line = (results->json ? format_json : format_text) (token, accepted, reason);
  g_autofree char *escaped =
      results->json ? cli_escape_for_terminal (line) : cli_styled (line, CLI_STYLE_PLAIN);

  g_string_append_c (g_string_append (results->lines, escaped), '\n');
  results->count++;
  results->failures += !accepted;
}

static void
erase_bar (CliResults *self)
{
  if (self->bar_is_drawn)
    fputs (ERASE_LINE, stderr);
  self->bar_is_drawn = FALSE;
}

static void
draw_bar (CliResults *self, guint64 expected)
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
write_lines (CliResults *self)
{
  if (self->lines->len > 0 && self->error == NULL) {
    if (self->bar_is_drawn && isatty (STDOUT_FILENO))
      erase_bar (self);
    fputs (self->lines->str, stdout);
    cli_flush (&self->error);
  }
  g_string_truncate (self->lines, 0);
}

void
cli_results_write (CliResults *self, guint64 expected)
{
  write_lines (self);
  if (self->has_bar &&
      (!self->bar_is_drawn || g_get_monotonic_time () - self->bar_time >= BAR_INTERVAL))
    draw_bar (self, expected);
}

gboolean
cli_results_finish (CliResults *self, GError **error)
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
