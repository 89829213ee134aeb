/* push-relay publish: sends a push to device tokens, straight through an MQTT 5 broker. */
#include "config.h"

#include "compose.h"
#include "fanout.h"
#include "input.h"
#include "rest-client.h"
#include "subcommand.h"

#include <glib/gi18n-lib.h>

#define DEFAULT_EXPIRY 86400

typedef struct {
  char *endpoint;
  char *key_file;
  char *ca_file;
  char *tokens_file;
  char *body_file;
  char *expiry;
  gboolean json;
  GStrv tokens;
  PublisherEnvelope envelope;
} Publish;

static void
publish_clear (Publish *self)
{
  g_free (self->endpoint);
  g_free (self->key_file);
  g_free (self->ca_file);
  g_free (self->tokens_file);
  g_free (self->body_file);
  g_free (self->expiry);
  g_strfreev (self->tokens);
  publisher_envelope_clear (&self->envelope);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Publish, publish_clear)

static gboolean
parse (Publish *self, const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_autofree GOptionEntry *message_entries =
      cli_compose_options (&self->envelope, &self->body_file);
  const GOptionEntry entries[] = {
      {"endpoint", 0, 0, G_OPTION_ARG_STRING, &self->endpoint,
       N_ ("The broker; HOST[:PORT] alone means TLS"), "URL"},
      {"key-file", 0, 0, G_OPTION_ARG_FILENAME, &self->key_file,
       N_ ("Read the signing key from FILE"), "FILE"},
      {"ca-file", 0, 0, G_OPTION_ARG_FILENAME, &self->ca_file,
       N_ ("Also trust the certificates in FILE"), "FILE"},
      {"tokens-file", 0, 0, G_OPTION_ARG_FILENAME, &self->tokens_file,
       N_ ("Read a token from each line of FILE (- is standard input)"), "FILE"},
      {"expiry", 0, 0, G_OPTION_ARG_STRING, &self->expiry,
       N_ ("How long the broker keeps it (default: 86400; 0: no limit)"), "SECONDS"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &self->json, N_ ("Print JSON")},
      {NULL},
  };

  if (!cli_parse (subcommand, args, &self->tokens, error, entries, message_entries, NULL) ||
      !cli_require ("--endpoint", self->endpoint, error) ||
      !cli_require ("--key-file", self->key_file, error))
    return FALSE;
  if (self->tokens[0] == NULL && self->tokens_file == NULL)
    return cli_usage_error (error, _ ("Say whom it is for, with tokens or --tokens-file."));
  return cli_compose_check_stdin (self->key_file, self->body_file, self->tokens_file, error) &&
         cli_compose_finish (&self->envelope, self->body_file, error);
}

static char *
parse_endpoint (const char *text, GError **error)
{
  g_autoptr (GError) cause = NULL;
  char *url = publisher_parse_endpoint (text, &cause);

  if (url == NULL)
    cli_usage_error (error, "%s", cause->message);
  return url;
}

static gboolean
run (const CliSubcommand *subcommand, GStrv args, GError **error)
{
  g_auto (Publish) self = {0};
  guint32 expiry = DEFAULT_EXPIRY;
  g_autofree char *url = NULL;
  g_autofree char *payload = NULL;
  g_autoptr (RelaySecret) key = NULL;
  g_autoptr (RelayConnector) connector = NULL;

  if (!parse (&self, subcommand, args, error) ||
      (self.expiry != NULL &&
       !cli_parse_number ("--expiry", self.expiry, G_MAXUINT32, &expiry, error)))
    return FALSE;

  url = parse_endpoint (self.endpoint, error);
  if (url == NULL)
    return FALSE;
  key = cli_read_secret (self.key_file, _ ("Signing key:"), error);
  connector = key != NULL ? cli_connector_new (self.ca_file, error) : NULL;
  if (connector == NULL)
    return FALSE;

  payload = publisher_envelope_to_payload (&self.envelope);
  return cli_fan_out (&(PublisherOptions){url, g_strstrip (key), payload, expiry}, connector,
                      self.tokens, self.tokens_file, self.json, error);
}

const CliSubcommand cli_subcommand_publish = {
    .name = "publish",
    .operands = "[TOKEN…]",
    .summary = N_ ("Send a push to device tokens through an MQTT 5 broker"),
    .details =
        N_ ("This is for standard brokers, such as Mosquitto. Appwrite’s refuses it: use “send”."),
    .examples =
        "  push-relay publish --endpoint mqtts://push.example.org --key-file server.key \\\n"
        "    --title Shipped --body 'It is on its way' --tokens-file tokens.txt\n",
    .run = run,
};
