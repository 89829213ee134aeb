/* The push-relay command: finds the subcommand, runs it, and turns its outcome into an exit code.
 */
#include "config.h"

#include "output.h"
#include "subcommand.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define EXIT_USAGE 2

/* In the order of --help. */
static const CliSubcommand *const subcommands[] = {
    &cli_subcommand_login,     &cli_subcommand_logout,
    &cli_subcommand_subscribe, &cli_subcommand_unsubscribe,
    &cli_subcommand_listen,    &cli_subcommand_inbox,
    &cli_subcommand_mute,      &cli_subcommand_unmute,
    &cli_subcommand_withdraw,  &cli_subcommand_badge,
    &cli_subcommand_status,    &cli_subcommand_doctor,
    &cli_subcommand_trace,     &cli_subcommand_send,
    &cli_subcommand_publish,   NULL,
};

static const char examples[] =
    "  push-relay login --endpoint https://fra.cloud.appwrite.io/v1 --project shop\n"
    "  push-relay subscribe\n"
    "  push-relay listen\n";

static void
print_help (void)
{
  cli_say ("%s", _ ("Usage: push-relay COMMAND [OPTION…]"));
  putchar ('\n');
  g_print ("%s\n\n", _ ("Receive and send Appwrite push messages."));
  for (gsize i = 0; subcommands[i] != NULL; i++)
    g_print ("  %-13s%s\n", subcommands[i]->name, _ (subcommands[i]->summary));
  g_print ("\n%s\n%s\n", _ ("Examples:"), examples);
  cli_say ("%s", _ ("“push-relay COMMAND --help” shows the options of a command."));
}

static gboolean
run (GStrv args, GError **error)
{
  if (args[0] == NULL)
    return cli_usage_error (error, _ ("A command is required."));
  if (g_str_equal (args[0], "help") && args[1] != NULL)
    return run ((char *[]){args[1], (char *) "--help", NULL}, error);
  if (g_strv_contains ((const char *const[]){"--help", "-h", "help", NULL}, args[0])) {
    print_help ();
    return TRUE;
  }
  if (g_str_equal (args[0], "--version")) {
    g_print ("push-relay %s\n", PACKAGE_VERSION);
    return TRUE;
  }

  for (gsize i = 0; subcommands[i] != NULL; i++) {
    if (g_str_equal (args[0], subcommands[i]->name)) {
      g_autofree char *name = g_strconcat ("push-relay ", subcommands[i]->name, NULL);

      g_set_prgname (name);
      return subcommands[i]->run (subcommands[i], args, error);
    }
  }
  return cli_usage_error (error, _ ("“%s” is not a command."), args[0]);
}

/* Opens /dev/null on closed standard streams, so that no socket gets their descriptor and output.
 */
static void
occupy_standard_streams (void)
{
  int fd;

  do
    fd = open ("/dev/null", O_RDONLY);
  while (fd >= 0 && fd <= STDERR_FILENO);
  if (fd >= 0)
    close (fd);
}

static void
set_up_locale (void)
{
  setlocale (LC_ALL, "");
  /* Under cron and in containers the locale is plain C, and text is UTF-8 all the same. */
  if (g_str_equal (setlocale (LC_CTYPE, NULL), "C"))
    setlocale (LC_CTYPE, "C.UTF-8");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  occupy_standard_streams ();
  set_up_locale ();
  g_set_prgname ("push-relay");
  /* A closed pipe is an error of the write, after which there may be work left to finish. */
  signal (SIGPIPE, SIG_IGN);

  if (run (argv + 1, &error) && cli_flush (&error))
    return EXIT_SUCCESS;
  if (error == NULL || g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
    return EXIT_FAILURE;

  cli_warn ("%s", error->message);
  if (error->domain != G_OPTION_ERROR)
    return EXIT_FAILURE;
  cli_note (_ ("Try “%s --help”."), g_get_prgname ());
  return EXIT_USAGE;
}
