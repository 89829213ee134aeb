/* push-relay send: sends a push through Appwrite's Messaging API. */
#include "config.h"

#include "compose.h"
#include "output.h"
#include "rest-client.h"
#include "secret.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

#define KEY_VARIABLE "APPWRITE_API_KEY"

static RelaySecret *
read_key (const char *key_file, GError **error)
{
  const char *variable = g_getenv (KEY_VARIABLE);

  if (key_file != NULL)
    return cli_read_secret (key_file, _ ("API key:"), error);
  if (!cli_require (_ ("--key-file or APPWRITE_API_KEY"), variable, error))
    return NULL;
  return g_strdup (variable);
}

static gboolean
check_ids (const char *option, GStrv ids, GError **error)
{
  for (gsize i = 0; ids != NULL && ids[i] != NULL; i++) {
    if (!cli_require (option, g_strstrip (ids[i]), error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
check_audience (PublisherAudience *audience, GError **error)
{
  if (audience->users == NULL && audience->topics == NULL && audience->targets == NULL)
    return cli_usage_error (error, _ ("Say whom it is for, with --user, --topic or --target."));

  return check_ids ("--user", audience->users, error) &&
         check_ids ("--topic", audience->topics, error) &&
         check_ids ("--target", audience->targets, error);
}

static void
print_result (const char *message_id, gboolean json)
{
  g_autoptr (JsonBuilder) builder = json_builder_new ();

  if (!json) {
    cli_say (_ ("Appwrite accepted message %s."), message_id);
    return;
  }
  json_builder_begin_object (builder);
  cli_json_add_string (builder, "messageId", message_id);
  json_builder_end_object (builder);
  cli_say_json (builder);
}

static gboolean
post (const CliServer *server, const char *key_file, const char *body, gboolean json,
      GError **error)
{
  g_autoptr (RelaySecret) key = read_key (key_file, error);
  CliRequest request = {"POST", "/messaging/messages/push", "X-Appwrite-Key", key, body};
  g_auto (CliResponse) answer = {0};

  if (key == NULL || !cli_rest_call (server, &request, &answer, error))
    return FALSE;
  if (cli_response_get (&answer, "$id") == NULL)
    return cli_fail (error, _ ("The server's answer names no message. Check the endpoint."));

  print_result (cli_response_get (&answer, "$id"), json);
  return TRUE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *endpoint = NULL;
  g_autofree char *project = NULL;
  g_autofree char *key_file = NULL;
  g_autofree char *ca_file = NULL;
  gboolean json = FALSE;
  g_auto (PublisherAudience) audience = {0};
  g_auto (PublisherEnvelope) envelope = {0};
  g_autofree GOptionEntry *message_entries = cli_compose_options (&envelope);
  const GOptionEntry entries[] = {
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &endpoint, N_ ("Appwrite’s API endpoint"), "URL"},
      {"project", 0, 0, G_OPTION_ARG_STRING, &project, N_ ("The project’s id"), "ID"},
      {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &key_file,
       N_ ("Read the API key from FILE (default: $APPWRITE_API_KEY)"), "FILE"},
      {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &ca_file, N_ ("Also trust the certificates in FILE"),
       "FILE"},
      {"user", 0, 0, G_OPTION_ARG_STRING_ARRAY, &audience.users,
       N_ ("Send to this user (repeatable)"), "ID"},
      {"topic", 0, 0, G_OPTION_ARG_STRING_ARRAY, &audience.topics,
       N_ ("Send to this topic (repeatable)"), "ID"},
      {"target", 0, 0, G_OPTION_ARG_STRING_ARRAY, &audience.targets,
       N_ ("Send to this target (repeatable)"), "ID"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON")},
      {NULL},
  };
  g_autofree char *body = NULL;

  if (!cli_parse (subcommand, args, NULL, error, entries, message_entries, NULL) ||
      !cli_require ("--endpoint", endpoint, error) || !cli_require ("--project", project, error) ||
      !check_audience (&audience, error) || !cli_compose_check (&envelope, error) ||
      !cli_compose_default_ca_file (&ca_file, error))
    return FALSE;

  body = publisher_envelope_to_request (&envelope, &audience);
  return post (&(CliServer){endpoint, project, ca_file}, key_file, body, json, error);
}

const CliSubcommand cli_subcommand_send = {
    .name = "send",
    .summary = N_ ("Send a push through Appwrite’s Messaging API"),
    .examples = "  push-relay send --endpoint https://fra.cloud.appwrite.io/v1 --project shop \\\n"
                "    --key-file api.key --user alice --title Shipped --body 'It is on its way'\n",
    .run = run,
};
