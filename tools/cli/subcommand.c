/* Reads a subcommand's command line. */
#include "config.h"

#include "subcommand.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>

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
