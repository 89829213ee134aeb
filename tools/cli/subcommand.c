/* Reads a subcommand's command line. */
#include "config.h"

#include "subcommand.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

#define MAX_DURATION (366 * G_TIME_SPAN_DAY)

static GOptionContext *
context_new (const CliSubcommand *subcommand)
{
  GOptionContext *context = g_option_context_new (subcommand->operands);
  g_autofree char *examples = g_strdup_printf ("%s\n%s", _ ("Examples:"), subcommand->examples);
  g_autofree char *summary =
      g_strjoin ("\n\n", _ (subcommand->summary),
                 subcommand->details != NULL ? _ (subcommand->details) : NULL, NULL);

  g_option_context_set_summary (context, summary);
  g_option_context_set_description (context, examples);
  return context;
}

gboolean
cli_parse (const CliSubcommand *subcommand, GStrv args, GStrv *operands, GError **error, ...)
{
  g_autoptr (GOptionContext) context = context_new (subcommand);
  g_auto (GStrv) copy = g_strdupv (args);
  g_auto (GStrv) rest = NULL;
  const GOptionEntry remaining[] = {
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &rest},
      {NULL},
  };
  g_autoptr (GError) cause = NULL;
  const GOptionEntry *entries;
  va_list tables;

  va_start (tables, error);
  while ((entries = va_arg (tables, const GOptionEntry *)) != NULL)
    g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  va_end (tables);
  g_option_context_add_main_entries (context, remaining, GETTEXT_PACKAGE);

  if (!g_option_context_parse_strv (context, &copy, &cause)) {
    /* What follows the = of an unknown option may be a secret. */
    if (g_error_matches (cause, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
      cause->message[strcspn (cause->message, "=")] = '\0';
    return cli_usage_error (error, "%s", cause->message);
  }
  if (operands == NULL && rest != NULL)
    return cli_usage_error (error, _ ("“%s” takes only options."), subcommand->name);
  if (operands != NULL)
    *operands = rest != NULL ? g_steal_pointer (&rest) : g_new0 (char *, 1);
  return TRUE;
}

gboolean
cli_usage_error (GError **error, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error,
                     g_error_new_valist (G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, args));
  va_end (args);
  return FALSE;
}

gboolean
cli_require (const char *option, const char *value, GError **error)
{
  if (value == NULL || *value == '\0')
    return cli_usage_error (error, _ ("%s is required."), option);
  return TRUE;
}

gboolean
cli_require_each (const char *option, GStrv values, GError **error)
{
  for (; values != NULL && *values != NULL; values++) {
    if (!cli_require (option, g_strstrip (*values), error))
      return FALSE;
  }
  return TRUE;
}

gboolean
cli_check_url (const char *url, char *(*normalize) (const char *, GError **), GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (url != NULL)
    g_free (normalize (url, &cause));
  return cause == NULL || cli_usage_error (error, "%s", cause->message);
}

gboolean
cli_parse_number (const char *option, char *text, guint32 largest, guint32 *number, GError **error)
{
  guint64 value;

  if (!g_ascii_string_to_unsigned (g_strstrip (text), 10, 0, largest, &value, NULL))
    return cli_usage_error (error, _ ("%s takes a whole number from 0 to %u."), option, largest);
  *number = (guint32) value;
  return TRUE;
}

gboolean
cli_fail (GError **error, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, g_error_new_valist (G_IO_ERROR, G_IO_ERROR_FAILED, format, args));
  va_end (args);
  return FALSE;
}

/* 0 for an unknown word. */
static GTimeSpan
find_unit (const char *word)
{
  static const struct {
    GTimeSpan span;
    const char *words[6];
  } units[] = {
      {G_TIME_SPAN_SECOND, {"s", "sec", "secs", "second", "seconds"}},
      {G_TIME_SPAN_MINUTE, {"m", "min", "mins", "minute", "minutes"}},
      {G_TIME_SPAN_HOUR, {"h", "hr", "hrs", "hour", "hours"}},
      {G_TIME_SPAN_DAY, {"d", "day", "days"}},
  };

  for (gsize i = 0; i < G_N_ELEMENTS (units); i++) {
    if (g_strv_contains (units[i].words, word))
      return units[i].span;
  }
  return 0;
}

/* In microseconds; negative if it is no duration. */
static double
add_up (const char *text, gboolean unit_optional)
{
  g_autoptr (GRegex) term = g_regex_new ("\\G\\s*([0-9]+(?:\\.[0-9]+)?)\\s*([a-z]*)\\s*",
                                         G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  double total = 0;
  int start = 0;
  int end = 0;

  for (g_regex_match (term, text, G_REGEX_MATCH_DEFAULT, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree char *number = g_match_info_fetch (match, 1);
    g_autofree char *word = g_match_info_fetch (match, 2);
    GTimeSpan unit;

    g_match_info_fetch_pos (match, 0, &start, &end);
    unit = unit_optional && *word == '\0' && start == 0 && text[end] == '\0' ? G_TIME_SPAN_SECOND
                                                                             : find_unit (word);
    if (unit == 0)
      return -1;
    total += g_ascii_strtod (number, NULL) * (double) unit;
  }
  return text[end] == '\0' ? total : -1;
}

gboolean
cli_parse_duration (const char *option, const char *text, gboolean unit_optional,
                    GTimeSpan *duration, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (text, -1);
  double total = add_up (lower, unit_optional);

  if (total < 1)
    return cli_usage_error (
        error, _ ("%s takes a time above 0 with its unit, such as 45s, 90m, 1h30m or 2d."), option);
  if (total > (double) MAX_DURATION)
    return cli_usage_error (error, _ ("%s takes at most a year."), option);
  *duration = (GTimeSpan) total;
  return TRUE;
}
