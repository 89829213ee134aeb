/* Reads a length of time as people write it. */
#include "config.h"

#include "duration.h"

#include "subcommand.h"

#include <glib/gi18n-lib.h>

#define MAX_DURATION (366 * G_TIME_SPAN_DAY)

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
