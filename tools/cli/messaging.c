/* Sends a push through Appwrite's Messaging API, and learns what became of it. */
#include "config.h"

#include "messaging.h"

#include "subcommand.h"
#include "util/backoff.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

#define TIMEOUT (10 * G_TIME_SPAN_SECOND)
#define FIRST_DELAY (50 * G_TIME_SPAN_MILLISECOND)
#define MAX_DELAY G_TIME_SPAN_SECOND

char *
cli_message_post (const AppwriteCaller *server, const PublisherEnvelope *envelope,
                  const PublisherAudience *audience, GError **error)
{
  g_autofree char *body = publisher_envelope_to_request (envelope, audience);
  const AppwriteRequest request = {"POST", "/messaging/messages/push", body, .member = "$id"};
  g_auto (AppwriteReply) response = {0};

  if (!appwrite_call_sync (server, &request, &response, error)) {
    if (envelope->image != NULL && response.status == SOUP_STATUS_UNAUTHORIZED)
      g_prefix_error (error, "%s ",
                      _ ("To send an image, the API key needs the scope files.read too."));
    return NULL;
  }
  return g_strdup (relay_json_get_string (response.json, "$id"));
}

/* NULL if there are none. */
static char *
join_errors (const AppwriteReply *response)
{
  JsonArray *errors = relay_json_get_array (response->json, "deliveryErrors");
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
describe_failure (const AppwriteReply *response)
{
  char *errors = join_errors (response);

  if (errors == NULL)
    errors = g_strdup (_ ("It gives no reason."));
  return (CliDelivery){CLI_DELIVERY_FAILED, errors, find_cure (errors)};
}

static CliDelivery
describe_unreadable (const AppwriteReply *response, const GError *error)
{
  if (response->status == SOUP_STATUS_UNAUTHORIZED)
    return (CliDelivery){CLI_DELIVERY_UNKNOWN, g_strdup (_ ("The API key may not read messages.")),
                         _ ("Give it the scope messages.read.")};
  return (CliDelivery){CLI_DELIVERY_UNKNOWN, g_strdup (error->message)};
}

CliDelivery
cli_message_wait (const AppwriteCaller *server, const char *id)
{
  g_autofree char *escaped = g_uri_escape_string (id, NULL, FALSE);
  g_autofree char *path = g_strconcat ("/messaging/messages/", escaped, NULL);
  gint64 deadline = g_get_monotonic_time () + TIMEOUT;
  gint64 delay = 0;

  for (gint64 left = TIMEOUT; left > 0; left = deadline - g_get_monotonic_time ()) {
    const AppwriteRequest request = {"GET", path, NULL, (guint) MAX (left / G_TIME_SPAN_SECOND, 1)};
    g_auto (AppwriteReply) response = {0};
    g_autoptr (GError) error = NULL;

    if (!appwrite_call_sync (server, &request, &response, &error))
      return describe_unreadable (&response, error);
    if (g_strcmp0 (relay_json_get_string (response.json, "status"), "sent") == 0)
      return (CliDelivery){CLI_DELIVERY_SENT, join_errors (&response)};
    if (g_strcmp0 (relay_json_get_string (response.json, "status"), "failed") == 0)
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
