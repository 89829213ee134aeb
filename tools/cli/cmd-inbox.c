/* push-relay inbox: lists the messages that wait for an app, and leaves them there. */
#include "config.h"

#include "app-option.h"
#include "format.h"
#include "inbox-reader.h"
#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

typedef struct {
  GStrv topics; /* (nullable) */
  gboolean json;
  gboolean printed_any;
} Listing;

static gboolean
print_entry (PushRelayMessage *message, gpointer user_data, GError **error)
{
  Listing *self = user_data;
  g_autofree char *line = NULL;

  if (!cli_topics_select (self->topics, message))
    return TRUE;
  line =
      self->json ? cli_format_json (message) : cli_format_text (message, cli_has_colour (stdout));
  self->printed_any = TRUE;
  fputs (line, stdout);
  return cli_flush (error);
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *app = NULL;
  g_auto (GStrv) topics = NULL;
  Listing listing = {0};
  const GOptionEntry entries[] = {
      {"topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &topics, N_ ("Only this topic (repeatable)"),
       "TOPIC"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &listing.json, N_ ("Print JSON")},
      CLI_APP_OPTION (&app),
      {NULL},
  };
  g_autoptr (PushRelayClient) client = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, NULL) ||
      !cli_topics_check (topics, error) ||
      (client = cli_app_new_signed_in (app, NULL, error)) == NULL)
    return FALSE;
  listing.topics = topics;
  if (!cli_inbox_read (client, 0, print_entry, &listing, error))
    return FALSE;
  if (!listing.printed_any && !listing.json && isatty (STDOUT_FILENO))
    cli_say (_ ("No messages are waiting."));
  return TRUE;
}

const CliSubcommand cli_subcommand_inbox = {
    .name = "inbox",
    .summary = N_ ("List the waiting messages, without taking them"),
    .examples = "  push-relay inbox\n"
                "  push-relay inbox --app org.example.Shop --json\n",
    .run = run,
};
