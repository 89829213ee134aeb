/* Prints text that came from anywhere, so that a terminal shows it and does not obey it. */
#include "config.h"

#include "output.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

/* No approximation of a character takes more than this many times its bytes in UTF-8. */
#define MAX_EXPANSION 8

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

/* What the locale lacks is approximated, as in “” to "". g_convert() would take that for an error.
 */
static char *
to_locale (const char *text)
{
  const char *charset;
  gsize left = strlen (text);
  gsize room = MAX_EXPANSION * left;
  g_autofree char *target = NULL;
  GIConv converter;
  char *result;
  char *end;

  if (g_get_charset (&charset))
    return g_strdup (text);
  target = g_strconcat (charset, "//TRANSLIT", NULL);
  converter = g_iconv_open (target, "UTF-8");
  if (GPOINTER_TO_SIZE (converter) == (gsize) -1)
    return g_str_to_ascii (text, NULL);
  result = end = g_malloc0 (room + 1);
  g_iconv (converter, (char **) &text, &left, &end, &room);
  g_iconv_close (converter);
  return result;
}

char *
cli_styled (const char *text, CliStyle style)
{
  g_autofree char *escaped = cli_escape_for_terminal (text);
  g_autofree char *local = to_locale (escaped);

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

/* The second pass is also for U+001F, which json-glib leaves bare. */
char *
cli_json_to_string (JsonBuilder *builder)
{
  g_autoptr (JsonNode) root = json_builder_get_root (builder);
  g_autofree char *text = json_to_string (root, FALSE);

  return cli_escape_for_terminal (text);
}

void
cli_say_json (JsonBuilder *builder)
{
  g_autofree char *text = cli_json_to_string (builder);

  puts (text);
}

void
cli_json_add_string (JsonBuilder *builder, const char *name, const char *value)
{
  json_builder_set_member_name (builder, name);
  if (value != NULL)
    json_builder_add_string_value (builder, value);
  else
    json_builder_add_null_value (builder);
}

void
cli_json_add_int (JsonBuilder *builder, const char *name, gint64 value)
{
  json_builder_set_member_name (builder, name);
  json_builder_add_int_value (builder, value);
}

void
cli_json_add_boolean (JsonBuilder *builder, const char *name, gboolean value)
{
  json_builder_set_member_name (builder, name);
  json_builder_add_boolean_value (builder, value);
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
