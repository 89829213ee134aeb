/* Lengths of time as people write them. */
#include "tools/cli/subcommand.h"

/* In milliseconds, or -1 for a usage error. */
static gint64
parse (const char *text, gboolean unit_optional)
{
  g_autoptr (GError) error = NULL;
  GTimeSpan duration;

  if (cli_parse_duration ("--for", text, unit_optional, &duration, &error))
    return duration / G_TIME_SPAN_MILLISECOND;
  g_assert_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED);
  return -1;
}

static void
test_spellings (void)
{
  static const char *const texts[] = {"90m",  " 90 min ", "1h30m",  "1 hour 30 minutes",
                                      "1.5H", "5400s",    "0.0625d"};

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_assert_cmpint (parse (texts[i], FALSE), ==, 5400000);
}

static void
test_number_alone (void)
{
  g_assert_cmpint (parse ("2.5", TRUE), ==, 2500);
  g_assert_cmpint (parse ("90", FALSE), ==, -1);
}

static void
test_refusals (void)
{
  static const char *const texts[] = {"",     "m",    "0",    "0m",  "-5m",     "1h30", "1 2",
                                      "1,5h", "1:30", "1e9s", "5m!", "2 weeks", "367d"};

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_assert_cmpint (parse (texts[i], TRUE), ==, -1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/cli/duration/spellings", test_spellings);
  g_test_add_func ("/cli/duration/number-alone", test_number_alone);
  g_test_add_func ("/cli/duration/refusals", test_refusals);
  return g_test_run ();
}
