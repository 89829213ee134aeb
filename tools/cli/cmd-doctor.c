/* push-relay doctor: prints the findings of the checks as they come. */
#include "config.h"

#include "app-option.h"
#include "input.h"
#include "output.h"
#include "round-trip.h"
#include "subcommand.h"
#include "tools/doctor/checkup.h"

#include <glib/gi18n-lib.h>

typedef struct {
  char *heading; /* (owned) (nullable) */
  gboolean failed;
} Printer;

/* An empty heading gives only the blank line. */
static void
print_heading (Printer *self, const char *heading)
{
  if (g_strcmp0 (heading, self->heading) == 0)
    return;
  g_free (self->heading);
  self->heading = g_strdup (heading);
  putchar ('\n');
  if (*heading != '\0') {
    cli_write (stdout, CLI_STYLE_STRONG, heading);
    putchar ('\n');
  }
}

static void
print_finding (const DoctorFinding *finding, gpointer user_data)
{
  Printer *self = user_data;

  if (finding->url != NULL || finding->app != NULL)
    print_heading (self, finding->url != NULL ? finding->url : "");
  cli_say_finding (finding, FALSE);
  /* The next check may be slow. */
  fflush (stdout);
  self->failed |= finding->grade == DOCTOR_FAILURE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_autofree char *key_file = NULL;
  g_autofree char *endpoint = NULL;
  const GOptionEntry entries[] = {
      {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &key_file,
       N_ ("Also send a silent push, with the API key in FILE"), "FILE"},
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint,
       N_ ("Send through this API (default: the app’s own)"), "URL"},
      {"app", 0, 0, G_OPTION_ARG_STRING, &app, N_ ("Only this app"), "ID"},
      {NULL},
  };
  g_autoptr (RelaySecret) key = NULL;
  Printer printer = {0};

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) || !cli_app_check_id (app, error))
    return FALSE;
  if (endpoint != NULL && key_file == NULL)
    return cli_usage_error (error, _ ("%s goes with %s."), "--endpoint", "--key-file");
  if (key_file != NULL &&
      (key = cli_unwrap (cli_read_secret (key_file, _ ("API key:"), error))) == NULL)
    return FALSE;

  doctor_check (app, NULL, print_finding, &printer);
  /* For one app only: each app names its own endpoint, and the key must not go to another's. */
  if (key != NULL) {
    print_heading (&printer, _ ("Test push"));
    cli_check_round_trip (app, endpoint, key, print_finding, &printer);
  }
  g_free (printer.heading);
  return !printer.failed;
}

const CliSubcommand cli_subcommand_doctor = {
    .name = "doctor",
    .summary = N_ ("Find out why messages do not arrive"),
    .examples = "  push-relay doctor\n"
                "  push-relay doctor --app org.example.Shop --key-file api.key\n",
    .run = run,
};
