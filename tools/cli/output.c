/* Prints text that came from anywhere, so that a terminal shows it and does not obey it. */
#include "config.h"

#include "output.h"

#include "util/json-writer.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

static const char *const style_codes[] = {
    [CLI_STYLE_STRONG] = "1",   [CLI_STYLE_FAINT] = "2",  [CLI_STYLE_GOOD] = "32",
    [CLI_STYLE_WARNING] = "33", [CLI_STYLE_BAD] = "1;31",
};

/* Not every format character: emoji and several scripts need the joiners. */
static gboolean
needs_escaping (gunichar c)
{
  return g_unichar_iscntrl (c) ||        /* C0, DEL and C1 */
         (c >= 0x2028 && c <= 0x202E) || /* line and paragraph breaks, embeddings, overrides */
         (c >= 0x2066 && c <= 0x2069) || /* isolates */
         c == 0x061C || c == 0x200E || c == 0x200F; /* direction marks */
}

/* The escapes are JSON's, so this serves both kinds of output. */
char *
cli_escape_for_terminal (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *result = g_string_new (NULL);

  for (const char *p = valid; *p != '\0'; p = g_utf8_next_char (p)) {
    gunichar c = g_utf8_get_char (p);

    if (c == '\n')
      g_string_append (result, "\\n");
    else if (needs_escaping (c))
      g_string_append_printf (result, "\\u%04x", c);
    else
      g_string_append_unichar (result, c);
  }
  return g_string_free (result, FALSE);
}

gboolean
cli_has_colour (FILE *stream)
{
  const char *no_color = g_getenv ("NO_COLOR");

  return (no_color == NULL || *no_color == '\0') && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0 &&
         isatty (fileno (stream));
}

char *
cli_styled (const char *text, CliStyle style)
{
  const char *charset;
  g_autofree char *escaped = cli_escape_for_terminal (text);
  g_autofree char *local =
      g_get_charset (&charset)
          ? g_steal_pointer (&escaped)
          : g_convert_with_fallback (escaped, -1, charset, "UTF-8", "?", NULL, NULL, NULL);

  if (style == CLI_STYLE_PLAIN)
    return g_steal_pointer (&local);
  return g_strdup_printf ("\033[%sm%s\033[0m", style_codes[style], local);
}

void
cli_write (FILE *stream, CliStyle style, const char *text)
{
  gboolean styled = style != CLI_STYLE_PLAIN && cli_has_colour (stream);
  g_autofree char *ready = cli_styled (text, styled ? style : CLI_STYLE_PLAIN);

  fputs (ready, stream);
}

static void write_line (FILE *stream, const char *format, va_list args) G_GNUC_PRINTF (2, 0);

static void
write_line (FILE *stream, const char *format, va_list args)
{
  g_autofree char *text = g_strdup_vprintf (format, args);

  cli_write (stream, CLI_STYLE_PLAIN, text);
  fputc ('\n', stream);
}

void
cli_say (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  write_line (stdout, format, args);
  va_end (args);
}

void
cli_warn (const char *format, ...)
{
  va_list args;

  /* Keeps the order where both streams go to one place. */
  fflush (stdout);
  cli_write (stderr, CLI_STYLE_BAD, "push-relay: ");
  va_start (args, format);
  write_line (stderr, format, args);
  va_end (args);
}

void
cli_note (const char *format, ...)
{
  va_list args;

  fflush (stdout);
  va_start (args, format);
  write_line (stderr, format, args);
  va_end (args);
}

void
cli_say_finding (const DoctorFinding *finding, gboolean table)
{
  static const struct {
    const char *mark;
    const char *ascii;
    CliStyle style;
  } grades[] = {
      [DOCTOR_OK] = {"✓ ", "+ ", CLI_STYLE_GOOD},
      [DOCTOR_WARNING] = {"! ", "! ", CLI_STYLE_WARNING},
      [DOCTOR_FAILURE] = {"✗ ", "x ", CLI_STYLE_BAD},
  };
  const char *indent = table ? "  " : "";
  g_autofree char *headline = table ? g_strdup (finding->sentence)
                                    : g_strjoin (": ", finding->step, finding->sentence, NULL);

  fputs (indent, stdout);
  cli_write (stdout, grades[finding->grade].style,
             g_get_charset (NULL) ? grades[finding->grade].mark : grades[finding->grade].ascii);
  cli_write (stdout, CLI_STYLE_PLAIN, headline);
  if (finding->detail != NULL) {
    printf ("%s%s  ", finding->grade == DOCTOR_OK ? "" : "\n", indent);
    cli_write (stdout, CLI_STYLE_FAINT, finding->detail);
  }
  putchar ('\n');
  if (finding->cure != NULL)
    cli_say ("%s  → %s", indent, finding->cure);
  if (finding->hint != NULL)
    cli_say ("%s  → %s", indent, finding->hint);
}

char *
cli_json_to_line (JsonObject *object, const char *data, const char *end)
{
  g_autofree char *json = relay_json_write_full (object, RELAY_JSON_UTF8, "data", data);
  g_autofree char *escaped = cli_escape_for_terminal (json);

  return g_strconcat (escaped, end, NULL);
}

gboolean
cli_flush (GError **error)
{
  return (fflush (stdout) == 0 && !ferror (stdout)) || cli_fail_to_write (errno, error);
}

gboolean
cli_fail_to_write (int code, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
               _ ("Cannot write the output: %s"), g_strerror (code));
  return FALSE;
}
