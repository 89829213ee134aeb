/* Makes up a message from options, sends it through Appwrite's API, and learns what became of it.
 */
#include "config.h"

#include "messaging.h"

#include "input.h"
#include "subcommand.h"
#include "tools/publisher/publisher.h"
#include "util/backoff.h"
#include "util/json.h"

#include <glib/gi18n-lib.h>
#include <libsoup/soup.h>

/* Appwrite's limit of 64,230 characters, at 4 bytes each. */
#define MAX_BODY_KIB 256
#define TIMEOUT (10 * G_TIME_SPAN_SECOND)
#define FIRST_DELAY (50 * G_TIME_SPAN_MILLISECOND)
#define MAX_DELAY G_TIME_SPAN_SECOND

GOptionEntry *
cli_compose_options (PublisherEnvelope *envelope, char **body_file)
{
  const GOptionEntry entries[] = {
      {"title", 0, 0, G_OPTION_ARG_STRING, &envelope->title, N_ ("The notification’s title"),
       "TEXT"},
      {"body", 0, 0, G_OPTION_ARG_STRING, &envelope->body, N_ ("The notification’s text"), "TEXT"},
      {"body-file", 0, 0, G_OPTION_ARG_FILENAME, body_file,
       N_ ("Read the text from FILE (- is standard input)"), "FILE"},
      {"data", 0, 0, G_OPTION_ARG_STRING, &envelope->data, N_ ("A JSON object for the app"),
       "JSON"},
      {"image", 0, 0, G_OPTION_ARG_STRING, &envelope->image,
       N_ ("A picture: a URL for publish, BUCKET_ID:FILE_ID for send"), "IMAGE"},
      {"icon", 0, 0, G_OPTION_ARG_STRING, &envelope->icon, N_ ("The icon"), "NAME"},
      {"color", 0, 0, G_OPTION_ARG_STRING, &envelope->color, N_ ("The icon’s colour"), "COLOR"},
      {"sound", 0, 0, G_OPTION_ARG_STRING, &envelope->sound, N_ ("The sound"), "NAME"},
      {"tag", 0, 0, G_OPTION_ARG_STRING, &envelope->tag,
       N_ ("Replace the notification that has this tag"), "TAG"},
      {"badge", 0, 0, G_OPTION_ARG_STRING, &envelope->badge, N_ ("The count on the app’s icon"),
       "N"},
      {"action", 0, 0, G_OPTION_ARG_STRING, &envelope->action,
       N_ ("The category of buttons, or what a click should do"), "ACTION"},
      {"channel-id", 0, 0, G_OPTION_ARG_STRING, &envelope->channel_id,
       N_ ("The notification channel on Android"), "ID"},
      {"critical", 0, 0, G_OPTION_ARG_NONE, &envelope->critical, N_ ("Mark it as urgent")},
      {"content-available", 0, 0, G_OPTION_ARG_NONE, &envelope->content_available,
       N_ ("Tell the app that there is new content")},
      {"priority", 0, 0, G_OPTION_ARG_STRING, &envelope->priority,
       N_ ("The priority (default: high)"), "high|normal"},
      {"message-id", 0, 0, G_OPTION_ARG_STRING, &envelope->message_id,
       N_ ("The message’s id (default: a new one)"), "ID"},
      {NULL},
  };

  return g_memdup2 (entries, sizeof entries);
}

static gboolean
check_data (char *data, GError **error)
{
  gsize length = strlen (data);
  const char *start = publisher_trim (data, &length); /* "$(cat FILE)" may bring a BOM */
  g_autoptr (JsonObject) object = relay_json_parse_object (start, length);

  if (object == NULL)
    return cli_usage_error (error, _ ("--data takes a JSON object, such as '{\"orderId\": 42}'."));
  memmove (data, start, length);
  data[length] = '\0';
  return TRUE;
}

static gboolean
read_body (PublisherEnvelope *envelope, const char *path, GError **error)
{
  if (envelope->body != NULL)
    return cli_usage_error (error, _ ("Give only one of %s."), "--body, --body-file");
  envelope->body = cli_read_text (path, MAX_BODY_KIB, error);
  return envelope->body != NULL;
}

gboolean
cli_compose_finish (PublisherEnvelope *envelope, const char *body_file, GError **error)
{
  static const char *const priorities[] = {"high", "normal", NULL};
  guint32 badge;

  if (envelope->priority != NULL && !g_strv_contains (priorities, g_strstrip (envelope->priority)))
    return cli_usage_error (error, _ ("--priority is either high or normal."));

  return (envelope->message_id == NULL ||
          cli_require ("--message-id", g_strstrip (envelope->message_id), error)) &&
         (envelope->badge == NULL ||
          cli_parse_number ("--badge", envelope->badge, G_MAXINT32, &badge, error)) &&
         (envelope->data == NULL || check_data (envelope->data, error)) &&
         (body_file == NULL || read_body (envelope, body_file, error));
}

gboolean
cli_compose_check_stdin (const char *key_file, const char *body_file, const char *tokens_file,
                         GError **error)
{
  if ((g_strcmp0 (key_file, "-") == 0) + (g_strcmp0 (body_file, "-") == 0) +
          (g_strcmp0 (tokens_file, "-") == 0) >
      1)
    return cli_usage_error (error, _ ("Only one file can be standard input."));
  return TRUE;
}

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
