/* Sends a push through Appwrite's Messaging API, and learns what became of it. */
#include "config.h"

#include "messaging.h"

#include "subcommand.h"
#include "util/backoff.h"

#include <glib/gi18n-lib.h>

#define KEY_HEADER "X-Appwrite-Key"
#define TIMEOUT (10 * G_TIME_SPAN_SECOND)
#define FIRST_DELAY (50 * G_TIME_SPAN_MILLISECOND)
#define MAX_DELAY G_TIME_SPAN_SECOND

char *
cli_message_post (const CliServer *server, const char *key, const PublisherEnvelope *envelope,
                  const PublisherAudience *audience, GError **error)
{
  g_autofree char *body = publisher_envelope_to_request (envelope, audience);
  const CliRequest request = {"POST", "/messaging/messages/push", KEY_HEADER, key, body};
  g_auto (CliResponse) response = {0};

  if (!cli_rest_call (server, &request, &response, error))
    return NULL;
  if (cli_response_get (&response, "$id") == NULL)
    cli_fail (error, _ ("The server's answer names no message. Check the endpoint."));
  return g_strdup (cli_response_get (&response, "$id"));
}

/* NULL if there are none. */
static char *
join_errors (const CliResponse *response)
{
  JsonArray *errors = cli_response_get_array (response, "deliveryErrors");
  GString *text = g_string_new (NULL);

  for (guint i = 0; errors != NULL && i < json_array_get_length (errors); i++) {
    JsonNode *node = json_array_get_element (errors, i);

    if (json_node_get_value_type (node) == G_TYPE_STRING)
      g_string_append_printf (text, "%s%s", text->len > 0 ? " " : "", json_node_get_string (node));
  }
  return g_string_free (text, text->len == 0);
}

static const char *
find_cure (const char *errors)
{
  if (strstr (errors, "No enabled provider") != NULL)
    return _ ("Add a push provider of the type Appwrite to the project, and enable it.");
  if (strstr (errors, "No valid recipients") != NULL)
    return _ ("Check the ids. A topic needs a subscriber, which “push-relay subscribe --join” "
              "makes.");
  return NULL;
}

static CliDelivery
describe_failure (const CliResponse *response)
{
  char *errors = join_errors (response);

  if (errors == NULL)
    errors = g_strdup (_ ("It gives no reason."));
  return (CliDelivery){CLI_DELIVERY_FAILED, errors, find_cure (errors)};
}

static CliDelivery
describe_unreadable (const CliResponse *response, const GError *error)
{
  if (response->status == CLI_HTTP_UNAUTHORIZED)
    return (CliDelivery){CLI_DELIVERY_UNKNOWN, g_strdup (_ ("The API key may not read messages.")),
                         _ ("Give it the scope messages.read.")};
  return (CliDelivery){CLI_DELIVERY_UNKNOWN, g_strdup (error->message)};
}

CliDelivery
cli_message_wait (const CliServer *server, const char *key, const char *id)
{
  g_autofree char *escaped = g_uri_escape_string (id, NULL, FALSE);
  g_autofree char *path = g_strconcat ("/messaging/messages/", escaped, NULL);
  gint64 deadline = g_get_monotonic_time () + TIMEOUT;
  gint64 delay = 0;

  for (gint64 left = TIMEOUT; left > 0; left = deadline - g_get_monotonic_time ()) {
    const CliRequest request = {"GET", path, KEY_HEADER,
                                key,   NULL, (guint) MAX (left / G_TIME_SPAN_SECOND, 1)};
    g_auto (CliResponse) response = {0};
    g_autoptr (GError) error = NULL;

    if (!cli_rest_call (server, &request, &response, &error))
      return describe_unreadable (&response, error);
    if (g_strcmp0 (cli_response_get (&response, "status"), "sent") == 0)
      return (CliDelivery){CLI_DELIVERY_SENT, join_errors (&response)};
    if (g_strcmp0 (cli_response_get (&response, "status"), "failed") == 0)
      return describe_failure (&response);

    delay = relay_backoff_double (delay, FIRST_DELAY, MAX_DELAY);
    g_usleep (CLAMP (deadline - g_get_monotonic_time (), 0, delay));
  }
  return (CliDelivery){CLI_DELIVERY_UNKNOWN,
                       g_strdup (_ ("Appwrite is still processing it after 10 seconds.")),
                       _ ("On a self-hosted server, check that the messaging worker runs.")};
}

void
cli_delivery_clear (CliDelivery *delivery)
{
  g_clear_pointer (&delivery->reason, g_free);
}
