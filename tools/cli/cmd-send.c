/* push-relay send: sends a push through Appwrite's Messaging API. */
#include "config.h"

#include "app-option.h"
#include "appwrite/endpoint.h"
#include "input.h"
#include "messaging.h"
#include "output.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

#define KEY_VARIABLE "APPWRITE_API_KEY"

static RelaySecret *
read_key (const char *key_file, GError **error)
{
  const char *variable = g_getenv (KEY_VARIABLE);

  if (key_file != NULL)
    return cli_unwrap (cli_read_secret (key_file, _ ("API key:"), error));
  if (!cli_require (_ ("--key-file or APPWRITE_API_KEY"), variable, error))
    return NULL;
  return cli_unwrap (g_strdup (variable));
}

static gboolean
check_audience (PublisherAudience *audience, GError **error)
{
  if (audience->users == NULL && audience->topics == NULL && audience->targets == NULL)
    return cli_usage_error (error, _ ("Say whom it is for, with --user, --topic or --target."));

  return cli_require_each ("--user", audience->users, error) &&
         cli_require_each ("--topic", audience->topics, error) &&
         cli_require_each ("--target", audience->targets, error);
}

static gboolean
check_content (const PublisherEnvelope *message, GError **error)
{
  const char *parts[] = {message->title, message->body, message->data,  message->image,
                         message->badge, message->tag,  message->sound, message->action};

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++) {
    if (parts[i] != NULL && parts[i][strspn (parts[i], " \t\n")] != '\0')
      return TRUE;
  }
  return message->content_available ||
         cli_usage_error (error, _ ("The message is empty. Give --title, --body or --data."));
}

/* Only from the command's own app: any other could name an endpoint that collects API keys. */
static gboolean
complete_server (char **endpoint, char **project, GError **error)
{
  g_autoptr (PushRelayClient) client =
      *endpoint == NULL || *project == NULL ? cli_app_new (NULL, NULL) : NULL;
  g_autoptr (PushRelayStatus) own = cli_app_find_sign_in (client);

  if (own != NULL && cli_app_has_endpoint (own, *endpoint)) {
    if (*project == NULL)
      *project = g_strdup (push_relay_status_get_project (own));
    if (*endpoint == NULL && g_strcmp0 (*project, push_relay_status_get_project (own)) == 0)
      *endpoint = g_strdup (push_relay_status_get_endpoint (own));
  }
  return cli_require ("--endpoint", *endpoint, error) &&
         cli_require ("--project", *project, error) &&
         cli_check_url (*endpoint, appwrite_endpoint_normalize, error);
}

static void
print_json (const char *id, const CliDelivery *delivery)
{
  static const char *const states[] = {
      [CLI_DELIVERY_UNKNOWN] = "accepted",
      [CLI_DELIVERY_SENT] = "sent",
      [CLI_DELIVERY_FAILED] = "failed",
  };
  g_autoptr (JsonObject) object = json_object_new ();
  g_autofree char *line = NULL;

  json_object_set_string_member (object, "messageId", id);
  json_object_set_string_member (object, "status", states[delivery->state]);
  line = cli_json_to_line (object, NULL, "\n");
  fputs (line, stdout);
}

static gboolean
report (const char *id, const CliDelivery *delivery, gboolean json, GError **error)
{
  g_autofree char *why = g_strjoin (" ", delivery->reason, delivery->cure, NULL);

  if (json)
    print_json (id, delivery);
  if (delivery->state == CLI_DELIVERY_FAILED)
    return cli_fail (error, _ ("Appwrite could not send message %s: %s"), id, why);
  if (!json)
    cli_say (_ ("Appwrite accepted message %s."), id);
  if (delivery->reason != NULL && delivery->state == CLI_DELIVERY_SENT)
    cli_warn (_ ("Some recipients did not get it: %s"), why);
  else if (delivery->reason != NULL)
    cli_warn (_ ("Whether it was sent is not known. %s"), why);
  return TRUE;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree char *endpoint = NULL;
  g_autofree char *project = NULL;
  g_autofree char *key_file = NULL;
  g_autofree char *ca_file = NULL;
  g_autofree char *body_file = NULL;
  gboolean json = FALSE;
  gboolean wait = TRUE;
  g_auto (PublisherAudience) audience = {0};
  g_auto (PublisherEnvelope) envelope = {0};
  g_autofree GOptionEntry *message_entries = cli_compose_options (&envelope, &body_file);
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
      {"no-wait", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &wait,
       N_ ("Do not wait to learn whether it was sent")},
      {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON")},
      {NULL},
  };
  g_autoptr (RelayConnector) connector = NULL;
  g_autoptr (RelaySecret) key = NULL;
  g_autofree char *id = NULL;
  g_auto (CliDelivery) delivery = {0};
  AppwriteCaller server;

  if (!cli_parse (subcommand, args, NULL, error, entries, message_entries, NULL) ||
      !complete_server (&endpoint, &project, error) || !check_audience (&audience, error) ||
      !cli_compose_check_stdin (key_file, body_file, NULL, error) ||
      !cli_compose_finish (&envelope, body_file, error) || !check_content (&envelope, error) ||
      (connector = cli_connector_new (ca_file, error)) == NULL ||
      (key = read_key (key_file, error)) == NULL)
    return FALSE;

  server = (AppwriteCaller){connector, endpoint, project, CLI_KEY_HEADER, key};
  id = cli_message_post (&server, &envelope, &audience, error);
  if (id == NULL)
    return FALSE;
  if (wait)
    delivery = cli_message_wait (&server, id);
  return report (id, &delivery, json, error);
}

const CliSubcommand cli_subcommand_send = {
    .name = "send",
    .summary = N_ ("Send a push through Appwrite’s Messaging API"),
    .details = N_ ("The endpoint and the project default to those of “push-relay login”."),
    .examples = "  push-relay send --key-file api.key --user alice --title Hello\n"
                "  push-relay send --endpoint https://fra.cloud.appwrite.io/v1 --project shop \\\n"
                "    --key-file api.key --user alice --title Shipped --body 'It is on its way'\n",
    .run = run,
};
